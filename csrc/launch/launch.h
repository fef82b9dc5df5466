/* From a program to a launch: a kernel's recipe, a grid, and parameters that lack only addresses
 * and scalars. Preparing touches no device. It rearranges the program's axes. */
#ifndef CG_LAUNCH_LAUNCH_H
#define CG_LAUNCH_LAUNCH_H

#include "base/bump.h"
#include "expr/scatter.h"
#include "jit/recipe.h"
#include "templates/plans.h"

/* Kernels index with 64 bits when a count or a byte offset reaches this. Tests lower it. */
extern int64_t cg_wide_threshold;

/* A word of the parameters, to which the address of a slot or a word of the scalars is added. */
typedef struct cg_fixup {
    int word, source;
} cg_fixup;

/* The caller sets the first two fields, and zeroes the rest. */
typedef struct cg_launch {
    cg_bump *memory; /* Holds all that it points to. */
    const cg_device *device;
    const cg_recipe *recipe;
    cg_grid grid;
    int word_count, address_count, scalar_count;
    uint64_t *words;
    cg_fixup *addresses, *scalars;
    int64_t scratch_bytes; /* Of CG_SLOT_SCRATCH. */
    bool scratch_is_zeroed;
} cg_launch;

/* Writes its parameters. `addresses` is indexed by slot, from -CG_FIXED_SLOTS on. */
static inline void
cg_launch_bind(const cg_launch *launch, const uint64_t *addresses, const uint64_t *scalars,
               uint64_t *words)
{
    for (int i = 0; i < launch->word_count; i++)
        words[i] = launch->words[i];
    for (int i = 0; i < launch->address_count; i++)
        words[launch->addresses[i].word] += addresses[launch->addresses[i].source];
    for (int i = 0; i < launch->scalar_count; i++)
        words[launch->scalars[i].word] = scalars[launch->scalars[i].source];
}

/* Computes the program at every position. Its axes are in the order of its main output. With
 * `may_bundle`, threads may store each other's elements, and if it is `large` there is a path for
 * those far from borders. Both pay only on a GPU. */
cg_status cg_prepare_map(cg_launch *launch, cg_program *program, bool may_bundle, bool large);

/* The same, and reduces all but the first `kept` axes, in the order that `leader` has alone. With
 * `resident`, results are read back along their rows, for which cg_row_fits must hold. */
cg_status cg_prepare_reduce(cg_launch *launch, cg_program *program, const cg_reduction *leader,
                            int kept, bool resident);

/* A torus, and the tiles that cover it: see CG_TILE_EXTENT. */
typedef struct cg_stencil {
    int ndim, width, lanes;
    int64_t shape[CG_STENCIL_DIMS];
    int halo[CG_STENCIL_DIMS][2]; /* Before a tile's core, and after it. */
} cg_stencil;

/* The length of a tile's core, which is not positive if the halo leaves none. */
int64_t cg_stencil_stride(const cg_stencil *stencil, int axis);

/* Computes a program of several stages, tile by tile. */
cg_status cg_prepare_stencil(cg_launch *launch, cg_program *program, const cg_stencil *stencil);

/* Scans the program's result into the slot `out`. */
cg_status cg_prepare_scan(cg_launch *launch, cg_program *program, const cg_reduction *scan,
                          int out);

/* Likewise for a Fourier transform, which must be one that it takes. */
bool cg_fourier_takes(const cg_reduction *transform);
cg_status cg_prepare_fourier(cg_launch *launch, cg_program *program, const cg_reduction *transform,
                             int out);

/* The columns of the matrix into which a line that is too long for a block is folded, or 1. */
int64_t cg_fourier_folds(const cg_reduction *transform);

/* Sends the program's result, a CG_OP_SCATTER, to the elements of `target` from `offset` on. */
cg_status cg_prepare_scatter(cg_launch *launch, cg_program *program, const cg_scattering *how,
                             int target, int64_t offset);

/* One pass of ufunc.reduceat, whose cg_reduction gives the axis as that of a scan does. */
typedef struct cg_segments {
    const int64_t *starts; /* On the device, and claimed, as `out` is. */
    int64_t count;
    int64_t pieces; /* If several, a first pass folds each piece of a segment by itself. */
    bool joins;     /* This is the second pass, over what the first gave. */
    int64_t results;
    void *out;
} cg_segments;

/* Into how many pieces to cut each of so many segments, to fill the device. */
int64_t cg_count_pieces(const cg_device *device, const cg_reduction *fold, int64_t results,
                        int64_t segments);

/* Launches it over the claimed elements at `data`. If its kernel has to be built first, this
 * releases the GIL, launches nothing and returns CG_RETRY. */
cg_status cg_launch_segments(cg_stream *stream, const cg_layout *layout, const char *data,
                             const cg_reduction *fold, const cg_segments *segments);

#endif
