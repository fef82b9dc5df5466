/* A library's convolution engines. cgpuarray/nn/_library_conv.py chooses among them, and sees to it
 * that the arrays are as it described them. */
#include "python/array/ndarray.h"

#include "base/conv.h"
#include "base/deterministic.h"
#include "base/stats.h"
#include "fuse/fuse.h"
#include "ops/workspace.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

static const char capsule_name[] = "cgpuarray.conv";

typedef struct problem {
    cg_device *device;
    cg_conv_engines *engines;
    int count, written;
} problem;

static void
close_problem(PyObject *capsule)
{
    problem *p = PyCapsule_GetPointer(capsule, capsule_name);

    if (p->engines != NULL)
        p->device->backend->conv->close(p->engines);
    PyMem_Free(p);
}

static cg_status
require_library(cg_device *device)
{
    if (device->backend->conv == NULL)
        return cg_fail(CG_ERR_DEVICE, "cuDNN needs a GPU, but the arrays are on %s", device->label);
    return device->backend->require(device, CG_LIBRARY_DNN);
}

static PyObject *
require_cudnn(PyObject *self CG_PY_UNUSED, PyObject *like)
{
    if (!cg_py_is_array(like))
        return PyErr_Format(PyExc_TypeError, "expected a device array");
    return cg_py_none(require_library(cg_py_device_of(like)));
}

static cg_status
open_problem(problem *p, const cg_conv *conv)
{
    cg_stream *stream;

    p->written = (int)conv->written;
    CG_TRY(require_library(p->device));
    CG_TRY(cg_stream_on(p->device, &stream));
    /* An engine that cannot load its code is passed over with no error. */
    cg_make_headroom(p->device);
    return cg_blame_memory(p->device, p->device->backend->conv->open(p->device, stream->handle,
                                                                     conv, &p->engines, &p->count));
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

    problem *p = PyMem_Calloc(1, sizeof *p);
    PyObject *capsule = p ? PyCapsule_New(p, capsule_name, close_problem) : PyErr_NoMemory();
    if (capsule == NULL) {
        PyMem_Free(p);
        return NULL;
    }
    p->device = cg_py_device_of(like);
    PyObject *traits =
        cg_py_check(open_problem(p, &conv)) < 0 ? NULL : PyBytes_FromStringAndSize(NULL, p->count);
    for (int i = 0; traits != NULL && i < p->count; i++)
        PyBytes_AS_STRING(traits)[i] = (char)p->device->backend->conv->traits(p->engines, i);
    return Py_BuildValue("(NN)", capsule, traits);
}

static problem *
find_problem(PyObject *capsule, int index, cg_stream **stream)
{
    problem *p = PyCapsule_GetPointer(capsule, capsule_name);

    if (p != NULL && (index < 0 || index >= p->count))
        return (problem *)PyErr_Format(PyExc_IndexError, "there is no engine %d", index);
    return p == NULL || cg_py_check(cg_stream_on(p->device, stream)) < 0 ? NULL : p;
}

static PyObject *
conv_prepare(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *capsule;
    cg_stream *stream = NULL;
    int64_t workspace;
    problem *p;
    int index;

    if (!PyArg_ParseTuple(args, "Oi", &capsule, &index) ||
        (p = find_problem(capsule, index, &stream)) == NULL ||
        cg_py_check(
            p->device->backend->conv->prepare(p->engines, stream->handle, index, &workspace)) < 0)
        return NULL;
    return PyLong_FromLongLong(workspace);
}

static cg_status
queue(const problem *p, cg_stream *stream, int index, void *const *data)
{
    cg_status status;

    CG_TRACE(status, CG_SPAN_LAUNCH, "convolution", stream, 0,
             p->device->backend->conv->run(p->engines, stream->handle, index, data));
    return status;
}

static cg_status
run(const problem *p, cg_stream *stream, int index, size_t workspace, PyObject *const *tensors)
{
    cg_array arrays[CG_CONV_TENSORS];
    cg_claim claims[CG_CONV_TENSORS];
    void *data[CG_CONV_TENSORS + 1];
    cg_workspace scratch = cg_workspace_open(stream);

    for (int t = 0; t < CG_CONV_TENSORS; t++)
        claims[t] =
            (cg_claim){.array = cg_py_borrow(tensors[t], &arrays[t]), .writes = t == p->written};
    CG_TRY(cg_fuse_claim(stream, claims, CG_CONV_TENSORS));
    for (int t = 0; t < CG_CONV_TENSORS; t++)
        data[t] = claims[t].data;
    cg_status status = cg_workspace_allocate(&scratch.allocator, workspace, &data[CG_CONV_TENSORS]);
    if (status == CG_OK)
        CG_WITH_HEADROOM(status, p->device, queue(p, stream, index, data));
    cg_stats.launches += status == CG_OK;
    cg_workspace_release(&scratch);
    cg_fuse_unclaim(claims, CG_CONV_TENSORS);
    return status;
}

static PyObject *
conv_run(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *capsule, *tensors[CG_CONV_TENSORS];
    Py_ssize_t workspace;
    cg_stream *stream = NULL;
    problem *p;
    int index;

    if (!PyArg_ParseTuple(args, "OinO!O!O!", &capsule, &index, &workspace, cg_py_array_type,
                          &tensors[0], cg_py_array_type, &tensors[1], cg_py_array_type,
                          &tensors[2]) ||
        (p = find_problem(capsule, index, &stream)) == NULL)
        return NULL;
    return cg_py_none(run(p, stream, index, (size_t)workspace, tensors));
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
