/* The type Event. */
#include "python/runtime/stream.h"

#include "exec/fuse.h"
#include "ops/verdicts.h"
#include "python/args.h"
#include "runtime/event.h"
#include "runtime/trace.h"

typedef struct event_object {
    PyObject_HEAD
    cg_event event;
    const cg_stream *stream; /* Where it was recorded last. Only ever compared. */
} event_object;

static PyTypeObject *event_type;

/* Borrowed. */
static cg_event *
expect_event(PyObject *object)
{
    if (PyObject_TypeCheck(object, event_type))
        return &((event_object *)object)->event;
    PyErr_Format(PyExc_TypeError, "expected a cgpuarray.cuda.Event, not %s",
                 Py_TYPE(object)->tp_name);
    return NULL;
}

static PyObject *
event_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"disable_timing", NULL};
    int untimed = false;
    event_object *self;

    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$p:Event", names, &untimed) ||
        (self = (event_object *)type->tp_alloc(type, 0)) == NULL)
        return NULL;
    self->event = (cg_event){.timing = !untimed};
    return (PyObject *)self;
}

static void
event_dealloc(event_object *self)
{
    PyTypeObject *type = Py_TYPE(self);

    cg_event_clear(&self->event);
    type->tp_free(self);
    Py_DECREF(type);
}

static int
record(PyObject *object, cg_stream *stream)
{
    cg_event *event = expect_event(object);

    if (event == NULL || cg_py_check(cg_fuse_flush(stream)) < 0)
        return -1;
    ((event_object *)object)->stream = stream;
    return cg_py_check(cg_event_record(event, stream));
}

static PyObject *
stream_record(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"record", 0, 1, {"event"}};
    cg_stream *stream;
    PyObject *event;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &event) < 0 ||
        (stream = cg_py_stream_core(self, NULL)) == NULL)
        return NULL;
    event = cg_py_given(event) ? Py_NewRef(event) : PyObject_CallNoArgs((PyObject *)event_type);
    if (event != NULL && record(event, stream) < 0)
        Py_CLEAR(event);
    return event;
}

static PyObject *
stream_wait_event(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"wait_event", 1, 1, {"event"}};
    const cg_event *event;
    cg_stream *stream;
    PyObject *given;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &given) < 0 ||
        (stream = cg_py_stream_core(self, NULL)) == NULL || (event = expect_event(given)) == NULL ||
        cg_py_check(cg_event_precede(event, stream)) < 0)
        return NULL;
    return Py_NewRef(self);
}

static PyObject *
event_record(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"record", 0, 1, {"stream"}};
    PyObject *given, *holder;
    cg_stream *stream;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &given) < 0)
        return NULL;
    if (given != NULL && PyObject_TypeCheck(given, cg_py_stream_type))
        holder = (stream = cg_py_stream_core(given, NULL)) ? Py_NewRef(given) : NULL;
    else
        holder = cg_py_stream_from(given, NULL, &stream);
    const int result = holder ? record(self, stream) : -1;
    Py_XDECREF(holder);
    return result < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *
event_synchronize(event_object *self, PyObject *ignored CG_PY_UNUSED)
{
    cg_status status;

    CG_TRACE(status, CG_SPAN_WAIT, "wait", NULL, 0, cg_event_wait(&self->event));
    if (status == CG_OK && self->stream != NULL)
        status = cg_raise_unheard(self->stream);
    return cg_py_none(status);
}

static PyObject *
get_done(event_object *self, void *closure CG_PY_UNUSED)
{
    bool done;

    return cg_py_check(cg_event_done(&self->event, &done)) < 0 ? NULL : PyBool_FromLong(done);
}

static PyObject *
get_elapsed_time(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {
        "get_elapsed_time", 2, 2, {"start_event", "end_event"}};
    const cg_event *start, *end;
    PyObject *given[2];
    double milliseconds;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        (start = expect_event(given[0])) == NULL || (end = expect_event(given[1])) == NULL ||
        cg_py_check(cg_event_elapsed(start, end, &milliseconds)) < 0)
        return NULL;
    return PyFloat_FromDouble(milliseconds);
}

static PyMethodDef methods[] = {
    CG_PY_FAST("record", event_record,
               "record($self, /, stream=None)\n--\n\n"
               "Place the event behind the work so far on a stream, by default the current one."),
    {"synchronize", (PyCFunction)event_synchronize, METH_NOARGS,
     "synchronize($self, /)\n--\n\nWait for the work before the event."},
    {0},
};

static PyGetSetDef properties[] = {
    {"done", (getter)get_done, NULL, "Whether the work before the event is over.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Event(*, disable_timing=False)\n--\n\n"
                "A mark in a stream, for the host or another stream to wait for.\n\n"
                "Parameters\n----------\n"
                "disable_timing : bool\n"
                "    Makes it cheaper, but of no use to `get_elapsed_time`."},
    {Py_tp_new, event_new},
    {Py_tp_dealloc, event_dealloc},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

static PyMethodDef stream_methods[] = {
    CG_PY_FAST("record", stream_record,
               "record($self, /, event=None)\n--\n\n"
               "Record an event, by default a new one, behind the work so far, and return it."),
    CG_PY_FAST("wait_event", stream_wait_event,
               "wait_event($self, /, event)\n--\n\n"
               "Make the stream's later work wait for an event, and return the stream."),
    {0},
};

static PyMethodDef functions[] = {
    CG_PY_FAST("get_elapsed_time", get_elapsed_time,
               "get_elapsed_time(start_event, end_event)\n--\n\n"
               "Wait for two recorded events, and return the milliseconds between them."),
    {0},
};

int
cg_py_init_event(PyObject *module)
{
    PyType_Spec spec = {"cgpuarray.cuda.Event", sizeof(event_object), 0, Py_TPFLAGS_DEFAULT, slots};

    event_type = (PyTypeObject *)PyType_FromSpec(&spec);
    if (event_type == NULL || PyModule_AddType(module, event_type) < 0 ||
        cg_py_add_methods(cg_py_stream_type, stream_methods) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
