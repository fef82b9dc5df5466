/* SHA-256, which names and checks the entries of the disk cache. */
#ifndef CG_JIT_DIGEST_H
#define CG_JIT_DIGEST_H

#include <stddef.h>

#define CG_DIGEST_LENGTH 64

typedef struct cg_digest {
    char hex[CG_DIGEST_LENGTH + 1];
} cg_digest;

cg_digest cg_digest_of(const char *data, size_t length);

#endif
