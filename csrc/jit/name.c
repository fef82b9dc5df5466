/* Names a fused kernel for profilers: its template, its operations, and the dtype of its result. */
#include <stdio.h>
#include <string.h>

#include "jit/recipe.h"
#include "templates/scatter/scatter_plan.h"

enum { MOST_NAMED_OPS = 4 };

#define CG_AS_TEMPLATE_NAME(id, folder, name) name,
const char *const cg_template_names[] = {CG_TEMPLATES(CG_AS_TEMPLATE_NAME)};

static void
add_word(cg_kernel_name *name, const char *word)
{
    const size_t length = strlen(name->text);

    snprintf(name->text + length, sizeof name->text - length, "_%s", word);
}

const char *
cg_reduction_name(const cg_variant *variant)
{
    switch (variant->reducer) {
    case CG_REDUCE_MEAN:
        return variant->skips_nan ? "nanmean" : "mean";
    case CG_REDUCE_VAR:
        return variant->skips_nan ? "nanvar" : "var";
    case CG_REDUCE_STD:
        return variant->skips_nan ? "nanstd" : "std";
    case CG_REDUCE_ARGMIN:
        return "argmin";
    case CG_REDUCE_ARGMAX:
        return "argmax";
    default:
        return variant->op == CG_OP_ADD        ? "sum"
               : variant->op == CG_OP_MULTIPLY ? "prod"
                                               : cg_ops[variant->op].name;
    }
}

static const char *
update_name(const cg_variant *variant)
{
    switch (variant->reducer) {
    case CG_SCATTER_CLAIM:
        return "claim";
    case CG_SCATTER_ADD:
    case CG_SCATTER_TALLY:
        return "add";
    case CG_SCATTER_COUNT:
        return "count";
    default:
        return variant->op == CG_OP_COPY ? "store" : cg_ops[variant->op].name;
    }
}

/* Marks the steps that compute the result, and not only where it is read from or sent to. */
static void
mark_telling(const cg_step *steps, int result, bool *telling)
{
    telling[result] = true;
    for (int i = result; i > 0; i--) {
        const cg_step *step = &steps[i];
        const int count =
            step->kind == CG_STEP_CALL ? cg_ops[step->op].arity : step->kind == CG_STEP_CAST;

        for (int k = step->op == CG_OP_SCATTER; telling[i] && k < count; k++)
            telling[step->args[k]] = true;
    }
}

cg_kernel_name
cg_recipe_name(cg_recipe *recipe)
{
    const cg_variant *variant = &recipe->variant;
    const cg_step *steps = cg_recipe_steps(recipe);
    const bool scatters = variant->template == CG_TEMPLATE_SCATTER;
    const bool maps = !variant->reduces && !scatters;
    cg_kernel_name name = {"cg"};
    bool telling[CG_MAX_STEPS] = {0}, said[CG_OP_COUNT] = {[CG_OP_SCATTER] = true}, loads = false;
    int named = 0;

    add_word(&name, cg_template_names[variant->template]);
    mark_telling(steps, variant->result_step, telling);
    for (int i = 0; i < variant->step_count; i++) {
        loads |= steps[i].kind == CG_STEP_LOAD;
        if (!telling[i] || (steps[i].kind != CG_STEP_CALL && steps[i].kind != CG_STEP_GATHER) ||
            said[steps[i].op])
            continue;
        said[steps[i].op] = true;
        if (named++ <= MOST_NAMED_OPS)
            add_word(&name, named > MOST_NAMED_OPS ? "etc" : cg_ops[steps[i].op].name);
    }
    if (!maps)
        add_word(&name, scatters ? update_name(variant) : cg_reduction_name(variant));
    else if (named == 0)
        add_word(&name, loads ? "copy" : "fill");
    add_word(&name, cg_dtypes[maps ? steps[variant->result_step].dtype : variant->result].suffix);
    return name;
}
