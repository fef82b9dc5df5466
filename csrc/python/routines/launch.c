/* Launches a kernel of ours whose plan is made by cgpuarray/_runtime/planned_kernel.py. Nothing
 * checks that the plan stays inside the arrays, so these functions are private. */
#include "python/array/ndarray.h"

#include "exec/fuse.h"
#include "jit/kernel.h"
#include "jit/sources.h"
#include "launch/launch.h"

enum { MOST_ARRAYS = 12, MOST_PARAM_BYTES = 2048 };

typedef struct request {
    const char *file, *entry, *defines;
    cg_grid grid;
    int count, claimed;
    int slots[MOST_ARRAYS]; /* Which parameter each claim fills. */
    cg_array arrays[MOST_ARRAYS];
    cg_claim claims[MOST_ARRAYS];
    void *params[MOST_PARAM_BYTES / sizeof(void *)];
} request;

static int
add_arrays(request *r, PyObject *arrays, bool writes)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(arrays); i++) {
        PyObject *array = PyTuple_GET_ITEM(arrays, i);

        if (r->count == MOST_ARRAYS || (array != Py_None && !cg_py_is_array(array))) {
            PyErr_Format(PyExc_TypeError, "a kernel takes up to %d arrays or None", MOST_ARRAYS);
            return -1;
        }
        r->params[r->count] = NULL;
        if (array != Py_None) {
            r->claims[r->claimed] =
                (cg_claim){.array = cg_py_borrow(array, &r->arrays[r->claimed]), .writes = writes};
            r->slots[r->claimed++] = r->count;
        }
        r->count++;
    }
    return 0;
}

static cg_status
run(request *r, size_t bytes)
{
    cg_device *device = r->arrays[0].storage->device;
    const cg_kernel *kernel;
    cg_stream *stream;

    /* Its defines follow from the user's sizes, so the compiler might refuse it. */
    CG_TRY(cg_kernel_from_file(device, r->file, r->entry, r->defines, false, &kernel));
    CG_TRY(cg_stream_on(device, &stream));
    CG_TRY(cg_fuse_claim_to_queue(stream, r->claims, r->claimed));
    for (int i = 0; i < r->claimed; i++)
        r->params[r->slots[i]] = r->claims[i].data;
    const cg_status status = cg_kernel_launch(kernel, stream, r->grid, r->params, bytes);
    cg_fuse_unclaim(r->claims, r->claimed);
    return status;
}

static PyObject *
launch(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *reads, *writes;
    const char *words;
    Py_ssize_t bytes;
    int blocks, threads;
    request r;

    r.count = r.claimed = 0;
    if (!PyArg_ParseTuple(args, "(sssiiy#)O!O!", &r.file, &r.entry, &r.defines, &blocks, &threads,
                          &words, &bytes, &PyTuple_Type, &reads, &PyTuple_Type, &writes) ||
        add_arrays(&r, reads, false) < 0 || add_arrays(&r, writes, true) < 0)
        return NULL;

    const size_t addresses = (size_t)r.count * sizeof(void *);
    if (r.claimed == 0 || blocks < 1 || addresses + (size_t)bytes > sizeof r.params)
        return PyErr_Format(PyExc_ValueError, "malformed launch of %s", r.entry);
    memcpy(r.params + r.count, words, (size_t)bytes);
    r.grid = (cg_grid){(uint32_t)blocks, (uint32_t)threads};
    return cg_py_none(run(&r, addresses + (size_t)bytes));
}

static PyObject *
placement(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    if (!cg_py_is_array(object))
        return PyErr_Format(PyExc_TypeError, "expected a device array");

    const cg_array *array = &((cg_ndarray *)object)->array;
    return Py_BuildValue("(iiLO)", cg_array_alignment(array), array->storage->device->processors,
                         (long long)cg_wide_threshold,
                         array->storage->device->is_host ? Py_True : Py_False);
}

static PyObject *
device_source(PyObject *self CG_PY_UNUSED, PyObject *path)
{
    const char *wanted = PyUnicode_AsUTF8(path);

    if (wanted == NULL)
        return NULL;
    for (const cg_source_file *file = cg_source_files; file->path != NULL; file++) {
        if (strcmp(file->path, wanted) == 0)
            return PyUnicode_FromString(file->text);
    }
    return PyErr_Format(PyExc_ValueError, "%s is not built into cgpuarray", wanted);
}

static PyMethodDef functions[] = {
    {"_device_source", device_source, METH_O, "Return the text of a file of device code."},
    {"_launch", launch, METH_VARARGS,
     "Launch a planned kernel on arrays that it reads and writes."},
    {"_whereabouts", placement, METH_O, "Return what a plan needs to know of where an array lies."},
    {0},
};

int
cg_py_init_launch(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
