"""NumPy's own functions, and the tools built on them, given our arrays."""

import numpy as np
import pytest
from helpers import assert_same, counting, sample

import cgpuarray as cg


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.sin(x),
        lambda x: np.concatenate([x, np.ones((1, 4))]),
        lambda x: np.where(x > 0, x, 0),
        lambda x: np.mean(x, axis=0, keepdims=True),
        lambda x: np.nanmax(x),
        lambda x: np.linalg.norm(x),
        lambda x: np.fft.rfft(x),
        lambda x: np.einsum("ij,kj", x, x),
        lambda x: np.zeros_like(x),
        lambda x: np.lib.stride_tricks.sliding_window_view(x, 2, 1),
        lambda x: np.arange(3, like=x),
        lambda x: np.asarray([1, 2], like=x),
        lambda x: np.full((2, 2), 7, like=x),
    ],
)
def test_numpy_functions_stay_on_the_device(call):
    host = sample((3, 4), "float64")
    x = cg.asarray(host)
    with counting() as moved:
        got = call(x)
    assert moved["bytes_downloaded"] == 0
    assert_same(got, call(host), atol=1e-14)


def test_a_function_that_we_lack_raises():
    with pytest.raises(TypeError, match="no implementation found"):
        np.datetime_as_string(cg.ones(2))


def test_copyto_fills_a_host_array():
    host = np.zeros(3)
    np.copyto(host, cg.arange(3), where=cg.arange(3) != 1)
    assert host.tolist() == [0, 0, 2]
    np.copyto(dst=host, src=cg.arange(3))
    assert host.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "call",
    [
        lambda host, x, i: np.copyto(dst=host, src=x),
        lambda host, x, i: np.put(host, i, x),
        lambda host, x, i: np.put(a=host, ind=i, v=x),
        lambda host, x, i: np.putmask(host, x > 1, x),
        lambda host, x, i: np.place(host, x > 1, x),
        lambda host, x, i: np.put_along_axis(host, i, x[:2], 0),
        lambda host, x, i: np.cumsum(x, out=host),
        lambda host, x, i: np.clip(x, 1, 2, host),
        lambda host, x, i: np.sum(x[None], 0, None, host),
        lambda host, x, i: np.dot(np.eye(4), x, host),
        lambda host, x, i: np.concatenate([x[2:], x[:2]], 0, host),
        lambda host, x, i: np.einsum("i,i->i", x, x, out=host),
    ],
)
def test_functions_write_to_a_host_array(call):
    x, i = np.arange(4.0), np.array([3, 1])
    got, want = np.full(4, 9.0), np.full(4, 9.0)
    result = call(got, cg.asarray(x), cg.asarray(i))
    assert result is (None if call(want, x, i) is None else got)
    assert got.tolist() == want.tolist()


def test_like_follows_the_device():
    x = cg.ones(1).to_device("cpu")
    assert np.ones(2, like=x).device == x.device


def test_comparisons_and_formats():
    host = sample(5, "float64")
    x = cg.asarray(host)
    np.testing.assert_allclose(x, host)
    np.testing.assert_array_equal(x, host)
    with pytest.raises(AssertionError, match="Mismatched"):
        np.testing.assert_allclose(x + 1, host)
    assert x.sum() == pytest.approx(host.sum())
    assert x.sum() != pytest.approx(host.sum() + 1)
    assert x == pytest.approx(host)
    assert host.sum() == pytest.approx(x.sum())
    assert f"{x.mean():.3f}" == f"{host.mean():.3f}"


def test_get_array_module():
    assert cg.get_array_module(1, cg.ones(1)) is cg
    assert cg.get_array_module(np.ones(1), [1]) is np


def test_matplotlib_draws_them():
    figures = pytest.importorskip("matplotlib.figure")
    host = sample((4, 5))
    x, figure = cg.asarray(host), figures.Figure()
    axes = figure.subplots()
    (line,) = axes.plot(x[0], x[1])
    image = axes.imshow(x)
    axes.scatter(x[0], x[1], c=x[2])
    axes.hist(x[3])
    figure.draw_without_rendering()
    np.testing.assert_array_equal(line.get_ydata(), host[1])
    np.testing.assert_array_equal(image.get_array(), host)
