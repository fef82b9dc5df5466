#include "python/interop/callers.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <opcode.h>
#include <stddef.h>
#include <string.h>
#include <unwind.h>

/* Enough frames to reach from here to a slot's caller, and to the interpreter's loop. */
enum { FRAMES_TO_CALLER = 8, FRAMES_TO_LOOP = 16 };
enum { KNOWN_PATHS = 4 };

typedef struct code_range {
    uintptr_t start, bytes;
} code_range;

static code_range numpy, python, ours, loop;

/* The unwinder that glibc's `backtrace` opens too. It is not linked, so the wheel needs only glibc.
 */
static __typeof__(&_Unwind_Backtrace) unwind;
static __typeof__(&_Unwind_GetCFA) end_of_frame;
static __typeof__(&_Unwind_GetIP) address_in_frame;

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

/* The return addresses from a slot up to NumPy's code, and how far above `base` each one lies. */
typedef struct call_path {
    const char *base;
    int count;
    bool reaches_numpy;
    uintptr_t addresses[FRAMES_TO_CALLER];
    ptrdiff_t places[FRAMES_TO_CALLER];
} call_path;

static _Unwind_Reason_Code
add_frame(struct _Unwind_Context *frame, void *data)
{
    call_path *path = data;
    const uintptr_t address = address_in_frame(frame);
    const ptrdiff_t place = (const char *)end_of_frame(frame) - sizeof(void *) - path->base;

    if (place < 0)
        return _URC_NO_REASON;
    path->places[path->count] = place;
    path->addresses[path->count++] = address;
    path->reaches_numpy = holds(numpy, (void *)address);
    return path->reaches_numpy || path->count == FRAMES_TO_CALLER ? _URC_END_OF_STACK
                                                                  : _URC_NO_REASON;
}

/* On x86-64 a call leaves its return address at the end of the caller's frame. Each address that
 * matches names a function, and so the size of the next frame: no stale word is ever compared. */
static bool
is_on_stack(const call_path *path, const char *base)
{
#ifdef __x86_64__
    for (int i = 0; i < path->count; i++)
        if (*(const uintptr_t *)(base + path->places[i]) != path->addresses[i])
            return false;
    return path->reaches_numpy;
#else
    (void)path, (void)base;
    return false;
#endif
}

/* Unwinding takes half as long as a small download, so the latest paths from NumPy are kept. */
__attribute__((noinline)) uintptr_t
cg_py_numpy_asks(void)
{
    static call_path known[KNOWN_PATHS];
    static unsigned found;
    const char *base = __builtin_frame_address(0);

    for (int i = 0; i < KNOWN_PATHS; i++)
        if (is_on_stack(&known[i], base))
            return known[i].addresses[known[i].count - 1];

    call_path path = {.base = base};
    if (unwind != NULL)
        unwind(add_frame, &path);
    if (!path.reaches_numpy)
        return 0;
    known[found++ % KNOWN_PATHS] = path;
    return path.addresses[path.count - 1];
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
    void *unwinder = dlopen("libgcc_s.so.1", RTLD_LAZY);
    Dl_info found;

    if (unwinder != NULL && (end_of_frame = dlsym(unwinder, "_Unwind_GetCFA")) != NULL &&
        (address_in_frame = dlsym(unwinder, "_Unwind_GetIP")) != NULL)
        unwind = dlsym(unwinder, "_Unwind_Backtrace");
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
