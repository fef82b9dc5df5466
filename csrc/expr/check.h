/* Checks: the operations on the device that may find a fault. Callers hold the GIL. Nothing here
 * releases it or runs Python code.
 *
 * A check is *open* from when it takes a slot until the host has seen its kernel finish. A device's
 * slots are taken in turn. Each half of them has a page of flags (kernels/errors/fault.h), and a
 * new page for each round, so a ticket never comes to mean another check's fault. */
#ifndef CG_EXPR_CHECK_H
#define CG_EXPR_CHECK_H

#include <pthread.h>

#include "expr/array.h"
#include "expr/fault.h"
#include "runtime/milestone.h"

enum { CG_PAGE_SLOTS = CG_CHECK_SLOTS / 2, CG_PROOF_SETS = 1024, CG_PROOF_WAYS = 8 };

typedef struct cg_check {
    enum { CG_CHECK_TAKEN, CG_CHECK_RECORDED, CG_CHECK_LAUNCHED } stage;
    int slot, site;
    int repeats; /* How often an equal one has been asked for since its launch. */
    int64_t ticket;
    cg_rule rule;
    uint64_t key;      /* Of the rule and the elements; or 0 if it is not worth remembering. */
    pthread_t thread;  /* That took it. */
    cg_stream *stream; /* Owned: where it was recorded, and then where it was launched. */
    uint64_t epoch;    /* Of the launch. */
    uint64_t causes;   /* The open checks that would spoil its operands. */
    bool follows;      /* Its operands are spoiled, so its own fault is no news. */
    cg_milestone milestone;
} cg_check;

typedef struct cg_checks {
    cg_device *device;
    uint64_t open; /* A bit for each slot. */
    int next;      /* The slot to be taken next. */
    cg_storage *pages[2];
    cg_check slots[CG_CHECK_SLOTS];
    uint64_t proofs[CG_PROOF_SETS][CG_PROOF_WAYS]; /* The keys of checks that passed lately. */
} cg_checks;

/* By cg_device_index; NULL for a device that has had no check. */
extern cg_checks *cg_checks_by_device[CG_MAX_DEVICES];

cg_status cg_checks_of(cg_device *device, cg_checks **checks);

static inline uint64_t
cg_check_bit(const cg_check *check)
{
    return UINT64_C(1) << check->slot;
}

/* The bits of the slots that share a page with `slot`. */
static inline uint64_t
cg_page_bits(int slot)
{
    return (uint64_t)UINT32_MAX << (slot & CG_PAGE_SLOTS);
}

/* The lowest of the `slots`, which are not none. */
static inline cg_check *
cg_first_check(cg_checks *checks, uint64_t slots)
{
    return &checks->slots[__builtin_ctzll(slots)];
}

/* Takes the next slot. If that is the first of its page, all of those must be closed. */
cg_status cg_check_take(cg_checks *checks, cg_stream *stream, const cg_rule *rule, uint64_t key,
                        cg_check **check);

/* The later stages, which expr/lineage.h reports. */
void cg_check_recorded(cg_check *check, uint64_t causes, bool follows);
void cg_check_launched(cg_check *check, cg_stream *stream);

/* For a recorded check that no kernel will finish. One may have computed a part of it, and found a
 * fault, so it counts as launched; but it proves nothing. */
void cg_check_cut_short(cg_check *check);

/* For a check whose kernel will never run, though others may rely on it: makes it find a fault. */
cg_status cg_check_fail(cg_check *check);

/* Closes a check that will never be recorded. */
void cg_check_abandon(cg_check *check);

/* Whether a check with this key has passed. */
bool cg_checks_have_proved(cg_checks *checks, uint64_t key);

/* The open check with this key that has been recorded, or NULL. */
cg_check *cg_checks_find(cg_checks *checks, uint64_t key);

/* Gives a milestone that lies behind a launched check, and sets one if need be; or NULL if the
 * check is over. */
cg_status cg_check_mark(cg_checks *checks, cg_check *check, const cg_milestone **milestone);

/* Closes the checks whose kernels have been waited for, or lie before a milestone that has passed.
 */
cg_status cg_checks_close(cg_checks *checks);

#endif
