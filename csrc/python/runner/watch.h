/* Small results that do not wait for the device.
 *
 * A *promise* is one of NumPy's own arrays or scalars whose values are still on the device.
 * Promises exist only while the user's code is *watched*, which is to say that we see each
 * instruction before the interpreter runs it. Array arithmetic is then given placed arrays that
 * stand in for the promises. Before anything else that might read one, all are fulfilled and the
 * watch ends. */
#ifndef CG_PYTHON_RUNNER_WATCH_H
#define CG_PYTHON_RUNNER_WATCH_H

#include "python/runner/placed.h"

/* What an instruction does with its operands. cgpuarray/_tools/runner/promises.py tells.
 * A SKIP is a MOVE that follows no operation, and so need not be seen. A CALL_WITH_TUPLE is a
 * CALL_UNPACKED that is known to run no iterator first. */
CG_PY_ENUM(cg_bytecode_rule, CG_BYTECODE_UNKNOWN, CG_BYTECODE_SKIP, CG_BYTECODE_MOVE,
           CG_BYTECODE_LOOK, CG_BYTECODE_ATTRIBUTE, CG_BYTECODE_GEOMETRY, CG_BYTECODE_OPERATE,
           CG_BYTECODE_OPERATE_IN_PLACE, CG_BYTECODE_COMPARE, CG_BYTECODE_GET_ITEM,
           CG_BYTECODE_SET_ITEM, CG_BYTECODE_CALL, CG_BYTECODE_CALL_UNPACKED,
           CG_BYTECODE_CALL_WITH_TUPLE);

/* What a compiled function does with its arguments. The same file tells. */
CG_PY_ENUM(cg_call_use, CG_USE_UNKNOWN, CG_USE_HOLDS, CG_USE_READS, CG_USE_COMPUTES,
           CG_USE_TAKES_PROMISES, CG_USE_JOINS);

typedef struct cg_bytecode {
    int rule;
    int first, count; /* Its operands on the stack. Its result takes the place of the first. */
    int name;         /* Of an attribute, in the code's names. */
} cg_bytecode;

/* What we know of a code object, which owns this. */
typedef struct cg_listing {
    int pause, pause_left; /* In small results, after a watch that gained nothing. */
    cg_bytecode instructions[];
} cg_listing;

/* Starts to watch the user's code if that is likely to save waits, as it is in code that has made a
 * small result before. Never fails. */
void cg_py_watch(bool made_small_result);

/* frames.c. None of these fails. */

/* Whether this interpreter and this thread can be watched now. */
bool cg_py_can_watch(void);

bool cg_py_is_only_thread(void);

/* The listing of the frame's code, or NULL. If it has none yet, one is made if `makes`. */
cg_listing *cg_py_listing(PyFrameObject *frame, bool makes);

/* The instruction that a frame is at, which has started. */
static inline const cg_bytecode *
cg_py_bytecode(const cg_listing *listing, PyFrameObject *frame)
{
    return &listing->instructions[PyFrame_GetLasti(frame) / 2];
}

/* A reference on a frame's stack. From Python 3.14 on, its low bits may be one of these tags. */
typedef uintptr_t __attribute__((may_alias)) cg_slot;
enum { CG_SLOT_BORROWS = 1, CG_SLOT_IS_INTEGER = 3 };

/* It stays where it is while the frame runs. */
cg_slot *cg_py_stack_of(PyFrameObject *frame);

/* Borrowed, or NULL. */
static inline PyObject *
cg_py_stacked(cg_slot slot)
{
    const bool is_integer = (slot & CG_SLOT_IS_INTEGER) == CG_SLOT_IS_INTEGER;

    return is_integer ? Py_None : (PyObject *)(slot & ~(cg_slot)CG_SLOT_BORROWS);
}

/* Steals `object`. */
void cg_py_restack(cg_slot *slot, PyObject *object);

/* Whether the result of `frame` goes straight onto the stack of `caller`, past no C code. */
bool cg_py_returns_to(PyFrameObject *frame, PyFrameObject *caller);

/* The frame's `f_trace_opcodes`. */
char *cg_py_traces_opcodes(PyFrameObject *frame);

/* events.c. None of these sets an error. */

/* Takes an event of a trace function. 1 for an instruction that need not be reported again. */
typedef int cg_listener(PyFrameObject *frame, int event);

/* From now on `function` is told of this thread's calls and exceptions. */
bool cg_py_start_events(cg_listener *function);

/* It is also told of the frame's instructions and its return, and maybe of others'. */
bool cg_py_report_instructions(PyFrameObject *frame);

void cg_py_stop_events(void);

/* screen.c */

typedef enum cg_verdict {
    CG_MAY_READ, /* The promises must be fulfilled first. */
    CG_HARMLESS,
    CG_SMALL_OPERATION, /* An operation on arrays, whose operands are now stand-ins. */
    CG_LARGE_OPERATION,
} cg_verdict;

/* Judges the instruction that the frame is about to run, whose operands are in `slots`. Never
 * fails. */
cg_verdict cg_py_screen(PyFrameObject *frame, const cg_bytecode *instruction, cg_slot *slots);

/* collector.c. Neither fails. */

/* Calls `collect`, and spares what would run code as it went. */
void cg_py_collect_quietly(void (*collect)(void));

void cg_py_release_spared(void);

/* promises.c */

/* The placed array that has the values of an owner or a scalar, or NULL. Borrowed. */
cg_placed *cg_py_promised(PyObject *owner);

/* Forgets the promises that the program has dropped, and counts those that are not kept yet. */
int cg_py_count_promises(void);

/* Steals a new, small array of the device, and gives the stand-in for a promise of its values. */
PyObject *cg_py_promise(PyObject *device);

/* Moves a small host array to the device, if it can. Never fails. */
bool cg_py_promise_host(PyArrayObject *array);

/* `object`, with stand-ins for the promises in it and in its lists and tuples. */
PyObject *cg_py_with_stand_ins(PyObject *object);

/* The reverse, for a new result, whose lists and tuples are changed in place. */
PyObject *cg_py_with_promises(PyObject *result);

/* Fulfils all promises. If one is lost, this fails, then and ever after. */
int cg_py_fulfil(void);

#endif
