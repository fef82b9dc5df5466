/* What some neighbouring items come to, in a scan or in reduceat. For a floating product, the
 * generated source supplies CG_SCALED, which names the functions of kernels/scalar/scaled.cuh.
 * At most a hundred subtotals may be joined before the result is settled. */
#ifdef CG_SCALED
typedef CG_SCALED(scaled) cg_subtotal;
#define cg_subtotal_of(item) CG_SCALED(scaled_of)(item, 0)
#define cg_join(e, a, b) CG_SCALED(scaled_product)(a, b)
#define cg_item_of(subtotal) CG_SCALED(unscaled)(subtotal)

CG_FN cg_subtotal
cg_settled(cg_subtotal subtotal)
{
    return CG_SCALED(scaled_of)(subtotal.mantissa, subtotal.exponent);
}
#else
typedef cg_item cg_subtotal;
#define cg_subtotal_of(item) (item)
#define cg_join(e, a, b) cg_combine(e, a, b)
#define cg_item_of(subtotal) (subtotal)
#define cg_settled(subtotal) (subtotal)
#endif
