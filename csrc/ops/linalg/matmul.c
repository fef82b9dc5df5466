#include "ops/linalg/matmul.h"

#include "array/space.h"
#include "array/view.h"
#include "base/integers.h"
#include "exec/fuse.h"
#include "launch/grouping.h"
#include "ops/inputs.h"
#include "ops/linalg/gemm.h"
#include "ops/linalg/small.h"
#include "ops/reduce.h"

/* The operands and the result, each with the same stack axes and then two more. */
enum { A, B, C };

enum {
    SMALL_ON_HOST = 1 << 16, /* Multiplications, above which the host's library always wins. */
    LARGE_ON_HOST = 1 << 22, /* Elements of a matrix, above which it wins against a vector too. */
    THIN_PRODUCT = 36,       /* The product of the two least of its three lengths. */
    FEWEST_REREADS = 4,
    CACHED = 24, /* In units of cg_small_bytes. */
    LONG_HALVES = 2048,
    FEWEST_BANDS = 24, /* The sums of fewer would add too much traffic. */
    MOST_BANDS = 128,
    LONGEST_BANDED_ROW = 65536, /* Bytes that a block can keep in its registers, with their sums. */
};

static void
remove_axis(cg_layout *layout, int axis)
{
    layout->ndim--;
    for (int d = axis; d < layout->ndim; d++) {
        layout->shape[d] = layout->shape[d + 1];
        layout->strides[d] = layout->strides[d + 1];
    }
}

/* Gives both operands the same rank, 2 or more, and `result` its layout at that rank. */
static cg_status
align(cg_layout *a, cg_layout *b, cg_dtype dtype, cg_layout *result)
{
    int64_t shape[CG_MAX_DIMS];

    if (a->ndim == 1)
        cg_view_insert(a, 0);
    if (b->ndim == 1)
        cg_view_insert(b, 1);
    while (a->ndim != b->ndim)
        cg_view_insert(a->ndim < b->ndim ? a : b, 0);

    const int rows = a->ndim - 2, columns = a->ndim - 1;
    if (a->shape[columns] != b->shape[rows])
        return cg_fail(CG_ERR_VALUE,
                       "matmul: Input operand 1 has a mismatch in its core dimension 0, with "
                       "gufunc signature (n?,k),(k,m?)->(n?,m?) (size %lld is different from %lld)",
                       (long long)b->shape[rows], (long long)a->shape[columns]);
    for (int d = 0; d < rows; d++) {
        /* NOLINTNEXTLINE(clang-analyzer-*): both have `rows` + 2 axes by now. */
        if (a->shape[d] != b->shape[d] && a->shape[d] != 1 && b->shape[d] != 1)
            return cg_fail(
                CG_ERR_VALUE, "matmul: operands could not be broadcast together with shapes %s %s",
                cg_shape_text(a->ndim, a->shape).text, cg_shape_text(b->ndim, b->shape).text);
        shape[d] = a->shape[d] == 1 ? b->shape[d] : a->shape[d];
    }
    shape[rows] = a->shape[rows];
    shape[columns] = b->shape[columns];
    return cg_layout_dense(result, dtype, a->ndim, shape, NULL);
}

static int64_t
count_matrices(const cg_layout *layout)
{
    return cg_shape_size(layout->ndim - 2, layout->shape);
}

/* The rows or columns of the result. A stack against one matrix counts as one longer product. */
static int64_t
count_lines(const cg_layout *out, int axis, const cg_layout *other)
{
    return out->shape[axis] * (count_matrices(other) == 1 ? count_matrices(out) : 1);
}

/* Whether a fused reduction beats the library. It does where the cost is the call, or reading an
 * operand once, as with vectors and thin matrices. Integers have no library routine. */
static bool
suits_fusion(const cg_array *arrays)
{
    const cg_device *device = arrays[A].storage->device;
    const cg_layout *out = &arrays[C].layout;
    const int64_t k = arrays[A].layout.shape[out->ndim - 1];
    const int64_t m = count_lines(out, out->ndim - 2, &arrays[B].layout);
    const int64_t n = count_lines(out, out->ndim - 1, &arrays[A].layout);

    if (!cg_is_inexact(out->dtype))
        return true;
    if (out->ndim == CG_MAX_DIMS)
        return false;
    if (device->is_host && m > 1 && n > 1 && cg_layout_size(out) > SMALL_ON_HOST / k)
        return false;
    if (device->is_host && m * n > 1 && k > 1 &&
        out->shape[out->ndim - 2] * out->shape[out->ndim - 1] > LARGE_ON_HOST / k)
        return false;
    /* Our kernels widen halves four at a time, which is too few to keep up with the memory. */
    if (cg_is_half(out->dtype) && cg_min(k, cg_layout_size(out)) >= LONG_HALVES)
        return false;
    /* So many multiplications take less time than a call to the library. */
    return m == 1 || n == 1 || cg_layout_size(out) <= cg_small_bytes / 4 / k ||
           m <= THIN_PRODUCT / cg_min(n, k) || n <= THIN_PRODUCT / k;
}

/* Whether to give each thread a matrix, or a line of a long one. The library's tiles are far larger
 * than those; the host's library has no such trouble. A fused product reads its right operand once
 * for each row of the left, which costs more than fusion saves if that is too long for the cache.
 */
static bool
suits_threads(const cg_array *arrays, bool fuses)
{
    const cg_layout *out = &arrays[C].layout;
    const int64_t k = arrays[A].layout.shape[out->ndim - 1];

    if (arrays[A].storage->device->is_host && cg_layout_size(out) > SMALL_ON_HOST / k)
        return false;
    const int64_t m = out->shape[out->ndim - 2], n = out->shape[out->ndim - 1];
    const bool rereads = out->ndim == 2 && m >= FEWEST_REREADS && k > 1 && m * k >= 16 && n > k &&
                         n * k > CACHED * cg_small_bytes / cg_itemsize(out->dtype);
    return (!fuses || rereads) && cg_is_small_product(arrays);
}

/* Into how many bands to cut the `k` rows of a vector's products with a matrix, or 0. One band must
 * keep the device's memory busy. A kernel that holds whole rows goes through all the bands once for
 * each wave of its blocks, so a band should fill its last wave too. */
static int64_t
count_bands(const cg_array *products, int k_axis)
{
    const cg_device *device = products->storage->device;
    const cg_dtype dtype = products->layout.dtype;
    const int64_t k = products->layout.shape[k_axis], row = products->layout.strides[k_axis];
    const int64_t band = cg_small_bytes / 32 * (device->is_host ? 4 : device->processors);
    const int64_t full = k * row / cg_max(1, band);
    int64_t best = 0, least = INT64_MAX;

    if (k * row != products->storage->bytes || row <= 32 || row > LONGEST_BANDED_ROW ||
        full < FEWEST_BANDS)
        return 0;

    const int64_t wave = cg_min(cg_rows_in_a_wave(device, dtype, k, row / cg_itemsize(dtype)),
                                cg_max(1, 3 * band / 2 / row));
    for (int64_t bands = FEWEST_BANDS; bands <= cg_min(MOST_BANDS, 2 * full) && bands < k;
         bands++) {
        const int64_t cost = (bands + 2) * cg_ceil_div(k / bands, wave);

        if (k % bands == 0 && cost <= least) {
            least = cost;
            best = bands;
        }
    }
    return best;
}

/* Adds the bands together first, one after another. A kernel that holds whole rows can do that on
 * its way, so the scheduler may give it to the one that reads the matrix for another product. */
static cg_status
add_bands(cg_array *products, int k_axis, int64_t bands)
{
    cg_layout *layout = &products->layout;
    const cg_reduce_options in_turn = {
        .op = CG_OP_ADD, .axes = 1, .dtype = layout->dtype, .in_turn = true};
    cg_array banded;

    layout->shape[k_axis] /= bands;
    cg_borrow(&banded, products);
    cg_view_insert(&banded.layout, 0);
    banded.layout.shape[0] = bands;
    banded.layout.strides[0] = layout->shape[k_axis] * layout->strides[k_axis];

    const cg_status status = cg_reduce(&banded, &in_turn, products);
    cg_storage_release(banded.storage);
    return status;
}

static cg_status
multiply_and_sum(const cg_array *a, const cg_array *b, cg_dtype dtype, cg_array *result)
{
    const int rows = a->layout.ndim - 2;
    cg_array left, right, products, sums;

    if (a->layout.ndim == CG_MAX_DIMS)
        return cg_fail(CG_ERR_VALUE, "matmul of %s takes at most %d dimensions",
                       cg_dtypes[dtype].name, CG_MAX_DIMS - 1);
    cg_borrow(&left, a);
    cg_borrow(&right, b);
    cg_view_insert(&left.layout, rows + 2);
    cg_view_insert(&right.layout, rows);

    const cg_dtype wide = cg_is_half(dtype) ? CG_FLOAT32 : dtype;
    const bool matrices = a->layout.shape[rows] > 1 && b->layout.shape[rows + 1] > 1;
    const cg_ufunc_options as_wide = {wide, CG_CAST_UNSAFE, matrices ? CG_ORDER_C : CG_ORDER_K,
                                      NULL};
    const cg_reduce_options over_k = {.op = CG_OP_ADD, .axes = 1u << (rows + 1), .dtype = wide};
    CG_TRY(cg_apply(CG_OP_MULTIPLY, (cg_operand[]){{.array = &left}, {.array = &right}}, &as_wide,
                    &products));
    const int64_t bands = rows == 0 && !matrices && cg_is_inexact(dtype) && wide == dtype
                              ? count_bands(&products, 1)
                              : 0;
    if (bands > 0)
        CG_TRY(add_bands(&products, 1, bands));
    cg_status status = cg_reduce(&products, &over_k, &sums);
    cg_storage_release(products.storage);
    CG_TRY(status);
    if (wide == dtype && cg_layout_is_c(&sums.layout)) {
        result->storage = sums.storage;
        return CG_OK;
    }
    status = cg_cast(&sums, dtype, CG_ORDER_C, result);
    cg_storage_release(sums.storage);
    return status;
}

/* The products may be far more than fit in memory, so they are deferred even if fusion is off. */
static cg_status
multiply_by_fusion(cg_array *arrays)
{
    const bool fuses = cg_fusion_enabled();

    cg_fusion_enable(true);
    const cg_status status =
        multiply_and_sum(&arrays[A], &arrays[B], arrays[C].layout.dtype, &arrays[C]);
    cg_fusion_enable(fuses);
    return status != CG_OK || fuses ? status : cg_fuse_evaluate(arrays[C].storage);
}

/* Replaces an operand that has another dtype, strides that the library cannot take, or integers
 * that foreign code can see: all their products would be stored, as nothing that reads them waits.
 */
static cg_status
make_usable(cg_array *array, cg_dtype dtype, bool for_library)
{
    cg_array given;

    if (array->layout.dtype == dtype &&
        (for_library ? cg_gemm_takes(&array->layout)
                     : cg_is_inexact(dtype) || !cg_storage_is_exposed(array->storage)))
        return CG_OK;
    cg_borrow(&given, array);
    const cg_status status = cg_cast(&given, dtype, CG_ORDER_C, array);
    cg_storage_release(given.storage);
    return status;
}

static cg_status
multiply(cg_array *arrays)
{
    const cg_layout *out = &arrays[C].layout;
    cg_device *device = arrays[A].storage->device;

    if (device != arrays[B].storage->device)
        return cg_fail_devices(device, arrays[B].storage->device);
    if (cg_layout_size(&arrays[A].layout) == 0 || cg_layout_size(&arrays[B].layout) == 0)
        return cg_fill(device, &(cg_scalar){.held = 'i'}, &arrays[C]);

    const bool library = !suits_fusion(arrays);
    if (suits_threads(arrays, !library))
        return cg_small_product(arrays);
    CG_TRY(make_usable(&arrays[A], out->dtype, library));
    CG_TRY(make_usable(&arrays[B], out->dtype, library));
    return library ? cg_gemm_product(arrays) : multiply_by_fusion(arrays);
}

cg_status
cg_matmul(const cg_array *a, const cg_array *b, cg_dtype dtype, cg_array *result)
{
    const bool a_is_vector = a->layout.ndim == 1, b_is_vector = b->layout.ndim == 1;
    cg_array arrays[3];

    result->storage = arrays[C].storage = NULL;
    if (a->layout.ndim == 0 || b->layout.ndim == 0)
        return cg_fail(CG_ERR_VALUE,
                       "matmul: Input operand %d does not have enough dimensions (has 0, gufunc "
                       "core with signature (n?,k),(k,m?)->(n?,m?) requires 1)",
                       a->layout.ndim != 0);
    if (dtype == CG_NO_DTYPE)
        dtype = cg_promote(a->layout.dtype, b->layout.dtype);
    cg_borrow(&arrays[A], a);
    cg_borrow(&arrays[B], b);
    CG_TRY(align(&arrays[A].layout, &arrays[B].layout, dtype, &arrays[C].layout));

    cg_storage_retain(a->storage);
    cg_storage_retain(b->storage);
    const cg_status status = multiply(arrays);
    cg_storage_release(arrays[A].storage);
    cg_storage_release(arrays[B].storage);
    if (status != CG_OK) {
        cg_storage_release(arrays[C].storage);
        return status;
    }
    cg_borrow(result, &arrays[C]);
    if (a_is_vector)
        remove_axis(&result->layout, result->layout.ndim - 2);
    if (b_is_vector)
        remove_axis(&result->layout, result->layout.ndim - 1);
    return CG_OK;
}
