/* Copies the bytes of a buffer that lie outside a region, one unit to a thread. */
#include "kernels/portable.cuh"
#include "kernels/rim.h"

#define CG_MOVE(type) ((type *)p->to)[at] = ((const type *)p->from)[at]

CG_KERNEL(cg_rim, cg_rim_plan, CG_RIM_THREADS)
{
    cg_i64 rest = (cg_i64)cg_block() * CG_RIM_THREADS + cg_thread();
    int band = 0;

    if (rest >= p->count)
        return;
    while (rest >= p->bands[band].end)
        band++;
    if (band > 0)
        rest -= p->bands[band - 1].end;

    cg_i64 at = p->bands[band].start + rest % p->bands[band].length;
    rest /= p->bands[band].length;
    CG_NO_UNROLL
    for (int d = (int)p->bands[band].depth - 1; d >= 0; d--) {
        at += rest % p->bands[band].shape[d] * p->strides[d];
        rest /= p->bands[band].shape[d];
    }
    if (p->unit == 16)
        CG_MOVE(cg_c128);
    else if (p->unit == 8)
        CG_MOVE(cg_u64);
    else if (p->unit == 4)
        CG_MOVE(cg_u32);
    else if (p->unit == 2)
        CG_MOVE(cg_u16);
    else
        CG_MOVE(cg_u8);
}
