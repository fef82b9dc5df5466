/* What some neighbouring items come to, in a scan or in reduceat. For a floating product, the
 * generated source supplies CG_SCALED, which names the functions of kernels/scalar/scaled.cuh.
 *
 *   cg_subtotal_of(item), cg_item_of(subtotal)
 *   cg_extend(e, subtotal, item)   takes one more item
 *   cg_settled(subtotal)           the same value; up to a hundred of these may be joined
 *   cg_join(e, first, second)
 *   cg_foresee(subtotal, carry), then cg_carry(e, carry, subtotal)
 *                                  a join in two steps, of which the first may come before
 *                                  cg_extend, and so be done once for many results */
#ifdef CG_SCALED
typedef CG_SCALED(scaled) cg_subtotal;
#define cg_item_of(subtotal) CG_SCALED(unscaled)(subtotal)
#define cg_subtotal_of(item) CG_SCALED(scaled_of)(item, 0)
#define cg_extend(e, subtotal, item) CG_SCALED(scaled_times)(subtotal, item)
#define cg_join(e, a, b) CG_SCALED(scaled_product)(a, b)
#define cg_foresee(subtotal, carry) ((subtotal).exponent += (carry).exponent)
#define cg_carry(e, carry, subtotal) \
    ((subtotal).mantissa = cg_combine(e, (carry).mantissa, (subtotal).mantissa))

CG_FN cg_subtotal
cg_settled(cg_subtotal subtotal)
{
    return CG_SCALED(scaled_of)(subtotal.mantissa, subtotal.exponent);
}
#else
typedef cg_item cg_subtotal;
#define cg_item_of(subtotal) (subtotal)
#define cg_subtotal_of(item) (item)
#define cg_extend cg_combine
#define cg_join cg_combine
#define cg_foresee(subtotal, carry) ((void)0)
#define cg_carry(e, carry, subtotal) ((subtotal) = cg_combine(e, carry, subtotal))
#define cg_settled(subtotal) (subtotal)
#endif
