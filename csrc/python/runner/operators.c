/* Operators and plain ufunc calls under the runner. */
#include "python/runner/placed.h"

#include "expr/op.h"

enum { DEEPEST_KEPT = 8 };

int
cg_py_operand_shape(PyObject *operand, const int64_t **shape)
{
    if (cg_py_is_placed(operand)) {
        *shape = cg_py_placed_layout(operand)->shape;
        return cg_py_placed_layout(operand)->ndim;
    }
    if (!cg_py_is_host_numbers(operand))
        return cg_py_is_number(operand) ? 0 : -1;
    *shape = (const int64_t *)PyArray_DIMS((PyArrayObject *)operand);
    return PyArray_NDIM((PyArrayObject *)operand);
}

int64_t
cg_py_broadcast_size(PyObject *const *operands, int count)
{
    int64_t lengths[NPY_MAXDIMS], size = 1;
    int most = 0;

    for (int i = 0; i < count; i++) {
        const int64_t *shape = NULL;
        const int ndim = cg_py_operand_shape(operands[i], &shape);

        if (ndim < 0)
            return -1;
        for (int d = 0; d < ndim; d++)
            if (d >= most || lengths[d] == 1)
                lengths[d] = shape[ndim - 1 - d];
        most = ndim > most ? ndim : most;
    }
    for (int d = 0; d < most; d++)
        if (__builtin_mul_overflow(size, lengths[d], &size))
            return -1;
    return size;
}

/* A product is large if its result is, or a placed operand. A large matrix on the host would take
 * longer to upload than to multiply with a vector. */
static int64_t
product_size(PyObject *const *operands)
{
    int64_t sizes[2], size, inner = 1;

    for (int i = 0; i < 2; i++) {
        const int64_t *shape = NULL;
        const int ndim = cg_py_operand_shape(operands[i], &shape);

        if (ndim <= 0)
            return -1;
        sizes[i] = cg_shape_size(ndim, shape);
        inner = i == 0 ? cg_max(shape[ndim - 1], 1) : inner;
    }
    if (__builtin_mul_overflow(sizes[0] / inner, sizes[1] / inner, &size))
        return -1;
    for (int i = 0; i < 2; i++) {
        const int64_t *shape = NULL;

        if (cg_py_operand_shape(operands[i], &shape) > 2)
            size = cg_min(size, cg_max(sizes[0], sizes[1]));
    }
    for (int i = 0; i < 2; i++)
        size = cg_max(size, cg_py_is_placed(operands[i]) ? sizes[i] : 0);
    return size;
}

static bool
is_large(PyObject *placed)
{
    return cg_layout_size(cg_py_placed_layout(placed)) >= cg_py_runner.large;
}

/* How many operations the kept operands are from their reductions, as in `sqrt(var + eps)`,
 * counting this one. It is 0 if the host should take over: an operand is there, or this may be a
 * loop. */
static int64_t
kept_depth(PyObject *const *operands, int count)
{
    int64_t depth = 0;

    for (int i = 0; i < count; i++) {
        const cg_placed *root =
            cg_py_is_placed(operands[i]) ? ((cg_placed *)operands[i])->root : NULL;

        if (root ? root->mirror != NULL || root->promise != NULL ||
                       !cg_py_has_small_root(operands[i])
                 : !cg_py_is_number(operands[i]))
            return 0;
        depth = root ? cg_max(depth, root->small_uses + 1) : depth;
    }
    return depth <= DEEPEST_KEPT ? depth : 0;
}

/* Whether a small operation should follow an operand that is on the device, since nothing need wait
 * for its result. */
static bool
follows_operand(PyObject *const *operands, int count)
{
    bool follows = false;

    for (int i = 0; cg_py_promising && i < count; i++) {
        const int is_mirrored = cg_py_is_placed(operands[i]) ? cg_py_small_use(operands[i]) : 1;

        if (is_mirrored < 0)
            cg_py_postpone_error();
        follows |= is_mirrored == 0;
    }
    return follows;
}

/* NotImplemented if the array to be written must stay on the host. */
static PyObject *
run_on_device(PyObject *twin, PyObject *const *operands, int count, bool in_place, int64_t depth)
{
    PyObject *given[CG_MAX_ARITY] = {NULL}, *result = NULL;
    int held = 0;

    /* All before any view of a mirror is made, since that would lend it. */
    for (int i = 0; i < count; i++)
        if (cg_py_is_placed(operands[i]) && is_large(operands[i]) &&
            cg_py_to_device_memory(operands[i]) < 0)
            return NULL;
    if (in_place && ((cg_placed *)operands[0])->root->mirror != NULL)
        Py_RETURN_NOTIMPLEMENTED;
    for (; held < count; held++) {
        PyObject *operand = operands[held];

        if (cg_py_is_placed(operand) && ((cg_placed *)operand)->root->mirror == NULL)
            operand = Py_NewRef(((cg_placed *)operand)->device);
        else
            operand = cg_py_host_values(operand);
        if (operand != NULL && PyArray_CheckExact(operand) &&
            PyArray_NDIM((PyArrayObject *)operand) > 0)
            Py_SETREF(operand, cg_py_upload_operand((PyArrayObject *)operand));
        if ((given[held] = operand) == NULL)
            break;
    }
    if (held == count)
        result = PyObject_Vectorcall(twin, given, count, NULL);
    while (held > 0)
        Py_DECREF(given[--held]);
    if (!in_place)
        cg_py_dismiss_temporaries(operands, count);
    if (result != NULL && in_place)
        Py_SETREF(result, cg_py_vouch(operands[0]) < 0 ? NULL : Py_NewRef(operands[0]));
    else if (result != NULL && PyTuple_CheckExact(result))
        Py_SETREF(result, Py_BuildValue("NN", cg_py_bring(Py_NewRef(PyTuple_GET_ITEM(result, 0))),
                                        cg_py_bring(Py_NewRef(PyTuple_GET_ITEM(result, 1)))));
    else
        result = depth > 0 ? cg_py_keep(result) : cg_py_bring(result);
    if (depth > 0 && result != NULL && cg_py_is_placed(result))
        ((cg_placed *)result)->small_uses = depth;
    return result;
}

/* An operand that is more than numbers may keep the others, so then they are views. */
static PyObject *
run_on_host(PyObject *function, PyObject *const *operands, int count, bool in_place, bool kept)
{
    PyObject *given[CG_MAX_ARITY] = {NULL}, *result = NULL;
    const bool was_declined = cg_py_declined;
    int held = 0;

    for (; held < count; held++) {
        if (cg_py_is_placed(operands[held]) && (kept || (in_place && held == 0)))
            given[held] = cg_py_host_view(operands[held], true, "an operand that is on the host");
        else
            given[held] = cg_py_host_values(operands[held]);
        if (given[held] == NULL)
            break;
    }
    cg_py_declined = true;
    if (held == count)
        result = PyObject_Vectorcall(function, given, count, NULL);
    cg_py_declined = was_declined;
    if (in_place && result != NULL && result == given[0])
        Py_SETREF(result, Py_NewRef(operands[0]));
    while (held > 0)
        Py_DECREF(given[--held]);
    return result;
}

static PyObject *matmul, *in_place_matmul, *power, *in_place_power;

static int64_t
work_size(PyObject *twin, PyObject *const *operands, int count)
{
    if (twin == matmul || twin == in_place_matmul)
        return product_size(operands);
    return cg_py_broadcast_size(operands, count);
}

static PyObject *
operate(PyObject *function, PyObject *twin, PyObject *const *operands, int count, bool in_place)
{
    const int64_t size = work_size(twin, operands, count);
    const bool writes_placed = in_place && cg_py_is_placed(operands[0]);
    const int64_t depth = in_place || size >= cg_py_runner.large ? 0 : kept_depth(operands, count);
    bool uses_device =
        in_place ? writes_placed
                 : size >= cg_py_runner.large || depth > 0 || follows_operand(operands, count);
    PyObject *result = NULL;

    if (in_place && writes_placed && !is_large(operands[0]))
        uses_device = ((cg_placed *)operands[0])->root->mirror == NULL;
    if (size < 0 || !uses_device || !cg_py_in_user_code() || !cg_py_may_place())
        return run_on_host(function, operands, count, in_place, size < 0);

    cg_py_lock_placement();
    if (!writes_placed || is_large(operands[0]) || cg_py_small_use(operands[0]) >= 0)
        result = run_on_device(twin, operands, count, in_place, depth);
    cg_py_unlock_placement();
    if (result == NULL ? !PyErr_ExceptionMatches(PyExc_Exception) : result != Py_NotImplemented)
        return result;
    /* NumPy has the last word, on errors too. */
    Py_XDECREF(result);
    PyErr_Clear();
    return cg_py_adopt(run_on_host(function, operands, count, in_place, false));
}

PyObject *
cg_py_operate(PyObject *function, PyObject *twin, PyObject *const *operands, int count,
              bool in_place)
{
    const int other = count == 2 && cg_py_is_placed(operands[0]);

    /* `s += 1` gives a scalar's name to another one. */
    in_place &= !other || !cg_py_is_scalar(((cg_placed *)operands[0])->device);
    if (count != 2 ||
        !(PyList_CheckExact(operands[other]) || PyTuple_CheckExact(operands[other])) ||
        (in_place && other == 0))
        return operate(function, twin, operands, count, in_place);

    PyObject *converted[] = {operands[0], operands[1]}, *result = NULL;
    if ((converted[other] = PyArray_FROM_O(operands[other])) != NULL)
        result = operate(function, twin, converted, 2, in_place);
    Py_XDECREF(converted[other]);
    return result;
}

/* Columns: Python's slot, and the function of the module `operator`. */
#define UNARY_OPERATORS(X) X(negative, neg) X(positive, pos) X(absolute, abs) X(invert, invert)
#define BINARY_OPERATORS(X)   \
    X(add, add)               \
    X(subtract, sub)          \
    X(multiply, mul)          \
    X(true_divide, truediv)   \
    X(floor_divide, floordiv) \
    X(remainder, mod)         \
    X(lshift, lshift)         \
    X(rshift, rshift)         \
    X(and, and)               \
    X(or, or)                 \
    X(xor, xor)               \
    X(matrix_multiply, matmul)

static PyNumberMethods numpys; /* As they were before they were hooked. */
static richcmpfunc numpys_compare;
static PyObject *comparisons[6], *divide_with_remainder;

static PyObject *
binary(PyObject *function, PyObject *a, PyObject *b, bool in_place)
{
    return cg_py_operate(function, function, (PyObject *[]){a, b}, 2, in_place);
}

static inline double
size_bound(PyObject *operand)
{
    return PyArray_CheckExact(operand) ? (double)cg_py_host_size(operand) : 1;
}

static __attribute__((noinline)) bool
is_large_call(PyObject *function, PyObject *a, PyObject *b)
{
    return work_size(function, (PyObject *[]){a, b}, 2) >= cg_py_runner.large &&
           cg_py_user_calls_directly();
}

/* Whether an operator of NumPy's own array is taken from it. */
static inline bool
takes_over(PyObject *function, PyObject *a, PyObject *b)
{
    if (cg_py_is_placed(b))
        return PyArray_CheckExact(a);
    return size_bound(a) * size_bound(b) >= (double)cg_py_runner.large &&
           is_large_call(function, a, b);
}

#define AS_UNARY(slot, name)                                                     \
    static PyObject *slot##_function;                                            \
                                                                                 \
    static PyObject *placed_##slot(PyObject *self)                               \
    {                                                                            \
        return cg_py_operate(slot##_function, slot##_function, &self, 1, false); \
    }
UNARY_OPERATORS(AS_UNARY)

#define AS_BINARY(slot, name)                                                                    \
    static PyObject *slot##_function, *slot##_in_place;                                          \
                                                                                                 \
    static PyObject *placed_##slot(PyObject *a, PyObject *b)                                     \
    {                                                                                            \
        return binary(slot##_function, a, b, false);                                             \
    }                                                                                            \
                                                                                                 \
    static PyObject *placed_inplace_##slot(PyObject *a, PyObject *b)                             \
    {                                                                                            \
        return binary(slot##_in_place, a, b, true);                                              \
    }                                                                                            \
                                                                                                 \
    static PyObject *host_##slot(PyObject *a, PyObject *b)                                       \
    {                                                                                            \
        return takes_over(slot##_function, a, b) ? placed_##slot(a, b) : numpys.nb_##slot(a, b); \
    }                                                                                            \
                                                                                                 \
    static PyObject *host_inplace_##slot(PyObject *a, PyObject *b)                               \
    {                                                                                            \
        return cg_py_is_placed(b) && PyArray_CheckExact(a) ? placed_inplace_##slot(a, b)         \
                                                           : numpys.nb_inplace_##slot(a, b);     \
    }
BINARY_OPERATORS(AS_BINARY)

static PyObject *
placed_power(PyObject *a, PyObject *b, PyObject *modulus)
{
    return modulus == Py_None ? binary(power, a, b, false) : Py_NewRef(Py_NotImplemented);
}

static PyObject *
placed_inplace_power(PyObject *a, PyObject *b, PyObject *modulus CG_PY_UNUSED)
{
    return binary(in_place_power, a, b, true);
}

static PyObject *
host_power(PyObject *a, PyObject *b, PyObject *modulus)
{
    return takes_over(power, a, b) ? placed_power(a, b, modulus) : numpys.nb_power(a, b, modulus);
}

static PyObject *
placed_divmod(PyObject *a, PyObject *b)
{
    return binary(divide_with_remainder, a, b, false);
}

static PyObject *
placed_compare(PyObject *a, PyObject *b, int relation)
{
    return binary(comparisons[relation], a, b, false);
}

static PyObject *
host_compare(PyObject *a, PyObject *b, int relation)
{
    return takes_over(comparisons[relation], a, b) ? placed_compare(a, b, relation)
                                                   : numpys_compare(a, b, relation);
}

#define AS_UNARY_SLOT(slot, name) {Py_nb_##slot, placed_##slot},
#define AS_BINARY_SLOTS(slot, name) \
    {Py_nb_##slot, placed_##slot}, {Py_nb_inplace_##slot, placed_inplace_##slot},

const PyType_Slot cg_py_placed_operator_slots[] = {
    {Py_nb_power, placed_power},
    {Py_nb_inplace_power, placed_inplace_power},
    {Py_nb_divmod, placed_divmod},
    {Py_tp_richcompare, placed_compare},
    UNARY_OPERATORS(AS_UNARY_SLOT) BINARY_OPERATORS(AS_BINARY_SLOTS){0},
};

#define AS_HOOK(slot, name)         \
    slots->nb_##slot = host_##slot; \
    slots->nb_inplace_##slot = host_inplace_##slot;

void
cg_py_hook_host_operators(void)
{
    PyNumberMethods *slots = PyArray_Type.tp_as_number;

    numpys = *slots;
    numpys_compare = PyArray_Type.tp_richcompare;
    BINARY_OPERATORS(AS_HOOK)
    slots->nb_power = host_power;
    PyArray_Type.tp_richcompare = host_compare;
}

#define AS_UNARY_ROW(slot, name) {&slot##_function, "__" #name "__"},
#define AS_BINARY_ROWS(slot, name) \
    {&slot##_function, "__" #name "__"}, {&slot##_in_place, "__i" #name "__"},

int
cg_py_init_placed_slots(PyObject *module CG_PY_UNUSED)
{
    const struct {
        PyObject **function;
        const char *name;
    } rows[] = {{&power, "pow"},
                {&in_place_power, "ipow"},
                {&comparisons[Py_LT], "lt"},
                {&comparisons[Py_LE], "le"},
                {&comparisons[Py_EQ], "eq"},
                {&comparisons[Py_NE], "ne"},
                {&comparisons[Py_GT], "gt"},
                {&comparisons[Py_GE], "ge"},
                UNARY_OPERATORS(AS_UNARY_ROW) BINARY_OPERATORS(AS_BINARY_ROWS)};

    for (size_t i = 0; i < Py_ARRAY_LENGTH(rows); i++)
        if ((*rows[i].function = cg_py_import("operator", rows[i].name)) == NULL)
            return -1;
    matmul = matrix_multiply_function;
    in_place_matmul = matrix_multiply_in_place;
    divide_with_remainder = cg_py_import("builtins", "divmod");
    return divide_with_remainder ? 0 : -1;
}
