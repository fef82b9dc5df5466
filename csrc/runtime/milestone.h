/* Milestones: how the host learns that a stream has passed some point, without waiting for what was
 * queued after it. Callers hold the GIL, and nothing here releases it. */
#ifndef CG_RUNTIME_MILESTONE_H
#define CG_RUNTIME_MILESTONE_H

#include "runtime/event.h"

/* Start from zeros. */
typedef struct cg_milestone {
    cg_event event;
    uint64_t epoch; /* The stream's work of earlier epochs lies before it. */
} cg_milestone;

/* Whether the work that was queued on `stream` in `epoch` is known to be over. */
bool cg_epoch_is_over(const cg_stream *stream, uint64_t epoch);

cg_status cg_milestone_set(cg_milestone *milestone, cg_stream *stream);

/* If the stream that it was set on has passed it, makes that known to cg_epoch_is_over. */
cg_status cg_milestone_poll(const cg_milestone *milestone, cg_stream *stream);

#endif
