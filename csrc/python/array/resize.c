/* ndarray.resize, the one call that gives an array other memory. */
#include "python/array/convert.h"

#include "array/view.h"
#include "base/integers.h"
#include "exec/fuse.h"
#include "expr/value.h"
#include "ops/create.h"
#include "python/args.h"

/* Fills `to` with all of `from`, and then zeros. Both are dense, and are flattened. */
static cg_status
fill_resized(cg_array *to, cg_array *from)
{
    const int64_t size = cg_layout_size(&to->layout), kept = cg_layout_size(&from->layout);

    cg_view_flat(&to->layout);
    cg_view_flat(&from->layout);
    to->layout.shape[0] = kept;
    CG_TRY(cg_assign(to, &(cg_operand){.array = from}, NULL));
    if (kept == size)
        return CG_OK;
    to->layout.offset += kept * cg_itemsize(to->layout.dtype);
    to->layout.shape[0] = size - kept;
    return cg_assign(to, &(cg_operand){.scalar = cg_scalar_int(0)}, NULL);
}

/* Gives `self` the contents of `fresh`, which it steals. A call that is under way may have borrowed
 * the old storage, so that lasts as long as `self` does: with the new contents, unless views or
 * other libraries still need the old ones. */
static int
adopt(cg_ndarray *self, cg_storage *fresh)
{
    cg_storage *storage = self->array.storage;

    if (storage->refs == 1 && !cg_storage_is_exposed(storage)) {
        cg_storage_exchange(storage, fresh);
        cg_storage_release(fresh);
        return 0;
    }
    cg_py_retired *retired = malloc(sizeof *retired);
    if (retired == NULL) {
        cg_storage_release(fresh);
        return cg_py_check(cg_fail_host_memory());
    }
    *retired = (cg_py_retired){storage, self->retired};
    self->retired = retired;
    self->array.storage = fresh;
    return 0;
}

/* The storage never shrinks, so that a layout which was copied before still lies inside it. */
static PyObject *
reallocate(cg_ndarray *self, const cg_layout *layout)
{
    cg_array from, to;
    cg_layout room;

    const int64_t bytes = cg_py_borrow((PyObject *)self, &from)->storage->bytes;
    const int64_t length =
        cg_max(cg_layout_size(layout), cg_ceil_div(bytes, cg_itemsize(layout->dtype)));
    if (cg_py_check(cg_layout_dense(&room, layout->dtype, 1, &length, NULL)) < 0 ||
        cg_py_check(cg_empty(from.storage->device, &room, &to)) < 0)
        return NULL;
    cg_status status = fill_resized(&to, &from);
    if (status == CG_OK)
        status = cg_fuse_evaluate(to.storage); /* Or the old memory would stay in use. */
    if (status == CG_OK && self->array.storage->bytes > to.storage->bytes)
        status = cg_fail(CG_ERR_VALUE, "the array was resized while it was being resized");
    if (status != CG_OK) {
        cg_storage_release(to.storage);
        return cg_py_raise(status);
    }
    if (adopt(self, to.storage) < 0)
        return NULL;
    cg_layout_copy(cg_py_changing_layout((PyObject *)self), layout);
    Py_RETURN_NONE;
}

static PyObject *
array_resize(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"resize", 0, 0, {"refcheck"}};
    cg_ndarray *array = (cg_ndarray *)self;
    const cg_layout *now = cg_py_layout(self);
    cg_layout layout;
    bool refcheck = true;
    cg_py_shape shape;
    PyObject *given;

    if (cg_py_parse(&signature, NULL, args + nargs, 0, kwnames, &given) < 0 ||
        cg_py_parse_flag(given, &refcheck) < 0)
        return NULL;
    if (nargs == 0 || (nargs == 1 && args[0] == Py_None))
        Py_RETURN_NONE;
    if (cg_py_parse_spread_shape(args, nargs, &shape) < 0 ||
        cg_py_check(cg_layout_ordered(&layout, now->dtype, shape.ndim, shape.lengths,
                                      cg_order_settle(now, CG_ORDER_A) == CG_ORDER_F)) < 0)
        return NULL;
    if (array->scalar)
        return PyErr_Format(PyExc_ValueError, "cannot resize an array that stands for a scalar");
    if (!cg_layout_has_order(now, CG_ORDER_A))
        return PyErr_Format(PyExc_ValueError, "resize only works on single-segment arrays");
    if (cg_layout_size(&layout) == cg_layout_size(now)) {
        layout.offset = now->offset;
        cg_layout_copy(cg_py_changing_layout(self), &layout);
        Py_RETURN_NONE;
    }
    if (array->base != NULL)
        return PyErr_Format(PyExc_ValueError, "cannot resize this array: it does not own its data");
    /* Its name and the call itself make two references. */
    if (refcheck && Py_REFCNT(self) > 2)
        return PyErr_Format(PyExc_ValueError,
                            "cannot resize an array that is referenced by another object; use "
                            "cgpuarray.resize, or refcheck=False");
    return reallocate(array, &layout);
}

static PyMethodDef methods[] = {
    CG_PY_FAST("resize", array_resize,
               "resize($self, /, *new_shape, refcheck=True)\n--\n\n"
               "Change the shape and the size in place; new elements are zero.\n\n"
               "Shrinking frees no memory. With ``refcheck=False``, earlier views keep the old "
               "elements."),
    {0},
};

int
cg_py_init_resize(PyObject *module CG_PY_UNUSED)
{
    return cg_py_add_methods(cg_py_array_type, methods);
}
