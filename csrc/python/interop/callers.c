#include "python/interop/callers.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <opcode.h>
#include <string.h>

/* Enough frames to reach from here to a slot's caller, and to the interpreter's loop. */
enum { FRAMES_TO_CALLER = 8, FRAMES_TO_LOOP = 16 };

typedef struct code_range {
    uintptr_t start, bytes;
} code_range;

static code_range numpy, python, ours, loop;

static bool
holds(code_range range, const void *address)
{
    return (uintptr_t)address - range.start < range.bytes;
}

/* Widens a range that starts at some function to the segment around that. */
static int
widen(struct dl_phdr_info *library, size_t size CG_PY_UNUSED, void *data)
{
    code_range *range = data;

    for (int i = 0; i < library->dlpi_phnum; i++) {
        const code_range segment = {library->dlpi_addr + library->dlpi_phdr[i].p_vaddr,
                                    library->dlpi_phdr[i].p_memsz};

        if (library->dlpi_phdr[i].p_type == PT_LOAD && holds(segment, (void *)range->start)) {
            *range = segment;
            return 1;
        }
    }
    return 0;
}

bool
cg_py_numpy_asks(void)
{
    void *frames[FRAMES_TO_CALLER];
    const int count = backtrace(frames, FRAMES_TO_CALLER);

    for (int i = 0; i < count; i++)
        if (holds(numpy, frames[i]))
            return true;
    return false;
}

bool
cg_py_interpreter_calls(void)
{
    void *frames[FRAMES_TO_LOOP];
    const int count = backtrace(frames, FRAMES_TO_LOOP);

    /* The first may be a sanitizer's. */
    for (int i = 1; i < count && !holds(loop, frames[i]); i++)
        if (!holds(python, frames[i]) && !holds(ours, frames[i]))
            return false;
    return true;
}

static bool
python_is_assigning(void)
{
    PyFrameObject *frame = PyEval_GetFrame();
    PyCodeObject *code = frame ? PyFrame_GetCode(frame) : NULL;
    PyObject *bytes = code ? PyCode_GetCode(code) : NULL;
    const int at = bytes ? PyFrame_GetLasti(frame) : -1;
    const bool found = at >= 0 && (unsigned char)PyBytes_AS_STRING(bytes)[at] == STORE_SUBSCR;

    if (bytes == NULL)
        PyErr_Clear();
    Py_XDECREF(bytes);
    Py_XDECREF(code);
    return found;
}

bool
cg_py_numpy_random_assigns(void)
{
    void *frames[FRAMES_TO_CALLER];
    const int count = python_is_assigning() ? 0 : backtrace(frames, FRAMES_TO_CALLER);
    Dl_info found;

    for (int i = 0; i < count; i++)
        if (!holds(python, frames[i]) && !holds(ours, frames[i]) && dladdr(frames[i], &found) &&
            strstr(found.dli_fname, "numpy/random/") != NULL)
            return true;
    return false;
}

int
cg_py_init_callers(PyObject *module CG_PY_UNUSED)
{
    const ElfW(Sym) *symbol = NULL;
    Dl_info found;

    numpy.start = (uintptr_t)&PyArray_FromAny;
    python.start = loop.start = (uintptr_t)dlsym(RTLD_DEFAULT, "_PyEval_EvalFrameDefault");
    ours.start = (uintptr_t)&cg_py_init_callers;
    if (dladdr1((void *)loop.start, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol != NULL)
        loop.bytes = symbol->st_size;
    dl_iterate_phdr(widen, &numpy);
    dl_iterate_phdr(widen, &python);
    dl_iterate_phdr(widen, &ours);
    return 0;
}
