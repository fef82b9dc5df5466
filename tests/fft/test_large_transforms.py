"""Transforms of long lines by our own kernel, which by default only a GPU uses."""

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, counting, sample

import cgpuarray as cg
from cgpuarray import _core


@pytest.fixture(autouse=True)
def _every_transform_is_large():
    where, points = _core._set_large_transforms(2), _core._set_most_recorded_points(0)
    yield
    _core._set_large_transforms(where)
    _core._set_most_recorded_points(points)


def check(name, a, passes, layout="contiguous", **keywords):
    """It takes so many passes of our kernel, and is within 3 roundings of the true result."""
    host, x = LAYOUTS[layout](np, a), LAYOUTS[layout](cg, a)
    with cg.fusion(True):
        got = getattr(cg.fft, name)(x, **keywords)
        assert str(cg.explain(got)).count("cg_fourier_large") == passes
    usual = getattr(np.fft, name)(host, **keywords)
    want = getattr(np.fft, name)(host.astype(np.result_type(host, np.longdouble)), **keywords)
    assert (got.shape, got.dtype) == (usual.shape, usual.dtype)
    assert np.linalg.norm(got.get() - want) < 3 * np.finfo(usual.dtype).eps * np.linalg.norm(want)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("n", [256, 512, 1024, 2048, 4096])
def test_rows(n, dtype):
    check("fft", sample((5, n), dtype), 1)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("n", [64, 128, 256, 512, 1024])
def test_columns(n, dtype):
    check("ifft", sample((2, n, 19), dtype), 1, axis=1, norm="ortho")


@pytest.mark.parametrize(("n", "dtype", "passes"), [(2048, "D", 1), (2048, "F", 2), (4096, "D", 2)])
def test_long_columns(n, dtype, passes):
    check("fft", sample((2, n, 17), dtype), passes, axis=1)


@pytest.mark.parametrize(("n", "dtype"), [(256, "d"), (512, "f"), (2048, "f"), (8192, "d")])
def test_real_rows(n, dtype):
    check("rfft", sample((7, n), dtype), 1)
    check("irfft", sample((7, n // 2 + 1), dtype.upper()), 1)


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("fft2", (64, 64), "F"),
        ("fft2", (64, 128), "d"),
        ("ifft2", (2, 64, 128), "i"),
        ("rfft2", (3, 64, 128), "f"),
        ("irfft2", (3, 64, 65), "D"),
        ("ifftn", (64, 64, 64), "F"),
    ],
)
def test_several_axes(name, shape, dtype):
    check(name, sample(shape, dtype), len(shape) if name.endswith("n") else 2)


@pytest.mark.parametrize(
    "shape", [(100, 96), (1500, 75), (90, 1080), (343, 243), (2688, 70), (81, 4050)], ids=str
)
def test_lengths_with_odd_factors(shape):
    check("fft2", sample(shape, "D"), 2)
    check("ifft2", sample(shape, "D"), 2)


def test_real_input_with_odd_factors():
    check("fft2", sample((100, 96), "d"), 2)
    check("fft2", sample((100, 96), "f"), 0)
    check("fft2", sample((100, 128), "d"), 2)
    check("rfft2", sample((100, 128), "d"), 2)
    check("irfft2", sample((100, 65), "D"), 2)


@pytest.mark.parametrize(("second", "launches"), [("ifft2", 3), ("fft2", 4)])
def test_a_chain_with_odd_factors(second, launches):
    def program(xp, x):
        return abs(getattr(xp.fft, second)(xp.fft.fft2(x) * x))

    host = sample((120, 75), "complex128") / 100
    x = cg.asarray(host)
    with cg.fusion(True), counting() as moved:
        fused = program(cg, x).get()
    assert moved["launches"] == launches
    np.testing.assert_allclose(fused, program(np, host), atol=1e-11)
    with cg.fusion(False):
        assert np.array_equal(fused, program(cg, x).get())


def test_two_transforms_one_way_with_odd_factors():
    def twice(xp, x):
        return xp.fft.fft2(xp.fft.fft2(x), axes=(1, 0))

    host = sample((120, 75), "complex128")
    with cg.fusion(True):
        fused = twice(cg, host).get()
    np.testing.assert_allclose(fused, twice(np, host), atol=1e-8)
    with cg.fusion(False):
        assert np.array_equal(fused, twice(cg, host).get())


@pytest.mark.parametrize(("shape", "dtype"), [((3, 2**13), "D"), ((2**16,), "F"), ((2**15,), "D")])
def test_long_lines_take_two_passes(shape, dtype):
    check("fft", sample(shape, dtype), 2)
    check("ifft", sample(shape, dtype), 2)


def test_a_longer_line_takes_three():
    check("ifft", sample(2**21, "F"), 3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    check("fft2", sample((64, 64), "complex128"), 2, layout)


def test_padding_and_cropping():
    check("rfft2", sample((50, 200), "float64"), 2, s=(64, 128))
    check("irfft2", sample((70, 40), "complex128"), 2, s=(64, 128))


@pytest.mark.parametrize(
    ("name", "shape", "keywords"),
    [
        ("fft", (3, 768), {}),
        ("fft", (3, 64), {}),
        ("fft2", (66, 64), {}),
        ("fft2", (2700, 64), {}),
        ("fft2", (64, 4200), {}),
        ("fft", (17, 8192), {}),
        ("fft", (256, 3), {"axis": 0}),
        ("rfft", (3, 513), {}),
        ("rfft", (512, 20), {"axis": 0}),
        ("rfft", (2**15,), {}),
        ("irfft", (3, 257), {"n": 513}),
    ],
)
def test_what_the_library_takes(name, shape, keywords):
    check(name, sample(shape, "d" if name == "rfft" else "D"), 0, **keywords)


def test_what_is_exact():
    n = 512
    for dtype in "dD":
        assert_same(cg.fft.fft(cg.ones(n, dtype)), n * np.eye(n, dtype=complex)[0])
        assert_same(cg.fft.fft(cg.eye(n, dtype=dtype)[0]), np.ones(n, complex))
    assert_same(cg.fft.irfft(n * cg.eye(n // 2 + 1, dtype=complex)[0]), np.ones(n))
    assert not cg.fft.rfft(sample((7, n), "float64")).get()[:, [0, -1]].imag.any()
    assert not np.signbit(cg.fft.ifft(cg.ones(n, complex)).get().imag).any()


def test_what_is_not_finite_stays_in_its_line():
    a = sample((7, 256), "float64")
    a[2, 5], a[4, 0] = np.nan, np.inf
    got = cg.fft.rfft(a).get()
    assert (np.isfinite(got).all(1) == np.isfinite(a).all(1)).all()
    assert got[4, 0] == np.inf


@pytest.mark.parametrize("name", ["fft2", "rfft2", "irfft2"])
@pytest.mark.parametrize("formula", [lambda x: x * x + 1, lambda x: cg.tanh(cg.roll(x, 1, 1)) ** x])
def test_it_computes_its_own_input(name, formula):
    x = cg.asarray(2 + sample((64, 65 if name == "irfft2" else 128), "float64") ** 2)
    x = x if name == "rfft2" else x + 0.1j
    cg.evaluate(x)
    with cg.fusion(True), counting() as moved:
        fused = getattr(cg.fft, name)(formula(x))
        cg.evaluate(fused)
    assert moved["launches"] == 2
    with cg.fusion(False):
        assert_same(getattr(cg.fft, name)(formula(x)), fused.get())


def test_a_pending_half_spectrum_is_read_and_written_like_any_array():
    def smooth(xp, u):
        for _ in range(3):
            spectrum = xp.fft.rfft2(u * abs(u))
            spectrum[:, 40:] = 0
            spectrum /= abs(spectrum).max() / 100
            u = xp.fft.irfft2(spectrum) + spectrum.real.ravel()[:128] / 100
        return u

    u = sample((64, 128), "float64")
    assert_same(smooth(cg, cg.asarray(u)), smooth(np, u), atol=1e-13)


@pytest.mark.parametrize("shape", [(256,), (7, 256)], ids=str)
def test_the_result_of_a_real_pass_is_written_to(shape):
    def filtered(xp, x):
        spectrum = xp.fft.rfft(x)
        spectrum[..., 9:] = 0
        y = xp.fft.irfft(spectrum)
        y[..., 3:] *= 2
        return y, spectrum

    x = sample(shape, "float64")
    assert_same(filtered(cg, cg.asarray(x)), filtered(np, x), atol=1e-12)


def test_a_bad_index_in_its_input():
    x, index = cg.asarray(sample(400, "complex128")), cg.arange(257).cumsum()
    with pytest.raises(IndexError):
        cg.fft.irfft(x[index]).get()


def split_step(xp, psi, potential, kinetic):
    for _ in range(4):
        psi = psi * xp.exp(-0.1j * (potential + abs(psi) ** 2))
        psi = xp.fft.ifftn(kinetic * xp.fft.fftn(psi))
    return psi


def convolved(xp, psi, potential, kinetic):
    return xp.fft.irfft2(xp.fft.rfft2(potential) * kinetic[:, :65])


def with_its_spectrum(xp, psi, potential, kinetic):
    spectrum = xp.fft.fft(psi, axis=0)
    return spectrum, abs(spectrum), abs(xp.fft.ifft(spectrum * kinetic, axis=0)) + potential


def with_an_old_spectrum(xp, psi, potential, kinetic):
    spectrum = xp.fft.fft(psi, axis=0)
    return xp.fft.ifft(spectrum * kinetic, axis=0) + spectrum


def with_a_shifted_spectrum(xp, psi, potential, kinetic):
    return xp.fft.ifft(xp.fft.fft(psi, axis=0)[::-1] * kinetic, axis=0)


def side_by_side(xp, psi, potential, kinetic):
    return xp.fft.fft(psi, axis=0), xp.fft.ifft(psi * kinetic, axis=0)


def along_another_axis(xp, psi, potential, kinetic):
    cube = psi.reshape(64, 128, 1) * xp.ones(16)
    return xp.fft.fft(xp.fft.fft(cube.reshape(64, -1), axis=0).reshape(-1, 64, 16), axis=1)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize(
    ("program", "launches"),
    [
        (split_step, 9),
        (convolved, 3),
        (with_its_spectrum, 1),
        (with_an_old_spectrum, 2),
        (with_a_shifted_spectrum, 2),
        (side_by_side, 2),
        (along_another_axis, 2),
    ],
)
def test_transforms_along_the_same_lines_share_a_kernel(program, launches, dtype):
    psi = sample((64, 128), dtype) / 8
    host = psi, psi.real[::-1].copy(), np.exp(1j * psi.imag)
    inputs = [cg.asarray(x) for x in host]
    with cg.fusion(True), counting() as moved:
        fused = program(cg, *inputs)
        cg.synchronize()
    assert moved["launches"] == launches
    assert_same(fused, program(np, *host), atol=3000 * np.finfo(dtype).eps)
    with cg.fusion(False):
        alone = program(cg, *inputs)
    for got, want in zip(fused, alone, strict=True):
        assert np.array_equal(got.get(), want.get())


def test_a_bad_index_between_two_transforms():
    x, index = cg.asarray(sample(400, "complex128")), cg.arange(256).cumsum()
    with pytest.raises(IndexError):
        cg.fft.ifft(cg.fft.fft(x[:256]) * x[index]).get()
