/* A library's recurrent networks. cgpuarray/nn/_library_recurrent.py sees to it that the arrays
 * are as it described them. */
#include "python/array/ndarray.h"

#include "ops/nn/rnn.h"

static const char capsule_name[] = "cgpuarray.rnn";

static void
close_network(PyObject *capsule)
{
    cg_rnn_network *n = PyCapsule_GetPointer(capsule, capsule_name);

    if (n->plan != NULL)
        n->device->backend->rnn->close(n->plan);
    PyMem_Free(n);
}

static PyObject *
rnn_open(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    const char *packed, *lengths;
    Py_ssize_t bytes, length_bytes;
    cg_rnn_sizes sizes;
    PyObject *like;
    cg_rnn rnn;

    if (!PyArg_ParseTuple(args, "O!y#y#", cg_py_array_type, &like, &packed, &bytes, &lengths,
                          &length_bytes))
        return NULL;
    if (bytes == sizeof rnn)
        memcpy(&rnn, packed, sizeof rnn);
    if (bytes != sizeof rnn || length_bytes != rnn.batch * (Py_ssize_t)sizeof(int32_t))
        return PyErr_Format(PyExc_ValueError, "malformed recurrent network");

    cg_rnn_network *n = PyMem_Calloc(1, sizeof *n);
    PyObject *capsule = n ? PyCapsule_New(n, capsule_name, close_network) : PyErr_NoMemory();
    if (capsule == NULL) {
        PyMem_Free(n);
        return NULL;
    }
    n->device = cg_py_device_of(like);
    if (cg_py_check(cg_rnn_open(n, &rnn, (const int32_t *)lengths, &sizes)) < 0) {
        Py_DECREF(capsule);
        return NULL;
    }
    return Py_BuildValue("(Nnnn)", capsule, (Py_ssize_t)sizes.weights, (Py_ssize_t)sizes.workspace,
                         (Py_ssize_t)sizes.reserve);
}

static cg_rnn_network *
find_network(PyObject *capsule, cg_stream **stream)
{
    cg_rnn_network *n = PyCapsule_GetPointer(capsule, capsule_name);

    return n == NULL || cg_py_check(cg_stream_on(n->device, stream)) < 0 ? NULL : n;
}

static PyObject *
rnn_locate(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *capsule;
    cg_stream *stream;
    int64_t at[2];
    int unit, part;
    cg_rnn_network *n;

    if (!PyArg_ParseTuple(args, "Oii", &capsule, &unit, &part) ||
        (n = find_network(capsule, &stream)) == NULL ||
        cg_py_check(n->device->backend->rnn->locate(n->plan, stream->handle, unit, part, at)) < 0)
        return NULL;
    return Py_BuildValue("(LL)", (long long)at[0], (long long)at[1]);
}

static PyObject *
rnn_run(PyObject *self CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs)
{
    cg_stream *stream;

    if (nargs != 1 + CG_RNN_FORWARD_ARRAYS && nargs != 1 + CG_RNN_ARRAYS)
        return PyErr_Format(PyExc_TypeError, "malformed call of a recurrent network");
    cg_rnn_network *n = find_network(args[0], &stream);
    if (n == NULL)
        return NULL;
    cg_array views[CG_RNN_ARRAYS];
    const cg_array *arrays[CG_RNN_ARRAYS];
    for (Py_ssize_t i = 0; i < nargs - 1; i++)
        arrays[i] = cg_py_is_array(args[i + 1]) ? cg_py_borrow(args[i + 1], &views[i]) : NULL;
    return cg_py_none(cg_rnn_run(n, stream, arrays, (int)nargs - 1));
}

static PyMethodDef functions[] = {
    {"_rnn_open", rnn_open, METH_VARARGS, "Describe a recurrent network to the library."},
    {"_rnn_locate", rnn_locate, METH_VARARGS, "Ask where the library keeps a matrix and its bias."},
    {"_rnn_run", (PyCFunction)(void (*)(void))rnn_run, METH_FASTCALL,
     "Queue the forward or the backward pass."},
    {0},
};

int
cg_py_init_rnn(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
