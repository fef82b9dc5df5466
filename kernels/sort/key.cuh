/* Elements as bits, and the unsigned keys that order them. */
#ifndef CG_KERNELS_SORT_KEY_CUH
#define CG_KERNELS_SORT_KEY_CUH

#include "kernels/portable/portable.cuh"
#include "kernels/sort/plans.h"

#if CG_KEY_BYTES == 1
typedef cg_u8 cg_bits;
#elif CG_KEY_BYTES == 2
typedef cg_u16 cg_bits;
#elif CG_KEY_BYTES == 4
typedef cg_u32 cg_bits;
#else
typedef cg_u64 cg_bits;
#endif

/* A key, or an element's bits, in a register. */
#if CG_KEY_BYTES == 8
typedef cg_u64 cg_key;
#else
typedef cg_u32 cg_key;
#endif

#define CG_LAST_KEY ((cg_key)(cg_bits)-1)

/* Both zeros of a float have the key `sign`, and every NaN has the last key. */
CG_FN cg_key
cg_key_of(const cg_key_order *order, cg_key bits)
{
    const cg_key sign = (cg_key)order->sign;
    cg_key key = (CG_KEY_BYTES == 1 && order->is_bool ? bits != 0 : bits) ^ (cg_key)order->flip;

    if (CG_KEY_BYTES == 1)
        return key;
    if (~key & sign)
        key = sign - key;
    return (bits & (cg_key)order->magnitude) > (cg_key)order->infinity ? CG_LAST_KEY : key;
}

/* An element that has this key. */
CG_FN cg_bits
cg_bits_of(const cg_key_order *order, cg_key key)
{
    const cg_key sign = (cg_key)order->sign;

    return (cg_bits)((key < sign ? sign - key : key) ^ (cg_key)order->flip);
}

CG_FN bool
cg_key_is_nan(const cg_key_order *order, cg_key key)
{
    return order->sign != 0 && key == CG_LAST_KEY;
}

CG_FN cg_u32
cg_digit_of(cg_key key, cg_u32 place)
{
    return (cg_u32)(key >> 8 * place) % CG_DIGITS;
}

#endif
