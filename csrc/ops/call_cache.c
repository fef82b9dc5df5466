#include "ops/call_cache.h"

const cg_known_call *cg_call_places[CG_CALL_PLACES];

static cg_known_call entries[CG_KNOWN_CALLS];
static int count;

void
cg_remember_call(const cg_call_key *key, const cg_loop *loop, const cg_array *result)
{
    const cg_layout *layout = &result->layout;

    if (key->is_unusual)
        return;
    if (count == CG_KNOWN_CALLS) {
        memset((void *)cg_call_places, 0, sizeof cg_call_places);
        count = 0;
    }

    cg_known_call *it = &entries[count++];
    *cg_place_of_call(key) = it;
    it->key = *key;
    it->loop = *loop;
    it->gives_integers = cg_is_integer(layout->dtype);
    it->tag = cg_layout_tag(layout);
    it->ndim = layout->ndim;
    memcpy(it->shape, layout->shape, sizeof it->shape);
    memcpy(it->strides, layout->strides, sizeof it->strides);
    cg_pattern_of(result->storage->value, &it->pattern);
}
