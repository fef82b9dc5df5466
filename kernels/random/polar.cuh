/* Attempts at a pair of normal values by Marsaglia's polar method, which `RandomState` uses.
 * A draw with an offset of 1 starts with the host's spare value, which is the parameter. */
typedef struct cg_value {
    double x, y, square;
} cg_value;

CG_FN bool
cg_attempt(cg_cursor *cursor, const cg_attempts_plan *p, cg_value *point)
{
    point->x = 2 * cg_next_uniform(cursor) - 1;
    point->y = 2 * cg_next_uniform(cursor) - 1;
    point->square = point->x * point->x + point->y * point->y;
    return point->square < 1 && point->square != 0;
}

CG_FN void
cg_store(const cg_attempts_plan *p, cg_i64 index, cg_value point)
{
    const double scale = CG_BUILTIN(sqrt)(-2 * CG_BUILTIN(log)(point.square) / point.square);
    const cg_c128 pair = {scale * point.y, scale * point.x};
    double *out = (double *)p->out + p->offset + 2 * index;

    if (index == 0 && p->offset == 1)
        out[-1] = p->parameters.real[0];
    if ((cg_u64)out % sizeof pair == 0) {
        *(cg_c128 *)out = pair;
    } else {
        out[0] = pair.re;
        out[1] = pair.im;
    }
}
