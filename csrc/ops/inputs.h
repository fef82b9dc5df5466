/* Builds the operands of a call to fusion. */
#ifndef CG_OPS_INPUTS_H
#define CG_OPS_INPUTS_H

#include <math.h>

#include "expr/value.h"
#include "ops/elementwise.h"

/* `array`, taken as `as`. The caller sets the strides. */
static inline void
cg_input_elements(cg_input *input, const cg_array *array, cg_dtype as)
{
    input->kind = CG_ARG_VALUE;
    input->dtype = array->layout.dtype;
    input->as = as;
    input->storage = array->storage;
    input->offset = array->layout.offset;
}

/* The same, broadcast to `shape`. False if it does not broadcast. */
static inline bool
cg_input_array(cg_input *input, const cg_array *array, cg_dtype as, int ndim, const int64_t *shape)
{
    cg_input_elements(input, array, as);
    return cg_broadcast_strides(&array->layout, ndim, shape, input->strides);
}

static inline cg_status
cg_input_scalar(cg_input *input, const cg_scalar *scalar, cg_dtype as)
{
    input->kind = CG_ARG_SCALAR;
    input->dtype = input->as = as;
    return cg_scalar_pack(scalar, as, &input->bits);
}

/* Wraps around if `dtype` cannot hold it. */
static inline void
cg_input_number(cg_input *input, int64_t number, cg_dtype dtype)
{
    cg_scalar scalar = cg_scalar_int(number);

    scalar.type.weak = false;
    cg_input_scalar(input, &scalar, dtype);
}

/* The third operand of CG_OP_DIVIDE_BY, for a float32 or float64 divisor. */
static inline cg_bits
cg_inverse_of(const cg_bits *bits, cg_dtype dtype)
{
    const bool narrow = dtype == CG_FLOAT32;
    const double divisor = cg_scalar_unpack(dtype, bits).re;
    const double limit = narrow ? 0x1p32 : 0x1p100;
    const bool moderate = fabs(divisor) < limit && fabs(divisor) * limit > 1;
    const cg_scalar inverse = cg_scalar_float(!moderate ? NAN
                                              : narrow  ? 1 / (float)divisor
                                                        : 1 / divisor);
    cg_bits packed;

    cg_scalar_pack(&inverse, dtype, &packed);
    return packed;
}

/* The number offset + strides . position, where the strides are zero until the caller sets them. */
static inline void
cg_input_index(cg_input *input, cg_dtype dtype, int ndim, int64_t offset)
{
    input->kind = CG_ARG_INDEX;
    input->dtype = input->as = dtype;
    input->offset = offset;
    for (int d = 0; d < ndim; d++)
        input->strides[d] = 0;
}

/* Sets all of `call` but its inputs. */
static inline void
cg_call_init(cg_call *call, cg_op op, int count, cg_dtype dtype)
{
    call->op = op;
    call->count = count;
    call->dtype = dtype;
    call->check = NULL;
    call->device = NULL;
}

/* A view of `array` that borrows its storage. */
static inline void
cg_borrow(cg_array *view, const cg_array *array)
{
    view->storage = array->storage;
    cg_layout_copy(&view->layout, &array->layout);
}

/* Releases the array's storage, if it has one, and leaves it holding nothing. */
static inline void
cg_drop(cg_array *array)
{
    cg_storage_release(array->storage);
    array->storage = NULL;
}

/* Returns `status`, after dropping `result` if that is a failure. */
static inline cg_status
cg_drop_on_failure(cg_status status, cg_array *result)
{
    if (status != CG_OK)
        cg_drop(result);
    return status;
}

/* A deferred, dense copy of `array` as `dtype`. */
cg_status cg_cast(const cg_array *array, cg_dtype dtype, cg_order order, cg_array *result);

/* result->layout is set already; gives it `scalar` everywhere, on `device`, deferred. */
cg_status cg_fill(cg_device *device, const cg_scalar *scalar, cg_array *result);

#endif
