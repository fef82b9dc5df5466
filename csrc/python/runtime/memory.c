/* The memory pool's controls, and host memory for transfers. */
#include "python/runtime/memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/integers.h"
#include "cuda/cuda.h"
#include "python/array/convert.h"
#include "python/dtype.h"
#include "python/runtime/stream.h"
#include "runtime/pinned.h"
#include "runtime/pool.h"
#include "runtime/transfer.h"

enum {
    LEAST_RECYCLED_BYTES = 256 << 10,
    HUGE_PAGE = 2 << 20,
    MOST_SPARES = 8,
    MOST_SPARE_BYTES = 1 << 30,
    LEAST_RAM_PER_SPARE_BYTE = 16,
};

/* Blocks of malloc's that held downloads, oldest first. They are not pinned, since a forked child
 * must be able to read a result. NumPy allocates and frees arrays with the GIL. */
static void *spares[MOST_SPARES];
static int spare_count;
static size_t spare_bytes, most_spare_bytes;
static PyObject *recycler;

static void *
take_spare(int i)
{
    void *memory = spares[i];

    spare_bytes -= malloc_usable_size(memory);
    memmove(&spares[i], &spares[i + 1], (size_t)(--spare_count - i) * sizeof *spares);
    return memory;
}

static void
free_spares(void)
{
    while (spare_count > 0)
        free(take_spare(0));
}

static void *
recycler_malloc(void *context CG_PY_UNUSED, size_t bytes)
{
    void *memory;

    for (int i = spare_count - 1; i >= 0; i--) {
        const size_t size = malloc_usable_size(spares[i]);

        if (size >= bytes && size - bytes <= bytes / 4)
            return take_spare(i);
    }
    if (bytes < 2 * HUGE_PAGE)
        return malloc(bytes);
    if (posix_memalign(&memory, HUGE_PAGE, bytes) != 0)
        return NULL;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void *
recycler_calloc(void *context CG_PY_UNUSED, size_t count, size_t size)
{
    return calloc(count, size);
}

static void *
recycler_realloc(void *context CG_PY_UNUSED, void *memory, size_t bytes)
{
    return realloc(memory, bytes);
}

static void
recycler_free(void *context CG_PY_UNUSED, void *memory, size_t bytes CG_PY_UNUSED)
{
    const size_t size = malloc_usable_size(memory);

    if (size < LEAST_RECYCLED_BYTES || size > most_spare_bytes) {
        free(memory);
        return;
    }
    while (spare_count == MOST_SPARES || spare_bytes + size > most_spare_bytes)
        free(take_spare(0));
    spares[spare_count++] = memory;
    spare_bytes += size;
}

PyArrayObject *
cg_py_host_array(const cg_layout *layout)
{
    PyObject *usual, *ours, *type, *value, *traceback;
    PyArrayObject *host;

    if (cg_layout_bytes(layout) < LEAST_RECYCLED_BYTES)
        return cg_py_numpy_new(layout, NULL);
    /* Finding the descriptor may import a module, whose arrays are none of our business. */
    if (cg_py_descr(layout->dtype) == NULL || (usual = PyDataMem_SetHandler(recycler)) == NULL)
        return NULL;
    host = cg_py_numpy_new(layout, NULL);
    PyErr_Fetch(&type, &value, &traceback);
    if ((ours = PyDataMem_SetHandler(usual)) == NULL)
        Py_CLEAR(host);
    if (type != NULL)
        PyErr_Restore(type, value, traceback);
    Py_XDECREF(ours);
    Py_DECREF(usual);
    return host;
}

static const char pinned_name[] = "cgpuarray.pinned_memory";

static void
free_pinned(PyObject *capsule)
{
    if (Py_IsInitialized())
        cg_pinned_free(PyCapsule_GetPointer(capsule, pinned_name));
}

PyArrayObject *
cg_py_pinned_array(cg_device *device, const cg_layout *layout)
{
    PyArrayObject *host;
    cg_pinned *block;
    PyObject *owner;

    if (cg_py_check(cg_pinned_new(device, (size_t)cg_layout_bytes(layout), &block)) < 0)
        return NULL;
    if ((owner = PyCapsule_New(block, pinned_name, free_pinned)) == NULL) {
        cg_pinned_free(block);
        return NULL;
    }
    if ((host = cg_py_numpy_new(layout, block->data)) == NULL)
        Py_DECREF(owner);
    else if (PyArray_SetBaseObject(host, owner) < 0)
        Py_CLEAR(host);
    return host;
}

static PyObject *
empty_pinned(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyObject *shape, *dtype, *order;
    cg_device *device;
    cg_layout layout;

    if (!PyArg_ParseTuple(args, "OOO", &shape, &dtype, &order) ||
        cg_py_parse_layout(shape, dtype, order, CG_FLOAT64, &layout) < 0 ||
        cg_py_check(cg_device_current(&device)) < 0)
        return NULL;
    return (PyObject *)cg_py_pinned_array(device, &layout);
}

static PyObject *
pool_counts(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    cg_device *device;

    if (cg_py_check(cg_device_current(&device)) < 0)
        return NULL;
    cg_streams_collect(false);
    cg_buffer_collect();
    const cg_pool *pool = cg_pool_of(device);
    return Py_BuildValue("KKK", (unsigned long long)pool->used, (unsigned long long)pool->total,
                         (unsigned long long)pool->limit);
}

static PyObject *
set_pool_limit(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    const size_t limit = PyLong_AsSize_t(object);
    cg_device *device;

    if (PyErr_Occurred() || cg_py_check(cg_device_current(&device)) < 0)
        return NULL;
    cg_pool_of(device)->limit = limit;
    if (limit != 0 && cg_pool_of(device)->total > limit)
        cg_buffer_free_cached(device, NULL);
    Py_RETURN_NONE;
}

static PyObject *
free_cached(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    cg_stream *stream;
    PyObject *holder = cg_py_stream_from(object, NULL, &stream);

    if (holder == NULL)
        return NULL;
    cg_streams_collect(true);
    cg_buffer_free_cached(stream->device, object == Py_None ? NULL : stream);
    Py_DECREF(holder);
    if (object == Py_None) {
        cg_buffer_collect();
        cg_pinned_free_cached();
        free_spares();
    }
    Py_RETURN_NONE;
}

static PyObject *
free_cached_pinned(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    cg_buffer_collect();
    cg_pinned_free_cached();
    Py_RETURN_NONE;
}

static PyObject *
free_blocks(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    cg_device *device;
    size_t count = 0;

    if (cg_py_check(cg_device_current(&device)) < 0)
        return NULL;
    cg_buffer_collect();
    for (cg_stream *each = cg_stream_next(NULL); each != NULL; each = cg_stream_next(each))
        count += each->device == device ? cg_arena_free_blocks(each) : 0;
    return Py_BuildValue("nn", (Py_ssize_t)count, (Py_ssize_t)cg_pinned_cached_blocks());
}

static PyObject *
pool_mode(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    return Py_BuildValue("NN", PyBool_FromLong(cg_pool_mode.managed),
                         PyBool_FromLong(cg_pool_mode.keeps));
}

static PyObject *
set_pool_mode(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    int managed, keeps;

    if (!PyArg_ParseTuple(args, "pp:_set_pool_mode", &managed, &keeps))
        return NULL;
    cg_pool_mode = (struct cg_pool_mode){managed, keeps};
    Py_RETURN_NONE;
}

static PyObject *
count_fft_plans(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    return PyLong_FromLong(cg_cuda_count_fft_plans());
}

static PyObject *
limit_fft_plans(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    int most;

    return PyArg_Parse(object, "i", &most) ? cg_py_none(cg_cuda_limit_fft_plans(most)) : NULL;
}

static PyObject *
set_streams_ordered(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    cg_streams_ordered = object != Py_False;
    Py_RETURN_NONE;
}

static PyObject *
set_host_staged(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    cg_host_is_staged = object == Py_True;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"_empty_pinned", empty_pinned, METH_VARARGS, "Return a NumPy array in pinned memory."},
    {"_pool_counts", pool_counts, METH_NOARGS, "Return the pool's used and total bytes and limit."},
    {"_set_pool_limit", set_pool_limit, METH_O, "Limit the pool's total bytes; 0 is no limit."},
    {"_free_cached", free_cached, METH_O, "Free the cached memory of a stream, or all for None."},
    {"_free_cached_pinned", free_cached_pinned, METH_NOARGS, "Free the cached pinned memory."},
    {"_free_blocks", free_blocks, METH_NOARGS, "Count the cached blocks: the pool's, and pinned."},
    {"_pool_mode", pool_mode, METH_NOARGS, "Tell whether new memory is managed, and is kept."},
    {"_set_pool_mode", set_pool_mode, METH_VARARGS, "Say whether it is managed, and is kept."},
    {"_count_fft_plans", count_fft_plans, METH_NOARGS, "Count the plans of cuFFT that are kept."},
    {"_limit_fft_plans", limit_fft_plans, METH_O, "Keep no more than so many of them."},
    {"_set_streams_ordered", set_streams_ordered, METH_O, "With False, let streams race."},
    {"_set_host_staged", set_host_staged, METH_O, "With True, the cpu device copies as GPUs do."},
    {0},
};

int
cg_py_init_memory(PyObject *module)
{
    static PyDataMem_Handler handler = {
        "cgpuarray", 1, {NULL, recycler_malloc, recycler_calloc, recycler_realloc, recycler_free}};
    const int64_t ram = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

    most_spare_bytes = (size_t)cg_clamp(ram / LEAST_RAM_PER_SPARE_BYTE, 0, MOST_SPARE_BYTES);
    recycler = PyCapsule_New(&handler, "mem_handler", NULL);
    return recycler ? PyModule_AddFunctions(module, functions) : -1;
}
