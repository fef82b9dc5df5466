#include "schedule/access.h"

#include <string.h>

#include "array/space.h"
#include "base/integers.h"

enum { MOST_SPLIT_DIMS = 8, MOST_DIGITS = CG_MAX_DIMS + 1 };

static cg_space *
space_of(cg_bump *bump, int ndim, int64_t size)
{
    cg_space *space = cg_bump_take(bump, sizeof *space + (size_t)ndim * sizeof(int64_t));

    space->ndim = ndim;
    space->size = size;
    return space;
}

const cg_space *
cg_space_new(cg_bump *bump, int ndim, const int64_t *shape)
{
    cg_space *space = space_of(bump, ndim, cg_shape_size(ndim, shape));

    for (int d = 0; d < ndim; d++)
        space->shape[d] = shape[d];
    return space;
}

const cg_space *
cg_space_split(cg_bump *bump, const cg_space *space, int64_t stride)
{
    int axis = space->ndim - 1;
    int64_t below = 1;

    for (; axis >= 0 && below * space->shape[axis] <= stride; axis--)
        below *= space->shape[axis];
    if (below == stride)
        return space;
    if (axis < 0 || stride % below != 0 || space->shape[axis] % (stride / below) != 0 ||
        space->ndim >= MOST_SPLIT_DIMS)
        return NULL;

    cg_space *split = space_of(bump, space->ndim + 1, space->size);
    for (int d = 0; d < split->ndim; d++)
        split->shape[d] = space->shape[d - (d > axis)];
    split->shape[axis + 1] = stride / below;
    split->shape[axis] /= stride / below;
    return split;
}

const cg_space *
cg_space_refine(cg_bump *bump, const cg_space *space, const cg_space *other)
{
    int64_t stride = 1;

    for (int d = other->ndim - 1; d > 0 && space != NULL; d--)
        space = cg_space_split(bump, space, stride *= other->shape[d]);
    return space;
}

static int64_t
extent(const cg_box *box, int axis)
{
    return box->axes[axis].high - box->axes[axis].low;
}

static size_t
box_bytes(int ndim)
{
    return sizeof(cg_box) + (size_t)ndim * sizeof(cg_interval);
}

static cg_box *
measured(cg_box *box)
{
    box->guard = -1;
    box->size = 1;
    for (int d = 0; d < box->ndim; d++)
        box->size *= extent(box, d);
    return box;
}

cg_box *
cg_box_of(cg_bump *bump, const cg_space *space)
{
    cg_box *box = cg_bump_take(bump, box_bytes(space->ndim));

    box->ndim = space->ndim;
    for (int d = 0; d < space->ndim; d++)
        box->axes[d] = (cg_interval){0, space->shape[d]};
    return measured(box);
}

bool
cg_box_contains(const cg_box *outer, const cg_box *inner)
{
    for (int d = 0; outer != inner && d < outer->ndim; d++)
        if (inner->axes[d].low < outer->axes[d].low || inner->axes[d].high > outer->axes[d].high)
            return false;
    return true;
}

cg_box *
cg_box_without(cg_bump *bump, const cg_box *outer, const cg_box *inner)
{
    cg_box *rest = cg_bump_copy(bump, outer, box_bytes(outer->ndim));
    int sides = 0;

    for (int d = 0; d < outer->ndim; d++) {
        if (inner->axes[d].low > outer->axes[d].low) {
            rest->axes[d].high = inner->axes[d].low;
            sides++;
        }
        if (inner->axes[d].high < outer->axes[d].high) {
            rest->axes[d].low = inner->axes[d].high;
            sides++;
        }
    }
    return sides == 1 ? measured(rest) : NULL;
}

cg_access *
cg_access_new(cg_bump *bump, int ndim, int64_t offset)
{
    cg_access *access = cg_bump_take(bump, sizeof *access + (size_t)ndim * sizeof(int64_t));

    access->offset = offset;
    return access;
}

cg_access *
cg_access_embed(cg_bump *bump, const cg_space *space, int ndim, const int64_t *shape,
                const int64_t *strides)
{
    cg_access *access = cg_access_new(bump, space->ndim, 0);
    int64_t stride = 1, left = 1;

    for (int d = space->ndim - 1; d >= 0; d--) {
        if (left == 1)
            stride = strides[ndim - 1];
        for (; left % space->shape[d] != 0; left *= shape[--ndim])
            if (ndim == 0 || strides[ndim - 1] != stride * left)
                return NULL;
        access->strides[d] = stride;
        stride *= space->shape[d];
        left /= space->shape[d];
    }
    return access;
}

static int64_t
at_corner(const cg_box *box, int64_t offset, const int64_t *strides)
{
    for (int d = 0; d < box->ndim; d++)
        offset += box->axes[d].low * strides[d];
    return offset;
}

bool
cg_accesses_agree(const cg_box *box, const cg_access *a, const cg_access *b)
{
    int64_t gap = a->offset - b->offset;

    for (int d = 0; d < box->ndim; d++) {
        if (a->strides[d] != b->strides[d] && extent(box, d) > 1)
            return false;
        gap += box->axes[d].low * (a->strides[d] - b->strides[d]);
    }
    return gap == 0;
}

int64_t
cg_access_distinct(const cg_box *box, const cg_access *access)
{
    int64_t count = 1;

    for (int d = 0; d < box->ndim; d++)
        count *= access->strides[d] != 0 ? extent(box, d) : 1;
    return count;
}

bool
cg_access_covers(const cg_box *box, const cg_access *access, int64_t size)
{
    int axes[CG_MAX_DIMS];
    int64_t covered = 1;

    cg_sort_axes(box->ndim, access->strides, axes);
    for (int i = box->ndim - 1; i >= 0; i--) {
        const int64_t stride = cg_magnitude(access->strides[axes[i]]);

        if (stride == 0 || extent(box, axes[i]) == 1)
            continue;
        if (stride != covered)
            return false;
        covered *= extent(box, axes[i]);
    }
    return covered == size;
}

/* One coordinate of an array, as a function of the kernel's position. */
typedef struct digit {
    int64_t offset;
    int64_t strides[CG_MAX_DIMS];
} digit;

/* The least and the greatest that it is in a box, leaving out one axis or -1. */
static cg_interval
reach(const cg_box *box, int64_t offset, const int64_t *strides, int without)
{
    cg_interval found = {offset, offset};

    for (int d = 0; d < box->ndim; d++) {
        /* NOLINTNEXTLINE(clang-analyzer-*): there is a stride for each axis. */
        const int64_t first = strides[d] * box->axes[d].low,
                      last = strides[d] * (box->axes[d].high - 1);

        found.low += d != without ? cg_min(first, last) : 0;
        found.high += d != without ? cg_max(first, last) : 0;
    }
    return found;
}

/* Splits an access into the coordinates of an array whose axes have the strides `units`. Each of
 * those divides the one before, and the last is 1. False if a coordinate carries into the next. */
static bool
to_digits(const cg_box *box, const cg_access *access, int count, const int64_t *units,
          digit *digits)
{
    for (int d = 0; d < box->ndim; d++) {
        int64_t rest = extent(box, d) > 1 ? access->strides[d] : 0;

        for (int k = 0; k < count; rest %= units[k++])
            digits[k].strides[d] = rest / units[k];
    }

    int64_t corner = at_corner(box, access->offset, access->strides);
    for (int k = 0; k < count; corner %= units[k++]) {
        digits[k].offset = corner / units[k] - at_corner(box, 0, digits[k].strides);

        const cg_interval found = reach(box, digits[k].offset, digits[k].strides, -1);
        if (k > 0 && (found.low < 0 || found.high >= units[k - 1] / units[k]))
            return false;
    }
    return true;
}

static cg_access *
from_digits(cg_bump *bump, int ndim, int64_t offset, int count, const digit *digits,
            const int64_t *weights)
{
    cg_access *access = cg_access_new(bump, ndim, offset);

    for (int d = 0; d < ndim; d++)
        access->strides[d] = 0;
    for (int k = 0; k < count; k++) {
        access->offset += digits[k].offset * weights[k];
        for (int d = 0; d < ndim; d++)
            access->strides[d] += digits[k].strides[d] * weights[k];
    }
    return access;
}

static void
dense_units(int ndim, const int64_t *shape, int64_t *units)
{
    for (int k = ndim - 1; k >= 0; k--)
        units[k] = k == ndim - 1 ? 1 : units[k + 1] * shape[k + 1];
}

cg_access *
cg_access_descend(cg_bump *bump, const cg_graph *graph, const cg_vertex *vertex, int edge,
                  const cg_box *box, const cg_access *access)
{
    const int64_t *strides = cg_strides_at(graph, vertex, edge);
    const int64_t offset = vertex->edges[edge].offset;
    int64_t units[CG_MAX_DIMS];
    digit digits[CG_MAX_DIMS];

    if (vertex->edges[edge].linear) {
        const int64_t pace = vertex->rank > 0 ? strides[vertex->rank - 1] : 0;
        cg_access *below = cg_access_new(bump, box->ndim, offset + access->offset * pace);

        for (int d = 0; d < box->ndim; d++)
            below->strides[d] = access->strides[d] * pace;
        return below;
    }
    dense_units(vertex->rank, cg_dims_at(graph, vertex), units);
    if (!to_digits(box, access, vertex->rank, units, digits))
        return NULL;
    return from_digits(bump, box->ndim, offset, vertex->rank, digits, strides);
}

static int64_t
floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* The positions t along an axis for which stride * t lies from `least` to `most`. */
static cg_interval
solutions(cg_interval axis, int64_t stride, int64_t least, int64_t most)
{
    const int64_t first = stride > 0 ? least : most, last = stride > 0 ? most : least;

    return (cg_interval){cg_max(axis.low, -floor_div(-first, stride)),
                         cg_min(axis.high, floor_div(last, stride) + 1)};
}

/* Shrinks the box to where a coordinate lies in `wanted`. Never gives CG_STRADDLES. */
static cg_meeting
confine(cg_box *box, const digit *coordinate, cg_interval wanted)
{
    for (;;) {
        const cg_interval all = reach(box, coordinate->offset, coordinate->strides, -1);
        int axis = -1;

        if (all.low >= wanted.low && all.high < wanted.high)
            return CG_INSIDE;
        if (all.high < wanted.low || all.low >= wanted.high)
            return CG_MISSES;
        for (int d = 0; d < box->ndim; d++)
            if (extent(box, d) > 1 && (axis < 0 || cg_magnitude(coordinate->strides[d]) >
                                                       cg_magnitude(coordinate->strides[axis])))
                axis = d;

        const cg_interval rest = reach(box, coordinate->offset, coordinate->strides, axis);
        /* NOLINTNEXTLINE(clang-analyzer-*): what varies has an axis to vary along. */
        const cg_interval touching = solutions(box->axes[axis], coordinate->strides[axis],
                                               wanted.low - rest.high, wanted.high - 1 - rest.low);
        if (touching.low >= touching.high)
            return CG_MISSES;
        if (touching.high - touching.low == extent(box, axis))
            return CG_TANGLED;
        box->axes[axis] = touching;
    }
}

cg_box *
cg_box_widen(cg_bump *bump, const cg_box *whole, cg_box *box, const cg_access *access,
             const cg_space *array)
{
    int64_t units[CG_MAX_DIMS];
    digit digits[CG_MAX_DIMS];

    dense_units(array->ndim, array->shape, units);
    if (array->ndim == 0 || !to_digits(box, access, array->ndim, units, digits))
        return box;

    cg_box *wide = cg_bump_copy(bump, whole, box_bytes(whole->ndim));
    for (int d = 0; d < box->ndim; d++)
        if (extent(box, d) == 1)
            wide->axes[d] = box->axes[d];
    for (int k = 0; k < array->ndim; k++)
        if (confine(wide, &digits[k], (cg_interval){0, array->shape[k]}) != CG_INSIDE)
            return box;
    return measured(wide)->size > box->size ? wide : box;
}

cg_meeting
cg_access_meet(cg_bump *bump, const cg_graph *graph, const cg_vertex *update, cg_box *box,
               const cg_access *access, cg_box **inner, cg_access **place)
{
    const int itemsize = cg_itemsize(update->dtype);
    const int64_t *strides = cg_strides_at(graph, update, CG_OLD);
    int64_t lengths[MOST_DIGITS], units[MOST_DIGITS], weights[MOST_DIGITS];
    int64_t start = update->edges[CG_OLD].offset / itemsize, last = start;
    digit digits[MOST_DIGITS];

    for (int k = 0; k < update->rank; k++) {
        lengths[k] = cg_dims_at(graph, update)[k];
        units[k] = strides[k] / itemsize;
        last += units[k] * (lengths[k] - 1);
    }
    const cg_interval all = reach(box, access->offset, access->strides, -1);
    if (all.high < start || all.low > last)
        return CG_MISSES;

    int count = cg_collapse(update->rank, lengths, &(int64_t *){units}, 1);
    if (count == 0 || units[count - 1] > 1) {
        lengths[count] = units[count] = 1;
        count++;
    }
    if (!to_digits(box, access, count, units, digits))
        return CG_TANGLED;

    cg_meeting meeting = CG_INSIDE;
    *inner = cg_bump_copy(bump, box, box_bytes(box->ndim));
    for (int k = 0; k < count; start %= units[k++]) {
        digits[k].offset -= start / units[k];

        const cg_meeting found = confine(*inner, &digits[k], (cg_interval){0, lengths[k]});
        if (found == CG_MISSES)
            return found;
        if (found == CG_TANGLED)
            meeting = found;
    }
    if (meeting == CG_TANGLED)
        return meeting;
    dense_units(count, lengths, weights);
    *place = from_digits(bump, box->ndim, 0, count, digits, weights);
    if (measured(*inner)->size < box->size)
        return CG_STRADDLES;
    *inner = box;
    return CG_INSIDE;
}
