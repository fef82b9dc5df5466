"""cgpuarray.fft."""

import contextlib

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg
from cgpuarray import _core
from cgpuarray.fft import _host

ALONG_ONE = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
ALONG_MANY = ["fftn", "ifftn", "rfftn", "irfftn"]
ALONG_TWO = ["fft2", "ifft2", "rfft2", "irfft2"]


def signal(name, shape, single=False):
    """Input for a transform. A half spectrum is not made Hermitian: NumPy ignores what is not."""
    real = name.startswith(("rfft", "ihfft"))
    return sample(shape, ("f" if single else "d") if real else ("F" if single else "D"))


@contextlib.contextmanager
def recorded_up_to(points):
    usual = _core._set_most_recorded_points(points)
    try:
        yield
    finally:
        _core._set_most_recorded_points(usual)


@contextlib.contextmanager
def by_the_library():
    usual = _core._set_large_transforms(0)
    try:
        with recorded_up_to(0):
            yield
    finally:
        _core._set_large_transforms(usual)


@pytest.fixture(autouse=True)
def _the_cpu_records_what_a_gpu_does():
    with recorded_up_to(2**24) if str(cg.empty(1).device) == "cpu" else contextlib.nullcontext():
        yield


@pytest.fixture
def _no_transform_is_recorded():
    with by_the_library():
        yield


def check(name, a, layout="contiguous", **keywords):
    host, x = LAYOUTS[layout](np, a), LAYOUTS[layout](cg, a)
    want = getattr(np.fft, name)(host, **keywords)
    # NumPy rounds its scale to float16 for input of that dtype.
    error = (1e-3 if a.dtype == "float16" else 40 * float(np.finfo(want.dtype).eps)) * float(
        np.abs(want).max(initial=1)
    )
    assert_same(getattr(cg.fft, name)(x, **keywords), want, atol=error)
    with by_the_library():
        assert_same(getattr(cg.fft, name)(x, **keywords), want, atol=error)
    assert_same(x, host)


@pytest.mark.parametrize("name", ALONG_ONE)
def test_one_axis(name):
    a = signal(name, (6, 5, 8))
    for axis in (0, 1, -1):
        for n in (None, 1, 2, 3, 4, 13):
            check(name, a, n=n, axis=axis)
    for norm in ("backward", "ortho", "forward"):
        check(name, signal(name, 30, single=True), norm=norm)


@pytest.mark.parametrize("name", ALONG_MANY)
@pytest.mark.parametrize(
    "axes",
    [None, (1,), (0, 1), (1, 0), (2, 3), (3, 2), (0, 2), (0, 1, 2), (3, 1, 2), (1, 1), (0, 2, 0)],
    ids=str,
)
def test_many_axes(name, axes):
    a = signal(name, (4, 5, 3, 6))
    check(name, a, axes=axes)
    if axes:
        for s in ((7, 2, 5), (1, -1, 4), (3, 4, 1)):
            check(name, a, s=s[-len(axes) :], axes=axes, norm="ortho")


@pytest.mark.parametrize("name", ALONG_TWO)
def test_two_axes(name):
    check(name, signal(name, (2, 12, 9), single=True))
    check(name, signal(name, (12, 9)), s=[10, 15], norm="forward")


@pytest.mark.parametrize("name", ["fftn", "ifftn"])
@pytest.mark.parametrize("axes", [(0,), (1,), (2,), (0, 1), (2, 1), (0, 2), None], ids=str)
def test_whole_spectrum_of_real_input(name, axes):
    for shape in ((4, 5, 6), (3, 2, 7), (5, 1, 2)):
        check(name, sample(shape, "float64"), axes=axes)
    check(name, sample((4, 5, 6)), "transposed", axes=axes)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize(
    "shape", [(65537,), (3, 2**15), (2**13, 3), (4100, 64), (300, 301)], ids=str
)
def test_long_transforms_keep_their_input(name, shape):
    check(name, signal(name, shape, single=True), axis=int(np.argmax(shape)))
    check(name + "n", signal(name, shape))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    for name in ("fft", "rfft", "irfft2"):
        check(name, signal(name, (5, 7), single=True), layout)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float32"])
def test_dtypes(dtype):
    for name in ("fft", "rfft", "irfft", "irfft2"):
        check(name, sample((3, 4), dtype))


def test_bfloat16_is_transformed_in_single_precision():
    a = sample(8, cg.bfloat16)
    assert_same(cg.fft.rfft(a), np.fft.rfft(a.astype("float32")), atol=1e-5)


@pytest.mark.parametrize("name", ALONG_ONE)
def test_empty(name):
    check(name, signal(name, (0, 4)))
    if name not in ("irfft", "hfft"):
        check(name, signal(name, (3, 0)), n=4)


def test_no_axes():
    check("fftn", sample((2, 3)), axes=())


def test_list():
    assert_same(cg.fft.fft([0, 1, 0, 0]), np.fft.fft([0, 1, 0, 0]), atol=1e-15)


def test_nan_stays_in_its_own_transform():
    a = sample((3, 16), "float64")
    a[1, 4] = np.nan
    assert np.isnan(cg.fft.rfft(a).get()).all(1).tolist() == [False, True, False]


@pytest.mark.parametrize("name", ALONG_ONE + ALONG_MANY + ALONG_TWO)
def test_out(name):
    a = signal(name, (4, 6))
    want = getattr(np.fft, name)(a)
    out = cg.empty(want.shape, want.dtype, order="F")
    assert getattr(cg.fft, name)(a, out=out) is out
    assert_same(out, want, atol=1e-13)


def test_in_place():
    compare(lambda xp, x: (xp.fft.fft(x, out=x), x), signal("fft", (4, 6)), atol=1e-13)


def test_later_write_to_the_input_is_not_seen():
    def scenario(xp, x):
        y = xp.fft.ifft(x)
        x[...] = 0
        return y

    compare(scenario, signal("fft", 8), atol=1e-14)


@pytest.mark.usefixtures("_no_transform_is_recorded")
def test_more_shapes_than_there_are_plans():
    a = signal("fft", 80)
    x = cg.asarray(a)
    lengths = [*range(2, 72), 2]
    assert_same(
        [cg.fft.fft(x[:n]) for n in lengths], [np.fft.fft(a[:n]) for n in lengths], atol=1e-12
    )


@pytest.mark.parametrize(
    ("scenario", "launches"),
    [
        (lambda x: cg.fft.fft(x), 1),
        (lambda x: cg.fft.fft(x, axis=0), 1),
        (lambda x: cg.fft.fft2(x.T), 1),
        (lambda x: abs(cg.fft.ifft2(x)) + 1, 2),
        (lambda x: cg.fft.irfft2(x * 2j), 3),
    ],
)
@pytest.mark.usefixtures("_no_transform_is_recorded")
def test_no_needless_pass(scenario, launches):
    x = cg.asarray(signal("fft", (8, 9)))
    with cg.fusion(True), counting() as moved:
        cg.evaluate(scenario(x))
    assert moved["launches"] == launches


@pytest.mark.parametrize("name", ["fftn", "ifftn"])
@pytest.mark.usefixtures("_no_transform_is_recorded")
def test_a_spectrum_is_the_same_pending_or_stored(name):
    x = cg.asarray(sample((4, 5, 6), "float64"))

    def uses(stored):
        spectra = [getattr(cg.fft, name)(x) for _ in range(4)]
        cg.evaluate(*spectra[: 4 * stored])
        spectra[3][1:, :, 4] = 0
        return spectra[0].T[::-2, 1:] * 3, spectra[1].ravel()[7:], spectra[2].imag, spectra[3]

    assert_same(uses(False), tuple(y.get() for y in uses(True)))


@pytest.mark.parametrize("axes", [(0,), (3,), (0, 1), (2, 3), (1, 2, 3)], ids=str)
@pytest.mark.parametrize("n", [6, 7])
@pytest.mark.usefixtures("_no_transform_is_recorded")
def test_the_library_is_given_a_hermitian_spectrum(axes, n):
    """cuFFT needs one. NumPy does not, so on the cpu device only this shows a lapse."""
    seen = []

    def spy(kind, source, out):
        seen.append(source.copy())
        _host.transform(kind, source, out)

    _core._hooks.fft = spy
    try:
        with cg.cuda.Device("cpu"):
            cg.fft.irfftn(signal("fft", (4, 5, 4, 4)), (4, 5, n)[-len(axes) :], axes)
    finally:
        _core._hooks.fft = _host.transform
    (spectrum,) = seen
    inner = tuple(range(1, len(axes)))
    for k in (0, 3) if n == 6 else (0,):
        plane = spectrum[..., k]
        image = np.roll(np.flip(plane, inner), 1, inner) if inner else plane
        np.testing.assert_array_equal(plane, image.conj())


@pytest.mark.usefixtures("_no_transform_is_recorded")
def test_a_derivative_makes_one_pass_between_its_transforms_and_none_after():
    a = sample((8, 9), "float64")
    x, k = cg.asarray(a), cg.asarray(a[0])
    with cg.fusion(True), counting() as moved:
        result = x * cg.real(cg.fft.ifftn(1j * k * cg.fft.fftn(x)))
        cg.evaluate(result)
    assert moved["launches"] == 4
    assert_same(result, a * np.fft.ifftn(1j * a[0] * np.fft.fftn(a)).real, atol=1e-13)


@pytest.mark.parametrize("single", [False, True])
def test_short_lines_are_as_accurate_as_numpys(single):
    for n in (2, 7, 8, 27, 49, 100, 210, 256, 343, 420, 625, 729, 1000, 1024):
        a = signal("fft", (5, n), single)
        want = np.fft.fft(a.astype("clongdouble"))
        for got in (cg.fft.fft(a).get(), cg.fft.fft(a.T.copy(), axis=0).get().T):
            error = np.linalg.norm(got - want) / np.linalg.norm(want)
            assert error < 2 * np.finfo(a.dtype).eps, n


@pytest.mark.parametrize("shape", [(3000, 2), (2, 3000, 3), (700, 15, 5), (1100, 64)], ids=str)
def test_many_short_lines(shape):
    check("fft", signal("fft", shape), axis=1)
    check("irfft", signal("fft", shape), axis=1)


@pytest.mark.parametrize("n", [6, 20, 64, 100, 360])
def test_what_is_exact_in_a_short_transform(n):
    assert_same(cg.fft.fft(cg.ones(n)), n * np.eye(n, dtype=complex)[0])
    assert_same(cg.fft.fft(cg.eye(n)[0]), np.ones(n, complex))
    assert not cg.fft.rfft(sample((9, n), "float64")).get()[:, [0, -1]].imag.any()
    assert not np.signbit(cg.fft.ifft(cg.ones(n, complex)).get().imag).any()


@pytest.mark.parametrize("name", ["fft2", "ifft2", "rfft2", "irfft2"])
def test_a_short_transform_computes_its_own_input(name):
    x = cg.asarray(signal(name, (12, 9)))
    with cg.fusion(True), counting() as moved:
        fused = getattr(cg.fft, name)(x * x + 1)
        cg.evaluate(fused)
    assert moved["launches"] == 2
    with cg.fusion(False):
        assert_same(getattr(cg.fft, name)(x * x + 1), fused.get())


def test_a_loop_of_short_transforms_is_replayed():
    def diffuse(xp, u, damping):
        for _ in range(10):
            u = xp.fft.irfft2(damping * xp.fft.rfft2(u * abs(u)))
        return u

    given = sample((20, 20), "float64") / 9, sample((20, 11), "float64") / 9
    for _ in range(4):
        arrays = [cg.asarray(a) for a in given]
        with cg.fusion(True), counting() as moved:
            got = diffuse(cg, *arrays)
            cg.evaluate(got)
    assert moved["launches"] == moved["replayed"] == 40
    assert_same(got, diffuse(np, *given), atol=1e-15)


def test_a_bad_index_in_the_input_of_a_short_transform():
    x, index = cg.asarray(signal("fft", 400)), cg.arange(300).cumsum()[25:30]
    with pytest.raises(IndexError):
        cg.fft.irfft(x[index]).get()


def test_deprecated_arguments():
    a = signal("fft", (3, 4, 5))
    with pytest.warns(DeprecationWarning, match="without `axes`"):
        assert_same(cg.fft.fftn(a, (3, 6)), np.fft.fftn(a, (3, 6), (1, 2)), atol=1e-13)
    with pytest.warns(DeprecationWarning, match="None in `s`"):
        assert_same(cg.fft.irfft2(a, (None, None)), np.fft.irfft2(a), atol=1e-13)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, x: xp.fft.fft(x, 0),
        lambda xp, x: xp.fft.fft(x, -1),
        lambda xp, x: xp.fft.fft(x, 2.0),
        lambda xp, x: xp.fft.fft(x, axis=2),
        lambda xp, x: xp.fft.fft(x[0, 0]),
        lambda xp, x: xp.fft.fft(x[:, :0]),
        lambda xp, x: xp.fft.fft(x, norm="unit"),
        lambda xp, x: xp.fft.hfft(x, norm="unit"),
        lambda xp, x: xp.fft.fft(x, out=x),
        lambda xp, x: xp.fft.fft(x, 5, out=x * 1j),
        lambda xp, x: xp.fft.rfft(x * 1j),
        lambda xp, x: xp.fft.irfft(x[:, :1]),
        lambda xp, x: xp.fft.fft2(x[0]),
        lambda xp, x: xp.fft.fftn(x, (3,), (0, 1)),
        lambda xp, x: xp.fft.rfftn(x, axes=()),
        lambda xp, x: xp.fft.fftfreq(2.5),
        lambda xp, x: xp.fft.fftfreq(0),
        lambda xp, x: xp.fft.fftfreq(-2),
        lambda xp, x: xp.fft.rfftfreq(4, 0),
        lambda xp, x: xp.fft.fftshift(x, 2),
    ],
)
def test_errors(scenario):
    compare_errors(scenario, sample((3, 4)))


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies(name):
    for args in ((1,), (8,), (9, 0.1), (np.int32(100), 1 / 100), (6, np.float32(0.3))):
        compare(lambda xp, args=args: getattr(xp.fft, name)(*args))
    compare(lambda xp, t: getattr(xp.fft, name)(5, t[1] - t[0]), np.array([0.5, 0.75]))
    compare(lambda xp, t: getattr(xp.fft, name)((t > 0).sum()), np.arange(6))


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@pytest.mark.parametrize("axes", [None, 0, -1, (1,), [0, 1]], ids=str)
def test_shifts(name, axes):
    compare(lambda xp, x: getattr(xp.fft, name)(x, axes), sample((4, 5)))
