/* Division by a cg_divisor. The includer defines cg_index, of the width that it was made for. */
#ifndef CG_TEMPLATES_QUOTIENT_CUH
#define CG_TEMPLATES_QUOTIENT_CUH

CG_FN cg_index
cg_quotient(cg_index number, const cg_divisor *by)
{
    if (sizeof(cg_index) == 4)
        return (cg_index)((cg_mulhi_u32((cg_u32)number, (cg_u32)by->magic) + (cg_u32)number) >>
                          (cg_u32)by->shift);
    return (cg_index)((cg_mulhi_u64((cg_u64)number, by->magic) + (cg_u64)number) >>
                      (cg_u32)by->shift);
}

#endif
