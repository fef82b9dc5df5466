/* Python's operators on an ndarray. */
#include "python/routines/ufunc.h"

#include "python/hooks.h"

/* Whether `object` is an ordinary operand. The package rules on all others. */
static inline bool
accepts(PyObject *object)
{
    return cg_py_is_plain_array(object) || PyFloat_CheckExact(object) ||
           PyLong_CheckExact(object) || PyArray_CheckExact(object) ||
           PyArray_IsScalar(object, Number) || PyList_CheckExact(object) ||
           PyTuple_CheckExact(object) || PyBool_Check(object) || PyComplex_CheckExact(object);
}

/* `[0] * n` repeats the list when n is one of NumPy's integer scalars. */
static inline bool
repeats(PyObject *sequence, PyObject *count)
{
    return (PyList_Check(sequence) || PyTuple_Check(sequence)) && cg_py_is_scalar(count) &&
           cg_is_integer(cg_py_layout(count)->dtype);
}

static inline PyObject *
unary(cg_op op, PyObject *self)
{
    if (cg_py_is_plain_array(self))
        return cg_py_apply(op, &self, NULL, NULL);
    return PyObject_CallOneArg(cg_py_ufunc_named(cg_ops[op].name), self);
}

static inline PyObject *
binary(cg_op op, PyObject *a, PyObject *b)
{
    if (op == CG_OP_MULTIPLY && (repeats(a, b) || repeats(b, a)))
        Py_RETURN_NOTIMPLEMENTED;
    if (!accepts(a) || !accepts(b))
        return cg_py_hook_operator(cg_ops[op].name, a, b, false);
    return cg_py_apply(op, (PyObject *[]){a, b}, NULL, NULL);
}

static inline PyObject *
in_place(cg_op op, PyObject *self, PyObject *other)
{
    if (cg_py_is_scalar(self))
        return binary(op, self, other);
    if (!cg_py_is_plain_array(self) || !accepts(other))
        return cg_py_hook_operator(cg_ops[op].name, self, other, true);
    return cg_py_apply(op, (PyObject *[]){self, other}, NULL, self);
}

/* Columns: Python's slot, our operation. */
#define UNARY_OPERATORS(X) \
    X(negative, NEGATIVE)  \
    X(positive, POSITIVE)  \
    X(absolute, ABSOLUTE)  \
    X(invert, INVERT)

#define BINARY_OPERATORS(X)       \
    X(add, ADD)                   \
    X(subtract, SUBTRACT)         \
    X(multiply, MULTIPLY)         \
    X(true_divide, DIVIDE)        \
    X(floor_divide, FLOOR_DIVIDE) \
    X(remainder, REMAINDER)       \
    X(lshift, LEFT_SHIFT)         \
    X(rshift, RIGHT_SHIFT)        \
    X(and, BITWISE_AND)           \
    X(or, BITWISE_OR)             \
    X(xor, BITWISE_XOR)

#define AS_UNARY(slot, id)                        \
    static PyObject *array_##slot(PyObject *self) \
    {                                             \
        return unary(CG_OP_##id, self);           \
    }
UNARY_OPERATORS(AS_UNARY)

#define AS_BINARY(slot, id)                                         \
    static PyObject *array_##slot(PyObject *a, PyObject *b)         \
    {                                                               \
        return binary(CG_OP_##id, a, b);                            \
    }                                                               \
                                                                    \
    static PyObject *array_inplace_##slot(PyObject *a, PyObject *b) \
    {                                                               \
        return in_place(CG_OP_##id, a, b);                          \
    }
BINARY_OPERATORS(AS_BINARY)

/* NumPy's operator takes this for numpy.square, whose result is narrower than numpy.power's. */
static bool
squares_booleans(PyObject *a, PyObject *b)
{
    int overflow;

    return PyLong_CheckExact(b) && cg_py_is_array(a) && cg_py_layout(a)->dtype == CG_BOOL &&
           !cg_py_is_scalar(a) && PyLong_AsLongAndOverflow(b, &overflow) == 2;
}

static PyObject *
array_power(PyObject *a, PyObject *b, PyObject *modulus)
{
    if (modulus == Py_None && squares_booleans(a, b))
        return unary(CG_OP_SQUARE, a);
    return modulus == Py_None ? binary(CG_OP_POWER, a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *
array_inplace_power(PyObject *a, PyObject *b, PyObject *modulus)
{
    return modulus == Py_None ? in_place(CG_OP_POWER, a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *
array_divmod(PyObject *a, PyObject *b)
{
    static const cg_op ops[] = {CG_OP_FLOOR_DIVIDE, CG_OP_REMAINDER};
    static PyObject *const absent[8];

    if (!accepts(a) || !accepts(b))
        return cg_py_hook_operator("divmod", a, b, false);
    return cg_py_apply_keywords(ops, 2, (PyObject *[]){a, b}, absent, absent);
}

static PyObject *
array_matmul(PyObject *a, PyObject *b)
{
    if (!accepts(a) || !accepts(b))
        return cg_py_hook_operator("matmul", a, b, false);
    return cg_py_matmul(a, b, NULL, CG_NO_DTYPE, CG_CAST_SAME_KIND);
}

static PyObject *
array_inplace_matmul(PyObject *a, PyObject *b)
{
    if (!accepts(a) || !accepts(b))
        return cg_py_hook_operator("matmul", a, b, true);
    return cg_py_matmul(a, b, a, CG_NO_DTYPE, CG_CAST_SAME_KIND);
}

static PyObject *
array_compare(PyObject *a, PyObject *b, int relation)
{
    static const cg_op ops[] = {
        [Py_LT] = CG_OP_LESS,      [Py_LE] = CG_OP_LESS_EQUAL, [Py_EQ] = CG_OP_EQUAL,
        [Py_NE] = CG_OP_NOT_EQUAL, [Py_GT] = CG_OP_GREATER,    [Py_GE] = CG_OP_GREATER_EQUAL,
    };

    return binary(ops[relation], a, b);
}

#define AS_UNARY_SLOT(slot, id) {Py_nb_##slot, array_##slot},
#define AS_BINARY_SLOTS(slot, id) \
    {Py_nb_##slot, array_##slot}, {Py_nb_inplace_##slot, array_inplace_##slot},

const PyType_Slot cg_py_operator_slots[] = {
    {Py_nb_power, array_power},
    {Py_nb_inplace_power, array_inplace_power},
    {Py_nb_divmod, array_divmod},
    {Py_nb_matrix_multiply, array_matmul},
    {Py_nb_inplace_matrix_multiply, array_inplace_matmul},
    {Py_tp_richcompare, array_compare},
    UNARY_OPERATORS(AS_UNARY_SLOT) BINARY_OPERATORS(AS_BINARY_SLOTS){0},
};
