#include "python/runner/placed.h"

#include <structmember.h>

#include "ops/host.h"
#include "ops/verdicts.h"
#include "python/dtype.h"

enum { FREE_SMALL_USES = 8 };

PyTypeObject *cg_py_placed_type;

static cg_placed roots = {.previous = &roots, .next = &roots};
static cg_placed *spares[16]; /* Every operation makes one, and most drop one. */
static size_t spare_count;
/* The GIL guards the count of threads that have or want the lock, which hand it on by `turn`. */
static int claimants;
static PyThread_type_lock turn;
static _Thread_local int lock_depth;

void
cg_py_lock_placement(void)
{
    if (lock_depth++ == 0 && claimants++ > 0) {
        PyThreadState *state = PyEval_SaveThread();

        PyThread_acquire_lock(turn, WAIT_LOCK);
        PyEval_RestoreThread(state);
    }
}

void
cg_py_unlock_placement(void)
{
    if (--lock_depth == 0 && --claimants > 0)
        PyThread_release_lock(turn);
}

bool
cg_py_is_host_numbers(PyObject *object)
{
    if (!PyArray_CheckExact(object))
        return false;

    const int type = PyArray_TYPE((PyArrayObject *)object);
    return PyTypeNum_ISNUMBER(type) && type != NPY_LONGDOUBLE && type != NPY_CLONGDOUBLE &&
           PyArray_ISNOTSWAPPED((PyArrayObject *)object);
}

PyObject *
cg_py_place(PyObject *device, PyObject *parent)
{
    if (device == NULL)
        return NULL;

    cg_placed *self = spare_count > 0 ? spares[--spare_count] : PyObject_Malloc(sizeof *self);
    if (self == NULL) {
        Py_DECREF(device);
        return PyErr_NoMemory();
    }
    *self = (cg_placed){.device = device};
    PyObject_Init((PyObject *)self, cg_py_placed_type);
    if (parent != NULL) {
        self->root = (cg_placed *)Py_NewRef(((cg_placed *)parent)->root);
        self->root->views++;
    } else {
        ((cg_ndarray *)device)->array.storage->guarded = true; /* A failed write must leave it. */
        self->root = self;
        self->previous = &roots;
        self->next = roots.next;
        roots.next = roots.next->previous = self;
    }
    return (PyObject *)self;
}

static void
placed_dealloc(cg_placed *self)
{
    if (self->root == self) {
        self->previous->next = self->next;
        self->next->previous = self->previous;
    }
    if (self->weak_references != NULL)
        PyObject_ClearWeakRefs((PyObject *)self);
    Py_DECREF(self->device);
    Py_XDECREF(self->mirror);
    Py_XDECREF(self->promise);
    if (self->root != self) {
        self->root->views--;
        Py_DECREF(self->root);
    }
    if (spare_count < Py_ARRAY_LENGTH(spares))
        spares[spare_count++] = self;
    else
        PyObject_Free(self);
    Py_DECREF(cg_py_placed_type);
}

int
cg_py_check_now(PyObject *array)
{
    const cg_ndarray *device =
        (cg_ndarray *)(cg_py_is_placed(array) ? ((cg_placed *)array)->device : array);

    if (!cg_py_is_array((PyObject *)device))
        return 0;
    return cg_py_check(cg_evaluate_and_vouch(device->array.storage));
}

int
cg_py_vouch(PyObject *array)
{
    cg_placed *root = cg_py_is_placed(array) ? ((cg_placed *)array)->root : NULL;

    if (root != NULL)
        root->promise_is_kept = false;
    /* The user's code ran in the middle of the call, and had the promise fulfilled too early. */
    if (root != NULL && root->promise != NULL && root->mirror != NULL) {
        Py_CLEAR(root->mirror);
        if (cg_py_make_mirror(root, "") < 0)
            return -1;
    }
    if (cg_py_check_now(array) < 0 && !PyErr_ExceptionMatches(PyExc_MemoryError) &&
        !PyErr_ExceptionMatches(PyExc_RuntimeError))
        return -1;
    PyErr_Clear();
    return 0;
}

/* A local view of all the storage under `root`: as that array if it covers all, or else as bytes.
 */
static cg_array *
whole_storage(const cg_placed *root, cg_array *local)
{
    const int64_t bytes = cg_py_borrow(root->device, local)->storage->bytes;

    if (!cg_layout_has_order(&local->layout, CG_ORDER_A) ||
        cg_layout_bytes(&local->layout) != bytes)
        local->layout = (cg_layout){CG_UINT8, 1, 0, {bytes}, {1}};
    return local;
}

static bool
is_lent(const cg_placed *root)
{
    return root->mirror != NULL && (root->is_pinned || Py_REFCNT(root->mirror) > 1);
}

int
cg_py_to_device_memory(PyObject *placed)
{
    cg_placed *root = ((cg_placed *)placed)->root;
    PyArrayObject *mirror = root->mirror;
    cg_array whole;

    if (is_lent(root))
        return 0;
    root->small_uses = 0;
    /* Other threads now wait for the lock, and cannot write to what is being uploaded. */
    root->mirror = NULL;
    if (mirror != NULL && root->mirror_is_newer &&
        cg_py_check(cg_set_from_host(whole_storage(root, &whole), PyArray_DATA(mirror))) < 0) {
        root->mirror = mirror;
        return -1;
    }
    Py_XDECREF(mirror);
    return 1;
}

int
cg_py_make_mirror(cg_placed *root, const char *why)
{
    /* A promise must be fulfilled at the limit of recursion too, where no Python can run. */
    PyObject *noted =
        why && *why ? PyObject_CallFunction(cg_py_runner.note, "s", why) : Py_NewRef(Py_None);
    PyArrayObject *mirror = NULL;
    cg_array whole;

    if (noted == NULL)
        return -1;
    Py_DECREF(noted);
    cg_py_lock_placement();
    if (root->mirror == NULL) {
        whole_storage(root, &whole);
        mirror = root->promise ? (PyArrayObject *)Py_NewRef(root->promise)
                               : cg_py_numpy_new(&whole.layout, NULL);
        if (mirror && !root->promise_is_kept &&
            cg_py_check(cg_to_host(&whole, &whole.layout, PyArray_DATA(mirror))) < 0)
            Py_CLEAR(mirror);
        root->mirror = mirror;
        root->mirror_is_newer = false;
    }
    const int result = root->mirror ? 0 : -1;
    cg_py_unlock_placement();
    return result;
}

int
cg_py_small_use(PyObject *placed)
{
    cg_placed *root = ((cg_placed *)placed)->root;
    const int64_t bytes = ((cg_ndarray *)root->device)->array.storage->bytes;

    if (root->mirror != NULL)
        return 1;
    if (cg_py_has_small_root(placed))
        return cg_py_promising ? 0 : cg_py_make_mirror(root, "") < 0 ? -1 : 1;
    if (++root->small_uses <= FREE_SMALL_USES + bytes / CG_BYTES_PER_WAIT && cg_py_may_place())
        return 0;
    return cg_py_make_mirror(root, "a loop over small parts") < 0 ? -1 : 1;
}

PyObject *
cg_py_host_view(PyObject *placed, bool may_write, const char *why)
{
    cg_placed *root = ((cg_placed *)placed)->root;
    const cg_ndarray *device = (cg_ndarray *)((cg_placed *)placed)->device;

    if (root->mirror == NULL && cg_py_make_mirror(root, why) < 0)
        return NULL;
    if (((cg_placed *)placed)->promise != NULL)
        return cg_py_promised_object((cg_placed *)placed);

    PyObject *mirror = Py_NewRef(root->mirror);
    char *data = PyArray_BYTES((PyArrayObject *)mirror) + device->array.layout.offset;
    PyArrayObject *view = cg_py_numpy_new(&device->array.layout, data);
    if (view == NULL)
        Py_DECREF(mirror);
    else if (PyArray_SetBaseObject(view, mirror) < 0)
        Py_CLEAR(view);
    else if (!device->writeable)
        PyArray_CLEARFLAGS(view, NPY_ARRAY_WRITEABLE);
    root->mirror_is_newer |= may_write;
    return (PyObject *)view;
}

PyObject *
cg_py_pinned_view(PyObject *placed, const char *why)
{
    PyObject *view = cg_py_host_view(placed, true, why);

    ((cg_placed *)placed)->root->is_pinned |= view != NULL;
    return view;
}

PyObject *
cg_py_host_values(PyObject *operand)
{
    if (!cg_py_is_placed(operand))
        return Py_NewRef(operand);

    const bool is_small = cg_layout_size(cg_py_placed_layout(operand)) < cg_py_runner.large;
    PyObject *values = NULL;
    const cg_placed *root = ((cg_placed *)operand)->root;
    if (root->mirror != NULL || root->promise != NULL || !is_small)
        return cg_py_host_view(operand, false, "an operation on the host");
    cg_py_lock_placement();
    const int is_mirrored = cg_py_small_use(operand);
    if (is_mirrored >= 0)
        values = is_mirrored
                     ? cg_py_host_view(operand, false, NULL)
                     : (PyObject *)cg_py_download(((cg_placed *)operand)->device, CG_ORDER_K);
    cg_py_unlock_placement();
    return values;
}

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(cg_placed, weak_references), READONLY, NULL},
    {"_device", T_OBJECT, offsetof(cg_placed, device), READONLY, "It may hold stale values."},
    {0},
};

static PyObject *
is_mirrored(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    return PyBool_FromLong(((cg_placed *)self)->root->mirror != NULL);
}

static PyObject *
claim_device(PyObject *self, PyObject *is_large)
{
    const int found = is_large == Py_True ? cg_py_to_device_memory(self) : cg_py_small_use(self);

    return found < 0 ? NULL : PyBool_FromLong(is_large == Py_True ? found : !found);
}

static PyObject *
host_view(PyObject *self, PyObject *args)
{
    const char *why;

    return PyArg_ParseTuple(args, "s", &why) ? cg_py_host_view(self, true, why) : NULL;
}

static PyObject *
host_values(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    return cg_py_host_values(self);
}

static PyObject *
place_view(PyObject *self, PyObject *device)
{
    if (!cg_py_is_array(device) || !cg_py_is_view_of(device, self))
        Py_RETURN_NONE;
    return cg_py_place(Py_NewRef(device), self);
}

static PyObject *
vouch(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    return cg_py_vouch(self) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *
become(PyObject *object, PyObject *device)
{
    cg_placed *self = (cg_placed *)object;

    if (!cg_py_is_array(device) || self->root != self || self->views > 0 || is_lent(self))
        return PyErr_Format(PyExc_ValueError, "cannot resize an array that references or is "
                                              "referenced by another array");
    Py_CLEAR(self->mirror);
    ((cg_ndarray *)device)->array.storage->guarded = true;
    Py_SETREF(self->device, Py_NewRef(device));
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"_is_mirrored", is_mirrored, METH_NOARGS, "Tell whether the host has the memory."},
    {"_claim_device", claim_device, METH_O, "Tell whether a large or small use may go there."},
    {"_host_view", host_view, METH_VARARGS, "Return NumPy's view of the mirror."},
    {"_host_values", host_values, METH_NOARGS, "Return the values, to be read at once."},
    {"_view", place_view, METH_O, "Place a device array if it is over the same memory."},
    {"_vouch", vouch, METH_NOARGS, "Raise the error of a write that the device has skipped."},
    {"_become", become, METH_O, "Stand for another device array from now on."},
    {0},
};

static const PyType_Slot own_slots[] = {
    {Py_tp_doc, "A large array of a program under the runner. It behaves as NumPy's does."},
    {Py_tp_dealloc, placed_dealloc},
    {Py_tp_members, members},
    {Py_tp_methods, methods},
    {0},
};

static PyObject *
call_locked(PyObject *module CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs)
{
    if (nargs == 0)
        return PyErr_Format(PyExc_TypeError, "_call_locked() takes a function");
    cg_py_lock_placement();
    PyObject *result = PyObject_Vectorcall(args[0], args + 1, nargs - 1, NULL);
    cg_py_unlock_placement();
    return result;
}

/* The child of a fork cannot use the device. The lock is held across the fork. */
static PyObject *
before_fork(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    int result = 0;

    cg_py_lock_placement();
    PyObject *all = PyList_New(0);
    for (cg_placed *root = roots.next; all != NULL && root != &roots; root = root->next)
        if (root->mirror == NULL && PyList_Append(all, (PyObject *)root) < 0)
            Py_CLEAR(all);
    for (Py_ssize_t i = 0; all != NULL && result == 0 && i < PyList_GET_SIZE(all); i++)
        result = cg_py_make_mirror((cg_placed *)PyList_GET_ITEM(all, i), "a fork");
    if (all != NULL)
        Py_SETREF(all, result < 0 ? NULL : Py_NewRef(Py_None));
    return all;
}

static PyObject *
after_fork(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    if (lock_depth > 0)
        cg_py_unlock_placement();
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"_call_locked", (PyCFunction)(void (*)(void))call_locked, METH_FASTCALL,
     "Call a function while no other thread moves placed arrays."},
    {"_before_fork", before_fork, METH_NOARGS, "Mirror every placed array, and keep them so."},
    {"_after_fork", after_fork, METH_NOARGS, "Let placed arrays move again."},
    {0},
};

int
cg_py_init_placed(PyObject *module)
{
    const PyType_Slot *tables[] = {own_slots, cg_py_placed_attribute_slots,
                                   cg_py_placed_index_slots, cg_py_placed_operator_slots};
    PyType_Slot slots[128] = {{0}}; /* More than CPython has. */
    PyType_Spec spec = {"cgpuarray.placed.ndarray", sizeof(cg_placed), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    int count = 0;

    for (size_t i = 0; i < Py_ARRAY_LENGTH(tables); i++) {
        for (const PyType_Slot *slot = tables[i]; slot->slot != 0; slot++)
            slots[count++] = *slot;
    }
    if ((turn = PyThread_allocate_lock()) == NULL || !PyThread_acquire_lock(turn, NOWAIT_LOCK)) {
        PyErr_NoMemory();
        return -1;
    }
    if ((cg_py_placed_type = (PyTypeObject *)PyType_FromSpec(&spec)) == NULL ||
        PyModule_AddObjectRef(module, "_Placed", (PyObject *)cg_py_placed_type) < 0)
        return -1;
    /* Whether `match` takes it for a sequence depends on NumPy's version. */
    cg_py_placed_type->tp_flags |= PyArray_Type.tp_flags & Py_TPFLAGS_SEQUENCE;
    return PyModule_AddFunctions(module, functions);
}
