/* Writes the part of a fused kernel that varies. templates/ports.cuh says what it must define. */
#include "jit/recipe.h"

#include <stdio.h>

#include "jit/scalar.h"

#define AS_PATH(id, folder, name) folder "/" name,
static const char *const template_paths[] = {CG_TEMPLATES(AS_PATH)};

typedef struct writer {
    cg_text text;
    cg_scalar_needs needs;
    const cg_variant *variant;
    const cg_port_recipe *ports;
    const cg_step *steps;
} writer;

#define PUT(...) cg_text_printf(&w->text, __VA_ARGS__)

static const char *
suffix(int dtype)
{
    return cg_dtypes[dtype].suffix;
}

static bool
starts_group(const cg_variant *variant, int axis)
{
    return axis == 0 || axis == variant->outer;
}

static void
put_stride(writer *w, int index, int axis)
{
    const cg_port_recipe *port = &w->ports[index];

    if (port->strided >> axis & 1)
        PUT("(cg_index)e->port%d_stride%d", index, axis);
    else if (port->adjacent >> axis & 1)
        PUT("%d", port->kind == CG_PORT_INDEX ? 1 : cg_itemsize(port->dtype));
    else
        PUT("0");
}

static void
put_port_list(writer *w, const char *macro, bool stores)
{
    const int axis = w->variant->lane_axis;

    PUT("#define %s(X)", macro);
    for (int i = 0; i < w->variant->port_count; i++) {
        const cg_port_recipe *port = &w->ports[i];
        const char *how = port->kind == CG_PORT_INDEX  ? "INDEX"
                          : port->unaligned            ? "UNALIGNED"
                          : port->adjacent >> axis & 1 ? "ADJACENT"
                                                       : "STRIDED";

        if (port->kind == CG_PORT_SOURCE || (port->kind == CG_PORT_STORE) != stores)
            continue;
        PUT(" \\\n    X(port%d, cg_%s, %s, ", i, suffix(port->dtype), how);
        put_stride(w, i, axis);
        PUT(")");
    }
    PUT("\n");
}

static void
put_fields(writer *w)
{
    const cg_variant *variant = w->variant;

    PUT("#define CG_FIELDS");
    for (int axis = 0; axis < variant->ndim; axis++)
        if (!starts_group(variant, axis))
            PUT(" \\\n    cg_divisor axis%d;", axis);
    for (int i = 0; i < variant->port_count; i++) {
        PUT(" \\\n    %sport%d;", w->ports[i].kind == CG_PORT_INDEX ? "cg_i64 " : "char *", i);
        for (int axis = 0; axis < variant->ndim; axis++)
            if (w->ports[i].strided >> axis & 1)
                PUT(" cg_i64 port%d_stride%d;", i, axis);
    }
    for (int i = 0; i < variant->step_count; i++) {
        const cg_step *step = &w->steps[i];

        /* As a struct, a complex128 would be aligned to 16 bytes, and leave a gap. */
        if (step->kind == CG_STEP_SCALAR && step->dtype == CG_COMPLEX128)
            PUT(" \\\n    cg_f64 scalar%d[2];", i);
        else if (step->kind == CG_STEP_SCALAR)
            PUT(" \\\n    CG_SCALAR(cg_%s, scalar%d)", suffix(step->dtype), i);
    }
    PUT("\n");
}

static void
put_locate(writer *w)
{
    const cg_variant *variant = w->variant;

    PUT("CG_FN cg_place\ncg_locate(const cg_expr *e, cg_index outer, cg_index inner)\n{\n");
    for (int axis = variant->ndim - 1; axis >= 0; axis--) {
        const char *rest = axis < variant->outer ? "outer" : "inner";

        PUT("    cg_index i%d = %s;\n", axis, rest);
        if (starts_group(variant, axis))
            continue;
        PUT("    %s = cg_quotient(%s, &e->axis%d);\n", rest, rest, axis);
        PUT("    i%d -= %s * (cg_index)e->axis%d.length;\n", axis, rest, axis);
    }
    PUT("    cg_place at;\n");
    for (int i = 0; i < variant->port_count; i++) {
        if (w->ports[i].kind == CG_PORT_SOURCE)
            continue;
        PUT("    at.port%d = 0", i);
        for (int axis = 0; axis < variant->ndim; axis++) {
            PUT(" + i%d * ", axis);
            put_stride(w, i, axis);
        }
        PUT(";\n");
    }
    PUT("    return at;\n}\n");
}

/* Lanes that share a block of random bits all name the position of the first among them. */
static void
put_draw(writer *w, const cg_step *step, const char *const *args)
{
    const cg_step *position = &w->steps[step->args[0]];
    char near[48];

    snprintf(near, sizeof near, "in->port%d.lane[lane & -%d]", position->args[0],
             16 / cg_itemsize(step->dtype));
    cg_scalar_draw(&w->text, &w->needs, step->op, step->dtype, args, near);
}

static void
put_call(writer *w, const cg_step *step)
{
    char names[CG_MAX_ARITY][8];
    const char *args[CG_MAX_ARITY];
    cg_loop loop = {.out = step->dtype};

    for (int k = 0; k < (step->kind == CG_STEP_CAST ? 1 : cg_ops[step->op].arity); k++) {
        snprintf(names[k], sizeof names[k], "v%d", step->args[k]);
        args[k] = names[k];
        loop.in[k] = w->steps[step->args[k]].dtype;
    }
    if (step->kind == CG_STEP_CAST)
        cg_scalar_cast(&w->text, &w->needs, loop.in[0], loop.out, args[0]);
    else if (cg_op_is_random(step->op))
        put_draw(w, step, args);
    else
        cg_scalar_call(&w->text, &w->needs, step->op, &loop, args);
}

static void
put_step(writer *w, int index)
{
    const cg_step *step = &w->steps[index];
    const char *type = suffix(step->dtype), *as_bool = step->dtype == CG_BOOL ? " != 0" : "";

    if (step->op == CG_OP_SCATTER) {
        PUT("    out->slot[lane] = v%d;\n    out->item[lane] = v%d;\n", step->args[0],
            step->args[1]);
        return;
    }
    PUT("    const cg_%s v%d = ", type, index);
    if (step->kind == CG_STEP_LOAD)
        PUT("in->port%d.lane[lane]%s", step->args[0], as_bool);
    else if (step->kind == CG_STEP_GATHER)
        PUT("*(const cg_%s *)(e->port%d + v%d)%s", type, step->args[1], step->args[0], as_bool);
    else if (step->kind == CG_STEP_SCALAR && step->dtype == CG_COMPLEX128)
        PUT("{e->scalar%d[0], e->scalar%d[1]}", index, index);
    else if (step->kind == CG_STEP_SCALAR)
        PUT("e->scalar%d.value", index);
    else
        put_call(w, step);
    PUT(";\n");
}

static void
put_compute(writer *w)
{
    PUT("CG_FN void\ncg_compute(const cg_expr *e, const cg_inputs *in, cg_outputs *out, int lane)\n"
        "{\n");
    for (int i = 0; i < w->variant->step_count; i++)
        put_step(w, i);
    for (int i = 0; i < w->variant->port_count; i++)
        if (w->ports[i].kind == CG_PORT_STORE)
            PUT("    out->port%d.lane[lane] = v%d;\n", i, w->ports[i].step);
    if (w->variant->reduces)
        PUT("    out->result[lane] = v%d;\n", w->variant->result_step);
    PUT("}\n");
}

static void
put_binary(writer *w, const char *name, cg_op op, cg_dtype out)
{
    const cg_loop loop = {{w->variant->item, w->variant->item}, out};

    PUT("CG_FN cg_%s\n%s(const cg_expr *e, cg_item a, cg_item b)\n"
        "{\n    return ",
        suffix(out), name);
    cg_scalar_call(&w->text, &w->needs, op, &loop, (const char *const[]){"a", "b"});
    PUT(";\n}\n");
}

static void
put_total_step(writer *w, cg_op op)
{
    const cg_loop loop = {{w->variant->item, w->variant->item}, w->variant->item};

    PUT("    total = ");
    cg_scalar_call(&w->text, &w->needs, op, &loop, (const char *const[]){"total", "divisor"});
    PUT(";\n");
}

static void
put_reduction(writer *w)
{
    const cg_variant *variant = w->variant;
    const bool finds = variant->reducer == CG_REDUCE_ARGMIN || variant->reducer == CG_REDUCE_ARGMAX;
    const bool spreads = variant->reducer == CG_REDUCE_VAR || variant->reducer == CG_REDUCE_STD;
    const bool scales = cg_op_folds_scaled(variant->op, variant->item);
    const cg_dtype total = finds ? CG_INT64 : variant->item;

    PUT("#define CG_IN_ORDER %d\ntypedef cg_%s cg_item;\ntypedef cg_%s cg_result;\n",
        variant->in_order, suffix(variant->item), suffix(variant->result));
    PUT("#define CG_SKIPS_NAN %d\n", variant->skips_nan);
    if (finds) {
        put_binary(w, "cg_beats", variant->op, CG_BOOL);
        put_binary(w, "cg_differs", CG_OP_NOT_EQUAL, CG_BOOL);
    } else if (scales) {
        cg_scalar_scaled(&w->text, &w->needs, variant->item);
    } else if (!spreads) {
        put_binary(w, "cg_combine", variant->op, variant->item);
    }
    PUT("#include \"templates/reduce/accumulate_%s.cuh\"\n", finds                ? "arg"
                                                             : spreads            ? "moments"
                                                             : scales             ? "product"
                                                             : variant->skips_nan ? "present"
                                                                                  : "fold");
    PUT("CG_FN cg_result\ncg_finish(const cg_expr *e, cg_total total, cg_item divisor)\n{\n");
    if (spreads || variant->reducer == CG_REDUCE_MEAN)
        put_total_step(w, CG_OP_DIVIDE);
    if (variant->reducer == CG_REDUCE_STD)
        put_total_step(w, CG_OP_SQRT);
    PUT("    return ");
    cg_scalar_cast(&w->text, &w->needs, total, variant->result, "total");
    PUT(";\n}\n");
}

static void
put_scan(writer *w)
{
    const cg_variant *variant = w->variant;
    const cg_loop loop = {{variant->item, variant->item}, variant->item};

    PUT("#define CG_COMBINE_WORK %d\ntypedef cg_%s cg_item;\ntypedef cg_%s cg_result;\n",
        cg_op_work(variant->op, &loop), suffix(variant->item), suffix(variant->result));
    put_binary(w, "cg_combine", variant->op, variant->item);
    if (cg_op_folds_scaled(variant->op, variant->item))
        cg_scalar_scaled(&w->text, &w->needs, variant->item);
    PUT("CG_FN cg_result\ncg_finish(const cg_expr *e, cg_item total)\n{\n    return ");
    cg_scalar_cast(&w->text, &w->needs, variant->item, variant->result, "total");
    PUT(";\n}\n");
}

/* The dtype of the items of a scatter, whose last step sends them. */
static cg_dtype
scattered_dtype(const writer *w)
{
    return w->steps[w->steps[w->variant->result_step].args[1]].dtype;
}

static void
put_scatter(writer *w)
{
    const cg_variant *variant = w->variant;
    const cg_dtype target = variant->result;
    const cg_loop loop = {{variant->item, scattered_dtype(w)},
                          w->steps[variant->result_step].dtype};

    PUT("#define CG_MODE %d\n#define CG_TARGET_KIND '%c'\n#define CG_PART_BITS %d\n",
        variant->reducer, cg_dtypes[target].kind, 8 * cg_itemsize(cg_real_dtype(target)));
    PUT("typedef cg_%s cg_item;\ntypedef cg_%s cg_target;\n", suffix(loop.in[1]), suffix(target));
    PUT("CG_FN cg_target\ncg_update(const cg_expr *e, cg_target element, cg_item b)\n{\n");
    if (variant->op == CG_OP_COPY) {
        PUT("    return b;\n}\n");
        return;
    }
    PUT("%s    const cg_%s a = ", target == CG_BOOL ? "    element = element != 0;\n" : "",
        suffix(loop.in[0]));
    cg_scalar_cast(&w->text, &w->needs, target, loop.in[0], "element");
    PUT(";\n    const cg_%s c = ", suffix(loop.out));
    cg_scalar_call(&w->text, &w->needs, variant->op, &loop, (const char *const[]){"a", "b"});
    PUT(";\n    return ");
    cg_scalar_cast(&w->text, &w->needs, loop.out, target, "c");
    PUT(";\n}\n");
}

static void
put_kernel(writer *w)
{
    const cg_variant *variant = w->variant;

    PUT("typedef cg_i%d cg_index;\n", variant->wide ? 64 : 32);
    PUT("#define CG_LANES %d\n#define CG_CHUNKS %d\n#define CG_VECTORS %d\n", variant->lanes,
        variant->chunks, variant->vectors);
    put_port_list(w, "CG_LOADS", false);
    put_port_list(w, "CG_STORES", true);
    if (variant->reduces)
        PUT("#define CG_RESULT cg_%s result[CG_LANES];\n", suffix(variant->item));
    else if (variant->template == CG_TEMPLATE_SCATTER)
        PUT("#define CG_RESULT cg_i64 slot[CG_LANES]; cg_%s item[CG_LANES];\n",
            suffix(scattered_dtype(w)));
    else
        PUT("#define CG_RESULT\n");
    put_fields(w);
    PUT("#include \"templates/ports.cuh\"\n");
    put_locate(w);
    put_compute(w);
    if (variant->reduces && variant->reducer == CG_REDUCE_SCAN)
        put_scan(w);
    else if (variant->reduces)
        put_reduction(w);
    else if (variant->template == CG_TEMPLATE_SCATTER)
        put_scatter(w);
    PUT("#include \"templates/%s.cu\"\n", template_paths[variant->template]);
}

cg_status
cg_recipe_source(cg_recipe *recipe, cg_text *source)
{
    writer w = {
        .variant = &recipe->variant, .ports = recipe->ports, .steps = cg_recipe_steps(recipe)};

    put_kernel(&w);
    cg_text_printf(source, "#include \"kernels/portable/portable.cuh\"\n");
    cg_text_printf(source, "#define CG_KERNEL_NAME %s\n", cg_recipe_name(recipe).text);
    cg_scalar_prelude(source, &w.needs);
    cg_text_append(source, w.text.data, w.text.length);

    const bool failed = w.text.failed || source->failed;
    cg_text_free(&w.text);
    return failed ? cg_fail_host_memory() : CG_OK;
}

static cg_status
build(cg_device *device, cg_recipe *recipe, const cg_kernel **kernel)
{
    const cg_kernel_name name = cg_recipe_name(recipe);
    cg_text source = {0};
    cg_status status = cg_recipe_source(recipe, &source);

    if (status == CG_OK)
        status = cg_kernel_build(device, recipe, cg_recipe_bytes(recipe), source.data, name.text,
                                 kernel);
    cg_text_free(&source);
    return status == CG_OK ? CG_RETRY : status;
}

cg_status
cg_recipe_kernel(cg_device *device, cg_recipe *recipe, const cg_kernel **kernel)
{
    *kernel = cg_kernel_find(device, recipe, cg_recipe_bytes(recipe));
    return *kernel != NULL ? CG_OK : build(device, recipe, kernel);
}
