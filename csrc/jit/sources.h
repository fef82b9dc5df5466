/* The files under kernels/ and templates/, which the build embeds in the extension. Any thread. */
#ifndef CG_JIT_SOURCES_H
#define CG_JIT_SOURCES_H

#include "base/status.h"
#include "base/text.h"

typedef struct cg_source_file {
    const char *path; /* From the project's root. */
    const char *text;
} cg_source_file;

/* Written by setup.py. The last row is all NULL. */
extern const cg_source_file cg_source_files[];

/* Adds `source` to `expanded`, with the text of the file in place of each line that includes one
 * from kernels/ or templates/. Conditions are left to the compiler, so a file is put in each time
 * it is named. The caller frees `expanded`, even on failure. */
cg_status cg_source_expand(const char *source, cg_text *expanded);

#endif
