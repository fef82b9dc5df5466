/* Views: other layouts over the same bytes. Each function changes `layout` in place, and leaves it
 * as it was on failure. */
#ifndef CG_ARRAY_VIEW_H
#define CG_ARRAY_VIEW_H

#include "array/layout.h"

/* Replaces the one negative length that `shape` may hold, and checks that it has `size` elements
 * of `dtype`. */
cg_status cg_shape_complete(int ndim, int64_t *shape, int64_t size, cg_dtype dtype);

/* CG_ORDER_C or CG_ORDER_F for CG_ORDER_A; any other order stays. */
cg_order cg_order_settle(const cg_layout *layout, cg_order order);

/* A dense layout in Fortran order if `fortran`, else in C order. */
cg_status cg_layout_ordered(cg_layout *layout, cg_dtype dtype, int ndim, const int64_t *shape,
                            bool fortran);

/* For layouts of one shape: whether they step through memory alike. */
bool cg_layout_steps_alike(const cg_layout *a, const cg_layout *b);

/* Reshapes to a completed `shape`. False if that takes a copy. */
bool cg_view_reshape(cg_layout *layout, int ndim, const int64_t *shape, bool fortran);

/* One dimension over all the elements of a dense layout, as they lie in memory. */
void cg_view_flat(cg_layout *layout);

/* `axes` is a permutation of the dimensions; NULL reverses them. */
void cg_view_transpose(cg_layout *layout, const int *axes);
void cg_view_swap(cg_layout *layout, int a, int b);

/* Drops the dimensions whose bits are set in `axes`, which must have length 1. */
cg_status cg_view_squeeze(cg_layout *layout, uint32_t axes);

/* Puts a dimension of length 1 before `axis`. There must be room for it. */
void cg_view_insert(cg_layout *layout, int axis);

/* Puts dimensions of length 1 in front, until there are `ndim`. */
void cg_view_pad(cg_layout *layout, int ndim);

cg_status cg_view_broadcast(cg_layout *layout, int ndim, const int64_t *shape);

/* ndarray.view(dtype). */
cg_status cg_view_as(cg_layout *layout, cg_dtype dtype);

/* The real or the imaginary parts of a complex layout. */
void cg_view_part(cg_layout *layout, bool imaginary);

/* Any shape and strides, starting `offset` bytes further on, that stay in a storage of `bytes`. */
cg_status cg_view_strided(cg_layout *layout, int ndim, const int64_t *shape, const int64_t *strides,
                          int64_t offset, int64_t bytes);

#endif
