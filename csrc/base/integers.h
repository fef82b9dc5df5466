/* Small integer helpers. */
#ifndef CG_BASE_INTEGERS_H
#define CG_BASE_INTEGERS_H

#include <stdbool.h>
#include <stdint.h>

static inline int64_t
cg_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t
cg_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t
cg_clamp(int64_t a, int64_t low, int64_t high)
{
    return cg_max(low, cg_min(a, high));
}

static inline int64_t
cg_magnitude(int64_t a)
{
    return a < 0 ? -a : a;
}

/* For a >= 0 and b > 0. */
static inline int64_t
cg_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* The least n with 2^n >= a. */
static inline int
cg_ceil_log2(int64_t a)
{
    return a <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)a - 1);
}

static inline bool
cg_is_power_of_two(int64_t n)
{
    return (n & (n - 1)) == 0;
}

#endif
