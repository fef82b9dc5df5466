#include "array/tag.h"

#include "base/hash.h"

enum { ENTRIES = 4096, PLACES = 2 * ENTRIES };

typedef uint64_t pair __attribute__((vector_size(16)));

/* With zeros for the axes that it lacks. */
typedef struct entry {
    pair shape[2], strides[2];
    uint64_t kind;
} entry;

static entry entries[ENTRIES];
static uint16_t places[PLACES]; /* A hash table of entries, plus one. */
static int count;
static cg_tag first_tag = CG_FIRST_LAYOUT_TAG;

static inline pair
masked(const int64_t *numbers, const int64_t *mask)
{
    pair all, used;

    memcpy(&all, numbers, sizeof all);
    memcpy(&used, mask, sizeof used);
    return all & used;
}

static inline bool
are_equal(const entry *a, const entry *b)
{
    pair differs = {a->kind ^ b->kind, 0};

    differs |= (a->shape[0] ^ b->shape[0]) | (a->shape[1] ^ b->shape[1]);
    differs |= (a->strides[0] ^ b->strides[0]) | (a->strides[1] ^ b->strides[1]);
    return (differs[0] | differs[1]) == 0;
}

cg_tag
cg_layout_tag(const cg_layout *layout)
{
    static const int64_t masks[2 * CG_USUAL_DIMS] = {-1, -1, -1, -1};

    if (layout->ndim > CG_USUAL_DIMS)
        return CG_NO_TAG;

    const int64_t *used = masks + CG_USUAL_DIMS - layout->ndim;
    const entry it = {{masked(layout->shape, used), masked(layout->shape + 2, used + 2)},
                      {masked(layout->strides, used), masked(layout->strides + 2, used + 2)},
                      (uint64_t)layout->dtype << 8 | (uint64_t)layout->ndim};
    const pair sum =
        it.shape[0] + (it.shape[1] << 11) + (it.strides[0] << 17) + (it.strides[1] << 29);
    const size_t home = cg_hash_word((sum[0] * 8191 + sum[1]) * 65521, it.kind) >> 40;
    size_t place = home % PLACES;

    for (; places[place] != 0; place = (place + 1) % PLACES)
        if (are_equal(&entries[places[place] - 1], &it))
            return first_tag + places[place] - 1;
    if (count == ENTRIES) {
        memset(places, 0, sizeof places);
        first_tag += ENTRIES;
        count = 0;
        place = home % PLACES;
    }
    entries[count] = it;
    places[place] = (uint16_t)++count;
    return first_tag + places[place] - 1;
}
