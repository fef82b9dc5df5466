#include "array/view.h"

#include <inttypes.h>
#include <stddef.h>

cg_status
cg_shape_complete(int ndim, int64_t *shape, int64_t size, cg_dtype dtype)
{
    int unknown = -1;
    int64_t known = 1;
    bool overflows = false;
    cg_layout dense;

    for (int d = 0; d < ndim; d++) {
        if (shape[d] >= 0)
            overflows |= __builtin_mul_overflow(known, shape[d], &known);
        else if (unknown >= 0)
            return cg_fail(CG_ERR_VALUE, "can only specify one unknown dimension");
        else
            unknown = d;
    }
    if (overflows || (unknown < 0 ? known != size : known == 0 || size % known != 0))
        return cg_fail(CG_ERR_VALUE, "cannot reshape array of size %" PRId64 " into shape %s", size,
                       cg_shape_text(ndim, shape).text);
    if (unknown >= 0)
        shape[unknown] = size / known;
    /* Beside a zero, the other lengths can still be too great for strides. */
    return size == 0 ? cg_layout_dense(&dense, dtype, ndim, shape, NULL) : CG_OK;
}

cg_order
cg_order_settle(const cg_layout *layout, cg_order order)
{
    if (order != CG_ORDER_A)
        return order;
    return cg_layout_is_f(layout) && !cg_layout_is_c(layout) ? CG_ORDER_F : CG_ORDER_C;
}

cg_status
cg_layout_ordered(cg_layout *layout, cg_dtype dtype, int ndim, const int64_t *shape, bool fortran)
{
    int axes[CG_MAX_DIMS];

    if (!fortran)
        return cg_layout_dense(layout, dtype, ndim, shape, NULL);
    for (int d = 0; d < ndim; d++)
        axes[d] = ndim - 1 - d;
    return cg_layout_dense(layout, dtype, ndim, shape, axes);
}

bool
cg_layout_steps_alike(const cg_layout *a, const cg_layout *b)
{
    for (int d = 0; d < a->ndim; d++) {
        if (a->shape[d] != 1 && a->strides[d] != b->strides[d])
            return cg_layout_size(a) == 0;
    }
    return true;
}

static void
set_dimensions(cg_layout *layout, int ndim, const int64_t *shape, const int64_t *strides)
{
    layout->ndim = ndim;
    for (int d = 0; d < ndim; d++) {
        layout->shape[d] = shape[d];
        layout->strides[d] = strides[d];
    }
}

bool
cg_view_reshape(cg_layout *layout, int ndim, const int64_t *shape, bool fortran)
{
    const bool empty = cg_layout_size(layout) == 0;
    int64_t strides[CG_MAX_DIMS];
    /* The new dimensions, fastest first, are cut from a run of `left` evenly spaced elements. The
     * run takes in old dimensions for as long as they continue it. */
    int64_t left = 1, stride = cg_itemsize(layout->dtype);
    int taken = 0;

    if (cg_layout_has_shape(layout, ndim, shape))
        return true;
    for (int i = 0; i < ndim; i++) {
        const int d = fortran ? i : ndim - 1 - i;

        while (!empty && left % shape[d] != 0) {
            const int old = fortran ? taken : layout->ndim - 1 - taken;

            taken++;
            if (layout->shape[old] == 1)
                continue;
            if (left == 1)
                stride = layout->strides[old];
            else if (layout->strides[old] != stride * left)
                return false;
            left *= layout->shape[old];
        }
        strides[d] = stride;
        if (shape[d] > 0) {
            stride *= shape[d];
            left /= shape[d];
        }
    }
    set_dimensions(layout, ndim, shape, strides);
    return true;
}

void
cg_view_flat(cg_layout *layout)
{
    const int64_t size = cg_layout_size(layout), stride = cg_itemsize(layout->dtype);

    set_dimensions(layout, 1, &size, &stride);
}

void
cg_view_transpose(cg_layout *layout, const int *axes)
{
    int64_t shape[CG_MAX_DIMS], strides[CG_MAX_DIMS];

    for (int d = 0; d < layout->ndim; d++) {
        const int from = axes ? axes[d] : layout->ndim - 1 - d;

        shape[d] = layout->shape[from];
        strides[d] = layout->strides[from];
    }
    set_dimensions(layout, layout->ndim, shape, strides);
}

void
cg_view_swap(cg_layout *layout, int a, int b)
{
    const int64_t length = layout->shape[a], stride = layout->strides[a];

    layout->shape[a] = layout->shape[b];
    layout->strides[a] = layout->strides[b];
    layout->shape[b] = length;
    layout->strides[b] = stride;
}

cg_status
cg_view_squeeze(cg_layout *layout, uint32_t axes)
{
    int kept = 0;

    for (int d = 0; d < layout->ndim; d++) {
        if ((axes >> d & 1) && layout->shape[d] != 1)
            return cg_fail(CG_ERR_VALUE,
                           "cannot select an axis to squeeze out which has size not equal to one: "
                           "axis %d of shape %s",
                           d, cg_shape_text(layout->ndim, layout->shape).text);
    }
    for (int d = 0; d < layout->ndim; d++) {
        if (!(axes >> d & 1)) {
            layout->shape[kept] = layout->shape[d];
            layout->strides[kept++] = layout->strides[d];
        }
    }
    layout->ndim = kept;
    return CG_OK;
}

void
cg_view_insert(cg_layout *layout, int axis)
{
    for (int d = layout->ndim++; d >= axis; d--) {
        layout->shape[d] = d == axis ? 1 : layout->shape[d - 1];
        layout->strides[d] = d == axis ? 0 : layout->strides[d - 1];
    }
}

void
cg_view_pad(cg_layout *layout, int ndim)
{
    const int added = ndim - layout->ndim;
    int64_t stride = cg_itemsize(layout->dtype);

    if (added <= 0)
        return;
    if (layout->ndim > 0 && cg_layout_is_c(layout))
        stride *= cg_layout_size(layout);
    for (int d = ndim - 1; d >= 0; d--) {
        layout->shape[d] = d < added ? 1 : layout->shape[d - added];
        layout->strides[d] = d < added ? stride : layout->strides[d - added];
    }
    layout->ndim = ndim;
}

cg_status
cg_view_broadcast(cg_layout *layout, int ndim, const int64_t *shape)
{
    cg_layout wide;

    CG_TRY(cg_layout_dense(&wide, layout->dtype, ndim, shape, NULL));
    if (layout->ndim > ndim || !cg_broadcast_strides(layout, ndim, shape, wide.strides))
        return cg_fail(CG_ERR_VALUE, "cannot broadcast an array of shape %s to shape %s",
                       cg_shape_text(layout->ndim, layout->shape).text,
                       cg_shape_text(ndim, shape).text);
    set_dimensions(layout, ndim, shape, wide.strides);
    return CG_OK;
}

cg_status
cg_view_as(cg_layout *layout, cg_dtype dtype)
{
    const int from = cg_itemsize(layout->dtype), to = cg_itemsize(dtype), last = layout->ndim - 1;

    if (from != to) {
        if (last < 0)
            return cg_fail(CG_ERR_VALUE,
                           "cannot view a 0-d array of %s as %s: the itemsize would change",
                           cg_dtypes[layout->dtype].name, cg_dtypes[dtype].name);
        if (layout->shape[last] != 1 && layout->strides[last] != from && cg_layout_size(layout) > 0)
            return cg_fail(CG_ERR_VALUE, "to change to a dtype of a different size, the last axis "
                                         "must be contiguous");
        if (layout->shape[last] * from % to != 0)
            return cg_fail(CG_ERR_VALUE,
                           "cannot view as %s: its size is not a divisor of the %" PRId64
                           " bytes of the last axis",
                           cg_dtypes[dtype].name, layout->shape[last] * from);
        layout->shape[last] = layout->shape[last] * from / to;
        layout->strides[last] = to;
    }
    layout->dtype = dtype;
    return CG_OK;
}

void
cg_view_part(cg_layout *layout, bool imaginary)
{
    layout->dtype = cg_real_dtype(layout->dtype);
    if (imaginary && cg_layout_size(layout) > 0)
        layout->offset += cg_itemsize(layout->dtype);
}

cg_status
cg_view_strided(cg_layout *layout, int ndim, const int64_t *shape, const int64_t *strides,
                int64_t offset, int64_t bytes)
{
    const __int128 first = (__int128)layout->offset + offset;
    __int128 low = first, high = first + cg_itemsize(layout->dtype);
    cg_layout view;

    /* Once the size is known to fit 63 bits, the sums below fit 127. */
    CG_TRY(cg_layout_dense(&view, layout->dtype, ndim, shape, NULL));
    if (cg_layout_size(&view) > 0) {
        for (int d = 0; d < ndim; d++) {
            *(strides[d] < 0 ? &low : &high) += (__int128)strides[d] * (shape[d] - 1);
            /* A stride that is never taken may be anything, but later products must not wrap. */
            view.strides[d] = strides[d] > bytes || strides[d] < -bytes ? 0 : strides[d];
        }
        if (low < 0 || high > bytes)
            return cg_fail(CG_ERR_VALUE,
                           "a view of shape %s with strides %s and offset %" PRId64
                           " would reach outside the array's %" PRId64 " bytes",
                           cg_shape_text(ndim, shape).text, cg_shape_text(ndim, strides).text,
                           offset, bytes);
        view.offset = (int64_t)first;
    }
    cg_layout_copy(layout, &view);
    return CG_OK;
}
