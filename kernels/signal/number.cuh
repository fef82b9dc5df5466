/* A real or a complex float64, which has CG_PARTS parts. */
#include "kernels/portable/portable.cuh"

#include "kernels/portable/lanes.cuh"
#include "kernels/portable/multiply_add.cuh"
#include "kernels/scalar/common.cuh"

typedef struct cg_number {
    cg_f64 part[CG_PARTS];
} cg_number;

CG_FN cg_number
cg_add_product(cg_number sum, cg_number a, cg_number b)
{
    CG_EACH(k, CG_PARTS)
        sum.part[k] = CG_MULTIPLY_ADD(a.part[0], b.part[k], sum.part[k]);
#if CG_PARTS == 2
    sum.part[0] = CG_MULTIPLY_ADD(-a.part[1], b.part[1], sum.part[0]);
    sum.part[1] = CG_MULTIPLY_ADD(a.part[1], b.part[0], sum.part[1]);
#endif
    return sum;
}
