/* The device's side of kernels/errors/fault.h. */
#include "kernels/errors/fault.h"
#include "kernels/errors/index_check.h"
#include "kernels/portable/atomic.cuh"

CG_FN void
cg_complain(cg_i64 ticket, cg_u64 element, cg_u64 complaint)
{
    const int slot = (int)(ticket & (CG_CHECK_SLOTS - 1));
    const cg_u64 flag = 1ull << slot;
    cg_flag_page *page = (cg_flag_page *)(ticket - slot);

    if (ticket == 0 || cg_peek_u64(&page->flags) & flag ||
        cg_atomic_or_u64(&page->flags, flag) & flag)
        return;
    page->reports[slot].element = element;
    page->reports[slot].complaint = complaint;
}
