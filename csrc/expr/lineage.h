/* A value's lineage: what it inherits from its operands when it is recorded. That is, the checks
 * and faults that it depends on, and facts about its elements. None of it depends on how values are
 * fused. Callers hold the GIL. Nothing here releases it or runs Python code.
 *
 * A fault *spoils* what is computed from the bad data: every read of that raises. A write to an
 * array of the program's own is *skipped* instead, which leaves sound data, and raises once. */
#ifndef CG_EXPR_LINEAGE_H
#define CG_EXPR_LINEAGE_H

#include "expr/facts.h"
#include "expr/fault.h"

typedef struct cg_lineage {
    /* A bit for the slot of each open check (expr/check.h) whose failure would spoil it, or would
     * mean that a write was skipped. */
    uint64_t spoils, skips;
    cg_fault *spoiler, *skipper; /* The first that did so; owned, or NULL. */
    const cg_storage *target;    /* Of that write. Only ever compared. */
    cg_list link; /* If any of those four is set: among the doubted of its device. Else NULL. */
    struct cg_check *check; /* That its own operation makes, until a kernel has computed it all. */
    cg_facts facts;
} cg_lineage;

static inline void
cg_lineage_init(cg_lineage *lineage)
{
    lineage->spoils = lineage->skips = 0;
    lineage->spoiler = lineage->skipper = NULL;
    lineage->target = NULL;
    lineage->link.next = NULL;
    lineage->check = NULL;
    lineage->facts = CG_NO_FACTS;
}

static inline bool
cg_lineage_is_doubted(const cg_lineage *lineage)
{
    return lineage->link.next != NULL;
}

/* Adds the checks and faults of `from`. */
void cg_lineage_inherit(cg_lineage *lineage, cg_lineage *from);

/* Fills a new lineage for a value with the contents of another. */
void cg_lineage_copy(cg_lineage *lineage, cg_lineage *from);

/* Fills a new lineage for the result of `call`; the arguments are those of cg_value_record. */
void cg_lineage_record(cg_lineage *lineage, const struct cg_call *call,
                       const cg_reduction *reduction, int ndim, const int64_t *shape,
                       const int *axes);

/* Says that a kernel which computes all of the value has just been queued on `stream`. */
void cg_lineage_computed(cg_lineage *lineage, cg_stream *stream);

/* Whether another lineage awaits the check that this one's operation makes. */
bool cg_lineage_check_is_shared(const cg_lineage *lineage);

/* Leaves it with no checks and no faults, as is due before its memory goes. */
void cg_lineage_forget(cg_lineage *lineage);

static inline void
cg_lineage_drop(cg_lineage *lineage)
{
    if (cg_lineage_is_doubted(lineage) || lineage->check != NULL)
        cg_lineage_forget(lineage);
}

/* Makes it depend on an open check. */
void cg_lineage_await(cg_lineage *lineage, const struct cg_check *check);

/* Adds the checks and faults of `written` to the lineage of `target`, for a write that they skip.
 */
void cg_lineage_skip(cg_lineage *lineage, cg_lineage *written, const cg_storage *target);

/* For contents that were all replaced. */
void cg_lineage_unspoil(cg_lineage *lineage);

/* Takes the bits of closed checks out of every lineage on `device`. `fault` is theirs, or NULL. */
void cg_lineages_settle(const cg_device *device, uint64_t slots, cg_fault *fault);

/* Raises the fault that the storage's value is known to have, if any. */
cg_status cg_lineage_raise(const cg_storage *storage);

/* Ends the errors that are due for writes skipped by faults of `stream`, or with NULL of any. */
void cg_lineages_excuse(const cg_stream *stream);

#endif
