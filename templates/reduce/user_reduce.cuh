/* The words in which the functions of a ReductionKernel are written, beyond those of
 * templates/map/user_map.cuh. Each has the plan as `cg_plan`; `_i` is the index of an output, and
 * `_J` that of an element among those which it reduces. */
#ifndef CG_TEMPLATES_REDUCE_USER_REDUCE_CUH
#define CG_TEMPLATES_REDUCE_USER_REDUCE_CUH

/* Stands before an expression in brackets. It takes no arguments, as a #line may not be among them.
 */
#ifdef __CUDACC__
#define CG_USER_VALUE _type_reduce
#else
#define CG_USER_VALUE (_type_reduce)
#endif

#define CG_USER_SIZES                                   \
    const cg_i64 cg_size_of__out_ind = CG_USER_OUTPUTS; \
    const cg_i64 cg_size_of__in_ind = CG_USER_OUTPUTS * CG_USER_LENGTH;

#define CG_USER_LOCATE                           \
    const cg_i64 _j = _i + _J * CG_USER_OUTPUTS; \
    cg_index cg_at[CG_NDIM];                     \
    cg_user_locate(cg_plan, (cg_index)(CG_USER_COLUMNS ? _j : _i * CG_USER_LENGTH + _J), cg_at);

#define CG_USER_ELEMENT(k, dtype, name) \
    const cg_seen_##dtype name = cg_load_##dtype(cg_user_element(cg_plan, k, cg_at));

#define CG_USER_RESULT(k, dtype, name)                                                         \
    cg_stored_##dtype *const cg_out_##k = (cg_stored_##dtype *)cg_plan->args[k].words[0] + _i; \
    cg_seen_##dtype name = cg_load_##dtype(cg_out_##k);

#endif
