/* How the interpreter reports to the watch: by a trace function in Python 3.11, and from 3.12 on by
 * sys.monitoring. There a trace function would slow down all code, and hear of every move. */
#include "python/runner/watch.h"

static cg_listener *hear;

#if PY_VERSION_HEX < 0x030C0000

static int
trace(PyObject *unused CG_PY_UNUSED, PyFrameObject *frame, int event, PyObject *arg CG_PY_UNUSED)
{
    return event != PyTrace_LINE && hear(frame, event) < 0 ? -1 : 0;
}

bool
cg_py_start_events(cg_listener *function)
{
    hear = function;
    PyEval_SetTrace(trace, NULL);
    return true;
}

bool
cg_py_report_instructions(PyFrameObject *frame)
{
    *cg_py_traces_opcodes(frame) = true;
    return true;
}

void
cg_py_stop_events(void)
{
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef((PyObject *)PyEval_GetFrame());

    while (frame != NULL) {
        *cg_py_traces_opcodes(frame) = false;
        Py_SETREF(frame, PyFrame_GetBack(frame));
    }
    PyEval_SetTrace(NULL, NULL);
}

#else

enum { TOOL = 4 }; /* Python has set no use for it. */

/* Python rewrites all running code to turn global events on or off, which costs as much as this
 * many of them. So they stay on for that long after a watch, in case another follows. */
enum { MOST_IDLE_CALLS = 200 };

static PyObject *monitoring, *disable;
static PyObject *reporting;    /* A list of the code that reports its instructions. */
static PyThreadState *watched; /* NULL while there is no watch. */
static int idle_calls_left;    /* 0 while the tool is not ours. */

static void free_tool(void);

/* Whether the code that starts is one of an operation's own calls, which are of no interest. */
static bool
serves_operation(PyObject *code)
{
    static PyObject *known[64]; /* By address. Owned. */
    PyObject **entry = &known[(uintptr_t)code / 64 % Py_ARRAY_LENGTH(known)];

    if (cg_py_promising && *entry != code && !cg_py_in_user_code())
        Py_XSETREF(*entry, Py_NewRef(code));
    return cg_py_promising && *entry == code;
}

static inline PyObject *
report(int event, PyObject *code)
{
    if (event == PyTrace_CALL && serves_operation(code))
        Py_RETURN_NONE;

    PyFrameObject *frame = PyThreadState_Get() == watched ? PyEval_GetFrame() : NULL;
    const int result = frame ? hear(frame, event) : 0;

    if (event == PyTrace_CALL && frame == NULL && watched == NULL && --idle_calls_left == 0)
        free_tool();
    return result < 0 ? NULL : Py_NewRef(result > 0 ? disable : Py_None);
}

#define AS_CALLBACK(event)                                                               \
    static PyObject *on_##event(PyObject *self CG_PY_UNUSED, PyObject *const *args,      \
                                size_t count CG_PY_UNUSED, PyObject *names CG_PY_UNUSED) \
    {                                                                                    \
        return report(PyTrace_##event, args[0]);                                         \
    }
AS_CALLBACK(CALL)
AS_CALLBACK(EXCEPTION)
AS_CALLBACK(OPCODE)
AS_CALLBACK(RETURN)

static struct {
    const char *name;
    vectorcallfunc entry;
    bool is_local;
    long bit;
    PyObject *callback;
} events[] = {
    {.name = "PY_START", .entry = on_CALL},
    {.name = "PY_RESUME", .entry = on_CALL},
    {.name = "PY_THROW", .entry = on_CALL},
    {.name = "RAISE", .entry = on_EXCEPTION},
    {.name = "INSTRUCTION", .entry = on_OPCODE, .is_local = true},
    {.name = "PY_RETURN", .entry = on_RETURN, .is_local = true},
};
static long bits[2]; /* Of the global events, and of the local ones. */

/* Takes the result of a call. */
static bool
is_done(PyObject *result)
{
    if (result == NULL)
        cg_py_postpone_error();
    Py_XDECREF(result);
    return result != NULL;
}

/* A callback has an entry point of its own, since the usual one fails at the limit of recursion. */
static PyObject *
find_monitoring(void)
{
    static PyMethodDef row = {"watch", NULL, METH_FASTCALL | METH_KEYWORDS, NULL};
    PyObject *module = PySys_GetObject("monitoring");
    PyObject *names = module ? PyObject_GetAttrString(module, "events") : NULL;

    for (size_t i = 0; names != NULL && i < Py_ARRAY_LENGTH(events); i++) {
        PyObject *bit = PyObject_GetAttrString(names, events[i].name);

        if (bit != NULL && (events[i].callback = PyCFunction_New(&row, NULL)) != NULL) {
            ((PyCFunctionObject *)events[i].callback)->vectorcall = events[i].entry;
            bits[events[i].is_local] |= events[i].bit = PyLong_AsLong(bit);
        } else {
            Py_CLEAR(names);
        }
        Py_XDECREF(bit);
    }
    if (names != NULL && (disable = PyObject_GetAttrString(module, "DISABLE")) != NULL &&
        (reporting = PyList_New(0)) != NULL)
        monitoring = Py_NewRef(module);
    return names;
}

static bool
register_callbacks(bool is_on)
{
    bool is_all = true;

    for (size_t i = 0; i < Py_ARRAY_LENGTH(events); i++)
        is_all &= is_done(PyObject_CallMethod(monitoring, "register_callback", "ilO", TOOL,
                                              events[i].bit, is_on ? events[i].callback : Py_None));
    return is_all;
}

static bool
set_local_events(PyObject *code, long wanted)
{
    return is_done(PyObject_CallMethod(monitoring, "set_local_events", "iOl", TOOL, code, wanted));
}

/* A program can turn off any tool's events. */
static bool
has_tool(void)
{
    PyObject *found = PyObject_CallMethod(monitoring, "get_events", "i", TOOL);
    const bool is_on = found != NULL && PyLong_AsLong(found) == bits[0];

    return is_done(found) && is_on;
}

static bool
take_tool(void)
{
    if (monitoring == NULL)
        is_done(find_monitoring());
    if (monitoring == NULL ||
        !is_done(PyObject_CallMethod(monitoring, "use_tool_id", "is", TOOL, "cgpuarray")))
        return false;
    if (register_callbacks(true) &&
        is_done(PyObject_CallMethod(monitoring, "set_events", "il", TOOL, bits[0])))
        return true;
    free_tool();
    return false;
}

static void
free_tool(void)
{
    is_done(PyObject_CallMethod(monitoring, "set_events", "ii", TOOL, 0));
    register_callbacks(false);
    is_done(PyObject_CallMethod(monitoring, "free_tool_id", "i", TOOL));
}

bool
cg_py_start_events(cg_listener *function)
{
    hear = function;
    if (idle_calls_left > 0 ? !has_tool() : !take_tool())
        return false;
    idle_calls_left = MOST_IDLE_CALLS;
    watched = PyThreadState_Get();
    return true;
}

bool
cg_py_report_instructions(PyFrameObject *frame)
{
    PyObject *code = (PyObject *)PyFrame_GetCode(frame);
    bool reports = false;

    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(reporting); i++)
        reports |= PyList_GET_ITEM(reporting, i) == code;
    if (!reports)
        reports = is_done(PyList_Append(reporting, code) < 0 ? NULL : Py_NewRef(Py_None)) &&
                  set_local_events(code, bits[1]);
    Py_DECREF(code);
    return reports;
}

void
cg_py_stop_events(void)
{
    watched = NULL;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(reporting); i++)
        set_local_events(PyList_GET_ITEM(reporting, i), 0);
    PyList_SetSlice(reporting, 0, PY_SSIZE_T_MAX, NULL);
}

#endif
