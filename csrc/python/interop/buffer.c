/* The buffer protocol and __array_interface__, both over a read-only copy on the host. */
#include "python/array/convert.h"

#include <execinfo.h>
#include <link.h>

#include "python/hooks.h"

/* The frames from a slot of ours up to the C function that asked CPython for it. */
enum { FRAMES_TO_CALLER = 7 };

static uintptr_t numpy_start, numpy_end;

static int
find_numpy(struct dl_phdr_info *library, size_t size CG_PY_UNUSED, void *inside)
{
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const uintptr_t start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
        const uintptr_t bytes = library->dlpi_phdr[i].p_memsz;

        if (library->dlpi_phdr[i].p_type == PT_LOAD && (uintptr_t)inside - start < bytes) {
            numpy_start = start;
            numpy_end = start + bytes;
            return 1;
        }
    }
    return 0;
}

/* NumPy tries both of these protocols before __array__, and only that one learns `dtype` and
 * `copy`. Its request looks like anybody's, so it is known by the stack, as NumPy knows its own
 * temporaries. Where that fails, np.array(x) copies twice, and is still right. */
static inline __attribute__((always_inline)) bool
numpy_asks(void)
{
    void *frames[FRAMES_TO_CALLER];
    const int count = backtrace(frames, FRAMES_TO_CALLER);

    for (int i = 0; i < count; i++)
        if ((uintptr_t)frames[i] >= numpy_start && (uintptr_t)frames[i] < numpy_end)
            return true;
    return false;
}

static PyObject *
read_only_copy(PyObject *self)
{
    PyArrayObject *host = cg_py_download(self, CG_ORDER_A);

    if (host != NULL)
        PyArray_CLEARFLAGS(host, NPY_ARRAY_WRITEABLE);
    return (PyObject *)host;
}

/* The view belongs to the copy, and keeps that alive. */
static int
get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    PyObject *host = NULL;

    view->obj = NULL;
    if (flags & PyBUF_WRITABLE)
        PyErr_SetString(PyExc_BufferError, "the host cannot write to a device array's memory; fill "
                                           "a NumPy array, and upload that with x.set()");
    else if (flags == PyBUF_FULL_RO && numpy_asks())
        PyErr_SetString(PyExc_BufferError, "give NumPy a device array's x.get() or x.tobytes()");
    else
        host = read_only_copy(self);

    const int result = host ? PyObject_GetBuffer(host, view, flags) : -1;
    Py_XDECREF(host);
    return result;
}

/* Never called. Consumers take its absence to mean that the memory lasts as long as the array. */
static void
release_buffer(PyObject *self CG_PY_UNUSED, Py_buffer *view CG_PY_UNUSED)
{
}

const PyType_Slot cg_py_buffer_slots[] = {
    {Py_bf_getbuffer, get_buffer},
    {Py_bf_releasebuffer, release_buffer},
    {0},
};

static PyObject *
get_interface(PyObject *self, void *closure CG_PY_UNUSED)
{
    if (numpy_asks() || cg_py_layout(self)->dtype == CG_BFLOAT16)
        return PyErr_Format(PyExc_AttributeError, "__array_interface__");
    return cg_py_hook_array_interface(self);
}

static PyGetSetDef properties[] = {
    {"__array_interface__", get_interface, NULL, "Describes a read-only copy on the host.", NULL},
    {0},
};

int
cg_py_init_buffer(PyObject *module CG_PY_UNUSED)
{
    dl_iterate_phdr(find_numpy, (void *)&PyArray_FromAny);
    return cg_py_add_properties(cg_py_array_type, properties);
}
