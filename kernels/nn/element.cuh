/* The element type of a network kernel. The host defines CG_STORED and CG_WORKING, which are
 * suffixes such as bf16 and f32. */
#include "kernels/portable/portable.cuh"

#include "kernels/portable/lanes.cuh"
#include "kernels/scalar/approximation.cuh"
#include "kernels/scalar/common.cuh"
#include "kernels/scalar/convert_half.cuh"

typedef CG_PASTE(cg_, CG_STORED) cg_stored;
typedef CG_PASTE(cg_, CG_WORKING) cg_real;

#define cg_f32_from_f32(x) (x)
#define cg_f64_from_f64(x) (x)
#define CG_CONVERT(to, from, x) CG_PASTE(CG_PASTE(cg_, to), CG_PASTE(_from_, from))(x)
#define cg_widen(x) CG_CONVERT(CG_WORKING, CG_STORED, x)
#define cg_narrow(x) CG_CONVERT(CG_STORED, CG_WORKING, x)

#define CG_LIBM_f32(name) CG_BUILTIN(name##f)
#define CG_LIBM_f64(name) CG_BUILTIN(name)
#define CG_MATH(name) CG_PASTE(CG_LIBM_, CG_WORKING)(name)
#define cg_multiply_add(a, b, c) CG_PASTE(cg_multiply_add_, CG_WORKING)(a, b, c)
