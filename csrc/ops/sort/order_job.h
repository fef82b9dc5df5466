/* What the launches of kernels/sort/ share: keys, kernels, and the memory of one operation. */
#ifndef CG_OPS_SORT_ORDER_JOB_H
#define CG_OPS_SORT_ORDER_JOB_H

#include "exec/fuse.h"
#include "jit/kernel.h"
#include "kernels/sort/plans.h"

/* For a complex dtype, the order of its parts. */
cg_key_order cg_key_order_of(cg_dtype dtype, bool descending);

enum { CG_JOB_ARRAYS = 8 };

/* Get the kernels and add the arrays, claim, launch, and close whatever happened. */
typedef struct cg_order_job {
    cg_stream *stream;
    cg_dtype dtype;
    int count;
    bool claimed;
    cg_array arrays[CG_JOB_ARRAYS];
    cg_claim claims[CG_JOB_ARRAYS];
    void *addresses[CG_JOB_ARRAYS];
} cg_order_job;

/* For keys of the dtype of `array`, on its device. */
cg_status cg_job_open(cg_order_job *job, const cg_array *array);

/* The kernel cg_NAME in kernels/sort/NAME.cu. */
#define CG_JOB_KERNEL(job, name, indexed, wide, kernel) \
    cg_job_kernel(job, "kernels/sort/" name ".cu", "cg_" name, indexed, wide, kernel)
cg_status cg_job_kernel(const cg_order_job *job, const char *file, const char *entry, bool indexed,
                        bool wide, const cg_kernel **kernel);

/* Each of these adds an array that is dense and in C order, and cg_job_claim stores its address in
 * the pointer at `address`. An input is copied if it must be. An output is also given to the caller
 * in *result, unless that is NULL. */
cg_status cg_job_input(cg_order_job *job, const cg_array *array, void *address);
cg_status cg_job_output(cg_order_job *job, cg_dtype dtype, int ndim, const int64_t *shape,
                        cg_array *result, void *address);
cg_status cg_job_scratch(cg_order_job *job, int64_t bytes, void *address);

cg_status cg_job_claim(cg_order_job *job);

/* Queues the clearing of claimed memory. */
cg_status cg_job_zero(const cg_order_job *job, void *memory, int64_t bytes);

/* Returns `status`. If that is a failure, releases the `count` results that are not NULL. */
cg_status cg_job_close(cg_order_job *job, cg_status status, cg_array *const *results, int count);

#endif
