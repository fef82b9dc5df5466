/* Python's division of floats: the quotient is floored, and the remainder has the divisor's sign.
 */

CG_BINARY(fmod)
{
    return CG_LIBM(fmod)(x, y);
}

CG_BINARY(remainder)
{
    const CG_NUM rest = CG_LIBM(fmod)(x, y);

    if (rest == 0)
        return CG_COPYSIGN(0, y);
    return (rest < 0) != (y < 0) ? rest + y : rest;
}

/* floor(x / y) would disagree with the remainder wherever the quotient rounds up to an integer. */
CG_BINARY(floor_divide)
{
    if (y == 0)
        return x / y;

    const CG_NUM rest = CG_LIBM(fmod)(x, y);
    const CG_NUM quotient = (x - rest) / y - (rest != 0 && (rest < 0) != (y < 0));
    const CG_NUM below = CG_LIBM(floor)(quotient);

    if (quotient == 0)
        return CG_COPYSIGN(0, x / y);
    return quotient - below > 0.5f ? below + 1 : below;
}
