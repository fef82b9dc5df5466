/* The interpreter's frames. CPython has no public way to their stacks, so this file reads
 * them itself. With one that is newer than those known here, nothing is watched. */
#include "python/runner/watch.h"

#include <string.h>

#if PY_VERSION_HEX < 0x030C0000
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#define f_funcobj f_func
#endif

#if PY_VERSION_HEX < 0x03100000 && !defined(Py_GIL_DISABLED)
#define Py_BUILD_CORE
#include <internal/pycore_frame.h>
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe_structs.h>
#endif
#define IS_KNOWN_VERSION true
#define FIELD(frame, name) ((void *)&(frame)->name)
#else
#define IS_KNOWN_VERSION false
#define FIELD(frame, name) ((void *)(frame))
#endif

static Py_ssize_t extra = -1;

/* Borrowed. */
static PyCodeObject *
code_of(PyFrameObject *frame)
{
    PyCodeObject *code = PyFrame_GetCode(frame);

    Py_DECREF(code);
    return code;
}

bool
cg_py_is_only_thread(void)
{
    const PyThreadState *thread = PyThreadState_Get();

    return thread->prev == NULL && thread->next == NULL;
}

/* Another thread, a debugger or a profiler could read a promise at any time. */
bool
cg_py_can_watch(void)
{
    PyThreadState *thread = PyThreadState_Get();

    return IS_KNOWN_VERSION && thread->c_tracefunc == NULL && thread->c_profilefunc == NULL &&
           !thread->tracing && cg_py_is_only_thread();
}

static cg_listing *
make_listing(PyObject *code)
{
    PyObject *bytes = PyObject_CallOneArg(cg_py_runner.list_instructions, code);
    const size_t size = bytes && PyBytes_Check(bytes) ? (size_t)PyBytes_GET_SIZE(bytes) : 0;
    cg_listing *listing = size ? PyMem_Calloc(1, sizeof(cg_listing) + size) : NULL;

    if (listing != NULL)
        memcpy(listing->instructions, PyBytes_AS_STRING(bytes), size);
    if (listing != NULL && PyUnstable_Code_SetExtra(code, extra, listing) < 0) {
        PyMem_Free(listing);
        listing = NULL;
    }
    Py_XDECREF(bytes);
    return listing;
}

cg_listing *
cg_py_listing(PyFrameObject *frame, bool makes)
{
    PyObject *code = (PyObject *)code_of(frame);
    void *listing = NULL;

    if (extra < 0 && (!makes || (extra = PyUnstable_Eval_RequestCodeExtraIndex(PyMem_Free)) < 0))
        return NULL;
    PyUnstable_Code_GetExtra(code, extra, &listing);
    if (listing == NULL && makes && (listing = make_listing(code)) == NULL)
        cg_py_postpone_error();
    return listing;
}

cg_slot *
cg_py_stack_of(PyFrameObject *frame)
{
    return (cg_slot *)FIELD(frame, f_frame->localsplus) + code_of(frame)->co_nlocalsplus;
}

void
cg_py_restack(cg_slot *slot, PyObject *object)
{
    const cg_slot old = *slot;

    *slot = (cg_slot)object;
    if (!(old & CG_SLOT_BORROWS))
        Py_DECREF((PyObject *)old);
}

/* The caller's slots may have given their references away, so they are only compared. */
bool
cg_py_returns_to(PyFrameObject *frame, PyFrameObject *caller)
{
    const cg_listing *listing = cg_py_listing(caller, true);
    const cg_bytecode *call = listing ? cg_py_bytecode(listing, caller) : NULL;

    /* Not so in `f(*map(f, items))`, where the same instruction first runs the iterator. */
    if (call == NULL ||
        (call->rule != CG_BYTECODE_CALL && call->rule != CG_BYTECODE_CALL_WITH_TUPLE))
        return false;

    const cg_slot *slots = cg_py_stack_of(caller) + call->first;
    return cg_py_stacked(slots[cg_py_stacked(slots[0]) == NULL]) ==
           cg_py_stacked(*(cg_slot *)FIELD(frame, f_frame->f_funcobj));
}

char *
cg_py_traces_opcodes(PyFrameObject *frame)
{
    return FIELD(frame, f_trace_opcodes);
}
