/* The ndarray type. */
#ifndef CG_PYTHON_ARRAY_NDARRAY_H
#define CG_PYTHON_ARRAY_NDARRAY_H

#include "python/module.h"

#include "array/tag.h"
#include "expr/array.h"

/* A storage that `resize` has replaced. */
typedef struct cg_py_retired {
    cg_storage *storage; /* Owned. */
    struct cg_py_retired *next;
} cg_py_retired;

typedef struct cg_ndarray {
    PyObject_HEAD
    PyObject *base; /* The array that this is a view of, which is no view itself; or NULL. */
    PyObject *weak_references;
    cg_py_retired *retired;
    cg_tag tag; /* Of its layout, or CG_NO_TAG until somebody asks. */
    bool writeable;
    bool scalar; /* It stands for one of NumPy's scalars: 0-d, no view, and never written. */
    cg_array array;
} cg_ndarray;

extern PyTypeObject *cg_py_array_type, *cg_py_scalar_types[CG_DTYPE_COUNT];

/* The slots that other files give the type. Each table ends with a zeroed row. */
extern const PyType_Slot cg_py_operator_slots[], cg_py_index_slots[], cg_py_host_slots[],
    cg_py_buffer_slots[];

void cg_py_array_dealloc(PyObject *array);

/* Whether `object` is an array or a scalar of ours, and of no subclass that a program defined. */
static inline bool
cg_py_is_plain_array(PyObject *object)
{
    return Py_TYPE(object)->tp_dealloc == cg_py_array_dealloc;
}

static inline bool
cg_py_is_array(PyObject *object)
{
    return cg_py_is_plain_array(object) || PyType_IsSubtype(Py_TYPE(object), cg_py_array_type);
}

static inline bool
cg_py_is_scalar(PyObject *array)
{
    return ((cg_ndarray *)array)->scalar;
}

static inline cg_device *
cg_py_device_of(PyObject *array)
{
    return ((cg_ndarray *)array)->array.storage->device;
}

/* Assigning to `.shape` changes this, so it holds only until Python code or another thread runs. */
static inline const cg_layout *
cg_py_layout(PyObject *array)
{
    return &((cg_ndarray *)array)->array.layout;
}

/* The same, for a change. No Python code may run until that is made. */
static inline cg_layout *
cg_py_changing_layout(PyObject *array)
{
    ((cg_ndarray *)array)->tag = CG_NO_TAG;
    return &((cg_ndarray *)array)->array.layout;
}

static inline cg_tag
cg_py_tag(PyObject *array)
{
    cg_ndarray *self = (cg_ndarray *)array;

    if (self->tag == CG_NO_TAG)
        self->tag = cg_layout_tag(&self->array.layout);
    return self->tag;
}

/* Fills in a local view, which nothing else can change and which is good while `array` lives.
 * This is what to hand to the core, since that may release the GIL. Its layout also fits whatever
 * storage `array` has later. Returns `local`. */
static inline cg_array *
cg_py_borrow(PyObject *array, cg_array *local)
{
    local->storage = ((cg_ndarray *)array)->array.storage;
    cg_layout_copy(&local->layout, cg_py_layout(array));
    return local;
}

/* An array whose layout the caller goes on to set. Steals the reference to `storage`. For the type
 * ndarray itself, it runs no Python code unless it fails. */
cg_ndarray *cg_py_array_new(PyTypeObject *type, cg_storage *storage);

/* Steals *array, which a function that returned `status` has filled in; or raises its error. */
PyObject *cg_py_wrap(cg_status status, const cg_array *array);

/* The same, but a 0-d result is scalar-like. */
PyObject *cg_py_wrap_result(cg_status status, const cg_array *array);

/* Makes a new, plain 0-d array stand for a scalar. */
void cg_py_make_scalar(PyObject *array);

/* The type of the arrays that come of this one: its own, unless it is a scalar. */
static inline PyTypeObject *
cg_py_view_type(PyObject *array)
{
    return cg_py_is_scalar(array) ? cg_py_array_type : Py_TYPE(array);
}

/* A view of `parent`, of its type, with a layout over its storage. Of a scalar-like parent, it is a
 * view of a copy. A subclass's __array_finalize__ runs, here and in the next two. */
PyObject *cg_py_view(PyObject *parent, const cg_layout *layout);

/* The same, of any subtype. */
PyObject *cg_py_view_as_type(PyObject *parent, const cg_layout *layout, PyTypeObject *type);

/* Steals a new `array`, which may be NULL, and gives it the type of `model` if that is an instance
 * of a subclass. */
PyObject *cg_py_keep_type(PyObject *array, PyObject *model);

/* A scalar-like copy of a 0-d array. */
PyObject *cg_py_snapshot(const cg_array *element);

/* Raises unless `object` is a device array that may be written. `role` names it, as "output".
 * If the user is calling, its storage becomes `guarded`. */
int cg_py_check_writeable(PyObject *object, const char *role);

#endif
