/* Elements that the host knows without asking the device: those of a small array that came from the
 * host, of a constant or a range, and whole numbers computed from such. Callers hold the GIL. */
#ifndef CG_EXPR_KNOWN_H
#define CG_EXPR_KNOWN_H

#include "expr/value.h"

/* Gives the element of `dtype` that lies `offset` bytes into the value, if it is known. */
bool cg_element_is_known(const cg_value *value, int64_t offset, cg_dtype dtype, cg_bits *bits);

/* The same for the adjacent elements in `bytes`. On failure `host` is as it was. */
bool cg_elements_are_known(const cg_value *value, int64_t offset, cg_dtype dtype, size_t bytes,
                           void *host);

#endif
