#include "ops/linalg/factor.h"

#include "base/hooks.h"
#include "base/integers.h"
#include "base/stats.h"
#include "exec/fuse.h"
#include "kernels/linalg/numerics.h"
#include "launch/launch.h"
#include "ops/create.h"
#include "ops/inputs.h"
#include "ops/plain.h"
#include "ops/workspace.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

#define AS_NAME(id, name) name,
const char *const cg_routine_names[CG_ROUTINE_COUNT] = {CG_ROUTINES(AS_NAME)};

const cg_dtype cg_element_dtypes[CG_ELEMENT_I64 + 1] = {
    [CG_ELEMENT_F32] = CG_FLOAT32,   [CG_ELEMENT_F64] = CG_FLOAT64,
    [CG_ELEMENT_C64] = CG_COMPLEX64, [CG_ELEMENT_C128] = CG_COMPLEX128,
    [CG_ELEMENT_I32] = CG_INT32,     [CG_ELEMENT_I64] = CG_INT64,
};

/* The batched routines index with 32 bits, in workspaces several times the size of their input.
 * That of eigh is large for the smallest of matrices too. */
enum { MAX_BATCH_ELEMENTS = 1 << 26, MAX_EIGH_BATCH = 1024 };

typedef struct task {
    cg_factoring job; /* A part is wanted if it has columns. */
    cg_stack *stacks[CG_PART_COUNT];
    int64_t count, piece;    /* The matrices in all, and in one call. */
    const cg_kernel *kernel; /* addresses.cu, eig.cu or none. */
    cg_stream *stream;
    cg_claim claims[CG_PART_COUNT + 1]; /* For the parts that are wanted, then the addresses. */
    int claimed;
} task;

static cg_element
element_of(cg_dtype dtype)
{
    cg_element element = 0;

    while (cg_element_dtypes[element] != dtype)
        element++;
    return element;
}

static int64_t
matrix_bytes(const cg_stack *stack)
{
    return (int64_t)stack->rows * stack->columns * cg_itemsize(cg_element_dtypes[stack->element]);
}

static cg_factoring
describe(const cg_factor_options *options, int m, int n, const cg_layout *b)
{
    const cg_element element = element_of(options->dtype);
    const int least = m < n ? m : n, width = options->complete ? m : least;
    cg_factoring job = {
        .routine = options->routine,
        .together = options->together,
        .vectors = options->vectors,
        .triangle = options->triangle,
        .a = {NULL, element, m, n},
        .b = {NULL, element, m, 0},
        .v = {NULL, element, n, 0},
        .values = {NULL, element_of(cg_real_dtype(options->dtype)), least, 1},
        .info = {NULL, CG_ELEMENT_I32, 1, 1},
    };

    if (b != NULL)
        job.b = (cg_stack){NULL, element, (int)b->shape[b->ndim - 2], (int)b->shape[b->ndim - 1]};
    switch (job.routine) {
    case CG_ROUTINE_LU:
    case CG_ROUTINE_SOLVE:
        job.values.element = job.together ? CG_ELEMENT_I32 : CG_ELEMENT_I64;
        break;
    case CG_ROUTINE_CHOLESKY:
        job.values.columns = 0;
        break;
    case CG_ROUTINE_SUBSTITUTE:
        job.values.columns = job.info.columns = 0;
        break;
    case CG_ROUTINE_QR:
        job.values.element = element;
        job.b.columns = job.vectors && !job.together ? width : 0;
        break;
    case CG_ROUTINE_SVD:
    case CG_ROUTINE_SVD_POLAR:
        job.b.columns = job.vectors ? width : 0;
        job.v.columns = job.vectors ? n : 0;
        break;
    case CG_ROUTINE_SVD_JACOBI:
        job.b.columns = job.together ? m : width;
        job.v.columns = n;
        break;
    case CG_ROUTINE_EIG:
    case CG_ROUTINE_EIG_SMALL:
    case CG_ROUTINE_EIG_UNBALANCED:
        job.values.element = element_of(cg_promote(options->dtype, CG_COMPLEX64));
        job.v.columns = job.vectors ? n : 0;
        break;
    default:
        break;
    }
    return job;
}

static int64_t
piece_length(const task *t)
{
    const cg_factoring *job = &t->job;
    const int64_t elements =
        cg_max((int64_t)job->a.rows * job->a.columns, (int64_t)job->b.rows * job->b.columns);
    const int64_t most = cg_min(MAX_BATCH_ELEMENTS, cg_wide_threshold) / elements;

    if (!job->together)
        return 1;
    return cg_clamp(job->routine == CG_ROUTINE_EIGH ? cg_min(most, MAX_EIGH_BATCH) : most, 1,
                    t->count);
}

static bool
lies_as(const cg_array *x, const cg_layout *layout)
{
    for (int d = 0; d < layout->ndim; d++)
        if (layout->shape[d] > 1 && x->layout.strides[d] != layout->strides[d])
            return false;
    return x->layout.dtype == layout->dtype && cg_array_alignment(x) >= cg_itemsize(layout->dtype);
}

/* Gives `part` the stack of `like` and then `rank` axes, and a copy of `source` if there is one. A
 * source that is only read may serve itself. */
static cg_status
make_part(const cg_array *like, const cg_stack *stack, int rank, const cg_array *source,
          bool writes, cg_array *part)
{
    const int depth = like->layout.ndim - 2;
    int64_t shape[CG_MAX_DIMS];
    int axes[CG_MAX_DIMS];
    cg_layout layout;

    for (int d = 0; d < depth; d++) {
        shape[d] = like->layout.shape[d];
        axes[d] = d;
    }
    shape[depth] = stack->rows;
    shape[depth + 1] = stack->columns;
    axes[depth] = depth + (rank == 2);
    axes[depth + 1] = depth;
    CG_TRY(cg_layout_dense(&layout, cg_element_dtypes[stack->element], depth + rank, shape, axes));
    if (!writes && lies_as(like, &layout)) {
        cg_borrow(part, like);
        cg_storage_retain(part->storage);
        return CG_OK;
    }
    if (source != NULL)
        return cg_copy(&(cg_operand){.array = source}, &layout, part);
    return cg_empty(like->storage->device, &layout, part);
}

static cg_status
list_addresses(task *t)
{
    const cg_factoring *job = &t->job;
    const cg_stack *second = job->b.data != NULL ? &job->b : &job->values;
    const cg_addresses_plan plan = {job->addresses,
                                    job->batch,
                                    {(intptr_t)job->a.data, (intptr_t)second->data},
                                    {matrix_bytes(&job->a), matrix_bytes(second)}};
    const cg_grid grid = {(uint32_t)cg_ceil_div(job->batch, CG_NUMERICS_THREADS),
                          CG_NUMERICS_THREADS};

    return cg_kernel_launch(t->kernel, t->stream, grid, &plan, sizeof plan);
}

static cg_status
run_small_eig(const task *t)
{
    const cg_factoring *job = &t->job;
    const cg_eig_plan plan = {.a = job->a.data,
                              .values = job->values.data,
                              .vectors = job->v.data,
                              .info = job->info.data,
                              .count = job->batch,
                              .n = job->a.rows,
                              .balances = job->routine == CG_ROUTINE_EIG_SMALL};
    const cg_grid grid = {(uint32_t)cg_ceil_div(job->batch, CG_EIG_THREADS), CG_EIG_THREADS};

    return cg_kernel_launch(t->kernel, t->stream, grid, &plan, sizeof plan);
}

/* The backend may release the GIL, which is safe because no other thread knows of the parts that
 * are written. */
static cg_status
run_piece(task *t, int64_t first)
{
    cg_device *device = t->stream->device;
    cg_workspace workspace = cg_workspace_open(t->stream);
    cg_factoring *job = &t->job;
    const cg_claim *claim = t->claims;

    CG_TRY(cg_stream_check(t->stream));
    for (int k = 0; k < CG_PART_COUNT; k++)
        if (t->stacks[k]->columns > 0)
            t->stacks[k]->data = claim++->data + first * matrix_bytes(t->stacks[k]);
    job->batch = (int)cg_min(t->piece, t->count - first);
    if (job->routine >= CG_ROUTINE_EIG_SMALL)
        return run_small_eig(t);
    if (job->info.data != NULL)
        CG_TRY(device->backend->zero(device, t->stream->handle, job->info.data,
                                     job->batch * sizeof(int32_t)));
    if (t->kernel != NULL) {
        job->addresses = claim->data;
        CG_TRY(list_addresses(t));
    }
    job->allocator = &workspace.allocator;
    cg_status status;
    CG_TRACE(status, CG_SPAN_LAUNCH, "factorization", t->stream, 0,
             device->backend->factor(device, t->stream->handle, job));
    job->allocator = NULL;
    cg_workspace_release(&workspace);
    cg_stats.launches += status == CG_OK;
    return status;
}

static cg_status
run(task *t)
{
    cg_status status = CG_OK;

    CG_TRY(cg_fuse_claim(t->stream, t->claims, t->claimed));
    cg_stream_pin(t->stream);
    for (int64_t first = 0; first < t->count && status == CG_OK; first += t->piece) {
        status = first > 0 ? cg_hooks.check_signals() : CG_OK;
        if (status == CG_OK)
            status = run_piece(t, first);
    }
    /* Another thread may have waited for the stream before the work was queued. */
    for (int i = 0; i < t->claimed && status == CG_OK; i++)
        status = cg_buffer_use(t->claims[i].buffer, t->stream, t->claims[i].writes);
    cg_stream_unpin(t->stream);
    cg_fuse_unclaim(t->claims, t->claimed);
    return status;
}

/* Leaves the caller to release `parts` and `table`. */
static cg_status
prepare(task *t, const cg_array *a, const cg_array *b, cg_array *parts, cg_array *table)
{
    static const int ranks[CG_PART_COUNT] = {2, 2, 2, 1, 0};
    const cg_array *sources[CG_PART_COUNT] = {a, b};
    cg_device *device = a->storage->device;

    if (t->job.routine >= CG_ROUTINE_EIG_SMALL)
        CG_TRY(cg_plain_kernel(device, "kernels/linalg/eig.cu", "cg_eig", "", &t->kernel));
    else
        CG_TRY(device->backend->require(device, CG_LIBRARY_SOLVER));
    for (int k = 0; k < CG_PART_COUNT; k++) {
        if (t->stacks[k]->columns > 0) {
            const bool writes = k != CG_PART_A || t->job.routine != CG_ROUTINE_SUBSTITUTE;

            CG_TRY(make_part(a, t->stacks[k], ranks[k], sources[k], writes, &parts[k]));
            t->claims[t->claimed++] = (cg_claim){.array = &parts[k], .writes = writes};
        }
    }
    if (t->job.together && t->job.routine <= CG_ROUTINE_QR) {
        cg_layout layout;

        CG_TRY(cg_layout_dense(&layout, CG_INT64, 2, (int64_t[]){2, t->piece}, NULL));
        CG_TRY(cg_empty(device, &layout, table));
        t->claims[t->claimed++] = (cg_claim){.array = table, .writes = true};
        CG_TRY(
            cg_plain_kernel(device, "kernels/linalg/addresses.cu", "cg_addresses", "", &t->kernel));
    }
    return cg_stream_on(device, &t->stream);
}

static cg_status
check_matrices(const cg_layout *layout)
{
    const int64_t *last = layout->shape + layout->ndim;

    if (layout->ndim >= 2 && cg_layout_size(layout) > 0 && cg_max(last[-1], last[-2]) <= INT32_MAX)
        return CG_OK;
    return cg_fail(CG_ERR_VALUE,
                   "matrices must have 1 to 2^31 - 1 rows and columns, but the shape is %s",
                   cg_shape_text(layout->ndim, layout->shape).text);
}

static cg_status
factor(const cg_array *a, const cg_array *b, const cg_factor_options *options, cg_array *parts)
{
    const int depth = a->layout.ndim - 2;
    cg_array table = {0};
    task t = {.stacks = {&t.job.a, &t.job.b, &t.job.v, &t.job.values, &t.job.info}};

    for (int k = 0; k < CG_PART_COUNT; k++)
        parts[k].storage = NULL;
    CG_TRY(check_matrices(&a->layout));
    if (b != NULL)
        CG_TRY(check_matrices(&b->layout));
    t.job = describe(options, (int)a->layout.shape[depth], (int)a->layout.shape[depth + 1],
                     b != NULL ? &b->layout : NULL);
    t.count = cg_shape_size(depth, a->layout.shape);
    t.piece = piece_length(&t);

    cg_status status = prepare(&t, a, b, parts, &table);
    if (status == CG_OK)
        status = run(&t);
    cg_storage_release(table.storage);
    for (int k = 0; k < CG_PART_COUNT; k++)
        cg_drop_on_failure(status, &parts[k]);
    return status;
}

cg_status
cg_factor(const cg_array *a, const cg_array *b, const cg_factor_options *options, cg_array *parts)
{
    cg_status status;

    CG_WITH_HEADROOM(status, a->storage->device, factor(a, b, options, parts));
    return status;
}
