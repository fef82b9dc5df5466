/* From an index to an offset, for every integer dtype. */
#include "kernels/errors/fault.h"

CG_FN cg_i64
CG_OWN(offset)(CG_NUM index, cg_i64 check, cg_i64 stride, cg_fault *fault)
{
    const cg_u64 length = (cg_u64)check >> CG_CHECK_LENGTH_SHIFT;
    const cg_u64 wrap = check & CG_CHECK_STRICT ? 0 : length;
    const cg_u64 place = (cg_u64)index + (CG_IS_NEGATIVE(index) ? wrap : 0);

    if (place >= length) {
        const cg_bad_index report = {(cg_i64)index,
                                     check | (CG_NUM_KIND == 'u' ? CG_CHECK_UNSIGNED : 0)};

        fault->bad_index = report;
        fault->kind = CG_FAULT_INDEX;
        return check & CG_CHECK_POISONS ? CG_NOWHERE : 0;
    }
    return (cg_i64)(place * (cg_u64)stride);
}
