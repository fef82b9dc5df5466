/* Launches programs. Callers hold the GIL. When a kernel has to be built first, these release it,
 * launch nothing and return CG_RETRY. They rearrange the program's axes. */
#ifndef CG_LAUNCH_LAUNCH_H
#define CG_LAUNCH_LAUNCH_H

#include "array/space.h"
#include "expr/program.h"
#include "kernels/rim.h"

/* Kernels index with 64 bits when a count or a byte offset reaches this. Tests lower it. */
extern int64_t cg_wide_threshold;

/* Computes the program at every position. Its axes are in the order of its main output. */
cg_status cg_launch_map(cg_stream *stream, cg_program *program);

/* Reduces the program's result into the dense buffer `out`, and into `mailbox` unless NULL. */
cg_status cg_launch_reduce(cg_stream *stream, cg_program *program, const cg_reduction *reduction,
                           cg_buffer *out, void *mailbox);

/* The same for a CG_REDUCE_SCAN. */
cg_status cg_launch_scan(cg_stream *stream, cg_program *program, const cg_reduction *scan,
                         cg_buffer *out, void *mailbox);

/* Builds the kernel of cg_launch_rim, so that it can follow another launch with no retry. */
cg_status cg_prepare_rim(cg_device *device);

/* Copies all of `from` that lies outside `region`, which is at most CG_RIM_DEPTH deep. */
cg_status cg_launch_rim(cg_stream *stream, cg_buffer *to, cg_buffer *from, const cg_nest *region);

#endif
