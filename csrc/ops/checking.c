#include "ops/checking.h"

#include "exec/record.h"
#include "kernels/errors/index_check.h"
#include "ops/inputs.h"
#include "ops/verdicts.h"

enum { PATIENCE = 16 };

/* What is to be checked, as far as the host can tell before it records anything. */
typedef struct inquiry {
    cg_rule rule;
    uint64_t key; /* As in cg_check. */
    bool sound;
} inquiry;

/* Looks at what is known of `x`, whose integers are sound from `low` to `high`. */
static inquiry
inquire(const cg_array *x, cg_rule rule, uint64_t seed, int64_t low, int64_t high)
{
    cg_checks *checks = cg_checks_by_device[cg_device_index(x->storage->device)];
    const cg_positions at = {x->layout.ndim, x->layout.shape, NULL};
    cg_input input;

    cg_input_array(&input, x, x->layout.dtype, at.ndim, at.shape);
    if (cg_layout_size(&x->layout) == 0 || cg_input_lies_within(&input, at, low, high))
        return (inquiry){rule, 0, true};

    const uint64_t key = cg_input_identity(&input, at, seed + rule.kind);
    return (inquiry){rule, key, checks != NULL && cg_checks_have_proved(checks, key)};
}

/* Gives the open check that has the same key, or NULL. A loop that repeats a check and never waits
 * would keep it open for good, and guard each of its writes; so this tries to close it. Not at
 * once, or the device's pace would decide which writes have guards, and each run would need new
 * kernels. */
static cg_status
find_equal(cg_checks *checks, inquiry *about, cg_check **check)
{
    const cg_milestone *milestone;

    *check = about->key != 0 ? cg_checks_find(checks, about->key) : NULL;
    if (*check == NULL || (*check)->stage != CG_CHECK_LAUNCHED ||
        (!cg_epoch_is_over((*check)->stream, (*check)->epoch) && ++(*check)->repeats < PATIENCE))
        return CG_OK;
    CG_TRY(cg_checks_close(checks));
    *check = cg_checks_find(checks, about->key);
    about->sound = cg_checks_have_proved(checks, about->key);
    return *check != NULL ? cg_check_mark(checks, *check, &milestone) : CG_OK;
}

/* Gives the check that `call` reports to, if it needs one. If that is new, it is the call's own. */
static cg_status
find_check(cg_call *call, inquiry about, cg_check **check)
{
    cg_device *device = call->inputs[0].storage->device;
    cg_checks *checks;
    cg_stream *stream;

    *check = NULL;
    if (about.sound)
        return CG_OK;
    CG_TRY(cg_stream_on(device, &stream));
    CG_TRY(cg_checks_of(device, &checks));
    CG_TRY(find_equal(checks, &about, check));
    if (about.sound || *check != NULL)
        return CG_OK;

    /* Other threads may write to the operand from here on, which changes its identity. */
    CG_TRY(cg_make_room_for_check(checks));
    CG_TRY(cg_check_take(checks, stream, &about.rule, about.key, check));
    call->check = *check;
    return CG_OK;
}

/* Gives `call` its ticket, and records it. result->layout is set already. */
static cg_status
record(cg_call *call, inquiry about, cg_array *result)
{
    cg_lineage awaited;
    cg_check *check;

    result->storage = NULL;
    CG_TRY(find_check(call, about, &check));
    cg_input_number(&call->inputs[2], check ? check->ticket : 0, CG_INT64);
    /* Recording may release the GIL, and the check may close meanwhile. */
    cg_lineage_init(&awaited);
    if (check != NULL)
        cg_lineage_await(&awaited, check);

    const cg_status status = cg_fuse_record(call, result);
    if (status == CG_OK)
        cg_lineage_inherit(&result->storage->value->lineage, &awaited);
    else if (call->check != NULL && awaited.spoils != 0 && call->check->stage == CG_CHECK_TAKEN)
        cg_check_abandon(call->check);
    cg_lineage_drop(&awaited);
    return status;
}

/* The bits of `bounds` that a kernel looks at. The others only serve the error. */
static int64_t
essentials(int64_t bounds)
{
    return bounds & (CG_CHECK_FORWARD | -(INT64_C(1) << CG_CHECK_LENGTH_SHIFT));
}

static inquiry
inquire_of_indices(const cg_array *indices, int64_t bounds)
{
    const int64_t length = bounds >> CG_CHECK_LENGTH_SHIFT;
    const bool is_unsigned = cg_dtypes[indices->layout.dtype].kind == 'u';
    const cg_rule rule = {.kind = CG_RULE_INDEX,
                          .bounds = bounds | (is_unsigned ? CG_CHECK_UNSIGNED : 0)};

    return inquire(indices, rule, (uint64_t)essentials(bounds),
                   bounds & CG_CHECK_FORWARD ? 0 : -length, length - 1);
}

bool
cg_indices_are_sound(const cg_array *indices, int64_t bounds)
{
    return inquire_of_indices(indices, bounds).sound;
}

cg_status
cg_check_indices(const cg_array *indices, int64_t bounds, cg_dtype dtype, cg_array *places)
{
    const cg_layout *layout = &indices->layout;
    cg_call call;

    places->storage = NULL;
    CG_TRY(cg_layout_dense(&places->layout, dtype, layout->ndim, layout->shape, NULL));
    cg_call_init(&call, CG_OP_PLACE, 3, dtype);
    cg_input_array(&call.inputs[0], indices, layout->dtype, layout->ndim, layout->shape);
    cg_input_number(&call.inputs[1], essentials(bounds), CG_INT64);
    return record(&call, inquire_of_indices(indices, bounds), places);
}

static cg_status
record_complaints(const cg_array *x, const cg_array *complaints, inquiry about, cg_array *checked)
{
    const cg_layout *layout = &x->layout;
    cg_call call;

    checked->storage = NULL;
    about.rule.dtype = layout->dtype;
    about.sound |= cg_layout_size(layout) == 0;
    CG_TRY(cg_layout_like(&checked->layout, layout, layout->dtype, CG_ORDER_K));
    cg_call_init(&call, CG_OP_CHECK, 3, layout->dtype);
    cg_input_array(&call.inputs[0], x, layout->dtype, layout->ndim, layout->shape);
    if (!cg_input_array(&call.inputs[1], complaints, CG_UINT8, layout->ndim, layout->shape))
        return cg_fail(CG_ERR_VALUE, "the complaints do not broadcast to what is checked");
    return record(&call, about, checked);
}

cg_status
cg_check_complaints(const cg_array *x, const cg_array *complaints, const cg_rule *rule,
                    cg_array *checked)
{
    return record_complaints(x, complaints, (inquiry){*rule, 0, false}, checked);
}

static cg_status
find_outside(const cg_array *x, cg_rule_kind kind, cg_array *outside)
{
    const cg_operand zero = {.scalar = cg_scalar_int(0)}, one = {.scalar = cg_scalar_int(1)};
    cg_array clipped;

    if (kind == CG_RULE_EXPONENT)
        return cg_apply(CG_OP_LESS, (cg_operand[]){{.array = x}, zero}, NULL, outside);
    CG_TRY(cg_apply(CG_OP_CLIP, (cg_operand[]){{.array = x}, zero, one}, NULL, &clipped));
    const cg_status status =
        cg_apply(CG_OP_NOT_EQUAL, (cg_operand[]){{.array = x}, {.array = &clipped}}, NULL, outside);
    cg_drop(&clipped);
    return status;
}

cg_status
cg_check_domain(const cg_array *x, cg_rule_kind kind, cg_array *checked)
{
    const inquiry about =
        inquire(x, (cg_rule){.kind = kind}, 0, 0, kind == CG_RULE_LEVEL ? 1 : INT64_MAX);
    cg_array outside;

    checked->storage = NULL;
    if (about.sound) {
        cg_borrow(checked, x);
        cg_storage_retain(checked->storage);
        return CG_OK;
    }
    CG_TRY(find_outside(x, kind, &outside));
    const cg_status status = record_complaints(x, &outside, about, checked);
    cg_drop(&outside);
    return status;
}

cg_status
cg_check_folded_exponents(const cg_array *x, int axis, cg_array *checked)
{
    const cg_layout *layout = &x->layout;
    cg_array negative, outside;
    cg_call call;

    checked->storage = NULL;
    CG_TRY(find_outside(x, CG_RULE_EXPONENT, &negative));
    cg_call_init(&call, CG_OP_LOGICAL_AND, 2, CG_BOOL);
    cg_input_array(&call.inputs[0], &negative, CG_BOOL, layout->ndim, layout->shape);
    cg_input_index(&call.inputs[1], CG_INT64, layout->ndim, 0);
    call.inputs[1].as = CG_BOOL;
    call.inputs[1].strides[axis] = 1;
    cg_layout_copy(&outside.layout, &negative.layout);

    cg_status status = cg_fuse_record(&call, &outside);
    if (status == CG_OK)
        status = cg_check_complaints(x, &outside, &(cg_rule){.kind = CG_RULE_EXPONENT}, checked);
    cg_drop(&outside);
    cg_drop(&negative);
    return status;
}
