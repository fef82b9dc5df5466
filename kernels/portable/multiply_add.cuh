/* a * b + c, rounded once on a GPU. The host may have no such instruction, and its library call is
 * slow, so it rounds twice. */
#ifndef CG_KERNELS_PORTABLE_MULTIPLY_ADD_CUH
#define CG_KERNELS_PORTABLE_MULTIPLY_ADD_CUH

#ifdef __CUDACC__
#define CG_MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define CG_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

#endif
