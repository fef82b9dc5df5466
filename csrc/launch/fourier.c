/* Prepares Fourier transforms. Their arithmetic follows from the length alone. */
#include <math.h>

#include "base/integers.h"
#include "jit/radices.h"
#include "launch/fused.h"

enum {
    BLOCKS_TO_A_PROCESSOR = 4,

    /* For fourier_large.cu, in complex items. */
    FEWEST_POINTS = 64,
    MOST_POINTS = 4096,        /* Of a block. */
    LONGEST_ODD_COLUMN = 2688, /* It is not folded, and two fill a block's shared memory. */
    MOST_FOLDED_POINTS = 1 << 27,
    FEWEST_THREADS = 64,
    SECTOR_BYTES = 32,   /* A block takes at least so much of each row of its columns. */
    WIDEST_BYTES = 256,  /* Of a block's columns. */
    MOST_TRANSPOSED = 8, /* Columns that are stored as rows, of which a warp must write sectors. */
    LOADED_BYTES = 256,  /* For one thread at a time. */
};

/* The product of the primes that divide `length` and that the kernel has. *rest is what remains. */
static int
find_radices(int64_t length, int64_t *rest)
{
    static const int primes[] = {2, 3, 5, 7};
    int radices = 1;

    for (size_t i = 0; i < sizeof primes / sizeof *primes; i++) {
        radices *= length % primes[i] == 0 ? primes[i] : 1;
        while (length % primes[i] == 0)
            length /= primes[i];
    }
    *rest = length;
    return radices;
}

/* The complex items of a line. */
static int64_t
points_of(const cg_reduction *transform)
{
    return transform->route == CG_FOURIER_FROM_REAL
               ? transform->length / 2
               : transform->length - (transform->route == CG_FOURIER_TO_REAL);
}

static bool
runs_across(const cg_reduction *transform)
{
    return transform->route == CG_FOURIER_COLUMNS || transform->route == CG_FOURIER_TWISTED;
}

bool
cg_fourier_takes(const cg_reduction *transform)
{
    const int64_t n = points_of(transform);
    int64_t rest;

    find_radices(n, &rest);
    if (transform->route == CG_FOURIER_SHORT)
        return rest == 1 && n <= CG_LONGEST_FOURIER;
    if (rest != 1 || n < FEWEST_POINTS)
        return false;
    /* In single precision the library is as fast. */
    if (!cg_is_power_of_two(n))
        return transform->item == CG_COMPLEX128 && cg_is_chainable(transform) &&
               (runs_across(transform)
                    ? transform->run >= CG_FOURIER_HELD && n <= LONGEST_ODD_COLUMN
                    : n <= MOST_POINTS);
    if (transform->route == CG_FOURIER_FROM_REAL || transform->route == CG_FOURIER_TO_REAL)
        return n <= MOST_POINTS && transform->run == 1 &&
               transform->length % 2 == (transform->route == CG_FOURIER_TO_REAL);
    return n <= MOST_FOLDED_POINTS && (transform->run == 1 || transform->run >= CG_FOURIER_HELD);
}

int64_t
cg_fourier_folds(const cg_reduction *transform)
{
    const int bits = cg_ceil_log2(points_of(transform));
    const int most = cg_ceil_log2(MOST_POINTS * cg_itemsize(transform->item) / SECTOR_BYTES);
    int passes = 2;

    if (!cg_is_power_of_two(points_of(transform)) ||
        bits <= (runs_across(transform) ? most : cg_ceil_log2(MOST_POINTS)))
        return 1;
    while (passes * most < bits)
        passes++;
    return (int64_t)1 << (bits - cg_ceil_div(bits, passes));
}

static cg_fourier_factors
factors_of(const cg_reduction *transform)
{
    return (cg_fourier_factors){transform->reducer == CG_REDUCE_FOURIER ? 1 : -1,
                                transform->divisor /
                                    (transform->route == CG_FOURIER_FROM_REAL ? 2 : 1)};
}

static int64_t
lines_of_a_block(const cg_reduction *transform, int team)
{
    const int64_t n = points_of(transform);
    const int itemsize = cg_itemsize(transform->item);
    const int64_t widest = transform->run > 1 ? WIDEST_BYTES / itemsize : MOST_TRANSPOSED;
    int64_t lines = SECTOR_BYTES / itemsize;

    if (!runs_across(transform))
        return cg_max(1, (cg_is_power_of_two(n) ? FEWEST_THREADS : CG_THREADS) / team);
    while (2 * lines <= widest && 2 * lines * team <= CG_THREADS)
        lines *= 2;
    return lines;
}

/* Gives the threads of a block, and its lines in *taken. */
static int64_t
shape_large(const cg_program *program, const cg_reduction *transform, cg_variant *variant,
            int64_t *taken)
{
    const int64_t n = points_of(transform);
    const cg_traffic traffic = cg_traffic_of(program, variant);
    const int team = cg_radices_of((int)n).team;
    const int64_t lines = *taken = lines_of_a_block(transform, team);

    variant->template = CG_TEMPLATE_FOURIER_LARGE;
    variant->lanes = transform->route == CG_FOURIER_FROM_REAL ? 2 : 1;
    variant->chunks = CG_FOURIER_HELD;
    while (variant->chunks > 1 &&
           (variant->chunks * variant->lanes * traffic.load_bytes > LOADED_BYTES ||
            variant->chunks * variant->lanes * program->work > CG_MOST_INLINED_WORK))
        variant->chunks /= 2;
    variant->transform.points = (uint16_t)n;
    variant->transform.route = (uint8_t)transform->route;
    variant->transform.lines = (uint16_t)lines;
    return cg_ceil_div(team * lines, 32) * 32;
}

/* Likewise. */
static int64_t
shape_short(const cg_device *device, int64_t n, int64_t lines, cg_variant *variant, int64_t *taken)
{
    const int64_t enough = (int64_t)device->processors * BLOCKS_TO_A_PROCESSOR;
    int64_t rest;

    /* Few lines to a block end soonest, but a block should fill two warps. */
    *taken = 1;
    while (*taken < lines && 2 * n * *taken <= CG_LONGEST_FOURIER &&
           (n * *taken < 64 || lines / *taken > enough))
        *taken *= 2;
    variant->template = CG_TEMPLATE_FOURIER_SHORT;
    variant->chunks = n * *taken > CG_THREADS ? CG_LONGEST_FOURIER / CG_THREADS : 1;
    variant->transform.points = (uint16_t)find_radices(n, &rest);
    /* The host pays for each thread that meets a barrier. */
    return cg_min(device->is_host ? 32 : CG_THREADS, cg_ceil_div(n * *taken, 32) * 32);
}

cg_status
cg_prepare_fourier(cg_launch *launch, cg_program *program, const cg_reduction *transform, int out)
{
    const int64_t n = transform->length, lines = cg_shape_size(program->ndim, program->shape) / n;
    const int64_t whole = transform->route == CG_FOURIER_TWISTED ? n * transform->folds : n;
    cg_variant variant = {.lanes = 1, .own = cg_reducer_recipe_of(transform)};
    int64_t taken;

    cg_settle_axes(program, 0, false, &variant);
    variant.wide = cg_is_wide(program);

    const int64_t threads = transform->route == CG_FOURIER_SHORT
                                ? shape_short(launch->device, n, lines, &variant, &taken)
                                : shape_large(program, transform, &variant, &taken);
    cg_fourier_plan plan = {
        .lines = lines,
        .length = cg_divisor_of(n, variant.wide),
        .columns = cg_divisor_of(transform->run, variant.wide),
        .shift = cg_ceil_log2(taken),
        .folds = transform->folds,
        .factors = {factors_of(transform)},
        .step = M_PI / (double)(2 * whole),
    };
    const cg_grid grid = {(uint32_t)cg_ceil_div(lines, taken), (uint32_t)threads};

    for (int r = 0, chained = 0; r < program->reduction_count; r++)
        if (cg_is_chainable(program->reductions[r]))
            plan.factors[chained++] = factors_of(program->reductions[r]);
    if (!cg_is_chainable(transform))
        cg_point_at(launch, offsetof(cg_fourier_plan, out), out);
    return cg_pack(launch, program, &variant, grid, &plan, sizeof plan);
}
