/* Attempts at an integer in a range, from one unit: by Lemire's multiplication, or, if the count
 * is 0, by masking. */
enum { CG_COUNT, CG_LEAST_REMAINDER, CG_MASK, CG_MOST, CG_LOW, CG_ITEM_BYTES };

typedef cg_u64 cg_value;

CG_FN bool
cg_attempt(cg_cursor *cursor, const cg_attempts_plan *p, cg_value *value)
{
    const cg_u64 *given = p->parameters.whole, unit = cg_next_unit(cursor);

    if (given[CG_COUNT] == 0) {
        *value = unit & given[CG_MASK];
        return *value <= given[CG_MOST];
    }
#if CG_UNIT_BITS == 64
    *value = cg_mulhi_u64(unit, given[CG_COUNT]);
    return unit * given[CG_COUNT] >= given[CG_LEAST_REMAINDER];
#else
    const cg_u64 product = unit * (cg_u32)given[CG_COUNT];
    *value = product >> CG_UNIT_BITS;
    return (product & ((1ull << CG_UNIT_BITS) - 1)) >= given[CG_LEAST_REMAINDER];
#endif
}

CG_FN void
cg_store(const cg_attempts_plan *p, cg_i64 index, cg_value value)
{
    index += p->offset;
    value += p->parameters.whole[CG_LOW];
    if (CG_UNIT_BITS == 8)
        ((cg_u8 *)p->out)[index] = (cg_u8)value;
    else if (CG_UNIT_BITS == 16)
        ((cg_u16 *)p->out)[index] = (cg_u16)value;
    else if (p->parameters.whole[CG_ITEM_BYTES] == 4)
        ((cg_u32 *)p->out)[index] = (cg_u32)value;
    else
        ((cg_u64 *)p->out)[index] = value;
}
