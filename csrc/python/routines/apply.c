/* Elementwise calls: converts the operands, delegates to csrc/ops/, and wraps the results. */
#include "python/routines/ufunc.h"

#include "array/view.h"
#include "ops/call_cache.h"
#include "ops/inputs.h"
#include "python/args.h"
#include "python/array/traps.h"
#include "python/dtype.h"

typedef struct operand_list {
    int count;
    cg_operand operands[CG_MAX_ARITY];
    cg_py_operand held[CG_MAX_ARITY];
} operand_list;

static inline void
release_operands(operand_list *list)
{
    for (int i = 0; i < list->count; i++)
        cg_py_operand_release(&list->held[i]);
}

static inline int
convert_operands(cg_op op, PyObject *const *inputs, operand_list *list)
{
    const int arity = cg_ops[op].arity;

    for (list->count = 0; list->count < arity; list->count++) {
        cg_py_operand *held = &list->held[list->count];
        PyObject *input = inputs[list->count];

        /* The caller keeps the input alive, so the commonest case needs no reference. */
        if (cg_py_is_plain_array(input)) {
            held->owner = NULL;
            list->operands[list->count].array = cg_py_borrow(input, &held->array);
        } else if (cg_py_operand_from(input, CG_NO_DTYPE, held) == 0) {
            list->operands[list->count] = held->operand;
        } else {
            release_operands(list);
            return -1;
        }
    }
    return 0;
}

static PyObject *
apply(cg_op op, PyObject *const *inputs, const cg_ufunc_options *options, PyObject *out)
{
    operand_list list;
    PyObject *result;
    cg_array array;

    if (convert_operands(op, inputs, &list) < 0)
        return NULL;
    if (out == NULL)
        result = cg_py_wrap_result(cg_apply(op, list.operands, options, &array), &array);
    else if (out == Py_Ellipsis)
        result = cg_py_wrap(cg_apply(op, list.operands, options, &array), &array);
    else if (cg_py_check_writeable(out, "output array") < 0 ||
             cg_py_check(cg_apply_into(op, list.operands, options, cg_py_borrow(out, &array))) < 0)
        result = NULL;
    else
        result = Py_NewRef(out);
    release_operands(&list);
    return result;
}

/* `dtype=` names the dtype of a pair's first result only, so the operands are cast to that loop. */
static int
cast_operands(cg_op op, const cg_ufunc_options *options, operand_list *list)
{
    cg_typing typings[CG_MAX_ARITY];
    cg_loop loop;

    for (int i = 0; i < list->count; i++)
        typings[i] = cg_py_typing(&list->operands[i]);
    if (cg_py_check(cg_op_resolve(op, typings, options->dtype, options->casting, &loop)) < 0)
        return -1;
    for (int i = 0; i < list->count; i++) {
        const cg_operand *operand = &list->operands[i];
        cg_py_operand *held = &list->held[i];
        cg_layout layout = {.dtype = loop.in[i]};
        cg_array copy;

        if (operand->array != NULL && cg_py_check(cg_layout_like(&layout, &operand->array->layout,
                                                                 loop.in[i], CG_ORDER_K)) < 0)
            return -1;
        Py_XSETREF(held->owner, cg_py_wrap(cg_copy(operand, &layout, &copy), &copy));
        if (held->owner == NULL)
            return -1;
        list->operands[i].array = cg_py_borrow(held->owner, &held->array);
    }
    return 0;
}

static bool
is_destination(PyObject *out)
{
    return out != NULL && out != Py_Ellipsis;
}

static int
check_destination(PyObject *result, PyObject *out, cg_casting casting)
{
    const cg_layout *to;
    cg_array from;

    if (cg_py_check_writeable(out, "output array") < 0)
        return -1;
    to = cg_py_layout(out);
    cg_py_borrow(result, &from);
    if (cg_py_check_cast("ufunc output", from.layout.dtype, to->dtype, casting) < 0)
        return -1;
    return cg_py_check(cg_view_broadcast(&from.layout, to->ndim, to->shape));
}

/* `result` in the dtype of `out`, with the checks of that cast where `mask` holds. */
static PyObject *
checked_for(PyObject *out, PyObject *result, cg_casting casting, PyObject *mask)
{
    if (check_destination(result, out, casting) < 0)
        return NULL;

    const cg_dtype dtype = cg_py_layout(out)->dtype;
    if (dtype == cg_py_layout(result)->dtype)
        return Py_NewRef(result);
    return cg_py_trap(cg_py_copy_as(result, dtype, CG_ORDER_K), "cast", &result, 1, mask);
}

/* The result is checked before it is written. */
static PyObject *
apply_trapping(cg_op op, PyObject *const *inputs, const cg_ufunc_options *options, PyObject *out)
{
    const cg_array *where = options ? options->where : NULL;
    PyObject *mask = NULL, *result = NULL;
    cg_array from, to;

    if (where == NULL || (mask = cg_py_wrap(cg_cast(where, CG_BOOL, CG_ORDER_K, &from), &from)))
        result = cg_py_trap(apply(op, inputs, options, out ? Py_Ellipsis : NULL), cg_ops[op].name,
                            inputs, cg_ops[op].arity, mask);
    if (result != NULL && is_destination(out))
        Py_SETREF(result,
                  checked_for(out, result, options ? options->casting : CG_CAST_SAME_KIND, mask));
    Py_XDECREF(mask);
    if (result == NULL || !is_destination(out))
        return result;

    const bool failed =
        cg_py_check(cg_assign(cg_py_borrow(out, &to),
                              &(cg_operand){.array = cg_py_borrow(result, &from)}, where)) < 0;
    Py_DECREF(result);
    return failed ? NULL : Py_NewRef(out);
}

/* The core may release the GIL here, so it gets layouts that nothing else can change. */
static PyObject *
apply_looked_up(const cg_call_key *key, const cg_known_call *known, PyObject *const *inputs)
{
    operand_list list;
    cg_array array;

    if (convert_operands(key->op, inputs, &list) < 0)
        return NULL;
    return cg_py_wrap_result(cg_apply_looked_up(key, known, list.operands, &array), &array);
}

/* The commonest operands are taken as they lie, which is sound while the GIL is held. */
CG_UNROLLED PyObject *
apply_plainly(cg_op op, int arity, PyObject *const *inputs)
{
    cg_operand operands[CG_MAX_ARITY];
    cg_call_key key = {.op = op};

    CG_EACH_OPERAND(k, arity)
    {
        if (cg_py_is_plain_array(inputs[k])) {
            operands[k].array = &((cg_ndarray *)inputs[k])->array;
            cg_key_add_array(&key, k, cg_py_tag(inputs[k]));
        } else if (cg_py_common_scalar(inputs[k], &operands[k].scalar)) {
            operands[k].array = NULL;
            cg_key_add_scalar(&key, k, &operands[k].scalar);
        } else {
            return apply(op, inputs, NULL, NULL);
        }
    }

    const cg_known_call *known = cg_find_call(&key);
    cg_storage *storage = known != NULL ? cg_repeat_call(known, arity, operands) : NULL;
    if (storage == NULL)
        return apply_looked_up(&key, known, inputs);

    cg_ndarray *result = cg_py_array_new(cg_py_array_type, storage);
    if (result != NULL) {
        cg_known_layout(known, &result->array.layout);
        result->tag = known->tag;
        if (known->ndim == 0)
            cg_py_make_scalar((PyObject *)result);
    }
    return (PyObject *)result;
}

PyObject *
cg_py_apply(cg_op op, PyObject *const *inputs, const cg_ufunc_options *options, PyObject *out)
{
    const int trapping = cg_py_is_trapping(), arity = cg_ops[op].arity;

    if (trapping != 0)
        return trapping < 0 ? NULL : apply_trapping(op, inputs, options, out);
    if (options != NULL || out != NULL)
        return apply(op, inputs, options, out);
    return arity == 2   ? apply_plainly(op, 2, inputs)
           : arity == 1 ? apply_plainly(op, 1, inputs)
                        : apply_plainly(op, CG_MAX_ARITY, inputs);
}

/* Both results are recorded, and both destinations checked, before either is written: an `out` may
 * be an operand too. */
static PyObject *
apply_pair(const cg_op *ops, PyObject *const *inputs, cg_ufunc_options options,
           PyObject *const *outs)
{
    PyObject *results[2] = {NULL, NULL}, *pair = NULL;
    operand_list list;
    cg_array array, to;

    if (convert_operands(ops[0], inputs, &list) < 0)
        return NULL;
    if (options.dtype != CG_NO_DTYPE && cast_operands(ops[0], &options, &list) < 0)
        goto done;
    options.dtype = CG_NO_DTYPE;
    for (int i = 0; i < 2; i++) {
        const cg_status status = cg_apply(ops[i], list.operands, &options, &array);

        results[i] = outs[i] ? cg_py_wrap(status, &array) : cg_py_wrap_result(status, &array);
        if (options.where == NULL)
            results[i] = cg_py_trap(results[i], cg_ops[ops[i]].name, inputs, list.count, NULL);
        if (results[i] == NULL || (is_destination(outs[i]) &&
                                   check_destination(results[i], outs[i], options.casting) < 0))
            goto done;
    }
    for (int i = 0; i < 2; i++) {
        if (!is_destination(outs[i]))
            continue;
        cg_py_borrow(results[i], &array);
        if (cg_py_check(cg_assign(cg_py_borrow(outs[i], &to), &(cg_operand){.array = &array},
                                  options.where)) < 0)
            goto done;
        Py_SETREF(results[i], Py_NewRef(outs[i]));
    }
    pair = PyTuple_Pack(2, results[0], results[1]);

done:
    Py_XDECREF(results[0]);
    Py_XDECREF(results[1]);
    release_operands(&list);
    return pair;
}

PyObject *
cg_py_apply_keywords(const cg_op *ops, int nout, PyObject *const *inputs, PyObject *const *outs,
                     PyObject *const *keywords)
{
    cg_ufunc_options options = CG_UFUNC_DEFAULTS;
    bool subok = true; /* Subclasses are dealt with before this is called. */
    cg_py_operand mask;
    PyObject *result;

    if (cg_py_parse_dtype(keywords[1], &options.dtype) < 0 ||
        cg_py_parse_casting(keywords[2], &options.casting) < 0 ||
        cg_py_parse_order(keywords[3], "CFAK", &options.order) < 0 ||
        cg_py_parse_flag(keywords[4], &subok) < 0 || cg_py_mask_from(keywords[0], &mask) < 0)
        return NULL;
    options.where = mask.operand.array;
    result = nout == 1 ? cg_py_apply(ops[0], inputs, &options, outs[0])
                       : apply_pair(ops, inputs, options, outs);
    cg_py_operand_release(&mask);
    return result;
}

int
cg_py_parse_out(PyObject *object, int nout, PyObject **outs)
{
    const bool is_tuple = object != NULL && PyTuple_Check(object);

    if (is_tuple && PyTuple_GET_SIZE(object) != nout) {
        PyErr_Format(PyExc_ValueError, "the 'out' tuple must have %d entries, not %zd", nout,
                     PyTuple_GET_SIZE(object));
        return -1;
    }
    if (!is_tuple && nout > 1 && is_destination(object) && object != Py_None) {
        PyErr_SetString(PyExc_TypeError, "'out' must be a tuple of arrays");
        return -1;
    }
    for (int i = 0; i < nout; i++) {
        PyObject *out = is_tuple ? PyTuple_GET_ITEM(object, i) : object;

        outs[i] = out == Py_None ? NULL : out;
    }
    return 0;
}
