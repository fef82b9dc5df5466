/* NumPy's own small arrays and scalars, while their values are on the device. */
#include "python/runner/watch.h"

#include <string.h>

#include "array/view.h"
#include "exec/fuse.h"
#include "ops/elementwise.h"
#include "ops/host.h"
#include "python/dtype.h"
#include "python/runtime/memory.h"

enum { DEEPEST_RESULT = 3, PACKING = 16, SPARES = 4 };

static PyObject *roots; /* A list of the stand-ins for whole promises. */

/* Arrays that were promised and dropped. A loop soon asks for the like again. */
static PyArrayObject *spares[SPARES];
static int next_spare;

static Py_ssize_t
root_count(void)
{
    return roots ? PyList_GET_SIZE(roots) : 0;
}

static cg_placed *
root_at(Py_ssize_t i)
{
    return (cg_placed *)PyList_GET_ITEM(roots, i);
}

/* What the program holds. Borrowed. */
static PyObject *
owner_of(const cg_placed *root)
{
    return PyArray_BASE(root->promise) ? PyArray_BASE(root->promise) : (PyObject *)root->promise;
}

cg_placed *
cg_py_promised(PyObject *owner)
{
    for (Py_ssize_t i = root_count() - 1; i >= 0; i--)
        if (owner_of(root_at(i)) == owner && root_at(i)->mirror == NULL)
            return root_at(i);
    return NULL;
}

/* The last takes its place. */
static void
drop_root(Py_ssize_t i)
{
    cg_placed *root = root_at(i);
    PyArrayObject *array = root->promise;

    PyList_SET_ITEM(roots, i, (PyObject *)root_at(root_count() - 1));
    Py_SET_SIZE(roots, root_count() - 1);
    if (Py_REFCNT(root) == 1 && Py_REFCNT(array) == 1 && PyArray_BASE(array) == NULL &&
        ((PyArrayObject_fields *)array)->weakreflist == NULL) {
        Py_XSETREF(spares[next_spare], (PyArrayObject *)Py_NewRef(array));
        next_spare = (next_spare + 1) % SPARES;
    }
    Py_DECREF(root);
}

int
cg_py_count_promises(void)
{
    int count = 0;

    for (Py_ssize_t i = root_count() - 1; i >= 0; i--) {
        if (i >= root_count()) /* Whatever a deallocation runs may do anything. */
            break;
        if (root_at(i)->mirror == NULL &&
            (Py_REFCNT(root_at(i)) > 1 || Py_REFCNT(owner_of(root_at(i))) > 1))
            count += !root_at(i)->promise_is_kept;
        else
            drop_root(i);
    }
    return count;
}

/* Steals both, which may be NULL. They have the same layout, and cover all of their memory. */
static PyObject *
add(PyObject *device, PyArrayObject *promise)
{
    PyObject *root = cg_py_place(device, NULL);

    if (root != NULL)
        ((cg_placed *)root)->promise = promise;
    else
        Py_XDECREF(promise);
    if (root != NULL && (promise == NULL || (roots == NULL && (roots = PyList_New(0)) == NULL) ||
                         PyList_Append(roots, root) < 0))
        Py_CLEAR(root);
    return root;
}

/* A 0-d array over the value of a new scalar, which follows its header. */
static PyArrayObject *
new_scalar(const cg_layout *layout)
{
    PyArray_Descr *descr = cg_py_descr(layout->dtype);
    PyObject *scalar = descr ? PyArray_Scalar((double[2]){0}, descr, NULL) : NULL;
    PyArrayObject *array = scalar ? cg_py_numpy_new(layout, scalar + 1) : NULL;

    if (array == NULL)
        Py_XDECREF(scalar);
    else if (PyArray_SetBaseObject(array, scalar) < 0)
        Py_CLEAR(array);
    return array;
}

static PyArrayObject *
new_array(const cg_layout *layout)
{
    const size_t bytes = (size_t)layout->ndim * sizeof(int64_t);

    for (int i = 0; i < SPARES; i++) {
        PyArrayObject *array = spares[i];

        if (array != NULL && bytes > 0 && PyArray_NDIM(array) == layout->ndim &&
            PyArray_ISWRITEABLE(array) && PyArray_DESCR(array) == cg_py_descr(layout->dtype) &&
            memcmp(PyArray_DIMS(array), layout->shape, bytes) == 0 &&
            memcmp(PyArray_STRIDES(array), layout->strides, bytes) == 0) {
            spares[i] = NULL;
            return array;
        }
    }
    return cg_py_numpy_new(layout, NULL);
}

PyObject *
cg_py_promise(PyObject *device)
{
    cg_array array;

    cg_py_borrow(device, &array);
    if (array.storage->refs > 1 || array.layout.offset != 0 || !cg_layout_is_dense(&array.layout) ||
        cg_layout_bytes(&array.layout) != array.storage->bytes)
        Py_SETREF(device, cg_py_is_scalar(device)
                              ? cg_py_snapshot(&array)
                              : cg_py_copy_as(device, array.layout.dtype, CG_ORDER_K));
    if (device == NULL)
        return NULL;
    return add(device, cg_py_is_scalar(device) ? new_scalar(cg_py_layout(device))
                                               : new_array(cg_py_layout(device)));
}

/* Gives the layout of `array` in the memory of its `owner`, if the device can have that. */
static bool
find_layout(PyArrayObject *array, PyArrayObject *owner, cg_layout *layout)
{
    cg_dtype dtype;

    if (cg_py_dtype_of(PyArray_DESCR(array), &dtype) < 0 ||
        cg_py_numpy_layout(array, dtype, layout) < 0)
        return false;
    layout->offset = PyArray_SIZE(array) ? PyArray_BYTES(array) - PyArray_BYTES(owner) : 0;

    int64_t steps = layout->offset;
    for (int d = 0; d < layout->ndim; d++)
        steps |= layout->strides[d];
    if (steps % cg_itemsize(dtype) != 0 || PyArray_TYPE(array) != PyArray_TYPE(owner))
        PyErr_SetString(PyExc_ValueError, "the view does not follow the elements of its base");
    return !PyErr_Occurred();
}

static PyObject *
upload(PyArrayObject *owner, const cg_layout *layout)
{
    PyObject *found = cg_py_find_upload(owner, layout);
    cg_array array, copy;

    if (found == NULL && !PyErr_Occurred())
        return cg_py_wrap(cg_from_host(layout, PyArray_DATA(owner), &array), &array);
    if (found != NULL)
        Py_SETREF(found, cg_py_wrap(cg_copy(&(cg_operand){.array = cg_py_borrow(found, &array)},
                                            layout, &copy),
                                    &copy));
    return found;
}

bool
cg_py_promise_host(PyArrayObject *array)
{
    PyArrayObject *owner = cg_py_owner(array);
    PyObject *root = NULL;
    cg_layout layout;

    if (cg_py_promised((PyObject *)owner) != NULL)
        return true;
    if (!cg_py_is_host_numbers((PyObject *)owner) || !PyArray_ISONESEGMENT(owner) ||
        PyArray_SIZE(owner) == 0 || PyArray_SIZE(owner) >= cg_py_runner.large)
        return false;
    /* A promise outlives the program's references, and we would call the callback unwatched. */
    if (((PyArrayObject_fields *)owner)->weakreflist != NULL)
        return false;
    if (find_layout(owner, owner, &layout))
        root = add(upload(owner, &layout), (PyArrayObject *)Py_NewRef(owner));
    if (root == NULL)
        cg_py_postpone_error();
    else
        ((cg_placed *)root)->promise_is_kept = true;
    Py_XDECREF(root);
    return root != NULL;
}

static PyObject *
stand_in_for_array(PyArrayObject *array)
{
    PyArrayObject *owner = cg_py_owner(array);
    cg_placed *root = cg_py_promised((PyObject *)owner), *view;
    cg_layout layout;

    if (root == NULL || (array == owner && PyArray_ISWRITEABLE(array)))
        return Py_NewRef(root ? (PyObject *)root : (PyObject *)array);
    if (!find_layout(array, owner, &layout))
        return NULL;
    view = (cg_placed *)cg_py_place(cg_py_view(root->device, &layout), (PyObject *)root);
    if (view != NULL) {
        view->promise = (PyArrayObject *)Py_NewRef(array);
        ((cg_ndarray *)view->device)->writeable = PyArray_ISWRITEABLE(array);
    }
    return (PyObject *)view;
}

PyObject *
cg_py_with_stand_ins(PyObject *object)
{
    if (PyArray_CheckExact(object))
        return stand_in_for_array((PyArrayObject *)object);
    if (!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) {
        PyObject *root = (PyObject *)cg_py_promised(object);

        return Py_NewRef(root ? root : object);
    }

    PyObject *items = NULL; /* A copy, made at the first promise. */
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object); i++) {
        PyObject *item = cg_py_with_stand_ins(PySequence_Fast_GET_ITEM(object, i));

        if (item == PySequence_Fast_GET_ITEM(object, i)) {
            Py_DECREF(item);
        } else if (item != NULL && (items != NULL || (items = PySequence_List(object)) != NULL)) {
            Py_SETREF(PySequence_Fast_ITEMS(items)[i], item);
        } else {
            Py_XDECREF(item);
            Py_XDECREF(items);
            return NULL;
        }
    }
    if (items != NULL && PyTuple_CheckExact(object)) {
        Py_SETREF(items, PyList_AsTuple(items));
        return items;
    }
    return items ? items : Py_NewRef(object);
}

static PyObject *
promise_for(const cg_placed *stand_in)
{
    const cg_ndarray *device = (cg_ndarray *)stand_in->device;
    PyArrayObject *whole = stand_in->root->promise, *view;

    if (stand_in->promise != NULL)
        return cg_py_promised_object(stand_in);
    view =
        cg_py_numpy_new(&device->array.layout, PyArray_BYTES(whole) + device->array.layout.offset);
    if (view != NULL && PyArray_SetBaseObject(view, Py_NewRef(whole)) < 0)
        Py_CLEAR(view);
    if (view != NULL && !device->writeable)
        PyArray_CLEARFLAGS(view, NPY_ARRAY_WRITEABLE);
    return (PyObject *)view;
}

static PyObject *
with_promises(PyObject *result, int depth)
{
    if (cg_py_is_placed(result) && ((cg_placed *)result)->root->promise != NULL)
        return promise_for((cg_placed *)result);
    if ((!PyTuple_Check(result) && !PyList_CheckExact(result)) || depth == DEEPEST_RESULT)
        return Py_NewRef(result);
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(result); i++) {
        PyObject *item = with_promises(PySequence_Fast_GET_ITEM(result, i), depth + 1);

        if (item == NULL)
            return NULL;
        Py_SETREF(PySequence_Fast_ITEMS(result)[i], item);
    }
    return Py_NewRef(result);
}

PyObject *
cg_py_with_promises(PyObject *result)
{
    return with_promises(result, 0);
}

static int64_t
packed_bytes(const cg_placed *root)
{
    return (PyArray_NBYTES(root->promise) + PACKING - 1) / PACKING * PACKING;
}

/* With one plan and one wait for all. */
static cg_status
download_packed(cg_placed *const *all, int count, cg_storage **storages, char *pinned)
{
    cg_stream *stream;
    cg_array array;

    for (int i = 0; i < count; i++)
        storages[i] = ((cg_ndarray *)all[i]->device)->array.storage;
    CG_TRY(cg_stream_on(storages[0]->device, &stream));
    CG_TRY(cg_fuse_evaluate_all(storages, count, stream));
    for (int i = 0; i < count; pinned += packed_bytes(all[i++])) {
        cg_py_borrow(all[i]->device, &array);
        CG_TRY(cg_to_host_later(&array, &array.layout, pinned));
    }
    return cg_stream_wait(stream);
}

static int
fulfil_together(cg_placed *const *all, int count)
{
    cg_layout layout = {CG_UINT8, 1, 0, {0}, {1}};

    for (int i = 0; i < count; i++)
        layout.shape[0] += packed_bytes(all[i]);

    PyArrayObject *pinned = cg_py_pinned_array(cg_py_device_of(all[0]->device), &layout);
    cg_storage **storages = pinned ? PyMem_New(cg_storage *, count) : NULL;
    const char *from = pinned ? PyArray_BYTES(pinned) : NULL;
    const int result =
        storages ? cg_py_check(download_packed(all, count, storages, PyArray_BYTES(pinned))) : -1;
    for (int i = 0; result == 0 && i < count; from += packed_bytes(all[i++])) {
        memcpy(PyArray_DATA(all[i]->promise), from, (size_t)PyArray_NBYTES(all[i]->promise));
        Py_XSETREF(all[i]->mirror, (PyArrayObject *)Py_NewRef(all[i]->promise));
    }
    PyMem_Free(storages);
    Py_XDECREF(pinned);
    return result;
}

/* It is no `Exception`, so that libraries let it through. */
static int
raise_loss(PyObject *cause)
{
    PyObject *error = PyObject_CallFunction(
        PyExc_BaseException, "s",
        "cgpuarray: the device failed before it gave the results of earlier lines, so the program "
        "cannot go on. If it ran out of memory, try python -m cgpuarray run --managed.");

    if (error != NULL) {
        PyException_SetCause(error, Py_NewRef(cause));
        PyErr_SetObject(PyExc_BaseException, error);
        Py_DECREF(error);
    }
    return -1;
}

/* All its bits are set, which is NaN or -1. Gives the error that was raised, and clears it. */
static PyObject *
give_up(cg_placed *root)
{
    PyObject *type, *error, *traceback;

    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    memset(PyArray_DATA(root->promise), PyArray_ISBOOL(root->promise) ? 1 : 0xff,
           (size_t)PyArray_NBYTES(root->promise));
    root->mirror = (PyArrayObject *)Py_NewRef(root->promise);
    return error;
}

/* Each gets a second try, after Ctrl-C too. */
int
cg_py_fulfil(void)
{
    static PyObject *failure;
    int count = 0;

    cg_py_count_promises();
    PyObject *taken = roots;

    if (taken == NULL)
        return failure ? raise_loss(failure) : 0;
    roots = NULL;

    cg_placed **all = (cg_placed **)PySequence_Fast_ITEMS(taken);
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(taken); i++) {
        cg_placed *root = all[i];

        if (root->mirror == NULL && root->promise_is_kept)
            root->mirror = (PyArrayObject *)Py_NewRef(root->promise);
        if (root->mirror == NULL) {
            all[i] = all[count];
            all[count++] = root;
        }
    }
    const bool is_interrupted =
        count > 0 &&
        (count > 1 ? fulfil_together(all, count) : cg_py_make_mirror(all[0], "")) < 0 &&
        PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
    PyErr_Clear();
    for (int i = 0; i < count; i++)
        if (all[i]->mirror == NULL && cg_py_make_mirror(all[i], "") < 0)
            Py_XSETREF(failure, give_up(all[i]));
    Py_DECREF(taken);
    if (is_interrupted)
        PyErr_SetInterrupt();
    return failure ? raise_loss(failure) : 0;
}
