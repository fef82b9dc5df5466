/* Attempts at normal and exponential values by Marsaglia and Tsang's ziggurat, and at gamma values,
 * which are made from those. CG_METHOD names the function to use. The bits of a unit are taken,
 * and each step is rounded, as in NumPy. */
typedef cg_real cg_value;

#if CG_UNIT_BITS == 64
#define CG_BY_UNIT(narrow, wide) (wide)
#else
#define CG_BY_UNIT(narrow, wide) (narrow)
#endif

/* The host's exp or log1p, and its tables, may be a few roundings away from ours. */
#define CG_SLACK CG_BY_UNIT(4e-7, 1e-14)

/* Whether the point lies under the layer above. In float64 the table's last bits are unknown. */
CG_FN bool
cg_is_inner(cg_cursor *cursor, cg_u64 magnitude, cg_u64 inner)
{
    const cg_u64 unknown = CG_BY_UNIT(0, 16);

    if (magnitude + unknown < inner)
        return true;
    if (magnitude < inner + unknown)
        cursor->doubtful = true;
    return false;
}

CG_FN bool
cg_is_under_curve(cg_cursor *cursor, const cg_ziggurat *table, cg_u32 layer, double exponent,
                  double slack)
{
    const cg_real top = (cg_real)table->heights[layer - 1], bottom = (cg_real)table->heights[layer];
    const cg_real height = (top - bottom) * cg_next_uniform(cursor) + bottom;

    return cg_below(cursor, height, CG_BUILTIN(exp)(exponent), slack * height);
}

CG_FN cg_real
cg_next_by_inversion(cg_cursor *cursor)
{
    return (cg_real)-CG_BUILTIN(log1p)(-(double)cg_next_uniform(cursor));
}

CG_FN bool
cg_normal(cg_cursor *cursor, const cg_attempts_plan *p, cg_real *x)
{
    const cg_ziggurat *table = &p->ziggurats[0];
    const cg_u64 unit = cg_next_unit(cursor), magnitude = unit >> 9 & 0xfffffffffffffull;
    const cg_u32 index = (cg_u32)unit & 255;
    const cg_layer layer = table->layers[index];
    const cg_real size = (cg_real)(cg_i64)magnitude * (cg_real)layer.width;

    *x = unit >> 8 & 1 ? -size : size;
    if (cg_is_inner(cursor, magnitude, layer.inner))
        return true;
    if (index > 0)
        return cg_is_under_curve(cursor, table, index, -0.5 * size * size, 1e-14);
    while (!cursor->doubtful) {
        const cg_real beyond = (cg_real)(1 / table->edge) * cg_next_by_inversion(cursor);
        const cg_real bound = 2 * cg_next_by_inversion(cursor);

        if (cg_below(cursor, beyond * beyond, bound, 4 * CG_SLACK * bound)) {
            *x = (magnitude >> 8 & 1 ? -1 : 1) * ((cg_real)table->edge + beyond);
            return true;
        }
    }
    return false;
}

CG_FN bool
cg_exponential(cg_cursor *cursor, const cg_attempts_plan *p, cg_real *x)
{
    const cg_ziggurat *table = &p->ziggurats[1];
    const cg_u64 bits = cg_next_unit(cursor) >> CG_BY_UNIT(1, 3), magnitude = bits >> 8;
    const cg_u32 index = (cg_u32)bits & 255;
    const cg_layer layer = table->layers[index];

    *x = (cg_real)(cg_i64)magnitude * (cg_real)layer.width;
    if (cg_is_inner(cursor, magnitude, layer.inner))
        return true;
    if (index > 0)
        return cg_is_under_curve(cursor, table, index, -*x, CG_SLACK);
    *x = (cg_real)table->edge + cg_next_by_inversion(cursor);
    return true;
}

#if CG_UNIT_BITS == 64
/* For a shape above 1, by Marsaglia and Tsang's cube of a normal value. */
CG_FN bool
cg_large_gamma(cg_cursor *cursor, const cg_attempts_plan *p, double *value)
{
    const double mode = p->parameters.real[0] - 1.0 / 3, spread = p->parameters.real[1];
    double x;

    if (!cg_normal(cursor, p, &x))
        return false;

    const double root = 1 + spread * x, cube = root * root * root;
    if (cg_below(cursor, root, 0, CG_SLACK))
        return false;

    const double u = cg_next_uniform(cursor);
    *value = mode * cube;
    return cg_below(cursor, u, 1 - 0.0331 * (x * x) * (x * x), CG_SLACK) ||
           cg_below(cursor, CG_BUILTIN(log)(u),
                    0.5 * x * x + mode * (1 - cube + CG_BUILTIN(log)(cube)),
                    CG_SLACK * (100 + mode));
}

/* For a shape below 1, by rejection from a power law with an exponential tail. A `RandomState`
 * makes the exponential value by inversion, so each of its attempts takes two units. */
CG_FN bool
cg_small_gamma(cg_cursor *cursor, const cg_attempts_plan *p, double *value)
{
    const double shape = p->parameters.real[0], u = cg_next_uniform(cursor);
    double bound = 0, base = u, slack = CG_SLACK;

    if (CG_STRIDE == 2)
        bound = cg_next_by_inversion(cursor);
    else
        while (!cg_exponential(cursor, p, &bound) && !cursor->doubtful)
            continue;
    if (u > 1 - shape) {
        const double excess = -CG_BUILTIN(log)((1 - u) / shape);

        base = 1 - shape + shape * excess;
        bound += excess;
        slack /= shape;
    }
    *value = CG_BUILTIN(pow)(base, 1 / shape);
    return cg_below(cursor, *value, bound, slack * bound);
}
#endif

#define cg_attempt CG_METHOD

CG_FN void
cg_store(const cg_attempts_plan *p, cg_i64 index, cg_value value)
{
    ((cg_value *)p->out)[p->offset + index] = value;
}
