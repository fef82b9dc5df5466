/* Bisects a sorted array for each wanted value. CG_PAIRS says that elements are complex. */
#include "kernels/sort/key.cuh"

enum { ITEMS = CG_SEARCH_ITEMS };

#if CG_PAIRS

/* NumPy puts the numbers first, then those with NaN in the imaginary part, the real part, both. */
typedef struct full_key {
    int nans;
    cg_key re, im;
} full_key;

CG_FN full_key
key_at(const cg_search_plan *p, const void *data, cg_i64 at)
{
    full_key key;

    key.re = cg_key_of(&p->order, ((const cg_bits *)data)[2 * at]);
    key.im = cg_key_of(&p->order, ((const cg_bits *)data)[2 * at + 1]);
    key.nans = 2 * (key.re == CG_LAST_KEY) + (key.im == CG_LAST_KEY);
    return key;
}

CG_FN bool
is_less(full_key a, full_key b)
{
    return a.nans != b.nans ? a.nans < b.nans : a.re != b.re ? a.re < b.re : a.im < b.im;
}

#else

typedef cg_key full_key;
#define key_at(p, data, at) cg_key_of(&(p)->order, ((const cg_bits *)(data))[at])
#define is_less(a, b) ((a) < (b))

#endif

CG_KERNEL(cg_search, cg_search_plan, CG_SEARCH_THREADS)
{
    const cg_i64 first = (cg_i64)cg_block() * CG_SEARCH_THREADS * ITEMS + cg_thread();
    full_key wanted[ITEMS];
    cg_i64 places[ITEMS];

    if (first >= p->count)
        return;
    CG_UNROLL
    for (int i = 0; i < ITEMS; i++) {
        const cg_i64 at = first + i * CG_SEARCH_THREADS;

        wanted[i] = key_at(p, p->wanted, at < p->count ? at : first);
        places[i] = 0;
    }

    /* The answer is one of `choices` places from places[i] on. All searches take the same steps. */
    CG_NO_UNROLL
    for (cg_i64 choices = p->length + 1; choices > 1; choices -= choices >> 1) {
        const cg_i64 half = choices >> 1;

        CG_UNROLL
        for (int i = 0; i < ITEMS; i++) {
            const full_key key = key_at(p, p->sorted, places[i] + half - 1);

            if (p->right ? !is_less(wanted[i], key) : is_less(key, wanted[i]))
                places[i] += half;
        }
    }
    CG_UNROLL
    for (int i = 0; i < ITEMS; i++)
        if (first + i * CG_SEARCH_THREADS < p->count)
            p->places[first + i * CG_SEARCH_THREADS] = places[i];
}
