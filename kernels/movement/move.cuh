/* Copying in units whose size is known only at run time. */
#include "kernels/portable/portable.cuh"

/* `unit` is 1, 2, 4, 8 or 16 bytes, and both addresses are aligned to it. */
CG_FN void
cg_move(char *to, const char *from, cg_i64 unit)
{
    if (unit == 16)
        *(cg_c128 *)to = *(const cg_c128 *)from;
    else if (unit == 8)
        *(cg_u64 *)to = *(const cg_u64 *)from;
    else if (unit == 4)
        *(cg_u32 *)to = *(const cg_u32 *)from;
    else if (unit == 2)
        *(cg_u16 *)to = *(const cg_u16 *)from;
    else
        *to = *from;
}
