#include "array/space.h"

#include "base/integers.h"

void
cg_sort_axes(int ndim, const int64_t *strides, int *axes)
{
    for (int d = 0; d < ndim; d++) {
        int i = d;

        for (; i > 0 && cg_magnitude(strides[axes[i - 1]]) < cg_magnitude(strides[d]); i--)
            axes[i] = axes[i - 1];
        axes[i] = d;
    }
}

int
cg_collapse(int ndim, int64_t *shape, int64_t *const *strides, int count)
{
    int last = 0;

    for (int d = 1; d < ndim; d++) {
        int k = 0;

        while (k < count && strides[k][last] == strides[k][d] * shape[d])
            k++;
        if (k == count)
            shape[last] *= shape[d];
        else
            shape[++last] = shape[d];
        for (k = 0; k < count; k++)
            strides[k][last] = strides[k][d];
    }
    return ndim == 0 ? 0 : last + 1;
}

bool
cg_nest_of(const cg_layout *layout, cg_nest *nest)
{
    int axes[CG_MAX_DIMS];
    int64_t *strides = nest->strides;
    int64_t reach = cg_itemsize(layout->dtype);
    int depth = 0;

    cg_sort_axes(layout->ndim, layout->strides, axes);
    nest->start = layout->offset;
    nest->run = reach;
    for (int i = 0; i < layout->ndim; i++) {
        const int64_t length = layout->shape[axes[i]], stride = layout->strides[axes[i]];

        if (length == 1)
            continue;
        nest->start += cg_min(0, stride * (length - 1));
        nest->shape[depth] = length;
        strides[depth++] = cg_magnitude(stride);
    }
    depth = cg_collapse(depth, nest->shape, &strides, 1);
    for (int d = depth - 1; d >= 0; d--) {
        if (strides[d] < reach)
            return false;
        reach += strides[d] * (nest->shape[d] - 1);
    }
    if (depth > 0 && strides[depth - 1] == nest->run)
        nest->run *= nest->shape[--depth];
    nest->depth = depth;
    return true;
}

typedef struct range {
    int64_t low, length;
} range;

/* The bytes that a walk spans, leaving out strides that are multiples of `period` (0 for none). */
static range
span_of(int ndim, const int64_t *shape, cg_walk walk, int64_t period)
{
    range span = {walk.start, walk.itemsize};

    for (int d = 0; d < ndim; d++) {
        if (period != 0 && walk.strides[d] % period == 0)
            continue;
        const int64_t reach = walk.strides[d] * (shape[d] - 1);
        span.low += cg_min(0, reach);
        span.length += cg_magnitude(reach);
    }
    return span;
}

bool
cg_walks_cross(int ndim, const int64_t *shape, cg_walk a, cg_walk b)
{
    range first = span_of(ndim, shape, a, 0), second = span_of(ndim, shape, b, 0);
    bool equal = a.start == b.start && a.itemsize == b.itemsize;

    if (first.low + first.length <= second.low || second.low + second.length <= first.low)
        return false;
    for (int d = 0; d < ndim; d++)
        equal &= a.strides[d] == b.strides[d];
    if (equal || ndim == 0)
        return !equal;

    /* Columns of a matrix interleave, but lie apart once addresses are taken modulo its pitch. */
    for (int d = 0; d < ndim; d++) {
        const int64_t period = cg_magnitude(a.strides[d]);

        if (period == 0)
            continue;
        first = span_of(ndim, shape, a, period);
        second = span_of(ndim, shape, b, period);
        const int64_t gap = ((second.low - first.low) % period + period) % period;
        if (gap >= first.length && gap + second.length <= period)
            return false;
    }
    return true;
}
