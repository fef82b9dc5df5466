/* A library's recurrent networks. cgpuarray/nn/_library_recurrent.py sees to it that the arrays
 * are as it described them. */
#include "python/array/ndarray.h"

#include "base/rnn.h"
#include "base/stats.h"
#include "fuse/fuse.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

static const char capsule_name[] = "cgpuarray.rnn";

typedef struct network {
    cg_device *device;
    cg_rnn_plan *plan;
    bool has_run[2]; /* Forward, and backward. */
} network;

static void
close_network(PyObject *capsule)
{
    network *n = PyCapsule_GetPointer(capsule, capsule_name);

    if (n->plan != NULL)
        n->device->backend->rnn->close(n->plan);
    PyMem_Free(n);
}

static cg_status
open_network(network *n, const cg_rnn *rnn, const int32_t *lengths, cg_rnn_sizes *sizes)
{
    cg_stream *stream;

    if (n->device->backend->rnn == NULL)
        return cg_fail(CG_ERR_DEVICE, "cuDNN needs a GPU, but the weights are on %s",
                       n->device->label);
    CG_TRY(n->device->backend->require(n->device, CG_LIBRARY_DNN));
    CG_TRY(cg_stream_on(n->device, &stream));
    cg_make_headroom(n->device);
    return cg_blame_memory(n->device, n->device->backend->rnn->open(n->device, stream->handle, rnn,
                                                                    lengths, &n->plan, sizes));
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

    network *n = PyMem_Calloc(1, sizeof *n);
    PyObject *capsule = n ? PyCapsule_New(n, capsule_name, close_network) : PyErr_NoMemory();
    if (capsule == NULL) {
        PyMem_Free(n);
        return NULL;
    }
    n->device = cg_py_device_of(like);
    if (cg_py_check(open_network(n, &rnn, (const int32_t *)lengths, &sizes)) < 0) {
        Py_DECREF(capsule);
        return NULL;
    }
    return Py_BuildValue("(Nnnn)", capsule, (Py_ssize_t)sizes.weights, (Py_ssize_t)sizes.workspace,
                         (Py_ssize_t)sizes.reserve);
}

static network *
find_network(PyObject *capsule, cg_stream **stream)
{
    network *n = PyCapsule_GetPointer(capsule, capsule_name);

    return n == NULL || cg_py_check(cg_stream_on(n->device, stream)) < 0 ? NULL : n;
}

static PyObject *
rnn_locate(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *capsule;
    cg_stream *stream;
    int64_t at[2];
    int unit, part;
    network *n;

    if (!PyArg_ParseTuple(args, "Oii", &capsule, &unit, &part) ||
        (n = find_network(capsule, &stream)) == NULL ||
        cg_py_check(n->device->backend->rnn->locate(n->plan, stream->handle, unit, part, at)) < 0)
        return NULL;
    return Py_BuildValue("(LL)", (long long)at[0], (long long)at[1]);
}

static cg_status
run(network *n, cg_stream *stream, PyObject *const *given, int count)
{
    const bool backward = count == CG_RNN_ARRAYS;
    const int first_written = backward ? CG_RNN_RESERVE : CG_RNN_Y;
    cg_array arrays[CG_RNN_ARRAYS];
    cg_claim claims[CG_RNN_ARRAYS];
    void *data[CG_RNN_ARRAYS] = {0};
    int claimed = 0;

    for (int i = 0; i < count; i++)
        if (cg_py_is_array(given[i]))
            claims[claimed++] = (cg_claim){.array = cg_py_borrow(given[i], &arrays[i]),
                                           .writes = i >= first_written && i != CG_RNN_DY};
    CG_TRY(cg_fuse_claim(stream, claims, claimed));
    for (int i = 0, next = 0; i < count; i++)
        if (cg_py_is_array(given[i]))
            data[i] = claims[next++].data;
    /* A first pass loads code, and the backward one cannot be repeated. */
    if (!n->has_run[backward])
        cg_make_headroom(n->device);
    cg_status status;
    CG_TRACE(status, CG_SPAN_LAUNCH, "recurrent", stream, 0,
             n->device->backend->rnn->run(n->plan, stream->handle, backward, data));
    cg_stats.launches += status == CG_OK;
    n->has_run[backward] = status == CG_OK;
    cg_fuse_unclaim(claims, claimed);
    return cg_blame_memory(n->device, status);
}

static PyObject *
rnn_run(PyObject *self CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs)
{
    cg_stream *stream;

    if (nargs != 1 + CG_RNN_FORWARD_ARRAYS && nargs != 1 + CG_RNN_ARRAYS)
        return PyErr_Format(PyExc_TypeError, "malformed call of a recurrent network");
    network *n = find_network(args[0], &stream);
    return n == NULL ? NULL : cg_py_none(run(n, stream, args + 1, (int)nargs - 1));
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
