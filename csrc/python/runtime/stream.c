/* The types Stream and ExternalStream. */
#include "python/runtime/stream.h"

#include <structmember.h>

#include "exec/fuse.h"
#include "ops/verdicts.h"
#include "python/args.h"
#include "python/hooks.h"

enum { LEGACY_HANDLE = 1, PER_THREAD_HANDLE = 2 };

PyTypeObject *cg_py_stream_type;
PyObject *cg_py_null_stream;
static PyTypeObject *external_type;

static bool
is_destroyed(const cg_py_stream *self)
{
    return self->destroyed || (self->stream != NULL && self->stream->destroyed);
}

static void *
handle_of(const cg_py_stream *self)
{
    return self->stream ? self->stream->handle : NULL;
}

cg_stream *
cg_py_stream_core(PyObject *object, cg_device *device)
{
    const cg_py_stream *self = (cg_py_stream *)object;

    if (is_destroyed(self))
        return (cg_stream *)PyErr_Format(PyExc_ValueError, "this stream was destroyed");
    if (self->stream == NULL) {
        if (device == NULL && cg_py_check(cg_device_current(&device)) < 0)
            return NULL;
        return cg_stream_null(device);
    }
    if (device != NULL && device != self->stream->device)
        return (cg_stream *)PyErr_Format(PyExc_ValueError,
                                         "a stream of %s cannot be used for work on %s",
                                         self->stream->device->label, device->label);
    return self->stream;
}

/* Borrowed. The same, with its deferred work launched. */
static cg_stream *
flushed(PyObject *self)
{
    cg_stream *stream = cg_py_stream_core(self, NULL);

    if (stream == NULL || cg_py_check(cg_fuse_flush(stream)) < 0)
        return NULL;
    return cg_py_check(cg_stream_check(stream)) < 0 ? NULL : stream;
}

/* Steals `stream`, which may be NULL. */
static PyObject *
wrap(PyTypeObject *type, cg_stream *stream)
{
    cg_py_stream *self = (cg_py_stream *)type->tp_alloc(type, 0);

    if (self == NULL) {
        cg_stream_release(stream);
        return NULL;
    }
    self->stream = stream;
    if (stream != NULL)
        stream->holders++;
    return (PyObject *)self;
}

static PyObject *
stream_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"non_blocking", "priority", NULL};
    int non_blocking = false, priority = 0;
    cg_device *device;
    cg_stream *stream;

    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|pi:Stream", names, &non_blocking, &priority) ||
        cg_py_check(cg_device_current(&device)) < 0 ||
        cg_py_check(cg_stream_new(device, non_blocking, priority, &stream)) < 0)
        return NULL;
    return wrap(type, stream);
}

static int
parse_handle(PyObject *number, void **handle)
{
    PyObject *index = PyNumber_Index(number);
    const long long address = index ? PyLong_AsLongLong(index) : -1;

    Py_XDECREF(index);
    if (address < 0 && !PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "%lld is not the handle of a stream", address);
    *handle = (void *)(uintptr_t)address;
    return address < 0 ? -1 : 0;
}

int
cg_py_foreign_handle(PyObject *object, void **handle)
{
    PyObject *answer = PyObject_GetAttrString(object, "__cuda_stream__");
    int result = -1;

    if (answer == NULL && PyErr_ExceptionMatches(PyExc_AttributeError))
        PyErr_Format(PyExc_TypeError, "expected a Stream or an object with __cuda_stream__, not %s",
                     Py_TYPE(object)->tp_name);
    /* The protocol's first users made it an attribute. */
    if (answer != NULL && PyCallable_Check(answer))
        Py_SETREF(answer, PyObject_CallNoArgs(answer));
    if (answer == NULL)
        return -1;
    if (PyTuple_Check(answer) && PyTuple_GET_SIZE(answer) == 2 &&
        PyLong_Check(PyTuple_GET_ITEM(answer, 0)) && PyObject_Not(PyTuple_GET_ITEM(answer, 0)) == 1)
        result = parse_handle(PyTuple_GET_ITEM(answer, 1), handle);
    else
        PyErr_Format(PyExc_TypeError, "__cuda_stream__ must give (0, handle), not %R", answer);
    Py_DECREF(answer);
    return result;
}

/* A handle has one stream in the core however often it is borrowed, so that the core knows when it
 * is gone. `lender` may be NULL. */
static PyObject *
borrow(PyTypeObject *type, void *handle, cg_device *device, PyObject *lender)
{
    cg_stream *stream = NULL;
    cg_py_stream *self;

    if ((uintptr_t)handle == PER_THREAD_HANDLE)
        return PyErr_Format(PyExc_ValueError,
                            "the per-thread default stream (handle 2) cannot be borrowed, since "
                            "it is a different stream in each thread");
    if ((uintptr_t)handle > LEGACY_HANDLE) {
        if (device == NULL && cg_py_check(cg_device_current(&device)) < 0)
            return NULL;
        do
            stream = cg_stream_next(stream);
        while (stream != NULL && stream->handle != handle);
        if (stream != NULL)
            cg_stream_retain(stream);
        else if (cg_py_check(cg_stream_borrow(device, handle, &stream)) < 0)
            return NULL;
    }
    /* A chain of borrowers would be freed by recursion. */
    if (lender != NULL && Py_IS_TYPE(lender, external_type))
        lender = ((cg_py_stream *)lender)->lender;
    if ((self = (cg_py_stream *)wrap(type, stream)) != NULL) {
        self->external = true;
        self->lender = Py_XNewRef(lender);
    }
    return (PyObject *)self;
}

static PyObject *
external_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"ptr", "device_id", NULL};
    PyObject *source, *device_id = NULL;
    cg_device *device = NULL;
    void *handle;

    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|O:ExternalStream", names, &source,
                                     &device_id) ||
        cg_py_parse_device(device_id, &device) < 0)
        return NULL;
    const bool is_number = PyIndex_Check(source);
    if ((is_number ? parse_handle(source, &handle) : cg_py_foreign_handle(source, &handle)) < 0)
        return NULL;
    return borrow(type, handle, device, is_number ? NULL : source);
}

PyObject *
cg_py_borrow_stream(PyObject *object, cg_device *device)
{
    /* Letting go of a borrowed stream waits for it, so the latest is kept for the next call. */
    static PyObject *latest;
    PyObject *stream;
    void *handle;

    if (cg_py_foreign_handle(object, &handle) < 0 ||
        (stream = borrow(external_type, handle, device, object)) == NULL)
        return NULL;
    Py_XSETREF(latest, Py_NewRef(stream));
    return stream;
}

static void
let_go(cg_py_stream *self)
{
    cg_stream *stream = self->stream;
    PyObject *type, *value, *traceback;

    if (!self->destroyed && --stream->holders == 0 && !stream->destroyed) {
        /* What cannot be launched now stays deferred, and keeps the stream open. */
        PyErr_Fetch(&type, &value, &traceback);
        if (cg_fuse_flush(stream) == CG_ERR_RAISED)
            PyErr_WriteUnraisable(NULL);
        PyErr_Restore(type, value, traceback);
        cg_stream_abandon(stream);
    }
    cg_stream_release(stream);
}

static void
stream_dealloc(cg_py_stream *self)
{
    PyTypeObject *type = Py_TYPE(self);

    if (self->weak_references != NULL)
        PyObject_ClearWeakRefs((PyObject *)self);
    /* At exit nothing is worth waiting for, and the driver frees it all. */
    if (self->stream != NULL && Py_IsInitialized())
        let_go(self);
    Py_XDECREF(self->lender);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *
stream_destroy(cg_py_stream *self, PyObject *ignored CG_PY_UNUSED)
{
    cg_stream *stream = self->stream;
    cg_status status = CG_RETRY;

    while (status == CG_RETRY) {
        if (stream == NULL || is_destroyed(self))
            Py_RETURN_NONE;
        if (self->suspended > 0)
            return PyErr_Format(PyExc_RuntimeError,
                                "a stream cannot be destroyed while it is current in a thread, "
                                "outside an inner `with` block");
        const bool shared = self->external && stream->holders > 1;
        if ((status = cg_stream_check_unused(stream)) == CG_OK &&
            (status = cg_fuse_flush(stream)) == CG_OK)
            status = shared ? cg_stream_wait(stream) : cg_stream_destroy(stream);
    }
    if (status == CG_OK && !self->destroyed) {
        self->destroyed = true;
        stream->holders--;
    }
    return cg_py_none(status == CG_OK ? cg_raise_unheard(stream) : status);
}

static PyObject *
stream_synchronize(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    cg_stream *stream = flushed(self);

    if (stream == NULL || cg_py_check(cg_stream_wait(stream)) < 0 ||
        cg_py_check(cg_raise_unheard(stream)) < 0)
        return NULL;
    return Py_NewRef(self);
}

static PyObject *
stream_scoped(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    return cg_py_stream_core(self, NULL) ? cg_py_hook_scoped(self) : NULL;
}

static PyObject *
get_done(PyObject *self, void *closure CG_PY_UNUSED)
{
    cg_stream *stream = flushed(self);
    bool done;

    if (stream == NULL || cg_py_check(cg_stream_done(stream, &done)) < 0)
        return NULL;
    return PyBool_FromLong(done);
}

static PyObject *
get_ptr(PyObject *self, void *closure CG_PY_UNUSED)
{
    const cg_stream *stream = flushed(self);

    return stream ? PyLong_FromVoidPtr(stream->handle) : NULL;
}

static PyObject *
stream_export(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    return Py_BuildValue("iN", 0, get_ptr(self, NULL));
}

static PyObject *
get_is_null(cg_py_stream *self, void *closure CG_PY_UNUSED)
{
    return PyBool_FromLong(self->stream == NULL);
}

static PyObject *
get_device(PyObject *self, void *closure CG_PY_UNUSED)
{
    const cg_stream *stream = cg_py_stream_core(self, NULL);

    return stream ? cg_py_device(stream->device) : NULL;
}

/* The handle of a destroyed stream may be given out again, so streams are compared instead. */
static PyObject *
stream_compare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !PyObject_TypeCheck(other, cg_py_stream_type))
        Py_RETURN_NOTIMPLEMENTED;
    const bool same = ((cg_py_stream *)self)->stream == ((cg_py_stream *)other)->stream;
    return PyBool_FromLong(same == (op == Py_EQ));
}

static Py_hash_t
stream_hash(cg_py_stream *self)
{
    return (Py_hash_t)((uintptr_t)handle_of(self) >> 1);
}

static PyObject *
stream_repr(cg_py_stream *self)
{
    const char *name = self->external ? "ExternalStream" : "Stream";

    if (self->stream == NULL)
        return PyUnicode_FromFormat("<%s null>", name);
    if (is_destroyed(self))
        return PyUnicode_FromFormat("<%s, destroyed>", name);
    return PyUnicode_FromFormat("<%s %p on %s>", name, handle_of(self),
                                self->stream->device->label);
}

static PyMethodDef methods[] = {
    {"scoped", stream_scoped, METH_NOARGS,
     "scoped($self, /)\n--\n\nReturn a context like `with stream:` that waits on the way out."},
    {"synchronize", stream_synchronize, METH_NOARGS,
     "synchronize($self, /)\n--\n\nWait for all the stream's work, and return the stream."},
    {"destroy", (PyCFunction)stream_destroy, METH_NOARGS,
     "destroy($self, /)\n--\n\nWait, then free the stream and the memory that it has cached.\n\n"
     "Its arrays stay valid. A stream that is current in any thread raises RuntimeError."},
    {"__cuda_stream__", stream_export, METH_NOARGS, "Return (0, handle), for other libraries."},
    {0},
};

static PyGetSetDef properties[] = {
    {"done", get_done, NULL, "Whether all the stream's work is over.", NULL},
    {"ptr", get_ptr, NULL, "The handle, as an integer.", NULL},
    {"is_null", (getter)get_is_null, NULL, "Whether this is the default stream.", NULL},
    {"device", get_device, NULL, "The device that runs the stream's work.", NULL},
    {0},
};

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(cg_py_stream, weak_references), READONLY, NULL},
    {0},
};

static PyType_Slot stream_slots[] = {
    {Py_tp_doc, "Stream(non_blocking=False, priority=0)\n--\n\n"
                "A queue of work on the current device, which may overlap with other queues.\n\n"
                "Arrays can be shared between streams freely: the waits are put in for you.\n\n"
                "Parameters\n----------\n"
                "non_blocking : bool\n    Whether it may also overlap with `Stream.null`.\n"
                "priority : int\n    Lower numbers run first. The device clamps it to its range."},
    {Py_tp_new, stream_new},
    {Py_tp_dealloc, stream_dealloc},
    {Py_tp_richcompare, stream_compare},
    {Py_tp_hash, stream_hash},
    {Py_tp_repr, stream_repr},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {Py_tp_members, members},
    {0},
};

static PyType_Slot external_slots[] = {
    {Py_tp_doc, "ExternalStream(ptr, device_id=None)\n--\n\n"
                "A stream that belongs to another library, and is never freed here.\n\n"
                "Parameters\n----------\n"
                "ptr : int or object with __cuda_stream__\n"
                "    An object is kept alive. A bare handle must stay valid while this lives.\n"
                "device_id : int, str or Device, optional\n"
                "    Its device, if that is not the current one."},
    {Py_tp_new, external_new},
    {0},
};

int
cg_py_init_stream(PyObject *module)
{
    PyType_Spec stream = {"cgpuarray.cuda.Stream", sizeof(cg_py_stream), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, stream_slots};
    PyType_Spec external = {"cgpuarray.cuda.ExternalStream", sizeof(cg_py_stream), 0,
                            Py_TPFLAGS_DEFAULT, external_slots};
    PyObject *base = PyType_FromSpec(&stream);

    cg_py_stream_type = (PyTypeObject *)base;
    if (base == NULL || (cg_py_null_stream = wrap(cg_py_stream_type, NULL)) == NULL ||
        PyObject_SetAttrString(base, "null", cg_py_null_stream) < 0 ||
        (external_type = (PyTypeObject *)PyType_FromSpecWithBases(&external, base)) == NULL ||
        PyModule_AddType(module, cg_py_stream_type) < 0)
        return -1;
    return PyModule_AddType(module, external_type);
}
