/* The binary layout that the DLPack standard, version 1, gives to a tensor. */
#ifndef CG_PYTHON_INTEROP_DLPACK_H
#define CG_PYTHON_INTEROP_DLPACK_H

#include <stdint.h>

enum { CG_DL_MAJOR = 1, CG_DL_MINOR = 0 };
enum { CG_DL_CPU = 1, CG_DL_CUDA = 2, CG_DL_PINNED = 3, CG_DL_MANAGED = 13 };
enum { CG_DL_INT, CG_DL_UINT, CG_DL_FLOAT, CG_DL_BFLOAT = 4, CG_DL_COMPLEX, CG_DL_BOOL };
enum { CG_DL_READ_ONLY = 1, CG_DL_COPIED = 2 };

typedef struct cg_dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* In elements; NULL for C order. */
    uint64_t byte_offset;
} cg_dl_tensor;

/* In a capsule named "dltensor". */
typedef struct cg_dl_legacy {
    cg_dl_tensor tensor;
    void *context;
    void (*deleter)(struct cg_dl_legacy *self);
} cg_dl_legacy;

/* In a capsule named "dltensor_versioned". */
typedef struct cg_dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct cg_dl_versioned *self);
    uint64_t flags;
    cg_dl_tensor tensor;
} cg_dl_versioned;

#endif
