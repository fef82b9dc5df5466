/* What the files that write a fused kernel's source share. */
#ifndef CG_JIT_WRITER_H
#define CG_JIT_WRITER_H

#include "jit/recipe.h"
#include "jit/scalar.h"

typedef struct cg_writer {
    cg_text text;
    cg_scalar_needs needs;
    const cg_recipe *recipe;
    const cg_variant *variant;
    const cg_reducer_recipe *reducers;
    const cg_port_recipe *ports;
    const cg_instruction *instructions;
} cg_writer;

#define PUT(...) cg_text_printf(&w->text, __VA_ARGS__)

static inline const char *
cg_suffix(int dtype)
{
    return cg_dtypes[dtype].suffix;
}

static inline bool
cg_has_side_effect(const cg_instruction *instruction)
{
    return instruction->action == CG_DO_CALL && cg_op_can_fault(instruction->op);
}

static inline bool
cg_reduces_at(const cg_instruction *it, int level)
{
    return it->action == CG_DO_REDUCE && it->phase / 2 == level + 1;
}

/* body.c: the functions that run the instructions. */

/* The instructions that one function runs. Others that it uses come from `kept` or `row`. */
typedef struct cg_excerpt {
    bool runs[CG_MAX_INSTRUCTIONS], uses[CG_MAX_INSTRUCTIONS];
    bool per_item; /* It has `in`. */
    bool gathered; /* It finds the results of early gathers in `out`. */
} cg_excerpt;

/* Runs what is used, as far as it belongs to the phases from `first` to `last`. */
void cg_select_operands(const cg_writer *w, cg_excerpt *s, int first, int last);

/* Opens a function's body, and writes them. */
void cg_put_body(cg_writer *w, const cg_excerpt *s);

/* cg_compute, for one position. */
void cg_put_compute(cg_writer *w);

/* cg_conclude, for one result of the reductions. */
void cg_put_conclude(cg_writer *w);

/* The phases of templates/reduce/reduce_resident.cu. */
void cg_put_phases(cg_writer *w);

/* transforms.c: for templates/fourier/. */

void cg_put_fourier(cg_writer *w);

/* cg_gather and cg_compute_level. */
void cg_put_levels(cg_writer *w);

/* Whether cg_gather makes it, since it needs no transform. */
static inline bool
cg_is_early_gather(const cg_instruction *it)
{
    return it->action == CG_DO_GATHER && it->phase == 0;
}

/* stages.c: for templates/map/stencil.cu. */

void cg_put_stages(cg_writer *w);
void cg_put_near(cg_writer *w, const cg_instruction *near);

/* combiners.c: how items are combined. */

void cg_put_reducer(cg_writer *w, int number);

/* The reductions whose items are computed at `level`, as one accumulator. */
void cg_put_siblings(cg_writer *w, int level);

void cg_put_scan(cg_writer *w);
void cg_put_scatter(cg_writer *w);

/* The dtype of the items of a scatter, whose last instruction sends them. */
static inline cg_dtype
cg_scattered_dtype(const cg_writer *w)
{
    return w->instructions[w->instructions[w->recipe->result].args[1]].dtype;
}

#endif
