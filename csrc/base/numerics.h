/* Factorizations and Fourier transforms, as the device interface takes them. */
#ifndef CG_BASE_NUMERICS_H
#define CG_BASE_NUMERICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

typedef enum cg_element {
    CG_ELEMENT_F32,
    CG_ELEMENT_F64,
    CG_ELEMENT_C64,
    CG_ELEMENT_C128,
    CG_ELEMENT_I32,
    CG_ELEMENT_I64,
} cg_element;

/* Lends a call one workspace, aligned to 256 bytes, which is good for the work that the call
 * queues on its stream. `allocate` needs the GIL, and keeps it. */
typedef struct cg_allocator {
    cg_status (*allocate)(struct cg_allocator *allocator, size_t bytes, void **memory);
} cg_allocator;

/* Columns: id, name. Each overwrites the m by n matrices `a`, as LAPACK's routine does.
 *
 *   lu           getrf. `values` are the pivots, counted from 1: int32 if `together`, else int64.
 *   solve        gesv, which overwrites `b`. `a` and `values` are left undefined.
 *   cholesky     potrf of the lower triangle.
 *   substitute   trsm, which only reads `a`, and overwrites `b`. See cg_triangle.
 *   qr           geqrf, with tau in `values`. `b`, if there is one, gets Q; not if `together`.
 *   eigh         syevd of the lower triangle, with the eigenvalues in `values`.
 *   eigh_jacobi  The same, by a method for stacks with n <= 32.
 *   svd          gesvd, for m >= n. `b` gets U, and `v` the conjugate transpose of V.
 *   svd_jacobi   The same, but `v` gets V. If `together`, m <= 32 and `b` is m by m. It needs room
 *                for the vectors even if they are not wanted.
 *   svd_polar    As svd, but `v` gets V. Fast, but it may fail for a nearly singular matrix.
 *   eig          geev, with complex `values`, and in `v` the right eigenvectors.
 *
 * No backend has the last two. They are kernels/linalg/eig.cu, for stacks of small complex128
 * matrices.
 *
 *   eig_small       As eig.
 *   eig_unbalanced  The same, without first scaling the rows and columns to like sizes. */
#define CG_ROUTINES(X)            \
    X(LU, "lu")                   \
    X(SOLVE, "solve")             \
    X(CHOLESKY, "cholesky")       \
    X(SUBSTITUTE, "substitute")   \
    X(QR, "qr")                   \
    X(EIGH, "eigh")               \
    X(EIGH_JACOBI, "eigh_jacobi") \
    X(SVD, "svd")                 \
    X(SVD_JACOBI, "svd_jacobi")   \
    X(SVD_POLAR, "svd_polar")     \
    X(EIG, "eig")                 \
    X(EIG_SMALL, "eig_small")     \
    X(EIG_UNBALANCED, "eig_unbalanced")

#define CG_AS_ROUTINE(id, name) CG_ROUTINE_##id,
typedef enum cg_routine { CG_ROUTINES(CG_AS_ROUTINE) CG_ROUTINE_COUNT } cg_routine;

/* Flags: with none, a triangular system is a x = b, with the lower triangle of `a`. */
typedef enum cg_triangle {
    CG_TRIANGLE_UPPER = 1,
    CG_TRIANGLE_UNIT = 2,       /* The diagonal is taken as ones. */
    CG_TRIANGLE_TRANSPOSED = 4, /* That triangle's transpose stands for `a`. */
    CG_TRIANGLE_RIGHT = 8,      /* x a = b */
} cg_triangle;

/* Column-major matrices, one after another with no gaps. `data` is NULL if they are not wanted. */
typedef struct cg_stack {
    void *data;
    cg_element element;
    int rows, columns;
} cg_stack;

typedef struct cg_factoring {
    cg_routine routine;
    /* Whether to use the form of the routine that is made for many small matrices. Otherwise
     * `batch` is 1. */
    bool together;
    bool vectors; /* Whether eigenvectors or singular vectors are wanted. */
    int triangle; /* The flags of cg_triangle. */
    int batch;
    cg_stack a, b, v, values;
    cg_stack info; /* An int32 for each matrix, zero beforehand: LAPACK's. */
    /* For the routines up to qr, if `together`: a table on the device, with the address of
     * each matrix of `a`, and then of each of `b` if there is one, or else of `values`. */
    void *addresses;
    cg_allocator *allocator;
} cg_factoring;

typedef enum cg_fft_kind {
    CG_FFT_FORWARD,
    CG_FFT_INVERSE,
    CG_FFT_FROM_REAL, /* Forward; the last axis of the output has length n / 2 + 1. */
    CG_FFT_TO_REAL,   /* Its inverse. The input must be exactly Hermitian, and is destroyed. */
} cg_fft_kind;

enum { CG_FFT_MAX_RANK = 3 };

/* Unscaled transforms of dense, row-major arrays, aligned as complex numbers. */
typedef struct cg_fft_shape {
    cg_fft_kind kind;
    bool single;      /* The precision. */
    bool interleaved; /* Whether the batch is the fastest axis, rather than the slowest. */
    int rank;
    int64_t lengths[CG_FFT_MAX_RANK]; /* Each is 2 or more; those beyond `rank` are 0. */
    int64_t batch;
} cg_fft_shape;

typedef struct cg_fft {
    cg_fft_shape shape;
    void *in, *out; /* The same, or apart. Only complex transforms run in place. */
    cg_allocator *allocator;
} cg_fft;

#endif
