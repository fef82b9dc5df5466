/* NVRTC in a process of its own. Private to csrc/cuda/. */
#ifndef CG_CUDA_COMPILER_PROCESS_H
#define CG_CUDA_COMPILER_PROCESS_H

#include "base/text.h"

/* Notes what a process needs to load the NVRTC that holds `symbol`, whose version is as 1209 for
 * 12.9. Call it once, under the GIL. */
void cg_compiler_process_prepare(const void *symbol, int version);

enum { CG_MOST_NVRTC_OPTIONS = 8 };

/* Adds the cubin to `image`. On any failure it returns false and leaves `image` alone, and the
 * caller compiles by itself, which also gives it the compiler's log. Any thread. */
bool cg_compiler_process_run(const char *source, const char *const *options, int count,
                             cg_text *image);

#endif
