#include "ops/fourier/fft.h"

#include "base/integers.h"
#include "base/stats.h"
#include "exec/fuse.h"
#include "exec/record.h"
#include "kernels/linalg/numerics.h"
#include "ops/create.h"
#include "ops/fourier/hermitian.h"
#include "ops/fourier/recorded_fft.h"
#include "ops/inputs.h"
#include "ops/plain.h"
#include "ops/workspace.h"
#include "runtime/headroom.h"
#include "runtime/queue.h"
#include "runtime/trace.h"

/* Long transforms along the slowest axis take less time after a transposing copy: for 8192 by
 * 8192 on an H100, the library alone needs nearly twice as long. */
enum { MAX_STRIDED_LENGTH = 4096 };

typedef struct arrangement {
    cg_fft_shape shape;
    int axes[CG_FFT_MAX_RANK]; /* Those of `shape`. */
    cg_layout in, out;
    cg_layout whole; /* For CG_FFT_FROM_REAL: that of both halves of the spectrum. */
} arrangement;

/* A library takes transforms whose axes are all faster than those of the batch, or all slower. This
 * finds such an order, which is that of `x` if it can be. */
static cg_status
arrange(const cg_layout *x, const cg_fft_options *options, arrangement *plan)
{
    const cg_fft_kind kind = options->kind;
    const bool halves = kind == CG_FFT_TO_REAL || (kind == CG_FFT_FROM_REAL && !options->whole);
    const int rank = options->rank, last = options->axes[rank - 1];
    int given[CG_MAX_DIMS], others[CG_MAX_DIMS], order[CG_MAX_DIMS], met = 0, placed = 0, rest = 0;
    int64_t shape[CG_MAX_DIMS];
    uint32_t chosen = 0;

    plan->shape = (cg_fft_shape){kind, options->single, true, rank, {0}, 1};
    for (int k = 0; k < rank; k++)
        chosen |= 1u << options->axes[k];
    cg_order_axes(x->ndim, x->shape, (const int64_t *[]){x->strides}, 1, given);
    for (int k = 0; k < x->ndim; k++) {
        const int d = given[k];

        shape[d] = x->shape[d];
        if (chosen >> d & 1) {
            met++;
            if (!halves || d != last)
                plan->axes[placed++] = d;
        } else {
            others[rest++] = d;
            plan->shape.batch *= shape[d];
            plan->shape.interleaved &= met == rank || shape[d] == 1;
        }
    }
    plan->shape.interleaved &=
        plan->shape.batch > 1 && (rank > 1 || shape[last] <= MAX_STRIDED_LENGTH);
    if (halves)
        plan->axes[placed] = last;
    for (int k = 0; k < rest; k++)
        order[plan->shape.interleaved ? rank + k : k] = others[k];
    for (int k = 0; k < rank; k++) {
        order[plan->shape.interleaved ? k : rest + k] = plan->axes[k];
        plan->shape.lengths[k] = shape[plan->axes[k]];
    }

    const cg_dtype complex = options->single ? CG_COMPLEX64 : CG_COMPLEX128;
    const cg_dtype part = cg_real_dtype(complex);
    CG_TRY(cg_layout_dense(&plan->in, kind == CG_FFT_FROM_REAL ? part : complex, x->ndim, shape,
                           order));
    if (kind == CG_FFT_FROM_REAL) {
        if (options->whole)
            CG_TRY(cg_layout_dense(&plan->whole, complex, x->ndim, shape, order));
        shape[plan->axes[rank - 1]] = plan->shape.lengths[rank - 1] / 2 + 1;
    }
    if (kind == CG_FFT_TO_REAL)
        shape[last] = plan->shape.lengths[rank - 1] = 2 * (shape[last] - 1) + options->odd;
    return cg_layout_dense(&plan->out, kind == CG_FFT_TO_REAL ? part : complex, x->ndim, shape,
                           order);
}

/* Whether the library can read `x` where it lies. */
static bool
is_usable(const cg_array *x, const arrangement *plan)
{
    for (int d = 0; d < plan->in.ndim; d++)
        if (plan->in.shape[d] > 1 && x->layout.strides[d] != plan->in.strides[d])
            return false;
    return x->layout.dtype == plan->in.dtype &&
           cg_array_alignment(x) >= (plan->shape.single ? 8 : 16);
}

/* A deferred `x * scale` with the dense `layout`. */
static cg_status
scaled(const cg_array *x, double scale, const cg_layout *layout, cg_array *result)
{
    const cg_scalar factor = cg_scalar_float(scale);
    cg_call call;

    result->storage = NULL;
    if (scale == 1)
        return cg_copy(&(cg_operand){.array = x}, layout, result);
    cg_call_init(&call, CG_OP_MULTIPLY, 2, layout->dtype);
    cg_input_array(&call.inputs[0], x, layout->dtype, layout->ndim, layout->shape);
    CG_TRY(cg_input_scalar(&call.inputs[1], &factor, layout->dtype));
    cg_layout_copy(&result->layout, layout);
    return cg_fuse_record(&call, result);
}

static void
add_axis(cg_mirror_plan *params, cg_mirror_axis axis)
{
    params->count *= axis.length;
    params->axes[params->ndim++] = axis;
}

/* Runs kernels/fft/mirror.cu on the input of CG_FFT_TO_REAL. */
static cg_status
mirror(const cg_kernel *kernel, cg_stream *stream, const arrangement *plan, void *data)
{
    const cg_fft_shape *shape = &plan->shape;
    cg_mirror_plan params = {.data = data, .count = 1};

    if (shape->batch > 1 && !shape->interleaved)
        add_axis(&params,
                 (cg_mirror_axis){shape->batch, cg_layout_size(&plan->in) / shape->batch, false});
    for (int k = 0; k < shape->rank; k++) {
        const int64_t n = shape->lengths[k];
        const int64_t stride = plan->in.strides[plan->axes[k]] / cg_itemsize(plan->in.dtype);

        add_axis(&params, k < shape->rank - 1 ? (cg_mirror_axis){n, stride, true}
                                              : (cg_mirror_axis){2 - n % 2, n / 2 * stride, false});
    }
    if (shape->interleaved)
        add_axis(&params, (cg_mirror_axis){shape->batch, 1, false});

    const cg_grid grid = {(uint32_t)cg_ceil_div(params.count, CG_NUMERICS_THREADS),
                          CG_NUMERICS_THREADS};
    return cg_kernel_launch(kernel, stream, grid, &params, sizeof params);
}

/* A transform that waits in the launch queue, with the workspace that it was given. */
typedef struct later {
    cg_allocator allocator;
    cg_fft fft;
    void *work;
    size_t work_bytes;
} later;

static cg_status
lend_again(cg_allocator *allocator, size_t bytes, void **memory)
{
    const later *it = (later *)allocator;

    *memory = it->work;
    return bytes <= it->work_bytes ? CG_OK : cg_fail(CG_ERR_MEMORY, "a transform's workspace grew");
}

static cg_status
call_later(cg_stream *stream, const void *args)
{
    later it = *(const later *)args;

    it.fft.allocator = &it.allocator;
    return stream->device->backend->fft(stream->device, stream->handle, &it.fft);
}

/* Only planning can fail for good, so that is done now. */
static cg_status
plan_for_later(cg_stream *stream, const cg_fft *fft, const cg_workspace *workspace)
{
    const cg_fft plan_only = {.shape = fft->shape, .allocator = fft->allocator};

    CG_TRY(stream->device->backend->fft(stream->device, stream->handle, &plan_only));

    const cg_buffer *work = workspace->buffer;
    const later it = {{lend_again}, *fft, work ? work->data : NULL, work ? work->bytes : 0};
    return cg_queue_work(stream, call_later, &it, sizeof it);
}

static cg_status
call_library(cg_stream *stream, const cg_fft_shape *shape, const cg_claim *claims)
{
    cg_device *device = stream->device;
    cg_workspace workspace = cg_workspace_open(stream);
    const cg_fft fft = {*shape, claims[0].data, claims[1].data, &workspace.allocator};
    cg_status status;

    if (cg_queue_is_busy(device) && !device->is_host)
        status = plan_for_later(stream, &fft, &workspace);
    else if ((status = cg_queue_flush_with_gil(device)) == CG_OK)
        status = device->backend->fft(device, stream->handle, &fft);
    cg_workspace_release(&workspace);
    cg_stats.launches += status == CG_OK;
    return status;
}

static cg_status
run(const arrangement *plan, const cg_array *in, const cg_array *out)
{
    const bool to_real = plan->shape.kind == CG_FFT_TO_REAL;
    cg_claim claims[] = {{.array = in, .writes = to_real}, {.array = out, .writes = true}};
    cg_device *device = in->storage->device;
    const cg_kernel *kernel = NULL;
    cg_stream *stream;

    if (to_real)
        CG_TRY(cg_plain_kernel(device, "kernels/fft/mirror.cu", "cg_mirror",
                               plan->shape.single ? "#define CG_COMPLEX cg_c64"
                                                  : "#define CG_COMPLEX cg_c128",
                               &kernel));
    CG_TRY(cg_stream_on(device, &stream));
    CG_TRY(cg_fuse_claim_to_queue(stream, claims, 2));
    cg_status status = to_real ? mirror(kernel, stream, plan, claims[0].data) : CG_OK;
    if (status == CG_OK)
        CG_TRACE(status, CG_SPAN_LAUNCH, "fft", stream, 0,
                 call_library(stream, &plan->shape, claims));
    cg_fuse_unclaim(claims, 2);
    return status;
}

static cg_status
transform(const cg_array *x, const cg_fft_options *options, cg_array *result)
{
    /* That transform overwrites its input, and the scaling fuses into a copy. Any other's
     * scaling is left to fuse into what reads the result. */
    const bool scale_first = options->kind == CG_FFT_TO_REAL;
    cg_device *device = x->storage->device;
    cg_array copy, out;
    arrangement plan;
    cg_status status = CG_OK;

    result->storage = copy.storage = out.storage = NULL;
    CG_TRY(device->backend->require(device, CG_LIBRARY_FFT));
    CG_TRY(arrange(&x->layout, options, &plan));
    if (!is_usable(x, &plan) || scale_first)
        CG_TRY(scaled(x, scale_first ? options->scale : 1, &plan.in, &copy));
    if (copy.storage != NULL && plan.in.dtype == plan.out.dtype) {
        cg_borrow(&out, &copy);
        cg_storage_retain(out.storage);
    } else {
        status = cg_empty(device, &plan.out, &out);
    }
    if (status == CG_OK)
        status = run(&plan, copy.storage != NULL ? &copy : x, &out);
    cg_storage_release(copy.storage);
    if (status == CG_OK && options->whole) {
        cg_array half;

        cg_borrow(&half, &out);
        cg_layout_copy(&out.layout, &plan.whole);
        status = cg_complete_spectrum(&half, plan.shape.rank, plan.axes, &out);
        cg_storage_release(half.storage);
    }
    if (status == CG_OK && (scale_first || options->scale == 1)) {
        cg_borrow(result, &out);
        return CG_OK;
    }
    if (status == CG_OK)
        status = scaled(&out, options->scale, &out.layout, result);
    cg_storage_release(out.storage);
    return status;
}

cg_status
cg_transform(const cg_array *x, const cg_fft_options *options, cg_array *result)
{
    cg_status status = cg_record_transform(x, options, result);

    if (status != CG_OK || result->storage != NULL)
        return status;
    CG_WITH_HEADROOM(status, x->storage->device, transform(x, options, result));
    return status;
}
