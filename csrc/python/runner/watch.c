/* When a watch starts and ends, and how it follows the user's code from frame to frame. */
#include "python/runner/watch.h"

#include "base/hooks.h"

/* A watch slows Python down, and a small operation is quicker on the host. So it ends when these
 * have cost a few waits' worth since it last saved one. */
enum { MOST_INSTRUCTIONS = 4096, MOST_SMALL_OPERATIONS = 128 };
enum { MOST_PROMISES = 256, LONGEST_PAUSE = 1024, MOST_FIRST_EVENTS = 64 };

_Thread_local bool cg_py_promising;

static struct {
    PyCodeObject *origin; /* Where it started; NULL while there is no watch. Owned. */
    cg_listing *history;  /* That of `origin`. */
    PyFrameObject *frame; /* The one that is followed. Owned. */
    const cg_listing *listing;
    cg_slot *stack;
    bool in_operation; /* Frames that start now are ours or NumPy's, and are not followed. */
    int result;        /* The slot where the operation leaves its result, or -1. */
    bool is_starting, is_large, is_ending;
    bool has_new_promise,
        has_gained; /* It gains when large work is recorded behind a new promise. */
    int instructions, small_operations;
} watch;

/* Borrowed. */
static PyObject *
globals_of(PyFrameObject *frame)
{
    PyObject *globals = PyFrame_GetGlobals(frame);

    Py_DECREF(globals);
    return globals;
}

static bool
is_users(PyFrameObject *frame)
{
    return cg_py_is_user(globals_of(frame));
}

static bool
follow(PyFrameObject *frame)
{
    const cg_listing *listing = is_users(frame) ? cg_py_listing(frame, true) : NULL;

    if (listing == NULL || !cg_py_report_instructions(frame))
        return false;
    watch.listing = listing;
    watch.stack = cg_py_stack_of(frame);
    cg_py_runner.watched_globals = globals_of(frame);
    Py_XSETREF(watch.frame, (PyFrameObject *)Py_NewRef(frame));
    return true;
}

/* At exit, Python sets the names in a module to None before all its finalizers have run. */
static bool
may_be_users(PyFrameObject *frame)
{
    return is_users(frame) || PyDict_GetItemString(globals_of(frame), "__name__") == Py_None;
}

/* The trace function after a promise was lost. Its memory is NumPy's, and a read cannot be made to
 * fail. So none of the user's code runs again, not even to handle the `error`. */
static int
refuse(PyObject *error, PyFrameObject *frame, int event, PyObject *result)
{
    PyFrameObject *caller = event == PyTrace_RETURN && result ? PyFrame_GetBack(frame) : NULL;
    const bool goes_on = event == PyTrace_CALL || event == PyTrace_LINE
                             ? may_be_users(frame)
                             : caller != NULL && is_users(caller);

    Py_XDECREF(caller);
    if (goes_on)
        PyErr_Restore(Py_NewRef(Py_TYPE(error)), Py_NewRef(error), NULL);
    return goes_on ? -1 : 0;
}

static void
refuse_to_go_on(void)
{
    PyObject *type, *error, *traceback;

    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    PyEval_SetTrace(refuse, error);
    PyErr_Restore(type, error, traceback);
}

static int
end(void)
{
    cg_listing *listing = watch.history;

    cg_py_stop_events();
    listing->pause_left = watch.has_gained ? 0 : listing->pause;
    /* With doubling, each watch could start at the same bad place in a loop. */
    listing->pause = watch.has_gained ? 0 : (int)cg_min(listing->pause * 3 / 2 + 1, LONGEST_PAUSE);
    cg_py_promising = false;

    const int result = cg_py_fulfil();
    if (result < 0)
        refuse_to_go_on();
    cg_py_runner.watched_globals = NULL;
    Py_CLEAR(watch.frame);
    Py_CLEAR(watch.origin);
    cg_py_release_spared();
    return result;
}

/* The program gets the promises themselves. Should that fail, a stand-in serves as well. */
static void
finish_operation(void)
{
    PyObject *result = watch.result >= 0 ? cg_py_stacked(watch.stack[watch.result]) : NULL;
    PyObject *promised = result ? cg_py_with_promises(result) : NULL;

    if (promised != NULL && promised != result)
        cg_py_restack(&watch.stack[watch.result], Py_NewRef(promised));
    else if (result != NULL && promised == NULL)
        cg_py_postpone_error();
    watch.has_new_promise |= watch.is_large && promised != NULL && !cg_py_is_placed(promised);
    Py_XDECREF(promised);
    watch.is_ending |= !cg_py_is_only_thread();
    watch.in_operation = watch.is_starting = cg_py_promising = false;
}

static inline bool
is_over(void)
{
    return watch.is_ending || watch.instructions > MOST_INSTRUCTIONS ||
           watch.small_operations > MOST_SMALL_OPERATIONS;
}

static inline bool
is_move(const cg_bytecode *instruction)
{
    return instruction->rule == CG_BYTECODE_SKIP || instruction->rule == CG_BYTECODE_MOVE;
}

static int
before_instruction(PyFrameObject *frame, const cg_bytecode *instruction)
{
    if (watch.in_operation)
        finish_operation();
    if (is_over())
        return end();
    if (is_move(instruction))
        return instruction->rule == CG_BYTECODE_SKIP;

    const cg_verdict verdict = cg_py_screen(frame, instruction, watch.stack + instruction->first);
    if (verdict == CG_MAY_READ)
        return end();
    if (verdict == CG_HARMLESS)
        return 0;

    const int promises = cg_py_count_promises();
    watch.in_operation = cg_py_promising = true;
    watch.result = instruction->rule == CG_BYTECODE_SET_ITEM ? -1 : instruction->first;
    watch.is_large = verdict == CG_LARGE_OPERATION;
    watch.is_ending |= promises > MOST_PROMISES;
    if (watch.is_large && promises > 0 && watch.has_new_promise) {
        watch.has_gained = true;
        watch.has_new_promise = false;
        watch.instructions = watch.small_operations = 0;
    }
    watch.small_operations += !watch.is_large && promises > 0;
    return 0;
}

/* The caller's variables are let go of only after this, and would be stored if it ended here. */
static int
before_return(PyFrameObject *frame)
{
    PyFrameObject *caller = PyFrame_GetBack(frame);
    const bool goes_on =
        caller != NULL && is_users(caller) && cg_py_returns_to(frame, caller) && follow(caller);

    Py_XDECREF(caller);
    return goes_on ? 0 : end();
}

static int
on_event(PyFrameObject *frame, int event)
{
    if (frame == watch.frame)
        return event == PyTrace_RETURN && !watch.in_operation ? before_return(frame) : end();
    if (!watch.in_operation)
        return event == PyTrace_CALL && follow(frame) ? 0 : end();
    /* It may have started inside a library's long call, such as `copy.deepcopy`. */
    if (watch.is_starting)
        return ++watch.instructions > MOST_FIRST_EVENTS ||
                       (event == PyTrace_CALL && is_users(frame))
                   ? end()
                   : 0;
    if (event != PyTrace_CALL || !is_users(frame))
        return 0;
    /* A finalizer, or the like. The watch must last until the operation has its result. */
    watch.is_ending = true;
    cg_py_promising = false;
    return cg_py_fulfil();
}

/* The collector would run finalizers where they are not followed: in here, or in an operation. */
static __attribute__((noinline)) int
attend(PyFrameObject *frame, int event, const cg_bytecode *instruction)
{
    static bool has_paused_collector;

    has_paused_collector |= PyGC_Disable();

    const int result =
        instruction != NULL ? before_instruction(frame, instruction) : on_event(frame, event);
    if (has_paused_collector && !cg_py_promising) {
        has_paused_collector = false;
        PyGC_Enable();
    }
    return result;
}

static int
hear(PyFrameObject *frame, int event)
{
    if (frame != watch.frame || event != PyTrace_OPCODE)
        return attend(frame, event, NULL);

    /* Most instructions are moves between operations, for which nothing is to be done. */
    const cg_bytecode *instruction = cg_py_bytecode(watch.listing, frame);
    watch.instructions++;
    return is_move(instruction) && !watch.in_operation && !is_over()
               ? instruction->rule == CG_BYTECODE_SKIP
               : attend(frame, event, instruction);
}

static bool
package_allows(void)
{
    PyObject *answer = PyObject_CallNoArgs(cg_py_runner.may_watch);
    const bool allows = answer == Py_True;

    if (answer == NULL)
        cg_py_postpone_error();
    Py_XDECREF(answer);
    return allows;
}

void
cg_py_watch(bool made_small_result)
{
    if (watch.origin != NULL || cg_py_runner.may_watch == NULL || !cg_py_can_watch())
        return;

    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef((PyObject *)PyEval_GetFrame());
    while (frame != NULL && !is_users(frame))
        Py_SETREF(frame, PyFrame_GetBack(frame));

    cg_listing *listing = frame ? cg_py_listing(frame, made_small_result) : NULL;
    if (listing != NULL && listing->pause_left > 0) {
        listing->pause_left -= made_small_result;
    } else if (listing != NULL && !package_allows()) {
        listing->pause_left = LONGEST_PAUSE;
    } else if (listing != NULL && cg_py_may_place() && cg_py_start_events(hear)) {
        watch.origin = PyFrame_GetCode(frame);
        watch.history = listing;
        watch.in_operation = watch.is_starting = true;
        watch.result = -1;
        watch.has_new_promise = watch.has_gained = watch.is_ending = false;
        watch.instructions = watch.small_operations = 0;
        if (!follow(frame))
            end();
    }
    Py_XDECREF(frame);
}

static void (*collect_all)(void);

static void
collect_cycles(void)
{
    if (watch.origin == NULL || watch.is_starting) {
        collect_all();
    } else {
        watch.is_ending = true; /* What is spared should not be kept for long. */
        cg_py_collect_quietly(collect_all);
    }
}

static PyObject *
allow_promises(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyObject *may_watch, *list_instructions, *use_of;

    if (!PyArg_ParseTuple(args, "OOO", &may_watch, &list_instructions, &use_of))
        return NULL;
    Py_XSETREF(cg_py_runner.list_instructions, Py_NewRef(list_instructions));
    Py_XSETREF(cg_py_runner.use_of, Py_NewRef(use_of));
    Py_XSETREF(cg_py_runner.may_watch, Py_NewRef(may_watch));
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"_allow_promises", allow_promises, METH_VARARGS, "Say how to watch the user's code."},
    {0},
};

int
cg_py_init_watch(PyObject *module)
{
    collect_all = cg_hooks.collect_cycles;
    cg_hooks.collect_cycles = collect_cycles;
    if (PyModule_AddStringConstant(module, "_RULES", cg_bytecode_rule_names) < 0 ||
        PyModule_AddStringConstant(module, "_USES", cg_call_use_names) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
