#include "ops/elementwise.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "exec/record.h"
#include "ops/call_cache.h"
#include "ops/checking.h"
#include "ops/inputs.h"
#include "ops/writing.h"

enum { MOST_MULTIPLIED = 16 };

static const cg_ufunc_options defaults = {CG_NO_DTYPE, CG_CAST_SAME_KIND, CG_ORDER_K, NULL};

/* A ufunc's call, once its loop and the shape of its result are known. */
typedef struct prepared {
    cg_call call;
    cg_loop loop;
    int ndim;
    int64_t shape[CG_MAX_DIMS];
} prepared;

static cg_status
fail_to_broadcast(const cg_array *const *arrays, int count)
{
    cg_text shapes = {0};

    for (int k = 0; k < count; k++)
        cg_text_printf(&shapes, " %s",
                       cg_shape_text(arrays[k]->layout.ndim, arrays[k]->layout.shape).text);
    cg_fail(CG_ERR_VALUE, "operands could not be broadcast together with shapes%s",
            shapes.failed ? "" : shapes.data);
    cg_text_free(&shapes);
    return CG_ERR_VALUE;
}

static cg_status
broadcast(prepared *p, const cg_operand *operands, int arity, const cg_array *where,
          const cg_array *out)
{
    const cg_array *arrays[CG_MAX_ARITY + 2];
    int count = 0;

    for (int k = 0; k < arity; k++)
        if (operands[k].array != NULL)
            arrays[count++] = operands[k].array;
    if (where != NULL)
        arrays[count++] = where;
    if (out != NULL)
        arrays[count++] = out;
    p->ndim = 0;
    for (int k = 0; k < count; k++)
        if (!cg_broadcast_shape(&p->ndim, p->shape, &arrays[k]->layout))
            return fail_to_broadcast(arrays, count);

    bool fits = out == NULL || out->layout.ndim == p->ndim;
    for (int d = 0; out != NULL && fits && d < p->ndim; d++)
        fits = out->layout.shape[d] == p->shape[d];
    if (fits)
        return CG_OK;
    return cg_fail(CG_ERR_VALUE,
                   "non-broadcastable output operand with shape %s doesn't match the broadcast "
                   "shape %s",
                   cg_shape_text(out->layout.ndim, out->layout.shape).text,
                   cg_shape_text(p->ndim, p->shape).text);
}

static cg_status
make_constant(cg_call *call, int64_t number)
{
    const cg_scalar scalar = cg_scalar_int(number);

    call->op = CG_OP_COPY;
    call->count = 1;
    return cg_input_scalar(&call->inputs[0], &scalar, call->dtype);
}

/* The result of a comparison whose left side is below (-1), at or above (1) its right side. */
static bool
compares_true(cg_op op, int order)
{
    switch (op) {
    case CG_OP_LESS:
        return order < 0;
    case CG_OP_LESS_EQUAL:
        return order <= 0;
    case CG_OP_GREATER:
        return order > 0;
    case CG_OP_GREATER_EQUAL:
        return order >= 0;
    default:
        return (order == 0) == (op == CG_OP_EQUAL);
    }
}

static int
order_of_huge(const cg_scalar *a, const cg_scalar *b)
{
    const long double left = a->held == 'u' ? (long double)a->u : a->re;
    const long double right = b->held == 'u' ? (long double)b->u : b->re;

    return (left > right) - (left < right);
}

/* NumPy compares a Python int with an integer exactly, even if the dtype cannot hold it. If one is
 * such an int, this gives true and the order of the two sides. */
static bool
order_by_range(const cg_operand *operands, const cg_loop *loop, int *order)
{
    int outside[2] = {0, 0};

    for (int k = 0; k < 2; k++) {
        if (operands[k].array == NULL && operands[k].scalar.type.weak && cg_is_integer(loop->in[k]))
            outside[k] = cg_scalar_outside(&operands[k].scalar, loop->in[k]);
    }
    *order = outside[0] - outside[1];
    if (*order == 0 && outside[0] != 0)
        *order = order_of_huge(&operands[0].scalar, &operands[1].scalar);
    return outside[0] != 0 || outside[1] != 0;
}

/* Multiplying is several times as fast as the library's power, and no less accurate. */
static cg_op
power_for(cg_dtype dtype, double exponent)
{
    if (!cg_is_inexact(dtype) || cg_is_complex(dtype) || !(fabs(exponent) <= MOST_MULTIPLIED))
        return CG_OP_POWER;
    return fmod(exponent, 1) == 0     ? CG_OP_WHOLE_POWER
           : fmod(exponent, 0.5) == 0 ? CG_OP_HALF_POWER
                                      : CG_OP_POWER;
}

/* Gives common scalar exponents their own operations, which are exact, as NumPy does. */
static cg_status
rewrite_power(cg_call *call)
{
    const cg_scalar exponent = cg_scalar_unpack(call->dtype, &call->inputs[1].bits);
    const bool inexact = cg_is_inexact(call->dtype);
    const double real = exponent.held == 'i'   ? (double)exponent.i
                        : exponent.held == 'u' ? (double)exponent.u
                                               : exponent.re;

    if (!inexact && real < 0)
        return cg_fail_negative_power();
    if (exponent.held == 'c' && exponent.im != 0)
        return CG_OK;
    if (real == 0)
        return make_constant(call, 1);
    call->op = real == 1     ? CG_OP_COPY
               : real == 2   ? CG_OP_SQUARE
               : real == 0.5 ? CG_OP_SQRT
               : real == -1  ? CG_OP_RECIPROCAL
                             : power_for(call->dtype, real);
    call->count = cg_ops[call->op].arity;
    return CG_OK;
}

/* With the inverse of a scalar at hand, a division takes a third of the time. */
static cg_status
rewrite_division(cg_call *call)
{
    cg_input *inverse = &call->inputs[2];

    call->op = CG_OP_DIVIDE_BY;
    call->count = 3;
    inverse->kind = CG_ARG_SCALAR;
    inverse->dtype = inverse->as = call->dtype;
    inverse->bits = cg_inverse_of(&call->inputs[1].bits, call->dtype);
    return CG_OK;
}

/* Sets all of the call but its strides. Its scalars may make it another operation. */
static inline cg_status
take_operands(cg_call *call, cg_op op, const cg_operand *operands, const cg_loop *loop, bool empty)
{
    const int count = cg_ops[op].arity;
    int order = 0;
    const bool decided =
        cg_ops[op].flags & CG_OP_IS_COMPARISON && order_by_range(operands, loop, &order);

    cg_call_init(call, op, count, loop->out);
    for (int k = 0; k < count; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-*): there are as many as the arity. */
        if (operands[k].array != NULL) {
            cg_input_elements(&call->inputs[k], operands[k].array, loop->in[k]);
            call->device = operands[k].array->storage->device;
        } else if (!decided) {
            CG_TRY(cg_input_scalar(&call->inputs[k], &operands[k].scalar, loop->in[k]));
        }
    }
    if (decided)
        return make_constant(call, compares_true(op, order));
    if (op == CG_OP_POWER && operands[1].array == NULL && !empty)
        return rewrite_power(call);
    if (op == CG_OP_DIVIDE && operands[1].array == NULL &&
        (call->dtype == CG_FLOAT32 || call->dtype == CG_FLOAT64))
        return rewrite_division(call);
    return CG_OK;
}

static void
take_strides(cg_call *call, const cg_operand *operands, int ndim, const int64_t *shape)
{
    for (int k = 0; k < call->count; k++)
        if (call->inputs[k].kind == CG_ARG_VALUE)
            /* NOLINTNEXTLINE(clang-analyzer-*): each such input came from an operand. */
            cg_broadcast_strides(&operands[k].array->layout, ndim, shape, call->inputs[k].strides);
}

static cg_status
prepare(prepared *p, cg_op op, const cg_operand *operands, const cg_ufunc_options *options,
        const cg_array *out)
{
    const int count = cg_ops[op].arity;
    cg_typing types[CG_MAX_ARITY];

    for (int k = 0; k < count; k++)
        /* NOLINTNEXTLINE(clang-analyzer-*): there are as many as the arity. */
        types[k] = operands[k].array ? (cg_typing){operands[k].array->layout.dtype, false}
                                     : operands[k].scalar.type;
    CG_TRY(cg_op_resolve(op, types, options->dtype, options->casting, &p->loop));
    CG_TRY(broadcast(p, operands, count, options->where, out));
    CG_TRY(take_operands(&p->call, op, operands, &p->loop, cg_shape_size(p->ndim, p->shape) == 0));
    take_strides(&p->call, operands, p->ndim, p->shape);
    return CG_OK;
}

/* The layout that NumPy gives a ufunc's result. */
static cg_status
lay_out(const prepared *p, const cg_operand *operands, int count, cg_order order, cg_layout *layout)
{
    int64_t strides[CG_MAX_ARITY][CG_MAX_DIMS];
    const int64_t *lists[CG_MAX_ARITY];
    int axes[CG_MAX_DIMS], arrays = 0;
    bool fortran = true;

    if (p->ndim < 2 || order == CG_ORDER_C)
        return cg_layout_dense(layout, p->call.dtype, p->ndim, p->shape, NULL);
    for (int k = 0; k < count; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-*): there are as many as the arity. */
        if (operands[k].array == NULL)
            continue;
        cg_broadcast_strides(&operands[k].array->layout, p->ndim, p->shape, strides[arrays]);
        lists[arrays] = strides[arrays];
        arrays++;
        fortran = fortran && order == CG_ORDER_A && cg_layout_is_f(&operands[k].array->layout);
    }
    if (order == CG_ORDER_K)
        cg_order_axes(p->ndim, p->shape, lists, arrays, axes);
    else
        for (int d = 0; d < p->ndim; d++)
            axes[d] = order == CG_ORDER_F || fortran ? p->ndim - 1 - d : d;
    return cg_layout_dense(layout, p->call.dtype, p->ndim, p->shape, axes);
}

/* Makes an integer power read its exponents through a check. *held keeps them, if it has a storage.
 * Those that `where` leaves out must not raise, so they become 1. */
static cg_status
check_exponents(prepared *p, const cg_operand *operands, const cg_array *where, cg_array *held)
{
    cg_array chosen;

    held->storage = chosen.storage = NULL;
    if (!cg_takes_exponent(p->call.op, p->call.dtype) || operands[1].array == NULL ||
        cg_shape_size(p->ndim, p->shape) == 0)
        return CG_OK;
    if (where != NULL)
        CG_TRY(cg_apply(CG_OP_WHERE,
                        (cg_operand[]){{.array = where}, operands[1], {.scalar = cg_scalar_int(1)}},
                        NULL, &chosen));
    const cg_status status =
        cg_check_domain(where ? &chosen : operands[1].array, CG_RULE_EXPONENT, held);
    cg_drop(&chosen);
    if (status == CG_OK)
        cg_input_array(&p->call.inputs[1], held, p->call.dtype, p->ndim, p->shape);
    return status;
}

/* Records every element, whatever options->where says. */
static cg_status
record(prepared *p, cg_op op, const cg_operand *operands, const cg_ufunc_options *options,
       cg_array *result)
{
    cg_array exponents;

    result->storage = NULL;
    CG_TRY(lay_out(p, operands, cg_ops[op].arity, options->order, &result->layout));
    if (op != CG_OP_POWER)
        return cg_fuse_record(&p->call, result);
    CG_TRY(check_exponents(p, operands, options->where, &exponents));
    const cg_status status = cg_fuse_record(&p->call, result);
    cg_drop(&exponents);
    return status;
}

static bool
is_constant(const cg_call *call)
{
    return call->op == CG_OP_COPY && call->inputs[0].kind == CG_ARG_SCALAR;
}

cg_status
cg_apply_looked_up(const cg_call_key *key, const cg_known_call *known, const cg_operand *operands,
                   cg_array *result)
{
    const cg_op op = key->op;
    prepared p;

    result->storage = NULL;
    if (known != NULL) {
        cg_known_layout(known, &result->layout);
        CG_TRY(take_operands(&p.call, op, operands, &known->loop, false));
        take_strides(&p.call, operands, result->layout.ndim, result->layout.shape);
        return cg_fuse_record(&p.call, result);
    }
    CG_TRY(prepare(&p, op, operands, &defaults, NULL));
    CG_TRY(record(&p, op, operands, &defaults, result));
    if (cg_storage_is_pending(result->storage) && !is_constant(&p.call) &&
        !cg_takes_exponent(op, p.call.dtype))
        cg_remember_call(key, &p.loop, result);
    return CG_OK;
}

static cg_status
record_with_options(cg_op op, const cg_operand *operands, const cg_ufunc_options *options,
                    cg_array *result)
{
    cg_array all;
    prepared p;

    CG_TRY(prepare(&p, op, operands, options, NULL));
    if (options->where == NULL)
        return record(&p, op, operands, options, result);

    CG_TRY(record(&p, op, operands, options, &all));
    const cg_scalar zero = {.type = {CG_BOOL, false}, .held = 'i'};
    const cg_operand choice[] = {{.array = options->where}, {.array = &all}, {.scalar = zero}};
    cg_ufunc_options unmasked = defaults;
    unmasked.order = options->order;
    const cg_status status = cg_apply(CG_OP_WHERE, choice, &unmasked, result);
    cg_storage_release(all.storage);
    return status;
}

cg_status
cg_apply(cg_op op, const cg_operand *operands, const cg_ufunc_options *options, cg_array *result)
{
    result->storage = NULL;
    if (options != NULL)
        return record_with_options(op, operands, options, result);

    const int arity = cg_ops[op].arity;
    cg_call_key key = {.op = op};
    for (int k = 0; k < arity; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-*): there are as many as the arity. */
        if (operands[k].array != NULL)
            cg_key_add_array(&key, k, cg_layout_tag(&operands[k].array->layout));
        else
            cg_key_add_scalar(&key, k, &operands[k].scalar);
    }

    const cg_known_call *known = cg_find_call(&key);
    if (known == NULL || (result->storage = cg_repeat_call(known, arity, operands)) == NULL)
        return cg_apply_looked_up(&key, known, operands, result);
    cg_known_layout(known, &result->layout);
    return CG_OK;
}

static cg_status
check_output(cg_op op, cg_dtype dtype, const cg_array *out, cg_casting casting)
{
    if (dtype == out->layout.dtype || cg_can_cast(dtype, out->layout.dtype, casting))
        return CG_OK;
    return cg_fail(CG_ERR_TYPE,
                   "Cannot cast ufunc '%s' output from dtype('%s') to dtype('%s') with casting "
                   "rule '%s'",
                   cg_ops[op].name, cg_dtypes[dtype].name, cg_dtypes[out->layout.dtype].name,
                   cg_casting_names[casting]);
}

cg_status
cg_apply_into(cg_op op, const cg_operand *operands, const cg_ufunc_options *options,
              const cg_array *out)
{
    cg_array all;
    prepared p;

    if (options == NULL)
        options = &defaults;
    CG_TRY(prepare(&p, op, operands, options, out));
    CG_TRY(check_output(op, p.call.dtype, out, options->casting));
    if (options->where == NULL) {
        CG_TRY(check_exponents(&p, operands, NULL, &all));
        const cg_status status = cg_write(&p.call, out);
        cg_drop(&all);
        return status;
    }

    CG_TRY(record(&p, op, operands, options, &all));
    const cg_status status = cg_assign(out, &(cg_operand){.array = &all}, options->where);
    cg_storage_release(all.storage);
    return status;
}
