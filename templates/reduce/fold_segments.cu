/* ufunc.reduceat. The positions form an array (outer, length, columns), whose middle axis is cut
 * into segments, and perhaps each of those into pieces. A team of 2^shift threads folds each piece
 * of each column, unless it is so long that the whole block had better. */
#include "templates/subtotal.cuh"

typedef struct cg_params {
    cg_segments_plan plan;
    cg_expr e;
} cg_params;

enum { CG_MOST_TURNS = 256 };

/* The items that make one result. */
typedef struct cg_piece {
    cg_index first, count;
} cg_piece;

/* Takes the remainder of *number, and leaves the quotient. */
CG_FN cg_index
cg_peel(cg_index *number, const cg_divisor *by)
{
    const cg_index whole = *number;

    *number = cg_quotient(whole, by);
    return whole - *number * (cg_index)by->length;
}

CG_FN cg_piece
cg_piece_of(const cg_params *p, cg_index result)
{
    const cg_segments_plan *plan = &p->plan;
    cg_piece piece = {0, 0};

    if (result >= (cg_index)plan->results)
        return piece;
    const cg_index column = cg_peel(&result, &plan->columns);
    const cg_index part = plan->joins ? 0 : cg_peel(&result, &plan->pieces);
    const cg_index segment = cg_peel(&result, &plan->segments);
    const cg_i64 start = plan->starts[segment];
    cg_i64 end = segment + 1 < plan->segments.length ? plan->starts[segment + 1] : plan->length;

    if (start < 0 || start >= plan->length) /* A check before this reports it. */
        return piece;
    end = end <= start ? start + 1 : end < plan->length ? end : plan->length;

    const cg_index size = (cg_index)(end - start), pieces = (cg_index)plan->pieces.length;
    const cg_index span = cg_quotient(size - 1, &plan->pieces) + 1, left = size - part * span;
    if (plan->joins) {
        piece.first = (result * (cg_index)plan->segments.length + segment) * pieces;
        piece.count = (size - 1) / span + 1;
    } else if (left > 0) {
        piece.first = result * (cg_index)plan->length + (cg_index)start + part * span;
        piece.count = left < span ? left : span;
    }
    piece.first = piece.first * (cg_index)plan->columns.length + column;
    return piece;
}

/* Folds the items `member`, `member + team` and so on. */
CG_FN cg_subtotal
cg_fold_share(const cg_params *p, cg_piece piece, cg_index member, cg_index team)
{
    const cg_expr *e = &p->e;
    cg_subtotal total = {0};

    CG_NO_UNROLL
    for (cg_index first = member; first < piece.count; first += team * CG_CHUNKS) {
        cg_inputs in[CG_CHUNKS];

        CG_EACH(chunk, CG_CHUNKS) {
            const cg_index i = first + chunk * team < piece.count ? first + chunk * team : first;
            cg_load_lane(e, cg_locate(e, 0, piece.first + i * (cg_index)p->plan.columns.length),
                         &in[chunk], 0);
        }
        CG_EACH(chunk, CG_CHUNKS) {
            const cg_index i = first + chunk * team;
            cg_outputs out;

            if (i >= piece.count)
                break;
            cg_compute(e, &in[chunk], &out, 0);
            const cg_subtotal item = cg_subtotal_of(out.result[0]);
            total = i == member ? item : cg_settled(cg_join(e, total, item));
        }
    }
    return total;
}

/* Every thread of the block calls it, with the same `team`. */
CG_FN void
cg_fold_piece(const cg_params *p, cg_piece piece, cg_index result, cg_u32 team)
{
    CG_SHARED cg_subtotal totals[CG_THREADS];
    const cg_u32 thread = cg_thread(), member = thread & (team - 1);
    cg_subtotal total = cg_fold_share(p, piece, (cg_index)member, (cg_index)team);

    CG_NO_UNROLL
    for (cg_u32 by = team / 2; by > 0; by /= 2) {
        if (member >= by && member < 2 * by)
            totals[thread] = total;
        cg_barrier();
        if (member < by && (cg_index)(member + by) < piece.count)
            total = cg_settled(cg_join(&p->e, total, totals[thread + by]));
    }
    if (member == 0 && piece.count > 0)
        ((cg_result *)p->plan.out)[result] = cg_finish(&p->e, cg_item_of(total));
}

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_THREADS)
{
    CG_SHARED bool is_long[CG_THREADS], any_long;
    const cg_u32 shift = (cg_u32)p->plan.shift, teams = CG_THREADS >> shift;
    const cg_index base = (cg_index)cg_block() * (cg_index)teams;
    cg_index result = base + (cg_index)(cg_thread() >> shift);
    cg_piece piece = cg_piece_of(p, result);
    const bool waits = p->plan.shares && piece.count > (cg_index)CG_MOST_TURNS << shift;

    if (p->plan.shares) {
        if (cg_thread() == 0)
            any_long = false;
        cg_barrier();
        if (cg_thread() % (1u << shift) == 0)
            is_long[cg_thread() >> shift] = waits;
        if (waits)
            any_long = true;
        cg_barrier();
    }
    piece.count = waits ? 0 : piece.count;

    /* The first turn is every team's own. In each later one, the block takes a long piece. */
    CG_NO_UNROLL
    for (cg_u32 team = 1u << shift, next = 0;; team = CG_THREADS) {
        cg_fold_piece(p, piece, result, team);
        if (!p->plan.shares || !any_long)
            return;
        while (next < teams && !is_long[next])
            next++;
        if (next == teams)
            return;
        result = base + (cg_index)next++;
        piece = cg_piece_of(p, result);
        cg_barrier();
    }
}
