/* A recipe: all that decides the source of a fused kernel, and nothing else. Its bytes are the
 * kernel's key, so sizes, strides, addresses and scalars stay out of it, and nothing has padding.
 */
#ifndef CG_JIT_RECIPE_H
#define CG_JIT_RECIPE_H

#include "expr/program.h"
#include "jit/kernel.h"

/* Columns: id, and the folder and name of the file in templates/. */
#define CG_TEMPLATES(X)                           \
    X(MAP, "map", "map")                          \
    X(MAP_TILED, "map", "map_tiled")              \
    X(MAP_COLUMNS, "map", "map_columns")          \
    X(MAP_BUNDLED, "map", "map_bundled")          \
    X(STENCIL, "map", "stencil")                  \
    X(SCAN_TILES, "scan", "scan_tiles")           \
    X(SCAN_LINES, "scan", "scan_lines")           \
    X(FOURIER_SHORT, "fourier", "fourier_short")  \
    X(FOURIER_LARGE, "fourier", "fourier_large")  \
    X(FOLD_SEGMENTS, "reduce", "fold_segments")   \
    X(SCATTER, "scatter", "scatter")              \
    X(REDUCE_ROWS, "reduce", "reduce_rows")       \
    X(REDUCE_COLUMNS, "reduce", "reduce_columns") \
    X(REDUCE_RESIDENT, "reduce", "reduce_resident")

#define CG_AS_TEMPLATE(id, folder, name) CG_TEMPLATE_##id,
typedef enum cg_template { CG_TEMPLATES(CG_AS_TEMPLATE) } cg_template;

static inline bool
cg_template_transforms(cg_template template)
{
    return template == CG_TEMPLATE_FOURIER_SHORT || template == CG_TEMPLATE_FOURIER_LARGE;
}

/* Whether it combines the program's result by itself, as a scan does. */
static inline bool
cg_template_scans(cg_template template)
{
    return template == CG_TEMPLATE_SCAN_TILES || template == CG_TEMPLATE_SCAN_LINES ||
           cg_template_transforms(template) || template == CG_TEMPLATE_FOLD_SEGMENTS;
}

/* For one thread; more costs compile time and gains nothing. */
enum { CG_MOST_INLINED_WORK = 1024 };

/* The fields of a cg_reduction that decide code. */
typedef struct cg_reducer_recipe {
    uint8_t reducer, item, result;
    uint8_t in_order; /* The operation is not reorderable. */
    uint16_t op, skips_nan;
} cg_reducer_recipe;

cg_reducer_recipe cg_reducer_recipe_of(const cg_reduction *reduction);

typedef struct cg_variant {
    uint8_t template;
    uint8_t lanes, chunks;                 /* See templates/ports.cuh. */
    uint8_t vectors : 7, only_vectors : 1; /* cg_pack clears the second if they are not aligned. */
    uint8_t wide;                          /* Indices have 64 bits. */
    uint8_t ndim; /* The first `outer` axes are one group, and the rest the other. */
    uint8_t outer;
    uint8_t lane_axis; /* The last of its group. */
    union {
        /* What a scan does itself. A scatter keeps its mode, element dtype, target dtype and update
         * here, and a resident reduction its CG_TEAM as the `op`. */
        cg_reducer_recipe own;
        struct {
            uint8_t reducer, item, result, route;
            uint16_t points, lines; /* If it is short, `points` is the product of its primes. */
        } transform;
    };
} cg_variant;

typedef struct cg_port_recipe {
    uint8_t kind, dtype, guard;
    uint8_t next; /* As in cg_port. */
    /* If it is early, the template loads it for all of a thread's lanes before any arithmetic. */
    uint8_t early : 1, unaligned : 1, bundled : 1, habit : 5;
    uint8_t alike; /* The port whose parameters give its strides. */
    uint16_t instruction;
    /* A bit for each axis: its stride is one item; its stride is a parameter. Otherwise it is 0. */
    uint32_t adjacent, strided;
} cg_port_recipe;

/* Whether its lanes are moved as one vector, where the launch allows that. */
static inline bool
cg_port_is_packed(const cg_variant *variant, const cg_port_recipe *port)
{
    return port->adjacent >> variant->lane_axis & 1 && port->guard == 0 && !port->unaligned &&
           (port->early || port->kind == CG_PORT_STORE || port->kind == CG_PORT_RESULT_STORE);
}

/* Its guards, reducers, ports and instructions follow it, in that order. */
typedef struct cg_recipe {
    cg_variant variant;
    uint8_t port_count, guard_count;
    uint16_t reducer_count, instruction_count, result;
} cg_recipe;

static inline uint64_t *
cg_recipe_guards(const cg_recipe *recipe)
{
    return (uint64_t *)(recipe + 1);
}

static inline cg_reducer_recipe *
cg_recipe_reducers(const cg_recipe *recipe)
{
    return (cg_reducer_recipe *)(cg_recipe_guards(recipe) + recipe->guard_count);
}

static inline cg_port_recipe *
cg_recipe_ports(const cg_recipe *recipe)
{
    return (cg_port_recipe *)(cg_recipe_reducers(recipe) + recipe->reducer_count);
}

static inline cg_instruction *
cg_recipe_instructions(const cg_recipe *recipe)
{
    return (cg_instruction *)(cg_recipe_ports(recipe) + recipe->port_count);
}

static inline size_t
cg_recipe_bytes(const cg_recipe *recipe)
{
    return sizeof *recipe + recipe->guard_count * sizeof(uint64_t) +
           recipe->reducer_count * sizeof(cg_reducer_recipe) +
           recipe->port_count * sizeof(cg_port_recipe) +
           recipe->instruction_count * sizeof(cg_instruction);
}

typedef struct cg_kernel_name {
    char text[192];
} cg_kernel_name;

/* As cg_map_add_multiply_f32. Different recipes may share a name. */
cg_kernel_name cg_recipe_name(const cg_recipe *recipe);

/* As "sum" or "argmax". Static. */
const char *cg_reducer_name(cg_reducer_recipe reducer);

/* Adds the kernel's source, with its includes unexpanded. The caller frees `source` in any case.
 *
 * The kernel's parameter is the template's plan, then these words: whether vectors can be used; a
 * cg_divisor for each axis but the first of its group; for each port its address, a range's limit,
 * and its `strided` strides unless an earlier port has them; the cg_constants of each reducer; and
 * the scalars. */
cg_status cg_recipe_source(const cg_recipe *recipe, cg_text *source);

/* Its kernel, or NULL if that is not in memory. */
static inline const cg_kernel *
cg_recipe_find(const cg_device *device, const cg_recipe *recipe)
{
    return cg_kernel_find(device, recipe, cg_recipe_bytes(recipe));
}

/* Loads or orders the kernels of different recipes. Releases the GIL, after it has copied all
 * that it needs. */
cg_status cg_recipes_build(cg_device *device, const cg_recipe *const *recipes, int count);

#endif
