/* Each thread's current streams and device, and the `with` blocks that it is inside. */
#include "python/runtime/stream.h"

#include <pthread.h>

#include "exec/fuse.h"
#include "python/args.h"

/* A `with` block, and what it puts back: a Stream, or for a Device's block the earlier choice. */
typedef struct block {
    PyObject *stream;
    cg_device *device;
    struct block *outer;
} block;

typedef struct thread_state {
    pthread_t thread;
    PyObject *streams[CG_MAX_DEVICES]; /* Owned. NULL until the thread chooses one. */
    block *stream_blocks, *device_blocks;
} thread_state;

static const char state_key[] = "cgpuarray.thread_state";
static PyObject *state_name; /* The same, made once so that finding the state cannot fail. */

static void
drop_block(block *entry)
{
    if (entry->stream != NULL)
        ((cg_py_stream *)entry->stream)->suspended--;
    Py_XDECREF(entry->stream);
    PyMem_Free(entry);
}

static block *
pop_block(block **blocks)
{
    block *entry = *blocks;

    if (entry != NULL)
        *blocks = entry->outer;
    return entry;
}

/* Python also clears the states of other threads, after a fork and at exit. The core's variables
 * of those threads are out of reach, so their streams are left as they are. */
static void
end_thread(PyObject *capsule)
{
    thread_state *state = PyCapsule_GetPointer(capsule, state_key);

    if (!pthread_equal(state->thread, pthread_self()))
        return;
    for (int i = 0; i < CG_MAX_DEVICES; i++) {
        const cg_py_stream *current = (cg_py_stream *)state->streams[i];

        if (current != NULL && current->stream != NULL)
            cg_stream_use(cg_stream_null(current->stream->device));
        Py_XDECREF(current);
    }
    while (state->stream_blocks != NULL)
        drop_block(pop_block(&state->stream_blocks));
    while (state->device_blocks != NULL)
        drop_block(pop_block(&state->device_blocks));
    PyMem_Free(state);
}

/* Borrowed. */
static thread_state *
this_thread(void)
{
    PyObject *slots = PyThreadState_GetDict();
    PyObject *capsule = slots ? PyDict_GetItem(slots, state_name) : NULL;
    thread_state *state;

    if (capsule != NULL)
        return PyCapsule_GetPointer(capsule, state_key);
    if (slots == NULL || (state = PyMem_Calloc(1, sizeof *state)) == NULL)
        return (thread_state *)PyErr_NoMemory();
    state->thread = pthread_self();
    if ((capsule = PyCapsule_New(state, state_key, end_thread)) == NULL) {
        PyMem_Free(state);
        return NULL;
    }
    if (PyDict_SetItem(slots, state_name, capsule) < 0)
        state = NULL;
    Py_DECREF(capsule);
    return state;
}

static PyObject *
current_stream(cg_device *device)
{
    const thread_state *state = this_thread();
    PyObject *stream = state ? state->streams[cg_device_index(device)] : NULL;

    return state ? Py_NewRef(stream ? stream : cg_py_null_stream) : NULL;
}

static int
make_current(thread_state *state, PyObject *object, cg_device *device)
{
    cg_stream *stream = cg_py_stream_core(object, device);

    if (stream == NULL || cg_py_check(cg_stream_use(stream)) < 0)
        return -1;
    Py_XSETREF(state->streams[cg_device_index(device)], Py_NewRef(object));
    return 0;
}

/* Work that is still deferred when its stream is left would start only when its result is needed,
 * too late to overlap with anything. So a change of stream launches it. */
static PyObject *
switch_to(PyObject *self, bool follows)
{
    cg_stream *stream = cg_py_stream_core(self, NULL), *previous;
    thread_state *state = stream ? this_thread() : NULL;

    if (state == NULL || cg_py_check(cg_stream_on(stream->device, &previous)) < 0)
        return NULL;
    if (previous != stream && (cg_py_check(cg_fuse_flush(previous)) < 0 ||
                               (follows && cg_py_check(cg_stream_follow(stream, previous)) < 0)))
        return NULL;
    return make_current(state, self, stream->device) < 0 ? NULL : Py_NewRef(self);
}

static PyObject *
stream_use(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    return switch_to(self, false);
}

/* Steals `stream`, which may be NULL. */
static int
push_block(block **blocks, PyObject *stream, cg_device *device)
{
    block *entry = PyMem_Malloc(sizeof *entry);

    if (entry == NULL) {
        Py_XDECREF(stream);
        PyErr_NoMemory();
        return -1;
    }
    *entry = (block){stream, device, *blocks};
    *blocks = entry;
    if (stream != NULL)
        ((cg_py_stream *)stream)->suspended++;
    return 0;
}

static PyObject *
stream_enter(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    const cg_stream *stream = cg_py_stream_core(self, NULL);
    thread_state *state = stream ? this_thread() : NULL;
    PyObject *previous = state ? current_stream(stream->device) : NULL, *result;

    if (previous == NULL || push_block(&state->stream_blocks, previous, stream->device) < 0)
        return NULL;
    if ((result = switch_to(self, true)) == NULL)
        drop_block(pop_block(&state->stream_blocks));
    return result;
}

static block *
leave_block(block **blocks)
{
    if (*blocks == NULL)
        PyErr_SetString(PyExc_RuntimeError, "this thread has not entered that `with` block");
    return pop_block(blocks);
}

static PyObject *
stream_exit(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    const bool raising = PyTuple_GET_SIZE(args) > 0 && PyTuple_GET_ITEM(args, 0) != Py_None;
    thread_state *state = this_thread();
    block *entry = state ? leave_block(&state->stream_blocks) : NULL;
    cg_stream *left;
    int result;

    if (entry == NULL)
        return NULL;
    cg_stream_on(entry->device, &left);
    cg_stream_retain(left);
    /* It may have been destroyed through another object with the same handle. */
    if ((result = make_current(state, entry->stream, entry->device)) < 0)
        make_current(state, cg_py_null_stream, entry->device);
    else if (!raising)
        result = cg_py_check(cg_fuse_flush(left));
    cg_stream_release(left);
    drop_block(entry);
    return result < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *
device_enter(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    thread_state *state = this_thread();
    cg_device *device = NULL;

    if (state == NULL || cg_py_parse_device(self, &device) < 0 ||
        push_block(&state->device_blocks, NULL, NULL) < 0)
        return NULL;
    state->device_blocks->device = cg_device_use(device);
    return Py_NewRef(self);
}

static PyObject *
device_exit(PyObject *self CG_PY_UNUSED, PyObject *args CG_PY_UNUSED)
{
    thread_state *state = this_thread();
    block *entry = state ? leave_block(&state->device_blocks) : NULL;

    if (entry == NULL)
        return NULL;
    cg_device_use(entry->device);
    drop_block(entry);
    Py_RETURN_NONE;
}

PyObject *
cg_py_stream_from(PyObject *object, cg_device *device, cg_stream **stream)
{
    PyObject *result;

    if (device == NULL && cg_py_check(cg_device_current(&device)) < 0)
        return NULL;
    if (!cg_py_given(object))
        result = current_stream(device);
    else if (PyObject_TypeCheck(object, cg_py_stream_type))
        result = Py_NewRef(object);
    else
        result = cg_py_borrow_stream(object, device);
    if (result != NULL && (*stream = cg_py_stream_core(result, device)) == NULL)
        Py_CLEAR(result);
    return result;
}

int
cg_py_detour_begin(PyObject *object, cg_device *device, cg_py_detour *detour)
{
    *detour = (cg_py_detour){0};
    if (!cg_py_given(object))
        return cg_py_check(device ? cg_stream_on(device, &detour->stream)
                                  : cg_stream_current(&detour->stream));
    if ((detour->object = cg_py_stream_from(object, device, &detour->stream)) == NULL)
        return -1;
    detour->previous = cg_stream_divert(detour->stream);
    return 0;
}

void
cg_py_detour_end(cg_py_detour *detour)
{
    if (detour->object == NULL)
        return;
    cg_stream_resume(detour->previous);
    Py_DECREF(detour->object);
}

static PyObject *
get_current_stream(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"get_current_stream", 0, 1, {"device_id"}};
    cg_device *device = NULL;
    PyObject *given;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &given) < 0 ||
        cg_py_parse_device(given, &device) < 0 ||
        (device == NULL && cg_py_check(cg_device_current(&device)) < 0))
        return NULL;
    return current_stream(device);
}

static PyMethodDef stream_methods[] = {
    {"use", stream_use, METH_NOARGS,
     "use($self, /)\n--\n\nMake this the thread's current stream, and return it."},
    {"__enter__", stream_enter, METH_NOARGS,
     "Make this the current stream, behind the work of the previous one."},
    {"__exit__", stream_exit, METH_VARARGS, "Put the previous stream back, without waiting."},
    {0},
};

static PyMethodDef device_methods[] = {
    {"__enter__", device_enter, METH_NOARGS, "Use the device inside a block."},
    {"__exit__", device_exit, METH_VARARGS, "Put the previous device back."},
    {0},
};

static PyMethodDef functions[] = {
    CG_PY_FAST("get_current_stream", get_current_stream,
               "get_current_stream(device_id=None)\n--\n\n"
               "Return the stream to which this thread's work on a device goes."),
    {0},
};

int
cg_py_init_current(PyObject *module)
{
    state_name = PyUnicode_InternFromString(state_key);
    if (state_name == NULL || cg_py_add_methods(cg_py_stream_type, stream_methods) < 0 ||
        cg_py_add_methods(cg_py_device_type, device_methods) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
