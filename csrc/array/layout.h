/* Where an array's elements lie in its storage. */
#ifndef CG_ARRAY_LAYOUT_H
#define CG_ARRAY_LAYOUT_H

#include <stddef.h>
#include <string.h>

#include "array/dtype.h"
#include "base/status.h"

enum { CG_MAX_DIMS = 32, CG_USUAL_DIMS = 4 };

/* The offset and strides are in bytes, and need not be multiples of the item size. Every layout
 * stays inside its storage, and its size in bytes fits an int64_t. */
typedef struct cg_layout {
    cg_dtype dtype;
    int ndim;
    int64_t offset;
    int64_t shape[CG_MAX_DIMS];
    int64_t strides[CG_MAX_DIMS];
} cg_layout;

/* NumPy's `order`. */
typedef enum cg_order { CG_ORDER_K, CG_ORDER_C, CG_ORDER_F, CG_ORDER_A } cg_order;

static inline int64_t
cg_shape_size(int ndim, const int64_t *shape)
{
    int64_t size = 1;

    for (int d = 0; d < ndim; d++)
        size *= shape[d];
    return size;
}

static inline int64_t
cg_layout_size(const cg_layout *layout)
{
    return cg_shape_size(layout->ndim, layout->shape);
}

static inline int64_t
cg_layout_bytes(const cg_layout *layout)
{
    return cg_layout_size(layout) * cg_itemsize(layout->dtype);
}

static inline bool
cg_layout_has_shape(const cg_layout *layout, int ndim, const int64_t *shape)
{
    bool same = layout->ndim == ndim;

    for (int d = 0; same && d < ndim; d++)
        same = layout->shape[d] == shape[d];
    return same;
}

/* Cheaper than assignment: beyond the usual dimensions, it copies only those in use. */
static inline void
cg_layout_copy(cg_layout *to, const cg_layout *from)
{
    if (to == from)
        return;
    memcpy(to, from, offsetof(cg_layout, shape) + CG_USUAL_DIMS * sizeof(int64_t));
    memcpy(to->strides, from->strides, CG_USUAL_DIMS * sizeof(int64_t));
    for (int d = CG_USUAL_DIMS; d < from->ndim; d++) {
        to->shape[d] = from->shape[d];
        to->strides[d] = from->strides[d];
    }
}

/* A shape as NumPy's messages print it: cg_shape_text(ndim, shape).text is "(2,3)". */
typedef struct cg_shape_string {
    char text[CG_MAX_DIMS * 21 + 4];
} cg_shape_string;
cg_shape_string cg_shape_text(int ndim, const int64_t *shape);

/* A layout with no gaps. `axes` lists the dimensions from the slowest to the fastest; NULL is C
 * order. CG_ERR_VALUE for a negative length, or a size that overflows. */
cg_status cg_layout_dense(cg_layout *layout, cg_dtype dtype, int ndim, const int64_t *shape,
                          const int *axes);

/* The dense layout that np.empty_like(like, dtype, order) has. */
cg_status cg_layout_like(cg_layout *layout, const cg_layout *like, cg_dtype dtype, cg_order order);

/* Lists the dimensions from the slowest to the fastest for `count` operands with these strides,
 * as NumPy's iterator does: C order wherever they disagree or do not care. */
void cg_order_axes(int ndim, const int64_t *shape, const int64_t *const *strides, int count,
                   int *axes);

bool cg_layout_is_c(const cg_layout *layout);
bool cg_layout_is_f(const cg_layout *layout);

/* Whether it is contiguous as `order` asks: in either way for A, and K asks nothing. */
bool cg_layout_has_order(const cg_layout *layout, cg_order order);

/* Whether the elements fill a range of memory, once each and with positive strides. */
bool cg_layout_is_dense(const cg_layout *layout);

/* Whether the offset and the strides are multiples of the item size. */
bool cg_layout_is_aligned(const cg_layout *layout);

/* Widens (*ndim, shape) to broadcast with `layout`. False, changing nothing, if they clash. */
bool cg_broadcast_shape(int *ndim, int64_t *shape, const cg_layout *layout);

/* The strides that read `layout` as an array of `shape`. False if it does not broadcast to it. */
bool cg_broadcast_strides(const cg_layout *layout, int ndim, const int64_t *shape,
                          int64_t *strides);

#endif
