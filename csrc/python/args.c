#include "python/args.h"

static PyObject *axis_error;
static PyObject *no_value; /* NumPy's marker for an argument that was left out. */

static int
place_keyword(const cg_py_signature *signature, PyObject *keyword, PyObject *value,
              PyObject **values)
{
    for (int i = 0; signature->names[i] != NULL; i++) {
        const char *name = signature->names[i];

        if (name[0] == '\0' || PyUnicode_CompareWithASCIIString(keyword, name) != 0)
            continue;
        if (values[i] != NULL) {
            PyErr_Format(PyExc_TypeError, "%s() got multiple values for argument '%s'",
                         signature->function, name);
            return -1;
        }
        values[i] = value == no_value ? NULL : value;
        return 0;
    }
    PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", signature->function,
                 keyword);
    return -1;
}

int
cg_py_parse(const cg_py_signature *signature, PyObject *first, PyObject *const *args,
            Py_ssize_t nargs, PyObject *kwnames, PyObject **values)
{
    int count = 0;

    if (first != NULL)
        values[count++] = first;
    if (count + nargs > signature->positional) {
        PyErr_Format(PyExc_TypeError, "%s() takes at most %d positional arguments (%zd given)",
                     signature->function, signature->positional - count, nargs);
        return -1;
    }
    for (Py_ssize_t i = 0; i < nargs; i++)
        values[count++] = args[i] == no_value ? NULL : args[i];
    while (signature->names[count] != NULL)
        values[count++] = NULL;
    for (Py_ssize_t i = 0; kwnames != NULL && i < PyTuple_GET_SIZE(kwnames); i++) {
        if (place_keyword(signature, PyTuple_GET_ITEM(kwnames, i), args[nargs + i], values) < 0)
            return -1;
    }
    for (int i = 0; i < signature->required; i++) {
        const char *name = signature->names[i];

        if (values[i] == NULL) {
            PyErr_Format(PyExc_TypeError, "%s() missing required argument %s%s(position %d)",
                         signature->function, name, name[0] ? " " : "", i + (first == NULL));
            return -1;
        }
    }
    return 0;
}

static int
parse_integer(PyObject *object, int64_t *value)
{
    if (PyBool_Check(object)) {
        PyErr_Format(PyExc_TypeError, "an integer is required, not %R", object);
        return -1;
    }
    *value = PyNumber_AsSsize_t(object, PyExc_OverflowError);
    return *value == -1 && PyErr_Occurred() ? -1 : 0;
}

int
cg_py_check_ndim(Py_ssize_t ndim)
{
    if (ndim <= CG_MAX_DIMS)
        return 0;
    PyErr_Format(PyExc_ValueError, "an array has at most %d dimensions, found %zd", CG_MAX_DIMS,
                 ndim);
    return -1;
}

static int
parse_lengths(PyObject *const *items, Py_ssize_t count, cg_py_shape *shape)
{
    if (cg_py_check_ndim(count) < 0)
        return -1;
    shape->ndim = (int)count;
    for (int d = 0; d < count; d++) {
        if (parse_integer(items[d], &shape->lengths[d]) == 0)
            continue;
        if (PyErr_ExceptionMatches(PyExc_OverflowError))
            PyErr_SetString(PyExc_ValueError, "a length, stride or index is too big for 64 bits");
        return -1;
    }
    return 0;
}

/* The items of a sequence, which may have more than it says, or never end. */
static PyObject *
few_items(PyObject *sequence)
{
    if (PyTuple_CheckExact(sequence) || PyList_CheckExact(sequence))
        return PySequence_Tuple(sequence);

    PyObject *islice = cg_py_import("itertools", "islice");
    PyObject *items =
        islice ? PyObject_CallFunction(islice, "Oi", sequence, CG_MAX_DIMS + 1) : NULL;

    if (items != NULL)
        Py_SETREF(items, PySequence_Tuple(items));
    Py_XDECREF(islice);
    return items;
}

int
cg_py_parse_shape(PyObject *object, cg_py_shape *shape)
{
    const Py_ssize_t count = PySequence_Check(object) ? PySequence_Size(object) : -1;
    PyObject *items;
    int result;

    if (count < 0) {
        /* A 0-d array is a sequence with no length. */
        if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError))
            return -1;
        PyErr_Clear();
        return parse_lengths(&object, 1, shape);
    }
    if (cg_py_check_ndim(count) < 0 || (items = few_items(object)) == NULL)
        return -1;
    result = parse_lengths(PySequence_Fast_ITEMS(items), PyTuple_GET_SIZE(items), shape);
    Py_DECREF(items);
    return result;
}

int
cg_py_parse_spread_shape(PyObject *const *args, Py_ssize_t nargs, cg_py_shape *shape)
{
    return nargs == 1 ? cg_py_parse_shape(args[0], shape) : parse_lengths(args, nargs, shape);
}

PyObject *
cg_py_tuple_of(int count, const int64_t *values)
{
    PyObject *tuple = PyTuple_New(count);

    for (int i = 0; tuple != NULL && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(values[i]);

        if (item == NULL)
            Py_CLEAR(tuple);
        else
            PyTuple_SET_ITEM(tuple, i, item);
    }
    return tuple;
}

int
cg_py_check_axis(int64_t given, int ndim, int *axis)
{
    PyObject *error;

    if (given >= -ndim && given < ndim) {
        *axis = (int)(given < 0 ? given + ndim : given);
        return 0;
    }
    error = PyObject_CallFunction(axis_error, "Li", (long long)given, ndim);
    if (error != NULL)
        PyErr_SetObject(axis_error, error);
    Py_XDECREF(error);
    return -1;
}

int
cg_py_parse_axis(PyObject *object, int ndim, int *axis)
{
    int64_t given;

    if (parse_integer(object, &given) < 0)
        return -1;
    return cg_py_check_axis(given, ndim, axis);
}

int
cg_py_parse_axes(PyObject *object, int ndim, uint32_t *axes)
{
    PyObject *const *items = &object;
    Py_ssize_t count = 1;
    int axis;

    if (!cg_py_given(object)) {
        *axes = (uint32_t)((UINT64_C(1) << ndim) - 1);
        return 0;
    }
    if (PyTuple_Check(object)) {
        items = PySequence_Fast_ITEMS(object);
        count = PyTuple_GET_SIZE(object);
    }
    *axes = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (cg_py_parse_axis(items[i], ndim, &axis) < 0)
            return -1;
        if (*axes >> axis & 1) {
            PyErr_Format(PyExc_ValueError, "duplicate value in 'axis': %R", object);
            return -1;
        }
        *axes |= UINT32_C(1) << axis;
    }
    return 0;
}

int
cg_py_parse_reduced_axes(PyObject *object, int ndim, uint32_t *axes)
{
    int64_t given;

    if (ndim == 0 && cg_py_given(object) && !PyTuple_Check(object)) {
        if (parse_integer(object, &given) < 0)
            return -1;
        if (given == 0 || given == -1)
            object = NULL;
    }
    return cg_py_parse_axes(object, ndim, axes);
}

/* Borrowed from `object`. */
static const char *
parse_word(PyObject *object, const char *option)
{
    if (PyUnicode_Check(object))
        return PyUnicode_AsUTF8(object);
    PyErr_Format(PyExc_TypeError, "%s must be str, not %s", option, Py_TYPE(object)->tp_name);
    return NULL;
}

int
cg_py_parse_order(PyObject *object, const char *allowed, cg_order *order)
{
    const char *word;
    char letter;

    if (!cg_py_given(object))
        return 0;
    if ((word = parse_word(object, "order")) == NULL)
        return -1;
    letter = Py_TOUPPER(word[0]);
    if (letter == '\0' || word[1] != '\0' || strchr(allowed, letter) == NULL) {
        PyErr_Format(PyExc_ValueError, "order must be one of the letters '%s' (got %R)", allowed,
                     object);
        return -1;
    }
    *order = letter == 'C'   ? CG_ORDER_C
             : letter == 'F' ? CG_ORDER_F
             : letter == 'A' ? CG_ORDER_A
                             : CG_ORDER_K;
    return 0;
}

int
cg_py_parse_casting(PyObject *object, cg_casting *casting)
{
    const char *word;

    if (!cg_py_given(object))
        return 0;
    if ((word = parse_word(object, "casting")) == NULL)
        return -1;
    for (cg_casting rule = CG_CAST_NO; rule <= CG_CAST_UNSAFE; rule++) {
        if (strcmp(word, cg_casting_names[rule]) == 0) {
            *casting = rule;
            return 0;
        }
    }
    PyErr_Format(PyExc_ValueError,
                 "casting must be one of 'no', 'equiv', 'safe', 'same_kind', 'unsafe' (got %R)",
                 object);
    return -1;
}

int
cg_py_parse_flag(PyObject *object, bool *flag)
{
    const int truth = object ? PyObject_IsTrue(object) : *flag;

    *flag = truth > 0;
    return truth < 0 ? -1 : 0;
}

int
cg_py_parse_copy(PyObject *object, cg_py_copy *copy)
{
    bool always = false;

    if (object == NULL)
        return 0;
    if (PyUnicode_Check(object)) {
        PyErr_Format(PyExc_ValueError, "copy must be True, False or None (got %R)", object);
        return -1;
    }
    if (cg_py_parse_flag(object, &always) < 0)
        return -1;
    *copy = object == Py_None ? CG_COPY_IF_NEEDED : always ? CG_COPY_ALWAYS : CG_COPY_NEVER;
    return 0;
}

int
cg_py_init_args(PyObject *module CG_PY_UNUSED)
{
    axis_error = cg_py_import("numpy.exceptions", "AxisError");
    no_value = axis_error ? cg_py_import("numpy", "_NoValue") : NULL;
    return no_value ? 0 : -1;
}
