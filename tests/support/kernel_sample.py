"""Launches every template and every kernel file, for compilers and sanitizers to look at.

The command line may name some of `PARTS`. The last line printed is `FINISHED`.
"""

import functools
import re
import sys
from pathlib import Path

import numpy as np

import cgpuarray as cg

CHAIN_LENGTH = 12
FINISHED = "the sample ran to its end"
DTYPES = [*map(np.dtype, "?bBhHiIlLefdFD"), np.dtype(cg.bfloat16)]


def stored(shape, dtype="float32"):
    """Values from 0 to 8, so that kernels take their branches and they serve as indices."""
    return cg.asarray(np.random.default_rng(0).integers(9, size=shape).astype(dtype))


def ufuncs(module):
    found = {
        function.__name__: function
        for function in vars(module).values()
        if isinstance(function, cg.ufunc) and function.signature is None
    }
    return [found[name] for name in sorted(found)]


def every_ufunc(dtype, module=cg):
    """Fuse every ufunc that takes this dtype into a few chains."""
    x = stored(64, dtype)
    results = []
    for function in ufuncs(module):
        second = stored(64, "int32") if function.__name__ == "ldexp" else x
        try:
            result = function(*(x, second, x)[: function.nin])
        except TypeError:
            continue
        results += result if isinstance(result, tuple) else [result]
    del result
    while results:
        total = x
        for _ in range(min(CHAIN_LENGTH, len(results))):
            total = total + results.pop()
        cg.evaluate(total)


def conversions():
    for source in DTYPES:
        x = stored(64, source)
        total = x.astype("complex128")
        for target in DTYPES:
            part = x.real if source.kind == "c" and target.kind != "c" else x
            total = total + part.astype(target).astype("complex128")
        cg.evaluate(total)


def reductions():
    square = stored((300, 300))
    for method in ("sum", "prod", "min", "any", "mean", "var", "std", "argmax"):
        for axis in (0, 1):
            cg.evaluate(getattr(square, method)(axis))
    for shape, axis in (((300_000,), 0), ((70_000, 4), 0), ((70_000, 4), 1), ((9, 50, 7), (0, 2))):
        cg.evaluate(stored(shape).var(axis))
    for dtype, method in (
        ("bool", "all"),
        ("int8", "sum"),
        ("uint16", "argmin"),
        ("int64", "max"),
        ("float16", "var"),
        (cg.bfloat16, "sum"),
        ("float64", "argmin"),
        ("complex64", "max"),
        ("complex128", "var"),
    ):
        cg.evaluate(getattr(stored((40, 300), dtype), method)(1))
    cg.evaluate(cg.nanmean(square, 0), cg.nanstd(square, 0), cg.nanvar(square, 1))
    cg.evaluate(cg.subtract.reduce(square), (square * square.T).sum(1))


def shared_passes():
    """Sibling reductions, rows that are read back, short axes, and a fold down a matrix."""
    for dtype, shape in (("float32", (300, 300)), ("float64", (40, 5000)), ("float16", (2000, 3))):
        x = stored(shape, dtype)
        cg.evaluate(x.min(), x.var(), x.argmax())
        cg.evaluate(x.sum(0), x.max(0))
        powers = cg.exp(x - x.max(1, keepdims=True))
        cg.evaluate(powers / powers.sum(1, keepdims=True))
    usual = cg._core._set_small_bytes(0)
    a, v = stored((4096, 512)), stored(512)
    cg.evaluate(a.T @ cg.tanh(a @ v))
    cube = stored((34, 35, 70))
    cg.evaluate(cg.roll(cube, 1, 0) + cg.roll(cube, 1, 1) + cg.roll(cube, -1, 2))
    a, v = stored((1024, 4500), "float64"), stored(4500, "float64")
    cg.evaluate(a.T @ cg.tanh(a @ v), stored((40, 300, 3)).sum(1))
    cg._core._set_small_bytes(usual)
    a[1:-1, 1:-1] = a[2:, 1:-1] + a[:-2, 1:-1]
    a[0], a[:, -1] = a[1], 0


def scans():
    for dtype in ("bool", "float16", "float32", "complex128"):
        x = stored((300, 300), dtype)
        cg.evaluate(x.cumsum(), x[:9].cumsum(0), cg.extract(x, x), cg.flatnonzero(x))
        cg.evaluate(cg.convolve(x[0], x[1]), cg.add.reduceat(x, [0, 7]))
    cg.evaluate(x.cumprod())  # It takes the most shared memory.
    cg.evaluate(stored(70_001).cumsum(), stored((70_001, 2)).cumsum(1))
    cg.evaluate(cg.logaddexp.accumulate(stored(100)), cg.subtract.accumulate(stored(100)))


def layouts():
    a, b = stored((300, 300)), stored((300, 300))
    bytes_ = stored(4001, "uint8")
    cg.evaluate(a + b.T)
    cg.evaluate(a[::2, ::-3] * b[0, :100] + b[:150, :1])
    cg.evaluate(bytes_[1:] - bytes_[:-1])
    cg.evaluate(bytes_[1:].view("float64") * 2)
    cg.evaluate(cg.roll(a, 1, axis=0) + cg.roll(a, -1, axis=1))
    cg.evaluate(cg.where(a > b, cg.clip(a, 0, 1), cg.arange(300, dtype="float32")))
    cg.evaluate(cg.concatenate([a, b], axis=1), cg.isclose(a, b), a[:9].astype("int32") < 2**40)
    cg.evaluate(cg.stack(list(a[:12])))
    cg.evaluate(stored(9, "int64") < stored(9, "uint64"))
    cg.evaluate(stored((20, 30), "int32") @ stored((30, 10), "int32"))
    a[1:-1, 1:-1] = a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2]
    a[:, 0] += b[0]


def ordering():
    for dtype in ("uint8", "float64"):
        for x in (stored(100, dtype), stored(5000, dtype)):
            cg.evaluate(cg.sort(x), cg.argsort(x), cg.median(x), cg.searchsorted(x, x))
    scattered = cg.asarray(np.random.default_rng(0).normal(size=70_001))
    cg.evaluate(cg.argsort(scattered[:20_001]), cg.quantile(scattered, [0.1, 0.5]))
    cg.evaluate(cg.searchsorted(stored(9, "complex64"), np.complex64(1)))


def draws():
    rng = cg.random.Generator(cg.random.Philox4x32(0))
    for dtype in ("float32", "float64"):
        cg.evaluate(rng.standard_normal(64, dtype) + rng.standard_exponential(64, dtype))
    cg.evaluate((rng.random(64) * rng.integers(9, size=64)).sum())
    cg.evaluate(rng.beta(1, 2, 64) + rng.gamma(1, 2, 64) + rng.vonmises(1, 2, 64))
    counts = rng.binomial(9, 0.5, 64) + rng.hypergeometric(5, 6, 7, 64)
    cg.evaluate(counts + rng.poisson(3, 64) + rng.zipf(2, 64))
    cg.random._seeded.stream.has_kernels_on_cpu = True
    rng, legacy, count = cg.random.default_rng(0), cg.random.RandomState(0), 2**17
    cg.evaluate(rng.random(count) + rng.random(count, "float32"), rng.standard_gamma(2, count))
    cg.evaluate(rng.binomial(90, 0.5, count), rng.integers(9, size=count, dtype="int8"))
    cg.evaluate(legacy.rand(count), legacy.randn(count))
    cg.evaluate(cg.random._seeded.legacy_gamma.next_values(legacy._stream._words, 1.5, 2000))


def users_code():
    code = "y = T(2) * exp(x) / (x + a) + r[r.size() - 1 - i]; if (max(abs(x), 0) > sin(i)) return;"
    for dtype in ("float16", "complex64"):
        x = stored((4, 5), dtype)
        cg.ElementwiseKernel("T x, T a, raw T r", "T y", code)(x.T, 1, x)
        cg.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a", 0)(x, axis=0)


def indexing():
    index = stored(4000, "int64")
    for dtype in ("int32", "float32", "complex128"):
        few, many, items = stored(9, dtype), stored(9000, dtype), stored(4000, dtype)
        cg.add.at(few, index, items)
        cg.add.at(many, index, items)
        cg.maximum.at(many, index, items)
    many[index] = items
    many[index[:9]] = items[:9]
    cg.evaluate(stored((9, 300))[index], cg.bincount(index), *cg.histogram(stored(4000), 9, (0, 2)))


def around_libraries():
    for dtype in ("float32", "float64"):
        cg.evaluate(cg.fft.irfft2(cg.fft.fft2(stored((6, 6), dtype))))
        cg.evaluate(cg.fft.irfft2(cg.fft.fft2(stored((11, 6), dtype))))
        cg.evaluate(cg.fft.rfft2(stored((1, 1000), dtype)))
        cg.evaluate(cg.fft.rfft2(stored((21, 20), dtype)))
    cg.linalg._tall.shrunk(stored((3000, 3), "float64"), stored((3000, 1), "float64"))
    cg.evaluate(cg.linalg.det(stored((5, 9, 9))), *cg.scipy.linalg.lu(stored((5, 5))))


def small_matrices():
    for dtype in ("float32", "complex128"):
        a = stored((150, 3, 3), dtype) + 30 * cg.eye(3, dtype=dtype)
        cg.evaluate(cg.linalg.solve(a, a), cg.linalg.cholesky(a), cg.linalg.det(a))
    usual, x = cg._core._set_small_bytes(0), stored((1000, 8), "float64")
    cg.evaluate(x @ x[:8], x.T @ x, x.reshape(-1, 8, 8) @ x.reshape(-1, 8, 8))
    cg._core._set_small_bytes(usual)


def large_transforms():
    where = cg._core._set_large_transforms(2)
    points = cg._core._set_most_recorded_points(0)
    cg.evaluate(cg.fft.irfft2(cg.fft.rfft2(stored((3, 64, 128)))))
    cg.evaluate(cg.fft.irfft(cg.fft.rfft(stored((3, 1024), "float64"))))
    cg.evaluate(abs(cg.fft.ifft2(cg.fft.fft2(stored((64, 128), "float64")) / 3)))
    cg.evaluate(cg.fft.ifft2(cg.fft.fft2(stored((70, 90), "float64")) * 2))
    cg.evaluate(cg.fft.fft(stored(2**13, "complex128")))
    cg.evaluate(cg.fft.fft(stored((2048, 17), "complex64"), axis=0))
    cg._core._set_large_transforms(where)
    cg._core._set_most_recorded_points(points)


def eigenvalues():
    cg.evaluate(cg.linalg.eigvals(stored((70, 3, 3))))


def pooling():
    x = stored((2, 8, 8, 8), "float16")
    for image, kernel in ((x, 3), (x.transpose(0, 3, 1, 2), 6)):
        cg.nn.max_pool_grad(cg.nn.max_pool(image, kernel), image, kernel)
        cg.nn.avg_pool_grad(cg.nn.avg_pool(image, kernel), image.shape, kernel)


def rows():
    for dtype, shape in (("float32", (37, 5)), ("float16", (5, 1000)), ("float32", (3, 9001))):
        x = stored(shape, dtype)
        cg.evaluate(cg.nn.softmax(x), *cg.nn.layer_norm_grad(x, x, x[0]))
    cg.evaluate(cg.nn.softmax_grad(x, x), cg.nn.rms_norm(x, x[0]))


def convolution():
    x, w = stored((2, 4, 9, 7)), stored((20, 4, 3, 3))
    options = {"padding": 1, "backend": "native"}
    y = cg.nn.conv(x, w, **options)
    cg.evaluate(cg.nn.conv_grad_input(y, w, x.shape, **options))
    cg.evaluate(cg.nn.conv_grad_weight(y, x, w.shape, **options))


def images():
    ndimage, image = cg.scipy.ndimage, stored((40, 50))
    cg.evaluate(ndimage.gaussian_filter(image, 1), ndimage.maximum_filter(image, 11))
    cg.evaluate(ndimage.convolve(image, stored((4, 3))), ndimage.sobel(image))
    cg.evaluate(ndimage.median_filter(image, 3), ndimage.median_filter(image, 13))
    cg.evaluate(ndimage.rotate(image, 10), ndimage.label(image)[0])
    cg.evaluate(ndimage.distance_transform_edt(image), cg.scipy.spatial.distance.pdist(image))


def signals():
    signal, x = cg.scipy.signal, stored(20000)
    cg.evaluate(signal.lfilter([1], [1, 0.5], x), signal.lfilter([1], [1] + [0] * 40 + [0.5], x))
    cg.evaluate(signal.upfirdn(x[:9], x, 3, 2), signal.find_peaks(x, distance=5, prominence=1)[0])
    signal._tile_kernel.convolve_in_tiles(x, x[:99], 12, (0,), x.shape)


def sparse_matrices():
    sparse, x = cg.scipy.sparse, stored(500)
    bands = sparse.diags_array([x, x[1:]], offsets=[0, -1])
    rows = bands.tocsr()
    cg.evaluate(bands @ x, rows @ x, rows @ stored((500, 4)), (rows @ rows).diagonal())
    cg.evaluate(sparse.linalg.spsolve_triangular(rows, x, unit_diagonal=True))


def stencils():
    """A pass with guards, one with short rows, and then several turns of a loop in one."""
    u, v = stored((301, 301), "float64"), cg.zeros((301, 301))
    usual = cg._core._set_small_bytes(16)
    v[1:-1, 1:-1] = u[2:, 1:-1] - u[1:-1, :-2]
    cg.evaluate(v)
    cg.evaluate(cg.stack([u, u * v, v], axis=-1))
    for _ in range(8):
        u[1:-1, 1:-1] = (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) / 4.5
    cg.evaluate(u)
    cg._core._set_small_bytes(usual)


def wide_indices():
    usual = cg._core._set_wide_threshold(0)
    a = stored((300, 300))
    cg.evaluate(a + 1)
    cg.evaluate(a + a.T)
    cg.evaluate(cg.roll(a, 1, axis=1)[::2])
    cg.evaluate(a.sum(0), a.argmax(1), a.var())
    cg.evaluate(a.cumsum(), cg.argsort(stored(5000)))
    cg._core._set_wide_threshold(usual)


UFUNC_DTYPES = "bool int16 uint64 float16 float32 float64 complex64 complex128 bfloat16".split()
PARTS = {
    part.__name__: part
    for part in (reductions, scans, ordering, indexing, convolution, rows, pooling, layouts)
    + (conversions, draws, users_code, around_libraries, eigenvalues, wide_indices)
    + (shared_passes, large_transforms, stencils, images, signals, sparse_matrices)
    + (small_matrices,)
} | {f"ufuncs_{name}": functools.partial(every_ufunc, name) for name in UFUNC_DTYPES}
PARTS |= {
    f"special_{name}": functools.partial(every_ufunc, name, cg.special)
    for name in ("float32", "complex64")
}


def files_left_out(dump):
    """The files of device code that no source in the folder `dump` took in."""
    root = Path(__file__).parents[2]
    files = {
        path.relative_to(root).as_posix()
        for folder in ("kernels", "templates")
        for path in (root / folder).rglob("*.cu*")
    }
    for source in Path(dump).glob("*.cu"):
        files -= set(re.findall(r'^#line 1 "(.*)"', source.read_text("utf-8"), re.MULTILINE))
    return sorted(files)


if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
        cg.synchronize()
    print(FINISHED)
