/* Writes the part of a fused kernel that varies. templates/ports.cuh says what it must define. */
#include "jit/writer.h"

#include "base/integers.h"

static bool
starts_group(const cg_variant *variant, int axis)
{
    return axis == 0 || axis == variant->outer;
}

static void
put_fields(cg_writer *w)
{
    const cg_variant *variant = w->variant;

    PUT("#define CG_FIELDS");
    for (int axis = 0; axis < variant->ndim; axis++)
        if (!starts_group(variant, axis))
            PUT(" \\\n    cg_divisor axis%d;", axis);
    for (int i = 0; i < w->recipe->port_count; i++) {
        const cg_port_recipe *port = &w->ports[i];

        PUT(" \\\n    %sport%d;", port->kind >= CG_PORT_INDEX ? "cg_i64 " : "char *", i);
        if (port->kind == CG_PORT_RANGE)
            PUT(" cg_i64 port%d_limit;", i);
        for (int axis = 0; port->alike == i && axis < variant->ndim; axis++)
            if (port->strided >> axis & 1)
                PUT(" cg_i64 port%d_stride%d;", i, axis);
    }
    for (int r = 0; r < w->recipe->reducer_count; r++)
        PUT(" \\\n    cg_constants reducer%d;", r);
    for (int i = 0; i < w->recipe->instruction_count; i++) {
        const cg_instruction *instruction = &w->instructions[i];

        /* As a struct, a complex128 would be aligned to 16 bytes, and leave a gap. */
        if (instruction->action == CG_DO_SCALAR && instruction->dtype == CG_COMPLEX128)
            PUT(" \\\n    cg_f64 scalar%d[2];", i);
        else if (instruction->action == CG_DO_SCALAR)
            PUT(" \\\n    CG_SCALAR(cg_%s, scalar%d)", cg_suffix(instruction->dtype), i);
    }
    PUT("\n");
}

/* Those of a guard's ranges that have the habit, each in `format`. Gives their number. */
static int
put_ranges(cg_writer *w, int guard, unsigned habits, const char *macro)
{
    uint64_t bits = cg_recipe_guards(w->recipe)[guard];
    int count = 0;

    for (int i = 0; bits != 0; i++) {
        if (w->ports[i].kind != CG_PORT_RANGE)
            continue;
        if (bits & 1 && habits >> w->ports[i].habit & 1 && ++count && macro != NULL)
            PUT(" & %s(%d, at)", macro, i);
        bits >>= 1;
    }
    return count;
}

static void
put_guards(cg_writer *w)
{
    int habits = 0;

    for (int g = 0; g < w->recipe->guard_count; g++)
        habits += put_ranges(w, g, 1u << CG_SELDOM | 1u << CG_MOSTLY, NULL);
    PUT("#define CG_HAS_HABITS %d\n", habits > 0);
    for (int g = 0; g < w->recipe->guard_count; g++) {
        PUT("#define CG_IN%d(at) ((at).usual ? %s", g,
            put_ranges(w, g, 1u << CG_SELDOM, NULL) > 0 ? "false" : "true");
        put_ranges(w, g, 1u << CG_SOMETIMES, "CG_HOLDS");
        PUT(" : true");
        put_ranges(w, g, ~0u, "CG_HOLDS");
        PUT(")\n");
    }
    PUT("#define CG_IS_USUAL(at) (true");
    for (int g = 0; g < w->recipe->guard_count; g++) {
        const bool seldom = put_ranges(w, g, 1u << CG_SELDOM, NULL) > 0;

        PUT(seldom ? " \\\n    & !(true" : " \\\n    & (true");
        put_ranges(w, g, seldom ? ~0u : 1u << CG_MOSTLY, seldom ? "CG_TOUCHES" : "CG_COVERS");
        PUT(")");
    }
    PUT(")\n");
}

/* CG_ATn(at) is the offset of port n at a place. */
static void
put_geometry(cg_writer *w)
{
    for (int i = 0; i < w->recipe->port_count; i++) {
        const cg_port_recipe *port = &w->ports[i];
        const int unit = port->kind >= CG_PORT_INDEX ? 1 : cg_itemsize(port->dtype);

        PUT("#define CG_STEP%d %d\n", i, port->adjacent >> w->variant->lane_axis & 1 ? unit : 0);
        PUT("#define CG_AT%d(at) (0", i);
        for (int axis = 0; axis < w->variant->ndim; axis++) {
            if (port->strided >> axis & 1)
                PUT(" + (at).i[%d] * (cg_index)e->port%d_stride%d", axis, port->alike, axis);
            else if (port->adjacent >> axis & 1)
                PUT(" + (at).i[%d] * %d", axis, unit);
        }
        PUT(")\n");
    }
}

static void
put_port_list(cg_writer *w, const char *macro, cg_port_kind kind)
{
    PUT("#define %s(X)", macro);
    for (int i = 0; i < w->recipe->port_count && w->variant->template != CG_TEMPLATE_STENCIL; i++) {
        const cg_port_recipe *port = &w->ports[i];

        if (port->kind == kind && (kind != CG_PORT_LOAD || port->early))
            PUT(" \\\n    X(%d, cg_%s, %s, %d, %d)", i, cg_suffix(port->dtype),
                port->bundled                         ? "BUNDLED"
                : cg_port_is_packed(w->variant, port) ? "PACKED"
                : port->unaligned                     ? "UNALIGNED"
                                                      : "SINGLE",
                port->guard, w->instructions[port->instruction].phase / 2);
    }
    PUT("\n");
}

static void
put_bundles(cg_writer *w)
{
    bool follows[CG_MAX_PORTS + 1] = {0};
    int most = 0;

    for (int i = 0; i < w->recipe->port_count; i++)
        follows[w->ports[i].next] = true;
    PUT("#define CG_BUNDLES(X)");
    for (int i = 0; i < w->recipe->port_count; i++) {
        const cg_dtype dtype = w->ports[i].dtype;
        int length = 0;

        if (!w->ports[i].bundled || follows[i + 1])
            continue;
        for (int k = i; k >= 0; k = w->ports[k].next - 1)
            length++;
        PUT(" \\\n    X(%d, cg_%s, %d", i, cg_suffix(dtype), length);
        for (int k = i; k >= 0; k = w->ports[k].next - 1)
            PUT(", CG_MEMBER(%d)", k);
        PUT(")");
        most = (int)cg_max(most, (length | 1) * (int64_t)cg_itemsize(dtype));
    }
    PUT("\n#define CG_BUNDLE_BYTES %d\n", most);
}

static void
put_extra_outputs(cg_writer *w)
{
    PUT("#define CG_RESULT");
    if (w->variant->template == CG_TEMPLATE_SCATTER)
        PUT(" cg_i64 slot[CG_LANES]; cg_%s item[CG_LANES];", cg_suffix(cg_scattered_dtype(w)));
    else if (cg_template_scans(w->variant->template))
        PUT(" cg_%s result[CG_LANES];", cg_suffix(w->variant->own.item));
    for (int i = 0; i < w->recipe->instruction_count; i++) {
        const cg_instruction *instruction = &w->instructions[i];

        if (instruction->action == CG_DO_REDUCE)
            PUT(" cg_%s item%d[CG_LANES];", cg_suffix(w->reducers[instruction->op].item),
                instruction->op);
        if (w->variant->template == CG_TEMPLATE_FOURIER_LARGE && cg_is_early_gather(instruction))
            PUT(" cg_%s gathered%d[CG_LANES];", cg_suffix(instruction->dtype), i);
    }
    PUT("\n");
}

static void
put_locate(cg_writer *w)
{
    const cg_variant *variant = w->variant;

    PUT("CG_FN cg_place\ncg_locate(const cg_expr *e, cg_index outer, cg_index inner)\n{\n"
        "    cg_place at;\n\n    at.usual = false;\n");
    for (int axis = variant->ndim - 1; axis >= 0; axis--) {
        const char *rest = axis < variant->outer ? "outer" : "inner";

        PUT("    at.i[%d] = %s;\n", axis, rest);
        if (starts_group(variant, axis))
            continue;
        PUT("    %s = cg_quotient(%s, &e->axis%d);\n", rest, rest, axis);
        PUT("    at.i[%d] -= %s * (cg_index)e->axis%d.length;\n", axis, rest, axis);
    }
    PUT("    return at;\n}\n");
    for (int i = 0; i < w->recipe->port_count; i++)
        if (w->ports[i].kind == CG_PORT_LOAD && w->ports[i].unaligned)
            PUT("CG_UNALIGNED_READER(%d, cg_%s)\n", i, cg_suffix(w->ports[i].dtype));
}

/* Of the expression, for one position. */
static int
work_of(const cg_recipe *recipe)
{
    const cg_instruction *first = cg_recipe_instructions(recipe);
    int work = 0;

    for (const cg_instruction *it = first; it < first + recipe->instruction_count; it++) {
        const cg_loop loop = {.in = {it->dtype}, .out = it->dtype};

        work += it->action == CG_DO_CALL ? cg_op_work(it->op, &loop) : 1;
    }
    return work;
}

/* Lanes that draw random numbers share blocks of bits, which a loop would compute for each. */
static bool
is_too_long_to_unroll(const cg_recipe *recipe)
{
    const cg_instruction *first = cg_recipe_instructions(recipe);

    for (const cg_instruction *it = first; it < first + recipe->instruction_count; it++)
        if (it->action == CG_DO_CALL && cg_op_is_random(it->op))
            return false;
    return recipe->variant.lanes * work_of(recipe) > CG_MOST_INLINED_WORK;
}

static void
put_kernel(cg_writer *w)
{
#define CG_AS_PATH(id, folder, name) folder "/" name,
    static const char *const paths[] = {CG_TEMPLATES(CG_AS_PATH)};
    const cg_variant *variant = w->variant;

    PUT("typedef cg_i%d cg_index;\ntypedef cg_u%d cg_unsigned_index;\n", variant->wide ? 64 : 32,
        variant->wide ? 64 : 32);
    PUT("#define CG_LANES %d\n#define CG_CHUNKS %d\n#define CG_VECTORS %d\n", variant->lanes,
        variant->chunks, variant->vectors);
    PUT("#define CG_AXES %d\n#define CG_LANE_AXIS %d\n", variant->ndim, variant->lane_axis);
    PUT("#define CG_ONE_INNER_AXIS %d\n", variant->outer == variant->ndim - 1);
    PUT("#define CG_INSTRUCTIONS %d\n", w->recipe->instruction_count);
    PUT("#define CG_ROLLED %d\n", is_too_long_to_unroll(w->recipe));
    put_geometry(w);
    put_guards(w);
    put_port_list(w, "CG_LOADS", CG_PORT_LOAD);
    put_port_list(w, "CG_STORES", CG_PORT_STORE);
    put_port_list(w, "CG_RESULT_STORES", CG_PORT_RESULT_STORE);
    put_extra_outputs(w);
    put_fields(w);
    PUT("#include \"templates/ports.cuh\"\n");
    put_locate(w);
    for (int r = 0; r < w->recipe->reducer_count; r++)
        if (w->reducers[r].reducer < CG_REDUCE_FOURIER)
            cg_put_reducer(w, r);

    PUT("#define CG_ONE_BY_ONE %d\n", variant->own.in_order);
    if (variant->template == CG_TEMPLATE_REDUCE_RESIDENT) {
        PUT("#define CG_TEAM %d\n", variant->own.op);
        cg_put_phases(w);
    } else if (variant->template == CG_TEMPLATE_STENCIL) {
        cg_put_stages(w);
    } else if (variant->template == CG_TEMPLATE_FOURIER_LARGE) {
        cg_put_levels(w);
    } else {
        cg_put_compute(w);
    }
    if (variant->template == CG_TEMPLATE_REDUCE_ROWS ||
        variant->template == CG_TEMPLATE_REDUCE_COLUMNS) {
        PUT("#define CG_ONLY_VECTORS %d\n", variant->only_vectors);
        cg_put_siblings(w, 0);
        cg_put_conclude(w);
    } else if (variant->template == CG_TEMPLATE_MAP_BUNDLED) {
        put_bundles(w);
    } else if (variant->template == CG_TEMPLATE_SCATTER) {
        cg_put_scatter(w);
    } else if (cg_template_transforms(variant->template)) {
        cg_put_fourier(w);
    } else if (cg_template_scans(variant->template)) {
        cg_put_scan(w);
    }
    PUT("#include \"templates/%s.cu\"\n", paths[variant->template]);
}

cg_status
cg_recipe_source(const cg_recipe *recipe, cg_text *source)
{
    cg_writer w = {.recipe = recipe,
                   .variant = &recipe->variant,
                   .reducers = cg_recipe_reducers(recipe),
                   .ports = cg_recipe_ports(recipe),
                   .instructions = cg_recipe_instructions(recipe)};

    put_kernel(&w);
    cg_text_printf(source, "#include \"kernels/portable/portable.cuh\"\n");
    cg_text_printf(source, "#define CG_KERNEL_NAME %s\n", cg_recipe_name(recipe).text);
    cg_scalar_prelude(source, &w.needs);
    cg_text_append(source, w.text.data, w.text.length);

    const bool failed = w.text.failed || source->failed;
    cg_text_free(&w.text);
    return failed ? cg_fail_host_memory() : CG_OK;
}

/* The expression is inlined for each lane, and the template's own code has a part for each too. */
static int
weight_of(const cg_recipe *recipe)
{
    const cg_variant *variant = &recipe->variant;
    const bool is_map = variant->template <CG_TEMPLATE_STENCIL;
    const int work =
        work_of(recipe) + recipe->port_count * (2 + variant->ndim) + 20 * recipe->reducer_count;

    return variant->lanes * variant->chunks * work +
           (is_map ? 0
            : variant->template == CG_TEMPLATE_FOURIER_LARGE
                ? 1000 * (1 + (recipe->reducer_count > 1))
                : 300);
}

cg_status
cg_recipes_build(cg_device *device, const cg_recipe *const *recipes, int count)
{
    cg_batch batch = {.device = device};
    cg_status status = CG_OK;

    for (int i = 0; i < count && status == CG_OK; i++) {
        cg_text source = {0};

        status = cg_recipe_source(recipes[i], &source);
        if (status == CG_OK)
            status = cg_batch_add(&batch, recipes[i], cg_recipe_bytes(recipes[i]), source.data,
                                  cg_recipe_name(recipes[i]).text, weight_of(recipes[i]));
        cg_text_free(&source);
    }
    if (status == CG_OK)
        status = cg_batch_build(&batch);
    cg_batch_free(&batch);
    return status;
}
