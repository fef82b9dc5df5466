/* Replay: the short steps of a plan that recurs are launched together, as one of the device's
 * chains, with their parameters patched. Callers hold the GIL, which these keep. */
#ifndef CG_EXEC_REPLAY_H
#define CG_EXEC_REPLAY_H

#include "schedule/plan.h"

/* For some consecutive steps. Their memory is all allocated before the first of them runs. */
typedef struct cg_replay {
    struct cg_replay *next;
    int first, count;
    int64_t scratch_bytes; /* They share it. */
    cg_device *device;
    void *chain;            /* NULL until its first launch. */
    cg_kernel_call calls[]; /* Their parameters follow. */
} cg_replay;

/* The stretches of the plan that are worth it, in order. The caller owns them. There may be none,
 * also for lack of memory. */
cg_replay *cg_replays_for(const cg_plan *plan, const cg_graph *graph, cg_device *device);

/* Accepts NULL. */
void cg_replays_free(cg_replay *replays);

/* Gives the call of one step the parameters for the next launch. */
void cg_replay_bind(cg_replay *replay, int index, const cg_kernel *kernel, const uint64_t *words);

/* On failure nothing was queued. */
cg_status cg_replay_launch(cg_replay *replay, cg_stream *stream);

#endif
