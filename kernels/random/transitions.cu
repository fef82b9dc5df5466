/* One level of a scan over the transitions of a machine with four states. A transition is a byte,
 * whose bits 2s and 2s + 1 are the state that follows s. Each thread takes a run of CG_RUN. */
#include "kernels/portable/portable.cuh"

#include "kernels/portable/lanes.cuh"

enum { CG_UNCHANGED = 0xe4 };

CG_VECTOR(cg_run, cg_u8, CG_RUN)

typedef struct cg_params {
    const cg_run *transitions;
    cg_run *before; /* From the start of its run up to each transition. */
    cg_u8 *wholes;  /* Through each run. */
    cg_i64 runs;
} cg_params;

CG_KERNEL(cg_transitions, cg_params, CG_THREADS)
{
    const cg_i64 at = (cg_i64)cg_block() * CG_THREADS + cg_thread();

    if (at >= p->runs)
        return;

    const cg_run run = p->transitions[at];
    cg_run before;
    cg_u32 so_far = CG_UNCHANGED;

    CG_EACH(i, CG_RUN) {
        cg_u32 next = 0;

        CG_EACH(state, 4)
            next |= ((cg_u32)run.lane[i] >> 2 * (so_far >> 2 * state & 3) & 3) << 2 * state;
        before.lane[i] = (cg_u8)so_far;
        so_far = next;
    }
    p->before[at] = before;
    p->wholes[at] = (cg_u8)so_far;
}
