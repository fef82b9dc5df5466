/* Evaluation, as the other files of this room see it. Callers hold the GIL, which these may
 * release.
 */
#ifndef CG_EXEC_EVALUATE_H
#define CG_EXEC_EVALUATE_H

#include "exec/fuse.h"
#include "exec/window.h"
#include "schedule/cost.h"

enum {
    /* A growing window is shown to the planner at this many nodes, and then at twice as many. */
    CG_FIRST_LOOK = 384,
    CG_ORPHANS_FOR_A_LOOK = 64, /* In multiples of cg_small_bytes. */
};

/* The opaque value that this thread is filling, or NULL. Then no work starts by itself, as it might
 * want that very value. */
extern _Thread_local const cg_value *cg_filling;

/* Makes the values stored. The caller need not own them, but must not use them afterwards if it
 * does not. `why` is static text, for a profile to show. */
cg_status cg_evaluate_all(cg_value *const *values, int count, cg_stream *stream, const char *why);

/* The same for one, on its own stream if it has one. */
static inline cg_status
cg_evaluate(cg_value *value, cg_stream *stream, const char *why)
{
    return cg_evaluate_all(&value, 1, value->stream != NULL ? value->stream : stream, why);
}

/* The least that cg_orphan_bytes has been, as an operation started, since a look at them. */
extern int64_t cg_orphans_at_last_look;

static inline cg_value *
cg_waiting_product(const cg_stream *stream)
{
    cg_value *last = CG_LIST_ITEM(stream->pending.prev, cg_value, link);

    return !cg_list_empty(&stream->pending) && last->node->kind == CG_NODE_PRODUCT ? last : NULL;
}

static inline bool
cg_window_has_grown(const cg_backlog *backlog)
{
    return backlog->since_plan >= CG_FIRST_LOOK << backlog->doublings;
}

static inline bool
cg_orphans_have_grown(void)
{
    if (cg_orphan_bytes < cg_orphans_at_last_look)
        cg_orphans_at_last_look = cg_orphan_bytes;
    return cg_orphan_bytes - cg_orphans_at_last_look > CG_ORPHANS_FOR_A_LOOK * cg_small_bytes;
}

/* Whether the next function may have anything to do. */
static inline bool
cg_work_is_due(const cg_stream *stream)
{
    return cg_waiting_product(stream) != NULL || cg_window_has_grown(&stream->backlog) ||
           stream->backlog.since_look >= CG_LONGEST_WINDOW || cg_orphans_have_grown();
}

/* Called as an operation starts: launches work if the window is long, or keeps much memory alive.
 */
cg_status cg_fuse_begin(cg_stream *stream);

/* A pending value that needs the elements of `value`, and that something other than an expression
 * holds; or NULL. Borrowed. Keeps the GIL. */
cg_value *cg_find_reader(cg_value *value);

#endif
