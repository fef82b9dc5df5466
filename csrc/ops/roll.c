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

/* `shift` lies strictly between 0 and the length. */
static cg_status
roll_axis(const cg_array *from, int axis, int64_t shift, cg_array *result)
{
    const int64_t rest = from->layout.shape[axis] - shift;

    result->storage = NULL;
    CG_TRY(cg_layout_like(&result->layout, &from->layout, from->layout.dtype, CG_ORDER_K));
    CG_TRY(cg_fuse_blank(from->storage->device, result));
    cg_status status = move_part(from, result, axis, 0, shift, rest);
    if (status == CG_OK)
        status = move_part(from, result, axis, rest, 0, shift);
    return cg_drop_on_failure(status, result);
}

cg_status
cg_roll(const cg_array *array, const int64_t *shifts, cg_array *result)
{
    cg_array from;
    bool moved = false;

    result->storage = NULL;
    cg_borrow(&from, array);
    for (int d = 0; d < from.layout.ndim && cg_layout_size(&from.layout) > 0; d++) {
        const int64_t length = from.layout.shape[d], shift = (shifts[d] % length + length) % length;

        if (shift == 0)
            continue;
        const cg_status status = roll_axis(&from, d, shift, result);
        cg_storage_release(moved ? from.storage : NULL);
        CG_TRY(status);
        cg_borrow(&from, result);
        moved = true;
    }
    return moved ? CG_OK : cg_cast(&from, from.layout.dtype, CG_ORDER_K, result);
}
