#include "ops/reduce.h"

#include <math.h>

#include "array/space.h"
#include "base/integers.h"
#include "exec/fuse.h"
#include "exec/record.h"
#include "ops/checking.h"
#include "ops/inputs.h"

/* A sum of points is taken for each coordinate apart, from these sizes on. */
enum {
    MOST_COORDINATES = 4,
    FEWEST_POINTS = 256,
    FEWEST_SUMS = 64,
    LEAST_SIZE = 8, /* In multiples of cg_small_bytes. */
};

static bool
is_reduced(const cg_reduce_options *options, int axis)
{
    return options->axes >> axis & 1;
}

static bool
finds_index(const cg_reduce_options *options)
{
    return options->reducer == CG_REDUCE_ARGMIN || options->reducer == CG_REDUCE_ARGMAX;
}

static cg_dtype
widen_half(cg_dtype dtype)
{
    return cg_is_half(dtype) ? CG_FLOAT32 : dtype;
}

cg_status
cg_type_fold(cg_dtype dtype, const cg_reduce_options *options, cg_reduction *reduction)
{
    const cg_op op = options->op;
    const char kind = cg_dtypes[dtype].kind;
    cg_loop loop;

    if (options->dtype != CG_NO_DTYPE)
        dtype = options->dtype;
    else if ((op == CG_OP_ADD || op == CG_OP_MULTIPLY) && !cg_is_inexact(dtype))
        dtype = kind == 'u' ? CG_UINT64 : CG_INT64;
    else if (op == CG_OP_LOGICAL_AND || op == CG_OP_LOGICAL_OR || op == CG_OP_LOGICAL_XOR)
        dtype = CG_BOOL;

    const cg_typing types[] = {{dtype, false}, {dtype, false}};
    CG_TRY(cg_op_resolve(op, types, options->dtype, CG_CAST_UNSAFE, &loop));
    if (loop.in[0] != loop.out || loop.in[1] != loop.out)
        return cg_fail(CG_ERR_TYPE, "ufunc '%s' cannot reduce %s: its result has another dtype",
                       cg_ops[op].name, cg_dtypes[dtype].name);
    reduction->op = op;
    reduction->result = loop.out;
    reduction->item = op == CG_OP_NEXTAFTER ? loop.out : widen_half(loop.out);
    return CG_OK;
}

cg_status
cg_round_for_fold(const cg_array *array, const cg_reduction *reduction, cg_array *rounded)
{
    rounded->storage = NULL;
    if (!cg_is_half(reduction->result) || reduction->result == array->layout.dtype)
        return CG_OK;
    return cg_cast(array, reduction->result, CG_ORDER_K, rounded);
}

static cg_status
type_reduction(cg_dtype dtype, const cg_reduce_options *options, cg_reduction *reduction)
{
    reduction->reducer = options->reducer;
    reduction->skips_nan = options->skips_nan;
    reduction->in_turn = options->in_turn;
    if (options->reducer == CG_REDUCE_FOLD)
        return cg_type_fold(dtype, options, reduction);
    if (finds_index(options)) {
        reduction->op = options->reducer == CG_REDUCE_ARGMAX ? CG_OP_GREATER : CG_OP_LESS;
        reduction->item = widen_half(dtype);
        reduction->result = CG_INT64;
        return CG_OK;
    }
    if (options->dtype != CG_NO_DTYPE)
        dtype = options->dtype;
    else if (!cg_is_inexact(dtype))
        dtype = CG_FLOAT64;
    reduction->op = CG_OP_ADD;
    reduction->result = dtype;
    reduction->item = widen_half(dtype);
    if (cg_is_inexact(dtype))
        return CG_OK;
    if (options->reducer != CG_REDUCE_MEAN)
        return cg_fail(CG_ERR_UNSUPPORTED, "var and std need a floating dtype, not %s",
                       cg_dtypes[dtype].name);
    return CG_OK;
}

/* Puts the kept axes in NumPy's order for the result, and the reduced ones after them, leaving out
 * those of length 1. Returns their number, and sets `result`. */
static cg_status
arrange(const cg_layout *layout, const cg_reduce_options *options, cg_reduction *reduction,
        int *axes, int *count, cg_layout *result)
{
    const int64_t *strides = layout->strides;
    int order[CG_MAX_DIMS];
    int64_t shape[CG_MAX_DIMS];

    /* An index counts in C order, and NumPy stores indices in that order too. */
    cg_order_axes(layout->ndim, layout->shape, &strides, finds_index(options) ? 0 : 1, order);
    *count = 0;
    for (int reduced = 0; reduced < 2; reduced++) {
        reduction->kept = *count;
        for (int i = 0; i < layout->ndim; i++)
            if (is_reduced(options, order[i]) == reduced && layout->shape[order[i]] != 1)
                axes[(*count)++] = order[i];
    }

    int64_t nearest = INT64_MAX;
    for (int i = reduction->kept; i < *count; i++)
        nearest = cg_min(nearest, cg_magnitude(strides[axes[i]]));
    reduction->run = 1;
    for (int i = reduction->kept - 1; i >= 0 && cg_magnitude(strides[axes[i]]) < nearest; i--)
        reduction->run *= layout->shape[axes[i]];
    reduction->itemsize = cg_itemsize(layout->dtype);
    reduction->spaced = options->spaced;

    for (int d = 0; d < layout->ndim; d++)
        shape[d] = is_reduced(options, d) ? 1 : layout->shape[d];
    CG_TRY(cg_layout_dense(result, reduction->result, layout->ndim, shape, order));
    if (options->keepdims)
        return CG_OK;
    result->ndim = 0;
    for (int d = 0; d < layout->ndim; d++) {
        result->shape[result->ndim] = result->shape[d];
        result->strides[result->ndim] = result->strides[d];
        result->ndim += !is_reduced(options, d);
    }
    return CG_OK;
}

static cg_status
reduce_nothing(cg_device *device, const cg_reduce_options *options, cg_array *result)
{
    cg_scalar scalar = cg_scalar_float(NAN);

    if (finds_index(options))
        return cg_fail(CG_ERR_VALUE, "attempt to get %s of an empty sequence",
                       options->reducer == CG_REDUCE_ARGMAX ? "argmax" : "argmin");
    if (options->reducer == CG_REDUCE_FOLD && !cg_op_identity(options->op, &scalar))
        return cg_fail(CG_ERR_VALUE,
                       "zero-size array to reduction operation %s which has no identity",
                       cg_ops[options->op].name);
    if (options->reducer == CG_REDUCE_MEAN && cg_is_complex(result->layout.dtype))
        scalar = (cg_scalar){.type = {CG_COMPLEX128, false}, .held = 'c', .re = NAN, .im = NAN};
    scalar.type.weak = false; /* So that bitwise_and's -1 wraps. */
    return cg_fill(device, &scalar, result);
}

/* Replaces *array by op(array, other), or by nothing on failure. */
static cg_status
then(cg_op op, cg_array *array, cg_operand other)
{
    cg_array first;

    cg_borrow(&first, array);
    const cg_status status = cg_apply(op, (cg_operand[]){{.array = &first}, other}, NULL, array);
    cg_storage_release(first.storage);
    return status;
}

static cg_status
then_cast(cg_array *array, cg_dtype dtype)
{
    cg_array first;

    cg_borrow(&first, array);
    const cg_status status = cg_cast(&first, dtype, CG_ORDER_K, array);
    cg_storage_release(first.storage);
    return status;
}

/* The variance of complex numbers is that of their real parts plus that of the imaginary ones. */
static cg_status
spread_of_complex(const cg_array *array, const cg_reduce_options *options, cg_array *result)
{
    const cg_dtype wanted = options->dtype;
    cg_reduce_options of_part = *options;
    cg_array variances[2] = {0};
    cg_status status = CG_OK;

    of_part.reducer = CG_REDUCE_VAR;
    of_part.dtype = wanted == CG_NO_DTYPE ? wanted : cg_real_dtype(wanted);
    for (int k = 0; k < 2 && status == CG_OK; k++) {
        cg_array part;

        status = cg_apply(k ? CG_OP_IMAG : CG_OP_REAL, &(cg_operand){.array = array}, NULL, &part);
        if (status == CG_OK)
            status = cg_reduce(&part, &of_part, &variances[k]);
        cg_storage_release(part.storage);
    }
    if (status == CG_OK)
        status =
            cg_apply(CG_OP_ADD, (cg_operand[]){{.array = &variances[0]}, {.array = &variances[1]}},
                     NULL, result);
    cg_storage_release(variances[0].storage);
    cg_storage_release(variances[1].storage);
    if (status == CG_OK && options->reducer == CG_REDUCE_STD)
        status = then(CG_OP_SQRT, result, (cg_operand){0});
    return status == CG_OK && wanted != CG_NO_DTYPE ? then_cast(result, wanted) : status;
}

static cg_status
mean_in_integers(const cg_array *array, const cg_reduce_options *options, int64_t length,
                 cg_array *result)
{
    cg_reduce_options of_sum = *options;

    of_sum.reducer = CG_REDUCE_FOLD;
    of_sum.op = CG_OP_ADD;
    CG_TRY(cg_reduce(array, &of_sum, result));
    CG_TRY(then(CG_OP_DIVIDE, result, (cg_operand){.scalar = cg_scalar_float((double)length)}));
    return then_cast(result, options->dtype);
}

/* Whether it gives many sums of points, whose few coordinates lie along the fastest axis, as the
 * forces between all pairs of particles are. The last of the kept `axes` is then that one. */
static bool
sums_points(const cg_layout *layout, const cg_reduction *reduction, const int *axes, int64_t length)
{
    const int64_t size = cg_layout_size(layout), scale = cg_small_bytes > 0;

    if (reduction->kept < 2 || reduction->run == 1 || reduction->op != CG_OP_ADD ||
        reduction->reducer > CG_REDUCE_MEAN || reduction->in_turn ||
        !cg_is_inexact(layout->dtype) || reduction->itemsize < 4 || reduction->itemsize > 8)
        return false;

    const int64_t coordinates = layout->shape[axes[reduction->kept - 1]];
    return coordinates <= MOST_COORDINATES && length >= FEWEST_POINTS * scale &&
           size / length / coordinates >= FEWEST_SUMS * scale &&
           size >= LEAST_SIZE * cg_small_bytes / reduction->itemsize;
}

/* The sums are then siblings, so one thread takes a whole point, and what its coordinates have in
 * common is computed once. result->layout is set already. */
static cg_status
sum_each_coordinate(const cg_array *array, const cg_reduce_options *options, int axis,
                    cg_array *result)
{
    const int place =
        options->keepdims ? axis : axis - __builtin_popcount(options->axes & ((1u << axis) - 1));
    const int count = (int)array->layout.shape[axis];
    cg_reduce_options of_one = *options;
    cg_array sums[MOST_COORDINATES] = {0}, part;
    cg_status status = CG_OK;

    cg_borrow(&part, array);
    part.layout.shape[axis] = 1;
    of_one.spaced = true;
    for (int k = 0; k < count && status == CG_OK; k++) {
        status = cg_reduce(&part, &of_one, &sums[k]);
        part.layout.offset += part.layout.strides[axis];
    }
    if (status == CG_OK)
        status = cg_fuse_blank(array->storage->device, result);
    cg_borrow(&part, result);
    part.layout.shape[place] = 1;
    for (int k = 0; k < count; k++) {
        if (status == CG_OK)
            status = cg_assign(&part, &(cg_operand){.array = &sums[k]}, NULL);
        part.layout.offset += part.layout.strides[place];
        cg_storage_release(sums[k].storage);
    }
    return cg_drop_on_failure(status, result);
}

cg_status
cg_reduce(const cg_array *array, const cg_reduce_options *options, cg_array *result)
{
    const bool spreads = options->reducer == CG_REDUCE_VAR || options->reducer == CG_REDUCE_STD;
    int axes[CG_MAX_DIMS], count;
    cg_reduction reduction = {0};
    cg_layout layout;
    int64_t length = 1;

    result->storage = NULL;
    cg_layout_copy(&layout, &array->layout);
    CG_TRY(type_reduction(layout.dtype, options, &reduction));
    if (options->reducer == CG_REDUCE_FOLD && __builtin_popcount(options->axes) > 1 &&
        !(cg_ops[options->op].flags & CG_OP_IS_REORDERABLE))
        return cg_fail(CG_ERR_VALUE,
                       "reduction operation '%s' is not reorderable, so at most one axis may be "
                       "specified",
                       cg_ops[options->op].name);
    for (int d = 0; d < layout.ndim; d++)
        length *= is_reduced(options, d) ? layout.shape[d] : 1;
    if (spreads && (cg_is_complex(layout.dtype) || cg_is_complex(reduction.item)))
        return spread_of_complex(array, options, result);
    if (options->reducer == CG_REDUCE_MEAN && !cg_is_inexact(reduction.item))
        return mean_in_integers(array, options, length, result);

    CG_TRY(arrange(&layout, options, &reduction, axes, &count, &result->layout));
    if (length == 0)
        return reduce_nothing(array->storage->device, options, result);
    if (cg_layout_size(&layout) == 0)
        return cg_fill(array->storage->device, &(cg_scalar){.held = 'i'}, result);
    if (!options->spaced && sums_points(&layout, &reduction, axes, length))
        return sum_each_coordinate(array, options, axes[reduction.kept - 1], result);
    reduction.divisor = spreads ? fmax((double)length - options->ddof, 0) : (double)length;
    if (options->skips_nan)
        reduction.divisor = options->ddof;

    cg_array rounded = {0};
    if (cg_takes_exponent(reduction.op, reduction.item) && options->axes != 0)
        CG_TRY(cg_check_folded_exponents(array, __builtin_ctz(options->axes), &rounded));
    else if (!spreads)
        CG_TRY(cg_round_for_fold(array, &reduction, &rounded));

    cg_call call;
    cg_call_init(&call, CG_OP_COPY, 1, reduction.result);
    cg_input_array(&call.inputs[0], rounded.storage ? &rounded : array, reduction.item, layout.ndim,
                   layout.shape);
    const cg_status status =
        cg_fuse_reduce(&call, &reduction, count, layout.shape, axes, &result->storage);
    cg_storage_release(rounded.storage);
    return status;
}
