/* Runs one of NumPy's rejection samplers in parallel, and gives the very values that it would.
 *
 * Such a sampler makes *attempts*, each of which reads some *units* of the stream and yields a
 * value or none. Here an attempt is made at every *position*, and those are kept that the chain of
 * attempts from position 0 reaches. attempts_count.cu marks them, and attempts_write.cu stores
 * their values. A block takes a tile of positions.
 *
 * The includer defines CG_PCG64 as 1, or as 0 for MT19937; CG_UNIT_BITS; CG_STRIDE, the units from
 * one position to the next; CG_WARM_UP, which is 0 if every attempt takes one position; and
 * a macro that picks one of the files at the end. Each of those defines
 *
 *     cg_value
 *     bool cg_attempt(cg_cursor *, const cg_attempts_plan *, cg_value *)   whether there is a value
 *     void cg_store(const cg_attempts_plan *, cg_i64 index, cg_value) */
#ifndef CG_KERNELS_RANDOM_ATTEMPTS_CUH
#define CG_KERNELS_RANDOM_ATTEMPTS_CUH

#include "kernels/random/mt19937.cuh"
#if CG_PCG64
#include "kernels/scalar/random/pcg64.cuh"
#endif

enum {
    CG_THREADS = 256,
    CG_RUN = 8, /* The adjacent positions that one thread follows, and one mark describes. */
    CG_TILE = CG_THREADS * CG_RUN,
    /* Tiles overlap. Chains from different starts soon merge, so a tile finds the true one by
     * following any through the positions that it shares with the tile before. */
    CG_ADVANCE = CG_TILE - CG_WARM_UP,
    CG_LONGEST = 31, /* A longer attempt is left to the host. */
    CG_TILE_WORDS = (CG_TILE * CG_STRIDE + CG_LONGEST) * CG_UNIT_BITS / 64 + 2,
};

/* One layer of a ziggurat. */
typedef struct CG_ALIGNED(16) cg_layer {
    double width;
    cg_u64 inner; /* A magnitude below this lies under the layer above. */
} cg_layer;

typedef struct cg_ziggurat {
    cg_layer layers[256];
    double heights[256], edge;
} cg_ziggurat;

/* A bit for each position of a run, and what it takes to go on from there. */
typedef struct CG_ALIGNED(4) cg_mark {
    cg_u8 kept, reached;
    cg_u16 rank_and_exit; /* 32 times the values before it in the tile, plus the chain's overrun. */
} cg_mark;

typedef struct CG_ALIGNED(16) cg_tile_summary {
    cg_u32 count, before; /* Its values, and those of earlier tiles. */
    cg_u32 entry, exit;   /* Where the chain enters its own positions, and where it ends. */
} cg_tile_summary;

/* In pinned memory. */
typedef struct cg_report {
    cg_u32 made, end; /* The values that are certain, and the position after them. */
    cg_u32 tiles;     /* Those that hold them. */
    cg_u32 state[CG_MT_WORDS];
} cg_report;

typedef struct cg_attempts_plan {
    const cg_u32 *raw;            /* MT19937's raw words. */
    const cg_ziggurat *ziggurats; /* For the normal and the exponential distribution. */
    cg_mark *marks;               /* Those of every tile, and then the summary of each. */
    void *out;                    /* For the count, a counter that is 0 between launches. */
    cg_report *report;
    cg_i64 offset; /* Where the first value goes. */
    cg_u64 period; /* If not 0, the write makes a report for every so many values. */
    cg_u32 tiles, wanted;
    /* Position 0, in halves of 32 bits. For PCG64 half 1 is `spare`, and word 1 has 2 and 3. */
    cg_u32 first, spare;
    cg_u64 generator[4];
    union {
        double real[16];
        cg_u64 whole[16];
    } parameters;
} cg_attempts_plan;

typedef union cg_tile {
    cg_u64 words[CG_TILE_WORDS];
    cg_u32 halves[2 * CG_TILE_WORDS];
} cg_tile;

typedef struct cg_cursor {
    const cg_tile *tile;
    int start, used; /* In units. */
    bool doubtful;   /* NumPy's attempt might end otherwise, so the host must make it. */
} cg_cursor;

CG_FN cg_tile_summary *
cg_summaries(const cg_attempts_plan *p)
{
    return (cg_tile_summary *)(p->marks + (cg_u64)p->tiles * CG_THREADS);
}

CG_FN cg_u32
cg_lowest_bit(cg_u32 bits)
{
    return (cg_u32)cg_popcount_u32(~bits & (bits - 1));
}

/* The position in its run after the attempt that yields the run's value number `rank`. */
CG_FN cg_u32
cg_end_of_value(cg_mark mark, cg_u32 rank)
{
    cg_u32 kept = mark.kept;

    for (; rank > 0; rank--)
        kept &= kept - 1;

    const cg_u32 later = mark.reached & ~(kept ^ (kept - 1));
    return later ? cg_lowest_bit(later) : CG_RUN + mark.rank_and_exit % 32;
}

/* Reports the position after the first `values`, the last of which `tile` has; or if that is 0, the
 * one in *end, which is shared. Every thread calls it, and a barrier must come between two calls.
 */
CG_FN void
cg_report_end(const cg_attempts_plan *p, cg_u32 tile, cg_u32 values, cg_u32 *end, cg_report *report)
{
    if (values > 0) {
        const cg_mark mark = p->marks[tile * CG_THREADS + cg_thread()];
        const cg_u32 rank = values - 1 - cg_summaries(p)[tile].before - mark.rank_and_exit / 32;

        if (rank < (cg_u32)cg_popcount_u32(mark.kept))
            *end = tile * CG_ADVANCE + cg_thread() * CG_RUN + cg_end_of_value(mark, rank);
    }
    cg_barrier();
    if (cg_thread() == 0)
        report->end = *end;
    if (!CG_PCG64) {
        const cg_u32 read = (cg_u32)(((cg_u64)*end * CG_STRIDE * CG_UNIT_BITS + 31) / 32);

        cg_mt_report(p->raw, p->first + read, report->state);
    }
}

/* Fills this block's tile, and gives the unit at which it starts. Every thread calls it. */
CG_FN int
cg_load_tile(const cg_attempts_plan *p, cg_tile *tile)
{
    const cg_u32 half = p->first + cg_block() * (CG_ADVANCE * CG_STRIDE * CG_UNIT_BITS / 32);

#if CG_PCG64
    const cg_pcg start = {{p->generator[0], p->generator[1]}, {p->generator[2], p->generator[3]}};
    const cg_pcg_length stride = cg_pcg_jumps[256 + CG_THREADS / 256];
    cg_pcg at = cg_pcg_jump(start, half / 2 + cg_thread());

    CG_UNROLL
    for (int base = 0; base < CG_TILE_WORDS; base += CG_THREADS) {
        if (base + cg_thread() < CG_TILE_WORDS)
            tile->words[base + cg_thread()] = cg_pcg_output(at);
        at = cg_pcg_leap(at, stride);
    }
    if (half == 1 && cg_thread() == 0)
        tile->halves[1] = p->spare;
    cg_barrier();
    return (int)(half % 2 * 32 / CG_UNIT_BITS);
#else
    CG_UNROLL
    for (int base = 0; base < 2 * CG_TILE_WORDS; base += CG_THREADS) {
        const cg_u32 i = base + cg_thread();

        /* Of a whole word, the high half comes first. */
        if (i < 2 * CG_TILE_WORDS)
            tile->halves[i ^ (CG_UNIT_BITS == 64)] = cg_mt_temper(p->raw[half + i]);
    }
    cg_barrier();
    return 0;
#endif
}

CG_FN cg_u64
cg_next_unit(cg_cursor *cursor)
{
    if (cursor->used == CG_LONGEST)
        cursor->doubtful = true;
    else
        cursor->used++;

    const cg_u32 at = (cg_u32)(cursor->start + cursor->used - 1);
#if CG_UNIT_BITS == 64
    return cursor->tile->words[at];
#else
    const cg_u32 half = cursor->tile->halves[at / (32 / CG_UNIT_BITS)];
    return half >> at % (32 / CG_UNIT_BITS) * CG_UNIT_BITS & 0xffffffffu >> (32 - CG_UNIT_BITS);
#endif
}

/* Floats are as wide as units. */
#if CG_UNIT_BITS == 64
typedef double cg_real;
#else
typedef float cg_real;
#endif

CG_FN cg_real
cg_next_uniform(cg_cursor *cursor)
{
    const cg_u64 unit = cg_next_unit(cursor);

    if (CG_UNIT_BITS < 64)
        return (cg_real)((cg_u32)unit >> 8) * 0x1p-24f;
    if (CG_PCG64)
        return (cg_real)((double)(cg_i64)(unit >> 11) * 0x1p-53);
    return (cg_real)cg_mt_uniform((cg_u32)(unit >> 32), (cg_u32)unit);
}

/* a < b, where the host's libm could move their difference by up to `slack`. */
CG_FN bool
cg_below(cg_cursor *cursor, double a, double b, double slack)
{
    if (!(CG_BUILTIN(fabs)(a - b) > slack))
        cursor->doubtful = true;
    return a < b;
}

#if defined(CG_BOUNDED)
#include "kernels/random/bounded.cuh"
#elif defined(CG_COUNTS)
#include "kernels/random/counts.cuh"
#elif defined(CG_POLAR)
#include "kernels/random/polar.cuh"
#else
#include "kernels/random/ziggurat.cuh"
#endif

#endif
