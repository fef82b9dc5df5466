/* The state of a random generator, and the draws that cgpuarray.random composes. Every change to
 * the state is one step under the GIL, so threads never get the same numbers. */
#include "python/array/convert.h"

#include "ops/random.h"
#include "python/args.h"
#include "python/interop/override.h"
#include "python/runtime/stream.h"

typedef struct source_object {
    PyObject_HEAD
    cg_random_source source;
} source_object;

static cg_random_source *
source_of(PyObject *self)
{
    return &((source_object *)self)->source;
}

static PyObject *
draw(PyObject *self, PyObject *const *args, Py_ssize_t nargs)
{
    const char *name = nargs >= 2 ? PyUnicode_AsUTF8(args[0]) : NULL;
    const cg_sampler *sampler = name ? cg_sampler_named(name) : NULL;
    cg_py_operand held[CG_MOST_DRAW_PARAMETERS];
    cg_operand parameters[CG_MOST_DRAW_PARAMETERS];
    PyObject *result = NULL;
    cg_py_shape shape;
    cg_array array;
    int count = 0;

    if (sampler == NULL || nargs != 2 + sampler->count) {
        PyErr_SetString(PyExc_TypeError, "draw() takes a sampler's name, a size and parameters");
        return NULL;
    }
    shape.ndim = 0;
    if (args[1] != Py_None && cg_py_parse_shape(args[1], &shape) < 0)
        return NULL;
    for (; count < sampler->count; count++) {
        if (cg_py_operand_from(args[2 + count], CG_NO_DTYPE, &held[count]) < 0)
            goto done;
        parameters[count] = held[count].operand;
    }
    const cg_status status =
        cg_draw(source_of(self), sampler, parameters, shape.ndim, shape.lengths, &array);
    result = args[1] == Py_None ? cg_py_wrap_result(status, &array) : cg_py_wrap(status, &array);

done:
    while (count > 0)
        cg_py_operand_release(&held[--count]);
    return result;
}

static int
parse_state(PyObject *args, cg_random_source *state)
{
    unsigned long long key, position;

    if (!PyArg_ParseTuple(args, "KK", &key, &position))
        return -1;
    if (position >> CG_POSITION_BITS != 0) {
        PyErr_Format(PyExc_ValueError, "the position %llu has over %d bits", position,
                     CG_POSITION_BITS);
        return -1;
    }
    *state = (cg_random_source){key, position};
    return 0;
}

static PyObject *
tell(PyObject *self, PyObject *unused CG_PY_UNUSED)
{
    return Py_BuildValue("KK", (unsigned long long)source_of(self)->key,
                         (unsigned long long)source_of(self)->position);
}

static PyObject *
seek(PyObject *self, PyObject *args)
{
    return parse_state(args, source_of(self)) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *
skip(PyObject *self, PyObject *args)
{
    cg_random_source by;

    if (parse_state(args, &by) < 0)
        return NULL;
    source_of(self)->key += by.key;
    cg_random_skip(source_of(self), by.position);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"draw", (PyCFunction)(void (*)(void))draw, METH_FASTCALL,
     "Give a deferred array from a named sampler, a size and the sampler's parameters."},
    {"tell", tell, METH_NOARGS, "Give the key and the position."},
    {"seek", seek, METH_VARARGS, "Set the key and the position."},
    {"skip", skip, METH_VARARGS, "Add to the key and the position."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "A key, and a position in its stream of random bits."},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {"cgpuarray._core._RandomSource", sizeof(source_object), 0,
                           Py_TPFLAGS_DEFAULT, slots};

static PyObject *
pcg64_uniform(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    const char *generator;
    Py_ssize_t bytes;
    unsigned char first;
    int narrow;
    PyObject *size;
    cg_py_shape shape;
    cg_array array;

    if (!PyArg_ParseTuple(args, "y#bpO", &generator, &bytes, &first, &narrow, &size) ||
        cg_py_parse_shape(size, &shape) < 0)
        return NULL;
    if (bytes != CG_PCG64_BYTES)
        return PyErr_Format(PyExc_ValueError, "a generator has %d bytes", CG_PCG64_BYTES);
    return cg_py_wrap(cg_pcg64_uniform(generator, first, narrow, shape.ndim, shape.lengths, &array),
                      &array);
}

/* Takes a Stream or None, a function, and its arguments. */
static PyObject *
call_and_wait(PyObject *self CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs)
{
    cg_py_detour detour;
    cg_stream *stream;
    bool done = true;

    if (nargs < 2)
        return PyErr_Format(PyExc_TypeError, "expected a stream and a function");
    if (cg_py_check(cg_stream_current(&stream)) < 0 ||
        (args[0] != Py_None && cg_py_check(cg_stream_done(stream, &done)) < 0) ||
        cg_py_detour_begin(done ? Py_None : args[0], stream->device, &detour) < 0)
        return NULL;

    PyObject *result = PyObject_Vectorcall(args[1], args + 2, (size_t)nargs - 2, NULL);
    if (result != NULL && cg_py_check(cg_stream_wait(detour.stream)) < 0)
        Py_CLEAR(result);
    cg_py_detour_end(&detour);
    return Py_BuildValue("(NO)", result, done ? Py_False : Py_True);
}

static PyObject *is_host_library, *bits_name, *counter_name, *module_name, *last_user;

/* In Python, this question would take twice as long as a draw. */
static int
draws_from_counter(PyObject *generator)
{
    PyObject *bits = PyObject_GetAttr(generator, bits_name), *globals = PyEval_GetGlobals();
    PyObject *counter = bits ? PyObject_GetAttr(bits, counter_name) : NULL;
    PyObject *caller = globals ? PyDict_GetItem(globals, module_name) : NULL;
    const int has_counter = counter ? counter != Py_None : -1;

    Py_XDECREF(counter);
    Py_XDECREF(bits);
    if (has_counter <= 0 || caller == NULL || caller == last_user)
        return has_counter;

    PyObject *is_lent = PyObject_CallOneArg(is_host_library, caller);
    const int result = is_lent ? is_lent == Py_False : -1;
    if (result > 0)
        Py_XSETREF(last_user, Py_NewRef(caller));
    Py_XDECREF(is_lent);
    return result;
}

static PyObject *
drawing_method(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *body, *routed, *test;

    if (!PyArg_ParseTuple(args, "OOO", &body, &routed, &test))
        return NULL;
    Py_XSETREF(is_host_library, Py_NewRef(test));
    return cg_py_dispatch_method(body, routed, draws_from_counter);
}

static PyMethodDef functions[] = {
    {"_drawing_method", drawing_method, METH_VARARGS,
     "Make a method that is the first function if its generator has a counter and the third is\n"
     "false of the caller's module name, and else the second."},
    {"_pcg64_uniform", pcg64_uniform, METH_VARARGS, "Give NumPy's uniform floats, deferred."},
    {"_call_and_wait", (PyCFunction)(void (*)(void))call_and_wait, METH_FASTCALL,
     "Call a function, on the given stream if the current one is busy, and wait for its launches.\n"
     "Pending values stay pending. Return its result, and whether it ran on the given stream."},
    {0},
};

int
cg_py_init_random(PyObject *module)
{
    PyObject *type = PyType_FromSpec(&spec);
    const int result = type ? PyModule_AddType(module, (PyTypeObject *)type) : -1;

    Py_XDECREF(type);
    if (result < 0 || (bits_name = PyUnicode_InternFromString("_bits")) == NULL ||
        (counter_name = PyUnicode_InternFromString("_counter")) == NULL ||
        (module_name = PyUnicode_InternFromString("__name__")) == NULL ||
        PyModule_AddFunctions(module, functions) < 0)
        return -1;
    return PyModule_AddIntConstant(module, "_POSITION_BITS", CG_POSITION_BITS);
}
