/* Arithmetic and memory access for the kernels that give each thread one small matrix.
 *
 * If each thread read its own matrix from a dense stack, a warp would touch 32 cache lines at every
 * load. So a block copies its part of such a stack through a tile of shared memory.
 *
 * The host defines CG_STORED and CG_STORED_REAL, the types in memory; the words of open.cuh, for
 * the arithmetic; CG_THREADS; and CG_TILED, with a bit for each stack that goes through a tile. */
#include "kernels/linalg/small.h"
#include "kernels/portable/portable.cuh"

#include "kernels/portable/lanes.cuh"
#include "kernels/scalar/common.cuh"
#include "kernels/scalar/open.cuh"

#if CG_NUM_KIND == 'c'
#include "kernels/scalar/exact_root.cuh"

#include "kernels/scalar/complex/arithmetic.cuh"

#define ADD CG_OWN(add)
#define SUB CG_OWN(subtract)
#define MUL CG_OWN(multiply)
#define DIV CG_OWN(divide)
#define ABS CG_OWN(absolute)
#define SIGN CG_OWN(sign)
#define MAKE CG_OWN(make)
#define RE(x) (x).re
#define IM(x) (x).im
#define PARTS(type, x)             \
    {                              \
        (type)(x).re, (type)(x).im \
    }
#else
#define ADD(x, y) ((x) + (y))
#define SUB(x, y) ((x) - (y))
#define MUL(x, y) ((x) * (y))
#define DIV(x, y) ((x) / (y))
#define ABS CG_LIBM(fabs)
#define SIGN(x) ((CG_REAL)((x) < 0 ? -1 : 1))
#define MAKE(re, im) ((CG_REAL)(re))
#define RE(x) (x)
#define IM(x) ((CG_REAL)0)
#define PARTS(type, x) (type)(x)
#endif

#define CG_IS_TILED(stack) (CG_TILED >> (stack)&1)
/* The elements from one thread's place in a tile to the next. Odd, so that they use all banks. */
#define CG_PITCH(size, other) (((size) > (other) ? (size) : (other)) | 1)
#define CG_TILE(name, wanted, pitch) CG_SHARED CG_STORED name[(wanted) ? CG_THREADS * (pitch) : 1]

/* The matrices of a block. A thread has none unless `own` is less than `count`. */
typedef struct cg_batch {
    cg_i64 first;
    int count, own;
} cg_batch;

typedef struct cg_matrix {
    CG_STORED *data;
    cg_i64 row, column;
} cg_matrix;

CG_FN cg_batch
cg_own_batch(const cg_small_plan *p)
{
    const cg_i64 first = (cg_i64)cg_block() * CG_THREADS;
    const int count = p->count - first < CG_THREADS ? (int)(p->count - first) : CG_THREADS;
    const cg_batch batch = {first, count, (int)cg_thread()};

    return batch;
}

CG_FN cg_matrix
cg_matrix_at(const cg_small_plan *p, int which, cg_i64 index)
{
    const cg_small_stack *stack = &p->stacks[which];
    const cg_matrix matrix = {(CG_STORED *)stack->data + index * stack->step, stack->row,
                              stack->column};

    return matrix;
}

/* This thread's matrix, in the tile if its stack has one. */
CG_FN cg_matrix
cg_own_matrix(const cg_small_plan *p, int which, cg_batch batch, CG_STORED *tile, int pitch)
{
    cg_matrix matrix = cg_matrix_at(p, which, batch.first + batch.own);

    if (CG_IS_TILED(which))
        matrix.data = tile + batch.own * pitch;
    return matrix;
}

CG_FN CG_NUM
cg_get(cg_matrix matrix, int i, int j)
{
    const CG_STORED stored = matrix.data[i * matrix.row + j * matrix.column];
    const CG_NUM x = PARTS(CG_REAL, stored);

    return x;
}

CG_FN void
cg_put(cg_matrix matrix, int i, int j, CG_NUM x)
{
    const CG_STORED stored = PARTS(CG_STORED_REAL, x);

    matrix.data[i * matrix.row + j * matrix.column] = stored;
}

/* Follow with a barrier. No load depends on a branch, so all of them can be under way at once. */
CG_FN void
cg_fill_tile(const cg_small_plan *p, int which, cg_batch batch, CG_STORED *tile, int pitch,
             int size)
{
    if (!CG_IS_TILED(which))
        return;

    const CG_STORED *from = (const CG_STORED *)p->stacks[which].data + batch.first * size;
    const cg_u32 last = (cg_u32)(batch.count * size - 1);
    CG_EACH(turn, size) {
        const cg_u32 at = turn * CG_THREADS + cg_thread();

        tile[at + at / size * (pitch - size)] = from[at < last ? at : last];
    }
}

/* Every thread of the block must reach this. */
CG_FN void
cg_store_tile(const cg_small_plan *p, cg_batch batch, const CG_STORED *tile, int pitch, int size)
{
    if (!CG_IS_TILED(CG_RESULT))
        return;

    CG_STORED *to = (CG_STORED *)p->stacks[CG_RESULT].data + batch.first * size;
    cg_barrier();
    CG_UNROLL_BY(8)
    for (cg_u32 at = cg_thread(); at < (cg_u32)(batch.count * size); at += CG_THREADS)
        to[at] = tile[at + at / size * (pitch - size)];
}
