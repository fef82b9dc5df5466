/* A cascade of CG_SECTIONS recursive filters of CG_ORDER, in transposed direct form II, along lines
 * of CG_PARTS numbers of the type cg_real.
 *
 * Each thread filters one chunk of a line twice. The first time it starts at rest, which gives what
 * the chunk adds to the state. A scan with powers of the transition matrix then gives the true
 * state at the start of each chunk. The plan is made in
 * cgpuarray/scipy/signal/_recursive_kernel.py. */
#include "kernels/signal/number.cuh"

#define CG_BLOCK_BITS 8
#define CG_BLOCK (1 << CG_BLOCK_BITS)
#define CG_STATES (CG_SECTIONS * CG_ORDER * CG_PARTS)
#define CG_WIDTH (16 / CG_PARTS) /* Samples of each chunk in shared memory at once. */
#define CG_PITCH 17              /* Doubles for each thread there; odd, to spread over the banks. */

/* A line that has several blocks takes two launches. */
enum { CG_ONLY, CG_FIRST, CG_SECOND };

typedef struct cg_state {
    cg_number delay[CG_SECTIONS][CG_ORDER];
} cg_state;

#define CG_AT(state, i) \
    (state).delay[(i) / (CG_ORDER * CG_PARTS)][(i) / CG_PARTS % CG_ORDER].part[(i) % CG_PARTS]

typedef struct cg_filter {
    struct {
        cg_number b[CG_ORDER + 1], minus_a[CG_ORDER + 1];
    } sections[CG_SECTIONS];
} cg_filter;

/* Each entry is the sum of two doubles. */
typedef struct cg_matrix {
    cg_c128 entry[CG_STATES][CG_STATES];
} cg_matrix;

CG_VECTOR(cg_sample, cg_real, CG_PARTS)

typedef struct cg_params {
    const cg_sample *x;
    const cg_matrix *powers; /* The k-th advances the state by 2**k samples. */
    const cg_state *initial; /* For each line, or NULL. */
    cg_sample *out;
    cg_state *final; /* Likewise. */
    cg_state *ends;  /* For each thread: the state that its block alone leaves after its chunk. */
    cg_i64 stage, lines, length, pitch, step; /* `pitch` and `step` are those of the input. */
    cg_i64 chunk_bits, team_bits, blocks; /* A team, for one line, is 1 thread or whole warps. */
    cg_i64 apart, out_apart;              /* From one chunk of a warp to the next. */
    cg_f64 filter[CG_NUMBERS];            /* A cg_filter. */
} cg_params;

CG_FN cg_number
cg_step(const cg_filter *filter, cg_state *state, cg_number x)
{
    CG_EACH(s, CG_SECTIONS) {
        const cg_number zero = {{0}};
        const cg_number y = cg_add_product(state->delay[s][0], filter->sections[s].b[0], x);

        CG_EACH(k, CG_ORDER) {
            const cg_number next = k + 1 < CG_ORDER ? state->delay[s][(k + 1) % CG_ORDER] : zero;

            state->delay[s][k] =
                cg_add_product(cg_add_product(next, filter->sections[s].b[k + 1], x),
                               filter->sections[s].minus_a[k + 1], y);
        }
        x = y;
    }
    return x;
}

/* sum + matrix @ x, as if in twice the precision. For a narrow filter of high order the products
 * are huge and cancel, and the filter would amplify their rounding errors once more. */
CG_FN cg_state
cg_advance(cg_state sum, const cg_matrix *matrix, cg_state x)
{
    CG_EACH(i, CG_STATES) {
        cg_f64 total = CG_AT(sum, i), error = 0;

        /* No section feeds an earlier one. */
        CG_EACH(j, (i / (CG_ORDER * CG_PARTS) + 1) * CG_ORDER * CG_PARTS) {
            const cg_c128 entry = matrix->entry[i][j];
            const cg_f64 product = entry.re * CG_AT(x, j), next = total + product;
            const cg_f64 added = next - total;

            error += CG_MULTIPLY_ADD(entry.im, CG_AT(x, j),
                                     CG_BUILTIN(fma)(entry.re, CG_AT(x, j), -product));
            error += (total - (next - added)) + (product - added);
            total = next;
        }
        CG_AT(sum, i) = total + error;
    }
    return sum;
}

CG_FN cg_state
cg_shared_state(const cg_f64 *shared, int thread)
{
    cg_state state;

    CG_EACH(i, CG_STATES)
        CG_AT(state, i) = shared[thread * CG_PITCH + i];
    return state;
}

/* Leaves in `shared` the states after each of `count` members, which hold what they add. */
CG_FN void
cg_scan(cg_state state, const cg_matrix *powers, int member, int count, cg_f64 *shared)
{
    CG_NO_UNROLL
    for (int apart = 1;; apart *= 2, powers++) {
        cg_barrier();
        CG_EACH(i, CG_STATES)
            shared[cg_thread() * CG_PITCH + i] = CG_AT(state, i);
        cg_barrier();
        if (apart >= count)
            return;
        if (member >= apart && member < count)
            state = cg_advance(state, powers, cg_shared_state(shared, (int)cg_thread() - apart));
    }
}

typedef struct cg_chunk {
    cg_i64 line, start;
} cg_chunk;

/* The chunk of a thread, given that of its block's first. */
CG_FN cg_chunk
cg_chunk_of(const cg_params *p, cg_chunk first, int thread)
{
    const int member = thread & ((1 << (int)p->team_bits) - 1);
    const cg_chunk own = {first.line + (thread >> (int)p->team_bits),
                          first.start + ((cg_i64)member << (int)p->chunk_bits)};

    return own;
}

/* A warp moves its 32 chunks through shared memory, so that it reads and writes whole sectors.
 * They lie evenly apart: along one line, or each in a line of its own. */
CG_FN void
cg_filter_chunk(const cg_params *p, cg_chunk first, cg_state *state, bool writes, cg_f64 *shared)
{
    enum { DOWN = CG_WARP / CG_WIDTH };
    const int thread = (int)cg_thread(), column = thread % CG_WIDTH;
    const int top = thread / CG_WARP * CG_WARP + thread % CG_WARP / CG_WIDTH;
    const cg_chunk chunk = cg_chunk_of(p, first, top);
    const cg_i64 left = p->length - cg_chunk_of(p, first, thread).start;
    const cg_i64 whole = (cg_i64)1 << p->chunk_bits, most = whole < p->length ? whole : p->length;
    cg_number *own = (cg_number *)(shared + thread * CG_PITCH);
    cg_f64 *slots = shared + top * CG_PITCH + column * CG_PARTS;

    CG_NO_UNROLL
    for (cg_i64 done = 0; done < most; done += CG_WIDTH) {
        const cg_i64 i = chunk.start + done + column;
        const cg_i64 below = chunk.line >= p->lines || i >= p->length ? 0
                             : p->team_bits ? ((p->length - 1 - i) >> p->chunk_bits) + 1
                                            : p->lines - chunk.line;
        const int rows = (int)(below < CG_WARP - DOWN + 1 ? below : CG_WARP - DOWN + 1);
        const cg_sample zero = {{0}}, *from = p->x + (chunk.line * p->pitch + i * p->step);
        cg_sample x[CG_WIDTH];

        CG_EACH(k, CG_WIDTH) {
            x[k] = zero;
            if (k * DOWN < rows)
                x[k] = *from;
            from += DOWN * p->apart;
        }
        CG_EACH(k, CG_WIDTH)
            CG_EACH(part, CG_PARTS)
                slots[k * DOWN * CG_PITCH + part] = x[k].lane[part];
        cg_warp_barrier();
        const int count = left - done < CG_WIDTH ? (int)(left > done ? left - done : 0) : CG_WIDTH;
        CG_UNROLL_BY(4)
        for (int k = 0; k < count; k++) {
            const cg_number y = cg_step((const cg_filter *)p->filter, state, own[k]);
            if (writes)
                own[k] = y;
        }
        cg_warp_barrier();
        cg_sample *to = p->out + (chunk.line * p->length + i);
        CG_UNROLL_BY(4)
        for (int k = 0; writes && k * DOWN < rows; k++, to += DOWN * p->out_apart) {
            cg_sample y;

            CG_EACH(part, CG_PARTS)
                y.lane[part] = (cg_real)slots[k * DOWN * CG_PITCH + part];
            *to = y;
        }
    }
}

/* The state at the start of this thread's chunk, in any block of a line but the first. */
CG_FN cg_state
cg_carry_in(const cg_params *p, int block, cg_f64 *shared)
{
    const int thread = (int)cg_thread();
    const cg_state *ends = p->ends + (cg_i64)(cg_block() - block) * CG_BLOCK, rest = {{{{{0}}}}};
    const cg_matrix *powers = p->powers + p->chunk_bits;

    cg_scan(ends[(thread < block ? thread + 1 : 1) * CG_BLOCK - 1], powers + CG_BLOCK_BITS, thread,
            block, shared);
    cg_state state = cg_shared_state(shared, block - 1);
    CG_NO_UNROLL
    for (int bit = 0; bit < CG_BLOCK_BITS; bit++)
        if (thread >> bit & 1)
            state = cg_advance(rest, powers + bit, state);
    if (thread > 0)
        CG_EACH(i, CG_STATES)
            CG_AT(state, i) += CG_AT(ends[block * CG_BLOCK + thread - 1], i);
    return state;
}

CG_KERNEL(cg_filter_recursively, cg_params, CG_BLOCK)
{
    CG_SHARED cg_f64 shared[CG_BLOCK * CG_PITCH];
    const int thread = (int)cg_thread(), team = 1 << (int)p->team_bits,
              member = thread & (team - 1);
    const int block = (int)(cg_block() % (cg_u32)p->blocks);
    const cg_chunk first = {(cg_i64)(cg_block() / (cg_u32)p->blocks) * (CG_BLOCK / team),
                            (cg_i64)block << (p->chunk_bits + CG_BLOCK_BITS)};
    const cg_chunk own = cg_chunk_of(p, first, thread);
    const cg_i64 index = (cg_i64)cg_block() * CG_BLOCK + thread;
    cg_state state = {{{{{0}}}}};

    if (p->initial && own.start == 0 && own.line < p->lines)
        state = p->initial[own.line];
    if (p->stage == CG_SECOND && block > 0) {
        state = cg_carry_in(p, block, shared);
    } else if (p->stage == CG_SECOND && thread > 0) {
        state = p->ends[index - 1];
    } else if (p->stage != CG_SECOND && team > 1) {
        cg_state end = state;

        cg_filter_chunk(p, first, &end, false, shared);
        cg_scan(end, p->powers + p->chunk_bits, member, team, shared);
        if (p->stage == CG_FIRST) {
            p->ends[index] = cg_shared_state(shared, thread);
            return;
        }
        if (member > 0)
            state = cg_shared_state(shared, thread - 1);
    }
    cg_barrier();
    cg_filter_chunk(p, first, &state, true, shared);
    if (p->final && own.line < p->lines &&
        own.start >> p->chunk_bits == (p->length - 1) >> p->chunk_bits)
        p->final[own.line] = state;
}
