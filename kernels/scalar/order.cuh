/* Comparisons and extremes of bools, integers and floats. */

CG_RELATION(equal)
{
    return x == y;
}

CG_RELATION(not_equal)
{
    return x != y;
}

CG_RELATION(less)
{
    return x < y;
}

CG_RELATION(less_equal)
{
    return x <= y;
}

CG_RELATION(greater)
{
    return x > y;
}

CG_RELATION(greater_equal)
{
    return x >= y;
}

#if CG_NUM_KIND == 'f'
CG_TEST(isnan)
{
    return x != x;
}

CG_TEST(isinf)
{
    return CG_IS_INFINITE(x);
}

CG_TEST(isfinite)
{
    return CG_IS_FINITE(x);
}
#else
CG_TEST(isnan)
{
    (void)x;
    return 0;
}

CG_TEST(isinf)
{
    return CG_OWN(isnan)(x);
}

CG_TEST(isfinite)
{
    return !CG_OWN(isnan)(x);
}
#endif

/* Reductions fold extremes in any order, so a tie of zeros must not depend on which comes first:
 * +0 counts as greater than -0, as it does in the GPU's instructions. `keep` is when a NaN makes
 * `x` the result, and `merge` combines the bits of a tie. */
#if CG_NUM_KIND != 'f'
#define CG_EXTREME(name, instruction, beats, merge, keep) \
    CG_BINARY(name)                                       \
    {                                                     \
        return x beats y ? x : y;                         \
    }
#elif CG_NUM_BITS == 32 && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define CG_EXTREME(name, instruction, beats, merge, keep)                \
    CG_BINARY(name)                                                      \
    {                                                                    \
        CG_NUM result;                                                   \
        asm(instruction " %0, %1, %2;" : "=f"(result) : "f"(x), "f"(y)); \
        return result;                                                   \
    }
#elif !defined(__CUDACC__)
/* The host has an instruction for the usual case, so the only branch is one that it predicts. */
#define CG_EXTREME(name, instruction, beats, merge, keep)                               \
    CG_BINARY(name)                                                                     \
    {                                                                                   \
        if (__builtin_expect(__builtin_islessgreater(x, y), 1))                         \
            return x beats y ? x : y;                                                   \
        return x == y ? CG_OF_BITS(CG_BITS_OF(x) merge CG_BITS_OF(y)) : (keep) ? x : y; \
    }
#else
#define CG_EXTREME(name, instruction, beats, merge, keep)                       \
    CG_BINARY(name)                                                             \
    {                                                                           \
        const CG_NUM winner = ((x beats y) | (keep)) ? x : y;                   \
        return x == y ? CG_OF_BITS(CG_BITS_OF(x) merge CG_BITS_OF(y)) : winner; \
    }
#endif

CG_EXTREME(maximum, "max.NaN.f32", >, &, x != x)
CG_EXTREME(minimum, "min.NaN.f32", <, |, x != x)
CG_EXTREME(fmax, "max.f32", >, &, y != y)
CG_EXTREME(fmin, "min.f32", <, |, y != y)
#undef CG_EXTREME

CG_FN CG_NUM
CG_OWN(clip)(CG_NUM x, CG_NUM low, CG_NUM high)
{
    return CG_OWN(minimum)(CG_OWN(maximum)(x, low), high);
}
