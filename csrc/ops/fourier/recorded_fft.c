/* A transform is recorded one axis at a time, so that it computes its own input. A large one then
 * makes a pass fewer than with the library, and a loop of small ones is replayed. */
#include "ops/fourier/recorded_fft.h"

#include "base/integers.h"
#include "exec/record.h"
#include "launch/launch.h"
#include "ops/fourier/hermitian.h"
#include "ops/inputs.h"

enum {
    HOST_SLOWNESS = 128, /* There the barriers make it several times slower than NumPy. */
    /* In bytes. The library is faster for shorter rows, and takes these longer ones in one pass. */
    SHORTEST_LONE_ROW = 2048,
    LONGEST_LIBRARY_ROW = 128 << 10,
    FEW_POINTS = 1 << 17, /* Up to which calling it costs more. */
    LONGEST_WHOLE_ROW = 2048,
    MOST_FOLDINGS = 2,
};

int64_t cg_most_recorded_points = 1 << 17, cg_large_transforms = 1;

/* The passes of a transform, in the order in which they run. */
typedef struct itinerary {
    int order[CG_MAX_DIMS]; /* Of the input's axes in memory, which every pass keeps. */
    int count, axes[CG_FFT_MAX_RANK];
    cg_reduction passes[CG_FFT_MAX_RANK];
} itinerary;

/* An inverse begins with the axis at which a transform ends, so those two can share a kernel. */
static void
list_passes(const cg_layout *x, const cg_fft_options *options, itinerary *trip)
{
    const bool to_real = options->kind == CG_FFT_TO_REAL;
    const bool inverse = to_real || options->kind == CG_FFT_INVERSE;
    const cg_dtype complex = options->single ? CG_COMPLEX64 : CG_COMPLEX128;
    const int rank = trip->count = options->rank;

    cg_order_axes(x->ndim, x->shape, (const int64_t *[]){x->strides}, 1, trip->order);
    for (int k = 0; k < rank; k++) {
        trip->axes[k] = options->axes[inverse ? k : rank - 1 - k];
        trip->passes[k] = (cg_reduction){
            .reducer = inverse ? CG_REDUCE_INVERSE_FOURIER : CG_REDUCE_FOURIER,
            .op = CG_OP_ADD,
            .item = complex,
            .result = to_real && k == rank - 1 ? cg_real_dtype(complex) : complex,
            .divisor = k == rank - 1 ? options->scale : 1,
            .length = x->shape[trip->axes[k]],
        };
    }
}

/* The stride of `axis` in a dense array, in items. */
static int64_t
run_of(int ndim, const int64_t *shape, const int *order, int axis)
{
    int64_t run = 1;

    for (int i = ndim - 1; order[i] != axis; i--)
        run *= shape[order[i]];
    return run;
}

/* These steps replace *x, which they own, by their result, or by nothing if they fail. */

static cg_status
along(cg_array *x, int axis, const int *order, cg_reduction how)
{
    const int ndim = x->layout.ndim;
    int axes[CG_MAX_DIMS];
    cg_array from;
    cg_call call;

    cg_call_init(&call, CG_OP_COPY, 1, how.result);
    cg_input_array(&call.inputs[0], x, how.item, ndim, x->layout.shape);
    how.itemsize = cg_itemsize(x->layout.dtype);
    how.length = x->layout.shape[axis];
    how.run = run_of(ndim, x->layout.shape, order, axis);
    for (int i = 0; i < ndim; i++)
        if (x->layout.shape[order[i]] != 1)
            axes[how.kept++] = order[i];

    int64_t shape[CG_MAX_DIMS];
    cg_borrow(&from, x);
    for (int d = 0; d < ndim; d++)
        shape[d] = d == axis ? cg_scanned_length(&how) : from.layout.shape[d];
    x->storage = NULL;
    cg_status status = cg_layout_dense(&x->layout, how.result, ndim, shape, order);
    if (status == CG_OK)
        status = cg_fuse_reduce(&call, &how, how.kept, from.layout.shape, axes, &x->storage);
    cg_storage_release(from.storage);
    return status;
}

/* A dense copy with `length` items along `axis`. Any new ones are zero. */
static cg_status
resize(cg_array *x, int axis, const int *order, int64_t length)
{
    const int64_t given = x->layout.shape[axis];
    cg_layout layout;
    cg_array from, part;

    cg_borrow(&from, x);
    x->storage = NULL;
    x->layout.shape[axis] = length;
    cg_status status =
        cg_layout_dense(&layout, from.layout.dtype, from.layout.ndim, x->layout.shape, order);
    if (status == CG_OK && length == given) {
        status = cg_copy(&(cg_operand){.array = &from}, &layout, x);
    } else if (status == CG_OK) {
        cg_layout_copy(&x->layout, &layout);
        status = cg_fill(from.storage->device, &(cg_scalar){.held = 'i'}, x);
        cg_borrow(&part, x);
        part.layout.shape[axis] = given;
        if (status == CG_OK)
            status = cg_drop_on_failure(cg_assign(&part, &(cg_operand){.array = &from}, NULL), x);
    }
    cg_storage_release(from.storage);
    return status;
}

/* The whole spectrum, whose first half is *x. */
static cg_status
complete(cg_array *x, const cg_fft_options *options, const itinerary *trip, const cg_layout *whole)
{
    cg_array half;

    cg_borrow(&half, x);
    x->storage = NULL;
    cg_status status =
        cg_layout_dense(&x->layout, half.layout.dtype, whole->ndim, whole->shape, trip->order);
    if (status == CG_OK)
        status = cg_complete_spectrum(&half, options->rank, options->axes, x);
    cg_storage_release(half.storage);
    return status;
}

/* Short lines. Real ones are transformed as complex ones. */

static int64_t
real_length(const cg_layout *x, const cg_fft_options *options)
{
    return 2 * (x->shape[options->axes[options->rank - 1]] - 1) + options->odd;
}

static bool
is_short(const cg_array *x, const cg_fft_options *options, const itinerary *trip)
{
    const int64_t halves = options->kind == CG_FFT_TO_REAL ? 2 : 1;
    const int64_t share = x->storage->device->is_host ? HOST_SLOWNESS : 1;
    bool fits = cg_layout_size(&x->layout) <= cg_most_recorded_points / halves / share;

    for (int k = 0; fits && k < trip->count; k++) {
        cg_reduction pass = trip->passes[k];

        pass.length = pass.result != pass.item ? real_length(&x->layout, options) : pass.length;
        fits = cg_fourier_takes(&pass);
    }
    return fits;
}

static cg_status
record_short(cg_array *x, const cg_fft_options *options, const itinerary *trip)
{
    const bool halves = options->kind == CG_FFT_FROM_REAL && !options->whole;
    const int last = options->axes[options->rank - 1];
    const int64_t half = x->layout.shape[last] / 2 + 1;

    for (int k = 0; k < trip->count; k++) {
        if (trip->passes[k].result != trip->passes[k].item)
            CG_TRY(resize(x, last, trip->order, real_length(&x->layout, options)));
        CG_TRY(along(x, trip->axes[k], trip->order, trip->passes[k]));
        if (halves)
            x->layout.shape[last] = half;
    }
    return halves && trip->count == 1 ? resize(x, last, trip->order, half) : CG_OK;
}

/* Long lines. */

/* Whether a whole spectrum of real input is made from its half. That has less traffic, but a mirror
 * image stands in the way of chains, which gain more on images in double precision that fit the
 * cache. */
static bool
takes_half(const itinerary *trip)
{
    const cg_reduction *first = &trip->passes[0];

    return cg_is_power_of_two(first->length) &&
           (trip->count != 2 || first->item != CG_COMPLEX128 || first->length > LONGEST_WHOLE_ROW);
}

/* Gives each pass its route, if each has one. */
static bool
find_routes(const cg_layout *x, const cg_fft_options *options, itinerary *trip)
{
    int64_t shape[CG_MAX_DIMS];

    if (x->ndim > CG_MAX_DIMS - MOST_FOLDINGS)
        return false;
    for (int d = 0; d < x->ndim; d++)
        shape[d] = x->shape[d];
    for (int k = 0; k < trip->count; k++) {
        cg_reduction *pass = &trip->passes[k];
        const bool to_real = pass->result != pass->item;
        const bool from_real =
            options->kind == CG_FFT_FROM_REAL && k == 0 && (!options->whole || takes_half(trip));

        pass->run = run_of(x->ndim, shape, trip->order, trip->axes[k]);
        pass->route = to_real         ? CG_FOURIER_TO_REAL
                      : from_real     ? CG_FOURIER_FROM_REAL
                      : pass->run > 1 ? CG_FOURIER_COLUMNS
                                      : CG_FOURIER_ROWS;
        if ((to_real && options->odd) || !cg_fourier_takes(pass))
            return false;
        /* The library takes one axis in one pass too, and needs no kernel for each length. */
        if (trip->count == 1 && !cg_is_power_of_two(pass->length - to_real))
            return false;
        if (pass->route == CG_FOURIER_ROWS && cg_fourier_folds(pass) > 1 &&
            pass->length * cg_itemsize(pass->item) <= LONGEST_LIBRARY_ROW &&
            cg_layout_size(x) > FEW_POINTS)
            return false;
        shape[trip->axes[k]] = cg_scanned_length(pass);
    }
    return trip->count > 1 || trip->passes[0].run > 1 ||
           shape[trip->axes[0]] * cg_itemsize(trip->passes[0].result) >= SHORTEST_LONE_ROW;
}

/* A line that is too long for a block takes a pass for each axis of the matrix that it is folded
 * to. */
static cg_status
along_any(cg_array *x, int axis, const int *order, cg_reduction how)
{
    cg_layout *layout = &x->layout;
    cg_reduction first = how;
    int finer[CG_MAX_DIMS] = {0};

    if ((first.folds = cg_fourier_folds(&how)) == 1)
        return along(x, axis, order, how);

    const int added = layout->ndim++;
    for (int i = 0, count = 0; i < added; i++)
        if ((finer[count++] = order[i]) == axis)
            finer[count++] = added;
    layout->shape[added] = how.length / first.folds;
    layout->strides[added] = first.folds * layout->strides[axis];
    layout->shape[axis] = how.length = first.folds;
    first.route = CG_FOURIER_TWISTED;
    first.divisor = 1;
    how.route = CG_FOURIER_COLUMNS;
    CG_TRY(along(x, added, finer, first));
    CG_TRY(along_any(x, axis, finer, how));
    layout->ndim--;
    layout->shape[axis] *= layout->shape[added];
    layout->strides[axis] = layout->strides[added];
    return CG_OK;
}

static cg_status
record_large(cg_array *x, const cg_fft_options *options, const itinerary *trip)
{
    cg_layout given;

    cg_layout_copy(&given, &x->layout);
    for (int k = 0; k < trip->count; k++)
        CG_TRY(along_any(x, trip->axes[k], trip->order, trip->passes[k]));
    return options->whole && trip->passes[0].route == CG_FOURIER_FROM_REAL
               ? complete(x, options, trip, &given)
               : CG_OK;
}

cg_status
cg_record_transform(const cg_array *x, const cg_fft_options *options, cg_array *result)
{
    itinerary trip;

    list_passes(&x->layout, options, &trip);
    cg_borrow(result, x);
    cg_storage_retain(result->storage);
    if (is_short(x, options, &trip))
        return record_short(result, options, &trip);
    if (cg_large_transforms > x->storage->device->is_host &&
        find_routes(&x->layout, options, &trip))
        return record_large(result, options, &trip);
    cg_storage_release(result->storage);
    result->storage = NULL;
    return CG_OK;
}
