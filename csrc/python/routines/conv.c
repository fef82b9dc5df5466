/* A library's convolution engines. cgpuarray/nn/_library_conv.py chooses among them, and sees to it
 * that the arrays are as it described them. */
#include "python/array/ndarray.h"

#include "base/deterministic.h"
#include "ops/nn/conv.h"

static const char capsule_name[] = "cgpuarray.conv";

static void
close_problem(PyObject *capsule)
{
    cg_conv_problem *p = PyCapsule_GetPointer(capsule, capsule_name);

    if (p->engines != NULL)
        p->device->backend->conv->close(p->engines);
    PyMem_Free(p);
}

static PyObject *
require_cudnn(PyObject *self CG_PY_UNUSED, PyObject *like)
{
    if (!cg_py_is_array(like))
        return PyErr_Format(PyExc_TypeError, "expected a device array");
    return cg_py_none(cg_conv_require(cg_py_device_of(like)));
}

static PyObject *
conv_engines(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    const char *packed;
    Py_ssize_t bytes;
    PyObject *like;
    cg_conv conv;

    if (!PyArg_ParseTuple(args, "O!y#", cg_py_array_type, &like, &packed, &bytes))
        return NULL;
    if (bytes != sizeof conv)
        return PyErr_Format(PyExc_ValueError, "malformed convolution");
    memcpy(&conv, packed, sizeof conv);

    cg_conv_problem *p = PyMem_Calloc(1, sizeof *p);
    PyObject *capsule = p ? PyCapsule_New(p, capsule_name, close_problem) : PyErr_NoMemory();
    if (capsule == NULL) {
        PyMem_Free(p);
        return NULL;
    }
    p->device = cg_py_device_of(like);
    PyObject *traits =
        cg_py_check(cg_conv_open(p, &conv)) < 0 ? NULL : PyBytes_FromStringAndSize(NULL, p->count);
    for (int i = 0; traits != NULL && i < p->count; i++)
        PyBytes_AS_STRING(traits)[i] = (char)p->device->backend->conv->traits(p->engines, i);
    return Py_BuildValue("(NN)", capsule, traits);
}

static cg_conv_problem *
find_problem(PyObject *capsule, int index, cg_stream **stream)
{
    cg_conv_problem *p = PyCapsule_GetPointer(capsule, capsule_name);

    if (p != NULL && (index < 0 || index >= p->count))
        return (cg_conv_problem *)PyErr_Format(PyExc_IndexError, "there is no engine %d", index);
    return p == NULL || cg_py_check(cg_stream_on(p->device, stream)) < 0 ? NULL : p;
}

static PyObject *
conv_prepare(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *capsule;
    cg_stream *stream = NULL;
    int64_t workspace;
    cg_conv_problem *p;
    int index;

    if (!PyArg_ParseTuple(args, "Oi", &capsule, &index) ||
        (p = find_problem(capsule, index, &stream)) == NULL ||
        cg_py_check(
            p->device->backend->conv->prepare(p->engines, stream->handle, index, &workspace)) < 0)
        return NULL;
    return PyLong_FromLongLong(workspace);
}

static PyObject *
conv_run(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *capsule, *tensors[CG_CONV_TENSORS];
    Py_ssize_t workspace;
    cg_stream *stream = NULL;
    cg_conv_problem *p;
    int index;

    if (!PyArg_ParseTuple(args, "OinO!O!O!", &capsule, &index, &workspace, cg_py_array_type,
                          &tensors[0], cg_py_array_type, &tensors[1], cg_py_array_type,
                          &tensors[2]) ||
        (p = find_problem(capsule, index, &stream)) == NULL)
        return NULL;
    cg_array arrays[CG_CONV_TENSORS];
    for (int t = 0; t < CG_CONV_TENSORS; t++)
        cg_py_borrow(tensors[t], &arrays[t]);
    return cg_py_none(cg_conv_run(p, stream, index, (size_t)workspace, arrays));
}

static PyObject *
conv_fingerprint(PyObject *self CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs)
{
    int64_t words[1 + 2 * (4 + 2 * CG_MAX_DIMS)], *next = words;

    *next++ = cg_is_deterministic();
    for (Py_ssize_t k = 0; k < 2; k++) {
        if (nargs != 2 || !cg_py_is_array(args[k]))
            Py_RETURN_NONE;
        const cg_array *array = &((cg_ndarray *)args[k])->array;
        *next++ = (int64_t)(intptr_t)array->storage->device;
        *next++ = cg_array_alignment(array);
        *next++ = array->layout.dtype;
        *next++ = array->layout.ndim;
        for (int d = 0; d < array->layout.ndim; d++) {
            *next++ = array->layout.shape[d];
            *next++ = array->layout.strides[d];
        }
    }
    return PyBytes_FromStringAndSize((const char *)words,
                                     (next - words) * (Py_ssize_t)sizeof *words);
}

static PyMethodDef functions[] = {
    {"_conv_fingerprint", (PyCFunction)(void (*)(void))conv_fingerprint, METH_FASTCALL,
     "Return all that a convolution's plan knows of two arrays, as bytes."},
    {"_require_cudnn", require_cudnn, METH_O, "Load cuDNN for the device of an array."},
    {"_conv_engines", conv_engines, METH_VARARGS, "Ask the library how it can do a convolution."},
    {"_conv_prepare", conv_prepare, METH_VARARGS,
     "Make an engine ready, and return its workspace."},
    {"_conv_run", conv_run, METH_VARARGS, "Queue a convolution on an engine that is ready."},
    {0},
};

int
cg_py_init_conv(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
