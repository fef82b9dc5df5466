/* A *tag* stands for a layout but for its offset, so that layouts compare as single words. Equal
 * tags mean equal dtypes, shapes and strides, for good. The converse holds only until the table of
 * them fills up. Callers hold the GIL. */
#ifndef CG_ARRAY_TAG_H
#define CG_ARRAY_TAG_H

#include "array/layout.h"
#include "array/scalar.h"

typedef uint64_t cg_tag;

enum { CG_NO_TAG = 0, CG_FIRST_LAYOUT_TAG = 1 << 16 };

/* CG_NO_TAG beyond CG_USUAL_DIMS axes. */
cg_tag cg_layout_tag(const cg_layout *layout);

/* Of all but its value. No layout has it. */
static inline cg_tag
cg_scalar_tag(const cg_scalar *scalar)
{
    return (cg_tag)scalar->held << 8 | scalar->type.dtype << 1 | scalar->type.weak;
}

#endif
