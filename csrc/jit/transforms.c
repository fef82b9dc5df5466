/* Writes what the templates for Fourier transforms need: their stages, and the levels of the
 * expression around them. */
#include "base/integers.h"
#include "jit/radices.h"
#include "jit/writer.h"

static int
count_chained(const cg_writer *w)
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
    const int chained = count_chained(w);

    put_early_gathers(w);
    PUT("CG_FN void\ncg_compute_level(int level, const cg_expr *e, const cg_inputs *in, cg_%s "
        "last, "
        "cg_outputs *out, int lane)\n{\n",
        cg_suffix(w->variant->own.item));
    for (int level = 0; level <= chained; level++)
        put_level(w, level, chained > 0);
    PUT("}\n");
}

static void
put_stages(cg_writer *w, int number, const cg_radices *plan, bool falling)
{
    int radix = 1;

    PUT("#define CG_STAGES%d(X)", number);
    for (int s = 0, done = 1; s < plan->count; s++, done *= radix) {
        const int before = radix;

        radix = plan->radices[falling ? plan->count - 1 - s : s];
        PUT(" X(%d, %d, %d)", before, radix, done);
    }
    PUT("\n");
    if (number == 0)
        PUT("#define CG_FIRST_RADIX %d\n#define CG_LAST_RADIX %d\n",
            plan->radices[falling ? plan->count - 1 : 0], radix);
}

/* An inverse takes its stages in the opposite order, unless that makes no difference to a chain. */
static void
put_large(cg_writer *w)
{
    const int points = w->variant->transform.points;
    const bool turns = !cg_is_power_of_two(points);
    const bool inverse = w->variant->transform.reducer == CG_REDUCE_INVERSE_FOURIER;
    const cg_radices plan = cg_radices_of(points);

    PUT("#define CG_POINTS %d\n#define CG_ROUTE %d\n#define CG_LINES %d\n", points,
        w->variant->transform.route, w->variant->transform.lines);
    PUT("#define CG_TEAM %d\n#define CG_CHAINED %d\n", plan.team, count_chained(w));
    put_stages(w, 0, &plan, turns && inverse);
    put_stages(w, 1, &plan, turns && !inverse);
}

void
cg_put_fourier(cg_writer *w)
{
    const cg_reducer_recipe *how = &w->variant->own;

    if (w->variant->template == CG_TEMPLATE_FOURIER_SHORT)
        PUT("#define CG_RADICES %d\n", w->variant->transform.points);
    else
        put_large(w);
    PUT("typedef cg_%s cg_part;\n", cg_suffix(cg_real_dtype(how->item)));
    PUT("typedef cg_%s cg_item;\ntypedef cg_%s cg_result;\n", cg_suffix(how->item),
        cg_suffix(how->result));
    PUT("#define cg_finish(item) (item)%s\n", how->result == how->item ? "" : ".re");
}
