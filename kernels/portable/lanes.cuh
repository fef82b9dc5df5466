/* Several elements to a thread. Follows kernels/portable/portable.cuh. */
#ifndef CG_KERNELS_PORTABLE_LANES_CUH
#define CG_KERNELS_PORTABLE_LANES_CUH

#define CG_EACH(index, count) \
    CG_UNROLL                 \
    for (int index = 0; index < (count); index++)

/* Aligned so that copying one is a 16-byte access, or as near to that as its size allows. */
#define CG_VECTOR(name, type, lanes)                                                       \
    typedef struct CG_ALIGNED((lanes) * sizeof(type) < 16 ? (lanes) * sizeof(type) : 16) { \
        type lane[lanes];                                                                  \
    } name;

#endif
