/* Numbers that live on the host and reach kernels as parameters. */
#ifndef CG_ARRAY_SCALAR_H
#define CG_ARRAY_SCALAR_H

#include "array/dtype.h"
#include "base/status.h"

typedef struct cg_scalar {
    cg_typing type;
    /* Which member holds the value, exactly: 'i' (bools too), 'u', 'f' (re) or 'c'. A Python int
     * is 'i' if that fits, else 'u', else 'f', rounded. */
    char held;
    union {
        int64_t i;
        uint64_t u;
        struct {
            double re, im;
        };
    };
} cg_scalar;

/* One element as it lies in memory, padded with zeros. */
typedef struct cg_bits {
    uint64_t words[2];
} cg_bits;

/* Converts as a kernel's cast would, but a weak integer that an integer `dtype` cannot hold is
 * CG_ERR_OVERFLOW, as in NumPy. */
cg_status cg_scalar_pack(const cg_scalar *scalar, cg_dtype dtype, cg_bits *bits);

/* Reads one element, which need not be aligned. The result is not weak. */
cg_scalar cg_scalar_unpack(cg_dtype dtype, const void *element);

/* For a weak integer and an integer `dtype`: -1 if it is below the range, 1 if above, else 0. */
int cg_scalar_outside(const cg_scalar *scalar, cg_dtype dtype);

/* As a Python int and a Python float. */
static inline cg_scalar
cg_scalar_int(int64_t value)
{
    return (cg_scalar){.type = {CG_INT64, true}, .held = 'i', .i = value};
}

static inline cg_scalar
cg_scalar_float(double value)
{
    return (cg_scalar){.type = {CG_FLOAT64, true}, .held = 'f', .re = value};
}

#endif
