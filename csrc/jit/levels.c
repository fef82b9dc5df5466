/* Writes the work before, between and after the transforms of templates/fourier/fourier_large.cu.
 */
#include "jit/writer.h"

int
cg_count_chained(const cg_writer *w)
{
    int count = 0;

    for (int i = 0; i < w->recipe->instruction_count; i++)
        count += w->instructions[i].action == CG_DO_REDUCE;
    return count;
}

/* Only a transform's results pass between levels. All else is computed again. */
static void
put_level(cg_writer *w, int level, bool is_chain)
{
    int item = is_chain ? -1 : w->recipe->result;
    cg_excerpt s = {.per_item = true, .gathered = true};

    for (int i = 0; i < w->recipe->instruction_count; i++) {
        s.uses[i] =
            cg_has_side_effect(&w->instructions[i]) && w->instructions[i].phase == 2 * level;
        item = cg_reduces_at(&w->instructions[i], level) ? w->instructions[i].args[0] : item;
    }
    for (const cg_port_recipe *port = w->ports; port < w->ports + w->recipe->port_count; port++)
        s.uses[port->instruction] |=
            port->kind == CG_PORT_STORE && w->instructions[port->instruction].phase == 2 * level;
    if (item >= 0)
        s.uses[item] = true;
    cg_select_operands(w, &s, 0, 2 * level);
    PUT("if (level == %d) ", level);
    cg_put_body(w, &s);
    for (int i = 0; i < w->recipe->port_count; i++)
        if (w->ports[i].kind == CG_PORT_STORE && s.runs[w->ports[i].instruction])
            PUT("    out->port%d.lane[lane] = v%d;\n", i, w->ports[i].instruction);
    if (item >= 0)
        PUT("    out->result[lane] = v%d;\n", item);
    PUT("}\n");
}

static void
put_early_gathers(cg_writer *w)
{
    cg_excerpt s = {.per_item = true};

    for (int i = 0; i < w->recipe->instruction_count; i++)
        s.uses[i] = cg_is_early_gather(&w->instructions[i]);
    cg_select_operands(w, &s, 0, 0);
    PUT("CG_FN void\ncg_gather(const cg_expr *e, const cg_inputs *in, cg_outputs *out, int "
        "lane)\n");
    cg_put_body(w, &s);
    for (int i = 0; i < w->recipe->instruction_count; i++)
        if (cg_is_early_gather(&w->instructions[i]))
            PUT("    out->gathered%d[lane] = v%d;\n", i, i);
    PUT("}\n");
}

void
cg_put_levels(cg_writer *w)
{
    const int chained = cg_count_chained(w);

    put_early_gathers(w);
    PUT("CG_FN void\ncg_compute_level(int level, const cg_expr *e, const cg_inputs *in, cg_%s "
        "last, "
        "cg_outputs *out, int lane)\n{\n",
        cg_suffix(w->variant->own.item));
    for (int level = 0; level <= chained; level++)
        put_level(w, level, chained > 0);
    PUT("}\n");
}
