#include "fuse/access.h"

#include "array/space.h"
#include "base/integers.h"

/* Splits a count of elements into one count for each of the node's dimensions. */
static void
to_digits(const cg_node *node, int64_t number, int64_t *digits)
{
    for (int k = node->rank - 1; k > 0; k--) {
        digits[k] = number % node->dims[k];
        number /= node->dims[k];
    }
    digits[0] = number;
}

static int64_t
dot(int count, const int64_t *a, const int64_t *b)
{
    int64_t sum = 0;

    for (int k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

bool
cg_access_descend(int ndim, const int64_t *shape, const cg_access *access, const cg_node *node,
                  const cg_arg *arg, cg_access *below)
{
    int64_t digits[CG_MAX_DIMS], low[CG_MAX_DIMS], high[CG_MAX_DIMS];

    if (arg->linear) {
        below->offset = arg->offset + access->offset * arg->pace;
        for (int d = 0; d < ndim; d++)
            below->strides[d] = access->strides[d] * arg->pace;
        return true;
    }

    /* The walk splits digit by digit if no digit ever leaves its range, so that none carries. */
    to_digits(node, access->offset, low);
    below->offset = arg->offset + dot(node->rank, low, arg->strides);
    for (int k = 0; k < node->rank; k++)
        high[k] = low[k];
    for (int d = 0; d < ndim; d++) {
        to_digits(node, access->strides[d], digits);
        below->strides[d] = dot(node->rank, digits, arg->strides);
        for (int k = 0; k < node->rank; k++) {
            low[k] += cg_min(0, digits[k]) * (shape[d] - 1);
            high[k] += cg_max(0, digits[k]) * (shape[d] - 1);
            if (low[k] < 0 || high[k] >= node->dims[k])
                return false;
        }
    }
    return true;
}

int64_t
cg_access_distinct(int ndim, const int64_t *shape, const int64_t *strides)
{
    int64_t count = 1;

    for (int d = 0; d < ndim; d++)
        count *= strides[d] != 0 ? shape[d] : 1;
    return count;
}

bool
cg_access_covers(int ndim, const int64_t *shape, const cg_access *access, int64_t size)
{
    int axes[CG_MAX_DIMS];
    int64_t covered = 1;

    cg_sort_axes(ndim, access->strides, axes);
    for (int i = ndim - 1; i >= 0; i--) {
        const int64_t stride = cg_magnitude(access->strides[axes[i]]);

        if (stride == 0)
            continue;
        if (stride != covered)
            return false;
        covered *= shape[axes[i]];
    }
    return covered == size;
}
