/* A recipe: all that decides the source of a fused kernel, and nothing else. Its bytes are the
 * kernel's key, so sizes, strides, addresses and scalars stay out of it. */
#ifndef CG_JIT_RECIPE_H
#define CG_JIT_RECIPE_H

#include "expr/program.h"
#include "jit/kernel.h"

/* Columns: id, and the folder and name of the file in templates/. */
#define CG_TEMPLATES(X)                         \
    X(MAP, "map", "map")                        \
    X(MAP_TILED, "map", "map_tiled")            \
    X(SCAN_TILES, "scan", "scan_tiles")         \
    X(SCAN_LINES, "scan", "scan_lines")         \
    X(SCATTER, "scatter", "scatter")            \
    X(FOLD_SEGMENTS, "reduce", "fold_segments") \
    X(REDUCE_ROWS, "reduce", "reduce_rows")     \
    X(REDUCE_COLUMNS, "reduce", "reduce_columns")

#define CG_AS_TEMPLATE(id, ...) CG_TEMPLATE_##id,
typedef enum cg_template { CG_TEMPLATES(CG_AS_TEMPLATE) } cg_template;
extern const char *const cg_template_names[];

typedef struct cg_variant {
    uint8_t template;
    uint8_t lanes, chunks; /* See templates/ports.cuh. */
    uint8_t vectors;
    uint8_t wide; /* Indices have 64 bits. */
    uint8_t ndim; /* The first `outer` axes are one group, and the rest the other. */
    uint8_t outer;
    uint8_t lane_axis; /* The last of its group. */
    uint8_t port_count;
    uint8_t reduces; /* If so, the fields below are those of the cg_reduction. */
    /* A scatter keeps its mode, element dtype, target dtype and update in these and in `op`. */
    uint8_t reducer, item, result;
    uint8_t in_order; /* The operation is not reorderable. */
    uint16_t op;
    uint16_t step_count, result_step;
    uint16_t skips_nan;
    uint16_t unused; /* In place of padding, which would have no fixed value. */
} cg_variant;

typedef struct cg_port_recipe {
    uint8_t kind, dtype;
    uint16_t step;
    uint32_t unaligned;
    /* A bit for each axis: its stride is one item; its stride is a parameter. Otherwise it is 0. */
    uint32_t adjacent, strided;
} cg_port_recipe;

/* Only the first cg_recipe_bytes count: the steps come right after the ports in use. */
typedef struct cg_recipe {
    cg_variant variant;
    cg_port_recipe
        ports[CG_MAX_PORTS + (CG_MAX_STEPS * sizeof(cg_step)) / sizeof(cg_port_recipe) + 1];
} cg_recipe;

static inline cg_step *
cg_recipe_steps(cg_recipe *recipe)
{
    return (cg_step *)&recipe->ports[recipe->variant.port_count];
}

static inline size_t
cg_recipe_bytes(const cg_recipe *recipe)
{
    return sizeof(cg_variant) + recipe->variant.port_count * sizeof(cg_port_recipe) +
           recipe->variant.step_count * sizeof(cg_step);
}

typedef struct cg_kernel_name {
    char text[192];
} cg_kernel_name;

/* As cg_map_add_multiply_f32. Different recipes may share a name. */
cg_kernel_name cg_recipe_name(cg_recipe *recipe);

/* As "sum" or "argmax", for a variant that reduces. Static. */
const char *cg_reduction_name(const cg_variant *variant);

/* Adds the kernel's source, with its includes unexpanded. The caller frees `source` in any case. */
cg_status cg_recipe_source(cg_recipe *recipe, cg_text *source);

/* The kernel for a recipe. Its parameter is the template's plan, then these words: whether
 * vectors can be used; a cg_divisor for each axis but the first of its
 * group; each port's address and its `strided` strides; and the program's scalars.
 * If the kernel is not in memory, builds it without the GIL and returns CG_RETRY. */
cg_status cg_recipe_kernel(cg_device *device, cg_recipe *recipe, const cg_kernel **kernel);

#endif
