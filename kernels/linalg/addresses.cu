/* Lists the matrices of two stacks, for the libraries that take a batch as a table of addresses. */
#include "kernels/linalg/numerics.h"
#include "kernels/portable/portable.cuh"

CG_KERNEL(cg_addresses, cg_addresses_plan, CG_NUMERICS_THREADS)
{
    const cg_i64 i = (cg_i64)cg_block() * CG_NUMERICS_THREADS + cg_thread();

    if (i < p->count) {
        p->table[i] = p->first[0] + i * p->step[0];
        p->table[p->count + i] = p->first[1] + i * p->step[1];
    }
}
