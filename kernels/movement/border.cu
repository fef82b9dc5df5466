/* Copies the bytes of a buffer that lie outside a region, one unit to a thread. */
#include "kernels/movement/border.h"
#include "kernels/movement/move.cuh"

CG_KERNEL(cg_border, cg_border_plan, CG_BORDER_THREADS)
{
    cg_i64 rest = (cg_i64)cg_block() * CG_BORDER_THREADS + cg_thread();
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
    cg_move((char *)p->to + at * p->unit, (const char *)p->from + at * p->unit, p->unit);
}
