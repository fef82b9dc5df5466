/* The words of kernels/portable/portable.cuh, for NVRTC. */
#ifndef CG_KERNELS_PORTABLE_CUDA_CUH
#define CG_KERNELS_PORTABLE_CUDA_CUH

#define CG_FN static __device__ __forceinline__
#define CG_COLD_FN static __device__ __noinline__
#define CG_SHARED __shared__
#define CG_UNROLL _Pragma("unroll")
#define CG_NO_UNROLL _Pragma("unroll 1")
#define CG_PRAGMA(text) _Pragma(#text)
#define CG_UNROLL_BY(count) CG_PRAGMA(unroll(count))

/* Without this, taking the parameter's address makes every thread copy it to local memory. */
#if __CUDA_ARCH__ >= 700
#define CG_IN_PLACE __grid_constant__
#else
#define CG_IN_PLACE
#endif

/* A kernel may be started before the one in front of it has ended (csrc/cuda/launch.c). So it waits
 * before its first access, and only then lets the next one start. The compiler could move a load
 * through `const __restrict__` above this wait, so no kernel has such a pointer. */
#if __CUDA_ARCH__ >= 900
#define CG_TAKE_TURN() \
    asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory")
#else
#define CG_TAKE_TURN()
#endif

#define CG_KERNEL(name, type, most)                                                        \
    CG_FN void cg_kernel_body(const type *p);                                              \
    extern "C" __global__ void __launch_bounds__(most) name(const CG_IN_PLACE type params) \
    {                                                                                      \
        CG_TAKE_TURN();                                                                    \
        cg_kernel_body(&params);                                                           \
    }                                                                                      \
    CG_FN void cg_kernel_body(const type *p)

#define cg_thread() ((cg_u32)threadIdx.x)
#define cg_threads() ((cg_u32)blockDim.x)
#define cg_block() ((cg_u32)blockIdx.x)
#define cg_blocks() ((cg_u32)gridDim.x)

#define CG_WHOLE_WARP 0xffffffffu
#define cg_barrier() __syncthreads()
#define cg_warp_barrier() __syncwarp()
#define cg_shuffle(word, lane) __shfl_sync(CG_WHOLE_WARP, (cg_u32)(word), (int)(lane))
#define cg_shuffle_down(word, by) __shfl_down_sync(CG_WHOLE_WARP, (cg_u32)(word), (cg_u32)(by))
#define cg_shuffle_up(word, by) __shfl_up_sync(CG_WHOLE_WARP, (cg_u32)(word), (cg_u32)(by))
#define cg_ballot(flag) __ballot_sync(CG_WHOLE_WARP, (flag) != 0)

#define cg_prefetch(at) asm volatile("prefetch.global.L2 [%0];" ::"l"(at))
#define cg_forget(number) asm volatile("" : "+r"(number))
#define cg_fence() __threadfence()
#define cg_atomic_add_u32(at, x) atomicAdd((cg_u32 *)(at), (cg_u32)(x))
#define cg_mulhi_u32(a, b) __umulhi(a, b)
#define cg_mulhi_u64(a, b) __umul64hi(a, b)
#define cg_copy_bytes(to, from, bytes) memcpy(to, from, bytes)

#endif
