"""The Array API standard's entry point, its inspection functions, and `device=` and `like=`."""

import io

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors

import cgpuarray as cg

INFO = cg.__array_namespace_info__()


def test_the_namespace_is_the_package():
    x = cg.ones(2)
    assert cg.__array_api_version__ == "2025.12"
    for version in (None, "2021.12", "2025.12"):
        assert x.__array_namespace__(api_version=version) is cg
    assert x.sum().__array_namespace__() is cg
    with pytest.raises(ValueError, match="2019.01"):
        x.__array_namespace__(api_version="2019.01")


@pytest.mark.parametrize("kind", [None, "bool", "integral", "numeric", ("bool", "real floating")])
def test_dtypes_are_numpys(kind):
    theirs = np.__array_namespace_info__()
    assert INFO.dtypes(kind=kind, device=INFO.default_device()) == theirs.dtypes(kind=kind)
    assert INFO.default_dtypes() == theirs.default_dtypes()


def test_capabilities_and_devices():
    assert INFO.capabilities().keys() == np.__array_namespace_info__().capabilities().keys()
    rank = INFO.capabilities()["max dimensions"]
    assert cg.empty((1,) * rank).ndim == rank
    with pytest.raises(ValueError):
        cg.empty((1,) * (rank + 1))
    assert INFO.default_device() == cg.empty(1).device
    assert INFO.default_device() in INFO.devices()
    assert len(INFO.devices()) == cg.cuda.device_count() + 1
    for misuse in (lambda: INFO.dtypes(kind="float"), lambda: INFO.default_dtypes(device="tpu")):
        with pytest.raises(ValueError):
            misuse()


WITH_DEVICE = [
    lambda xp, **k: xp.asarray([1, 2], **k),
    lambda xp, **k: xp.asarray(xp.ones(2), **k),
    lambda xp, **k: xp.asanyarray(3, **k),
    lambda xp, **k: xp.astype(xp.ones(2), "int8", **k),
    lambda xp, **k: xp.empty(0, **k),
    lambda xp, **k: xp.zeros(2, **k),
    lambda xp, **k: xp.ones(2, **k),
    lambda xp, **k: xp.full(2, [1, 2], **k),
    lambda xp, **k: xp.empty_like(xp.ones(0), **k),
    lambda xp, **k: xp.zeros_like(xp.ones(2), **k),
    lambda xp, **k: xp.ones_like([1, 2], **k),
    lambda xp, **k: xp.full_like(xp.ones(2), 3, **k),
    lambda xp, **k: xp.arange(3, **k),
    lambda xp, **k: xp.linspace([0], 1, 3, **k),
    lambda xp, **k: xp.eye(2, **k),
]
WITH_LIKE = [
    lambda xp, **k: xp.array([1, 2], **k),
    lambda xp, **k: xp.ascontiguousarray([1, 2], **k),
    lambda xp, **k: xp.asfortranarray([1, 2], **k),
    lambda xp, **k: xp.require([1, 2], **k),
    lambda xp, **k: xp.zeros(2, **k),
    lambda xp, **k: xp.full(2, 3, **k),
    lambda xp, **k: xp.arange(3, **k),
    lambda xp, **k: xp.identity(2, **k),
    lambda xp, **k: xp.tri(2, **k),
    lambda xp, **k: xp.fromfunction(lambda i: i, (2,), **k),
    lambda xp, **k: xp.fromiter(range(2), int, **k),
    lambda xp, **k: xp.frombuffer(bytes(8), **k),
    lambda xp, **k: xp.fromstring("1 2", sep=" ", **k),
    lambda xp, **k: xp.loadtxt(io.StringIO("1 2"), **k),
    lambda xp, **k: xp.genfromtxt(io.StringIO("1 2"), **k),
]


def _check_placed(make, device, /, **keyword):
    before = cg.cuda.Device()
    x = make(cg, **keyword)
    assert x.device == device
    assert cg.cuda.Device() == before
    assert_same(x, make(np))


# On a GPU, the cpu device is another than the current one.
@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("make", WITH_DEVICE)
def test_device_keyword(make, device):
    _check_placed(make, cg.cuda.Device(device), device=device)
    with pytest.raises(ValueError, match="tpu"):
        make(cg, device="tpu")


@pytest.mark.parametrize("make", WITH_LIKE)
def test_like_keyword(make):
    like = cg.empty(1, device="cpu")
    _check_placed(make, like.device, like=like)
    with pytest.raises(TypeError, match="like"):
        make(cg, like=[1])


def test_results_follow_their_operands_device():
    x = cg.ones((2, 2), device="cpu")
    for y in (cg.zeros_like(x), cg.full_like(x, 2), cg.triu(x), cg.diag(x[0]), cg.block([x, x])):
        assert y.device == x.device
    assert cg.asarray(x, device="cpu", copy=False) is x
    if cg.cuda.Device() != x.device:
        with pytest.raises(ValueError, match="copy"):
            cg.asarray(x, device=cg.cuda.Device(), copy=False)


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_take_a_dtype(name):
    ours, theirs = getattr(cg.fft, name), getattr(np.fft, name)
    assert_same(ours(7, d=0.3, dtype=cg.float32), theirs(7, 0.3).astype("float32"))
    with pytest.raises(ValueError, match="int32"):
        ours(7, dtype=cg.int32)


def test_arange_takes_its_bounds_by_name():
    compare(
        lambda xp: (xp.arange(stop=3), xp.arange(start=1, stop=4), xp.arange(1, stop=9, step=3))
    )
    compare_errors(lambda xp: xp.arange(start=3))
    compare_errors(lambda xp: xp.arange(3, start=1))


def test_ndmax_limits_nesting():
    assert cg.array([[1]], ndmax=2).shape == cg.array(cg.ones((1, 1)), ndmax=1).shape == (1, 1)
    with pytest.raises(ValueError, match="ndmax is 1"):
        cg.array([[1]], ndmax=1)
