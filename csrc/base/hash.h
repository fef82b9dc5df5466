/* A fast hash of bytes, for tables whose keys are then compared in full. */
#ifndef CG_BASE_HASH_H
#define CG_BASE_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t
cg_hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* Four chains of multiplications run side by side. */
static inline uint64_t
cg_hash_bytes(uint64_t hash, const void *start, size_t bytes)
{
    uint64_t chains[4] = {bytes, 1, 2, 3}, words[4];
    const char *next = start;

    for (; bytes >= sizeof words; next += sizeof words, bytes -= sizeof words) {
        memcpy(words, next, sizeof words);
        for (int i = 0; i < 4; i++)
            chains[i] = cg_hash_word(chains[i], words[i]);
    }
    memset(words, 0, sizeof words);
    if (bytes > 0)
        memcpy(words, next, bytes);
    for (int i = 0; i < 4; i++)
        hash = cg_hash_word(hash, cg_hash_word(chains[i], words[i]));
    return hash;
}

#endif
