#include "array/layout.h"

#include <stdio.h>

#include "array/space.h"
#include "base/integers.h"

cg_shape_string
cg_shape_text(int ndim, const int64_t *shape)
{
    cg_shape_string string = {"("};
    size_t used = 1;

    for (int d = 0; d < ndim; d++)
        used += (size_t)snprintf(string.text + used, sizeof string.text - used, "%s%lld",
                                 d ? "," : "", (long long)shape[d]);
    snprintf(string.text + used, sizeof string.text - used, ndim == 1 ? ",)" : ")");
    return string;
}

cg_status
cg_layout_dense(cg_layout *layout, cg_dtype dtype, int ndim, const int64_t *shape, const int *axes)
{
    int64_t stride = cg_itemsize(dtype);
    bool empty = false;

    for (int i = ndim - 1; i >= 0; i--) {
        const int d = axes ? axes[i] : i;

        if (shape[d] < 0)
            return cg_fail(CG_ERR_VALUE, "negative dimensions are not allowed, but the shape is %s",
                           cg_shape_text(ndim, shape).text);
        empty |= shape[d] == 0;
        layout->shape[d] = shape[d];
        layout->strides[d] = stride;
        if (__builtin_mul_overflow(stride, cg_max(shape[d], 1), &stride))
            return cg_fail(CG_ERR_VALUE, "array is too big: %s with shape %s has over 2**63 bytes",
                           cg_dtypes[dtype].name, cg_shape_text(ndim, shape).text);
    }
    for (int d = 0; empty && d < ndim; d++)
        layout->strides[d] = 0;
    layout->dtype = dtype;
    layout->ndim = ndim;
    layout->offset = 0;
    return CG_OK;
}

cg_status
cg_layout_like(cg_layout *layout, const cg_layout *like, cg_dtype dtype, cg_order order)
{
    const int ndim = like->ndim;
    int axes[CG_MAX_DIMS];

    if (order == CG_ORDER_C || ndim < 2 || (order != CG_ORDER_F && cg_layout_is_c(like)))
        return cg_layout_dense(layout, dtype, ndim, like->shape, NULL);
    const bool fortran = order == CG_ORDER_F || cg_layout_is_f(like);
    if (order == CG_ORDER_K && !fortran)
        cg_sort_axes(ndim, like->strides, axes);
    else
        for (int d = 0; d < ndim; d++)
            axes[d] = fortran ? ndim - 1 - d : d;
    return cg_layout_dense(layout, dtype, ndim, like->shape, axes);
}

/* 1 if every operand that moves along both axes moves further along `a`, -1 if one does not, and
 * 0 if none moves along both. */
static int
compare_axes(const int64_t *const *strides, int count, int a, int b)
{
    int verdict = 0;

    for (int k = 0; k < count; k++) {
        if (strides[k][a] == 0 || strides[k][b] == 0)
            continue;
        if (cg_magnitude(strides[k][a]) <= cg_magnitude(strides[k][b]))
            return -1;
        verdict = 1;
    }
    return verdict;
}

void
cg_order_axes(int ndim, const int64_t *shape, const int64_t *const *strides, int count, int *axes)
{
    for (int d = ndim - 1; d >= 0; d--) {
        int place = d;

        for (int i = d + 1; i < ndim && shape[d] != 1; i++) {
            const int verdict = shape[axes[i]] == 1 ? 0 : compare_axes(strides, count, axes[i], d);

            if (verdict < 0)
                break;
            if (verdict > 0)
                place = i;
        }
        for (int i = d; i < place; i++)
            axes[i] = axes[i + 1];
        axes[place] = d;
    }
}

static bool
is_contiguous(const cg_layout *layout, int first, int step)
{
    int64_t expected = cg_itemsize(layout->dtype);

    for (int d = first; d >= 0 && d < layout->ndim; d += step) {
        if (layout->shape[d] != 1 && layout->strides[d] != expected)
            return cg_layout_size(layout) == 0;
        expected *= layout->shape[d];
    }
    return true;
}

bool
cg_layout_is_c(const cg_layout *layout)
{
    return is_contiguous(layout, layout->ndim - 1, -1);
}

bool
cg_layout_is_f(const cg_layout *layout)
{
    return is_contiguous(layout, 0, 1);
}

bool
cg_layout_has_order(const cg_layout *layout, cg_order order)
{
    return order == CG_ORDER_K || (order != CG_ORDER_F && cg_layout_is_c(layout)) ||
           (order != CG_ORDER_C && cg_layout_is_f(layout));
}

bool
cg_layout_is_dense(const cg_layout *layout)
{
    cg_nest nest;

    if (cg_layout_is_c(layout))
        return true;
    return cg_nest_of(layout, &nest) && nest.depth == 0 && nest.start == layout->offset;
}

bool
cg_layout_is_aligned(const cg_layout *layout)
{
    int64_t bits = layout->offset;

    for (int d = 0; d < layout->ndim; d++)
        bits |= layout->shape[d] > 1 ? layout->strides[d] : 0;
    return (bits & (cg_itemsize(layout->dtype) - 1)) == 0;
}

bool
cg_broadcast_shape(int *ndim, int64_t *shape, const cg_layout *layout)
{
    const int total = (int)cg_max(*ndim, layout->ndim);
    int64_t widened[CG_MAX_DIMS];

    for (int back = 1; back <= total; back++) {
        const int64_t a = back <= *ndim ? shape[*ndim - back] : 1;
        const int64_t b = back <= layout->ndim ? layout->shape[layout->ndim - back] : 1;

        if (a != b && a != 1 && b != 1)
            return false;
        widened[total - back] = a == 1 ? b : a;
    }
    for (int d = 0; d < total; d++)
        shape[d] = widened[d];
    *ndim = total;
    return true;
}

bool
cg_broadcast_strides(const cg_layout *layout, int ndim, const int64_t *shape, int64_t *strides)
{
    const int added = ndim - layout->ndim;

    if (added < 0)
        return false;
    for (int d = 0; d < ndim; d++) {
        const int64_t length = d < added ? 1 : layout->shape[d - added];

        if (length != 1 && length != shape[d])
            return false;
        strides[d] = length == 1 ? 0 : layout->strides[d - added];
    }
    return true;
}
