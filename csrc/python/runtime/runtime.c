/* Control over evaluation, and facts about the machine. */
#include "python/array/ndarray.h"

#include "base/deterministic.h"
#include "base/stats.h"
#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "exec/fuse.h"
#include "expr/value.h"
#include "jit/disk.h"
#include "jit/sources.h"
#include "launch/launch.h"
#include "ops/fourier/recorded_fft.h"
#include "ops/verdicts.h"
#include "runtime/device.h"
#include "runtime/queue.h"

#define NO_ARGUMENTS PyObject *self CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED

#define AS_FORMAT(name) "sL"
#define AS_ITEM(name) , #name, (long long)cg_stats.name

static PyObject *
stats(NO_ARGUMENTS)
{
    return Py_BuildValue("{" CG_STATS(AS_FORMAT) "}" CG_STATS(AS_ITEM));
}

static PyObject *
evaluate(PyObject *self CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs)
{
    for (Py_ssize_t i = 0; i < nargs; i++) {
        if (!cg_py_is_array(args[i]))
            return PyErr_Format(PyExc_TypeError, "evaluate() takes device arrays, not %s",
                                Py_TYPE(args[i])->tp_name);
        if (cg_py_check(cg_fuse_evaluate(((cg_ndarray *)args[i])->array.storage)) < 0)
            return NULL;
    }
    for (Py_ssize_t i = 0; i < nargs && (cg_busy_queues > 0 || cg_losses > 0); i++) {
        cg_buffer *buffer = ((cg_ndarray *)args[i])->array.storage->value->buffer;

        if (buffer != NULL && cg_py_check(cg_buffer_flush(buffer)) < 0)
            return NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *
synchronize(NO_ARGUMENTS)
{
    const cg_status status = cg_fuse_synchronize();

    return cg_py_none(status == CG_OK ? cg_raise_unheard(NULL) : status);
}

static PyObject *
fusion_enabled(NO_ARGUMENTS)
{
    return PyBool_FromLong(cg_fusion_enabled());
}

static PyObject *
set_fusion(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    const int enabled = PyObject_IsTrue(object);

    if (enabled < 0)
        return NULL;
    cg_fusion_enable(enabled);
    Py_RETURN_NONE;
}

static PyObject *
is_deterministic(NO_ARGUMENTS)
{
    return PyBool_FromLong(cg_is_deterministic());
}

static PyObject *
set_deterministic(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    const int enabled = PyObject_IsTrue(object);

    if (enabled < 0)
        return NULL;
    cg_set_deterministic(enabled);
    Py_RETURN_NONE;
}

static PyObject *
driver_version(NO_ARGUMENTS)
{
    int version;

    return cg_py_check(cg_cuda_driver_version(&version)) < 0 ? NULL : PyLong_FromLong(version);
}

static PyObject *
describe_gpu(int ordinal)
{
    cg_device gpu;

    if (cg_py_check(cg_cuda_describe(ordinal, &gpu)) < 0)
        return NULL;
    return Py_BuildValue("{sssssisK}", "label", gpu.label, "name", gpu.name, "capability",
                         gpu.capability, "total_bytes", (unsigned long long)gpu.total_bytes);
}

static PyObject *
gpus(NO_ARGUMENTS)
{
    int count;
    PyObject *list = cg_py_check(cg_cuda_count(&count)) < 0 ? NULL : PyList_New(count);

    for (int i = 0; list != NULL && i < count; i++) {
        PyObject *gpu = describe_gpu(i);

        if (gpu == NULL)
            Py_CLEAR(list);
        else
            PyList_SET_ITEM(list, i, gpu);
    }
    return list;
}

/* Frees `text`, which a function that returned `status` has filled in. */
static PyObject *
take_text(cg_status status, cg_text *text, PyObject *(*make)(const char *, Py_ssize_t))
{
    PyObject *result = status != CG_OK ? cg_py_raise(status)
                       : text->failed  ? PyErr_NoMemory()
                                       : make(text->data ? text->data : "", text->length);

    cg_text_free(text);
    return result;
}

static PyObject *
host_compiler(NO_ARGUMENTS)
{
    cg_text path = {0};

    return take_text(cg_cpu_compiler(&path), &path, PyUnicode_DecodeFSDefaultAndSize);
}

static PyObject *
cache_dir(NO_ARGUMENTS)
{
    const char *path = cg_cache_dir();

    return path ? PyUnicode_DecodeFSDefault(path) : Py_NewRef(Py_None);
}

static PyObject *
device_label(NO_ARGUMENTS)
{
    cg_device *device;

    return cg_py_check(cg_device_current(&device)) < 0 ? NULL : PyUnicode_FromString(device->label);
}

static PyObject *
cross_compile(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_text expanded = {0}, image = {0};
    const char *source;
    cg_status status;
    int capability;

    if (!PyArg_ParseTuple(args, "si:_cross_compile", &source, &capability))
        return NULL;
    status = cg_source_expand(source, &expanded);
    if (status == CG_OK)
        status = cg_cuda_cross_compile(expanded.data ? expanded.data : "", capability, &image);
    cg_text_free(&expanded);
    return take_text(status, &image, PyBytes_FromStringAndSize);
}

static PyObject *
exchange(int64_t *setting, PyObject *object)
{
    const int64_t fresh = PyLong_AsLongLong(object), old = *setting;

    if (fresh == -1 && PyErr_Occurred())
        return NULL;
    *setting = fresh;
    return PyLong_FromLongLong(old);
}

static PyObject *
set_wide_threshold(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    return exchange(&cg_wide_threshold, object);
}

static PyObject *
set_small_bytes(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    return exchange(&cg_small_bytes, object);
}

static PyObject *
set_most_recorded_points(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    return exchange(&cg_most_recorded_points, object);
}

static PyObject *
set_large_transforms(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    return exchange(&cg_large_transforms, object);
}

static PyObject *
set_most_kernels(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    return exchange(&cg_most_batched_kernels, object);
}

static PyMethodDef functions[] = {
    {"stats", stats, METH_NOARGS,
     "stats()\n--\n\nReturn the counters of launches, compiles and bytes, summed over devices."},
    {"evaluate", (PyCFunction)(void (*)(void))evaluate, METH_FASTCALL,
     "evaluate(*arrays)\n--\n\nLaunch the work that these arrays still need, without waiting."},
    {"synchronize", synchronize, METH_NOARGS,
     "synchronize()\n--\n\nLaunch all deferred work whose results are still held, and wait."},
    {"_fusion_enabled", fusion_enabled, METH_NOARGS, "Tell whether this thread defers work."},
    {"_set_fusion", set_fusion, METH_O, "Choose whether this thread defers work."},
    {"_is_deterministic", is_deterministic, METH_NOARGS, "Whether runs must repeat exactly."},
    {"_set_deterministic", set_deterministic, METH_O, "Say whether runs must repeat exactly."},
    {"_driver_version", driver_version, METH_NOARGS, "Return the driver's CUDA version."},
    {"_gpus", gpus, METH_NOARGS, "Describe each GPU, and open none."},
    {"_host_compiler", host_compiler, METH_NOARGS, "Return the path of the cpu device's compiler."},
    {"_cache_dir", cache_dir, METH_NOARGS, "Return the directory of the kernel cache."},
    {"_device_label", device_label, METH_NOARGS, "Return the label of this thread's device."},
    {"_cross_compile", cross_compile, METH_VARARGS, "Compile a source with NVRTC, without a GPU."},
    {"_set_small_bytes", set_small_bytes, METH_O,
     "Set the size that fusion's cost rules take for small, and return the old one."},
    {"_set_most_kernels", set_most_kernels, METH_O,
     "Set how many fused kernels may stay loaded, and return the old number."},
    {"_set_most_recorded_points", set_most_recorded_points, METH_O,
     "Set the size above which the library takes a Fourier transform, and return the old one."},
    {"_set_large_transforms", set_large_transforms, METH_O,
     "Set where large Fourier transforms are recorded, and return the old setting."},
    {"_set_wide_threshold", set_wide_threshold, METH_O,
     "Set the size from which kernels use 64-bit indices, and return the old one."},
    {0},
};

int
cg_py_init_runtime(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
