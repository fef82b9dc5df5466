/* A roll along one axis is two writes to a blank array, which its readers then read through. */
#include "ops/rearrange.h"

#include "exec/record.h"
#include "ops/inputs.h"

/* to[start : start + length] = from[source : source + length], along `axis`. */
static cg_status
move_part(const cg_array *from, const cg_array *to, int axis, int64_t source, int64_t start,
          int64_t length)
{
    cg_array part, place;

    cg_borrow(&part, from);
    cg_borrow(&place, to);
    part.layout.offset += source * part.layout.strides[axis];
    /* NOLINTNEXTLINE(clang-analyzer-*): `to` has the axes of `from`. */
    place.layout.offset += start * place.layout.strides[axis];
    part.layout.shape[axis] = place.layout.shape[axis] = length;
    return cg_assign(&place, &(cg_operand){.array = &part}, NULL);
}

cg_status
cg_roll(const cg_array *array, int axis, int64_t shift, cg_array *result)
{
    const int64_t length = array->layout.shape[axis];
    cg_array from;

    /* Python code may reshape the array, once the GIL is released. */
    cg_borrow(&from, array);
    shift = cg_layout_size(&from.layout) > 0 ? shift % length : 0;
    shift += shift < 0 ? length : 0;
    if (shift == 0)
        return cg_cast(&from, from.layout.dtype, CG_ORDER_K, result);
    result->storage = NULL;
    CG_TRY(cg_layout_like(&result->layout, &from.layout, from.layout.dtype, CG_ORDER_K));
    CG_TRY(cg_fuse_blank(from.storage->device, result));
    cg_status status = move_part(&from, result, axis, 0, shift, length - shift);
    if (status == CG_OK)
        status = move_part(&from, result, axis, length - shift, 0, shift);
    return cg_drop_on_failure(status, result);
}
