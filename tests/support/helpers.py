"""Inputs, layouts and comparisons with NumPy, for all the tests."""

import contextlib
import textwrap

import numpy as np
import pytest
from commands import python

import cgpuarray as cg

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEXES]


def sample(shape, dtype="float32", seed=0):
    """Seeded host values of modest size, of both signs where the dtype has them."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        values = rng.random(shape) < 0.5
    elif dtype.kind in "iu":
        values = rng.integers(-50 if dtype.kind == "i" else 0, 50, shape)
    elif dtype.kind == "c":
        values = rng.uniform(-2, 2, shape) + 1j * rng.uniform(-2, 2, shape)
    else:
        values = rng.uniform(-2, 2, shape)
    return np.array(values).astype(dtype)


def _misaligned(xp, a):
    raw = np.concatenate([np.zeros(1, np.uint8), a.reshape(-1).view(np.uint8)])
    return xp.array(raw)[1:].view(a.dtype).reshape(a.shape)


def _offset(xp, a):
    return xp.array(np.concatenate([np.zeros(1, a.dtype), a.reshape(-1)]))[1:].reshape(a.shape)


# Each makes an array of the module `xp` from a C-ordered host array of one dimension or more. All
# keep its shape, and all but "broadcast" its values.
LAYOUTS = {
    "contiguous": lambda xp, a: xp.array(a),
    "sliced": lambda xp, a: xp.array(np.repeat(a, 2, axis=-1))[..., ::2],
    "reversed": lambda xp, a: xp.array(np.flip(a).copy())[(slice(None, None, -1),) * a.ndim],
    "transposed": lambda xp, a: xp.array(a.T.copy()).T,
    "broadcast": lambda xp, a: xp.broadcast_to(xp.array(a[:1]), a.shape),
    "offset": _offset,
    "misaligned": _misaligned,
}


def tolerance(dtype):
    """The relative error allowed to a sum or a product of a few hundred values of `dtype`."""
    return {
        "float16": 4e-3,
        "bfloat16": 3e-2,
        "float32": 2e-5,
        "complex64": 2e-5,
        "float64": 1e-12,
        "complex128": 1e-12,
    }.get(np.dtype(dtype).name, 0.0)


def _defined_strides(a):
    """A stride means nothing where a dimension has one element, or the array none."""
    return [stride for stride, n in zip(a.strides, a.shape, strict=True) if n > 1 and a.size]


def assert_same(got, want, rtol=0.0, atol=0.0, strides=False):
    """`got` is a device array, or a sequence of them, with the shape, dtype and values of `want`.

    Values are equal unless a tolerance is given. NaN equals NaN.
    """
    if isinstance(want, tuple | list):
        assert type(got) is type(want)
        for one, other in zip(got, want, strict=True):
            assert_same(one, other, rtol, atol, strides)
        return
    assert isinstance(got, cg.ndarray), type(got)
    want = np.asarray(want)
    assert got.shape == want.shape
    assert got.dtype == want.dtype
    if strides:
        assert _defined_strides(got) == _defined_strides(want)
    host = cg.asnumpy(got)
    if want.dtype.name == "bfloat16":
        host, want = host.astype(np.float32), want.astype(np.float32)
    if rtol or atol:
        np.testing.assert_allclose(host, want, rtol=rtol, atol=atol)
    else:
        np.testing.assert_array_equal(host, want)


def compare(scenario, *inputs, **closeness):
    """`scenario(xp, *arrays)` gives the same under both libraries, each on copies of `inputs`."""
    want = scenario(np, *(np.array(a) for a in inputs))
    assert_same(scenario(cg, *(cg.array(a) for a in inputs)), want, **closeness)


def compare_errors(scenario, *inputs):
    """`scenario(xp, *arrays)` raises under both libraries, and the same public class."""
    with pytest.raises(Exception) as expected:  # noqa: B017, PT011
        scenario(np, *(np.array(a) for a in inputs))
    public = next(cls for cls in expected.type.__mro__ if "._" not in cls.__module__)
    with pytest.raises(public):
        scenario(cg, *(cg.array(a) for a in inputs))


@contextlib.contextmanager
def counting():
    """Yield a dict that holds, once the block ends, how far each of `cg.stats()` moved in it."""
    cg.synchronize()
    before, moved = cg.stats(), {}
    yield moved
    moved.update({name: value - before[name] for name, value in cg.stats().items()})


@contextlib.contextmanager
def small_bytes(count):
    """Within the block, arrays of more than `count` bytes are planned as large ones are."""
    usual = cg._core._set_small_bytes(count)
    try:
        yield
    finally:
        cg._core._set_small_bytes(usual)


def counter_based(seed, xp=cg, interface="Generator"):
    """A generator on `Philox4x32`, or NumPy's on its default."""
    bits = cg.random.Philox4x32 if xp is cg else np.random.PCG64
    return getattr(xp.random, interface)(bits(seed))


def run_python(source, check=True, timeout=300, **environment):
    """Run `source` in a new interpreter, as `commands.python` does."""
    done = python("-c", textwrap.dedent(source), timeout=timeout, **environment)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
