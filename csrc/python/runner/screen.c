/* Which instructions may run while there are promises. Whatever is not known here may read one. */
#include "python/runner/watch.h"

#include <string.h>

#include "python/dtype.h"

enum { MOST_OPERANDS = 10, MOST_ITEMS = 256, DEEPEST_LIST = 3, MOST_ALONE = 2, MOST_ANSWERS = 512 };
enum { LEAST_TABLE = 1024 }; /* NumPy is done with fewer elements before a kernel is launched. */

/* What was found among some operands. */
typedef struct survey {
    int promises, promised_scalars, arrays, placed;
    bool has_large, has_complex;  /* The latter is Python's, which takes np.float64 for a float. */
    cg_placed *first[MOST_ALONE]; /* Of the promises. Borrowed. */
} survey;

static bool
note_promise(PyObject *owner, survey *found)
{
    cg_placed *root = cg_py_promised(owner);

    if (root != NULL && found->promises++ < MOST_ALONE)
        found->first[found->promises - 1] = root;
    return root != NULL;
}

static inline bool
is_plain_end(PyObject *end)
{
    return end == Py_None || PyLong_CheckExact(end) ||
           (PyArray_IsScalar(end, Integer) &&
            !PyType_HasFeature(Py_TYPE(end), Py_TPFLAGS_HEAPTYPE) && cg_py_promised(end) == NULL);
}

/* Whether `object` is data that runs no code of its own, and leads to no promise but those counted.
 */
static bool
is_plain(PyObject *object, survey *found, int depth)
{
    if (cg_py_is_placed(object)) {
        found->arrays++;
        found->placed++;
        found->has_large |= cg_layout_size(cg_py_placed_layout(object)) >= cg_py_runner.large;
        /* A small mirror could have been promised, through a view. */
        return ((cg_placed *)object)->root->mirror == NULL || !cg_py_has_small_root(object);
    }
    if (PyArray_CheckExact(object)) {
        PyObject *owner = (PyObject *)cg_py_owner((PyArrayObject *)object);

        found->arrays++;
        note_promise(owner, found);
        return owner != NULL && cg_py_is_host_numbers(object);
    }
    if (PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyUnicode_CheckExact(object) ||
        PyBool_Check(object) || object == Py_None || object == Py_Ellipsis)
        return true;
    if (PySlice_Check(object)) {
        const PySliceObject *slice = (PySliceObject *)object;

        return is_plain_end(slice->start) && is_plain_end(slice->stop) && is_plain_end(slice->step);
    }
    if (PyList_CheckExact(object) || PyTuple_CheckExact(object)) {
        bool is_all = depth < DEEPEST_LIST && PySequence_Fast_GET_SIZE(object) <= MOST_ITEMS;

        for (Py_ssize_t i = 0; is_all && i < PySequence_Fast_GET_SIZE(object); i++)
            is_all = is_plain(PySequence_Fast_GET_ITEM(object, i), found, depth + 1);
        return is_all;
    }
    if (!cg_py_is_number(object))
        return PyRange_Check(object) || PyArray_DescrCheck(object) ||
               (PyType_Check(object) &&
                !PyType_HasFeature((PyTypeObject *)object, Py_TPFLAGS_HEAPTYPE));

    found->promised_scalars += note_promise(object, found);
    found->has_complex |= PyComplex_CheckExact(object);
    return !PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE);
}

static bool
are_plain(PyObject *const *objects, int count, survey *found)
{
    for (int i = 0; i < count; i++)
        if (objects[i] != NULL && !is_plain(objects[i], found, 0))
            return false;
    return true;
}

/* Whether NumPy or Python may read these. A promise or two among them are fulfilled by themselves,
 * so that a loop's test, such as `float(residual)`, does not end the watch. */
static bool
may_read(PyObject *const *objects, int count)
{
    survey found = {0};

    if (!are_plain(objects, count, &found) || found.promises > MOST_ALONE)
        return false;
    for (int i = 0; i < found.promises; i++) {
        if (cg_py_make_mirror(found.first[i], "") < 0) {
            cg_py_postpone_error();
            return false;
        }
    }
    return true;
}

static bool
is_container(PyObject *object)
{
    return PyList_CheckExact(object) || PyTuple_CheckExact(object) || PyDict_CheckExact(object);
}

/* Whether it might read a promise to test `object` or to take its next item. A visitproc. */
static int
look_reads(PyObject *object, void *unused)
{
    const PyTypeObject *type = Py_TYPE(object);

    if (type == &PyRangeIter_Type || type == &PyListIter_Type || type == &PyTupleIter_Type ||
        is_container(object))
        return 0;
    if (type == &PyEnum_Type || type == &PySeqIter_Type)
        return type->tp_traverse(object, look_reads, unused);
    return !may_read(&object, 1);
}

/* A zip holds its iterators in a tuple. */
static int
items_read(PyObject *tuple, void *unused)
{
    return Py_TYPE(tuple)->tp_traverse(tuple, look_reads, unused);
}

static bool
may_look(PyObject *object)
{
    return !(Py_IS_TYPE(object, &PyZip_Type) ? PyZip_Type.tp_traverse(object, items_read, NULL)
                                             : look_reads(object, NULL));
}

/* Whether the attribute is merely kept by the object, or is a method. */
static bool
is_stored_attribute(PyFrameObject *frame, PyObject *object, int name)
{
    PyTypeObject *type = Py_TYPE(object);
    PyCodeObject *code = PyFrame_GetCode(frame);
    PyObject *found = _PyType_Lookup(type, PyTuple_GET_ITEM(code->co_names, name));

    Py_DECREF(code);
    if (found != NULL && Py_TYPE(found)->tp_descr_set != NULL)
        return Py_IS_TYPE(found, &PyMemberDescr_Type);
    if (cg_py_is_placed(object) || PyModule_Check(object))
        return true;
    return type->tp_getattro == PyObject_GenericGetAttr &&
           type->tp_setattro == PyObject_GenericSetAttr &&
           (found == NULL || Py_TYPE(found)->tp_descr_get == NULL || PyFunction_Check(found) ||
            Py_IS_TYPE(found, &PyMethodDescr_Type));
}

static bool
is_array(PyObject *object)
{
    return cg_py_is_placed(object) || PyArray_CheckExact(object);
}

/* All or none of the operands are exchanged for their stand-ins. */
static cg_verdict
prepare(cg_slot *slots, const cg_bytecode *instruction, PyObject **operands, const survey *found)
{
    const int count = found->promises > 0 ? instruction->count : 0;
    PyObject *given[MOST_OPERANDS];
    bool is_ready = true;

    for (int i = 0; i < count; i++) {
        given[i] = is_ready && operands[i] ? cg_py_with_stand_ins(operands[i]) : NULL;
        is_ready &= given[i] != NULL || operands[i] == NULL;
    }
    for (int i = 0; i < count; i++) {
        if (is_ready && given[i] != operands[i])
            cg_py_restack(&slots[i], given[i]);
        else
            Py_XDECREF(given[i]);
    }
    if (!is_ready) {
        cg_py_postpone_error();
        return CG_MAY_READ;
    }
    return found->has_large ? CG_LARGE_OPERATION : CG_SMALL_OPERATION;
}

/* A small array on the host follows a promise that is written to it. */
static bool
can_take_promise(PyObject *target)
{
    return !PyArray_CheckExact(target) || cg_py_promise_host((PyArrayObject *)target);
}

/* An operand that is about to be uploaded may well be used again, as a table is in a loop.
 * A temporary will not. */
static bool
stays_uploaded(cg_slot slot)
{
    PyObject *operand = cg_py_stacked(slot);
    PyArrayObject *array = (PyArrayObject *)operand;

    return PyArray_CheckExact(operand) && cg_py_host_size(operand) >= LEAST_TABLE &&
           (Py_REFCNT(array) > 1 || slot & CG_SLOT_BORROWS || PyArray_BASE(array) != NULL) &&
           PyArray_SIZE(array) == PyArray_SIZE(cg_py_owner(array)) && cg_py_promise_host(array);
}

static cg_verdict
screen_operator(cg_slot *slots, const cg_bytecode *instruction, PyObject **operands)
{
    survey found = {0};

    if (!are_plain(operands, instruction->count, &found))
        return CG_MAY_READ;
    if (found.arrays == 0 && found.promises == 0)
        return CG_HARMLESS;
    for (int i = 0; found.promises > 0 && i < instruction->count; i++)
        if (!is_array(operands[i]) && !cg_py_is_number(operands[i]))
            return CG_MAY_READ;
    /* A comparison of scalars is about to be tested. */
    if (found.promised_scalars > 0 && found.arrays == 0 &&
        (found.has_complex || instruction->rule == CG_BYTECODE_COMPARE))
        return may_read(operands, instruction->count) ? CG_HARMLESS : CG_MAY_READ;
    if (found.promises > 0 && instruction->rule == CG_BYTECODE_OPERATE_IN_PLACE &&
        !can_take_promise(operands[0]))
        return CG_MAY_READ;
    for (int i = 0; (found.promises > 0 || found.has_large) && i < instruction->count; i++)
        found.promises += stays_uploaded(slots[i]);
    return prepare(slots, instruction, operands, &found);
}

/* The dtype of an array or of one of NumPy's scalars. */
static PyArray_Descr *
descr_of(PyObject *object)
{
    if (cg_py_is_placed(object))
        return (PyArray_Descr *)Py_XNewRef(
            (PyObject *)cg_py_descr(cg_py_placed_layout(object)->dtype));
    return PyArray_CheckExact(object)
               ? (PyArray_Descr *)Py_NewRef(PyArray_DESCR((PyArrayObject *)object))
               : PyArray_DescrFromScalar(object);
}

/* NumPy objects to some values when it stores a scalar in another dtype. */
static bool
fits(PyObject *value, PyObject *target)
{
    if (!is_array(value) && !cg_py_is_number(value))
        return false;

    PyArray_Descr *from = descr_of(value), *to = from ? descr_of(target) : NULL;
    const bool is_safe = to && (from == to || PyArray_CanCastTo(from, to) ||
                                (PyDataType_ISFLOAT(from) && PyDataType_ISFLOAT(to)));
    if (to == NULL)
        cg_py_postpone_error();
    Py_XDECREF(from);
    Py_XDECREF(to);
    return is_safe;
}

/* The operands are the value if there is one, the container, and the parts of the key. */
static cg_verdict
screen_item(cg_slot *slots, const cg_bytecode *instruction, PyObject **operands)
{
    const int writes = instruction->rule == CG_BYTECODE_SET_ITEM;
    PyObject *target = operands[writes];
    survey found = {0};

    if (!may_read(operands + writes + 1, instruction->count - writes - 1))
        return CG_MAY_READ;
    if (is_container(target)) /* To assign to a slice is to iterate over the value. */
        return !writes || (instruction->count == 3 && !PySlice_Check(operands[2])) ? CG_HARMLESS
                                                                                   : CG_MAY_READ;
    if (!is_array(target) || !are_plain(operands, writes, &found))
        return CG_MAY_READ;
    if (found.promises > 0 && !(fits(operands[0], target) && can_take_promise(target)))
        return CG_MAY_READ;
    return is_plain(target, &found, 0) ? prepare(slots, instruction, operands, &found)
                                       : CG_MAY_READ;
}

/* The answers are remembered, so the package is asked about nothing that could keep an array alive.
 */
static cg_call_use
use_of(PyObject *function)
{
    static PyObject *answers;
    PyTypeObject *type = Py_TYPE(function);
    PyObject *self = PyCFunction_Check(function) ? PyCFunction_GET_SELF(function) : NULL, *answer;

    if (type != &PyType_Type && type != &PyMethodDescr_Type && type != cg_py_router_type &&
        !(self != NULL && PyModule_Check(self)) && strcmp(type->tp_name, "numpy.ufunc") != 0 &&
        strcmp(type->tp_name, "numpy._ArrayFunctionDispatcher") != 0)
        return CG_USE_UNKNOWN;
    if (answers != NULL && (answer = PyDict_GetItem(answers, function)) != NULL)
        return (cg_call_use)PyLong_AsLong(answer);
    if (answers == NULL || PyDict_GET_SIZE(answers) == MOST_ANSWERS)
        Py_XSETREF(answers, PyDict_New());
    answer = answers ? PyObject_CallOneArg(cg_py_runner.use_of, function) : NULL;

    const cg_call_use found = answer ? (cg_call_use)PyLong_AsLong(answer) : CG_USE_UNKNOWN;
    if (answer == NULL || PyDict_SetItem(answers, function, answer) < 0)
        cg_py_postpone_error();
    Py_XDECREF(answer);
    return found;
}

/* While it is traced, Python 3.11 binds a method of NumPy's array before the call, which goes past
 * our hook on all but `dot`. So `call`, which starts at `slot`, is given the method of placed
 * arrays. */
static bool
choose_method(cg_slot *slot, PyObject **call, const survey *found)
{
    PyObject *name = PyDescr_NAME(call[0]), *method;

    if (PyArray_CheckExact(call[1]) &&
        !cg_py_promised((PyObject *)cg_py_owner((PyArrayObject *)call[1])))
        return found->placed + found->promises == 0 ||
               PyUnicode_CompareWithASCIIString(name, "dot") == 0;
    method = is_array(call[1]) ? _PyType_Lookup(cg_py_placed_type, name) : NULL;
    if (method == NULL || !Py_IS_TYPE(method, cg_py_router_type))
        return false;
    cg_py_restack(slot, call[0] = Py_NewRef(method));
    return true;
}

/* NumPy converts a list by itself, and then refuses the stand-in for a scalar. Only a join asks the
 * items of its list, so `depth` is 1 for that. */
static bool
may_read_lists(PyObject *const *objects, Py_ssize_t count, int depth)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *each = objects[i];

        if (each != NULL && (PyList_CheckExact(each) || PyTuple_CheckExact(each)) &&
            !(depth > 0 ? may_read_lists(PySequence_Fast_ITEMS(each),
                                         PySequence_Fast_GET_SIZE(each), depth - 1)
                        : may_read(&each, 1)))
            return false;
    }
    return true;
}

/* One of the first two operands may be NULL. A function in Python is judged as it starts. */
static cg_verdict
screen_call(cg_slot *slots, const cg_bytecode *instruction, PyObject **operands)
{
    const int skipped = operands[0] == NULL ? 2 : 1, count = instruction->count - skipped;
    PyObject *callee = operands[skipped - 1], **args = operands + skipped;
    PyObject *function = PyMethod_Check(callee) ? PyMethod_GET_FUNCTION(callee) : callee;
    PyObject *self = PyMethod_Check(callee) ? PyMethod_GET_SELF(callee) : NULL;
    const bool is_python = PyFunction_Check(function);
    survey found = {0};

    if (instruction->rule != CG_BYTECODE_CALL) {
        for (int i = 0; i < count; i++)
            if (args[i] != NULL && !is_container(args[i]))
                return CG_MAY_READ;
        return is_python ? CG_HARMLESS : CG_MAY_READ;
    }

    const cg_call_use how = is_python ? CG_USE_HOLDS : use_of(function);
    if (how == CG_USE_HOLDS)
        return CG_HARMLESS;
    if (how == CG_USE_UNKNOWN || !may_read(&self, 1) ||
        !(how >= CG_USE_TAKES_PROMISES ? may_read_lists(args, count, how == CG_USE_JOINS)
                                       : may_read(args, count)))
        return CG_MAY_READ;
    if (how == CG_USE_READS)
        return CG_HARMLESS;
    if (!are_plain(&self, 1, &found) || !are_plain(args, count, &found))
        return CG_MAY_READ;
    if (Py_IS_TYPE(callee, &PyMethodDescr_Type) && count > 0 &&
        !choose_method(slots + skipped - 1, operands + skipped - 1, &found))
        return CG_MAY_READ;
    return prepare(slots, instruction, operands, &found);
}

cg_verdict
cg_py_screen(PyFrameObject *frame, const cg_bytecode *instruction, cg_slot *slots)
{
    if (instruction->rule == CG_BYTECODE_UNKNOWN || instruction->count > MOST_OPERANDS)
        return CG_MAY_READ;

    PyObject *operands[MOST_OPERANDS] = {NULL};
    for (int i = 0; i < instruction->count; i++)
        operands[i] = cg_py_stacked(slots[i]);
    switch (instruction->rule) {
    case CG_BYTECODE_LOOK:
        return may_look(operands[0]) ? CG_HARMLESS : CG_MAY_READ;
    case CG_BYTECODE_GEOMETRY:
    case CG_BYTECODE_ATTRIBUTE:
        return (instruction->rule == CG_BYTECODE_GEOMETRY && is_array(operands[0])) ||
                       is_stored_attribute(frame, operands[0], instruction->name)
                   ? CG_HARMLESS
                   : CG_MAY_READ;
    case CG_BYTECODE_GET_ITEM:
    case CG_BYTECODE_SET_ITEM:
        return screen_item(slots, instruction, operands);
    case CG_BYTECODE_CALL:
    case CG_BYTECODE_CALL_UNPACKED:
    case CG_BYTECODE_CALL_WITH_TUPLE:
        return screen_call(slots, instruction, operands);
    default:
        return screen_operator(slots, instruction, operands);
    }
}
