/* Launches scatters, under the rules of launch/launch.h. */
#ifndef CG_LAUNCH_SCATTER_H
#define CG_LAUNCH_SCATTER_H

#include "expr/program.h"
#include "expr/scatter.h"

/* The program ends in a CG_OP_SCATTER, and stores nothing. `target` describes the slots in
 * `buffer`: one dense and aligned dimension, which the program does not read. */
cg_status cg_launch_scatter(cg_stream *stream, cg_program *program, const cg_scattering *how,
                            cg_buffer *buffer, const cg_layout *target);

#endif
