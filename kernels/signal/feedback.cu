/* y[i] += sum(gains[k] * y[i - lags[k]]) in place, for denominators too long for recursive.cu. A
 * block takes a line, and as many samples at once as the shortest lag allows. */
#include "kernels/signal/number.cuh"

typedef struct cg_params {
    const cg_i64 *lags; /* Rising. */
    const cg_number *gains;
    cg_number *y;
    cg_i64 length, taps;
} cg_params;

CG_KERNEL(cg_feed_back, cg_params, 256)
{
    cg_number *y = p->y + cg_block() * p->length;
    const cg_i64 stride = p->lags[0];

    for (cg_i64 start = stride; start < p->length; start += stride) {
        for (cg_i64 i = start + cg_thread(); i < start + stride && i < p->length;
             i += cg_threads()) {
            cg_number sum = y[i];

            for (cg_i64 k = 0; k < p->taps && p->lags[k] <= i; k++)
                sum = cg_add_product(sum, p->gains[k], y[i - p->lags[k]]);
            y[i] = sum;
        }
        cg_barrier();
    }
}
