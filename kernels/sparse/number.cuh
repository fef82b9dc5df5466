/* The numbers of the sparse kernels. A matrix stores CG_STORED_PARTS of cg_stored for each value,
 * and sums have CG_PARTS of cg_real, which is unsigned for integers. cg_index holds any position.
 */
#include "kernels/portable/portable.cuh"

#include "kernels/portable/lanes.cuh"

CG_VECTOR(cg_number, cg_real, CG_PARTS)
CG_VECTOR(cg_value, cg_stored, CG_STORED_PARTS)

#define CG_LEAST(a, b) ((a) < (b) ? (a) : (b))
#define CG_GREATEST(a, b) ((a) < (b) ? (b) : (a))

CG_FN cg_number
cg_times(cg_value a, cg_number x)
{
    cg_number product;

    CG_EACH(k, CG_PARTS)
        product.lane[k] = (cg_real)a.lane[0] * x.lane[k];
#if CG_STORED_PARTS == 2
    product.lane[0] -= (cg_real)a.lane[1] * x.lane[1];
    product.lane[1] += (cg_real)a.lane[1] * x.lane[0];
#endif
    return product;
}

CG_FN cg_number
cg_plus(cg_number a, cg_number b)
{
    CG_EACH(k, CG_PARTS)
        a.lane[k] += b.lane[k];
    return a;
}

/* A number that another block has written during this launch. */
CG_FN cg_number
cg_peek(const cg_number *at)
{
    cg_number number;

    CG_EACH(k, CG_PARTS)
        number.lane[k] = ((const volatile cg_real *)at)[k];
    return number;
}
