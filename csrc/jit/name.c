/* Names a fused kernel for profilers: its template, its operations, and the dtype of its result. */
#include <stdio.h>
#include <string.h>

#include "jit/recipe.h"
#include "templates/scatter/scatter_plan.h"

enum { MOST_NAMED_OPS = 4 };

#define CG_AS_TEMPLATE_NAME(id, folder, name) name,
static const char *const template_names[] = {CG_TEMPLATES(CG_AS_TEMPLATE_NAME)};

static void
add_word(cg_kernel_name *name, const char *word)
{
    const size_t length = strlen(name->text);

    snprintf(name->text + length, sizeof name->text - length, "_%s", word);
}

const char *
cg_reducer_name(cg_reducer_recipe reducer)
{
    switch (reducer.reducer) {
    case CG_REDUCE_MEAN:
        return reducer.skips_nan ? "nanmean" : "mean";
    case CG_REDUCE_VAR:
        return reducer.skips_nan ? "nanvar" : "var";
    case CG_REDUCE_STD:
        return reducer.skips_nan ? "nanstd" : "std";
    case CG_REDUCE_ARGMIN:
        return "argmin";
    case CG_REDUCE_ARGMAX:
        return "argmax";
    case CG_REDUCE_FOURIER:
        return "fft";
    case CG_REDUCE_INVERSE_FOURIER:
        return "ifft";
    default:
        return reducer.op == CG_OP_ADD        ? "sum"
               : reducer.op == CG_OP_MULTIPLY ? "prod"
                                              : cg_ops[reducer.op].name;
    }
}

static const char *
update_name(cg_reducer_recipe how)
{
    switch (how.reducer) {
    case CG_SCATTER_CLAIM:
        return "claim";
    case CG_SCATTER_ADD:
    case CG_SCATTER_TALLY:
        return "add";
    case CG_SCATTER_COUNT:
        return "count";
    default:
        return how.op == CG_OP_COPY ? "store" : cg_ops[how.op].name;
    }
}

/* Marks the instructions that compute what is stored, and not only where it is read from or sent.
 */
static void
mark_telling(const cg_recipe *recipe, bool *telling)
{
    const cg_instruction *instructions = cg_recipe_instructions(recipe);
    const cg_port_recipe *ports = cg_recipe_ports(recipe);

    telling[recipe->result] = true;
    for (int i = 0; i < recipe->port_count; i++)
        telling[ports[i].instruction] |=
            ports[i].kind == CG_PORT_STORE || ports[i].kind == CG_PORT_RESULT_STORE;
    for (int i = recipe->instruction_count - 1; i > 0; i--) {
        const cg_instruction *it = &instructions[i];
        const bool addresses =
            it->action == CG_DO_GATHER || (it->action == CG_DO_CALL && it->op == CG_OP_SCATTER);

        for (int k = addresses; telling[i] && k < cg_operand_count(it); k++)
            telling[it->args[k]] = true;
    }
}

/* Adds the first few different words, and gives how many there are. */
static int
add_operations(cg_kernel_name *name, const cg_recipe *recipe, const bool *telling, bool reductions)
{
    const char *said[MOST_NAMED_OPS + 1];
    int count = 0;

    for (int i = 0; i < recipe->instruction_count && count <= MOST_NAMED_OPS; i++) {
        const cg_instruction *it = &cg_recipe_instructions(recipe)[i];
        const bool reduces = it->action == CG_DO_REDUCE || it->action >= CG_DO_FINISH;
        const bool calls = it->action == CG_DO_CALL || it->action == CG_DO_GATHER;
        int known = 0;

        if (!telling[i] || !(reductions ? reduces : calls && it->op != CG_OP_SCATTER))
            continue;
        said[count] =
            reduces ? cg_reducer_name(cg_recipe_reducers(recipe)[it->op]) : cg_ops[it->op].name;
        while (strcmp(said[known], said[count]) != 0)
            known++;
        if (known == count)
            add_word(name, count++ < MOST_NAMED_OPS ? said[known] : "etc");
    }
    return count;
}

cg_kernel_name
cg_recipe_name(const cg_recipe *recipe)
{
    const cg_variant *variant = &recipe->variant;
    const cg_instruction *instructions = cg_recipe_instructions(recipe);
    const bool scatters = variant->template == CG_TEMPLATE_SCATTER;
    bool own = scatters || cg_template_scans(variant->template);
    cg_kernel_name name = {"cg"};
    bool telling[CG_MAX_INSTRUCTIONS] = {0}, loads = false;

    add_word(&name, template_names[variant->template]);
    mark_telling(recipe, telling);
    for (int i = 0; i < recipe->instruction_count; i++) {
        loads |= instructions[i].action == CG_DO_LOAD;
        own &= instructions[i].action != CG_DO_REDUCE;
    }

    const int named = add_operations(&name, recipe, telling, false);
    if (add_operations(&name, recipe, telling, true) + named == 0 && !own)
        add_word(&name, loads ? "copy" : "fill");
    if (own)
        add_word(&name, scatters ? update_name(variant->own) : cg_reducer_name(variant->own));
    add_word(&name,
             cg_dtypes[own ? variant->own.result : instructions[recipe->result].dtype].suffix);
    return name;
}
