/* Launches programs. Callers hold the GIL. When a kernel has to be built first, these release it,
 * launch nothing and return CG_RETRY. They rearrange the program's axes. */
#ifndef CG_LAUNCH_LAUNCH_H
#define CG_LAUNCH_LAUNCH_H

#include "array/space.h"
#include "expr/program.h"
#include "kernels/movement/border.h"

/* Kernels index with 64 bits when a count or a byte offset reaches this. Tests lower it. */
extern int64_t cg_wide_threshold;

/* Computes the program at every position. Its axes are in the order of its main output. */
cg_status cg_launch_map(cg_stream *stream, cg_program *program);

/* Reduces the program's result into the dense buffer `out`, and into `mapped` unless NULL. */
cg_status cg_launch_reduce(cg_stream *stream, cg_program *program, const cg_reduction *reduction,
                           cg_buffer *out, void *mapped);

/* The same for a CG_REDUCE_SCAN. */
cg_status cg_launch_scan(cg_stream *stream, cg_program *program, const cg_reduction *scan,
                         cg_buffer *out, void *mapped);

/* Builds the kernel of cg_launch_border, so that it can follow another launch with no retry. */
cg_status cg_prepare_border(cg_device *device);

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

/* The program must store nothing. */
cg_status cg_launch_segments(cg_stream *stream, cg_program *program, const cg_reduction *fold,
                             const cg_segments *segments);

/* Copies all of `from` that lies outside `region`, which is at most CG_BORDER_DEPTH deep. */
cg_status cg_launch_border(cg_stream *stream, cg_buffer *to, cg_buffer *from,
                           const cg_nest *region);

#endif
