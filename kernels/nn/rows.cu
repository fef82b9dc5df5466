/* Softmax, layer norm and their kin, on dense rows that fit in a team's registers, so that each is
 * read once. The plan is made in cgpuarray/nn/_rows.py, which defines:
 *   CG_JOB                 one of the jobs below
 *   CG_TEAM, CG_BLOCK      the threads of a row and of a block, both powers of two
 *   CG_CHUNKS, CG_LANES    a thread holds CG_CHUNKS vectors of CG_LANES elements
 *   CG_PARAMETER           the suffix of the weight's and the bias's type */
#include "kernels/nn/element.cuh"

#define CG_SOFTMAX 0
#define CG_LOG_SOFTMAX 1
#define CG_LAYER_NORM 2
#define CG_RMS_NORM 3
#define CG_GRADIENT 4 /* Added to a job: the gradient for its input. */

typedef CG_PASTE(cg_, CG_PARAMETER) cg_parameter;
CG_VECTOR(cg_vector, cg_stored, CG_LANES)
CG_VECTOR(cg_reals, cg_real, CG_LANES)
CG_VECTOR(cg_parameters, cg_parameter, CG_LANES)

typedef struct cg_params {
    const cg_stored *x; /* For the gradient of a softmax, its result. */
    const cg_stored *grad;
    const cg_parameter *weight, *bias; /* Either may be null. */
    cg_stored *out;
    cg_real *sums; /* For a norm's gradient: each team's share of the weight's, then the bias's. */
    cg_i64 rows, length;
    cg_i64 ahead; /* How many rows ahead to prefetch, or 0. */
    cg_f64 eps;
} cg_params;

typedef union cg_real_words {
    cg_real real;
    cg_u32 words[sizeof(cg_real) / 4];
} cg_real_words;

/* A NaN may get lost in the maximum: it reaches the result through the sum. */
CG_FN cg_real
cg_join(cg_real a, cg_real b, bool maximum)
{
    return maximum ? CG_MATH(fmax)(a, b) : a + b;
}

CG_FN cg_real
cg_across_lanes(cg_real value, int lanes, bool maximum)
{
    CG_UNROLL
    for (int by = 1; by < lanes; by *= 2) {
        cg_real_words other = {value};

        CG_EACH(word, (int)sizeof(cg_real) / 4)
            other.words[word] = cg_shuffle(other.words[word], cg_thread() % CG_WARP ^ by);
        value = cg_join(value, other.real, maximum);
    }
    return value;
}

/* Gives every thread its team's sums or maxima of one or two `values`. Each `turn` has its own
 * shared memory, which saves a barrier between two of them. */
CG_FN void
cg_share_out(cg_real *values, int how_many, int turn, bool maximum)
{
    CG_SHARED cg_real warps[3][2][CG_BLOCK / CG_WARP];
    const int count = (CG_TEAM + CG_WARP - 1) / CG_WARP;

    CG_EACH(i, how_many)
        values[i] = cg_across_lanes(values[i], CG_TEAM < CG_WARP ? CG_TEAM : CG_WARP, maximum);
    if (count == 1)
        return;
    if (cg_thread() % CG_WARP == 0)
        CG_EACH(i, how_many)
            warps[turn][i][cg_thread() / CG_WARP] = values[i];
    cg_barrier();
    CG_EACH(i, how_many)
        values[i] = cg_across_lanes(
            warps[turn][i][cg_thread() / CG_TEAM * count + cg_thread() % count], count, maximum);
}

CG_FN cg_real
cg_across_team(cg_real value, int turn, bool maximum)
{
    cg_share_out(&value, 1, turn, maximum);
    return value;
}

/* The hardware's exponential is off by a few float32 roundings, which no half can show. */
CG_FN cg_real
cg_exponential(cg_real x)
{
#ifdef __CUDACC__
    if (sizeof(cg_stored) == 2)
        return __expf((cg_f32)x);
#endif
    return CG_MATH(exp)(x);
}

#define CG_AT(chunk) (((chunk)*CG_TEAM + (int)(cg_thread() % CG_TEAM)) * CG_LANES)
#define CG_EACH_CHUNK(length) \
    CG_EACH(chunk, CG_CHUNKS) \
        if (CG_AT(chunk) < (length))
#define CG_EACH_ITEM(length) \
    CG_EACH_CHUNK(length)    \
        CG_EACH(lane, CG_LANES)
#define CG_X x[chunk][lane]
#define CG_G g[chunk][lane]

typedef cg_real cg_share[CG_CHUNKS][CG_LANES];

CG_FN void
cg_load_row(cg_share x, const cg_stored *row, int length)
{
    cg_vector loaded[CG_CHUNKS];

    /* Chunks past the end repeat the row's start, so that no branch lies between the loads. */
    CG_EACH(chunk, CG_CHUNKS)
        loaded[chunk] = *(const cg_vector *)(row + (CG_AT(chunk) < length ? CG_AT(chunk) : 0));
    CG_EACH(chunk, CG_CHUNKS)
        CG_EACH(lane, CG_LANES)
            CG_X = cg_widen(loaded[chunk].lane[lane]);
}

/* A block that fills its multiprocessor leaves the memory idle while it computes, unless the row
 * that will take its place is on its way to the cache. */
CG_FN void
cg_prefetch_row(const cg_stored *row, int length)
{
#ifdef __CUDACC__
    const int at = (int)(cg_thread() % CG_TEAM) * (128 / (int)sizeof(cg_stored));

    if (at < length)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(row + at));
#endif
}

/* x = x * weight + bias, for one chunk. */
CG_FN void
cg_affine(cg_real *x, const cg_parameter *weight, const cg_parameter *bias, int at)
{
    if (weight && bias) {
        const cg_parameters scale = *(const cg_parameters *)(weight + at);
        const cg_parameters shift = *(const cg_parameters *)(bias + at);

        CG_EACH(lane, CG_LANES)
            x[lane] =
                cg_multiply_add(x[lane], CG_CONVERT(CG_WORKING, CG_PARAMETER, scale.lane[lane]),
                                CG_CONVERT(CG_WORKING, CG_PARAMETER, shift.lane[lane]));
    } else if (weight) {
        const cg_parameters loaded = *(const cg_parameters *)(weight + at);

        CG_EACH(lane, CG_LANES)
            x[lane] *= CG_CONVERT(CG_WORKING, CG_PARAMETER, loaded.lane[lane]);
    } else if (bias) {
        const cg_parameters loaded = *(const cg_parameters *)(bias + at);

        CG_EACH(lane, CG_LANES)
            x[lane] += CG_CONVERT(CG_WORKING, CG_PARAMETER, loaded.lane[lane]);
    }
}

CG_FN void
cg_softmax(cg_share x, int length)
{
    cg_real most = x[0][0], sum = 0;

    CG_EACH(chunk, CG_CHUNKS)
        CG_EACH(lane, CG_LANES)
            most = cg_join(most, CG_X, true);
    most = cg_across_team(most, 0, true);
    CG_EACH_ITEM(length) {
        const cg_real shifted = CG_X - most, power = cg_exponential(shifted);

        CG_X = CG_JOB == CG_SOFTMAX ? power : shifted;
        sum += power;
    }
    sum = cg_across_team(sum, 1, false);

    const cg_real by = CG_JOB == CG_SOFTMAX ? 1 / sum : CG_MATH(log)(sum);
    CG_EACH(chunk, CG_CHUNKS)
        CG_EACH(lane, CG_LANES)
            CG_X = CG_JOB == CG_SOFTMAX ? CG_X * by : CG_X - by;
}

CG_FN void
cg_softmax_gradient(cg_share x, cg_share g, int length)
{
    const bool plain = CG_JOB == CG_SOFTMAX + CG_GRADIENT;
    cg_real sum = 0;

    CG_EACH_ITEM(length)
        sum = plain ? cg_multiply_add(CG_G, CG_X, sum) : sum + CG_G;
    sum = cg_across_team(sum, 0, false);
    CG_EACH_ITEM(length)
        CG_X = plain ? CG_X * (CG_G - sum) : CG_G - cg_exponential(CG_X) * sum;
}

/* Rounding leaves a mean some bits off, which is all of the spread of a row that is nearly
 * constant. So the centred row is centred again, unless the sum of so many equal halves is exact.
 */
#define CG_SPARE_BITS_bf16 16
#define CG_SPARE_BITS_f16 13
#define CG_SPARE_BITS_f32 0
#define CG_SPARE_BITS_f64 0
#define CG_CENTRES_TWICE                      \
    (CG_JOB % CG_GRADIENT == CG_LAYER_NORM && \
     (CG_TEAM * CG_CHUNKS * CG_LANES) > 1 << CG_PASTE(CG_SPARE_BITS_, CG_STORED))

/* Centres (for layer norm) and scales the row, and returns the scale. */
CG_FN cg_real
cg_normalize(const cg_params *p, cg_share x, int length)
{
    cg_real mean = 0, sums[2] = {0, 0};

    if (CG_JOB % CG_GRADIENT == CG_LAYER_NORM) {
        CG_EACH_ITEM(length)
            mean += CG_X;
        mean = cg_across_team(mean, 0, false) / (cg_real)length;
    }
    CG_EACH_ITEM(length) {
        CG_X -= mean;
        sums[0] = cg_multiply_add(CG_X, CG_X, sums[0]);
        sums[1] += CG_X;
    }
    cg_share_out(sums, CG_CENTRES_TWICE ? 2 : 1, 1, false);

    const cg_real drift = CG_CENTRES_TWICE ? sums[1] / (cg_real)length : 0;
    const cg_real variance = sums[0] / (cg_real)length - drift * drift;
    const cg_real scale = 1 / CG_MATH(sqrt)((variance < 0 ? 0 : variance) + (cg_real)p->eps);
    CG_EACH(chunk, CG_CHUNKS)
        CG_EACH(lane, CG_LANES)
            CG_X = (CG_X - drift) * scale;
    return scale;
}

CG_FN void
cg_norm_gradient(const cg_params *p, cg_share x, cg_share g, int length, cg_real scale)
{
    const bool centres = CG_JOB == CG_LAYER_NORM + CG_GRADIENT;
    cg_real sums[2] = {0, 0};

    CG_EACH_CHUNK(length)
        cg_affine(g[chunk], p->weight, 0, CG_AT(chunk));
    CG_EACH_ITEM(length) {
        sums[0] = cg_multiply_add(CG_G, CG_X, sums[0]);
        sums[1] += CG_G;
    }
    cg_share_out(sums, centres ? 2 : 1, 2, false);

    const cg_real along = sums[0] / (cg_real)length, mean = centres ? sums[1] / (cg_real)length : 0;
    CG_EACH_ITEM(length)
        CG_X = (CG_G - mean - CG_X * along) * scale;
}

#define CG_IS_NORM (CG_JOB % CG_GRADIENT >= CG_LAYER_NORM)
#define CG_SUMS \
    (CG_JOB < CG_GRADIENT || !CG_IS_NORM ? 0 : CG_JOB % CG_GRADIENT == CG_RMS_NORM ? 1 : 2)

CG_FN void
cg_do_row(const cg_params *p, cg_i64 row, cg_share *sums)
{
    const int length = (int)p->length;

    /* A team past the last row repeats it, because its threads must reach the barriers. */
    const cg_i64 start = (row < p->rows ? row : p->rows - 1) * length;
    cg_share x, g;

    cg_load_row(x, p->x + start, length);
    if (CG_JOB >= CG_GRADIENT)
        cg_load_row(g, p->grad + start, length);
    if ((CG_TEAM == CG_BLOCK || CG_SUMS > 0) && p->ahead > 0 && row + p->ahead < p->rows) {
        cg_prefetch_row(p->x + start + p->ahead * length, length);
        if (CG_SUMS > 0)
            cg_prefetch_row(p->grad + start + p->ahead * length, length);
    }
    if (CG_IS_NORM) {
        const cg_real scale = cg_normalize(p, x, length);

        if (CG_SUMS > 0 && row < p->rows)
            CG_EACH_ITEM(length) {
                sums[0][chunk][lane] = cg_multiply_add(CG_G, CG_X, sums[0][chunk][lane]);
                sums[1][chunk][lane] += CG_G;
            }
        if (CG_JOB >= CG_GRADIENT)
            cg_norm_gradient(p, x, g, length, scale);
    } else if (CG_JOB >= CG_GRADIENT) {
        cg_softmax_gradient(x, g, length);
    } else {
        cg_softmax(x, length);
    }
    if (row >= p->rows)
        return;
    CG_EACH_CHUNK(length) {
        cg_vector result;

        if (CG_IS_NORM && CG_JOB < CG_GRADIENT)
            cg_affine(x[chunk], p->weight, p->bias, CG_AT(chunk));
        CG_EACH(lane, CG_LANES)
            result.lane[lane] = cg_narrow(CG_X);
        *(cg_vector *)(p->out + start + CG_AT(chunk)) = result;
    }
}

/* A team takes one row; for a norm's gradient, many, over which it sums those of the parameters. */
CG_KERNEL(cg_rows, cg_params, CG_BLOCK)
{
    const cg_i64 teams = (cg_i64)cg_blocks() * (CG_BLOCK / CG_TEAM);
    const cg_i64 first = (cg_i64)cg_block() * (CG_BLOCK / CG_TEAM), team = cg_thread() / CG_TEAM;
    cg_share sums[2] = {{{0}}};
    cg_i64 row = first;

    CG_NO_UNROLL
    do
        cg_do_row(p, row + team, sums);
    while (CG_SUMS > 0 && (row += teams) < p->rows);
    CG_EACH(which, CG_SUMS)
        CG_EACH_CHUNK(p->length) {
            cg_reals share;

            CG_EACH(lane, CG_LANES)
                share.lane[lane] = sums[which][chunk][lane];
            *(cg_reals *)(p->sums + ((first + team) * CG_SUMS + which) * p->length + CG_AT(chunk)) =
                share;
        }
}
