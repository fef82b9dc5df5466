/* Convolutions by a device's library. The rules of base/device.h hold. */
#ifndef CG_BASE_CONV_H
#define CG_BASE_CONV_H

#include "base/device.h"

enum { CG_CONV_X, CG_CONV_W, CG_CONV_Y, CG_CONV_TENSORS };
enum { CG_CONV_MAX_RANK = 3 };

/* Every field is 8 bytes wide, because cgpuarray/nn/_library_conv.py packs this. */
typedef struct cg_conv {
    int64_t written; /* The tensor that is computed from the other two. */
    int64_t type;    /* A real cg_gemm_type. */
    int64_t rank;    /* 2 or 3 spatial dimensions. */
    int64_t alignment;
    int64_t stride[CG_CONV_MAX_RANK], dilation[CG_CONV_MAX_RANK];
    int64_t before[CG_CONV_MAX_RANK], after[CG_CONV_MAX_RANK];
    struct {
        int64_t shape[2 + CG_CONV_MAX_RANK], strides[2 + CG_CONV_MAX_RANK]; /* In elements. */
    } tensors[CG_CONV_TENSORS];
} cg_conv;

/* What an engine does to the numbers. */
enum {
    CG_CONV_TENSOR_CORES = 1, /* Which for float32 means TF32. */
    CG_CONV_LOSSY = 2,        /* It narrows its inputs, or its partial sums. */
    CG_CONV_TRANSFORMS = 4,   /* Winograd's or Fourier's. */
    CG_CONV_VARIES = 8,       /* Its result may differ from run to run. */
};

/* The ways in which the library offers to do one convolution, the likeliest to be fast first. */
typedef struct cg_conv_engines cg_conv_engines;

/* All of these need CG_LIBRARY_DNN. */
typedef struct cg_conv_library {
    /* The caller owns *engines. A convolution that the library refuses has none. */
    cg_status (*open)(cg_device *device, void *stream, const cg_conv *conv,
                      cg_conv_engines **engines, int *count);
    void (*close)(cg_conv_engines *engines);
    int (*traits)(const cg_conv_engines *engines, int index);

    /* Makes an engine ready to run. *workspace is the bytes that it needs, or -1 if it cannot. */
    cg_status (*prepare)(cg_conv_engines *engines, void *stream, int index, int64_t *workspace);

    /* `data` holds the address of each tensor, and then that of the workspace. */
    cg_status (*run)(cg_conv_engines *engines, void *stream, int index, void *const *data);
} cg_conv_library;

#endif
