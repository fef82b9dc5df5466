/* Keeps the symmetric part of the planes of a half spectrum that are their own mirror image: those
 * of frequency zero and of the Nyquist frequency. NumPy's inverse sees only that part, and cuFFT's
 * is undefined if there is another. CG_COMPLEX is the type. */
#include "kernels/linalg/numerics.h"
#include "kernels/portable/portable.cuh"

CG_KERNEL(cg_mirror, cg_mirror_plan, CG_NUMERICS_THREADS)
{
    cg_i64 rest = (cg_i64)cg_block() * CG_NUMERICS_THREADS + cg_thread();
    cg_i64 here = 0, there = 0;
    CG_COMPLEX *data = (CG_COMPLEX *)p->data;

    if (rest >= p->count)
        return;
    CG_NO_UNROLL
    for (int d = (int)p->ndim - 1; d >= 0; d--) {
        const cg_mirror_axis *axis = &p->axes[d];
        const cg_i64 next = d > 0 ? rest / axis->length : 0, at = rest - next * axis->length;

        here += at * axis->stride;
        there += (axis->wraps && at > 0 ? axis->length - at : at) * axis->stride;
        rest = next;
    }
    if (here == there) {
        data[here].im = 0;
    } else if (here < there) {
        const CG_COMPLEX x = data[here], y = data[there];
        const CG_COMPLEX mean = {0.5f * x.re + 0.5f * y.re, 0.5f * x.im - 0.5f * y.im};
        const CG_COMPLEX image = {mean.re, -mean.im};

        data[here] = mean;
        data[there] = image;
    }
}
