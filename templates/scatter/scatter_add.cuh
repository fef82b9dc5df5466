/* Atomic addition to an element of the target, in global or in shared memory. */
#define CG_IS_FLOATING (CG_TARGET_KIND == 'f' || CG_TARGET_KIND == 'c')

#if !CG_IS_FLOATING
typedef cg_word cg_part;
#define cg_add_shared(at, x) CG_PASTE(cg_atomic_add_u, CG_PART_BITS)(at, x)
#define cg_add_global cg_add_shared
#else
typedef CG_PASTE(cg_f, CG_PART_BITS) cg_part;
#define cg_add_shared(at, x) CG_PASTE(cg_atomic_add_f, CG_PART_BITS)(at, x)

CG_FN void
cg_add_global(cg_part *at, cg_part x)
{
    /* The GPU's own float32 addition flushes subnormals, which shows only for so small an `x`. */
    if (CG_PART_BITS == 32 && x > -1e-30f && x < 1e-30f) {
        CG_EXCHANGE(cg_part, at, old, old + x)
    } else {
        cg_add_shared(at, x);
    }
}
#endif

enum { CG_PARTS = sizeof(cg_target) / sizeof(cg_part) };

typedef union cg_parts {
    cg_target whole;
    cg_part part[CG_PARTS];
} cg_parts;

#if CG_MODE == CG_SCATTER_ADD

CG_FN void
cg_deliver(const cg_params *p, void *bins, cg_i64 slot, cg_item item)
{
    const cg_parts x = {item};

    CG_EACH(k, CG_PARTS)
        cg_add_global((cg_part *)p->plan.target + slot * CG_PARTS + k, x.part[k]);
}

#else

#if CG_MODE == CG_SCATTER_COUNT
typedef cg_u32 cg_bin;
typedef cg_u32 cg_bin_word;
#else
typedef cg_part cg_bin;
typedef cg_word cg_bin_word;
#endif

/* For floats this is -0.0, the one number whose addition changes nothing. */
#define CG_EMPTY_BIN ((cg_bin_word)CG_IS_FLOATING << (8 * sizeof(cg_bin) - 1))

typedef union cg_bin_bits {
    cg_bin_word word;
    cg_bin value;
} cg_bin_bits;

CG_FN void
cg_deliver(const cg_params *p, void *bins, cg_i64 slot, cg_item item)
{
    const cg_u32 shift = (cg_u32)p->plan.shift;
    cg_bin *own = (cg_bin *)bins + (cg_thread() & ((1u << shift) - 1));

#if CG_MODE == CG_SCATTER_COUNT
    cg_atomic_add_u32(own + ((cg_u32)slot << shift), 1);
#else
    const cg_parts x = {item};

    CG_EACH(k, CG_PARTS)
        cg_add_shared(own + (((cg_u32)slot * CG_PARTS + k) << shift), x.part[k]);
#endif
}

CG_FN void
cg_clear_bins(const cg_scatter_plan *plan, cg_bin *bins)
{
    const cg_bin_bits empty = {CG_EMPTY_BIN};

    CG_NO_UNROLL
    for (cg_u32 i = cg_thread(); i < (cg_u32)plan->slots * CG_PARTS << plan->shift; i += CG_THREADS)
        bins[i] = empty.value;
    cg_barrier();
}

CG_FN void
cg_flush_bins(const cg_scatter_plan *plan, const cg_bin *bins)
{
    const cg_u32 copies = 1u << plan->shift;

    cg_barrier();
    CG_NO_UNROLL
    for (cg_u32 i = cg_thread(); i < (cg_u32)plan->slots * CG_PARTS; i += CG_THREADS) {
        cg_bin_bits total = {CG_EMPTY_BIN};

        /* Each thread starts at another copy, and so in another bank. */
        CG_NO_UNROLL
        for (cg_u32 copy = 0; copy < copies; copy++)
            total.value += bins[i * copies + ((copy + i) & (copies - 1))];
        if (total.word != CG_EMPTY_BIN)
            cg_add_global((cg_part *)plan->target + i, (cg_part)total.value);
    }
}

#endif
