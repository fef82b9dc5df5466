/* Copies several small arrays into their places in a concatenation. */
#include "kernels/movement/join.h"
#include "kernels/movement/move.cuh"

CG_KERNEL(cg_join, cg_join_plan, CG_JOIN_THREADS)
{
    const cg_u32 blocks_each = (cg_u32)p->blocks_each;
    const cg_join_piece *piece = &p->pieces[cg_block() / blocks_each];
    const cg_u32 at = (cg_block() % blocks_each * CG_JOIN_THREADS + cg_thread()) * (cg_u32)p->unit;
    const cg_u32 row = at / (cg_u32)piece->width, column = at % (cg_u32)piece->width;

    if (row < p->rows)
        cg_move(p->to + row * p->pitch + piece->start + column, piece->from + at, p->unit);
}
