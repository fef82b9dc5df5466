/* The life of an ndarray: making one, views, and freeing. */
#include "python/array/ndarray.h"

#include <structmember.h>

#include "array/view.h"
#include "base/slabs.h"
#include "ops/create.h"
#include "python/args.h"
#include "python/array/convert.h"
#include "python/dtype.h"
#include "python/hooks.h"
#include "python/sites.h"

PyTypeObject *cg_py_array_type;

/* An ndarray is too large for Python's fast allocator, and most live for one expression. */
static cg_slabs arrays = CG_SLABS(arrays, sizeof(cg_ndarray));

static inline PyObject *
allocate(PyTypeObject *type)
{
    if (type->tp_dealloc != cg_py_array_dealloc)
        return type->tp_alloc(type, 0);

    PyObject *self = cg_slab_take(&arrays);
    return self != NULL ? PyObject_Init(self, type) : PyErr_NoMemory();
}

cg_ndarray *
cg_py_array_new(PyTypeObject *type, cg_storage *storage)
{
    cg_ndarray *self = (cg_ndarray *)allocate(type);

    if (self == NULL) {
        cg_storage_release(storage);
        return NULL;
    }
    self->base = self->weak_references = NULL;
    self->retired = NULL;
    self->tag = CG_NO_TAG;
    self->writeable = true;
    self->scalar = false;
    self->array.storage = storage;
    return self;
}

static inline cg_ndarray *
array_new(PyTypeObject *type, cg_storage *storage, const cg_layout *layout)
{
    cg_ndarray *self = cg_py_array_new(type, storage);

    if (self != NULL)
        cg_layout_copy(&self->array.layout, layout);
    return self;
}

void
cg_py_array_dealloc(PyObject *array)
{
    cg_ndarray *self = (cg_ndarray *)array;
    PyTypeObject *type = Py_TYPE(self);

    if (self->weak_references != NULL)
        PyObject_ClearWeakRefs((PyObject *)self);
    cg_storage_release(self->array.storage);
    for (cg_py_retired *each = self->retired, *next; each != NULL; each = next) {
        next = each->next;
        cg_storage_release(each->storage);
        free(each);
    }
    Py_XDECREF(self->base);
    if (cg_py_is_plain_array(array))
        cg_slab_give(&arrays, self);
    else
        type->tp_free(self);
    Py_DECREF(type);
    cg_buffer_collect();
}

PyObject *
cg_py_wrap(cg_status status, const cg_array *array)
{
    if (status != CG_OK)
        return cg_py_raise(status);
    return (PyObject *)array_new(cg_py_array_type, array->storage, &array->layout);
}

void
cg_py_make_scalar(PyObject *array)
{
    cg_ndarray *self = (cg_ndarray *)array;
    PyTypeObject *type = cg_py_scalar_types[self->array.layout.dtype];

    self->scalar = true;
    self->writeable = false;
    Py_INCREF(type);
    Py_SET_TYPE(array, type);
    Py_DECREF(cg_py_array_type);
}

PyObject *
cg_py_wrap_result(cg_status status, const cg_array *array)
{
    cg_ndarray *self = (cg_ndarray *)cg_py_wrap(status, array);

    if (self != NULL && self->array.layout.ndim == 0)
        cg_py_make_scalar((PyObject *)self);
    return (PyObject *)self;
}

static cg_status
copy_element(const cg_array *element, cg_array *copy)
{
    cg_layout layout;

    CG_TRY(cg_layout_dense(&layout, element->layout.dtype, 0, element->layout.shape, NULL));
    return cg_copy(&(cg_operand){.array = element}, &layout, copy);
}

PyObject *
cg_py_snapshot(const cg_array *element)
{
    cg_array copy;

    return cg_py_wrap_result(copy_element(element, &copy), &copy);
}

/* Steals a new `array`, which may be NULL, and tells a subclass what it came of. */
static inline PyObject *
finalized(PyObject *array, PyObject *parent)
{
    if (array == NULL || Py_IS_TYPE(array, cg_py_array_type))
        return array;

    PyObject *none = PyObject_CallMethod(array, "__array_finalize__", "(O)", parent);
    if (none == NULL)
        Py_CLEAR(array);
    Py_XDECREF(none);
    return array;
}

static __attribute__((noinline)) PyObject *
view_of_copy(cg_ndarray *scalar, const cg_layout *layout, PyTypeObject *type)
{
    cg_array copy;
    cg_layout moved;

    cg_layout_copy(&moved, layout);
    if (cg_py_check(copy_element(&scalar->array, &copy)) < 0)
        return NULL;
    if (cg_layout_size(&moved) > 0)
        moved.offset += copy.layout.offset - scalar->array.layout.offset;
    return (PyObject *)array_new(type, copy.storage, &moved);
}

static inline PyObject *
bare_view(PyObject *object, const cg_layout *layout, PyTypeObject *type)
{
    cg_ndarray *parent = (cg_ndarray *)object, *view;

    if (parent->scalar)
        return view_of_copy(parent, layout, type);
    view = array_new(type, cg_storage_retain(parent->array.storage), layout);
    if (view != NULL) {
        view->base = Py_NewRef(parent->base ? parent->base : object);
        view->writeable = parent->writeable;
    }
    return (PyObject *)view;
}

PyObject *
cg_py_view_as_type(PyObject *parent, const cg_layout *layout, PyTypeObject *type)
{
    return finalized(bare_view(parent, layout, type), parent);
}

PyObject *
cg_py_view(PyObject *parent, const cg_layout *layout)
{
    return cg_py_view_as_type(parent, layout, cg_py_view_type(parent));
}

PyObject *
cg_py_keep_type(PyObject *array, PyObject *model)
{
    if (array != NULL && !cg_py_is_plain_array(model) && !Py_IS_TYPE(array, Py_TYPE(model)) &&
        cg_py_is_array(model)) {
        const cg_array *fresh = &((cg_ndarray *)array)->array;

        Py_SETREF(array, (PyObject *)array_new(Py_TYPE(model), cg_storage_retain(fresh->storage),
                                               &fresh->layout));
        return finalized(array, model);
    }
    return array;
}

int
cg_py_check_writeable(PyObject *object, const char *role)
{
    if (cg_py_is_array(object) && ((cg_ndarray *)object)->writeable) {
        if (!((cg_ndarray *)object)->array.storage->guarded && cg_py_user_is_calling(true))
            ((cg_ndarray *)object)->array.storage->guarded = true;
        return 0;
    }
    if (!cg_py_is_array(object))
        PyErr_Format(PyExc_TypeError, "%s must be a cgpuarray.ndarray, not %s", role,
                     Py_TYPE(object)->tp_name);
    else if (cg_py_is_scalar(object))
        PyErr_Format(PyExc_TypeError,
                     "%s stands for a scalar, which cannot be changed; asarray() makes an array "
                     "of it",
                     role);
    else
        PyErr_Format(PyExc_ValueError, "%s is read-only", role);
    return -1;
}

/* Lays the dense `layout` over the bytes of `memory` from `offset` on, with `strides` if given. */
static PyObject *
view_of_bytes(PyTypeObject *type, PyObject *memory, cg_layout *layout, Py_ssize_t offset,
              PyObject *strides)
{
    cg_py_shape steps = {.ndim = layout->ndim};
    cg_layout view = {.dtype = layout->dtype};

    memcpy(steps.lengths, layout->strides, layout->ndim * sizeof *steps.lengths);
    if (cg_py_given(strides) && cg_py_parse_shape(strides, &steps) < 0)
        return NULL;
    if (steps.ndim != layout->ndim)
        return PyErr_Format(PyExc_ValueError, "strides %R must be as long as the shape", strides);
    if (!cg_py_is_array(memory))
        return PyErr_Format(PyExc_TypeError,
                            "buffer must be a device array, not %s; frombuffer copies host memory",
                            Py_TYPE(memory)->tp_name);

    const cg_layout *whole = cg_py_layout(memory);
    if (cg_py_is_scalar(memory) || !cg_layout_has_order(whole, CG_ORDER_A))
        return PyErr_Format(PyExc_ValueError, "buffer must be a contiguous array");

    const int64_t bytes = cg_layout_bytes(whole);
    if (!cg_py_given(strides) && offset > bytes - cg_layout_bytes(layout))
        return PyErr_Format(PyExc_TypeError, "a buffer of %lld bytes is too small for the array",
                            (long long)bytes);
    if (cg_py_check(
            cg_view_strided(&view, layout->ndim, layout->shape, steps.lengths, offset, bytes)) < 0)
        return NULL;
    view.offset += whole->offset;
    return bare_view(memory, &view, type);
}

static PyObject *
array_construct(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"shape",   "dtype", "buffer", "offset",
                            "strides", "order", "memptr", NULL};
    PyObject *shape, *dtype = NULL, *buffer = NULL, *strides = NULL, *order = NULL, *result;
    PyObject *pointer = NULL;
    Py_ssize_t offset = 0;
    cg_layout layout;
    cg_array array;

    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|OOnOO$O:ndarray", names, &shape, &dtype,
                                     &buffer, &offset, &strides, &order, &pointer) ||
        cg_py_parse_layout(shape, dtype, order, CG_FLOAT64, &layout) < 0)
        return NULL;
    if (cg_py_given(pointer)) {
        if (cg_py_given(buffer))
            return PyErr_Format(PyExc_TypeError, "give either buffer or memptr, not both");
        buffer = pointer;
    }
    if (cg_py_given(buffer)) {
        if ((result = cg_py_hook_buffer(buffer)) != NULL)
            Py_SETREF(result, view_of_bytes(type, result, &layout, offset, strides));
        return finalized(result, Py_None);
    }
    if (cg_py_check(cg_empty(NULL, &layout, &array)) < 0)
        return NULL;
    result = (PyObject *)array_new(type, array.storage, &array.layout);
    if (result != NULL && (cg_py_given(strides) || offset != 0))
        Py_SETREF(result, view_of_bytes(type, result, &layout, offset, strides));
    return finalized(result, Py_None);
}

static PyObject *
view_like(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyObject *array, *model;

    if (!PyArg_ParseTuple(args, "O!O!", cg_py_array_type, &array, cg_py_array_type, &model))
        return NULL;
    return finalized(bare_view(array, cg_py_layout(array), cg_py_view_type(model)), model);
}

static PyMethodDef functions[] = {
    {"_view_like", view_like, METH_VARARGS, "View an array as one that came of another."},
    {0},
};

static PyObject *
array_repr(PyObject *self)
{
    return cg_py_hook_to_repr(self);
}

static PyObject *
array_str(PyObject *self)
{
    return cg_py_hook_to_str(self);
}

static PyMethodDef methods[] = {
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, "Subscript the type in hints."},
    {0},
};

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(cg_ndarray, weak_references), READONLY, NULL},
    {0},
};

static const PyType_Slot own_slots[] = {
    {Py_tp_doc, "ndarray(shape, dtype=None, buffer=None, offset=0, strides=None, order=None, *, "
                "memptr=None)\n--\n\n"
                "An array in the memory of a device, which behaves as NumPy's does.\n\n"
                "Calling the type allocates uninitialized memory, as `empty` does; or it views "
                "the bytes of `buffer`, a device array or a pointer, which CuPy calls `memptr`."},
    {Py_tp_new, array_construct},
    {Py_tp_dealloc, cg_py_array_dealloc},
    {Py_tp_repr, array_repr},
    {Py_tp_str, array_str},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {0},
};

int
cg_py_init_ndarray(PyObject *module)
{
    const PyType_Slot *tables[] = {own_slots, cg_py_operator_slots, cg_py_index_slots,
                                   cg_py_host_slots, cg_py_buffer_slots};
    PyType_Slot slots[128] = {{0}}; /* More than CPython has. */
    PyType_Spec spec = {"cgpuarray.ndarray", sizeof(cg_ndarray), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    int count = 0;

    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        for (const PyType_Slot *slot = tables[i]; slot->slot != 0; slot++)
            slots[count++] = *slot;
    }
    cg_py_array_type = (PyTypeObject *)PyType_FromSpec(&spec);
    if (cg_py_array_type == NULL || PyModule_AddType(module, cg_py_array_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
