/* The primitives that are not ufuncs: where, clip, copyto, matmul, roll, concatenate and stack. */
#include "python/routines/ufunc.h"

#include "array/view.h"
#include "ops/linalg/matmul.h"
#include "ops/rearrange.h"
#include "python/args.h"
#include "python/array/traps.h"
#include "python/dtype.h"
#include "python/hooks.h"

static PyObject *
where(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"where", 1, 3, {"", "", ""}};
    cg_ufunc_options options = CG_UFUNC_DEFAULTS;
    PyObject *given[3];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    if (given[1] == NULL && given[2] == NULL)
        return cg_py_hook_nonzero(given[0]);
    if (given[1] == NULL || given[2] == NULL)
        return PyErr_Format(PyExc_ValueError, "either both or neither of x and y should be given");
    options.casting = CG_CAST_UNSAFE;
    return cg_py_apply(CG_OP_WHERE, given, &options, Py_Ellipsis);
}

/* Whether a bound limits the elements of `dtype`. A Python int beyond their range on its own
 * `side` (-1 or 1) does not, and as an operand it would overflow. */
static bool
limits(PyObject *bound, cg_dtype dtype, int side)
{
    cg_scalar scalar;

    if (!cg_py_given(bound))
        return false;
    if (!PyLong_CheckExact(bound) || !cg_is_integer(dtype))
        return true;
    if (cg_py_python_scalar(bound, &scalar) > 0)
        return cg_scalar_outside(&scalar, dtype) != side;
    PyErr_Clear(); /* The operation raises it again. */
    return true;
}

static PyObject *
clip(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {
        "clip", 1, 4, {"a", "a_min", "a_max", "out", "min", "max", CG_PY_UFUNC_KEYWORDS}};
    PyObject *given[CG_PY_MAX_PARAMETERS], *inputs[3], *const *bounds, *out, *result;
    bool low, high;
    cg_op op;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_out(given[3], 1, &out) < 0)
        return NULL;
    bounds = given[1] || given[2] ? given + 1 : given + 4;
    if (bounds == given + 1 && (given[4] || given[5]))
        return PyErr_Format(PyExc_ValueError,
                            "clip() takes `a_min` and `a_max`, or `min` and `max`, but not both");
    if ((inputs[0] = cg_py_to_device(given[0], CG_NO_DTYPE, CG_ORDER_K)) == NULL)
        return NULL;
    low = limits(bounds[0], cg_py_layout(inputs[0])->dtype, -1);
    high = limits(bounds[1], cg_py_layout(inputs[0])->dtype, 1);
    inputs[1] = bounds[!low];
    inputs[2] = bounds[1];
    op = low && high ? CG_OP_CLIP : low ? CG_OP_MAXIMUM : high ? CG_OP_MINIMUM : CG_OP_POSITIVE;
    result = cg_py_apply_keywords(&op, 1, inputs, &out, given + 6);
    Py_DECREF(inputs[0]);
    return result;
}

static int
copy_checked(PyObject *destination, const cg_operand *from, cg_casting casting,
             const cg_array *mask)
{
    cg_array to;
    const cg_dtype dtype = cg_py_borrow(destination, &to)->layout.dtype;
    const cg_typing both[] = {cg_py_typing(from), {dtype, false}};
    const cg_dtype source = both[0].weak ? cg_result_type(both, 2) : both[0].dtype;

    if (cg_py_check_cast("array data", source, dtype, casting) < 0 ||
        cg_py_warn_cast(source, dtype) < 0)
        return -1;
    return cg_py_check(cg_assign(&to, from, mask));
}

static PyObject *
copyto(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"copyto", 2, 4, {"dst", "src", "casting", "where"}};
    cg_casting casting = CG_CAST_SAME_KIND;
    cg_py_operand from, mask;
    PyObject *given[4];
    int result = -1;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_check_writeable(given[0], "assignment destination") < 0 ||
        cg_py_parse_casting(given[2], &casting) < 0 || cg_py_mask_from(given[3], &mask) < 0)
        return NULL;
    if (cg_py_operand_from(given[1], CG_NO_DTYPE, &from) == 0) {
        result = copy_checked(given[0], &from.operand, casting, mask.operand.array);
        cg_py_operand_release(&from);
    }
    cg_py_operand_release(&mask);
    return result < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *
trap(PyObject *self CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs)
{
    if (nargs < 3)
        return PyErr_Format(PyExc_TypeError, "expected a result, an operation and its operands");

    const char *operation = PyUnicode_AsUTF8(args[1]);
    return operation ? cg_py_trap(Py_NewRef(args[0]), operation, args + 2, (int)nargs - 2, NULL)
                     : NULL;
}

static PyObject *
multiply_matrices(const cg_array *a, const cg_array *b, cg_dtype dtype, cg_casting casting)
{
    const cg_dtype loop =
        dtype == CG_NO_DTYPE ? cg_promote(a->layout.dtype, b->layout.dtype) : dtype;
    cg_array product;

    if (cg_py_check_cast("ufunc 'matmul' input 0", a->layout.dtype, loop, casting) < 0 ||
        cg_py_check_cast("ufunc 'matmul' input 1", b->layout.dtype, loop, casting) < 0)
        return NULL;
    return cg_py_wrap_result(cg_matmul(a, b, dtype, &product), &product);
}

PyObject *
cg_py_matmul(PyObject *a, PyObject *b, PyObject *out, cg_dtype dtype, cg_casting casting)
{
    cg_py_operand left, right;
    PyObject *result = NULL;

    if (cg_py_array_operand_from(a, &left) < 0)
        return NULL;
    if (cg_py_array_operand_from(b, &right) == 0) {
        result = cg_py_trap(multiply_matrices(&left.array, &right.array, dtype, casting), "matmul",
                            (PyObject *[]){left.owner, right.owner}, 2, NULL);
        cg_py_operand_release(&right);
    }
    cg_py_operand_release(&left);
    return out ? cg_py_deliver(result, out, "matmul", casting) : result;
}

static PyObject *
matmul(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"matmul",
                                              2,
                                              3,
                                              {"", "", "out", "dtype", "casting", "axes", "axis",
                                               "keepdims", "order", "subok", "signature"}};
    cg_casting casting = CG_CAST_SAME_KIND;
    cg_dtype dtype = CG_NO_DTYPE;
    PyObject *given[CG_PY_MAX_PARAMETERS], *out;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    for (int i = 5; kwnames != NULL && signature.names[i] != NULL; i++) {
        if (given[i] != NULL)
            return cg_py_forward(CG_HOOK_matmul, NULL, args, nargs, kwnames);
    }
    if (cg_py_parse_out(given[2], 1, &out) < 0 || cg_py_parse_dtype(given[3], &dtype) < 0 ||
        cg_py_parse_casting(given[4], &casting) < 0)
        return NULL;
    return cg_py_matmul(given[0], given[1], out, dtype, casting);
}

static PyObject *
roll(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_roll", 3, 3, {"", "", ""}};
    PyObject *given[3], *result = NULL;
    cg_py_operand from;
    cg_array array;
    int axis;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;

    const long long shift = PyLong_AsLongLong(given[1]);
    if ((shift == -1 && PyErr_Occurred()) || cg_py_array_operand_from(given[0], &from) < 0)
        return NULL;
    if (cg_py_parse_axis(given[2], from.array.layout.ndim, &axis) == 0)
        result = cg_py_wrap(cg_roll(&from.array, axis, shift, &array), &array);
    cg_py_operand_release(&from);
    return result;
}

/* Gives each of the parts, whose shapes must be equal, a new axis of length 1. */
static int
add_axis(cg_py_operand *parts, Py_ssize_t count, int axis)
{
    const cg_layout *first = &parts[0].array.layout;

    for (Py_ssize_t i = count - 1; i >= 0; i--) {
        cg_layout *layout = &parts[i].array.layout;

        if (layout->ndim != first->ndim ||
            memcmp(layout->shape, first->shape, (size_t)first->ndim * sizeof(int64_t)) != 0) {
            PyErr_Format(PyExc_ValueError,
                         "all input arrays must have the same shape, not %s and %s",
                         cg_shape_text(first->ndim, first->shape).text,
                         cg_shape_text(layout->ndim, layout->shape).text);
            return -1;
        }
        cg_view_insert(layout, axis);
    }
    return 0;
}

/* `arrays` and `typings` are scratch space, with room for `count`. */
static PyObject *
join_parts(cg_py_operand *parts, Py_ssize_t count, PyObject *given_axis, cg_dtype dtype,
           bool stacks, const cg_array **arrays, cg_typing *typings)
{
    cg_array joined;
    int axis;

    if (count < 1)
        return PyErr_Format(PyExc_ValueError, "need at least one array to %s",
                            stacks ? "stack" : "concatenate");

    const int ndim = parts[0].array.layout.ndim + stacks;
    if (ndim == 0)
        return PyErr_Format(PyExc_ValueError, "zero-dimensional arrays cannot be concatenated");
    if (cg_py_check_ndim(ndim) < 0 || cg_py_parse_axis(given_axis, ndim, &axis) < 0 ||
        (stacks && add_axis(parts, count, axis) < 0))
        return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        arrays[i] = &parts[i].array;
        typings[i] = cg_py_typing(&parts[i].operand);
    }
    if (dtype == CG_NO_DTYPE)
        dtype = cg_result_type(typings, (int)count);
    return cg_py_wrap(cg_concatenate(arrays, count, axis, dtype, &joined), &joined);
}

/* Takes the arrays, an axis and a dtype. */
static PyObject *
join(PyObject *const *args, Py_ssize_t nargs, bool stacks)
{
    enum { FEW = 4 };
    cg_py_operand few_parts[FEW];
    const cg_array *few_arrays[FEW];
    cg_typing few_typings[FEW];
    PyObject *items, *result = NULL;
    cg_dtype dtype = CG_NO_DTYPE;
    Py_ssize_t held = 0;

    if (nargs != 3)
        return PyErr_Format(PyExc_TypeError, "expected arrays, an axis and a dtype");
    if (cg_py_parse_dtype(args[2], &dtype) < 0 || (items = PySequence_Tuple(args[0])) == NULL)
        return NULL;

    const Py_ssize_t count = PyTuple_GET_SIZE(items);
    cg_py_operand *parts = count <= FEW ? few_parts : PyMem_New(cg_py_operand, count);
    const cg_array **arrays = count <= FEW ? few_arrays : PyMem_New(const cg_array *, count);
    cg_typing *typings = count <= FEW ? few_typings : PyMem_New(cg_typing, count);
    if (parts == NULL || arrays == NULL || typings == NULL) {
        PyErr_NoMemory();
        goto done;
    }
    for (; held < count; held++) {
        if (cg_py_array_operand_from(PyTuple_GET_ITEM(items, held), &parts[held]) < 0)
            goto done;
    }
    result = join_parts(parts, count, args[1], dtype, stacks, arrays, typings);

done:
    while (held > 0)
        cg_py_operand_release(&parts[--held]);
    if (count > FEW) {
        PyMem_Free(typings);
        PyMem_Free(arrays);
        PyMem_Free(parts);
    }
    Py_DECREF(items);
    return result;
}

static PyObject *
concatenate(PyObject *self CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs)
{
    return join(args, nargs, false);
}

static PyObject *
stack(PyObject *self CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs)
{
    return join(args, nargs, true);
}

static PyMethodDef functions[] = {
    {"_trap", (PyCFunction)(void (*)(void))trap, METH_FASTCALL,
     "Give an operation's result the checks that errstate asks for."},
    CG_PY_FAST("where", where,
               "where(condition, x=None, y=None, /)\n--\n\n"
               "Take elements from `x` where the condition holds, and from `y` elsewhere."),
    CG_PY_FAST("clip", clip,
               "clip(a, a_min=None, a_max=None, out=None, *, min=None, max=None, **kwargs)\n--\n\n"
               "Limit the elements to an interval. A bound of None leaves that side open."),
    CG_PY_FAST("copyto", copyto,
               "copyto(dst, src, casting='same_kind', where=True)\n--\n\n"
               "Copy values into a device array, broadcasting them."),
    CG_PY_FAST("matmul", matmul,
               "matmul(x1, x2, /, out=None, *, axes=None, axis=None, keepdims=False, "
               "casting='same_kind', order='K', dtype=None, subok=True, signature=None)\n--\n\n"
               "Multiply matrices, stacks of matrices, or vectors."),
    CG_PY_FAST("_roll", roll, "Roll an array, by a shift along an axis."),
    {"_concatenate", (PyCFunction)(void (*)(void))concatenate, METH_FASTCALL,
     "Join arrays along an axis, casting unsafely."},
    {"_stack", (PyCFunction)(void (*)(void))stack, METH_FASTCALL, "Likewise along a new axis."},
    {0},
};

int
cg_py_init_functions(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
