/* How a kernel reports bad data without killing the CUDA context. Host and device both read this
 * file. The record is in mapped host memory, and the host looks at it after each wait. */
#ifndef CG_KERNELS_ERRORS_FAULT_H
#define CG_KERNELS_ERRORS_FAULT_H

#include "kernels/errors/index_check.h"

enum {
    CG_FAULT_NONE,
    CG_FAULT_NEGATIVE_POWER, /* An integer was raised to the power `value`. */
    CG_FAULT_LEVEL,          /* A quantile was asked for at the double whose bits are `value`. */
    CG_FAULT_INDEX,          /* See `bad_index`. */
    CG_FAULT_SEGMENT,        /* reduceat was given the index `value`, which is out of bounds. */
};

typedef struct cg_fault {
    long long kind, value;
    cg_bad_index bad_index;
} cg_fault;

#endif
