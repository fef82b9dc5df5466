/* Factorizations, by cuSOLVER and by cuBLAS's batched routines. */
#include "cuda/numerics.h"

#include <float.h>
#include <stdlib.h>

#include "base/hooks.h"
#include "cuda/binding.h"
#include "cuda/blas.h"
#include "cuda/driver.h"
#include "cuda/numerics_api.h"

static struct {
    CG_BATCHED_FUNCTIONS(CG_AS_POINTER)
} batched;

static struct {
    CG_SOLVER_FUNCTIONS(CG_AS_POINTER)
} solver;

/* NULL in an older library. */
static struct {
    CG_LATE_SOLVER_FUNCTIONS(CG_AS_POINTER)
} late;

static const struct {
    cudaDataType data;
    size_t bytes;
    double epsilon;
} types[] = {
    [CG_ELEMENT_F32] = {CUDA_R_32F, 4, FLT_EPSILON},
    [CG_ELEMENT_F64] = {CUDA_R_64F, 8, DBL_EPSILON},
    [CG_ELEMENT_C64] = {CUDA_C_32F, 8, FLT_EPSILON},
    [CG_ELEMENT_C128] = {CUDA_C_64F, 16, DBL_EPSILON},
};

/* One use of cuSOLVER. Each routine below is called twice: first to set the sizes of the
 * workspaces, and then, without the GIL, to run. */
typedef struct call {
    const cg_factoring *job;
    void *stream;
    cusolverDnHandle_t handle;
    cusolverDnParams_t params;
    syevjInfo_t eigh_settings;
    gesvdjInfo_t svd_settings;
    cusolverEigMode_t mode;
    int m, n;
    bool sizing;
    size_t bytes, host_bytes;
    int elements; /* The workspace, as the routines that are named for a type count it. */
    void *work, *host_work;
    int *spare_info; /* For a second step, which must not overwrite what the first reported. */
} call;

static cg_status
check(cusolverStatus_t result, const char *name)
{
    if (result == CUSOLVER_STATUS_SUCCESS)
        return CG_OK;
    return cg_fail(result == CUSOLVER_STATUS_ALLOC_FAILED ? CG_ERR_MEMORY : CG_ERR_DEVICE,
                   "cuSOLVER's %s failed with status %d", name, result);
}

/* Calls the function for the type of `job`'s matrices, whose name is the prefix, LAPACK's letter,
 * and the ending for real or for complex numbers. */
#define BY_TYPE(job, table, prefix, real, complex, ...)                           \
    ((job)->a.element == CG_ELEMENT_F32   ? table.prefix##S##real(__VA_ARGS__)    \
     : (job)->a.element == CG_ELEMENT_F64 ? table.prefix##D##real(__VA_ARGS__)    \
     : (job)->a.element == CG_ELEMENT_C64 ? table.prefix##C##complex(__VA_ARGS__) \
                                          : table.prefix##Z##complex(__VA_ARGS__))

#define BATCHED(name, ...) \
    cg_cublas_check(BY_TYPE(job, batched, cublas, name, name, __VA_ARGS__), #name)
#define SOLVER(name, ...) check(solver.cusolverDn##name(__VA_ARGS__), #name)
#define TYPED(real, complex, ...) \
    check(BY_TYPE(c->job, solver, cusolverDn, real, complex, c->handle, __VA_ARGS__), #real)

/* The arguments for the matrices, or the vector, `part` of the job. */
#define VECTOR(part) types[c->job->part.element].data, c->job->part.data
#define MATRIX(part) VECTOR(part), c->job->part.rows

/* The first and the last arguments of a generic routine. */
#define HEAD c->handle, c->params
#define SIZES types[c->job->a.element].data, &c->bytes, &c->host_bytes
#define WORK \
    types[c->job->a.element].data, c->work, c->bytes, c->host_work, c->host_bytes, c->job->info.data

/* Sizes or runs a generic routine. */
#define GENERIC(table, name, ...)                                                    \
    check(c->sizing ? table.cusolverDnX##name##_bufferSize(HEAD, __VA_ARGS__, SIZES) \
                    : table.cusolverDnX##name(HEAD, __VA_ARGS__, WORK),              \
          #name)

cg_status
cg_cusolver_require(void)
{
    static const char *const batched_symbols[] = {CG_BATCHED_FUNCTIONS(CG_AS_SYMBOL) NULL};
    static const char *const symbols[] = {CG_SOLVER_FUNCTIONS(CG_AS_SYMBOL) NULL};
    static const char *const late_symbols[] = {CG_LATE_SOLVER_FUNCTIONS(CG_AS_SYMBOL) NULL};
    static bool ready;
    void *library;

    if (ready)
        return CG_OK;
    CG_TRY(cg_cublas_require());
    CG_TRY(cg_library_open("cublas", batched_symbols, &batched));
    CG_TRY(cg_library_open("cusolver", symbols, &solver));
    CG_TRY(cg_hooks.open_library("cusolver", &library));
    cg_library_bind(library, late_symbols, &late);
    ready = true;
    return CG_OK;
}

static cg_status
lu(call *c)
{
    const cg_factoring *job = c->job;

    if (c->sizing)
        return SOLVER(Xgetrf_bufferSize, HEAD, c->m, c->n, MATRIX(a), SIZES);
    CG_TRY(SOLVER(Xgetrf, HEAD, c->m, c->n, MATRIX(a), job->values.data, WORK));
    if (job->b.data == NULL)
        return CG_OK;
    return SOLVER(Xgetrs, HEAD, CUBLAS_OP_N, c->n, job->b.columns, MATRIX(a), job->values.data,
                  MATRIX(b), c->spare_info);
}

static cg_status
cholesky(call *c)
{
    if (!c->job->together)
        return GENERIC(solver, potrf, CUBLAS_FILL_MODE_LOWER, c->n, MATRIX(a));
    if (c->sizing)
        return CG_OK;
    return TYPED(potrfBatched, potrfBatched, CUBLAS_FILL_MODE_LOWER, c->n, c->job->addresses, c->n,
                 c->job->info.data, c->job->batch);
}

static cg_status
qr(call *c)
{
    const cg_stack *q = &c->job->b, *tau = &c->job->values;

    CG_TRY(GENERIC(solver, geqrf, c->m, c->n, MATRIX(a), VECTOR(values)));
    if (q->data == NULL)
        return CG_OK;
    if (c->sizing)
        return TYPED(orgqr_bufferSize, ungqr_bufferSize, c->m, q->columns, tau->rows, q->data, c->m,
                     tau->data, &c->elements);

    const size_t column = types[q->element].bytes * c->m, reflectors = column * tau->rows;
    const CUdeviceptr to = (uintptr_t)q->data;
    CG_TRY(CG_DRIVER(cuMemcpyAsync, to, (uintptr_t)c->job->a.data, reflectors, c->stream));
    if (q->columns > tau->rows)
        CG_TRY(CG_DRIVER(cuMemsetD8Async, to + reflectors, 0, column * q->columns - reflectors,
                         c->stream));
    return TYPED(orgqr, ungqr, c->m, q->columns, tau->rows, q->data, c->m, tau->data, c->work,
                 c->elements, c->spare_info);
}

static cg_status
eigh_jacobi(call *c)
{
    const cg_factoring *job = c->job;

    if (!c->sizing)
        return TYPED(syevjBatched, heevjBatched, c->mode, CUBLAS_FILL_MODE_LOWER, c->n, job->a.data,
                     c->n, job->values.data, c->work, c->elements, job->info.data, c->eigh_settings,
                     job->batch);
    CG_TRY(SOLVER(CreateSyevjInfo, &c->eigh_settings));
    return TYPED(syevjBatched_bufferSize, heevjBatched_bufferSize, c->mode, CUBLAS_FILL_MODE_LOWER,
                 c->n, job->a.data, c->n, job->values.data, &c->elements, c->eigh_settings,
                 job->batch);
}

static cg_status
eigh(call *c)
{
#define OPERANDS c->mode, CUBLAS_FILL_MODE_LOWER, c->n, MATRIX(a), VECTOR(values)
    if (c->job->together && late.cusolverDnXsyevBatched != NULL)
        return check(
            c->sizing ? late.cusolverDnXsyevBatched_bufferSize(HEAD, OPERANDS, SIZES, c->job->batch)
                      : late.cusolverDnXsyevBatched(HEAD, OPERANDS, WORK, c->job->batch),
            "syevBatched");
    return c->job->batch == 1 ? GENERIC(solver, syevd, OPERANDS) : eigh_jacobi(c);
#undef OPERANDS
}

static cg_status
svd(call *c)
{
    const signed char right = c->job->vectors ? 'S' : 'N';
    const signed char left = c->job->vectors && c->job->b.columns > c->n ? 'A' : right;

    return GENERIC(solver, gesvd, left, right, c->m, c->n, MATRIX(a), VECTOR(values), MATRIX(b),
                   MATRIX(v));
}

static cg_status
svd_jacobi(call *c)
{
    const cg_factoring *job = c->job;
    const int economical = job->b.columns < c->m;

#define OPERANDS \
    c->m, c->n, job->a.data, c->m, job->values.data, job->b.data, c->m, job->v.data, c->n
#define SIZE &c->elements, c->svd_settings
#define SPACE c->work, c->elements, job->info.data, c->svd_settings
    if (!c->sizing)
        return job->together
                   ? TYPED(gesvdjBatched, gesvdjBatched, c->mode, OPERANDS, SPACE, job->batch)
                   : TYPED(gesvdj, gesvdj, c->mode, economical, OPERANDS, SPACE);
    CG_TRY(SOLVER(CreateGesvdjInfo, &c->svd_settings));
    if (job->together)
        return TYPED(gesvdjBatched_bufferSize, gesvdjBatched_bufferSize, c->mode, OPERANDS, SIZE,
                     job->batch);
    return TYPED(gesvdj_bufferSize, gesvdj_bufferSize, c->mode, economical, OPERANDS, SIZE);
#undef SPACE
#undef SIZE
#undef OPERANDS
}

static cg_status
svd_polar(call *c)
{
    const int economical = c->job->b.columns < c->m;
    double shift = 0;

#define OPERANDS c->mode, economical, c->m, c->n, MATRIX(a), VECTOR(values), MATRIX(b), MATRIX(v)
    if (c->sizing)
        return SOLVER(Xgesvdp_bufferSize, HEAD, OPERANDS, SIZES);
    CG_TRY(SOLVER(Xgesvdp, HEAD, OPERANDS, WORK, &shift));
#undef OPERANDS
    /* It moves a nearly singular matrix this far, and so its singular values too. */
    if (shift <= types[c->job->a.element].epsilon)
        return CG_OK;
    return CG_DRIVER(cuMemsetD8Async, (uintptr_t)c->job->info.data, 1, 1, c->stream);
}

static cg_status
eig(call *c)
{
    if (late.cusolverDnXgeev == NULL)
        return cg_fail(CG_ERR_DEVICE, "eigenvalues of a general matrix need the cuSOLVER of CUDA "
                                      "12.6.2 or later: pip install -U nvidia-cusolver-cu12");
    return GENERIC(late, geev, CUSOLVER_EIG_MODE_NOVECTOR, c->mode, c->n, MATRIX(a), VECTOR(values),
                   types[c->job->a.element].data, NULL, c->n, MATRIX(v));
}

static cg_status (*const routines[CG_ROUTINE_COUNT])(call *) = {
    [CG_ROUTINE_LU] = lu,
    [CG_ROUTINE_SOLVE] = lu,
    [CG_ROUTINE_CHOLESKY] = cholesky,
    [CG_ROUTINE_QR] = qr,
    [CG_ROUTINE_EIGH] = eigh,
    [CG_ROUTINE_EIGH_JACOBI] = eigh_jacobi,
    [CG_ROUTINE_SVD] = svd,
    [CG_ROUTINE_SVD_JACOBI] = svd_jacobi,
    [CG_ROUTINE_SVD_POLAR] = svd_polar,
    [CG_ROUTINE_EIG] = eig,
};

static cg_status
get_workspaces(call *c)
{
    enum { ALIGNMENT = 256 };
    const size_t typed = (size_t)c->elements * types[c->job->a.element].bytes;
    void *memory;

    if (c->elements < 0)
        return cg_fail(CG_ERR_MEMORY, "cuSOLVER cannot count the workspace for a %d by %d matrix",
                       c->m, c->n);
    CG_TRY(c->job->allocator->allocate(c->job->allocator,
                                       ALIGNMENT + (typed > c->bytes ? typed : c->bytes), &memory));
    c->spare_info = memory;
    c->work = (char *)memory + ALIGNMENT;
    if (c->host_bytes > 0 && (c->host_work = malloc(c->host_bytes)) == NULL)
        return cg_fail_host_memory();
    return CG_OK;
}

/* Most routines wait for the device many times, and some for seconds. */
static cg_status
run(call *c, cg_binding *binding)
{
    c->sizing = false;
    binding->busy = true;
    void *token = cg_hooks.release_gil();
    cg_status status = routines[c->job->routine](c);
    if (c->host_work != NULL) {
        const CUresult waited = cg_driver.cuStreamSynchronize(c->stream);
        if (status == CG_OK)
            status = cg_driver_check(waited, "cuStreamSynchronize");
    }
    cg_hooks.acquire_gil(token);
    binding->busy = false;
    return status;
}

static cg_status
create_handle(void **handle)
{
    return SOLVER(Create, (cusolverDnHandle_t *)handle);
}

static cg_status
bind_handle(void *handle, void *stream)
{
    return SOLVER(SetStream, handle, stream);
}

static cg_status
use_solver(const cg_device *device, void *stream, const cg_factoring *job)
{
    static const cg_binder binder = {create_handle, bind_handle};
    call c = {.job = job,
              .stream = stream,
              .mode = job->vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
              .m = job->a.rows,
              .n = job->a.columns,
              .sizing = true};
    cg_binding *binding;

    CG_TRY(cg_binding_for(&binder, device, stream, &binding));
    c.handle = binding->handle;
    CG_TRY(SOLVER(CreateParams, &c.params));
    cg_status status = routines[job->routine](&c);
    if (status == CG_OK)
        status = get_workspaces(&c);
    if (status == CG_OK)
        status = run(&c, binding);
    free(c.host_work);
    if (c.eigh_settings != NULL)
        solver.cusolverDnDestroySyevjInfo(c.eigh_settings);
    if (c.svd_settings != NULL)
        solver.cusolverDnDestroyGesvdjInfo(c.svd_settings);
    solver.cusolverDnDestroyParams(c.params);
    return status;
}

static cg_status
substitute(cublasHandle_t handle, const cg_factoring *job)
{
    /* As complex numbers, of which a real routine reads the first half. */
    static const float single_one[2] __attribute__((aligned(8))) = {1, 0};
    static const double double_one[2] __attribute__((aligned(16))) = {1, 0};
    const void *one =
        types[job->a.element].epsilon == FLT_EPSILON ? (const void *)single_one : double_one;
    const int form = job->triangle, m = job->b.rows, n = job->b.columns, order = job->a.rows;
    const cublasSideMode_t side = form & CG_TRIANGLE_RIGHT ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT;
    const cublasFillMode_t fill =
        form & CG_TRIANGLE_UPPER ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    const cublasOperation_t op = form & CG_TRIANGLE_TRANSPOSED ? CUBLAS_OP_T : CUBLAS_OP_N;
    const cublasDiagType_t unit = form & CG_TRIANGLE_UNIT ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;

    if (job->together) {
        void *second = (void **)job->addresses + job->batch;

        return BATCHED(trsmBatched, handle, side, fill, op, unit, m, n, one, job->addresses, order,
                       second, m, job->batch);
    }
    if (side == CUBLAS_SIDE_LEFT && n == 1)
        return BATCHED(trsv_v2_64, handle, fill, op, unit, m, job->a.data, order, job->b.data, 1);
    return BATCHED(trsm_v2_64, handle, side, fill, op, unit, m, n, one, job->a.data, order,
                   job->b.data, m);
}

static cg_status
use_blas(const cg_device *device, void *stream, const cg_factoring *job)
{
    const int m = job->a.rows, n = job->a.columns;
    cublasHandle_t handle;
    int bad_argument; /* The status says so too. */

    CG_TRY(cg_cublas_handle(device, stream, &handle));
    if (job->routine == CG_ROUTINE_SUBSTITUTE)
        return substitute(handle, job);

    void *first = job->addresses, *second = (void **)job->addresses + job->batch;
    if (job->routine == CG_ROUTINE_QR)
        return BATCHED(geqrfBatched, handle, m, n, first, m, second, &bad_argument, job->batch);
    CG_TRY(
        BATCHED(getrfBatched, handle, n, first, n, job->values.data, job->info.data, job->batch));
    if (job->b.data == NULL)
        return CG_OK;
    return BATCHED(getrsBatched, handle, CUBLAS_OP_N, n, job->b.columns, first, n, job->values.data,
                   second, n, &bad_argument, job->batch);
}

cg_status
cg_cusolver_factor(cg_device *device, void *stream, const cg_factoring *job)
{
    const bool by_blas = job->routine == CG_ROUTINE_SUBSTITUTE ||
                         (job->addresses != NULL && job->routine != CG_ROUTINE_CHOLESKY);

    CG_RETURN_ON(device, (by_blas ? use_blas : use_solver)(device, stream, job));
}
