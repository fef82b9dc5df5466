/* Writes a recipe's instructions as functions. Instruction n is the variable vn. */
#include <stdio.h>

#include "jit/writer.h"

/* These cost nothing, so each function has its own. */
static bool
is_constant(const cg_instruction *instruction)
{
    return instruction->action == CG_DO_SCALAR || instruction->action == CG_DO_ZERO ||
           instruction->action == CG_DO_START;
}

static void
put_type(cg_writer *w, const cg_instruction *instruction)
{
    if (instruction->action >= CG_DO_START && instruction->action < CG_DO_FINISH)
        PUT("cg_r%d_acc", instruction->op);
    else
        PUT("cg_%s", cg_suffix(instruction->dtype));
}

/* Lanes that share a block of random bits all name the position of the first among them. */
static void
put_draw(cg_writer *w, const cg_excerpt *s, const cg_instruction *draw, const char *const *args)
{
    const cg_instruction *position = &w->instructions[draw->args[0]];
    char near[96];

    if (s->per_item && position->action == CG_DO_LOAD &&
        w->ports[position->args[0]].kind == CG_PORT_INDEX)
        snprintf(near, sizeof near, "(cg_u64)(e->port%d + CG_AT%d(in->at[lane & -%d]))",
                 position->args[0], position->args[0], 16 / cg_itemsize(draw->dtype));
    else
        snprintf(near, sizeof near, "%s", args[0]);
    cg_scalar_draw(&w->text, &w->needs, draw->op, draw->dtype, args, near);
}

static void
put_call(cg_writer *w, const cg_excerpt *s, const cg_instruction *call)
{
    char names[CG_MAX_ARITY][8];
    const char *args[CG_MAX_ARITY] = {names[0], names[1], names[2]};
    cg_loop loop = {.out = call->dtype};

    for (int k = 0; k < CG_MAX_ARITY; k++) {
        snprintf(names[k], sizeof names[k], "v%d", call->args[k]);
        loop.in[k] = w->instructions[call->args[k]].dtype;
    }
    if (call->action == CG_DO_CAST)
        cg_scalar_cast(&w->text, &w->needs, loop.in[0], loop.out, args[0]);
    else if (cg_op_is_random(call->op))
        put_draw(w, s, call, args);
    else
        cg_scalar_call(&w->text, &w->needs, call->op, &loop, args);
}

static bool
is_loaded_early(const cg_writer *w, const cg_excerpt *s, const cg_instruction *instruction)
{
    return instruction->action == CG_DO_LOAD && s->per_item && w->ports[instruction->args[0]].early;
}

static void
put_load(cg_writer *w, const cg_excerpt *s, const cg_instruction *load)
{
    const int port = load->args[0];
    const char *type = cg_suffix(load->dtype);

    if (is_loaded_early(w, s, load))
        PUT("in->port%d.lane[lane]", port);
    else if (w->ports[port].kind == CG_PORT_INDEX)
        PUT("(cg_%s)(e->port%d + CG_AT%d(at))", type, port, port);
    else if (w->ports[port].unaligned)
        PUT("cg_port%d_read(e, at)", port);
    else
        PUT("*(const cg_%s *)(e->port%d + CG_AT%d(at))", type, port, port);
}

static void
put_value(cg_writer *w, const cg_excerpt *s, int index)
{
    const cg_instruction *it = &w->instructions[index];
    const uint16_t *args = it->args;

    switch (it->action) {
    case CG_DO_LOAD:
        put_load(w, s, it);
        break;
    case CG_DO_GATHER:
        if (s->gathered && cg_is_early_gather(it))
            PUT("out->gathered%d[lane]", index);
        else
            PUT("*(const cg_%s *)(e->port%d + v%d)", cg_suffix(it->dtype), args[1], args[0]);
        break;
    case CG_DO_SCALAR:
        if (it->dtype == CG_COMPLEX128)
            PUT("{e->scalar%d[0], e->scalar%d[1]}", index, index);
        else
            PUT("e->scalar%d.value", index);
        break;
    case CG_DO_ZERO:
        PUT("{0}");
        break;
    case CG_DO_SELECT:
        PUT("CG_IN%d(at) ? v%d : v%d", it->op, args[0], args[1]);
        break;
    case CG_DO_NEAR:
        cg_put_near(w, it);
        break;
    case CG_DO_REDUCE:
        PUT(cg_template_transforms(w->variant->template) ? "last"
                                                         : "cg_r%d_result_of(e, total->r%d)",
            it->op, it->op);
        break;
    case CG_DO_START:
        PUT("cg_r%d_acc_start(&e->reducer%d)", it->op, it->op);
        break;
    case CG_DO_ADD:
        PUT("cg_r%d_acc_add(e, v%d, v%d, %d, %d)", it->op, args[0], args[1], args[2] & 255,
            args[2] >> 8);
        break;
    case CG_DO_MERGE:
        PUT("cg_r%d_acc_merge(e, v%d, v%d)", it->op, args[0], args[1]);
        break;
    case CG_DO_FINISH:
        PUT("cg_r%d_result_of(e, v%d)", it->op, args[0]);
        break;
    case CG_DO_RUN:
        PUT("cg_r%d_result_of(e, kept->r%d[lane] = cg_r%d_acc_add(e, kept->r%d[lane], v%d, "
            "at.i[0], at.i[0] + 1))",
            it->op, it->op, it->op, it->op, args[0]);
        break;
    default:
        put_call(w, s, it);
    }
    PUT(it->dtype == CG_BOOL && (it->action == CG_DO_LOAD || it->action == CG_DO_GATHER)
            ? " != 0;\n"
            : ";\n");
}

static bool
needs_no_guard(const cg_writer *w, const cg_excerpt *s, int index)
{
    return is_constant(&w->instructions[index]) || is_loaded_early(w, s, &w->instructions[index]);
}

static void
put_definition(cg_writer *w, const cg_excerpt *s, int index)
{
    const cg_instruction *it = &w->instructions[index];

    if (it->action == CG_DO_CALL && it->op == CG_OP_SCATTER) {
        PUT("    out->slot[lane] = v%d;\n    out->item[lane] = v%d;\n", it->args[0], it->args[1]);
        return;
    }
    PUT("    const ");
    put_type(w, it);
    PUT(" v%d = ", index);
    put_value(w, s, index);
}

/* The instructions from `first` on that have its guard share one branch. Gives the next. */
static int
put_guarded(cg_writer *w, const cg_excerpt *s, int first)
{
    const int guard = w->instructions[first].guard;
    int end = first;

    for (; end < w->recipe->instruction_count; end++) {
        if (!s->runs[end] || needs_no_guard(w, s, end))
            continue;
        if (w->instructions[end].guard != guard)
            break;
        PUT("    ");
        put_type(w, &w->instructions[end]);
        PUT(" v%d = {0};\n", end);
    }
    PUT("    if (CG_IN%d(at)) {\n", guard);
    for (int i = first; i < end; i++) {
        if (s->runs[i] && !needs_no_guard(w, s, i)) {
            PUT("        v%d = ", i);
            put_value(w, s, i);
        }
    }
    PUT("    }\n");
    return end;
}

void
cg_put_body(cg_writer *w, const cg_excerpt *s)
{
    const int count = w->recipe->instruction_count;

    PUT(s->per_item ? "{\n    const cg_place at = in->at[lane];\n" : "{\n");
    for (int i = 0; i < count; i++) {
        if (s->runs[i] && needs_no_guard(w, s, i)) {
            put_definition(w, s, i);
        } else if (s->uses[i] && !s->runs[i]) {
            PUT("    const ");
            put_type(w, &w->instructions[i]);
            PUT(w->instructions[i].phase % 2 ? " v%d = kept->v%d[lane];\n" : " v%d = row->v%d;\n",
                i, i);
        }
    }
    for (int i = 0; i < count;) {
        if (!s->runs[i] || needs_no_guard(w, s, i))
            i++;
        else if (w->instructions[i].guard != 0)
            i = put_guarded(w, s, i);
        else
            put_definition(w, s, i++);
    }
}

void
cg_select_operands(const cg_writer *w, cg_excerpt *s, int first, int last)
{
    for (int i = w->recipe->instruction_count - 1; i >= 0; i--) {
        const cg_instruction *it = &w->instructions[i];

        s->runs[i] = s->uses[i] && (is_constant(it) || (it->phase >= first && it->phase <= last));
        const bool local = it->action != CG_DO_REDUCE && it->action != CG_DO_NEAR;

        for (int k = 0; s->runs[i] && local && k < cg_operand_count(it); k++)
            s->uses[it->args[k]] = true;
    }
}

static void
use_stores(const cg_writer *w, cg_excerpt *s, cg_port_kind kind)
{
    for (int i = 0; i < w->recipe->port_count; i++)
        s->uses[w->ports[i].instruction] |= w->ports[i].kind == kind;
}

static void
put_stores(cg_writer *w, cg_port_kind kind)
{
    for (int i = 0; i < w->recipe->port_count; i++)
        if (w->ports[i].kind == kind)
            PUT("    out->port%d.lane[lane] = v%d;\n", i, w->ports[i].instruction);
}

static void
use_items(const cg_writer *w, cg_excerpt *s, int level)
{
    for (int i = 0; i < w->recipe->instruction_count; i++)
        if (cg_reduces_at(&w->instructions[i], level))
            s->uses[w->instructions[i].args[0]] = true;
}

static void
put_items(cg_writer *w, int level)
{
    for (int i = 0; i < w->recipe->instruction_count; i++)
        if (cg_reduces_at(&w->instructions[i], level))
            PUT("    out->item%d[lane] = v%d;\n", w->instructions[i].op,
                w->instructions[i].args[0]);
}

void
cg_put_compute(cg_writer *w)
{
    const bool scans = cg_template_scans(w->variant->template);
    cg_excerpt s = {.per_item = true};

    s.uses[w->recipe->result] = scans || w->variant->template == CG_TEMPLATE_SCATTER;
    for (int i = 0; i < w->recipe->instruction_count; i++)
        s.uses[i] |= cg_has_side_effect(&w->instructions[i]) && w->instructions[i].phase < 2;
    use_stores(w, &s, CG_PORT_STORE);
    use_items(w, &s, 0);
    cg_select_operands(w, &s, 0, 1);
    PUT("CG_FN void\ncg_compute(const cg_expr *e, const cg_inputs *in, cg_outputs *out, int "
        "lane)\n");
    cg_put_body(w, &s);
    put_stores(w, CG_PORT_STORE);
    put_items(w, 0);
    if (scans)
        PUT("    out->result[lane] = v%d;\n", w->recipe->result);
    PUT("}\n");
}

void
cg_put_conclude(cg_writer *w)
{
    cg_excerpt s = {0};

    for (int i = 0; i < w->recipe->instruction_count; i++)
        s.uses[i] = cg_has_side_effect(&w->instructions[i]) && w->instructions[i].phase == 2;
    use_stores(w, &s, CG_PORT_RESULT_STORE);
    cg_select_operands(w, &s, 0, 2);
    PUT("CG_FN void\ncg_conclude(const cg_expr *e, cg_place at, const cg_p0_acc *total, "
        "cg_results *out, int lane)\n");
    cg_put_body(w, &s);
    put_stores(w, CG_PORT_RESULT_STORE);
    PUT("}\n");
}

/* Marks the instructions that a later phase uses. Stores belong to the phase `last`. */
static void
find_kept(const cg_writer *w, int last, bool *kept)
{
    for (int i = 0; i < w->recipe->port_count; i++)
        if (w->ports[i].kind == CG_PORT_STORE || w->ports[i].kind == CG_PORT_RESULT_STORE)
            kept[w->ports[i].instruction] |= w->instructions[w->ports[i].instruction].phase != last;
    for (int i = 0; i < w->recipe->instruction_count; i++) {
        const cg_instruction *it = &w->instructions[i];
        const int phase = it->phase - (it->action == CG_DO_REDUCE);

        for (int k = 0; k < cg_operand_count(it); k++)
            kept[it->args[k]] |= w->instructions[it->args[k]].phase != phase;
    }
    for (int i = 0; i < w->recipe->instruction_count; i++)
        kept[i] &= !is_constant(&w->instructions[i]);
}

static void
put_kept_type(cg_writer *w, const bool *kept, bool per_item)
{
    PUT("typedef struct {\n");
    for (int i = 0; i < w->recipe->instruction_count; i++) {
        if (kept[i] && w->instructions[i].phase % 2 == per_item) {
            PUT("    ");
            put_type(w, &w->instructions[i]);
            PUT(per_item ? " v%d[CG_LANES];\n" : " v%d;\n", i);
        }
        if (per_item && w->instructions[i].action == CG_DO_RUN)
            PUT("    cg_r%d_acc r%d[CG_LANES];\n", w->instructions[i].op, w->instructions[i].op);
    }
    PUT("    char none;\n} %s;\n", per_item ? "cg_kept" : "cg_row");
}

static void
put_phase(cg_writer *w, const bool *kept, int phase, int last)
{
    const int level = phase / 2;
    cg_excerpt s = {.per_item = phase % 2};

    for (int i = 0; i < w->recipe->instruction_count; i++)
        s.uses[i] = w->instructions[i].phase == phase &&
                    (kept[i] || cg_has_side_effect(&w->instructions[i]));
    if (s.per_item)
        use_items(w, &s, level);
    if (phase == last)
        use_stores(w, &s, CG_PORT_STORE);
    cg_select_operands(w, &s, phase, phase);
    if (s.per_item)
        PUT("CG_FN void\ncg_p%d_for_item(const cg_expr *e, const cg_inputs *in, const cg_row *row, "
            "cg_kept *kept, cg_outputs *out, int lane)\n",
            level);
    else if (level == 0)
        PUT("CG_FN void\ncg_begin_row(const cg_expr *e, cg_place at, cg_row *row)\n");
    else
        PUT("CG_FN void\ncg_p%d_for_row(const cg_expr *e, cg_place at, const cg_p%d_acc *total, "
            "cg_row *row)\n",
            level - 1, level - 1);
    cg_put_body(w, &s);
    for (int i = 0; i < w->recipe->instruction_count; i++)
        if (kept[i] && w->instructions[i].phase == phase)
            PUT(s.per_item ? "    kept->v%d[lane] = v%d;\n" : "    row->v%d = v%d;\n", i, i);
    if (s.per_item)
        put_items(w, level);
    if (phase == last)
        put_stores(w, CG_PORT_STORE);
    PUT("}\n");
}

void
cg_put_phases(cg_writer *w)
{
    bool kept[CG_MAX_INSTRUCTIONS] = {0};
    cg_excerpt s = {0};
    int last = 1;

    for (int i = 0; i < w->recipe->instruction_count; i++)
        last = (w->instructions[i].phase | 1) > last ? w->instructions[i].phase | 1 : last;
    find_kept(w, last, kept);
    put_kept_type(w, kept, false);
    put_kept_type(w, kept, true);
    for (int level = 0; level < last / 2; level++)
        cg_put_siblings(w, level);
    for (int phase = 0; phase <= last; phase++)
        put_phase(w, kept, phase, last);

    use_stores(w, &s, CG_PORT_RESULT_STORE);
    cg_select_operands(w, &s, 1, 0);
    PUT("CG_FN void\ncg_end_row(const cg_expr *e, const cg_row *row, cg_results *out, int lane)\n");
    cg_put_body(w, &s);
    put_stores(w, CG_PORT_RESULT_STORE);
    PUT("}\n#define CG_LAST_LEVEL %d\n#define CG_LEVELS(X)", last / 2);
    for (int level = 0; level < last / 2; level++)
        PUT(" X(%d)", level);
    PUT("\n");
}
