/* A filter over any list of taps, on a dense array of CG_RANK dimensions. A thread makes CG_RUN
 * results that follow each other along the axis CG_ALONG, and so share their loads in the cache.
 *
 * The plan is made in cgpuarray/scipy/ndimage/_footprint_kernel.py, which also defines:
 *   CG_JOB          one of the jobs below
 *   CG_STACK        how many taps each entry of the table stands for. They too follow each other
 *                   along CG_ALONG, so that one load serves several results. Sums then have another
 *                   order than SciPy's.
 *   cg_weight       the type of the weights
 *   CG_NETWORK(X)   for CG_SORT, the pairs X(a, b) to put in order, among CG_TAPS
 *   CG_CHOSEN       for CG_SORT, the rank
 *   CG_RAISED       for extremes, 1 if the weights are added to the elements */
#include "kernels/filters/axis.cuh"
#include "kernels/filters/element.cuh"

#define CG_WEIGH 0     /* Leaves out the weights that are negligible. */
#define CG_WEIGH_ALL 1 /* Leaves out none. */
#define CG_LEAST 2
#define CG_GREATEST 3
#define CG_SORT 4   /* A rank, by a sorting network in registers. */
#define CG_BISECT 5 /* A rank among any number of taps, by counting. */

#define CG_BLOCK 256
#define CG_SPAN (CG_RUN + CG_STACK - 1)

typedef struct cg_axis {
    cg_divisor threads;
    cg_border border;
    cg_i64 low, high; /* Runs that start from low to below high have all their taps inside. */
} cg_axis;

typedef struct cg_params {
    const cg_in *x;
    const cg_index *table; /* The entries' offsets, their shifts, and their first weights. */
    const cg_weight *weights;
    cg_out *out;
    cg_i64 threads, taps, rank, weight_step; /* `taps` counts the entries. */
    cg_u64 constant;
    cg_i64 in_step, out_step, results; /* Along CG_ALONG. */
    cg_axis axes[CG_RANK];
} cg_params;

typedef struct cg_reader {
    const cg_params *p;
    const cg_in *own; /* The element at `position`, if no tap lies outside. */
    cg_index position[CG_RANK];
} cg_reader;

/* Loads what the run needs for one entry of the table. */
CG_FN void
cg_get(const cg_reader *r, bool at_border, int tap, cg_work *x)
{
    const cg_params *p = r->p;

    if (!at_border) {
        const cg_in *first = r->own + p->table[tap];
        CG_EACH(i, CG_SPAN)
            x[i] = cg_widen(first[i * (cg_index)p->in_step]);
        return;
    }

    const cg_index *shifts = p->table + p->taps + (cg_index)tap * CG_RANK;
    cg_index offset = 0;
    bool outside = false;
    CG_EACH(d, CG_RANK) {
        const cg_border *border = &p->axes[d].border;
        const cg_index i = d == CG_ALONG ? 0 : cg_inside(r->position[d] + shifts[d], border);

        outside |= i < 0;
        offset = offset * (cg_index)border->length + (i < 0 ? 0 : i);
    }
    CG_EACH(k, CG_SPAN) {
        const cg_index i =
            cg_inside(r->position[CG_ALONG] + k + shifts[CG_ALONG], &p->axes[CG_ALONG].border);
        const cg_work found = cg_widen(p->x[offset + (i < 0 ? 0 : i) * (cg_index)p->in_step]);

        x[k] = outside || i < 0 ? cg_unpack(p->constant) : found;
    }
}

#if CG_JOB <= CG_WEIGH_ALL

#if CG_STACK > 1 && CG_IS_FLOAT(CG_WORK)
#define CG_ADD_TERM CG_MULTIPLY_ADD
#else
#define CG_ADD_TERM(a, b, c) ((a) * (b) + (c))
#endif

CG_FN void
cg_make_run(const cg_reader *r, bool at_border, cg_work *results)
{
    const cg_params *p = r->p;

    CG_EACH(i, CG_RUN)
        results[i] = 0;
    CG_UNROLL_BY(CG_SPAN < 16 ? 16 / CG_SPAN : 1)
    for (int tap = 0; tap < (int)p->taps; tap++) {
        const cg_index first = CG_STACK > 1 ? p->table[p->taps * (CG_RANK + 1) + tap] : tap;
        cg_work x[CG_SPAN];

        cg_get(r, at_border, tap, x);
        CG_EACH(k, CG_STACK) {
            const cg_work weight = (cg_work)p->weights[first + k * (cg_index)p->weight_step];

            if (CG_JOB == CG_WEIGH_ALL || CG_BUILTIN(fabs)((cg_f64)weight) > 0x1p-52)
                CG_EACH(i, CG_RUN)
                    results[i] = CG_ADD_TERM(x[i + k], weight, results[i]);
        }
    }
}

#elif CG_JOB <= CG_GREATEST

/* SciPy raises the first tap in float64, and the others in the input's own type. */
CG_FN cg_work
cg_raised(cg_work x, cg_work height)
{
#if CG_IS_FLOAT(CG_IN)
    return (cg_in)x + (cg_in)height;
#else
    return (cg_in)((cg_u64)cg_i64_from_f64(x) + (cg_u64)cg_i64_from_f64(height));
#endif
}

CG_FN void
cg_make_run(const cg_reader *r, bool at_border, cg_work *results)
{
    cg_get(r, at_border, 0, results);
    if (CG_RAISED)
        CG_EACH(i, CG_RUN)
            results[i] += r->p->weights[0];
    CG_UNROLL_BY(16 / CG_RUN)
    for (int tap = 1; tap < (int)r->p->taps; tap++) {
        cg_work x[CG_RUN];

        cg_get(r, at_border, tap, x);
        CG_EACH(i, CG_RUN) {
            const cg_work y = CG_RAISED ? cg_raised(x[i], r->p->weights[tap]) : x[i];
            results[i] = CG_JOB == CG_LEAST ? cg_least(results[i], y) : cg_greatest(results[i], y);
        }
    }
}

#else

/* Ranks are found among unsigned keys in the order of their elements, with NaN last. The host
 * defines cg_key, as wide as cg_work. */
#define CG_SIGN ((cg_key)1 << (8 * sizeof(cg_key) - 1))

typedef union cg_bits {
    cg_work value;
    cg_key key;
} cg_bits;

CG_FN cg_key
cg_key_of(cg_work value)
{
    const cg_bits x = {value};

#if CG_IS_FLOAT(CG_WORK)
    return x.value != x.value ? ~(cg_key)0 : x.key & CG_SIGN ? ~x.key : x.key | CG_SIGN;
#else
    return (cg_work)-1 < 1 ? x.key ^ CG_SIGN : x.key;
#endif
}

CG_FN cg_work
cg_value_of(cg_key key)
{
    cg_bits x;

#if CG_IS_FLOAT(CG_WORK)
    x.key = key & CG_SIGN ? key ^ CG_SIGN : ~key;
#else
    x.key = (cg_work)-1 < 1 ? key ^ CG_SIGN : key;
#endif
    return x.value;
}

#if CG_JOB == CG_SORT

CG_FN void
cg_load_keys(const cg_reader *r, bool at_border, cg_key (*loaded)[CG_SPAN])
{
    CG_EACH(tap, CG_TAPS / CG_STACK) {
        cg_work x[CG_SPAN];

        cg_get(r, at_border, tap, x);
        CG_EACH(k, CG_SPAN)
            loaded[tap][k] = cg_key_of(x[k]);
    }
}

#define CG_ORDER(i, j)                         \
    {                                          \
        const cg_key a = keys[i], b = keys[j]; \
        keys[i] = a < b ? a : b;               \
        keys[j] = a < b ? b : a;               \
    }

/* A row keeps its place among the keys from one result to the next, so the compiler finds many
 * exchanges that they share. */
CG_FN void
cg_sort(const cg_reader *r, bool at_border, cg_work *results)
{
    enum { ENTRIES = CG_TAPS / CG_STACK };
    cg_key loaded[ENTRIES][CG_SPAN], keys[CG_TAPS];

    if (at_border)
        cg_load_keys(r, true, loaded);
    else
        cg_load_keys(r, false, loaded);
    CG_EACH(i, CG_RUN) {
        CG_EACH(k, CG_TAPS)
            keys[k] = loaded[k % ENTRIES][i + (k / ENTRIES + CG_STACK - i % CG_STACK) % CG_STACK];
        CG_NETWORK(CG_ORDER)
        results[i] = cg_value_of(keys[CG_CHOSEN]);
    }
}

#else

/* Each pass counts the keys up to the middle of the range, and narrows it to keys that occur. */
CG_FN void
cg_make_run(const cg_reader *r, bool at_border, cg_work *result)
{
    cg_key low = 0, high = ~(cg_key)0;

    CG_NO_UNROLL
    while (low < high) {
        const cg_key middle = low + (high - low) / 2;
        cg_key below = low, above = high;
        int count = 0;

        CG_UNROLL_BY(8)
        for (int tap = 0; tap < (int)r->p->taps; tap++) {
            cg_work x;

            cg_get(r, at_border, tap, &x);
            const cg_key key = cg_key_of(x);
            count += key <= middle;
            below = key <= middle && key > below ? key : below;
            above = key > middle && key < above ? key : above;
        }
        if (count > (int)r->p->rank)
            high = below;
        else
            low = above;
    }
    *result = cg_value_of(low);
}

#endif
#endif

CG_KERNEL(cg_filter_footprint, cg_params, CG_BLOCK)
{
    cg_index rest = (cg_index)cg_block() * CG_BLOCK + (cg_index)cg_thread();
    cg_index from = 0, to = 0;
    cg_work results[CG_RUN];
    cg_reader reader;
    bool at_border = false;

    if (rest >= (cg_index)p->threads)
        return;
    CG_EACH(k, CG_RANK) {
        const int d = CG_RANK - 1 - k;
        reader.position[d] = d > 0 ? cg_split(&rest, &p->axes[d].threads) : rest;
    }
    reader.position[CG_ALONG] *= CG_RUN;
    CG_EACH(d, CG_RANK) {
        const cg_index i = reader.position[d];

        at_border |= i < (cg_index)p->axes[d].low || i >= (cg_index)p->axes[d].high;
        from = (cg_index)((cg_u64)from * (cg_u64)p->axes[d].border.length + (cg_u64)i);
        to = to * (cg_index)(d == CG_ALONG ? p->results : p->axes[d].threads.length) + i;
    }
    reader.p = p;
    reader.own = p->x + from;
#if CG_JOB == CG_SORT
    cg_sort(&reader, at_border, results);
#else
    if (at_border)
        cg_make_run(&reader, true, results);
    else
        cg_make_run(&reader, false, results);
#endif
    CG_EACH(i, CG_RUN)
        if (reader.position[CG_ALONG] + i < (cg_index)p->results)
            p->out[to + i * (cg_index)p->out_step] = cg_narrow(results[i]);
}
