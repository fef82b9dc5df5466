/* The operations that report faults, for every dtype. */

CG_FN CG_NUM
CG_OWN(check)(CG_NUM x, cg_u8 complaint, cg_i64 ticket)
{
    if (complaint != 0) {
        cg_u64 element = 0;

        cg_copy_bytes(&element, &x, sizeof x < sizeof element ? sizeof x : sizeof element);
        cg_complain(ticket, element, complaint);
    }
    return x;
}

#if CG_NUM_KIND == 'i' || CG_NUM_KIND == 'u'
CG_FN cg_i64
CG_OWN(place)(CG_NUM index, cg_i64 bounds, cg_i64 ticket)
{
    const cg_u64 length = (cg_u64)bounds >> CG_CHECK_LENGTH_SHIFT;
    const cg_u64 wrap = bounds & CG_CHECK_FORWARD ? 0 : length;
    const cg_u64 place = (cg_u64)index + (CG_IS_NEGATIVE(index) ? wrap : 0);

    if (place < length)
        return (cg_i64)place;
    cg_complain(ticket, (cg_u64)index, 1);
    return 0;
}
#endif
