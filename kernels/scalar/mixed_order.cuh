/* Exact comparisons of int64 with uint64, which no one dtype holds. */
#ifndef CG_KERNELS_SCALAR_MIXED_ORDER_CUH
#define CG_KERNELS_SCALAR_MIXED_ORDER_CUH

#define CG_MIXED(name, relation)                            \
    CG_FN cg_b8 cg_##name##_i64_u64(cg_i64 x, cg_u64 y)     \
    {                                                       \
        return x < 0 ? 0 relation 1 : (cg_u64)x relation y; \
    }                                                       \
    CG_FN cg_b8 cg_##name##_u64_i64(cg_u64 x, cg_i64 y)     \
    {                                                       \
        return y < 0 ? 1 relation 0 : x relation(cg_u64) y; \
    }

CG_MIXED(equal, ==)
CG_MIXED(not_equal, !=)
CG_MIXED(less, <)
CG_MIXED(less_equal, <=)
CG_MIXED(greater, >)
CG_MIXED(greater_equal, >=)
#undef CG_MIXED

#endif
