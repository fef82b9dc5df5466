/* Writes how the items of a reduction, a scan or a scatter are combined. */
#include "jit/writer.h"

cg_reducer_recipe
cg_reducer_recipe_of(const cg_reduction *reduction)
{
    return (cg_reducer_recipe){
        .reducer = (uint8_t)reduction->reducer,
        .item = (uint8_t)reduction->item,
        .result = (uint8_t)reduction->result,
        .in_order = cg_is_in_order(reduction),
        .op = (uint16_t)reduction->op,
        .skips_nan = (uint16_t)reduction->skips_nan,
    };
}

static void
put_binary(cg_writer *w, const char *name, cg_op op, cg_dtype item, cg_dtype out)
{
    PUT("CG_FN cg_%s\n%s(const cg_expr *e, cg_item a, cg_item b)\n{\n    return ", cg_suffix(out),
        name);
    cg_scalar_call(&w->text, &w->needs, op, &(cg_loop){{item, item}, out},
                   (const char *const[]){"a", "b"});
    PUT(";\n}\n");
}

static void
put_total_step(cg_writer *w, cg_op op, cg_dtype item)
{
    PUT("    total = ");
    cg_scalar_call(&w->text, &w->needs, op, &(cg_loop){{item, item}, item},
                   (const char *const[]){"total", "divisor"});
    PUT(";\n");
}

void
cg_put_reducer(cg_writer *w, int number)
{
    const cg_reducer_recipe *r = &w->reducers[number];
    const bool finds = r->reducer == CG_REDUCE_ARGMIN || r->reducer == CG_REDUCE_ARGMAX;
    const bool spreads = r->reducer == CG_REDUCE_VAR || r->reducer == CG_REDUCE_STD;
    const bool scales = cg_op_folds_scaled(r->op, r->item);

    PUT("#define CG_REDUCER %d\n#define CG_IN_ORDER %d\n#define CG_SKIPS_NAN %d\n", number,
        r->in_order, r->skips_nan);
    PUT("#include \"templates/reduce/open_reducer.cuh\"\n");
    PUT("typedef cg_%s cg_item;\ntypedef cg_%s cg_result;\n", cg_suffix(r->item),
        cg_suffix(r->result));
    if (finds) {
        put_binary(w, "cg_beats", r->op, r->item, CG_BOOL);
        put_binary(w, "cg_differs", CG_OP_NOT_EQUAL, r->item, CG_BOOL);
    } else if (scales) {
        cg_scalar_scaled(&w->text, &w->needs, r->item);
    } else if (!spreads) {
        put_binary(w, "cg_combine", r->op, r->item, r->item);
    }
    PUT("#include \"templates/reduce/accumulate_%s.cuh\"\n", finds          ? "arg"
                                                             : spreads      ? "moments"
                                                             : scales       ? "product"
                                                             : r->skips_nan ? "present"
                                                                            : "fold");
    PUT("CG_FN cg_result\ncg_finish(const cg_expr *e, cg_total total, cg_item divisor)\n{\n");
    if (spreads || r->reducer == CG_REDUCE_MEAN)
        put_total_step(w, CG_OP_DIVIDE, r->item);
    if (r->reducer == CG_REDUCE_STD)
        put_total_step(w, CG_OP_SQRT, r->item);
    PUT("    return ");
    cg_scalar_cast(&w->text, &w->needs, finds ? CG_INT64 : r->item, r->result, "total");
    PUT(";\n}\n#include \"templates/reduce/close_reducer.cuh\"\n");
}

void
cg_put_siblings(cg_writer *w, int level)
{
    PUT("#define CG_LEVEL %d\n#define CG_SIBLINGS(X)", level);
    for (int i = 0; i < w->recipe->instruction_count; i++)
        if (w->instructions[i].action == CG_DO_REDUCE && w->instructions[i].phase / 2 == level + 1)
            PUT(" X(%d)", w->instructions[i].op);
    PUT("\n#include \"templates/reduce/siblings.cuh\"\n");
}

void
cg_put_scan(cg_writer *w)
{
    const cg_reducer_recipe *scan = &w->variant->own;
    const cg_loop loop = {{scan->item, scan->item}, scan->item};

    PUT("#define CG_COMBINE_WORK %d\ntypedef cg_%s cg_item;\ntypedef cg_%s cg_result;\n",
        cg_op_work(scan->op, &loop), cg_suffix(scan->item), cg_suffix(scan->result));
    put_binary(w, "cg_combine", scan->op, scan->item, scan->item);
    if (cg_op_folds_scaled(scan->op, scan->item))
        cg_scalar_scaled(&w->text, &w->needs, scan->item);
    PUT("CG_FN cg_result\ncg_finish(const cg_expr *e, cg_item total)\n{\n    return ");
    cg_scalar_cast(&w->text, &w->needs, scan->item, scan->result, "total");
    PUT(";\n}\n");
}

void
cg_put_scatter(cg_writer *w)
{
    const cg_reducer_recipe *how = &w->variant->own;
    const cg_dtype target = how->result;
    const cg_loop loop = {{how->item, cg_scattered_dtype(w)},
                          w->instructions[w->recipe->result].dtype};

    PUT("#define CG_MODE %d\n#define CG_TARGET_KIND '%c'\n#define CG_PART_BITS %d\n", how->reducer,
        cg_dtypes[target].kind, 8 * cg_itemsize(cg_real_dtype(target)));
    PUT("typedef cg_%s cg_item;\ntypedef cg_%s cg_target;\n", cg_suffix(loop.in[1]),
        cg_suffix(target));
    PUT("CG_FN cg_target\ncg_update(const cg_expr *e, cg_target element, cg_item b)\n{\n");
    if (how->op == CG_OP_COPY) {
        PUT("    return b;\n}\n");
        return;
    }
    PUT("%s    const cg_%s a = ", target == CG_BOOL ? "    element = element != 0;\n" : "",
        cg_suffix(loop.in[0]));
    cg_scalar_cast(&w->text, &w->needs, target, loop.in[0], "element");
    PUT(";\n    const cg_%s c = ", cg_suffix(loop.out));
    cg_scalar_call(&w->text, &w->needs, how->op, &loop, (const char *const[]){"a", "b"});
    PUT(";\n    return ");
    cg_scalar_cast(&w->text, &w->needs, loop.out, target, "c");
    PUT(";\n}\n");
}
