/* The few words in which NVRTC's C++ and the host's C11 differ. Device code uses only these, and
 * includes no system header. */
#ifndef CG_KERNELS_PORTABLE_PORTABLE_CUH
#define CG_KERNELS_PORTABLE_PORTABLE_CUH

#ifdef __CUDACC__
#define CG_ALIGNED(bytes) __align__(bytes)
#else
#define CG_ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif

typedef unsigned char cg_b8; /* A bool: 0 or 1 in a register, any byte in memory. */
typedef signed char cg_i8;
typedef short cg_i16;
typedef int cg_i32;
typedef long long cg_i64;
typedef unsigned char cg_u8;
typedef unsigned short cg_u16;
typedef unsigned int cg_u32;
typedef unsigned long long cg_u64;
typedef unsigned short cg_f16; /* Halves are held as their bits. */
typedef unsigned short cg_bf16;
typedef float cg_f32;
typedef double cg_f64;
typedef struct CG_ALIGNED(8) cg_c64 {
    float re, im;
} cg_c64;
typedef struct CG_ALIGNED(16) cg_c128 {
    double re, im;
} cg_c128;

#define CG_WARP 32
#define CG_PASTE_(a, b) a##b
#define CG_PASTE(a, b) CG_PASTE_(a, b)

/* Both files below define:
 *
 *   CG_FN, CG_COLD_FN            start a function that is inlined, or kept out of line
 *   CG_KERNEL(name, type, most)  starts the kernel, whose body sees `const type *p`; blocks have
 *                                at most `most` threads. One kernel to a source.
 *   CG_SHARED                    starts a variable that a block shares, inside a function
 *   CG_UNROLL, CG_NO_UNROLL      stand before a loop
 *   CG_UNROLL_BY(count)          likewise, to unroll it in part
 *   cg_thread(), cg_threads(), cg_block(), cg_blocks()      as cg_u32
 *   cg_barrier()                 every thread of the block must reach it
 *   cg_warp_barrier()            likewise for the warp; unlike a shuffle, it orders memory accesses
 *   cg_shuffle(word, lane), cg_shuffle_down(word, by), cg_shuffle_up(word, by), cg_ballot(flag)
 *                                on cg_u32; every thread of the warp must reach them
 *   cg_prefetch(at)              starts to bring global memory into the cache
 *   cg_forget(number)            makes the compiler compute again what follows from an int
 *   cg_fence()                   orders this thread's memory accesses for the whole device
 *   cg_atomic_add_u32(at, x)     returns the old value
 *   cg_mulhi_u32(a, b), cg_mulhi_u64(a, b)
 *   cg_copy_bytes(to, from, bytes)                          memcpy */
#ifdef __CUDACC__
#include "kernels/portable/cuda.cuh"
#else
#include "kernels/portable/cpu.cuh"
#endif

#endif
