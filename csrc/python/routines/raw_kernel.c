/* What cgpuarray/_custom/raw_kernel.py and _nvrtc.py need of the compiler, the disk cache and the
 * driver. */
#include "python/interop/exchange.h"

#include "base/stats.h"
#include "cuda/module.h"
#include "exec/fuse.h"
#include "jit/disk.h"
#include "jit/sources.h"
#include "python/args.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

/* The texts of a tuple of str, which they last as long as. Free the list with PyMem_Free. */
static const char **
texts_of(PyObject *tuple)
{
    const char **texts = PyMem_New(const char *, PyTuple_GET_SIZE(tuple) + 1);

    if (texts == NULL)
        return (const char **)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        if ((texts[i] = PyUnicode_AsUTF8(PyTuple_GET_ITEM(tuple, i))) == NULL) {
            PyMem_Free(texts);
            return NULL;
        }
    }
    return texts;
}

/* Frees `text`. */
static PyObject *
take_bytes(cg_text *text)
{
    PyObject *bytes = PyBytes_FromStringAndSize(text->data, (Py_ssize_t)text->length);

    cg_text_free(text);
    return bytes;
}

static PyObject *
compile_unit(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *options, *names, *result = NULL;
    cg_cuda_unit unit = {0};
    cg_cuda_build build = {0};

    if (!PyArg_ParseTuple(args, "sO!O!i", &unit.source, &PyTuple_Type, &options, &PyTuple_Type,
                          &names, &unit.capability))
        return NULL;
    unit.option_count = (int)PyTuple_GET_SIZE(options);
    unit.name_count = (int)PyTuple_GET_SIZE(names);
    if ((unit.options = texts_of(options)) != NULL && (unit.names = texts_of(names)) != NULL) {
        cg_status status;

        CG_TRACE(status, CG_SPAN_COMPILE, "RawModule", NULL, 0,
                 cg_cuda_compile_unit(&unit, &build));
        cg_stats.compiles++;
        result = Py_BuildValue("NNNNN", PyBool_FromLong(!build.refused), take_bytes(&build.cubin),
                               take_bytes(&build.ptx), take_bytes(&build.log),
                               take_bytes(&build.symbols));
        if (result != NULL && status != CG_OK)
            Py_SETREF(result, cg_py_raise(status));
    }
    PyMem_Free((void *)unit.options);
    PyMem_Free((void *)unit.names);
    return result;
}

static PyObject *
expand_source(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    const char *source = PyUnicode_AsUTF8(object);
    PyObject *result = NULL;
    cg_text expanded = {0};

    if (source != NULL && cg_py_check(cg_source_expand(source, &expanded)) == 0)
        result = PyUnicode_FromString(expanded.data);
    cg_text_free(&expanded);
    return result;
}

static PyObject *
disk_cache(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    const char *key;
    char *entry = NULL;
    Py_ssize_t key_bytes, entry_bytes = 0;
    cg_text found = {0};

    if (!PyArg_ParseTuple(args, "y#|y#", &key, &key_bytes, &entry, &entry_bytes))
        return NULL;
    const cg_digest name = cg_digest_of(key, (size_t)key_bytes);
    if (entry != NULL)
        cg_disk_write(&name, &(cg_text){.data = entry, .length = (size_t)entry_bytes});
    else if (cg_disk_read(&name, &found))
        return take_bytes(&found);
    Py_RETURN_NONE;
}

/* These converters take a GPU, and one of the driver's handles. */
static int
as_gpu(PyObject *label, void *device)
{
    if (!cg_py_device_converter(label, device))
        return 0;
    if ((*(cg_device **)device)->is_host)
        PyErr_SetString(PyExc_RuntimeError,
                        "RawKernel and RawModule need a GPU, and this is the cpu device; "
                        "ElementwiseKernel runs on both");
    return !PyErr_Occurred();
}

static int
as_pointer(PyObject *number, void *pointer)
{
    return (*(void **)pointer = PyLong_AsVoidPtr(number)) != NULL || !PyErr_Occurred();
}

static PyObject *
capability(PyObject *self CG_PY_UNUSED, PyObject *label)
{
    cg_device *device;

    return as_gpu(label, &device) ? PyLong_FromLong(device->capability) : NULL;
}

static PyObject *
module_load(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_device *device;
    PyObject *image;
    void *module;

    if (!PyArg_ParseTuple(args, "O&S", as_gpu, &device, &image))
        return NULL;
    cg_make_headroom(device);
    if (cg_py_check(cg_cuda_module_load(device, PyBytes_AS_STRING(image), &module)) < 0)
        return NULL;
    return PyLong_FromVoidPtr(module);
}

static PyObject *
module_function(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_device *device;
    void *module, *function;
    const char *name;

    if (!PyArg_ParseTuple(args, "O&O&s", as_gpu, &device, as_pointer, &module, &name) ||
        cg_py_check(cg_cuda_module_function(device, module, name, &function)) < 0)
        return NULL;
    return PyLong_FromVoidPtr(function);
}

static PyObject *
module_global(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_device *device;
    void *module, *address;
    const char *name;
    size_t bytes;

    if (!PyArg_ParseTuple(args, "O&O&s", as_gpu, &device, as_pointer, &module, &name) ||
        cg_py_check(cg_cuda_module_global(device, module, name, &address, &bytes)) < 0)
        return NULL;
    return Py_BuildValue("Nn", PyLong_FromVoidPtr(address), (Py_ssize_t)bytes);
}

static PyObject *
parameter_bytes(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_device *device;
    void *function;
    Py_ssize_t index;
    size_t bytes;

    if (!PyArg_ParseTuple(args, "O&O&n", as_gpu, &device, as_pointer, &function, &index) ||
        cg_py_check(cg_cuda_parameter_bytes(device, function, (size_t)index, &bytes)) < 0)
        return NULL;
    return PyLong_FromSize_t(bytes);
}

static PyObject *
function_attribute(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_device *device;
    void *function;
    int attribute, value = 0;

    if (!PyArg_ParseTuple(args, "O&O&i|i", as_gpu, &device, as_pointer, &function, &attribute,
                          &value) ||
        cg_py_check(cg_cuda_function_attribute(device, function, attribute,
                                               PyTuple_GET_SIZE(args) > 3, &value)) < 0)
        return NULL;
    return PyLong_FromLong(value);
}

static int
parse_extent(PyObject *object, const char *what, const int64_t *limits, unsigned *extent)
{
    cg_py_shape shape;

    if (cg_py_parse_shape(object, &shape) < 0)
        return -1;
    bool fits = shape.ndim >= 1 && shape.ndim <= 3;
    for (int d = 0; d < 3; d++) {
        const int64_t length = d < shape.ndim ? shape.lengths[d] : 1;

        fits &= length >= 0 && length <= limits[d];
        extent[d] = (unsigned)length;
    }
    if (fits)
        return 0;
    PyErr_Format(PyExc_ValueError, "a %s has 1 to 3 lengths, of at most %s, and cannot be %R", what,
                 cg_shape_text(3, limits).text, object);
    return -1;
}

/* `arguments` holds device arrays, and bytes for the other parameters. */
static cg_status
launch_with(cg_device *device, void *function, const cg_cuda_shape *shape, PyObject *arguments)
{
    const size_t count = (size_t)PyTuple_GET_SIZE(arguments);
    cg_array *arrays = malloc(count * (sizeof(cg_array) + sizeof(cg_claim) + sizeof(void *)) + 1);
    cg_stream *stream;
    int claimed = 0;

    if (arrays == NULL)
        return cg_fail_host_memory();
    cg_claim *claims = (cg_claim *)(arrays + count);
    void **values = (void **)(claims + count);
    for (size_t i = 0; i < count; i++) {
        PyObject *argument = PyTuple_GET_ITEM(arguments, i);

        if (PyBytes_Check(argument)) {
            values[i] = PyBytes_AS_STRING(argument);
            continue;
        }
        claims[claimed] = (cg_claim){.array = cg_py_borrow(argument, &arrays[i]), .writes = true};
        values[i] = &claims[claimed++].data;
    }
    cg_status status = cg_stream_on(device, &stream);
    if (status == CG_OK)
        status = cg_fuse_claim(stream, claims, claimed);
    if (status == CG_OK) {
        CG_TRACE(status, CG_SPAN_LAUNCH, "RawKernel", stream, 0,
                 cg_cuda_launch(device, stream->handle, function, shape, values));
        cg_stats.launches += status == CG_OK;
        cg_fuse_unclaim(claims, claimed);
    }
    free(arrays);
    return status;
}

static PyObject *
launch_raw(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    static const int64_t most_blocks[] = {INT32_MAX, 65535, 65535},
                         most_threads[] = {1024, 1024, 64};
    PyObject *grid, *block, *arguments;
    int shared, cooperative;
    cg_cuda_shape shape;
    cg_device *device;
    void *function;

    if (!PyArg_ParseTuple(args, "O&O&OOipO!", as_gpu, &device, as_pointer, &function, &grid, &block,
                          &shared, &cooperative, &PyTuple_Type, &arguments) ||
        parse_extent(grid, "grid", most_blocks, shape.grid) < 0 ||
        parse_extent(block, "block", most_threads, shape.block) < 0)
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(arguments); i++) {
        PyObject *argument = PyTuple_GET_ITEM(arguments, i);

        if (!PyBytes_Check(argument) && !cg_py_is_array(argument))
            return PyErr_Format(PyExc_TypeError, "cannot pass %R to a kernel", argument);
    }
    if (shape.grid[0] == 0 || shape.grid[1] == 0 || shape.grid[2] == 0)
        Py_RETURN_NONE;
    shape.shared_bytes = (unsigned)shared;
    shape.cooperative = cooperative;
    return cg_py_none(launch_with(device, function, &shape, arguments));
}

static PyMethodDef functions[] = {
    {"_compile_unit", compile_unit, METH_VARARGS, "Compile CUDA source with NVRTC."},
    {"_expand_source", expand_source, METH_O, "Put in the built-in files that a source includes."},
    {"_disk_cache", disk_cache, METH_VARARGS, "Read or write an entry of the kernel cache."},
    {"_capability", capability, METH_O, "Return a GPU's compute capability, as 90."},
    {"_module_load", module_load, METH_VARARGS, "Load a binary or PTX on a GPU."},
    {"_module_function", module_function, METH_VARARGS, "Find a kernel in a module."},
    {"_module_global", module_global, METH_VARARGS, "Find a variable in a module."},
    {"_parameter_bytes", parameter_bytes, METH_VARARGS, "Return the size of a parameter."},
    {"_function_attribute", function_attribute, METH_VARARGS, "Read or set a kernel's attribute."},
    {"_launch_raw", launch_raw, METH_VARARGS, "Launch a kernel from a module."},
    {0},
};

int
cg_py_init_raw_kernel(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
