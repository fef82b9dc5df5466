/* Connected components of a dense mask of CG_RANK dimensions, as a forest in which each element
 * points to an earlier one. So a tree's root is its first element. The background holds -1.
 *
 * The plan is made in cgpuarray/scipy/ndimage/_components.py, which defines CG_STAGE, and CG_RUNS
 * as 1 if neighbours along the last axis are connected. */
#include "kernels/filters/axis.cuh"
#include "kernels/portable/atomic.cuh"
#include "kernels/portable/lanes.cuh"

#define CG_PLANT 0   /* Each element points to the start of its run, within its warp. */
#define CG_JOIN 1    /* The trees of neighbours are joined. */
#define CG_FLATTEN 2 /* Each points to its root. A root is marked if its tree holds a seed. */

#define CG_BLOCK 256

typedef struct cg_params {
    const cg_b8 *mask;
    const cg_index *table; /* Of the neighbours in earlier rows: offsets, and then shifts. */
    const cg_b8 *seeds;
    cg_index *parents;
    cg_b8 *marks;
    cg_i64 count, neighbours;
    cg_divisor axes[CG_RANK];
} cg_params;

/* Halves the path as it goes. A stale read is harmless, since what an element points to is only
 * ever replaced by an ancestor. The last stage must not overwrite the roots that it has found. */
CG_FN cg_index
cg_root(cg_index *parents, cg_index i)
{
    for (cg_index parent = parents[i]; parent != i;) {
        const cg_index next = parents[parent];

        if (CG_STAGE == CG_JOIN && next != parent)
            parents[i] = next;
        i = parent;
        parent = next;
    }
    return i;
}

CG_FN void
cg_join(cg_index *parents, cg_index a, cg_index b)
{
    for (;;) {
        a = cg_root(parents, a);
        b = cg_root(parents, b);
        if (a == b)
            return;

        const cg_index early = a < b ? a : b, late = a < b ? b : a;
        const cg_index seen = sizeof late == 4
                                  ? (cg_index)cg_atomic_cas_u32(parents + late, late, early)
                                  : (cg_index)cg_atomic_cas_u64(parents + late, late, early);
        if (seen == late)
            return;
        a = early;
        b = seen;
    }
}

CG_KERNEL(cg_components, cg_params, CG_BLOCK)
{
    const cg_index own = (cg_index)cg_block() * CG_BLOCK + (cg_index)cg_thread();
    const cg_u32 lane = cg_thread() % CG_WARP;
    const bool exists = own < (cg_index)p->count, set = exists && p->mask[own];
    cg_index position[CG_RANK], rest = own;

    CG_EACH(k, CG_RANK)
        position[CG_RANK - 1 - k] = cg_split(&rest, &p->axes[CG_RANK - 1 - k]);
    const bool follows = CG_RUNS && set && position[CG_RANK - 1] > 0 && p->mask[own - 1];

#if CG_STAGE == CG_PLANT
    const cg_u32 starts = (cg_ballot(!follows) | 1) << (CG_WARP - 1 - lane);
    if (exists)
        p->parents[own] = set ? own - cg_clz_u32(starts) : -1;
#elif CG_STAGE == CG_JOIN
    if (!set)
        return;
    CG_NO_UNROLL
    for (int k = 0; k < (int)p->neighbours; k++) {
        const cg_index *shifts = p->table + p->neighbours + k * CG_RANK;
        const cg_index other = own + p->table[k];
        bool inside = true;

        CG_EACH(d, CG_RANK) {
            const cg_index i = position[d] + shifts[d];
            inside &= i >= 0 && i < (cg_index)p->axes[d].length;
        }
        if (!inside || !p->mask[other])
            continue;
        /* Two runs side by side are joined once, where they first meet. */
        if (!(follows && position[CG_RANK - 1] + shifts[CG_RANK - 1] > 0 && p->mask[other - 1]))
            cg_join(p->parents, own, other);
    }
    if (follows && lane == 0)
        cg_join(p->parents, own, own - 1);
#else
    if (!set)
        return;
    const cg_index root = cg_root(p->parents, own);
    p->parents[own] = root;
    if (p->seeds && p->seeds[own] && !p->marks[root])
        p->marks[root] = 1;
#endif
}
