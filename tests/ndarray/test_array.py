"""The array object: attributes, conversions, text, and what it can be made from."""

import copy
import gc
import operator
import weakref

import ml_dtypes
import numpy as np
import pytest
from helpers import (
    DTYPES,
    LAYOUTS,
    assert_same,
    compare,
    compare_errors,
    counting,
    run_python,
    sample,
)

import cgpuarray as cg

ALL_DTYPES = [*DTYPES, ml_dtypes.bfloat16]


@pytest.mark.parametrize("dtype", ALL_DTYPES)
@pytest.mark.parametrize("shape", [(), (0,), (5,), (3, 0, 2), (2, 3, 4)])
def test_attributes_and_round_trip(shape, dtype):
    a = sample(shape, dtype)
    x = cg.asarray(a)
    for name in ("shape", "ndim", "size", "dtype", "itemsize", "nbytes"):
        assert getattr(x, name) == getattr(a, name), name
    assert_same(x, a, strides=True)
    for host in (x.get(), np.asarray(x)):
        assert type(host) is np.ndarray
        assert (host.shape, host.dtype, host.tobytes()) == (a.shape, a.dtype, a.tobytes())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_flags_and_download_of_each_layout(layout):
    a, x = (LAYOUTS[layout](xp, sample((5, 7))) for xp in (np, cg))
    for name in ("c_contiguous", "f_contiguous", "writeable", "owndata", "aligned"):
        assert getattr(x.flags, name) == getattr(a.flags, name), name
    assert x.flags["C_CONTIGUOUS"] == a.flags["C_CONTIGUOUS"]
    assert_same(x, a, strides=True)
    assert x.tolist() == a.tolist()


def test_transfers_copy_in_both_directions():
    a = np.arange(4.0)
    x = cg.asarray(a)
    a[0] = 9
    x.get()[1] = 9
    assert_same(x, np.arange(4.0))
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, copy=False)


def test_base_is_the_owner_and_outlives_its_name():
    x = cg.asarray(sample((4, 6)))
    view = x[1:][:, ::2].T
    assert x.base is None
    assert view.base is x
    assert view.copy().base is None
    del x
    gc.collect()
    assert_same(view, sample((4, 6))[1:, ::2].T)


def test_weak_reference_dies_with_the_array():
    x = cg.zeros(3)
    reference = weakref.ref(x)
    assert reference() is x
    del x
    assert reference() is None


def test_thirty_two_dimensions_and_no_more():
    a = sample((2, 3) + (1,) * 28 + (2, 2))
    compare(lambda xp, x: (x.T + 1, x.sum(axis=(0, 31))), a, atol=1e-6)
    for too_many in (lambda: cg.zeros((1,) * 33), lambda: cg.asarray(np.zeros((1,) * 33))):
        with pytest.raises(ValueError, match="32"):
            too_many()


@pytest.mark.parametrize("code", [">f8", ">f4", ">f2", ">i2", ">u8", ">c8", "<f4"])
def test_host_input_of_any_byte_order_and_layout(code):
    grid = np.arange(48).reshape(6, 8).astype(code)
    unaligned = np.frombuffer(b"\0" + grid.tobytes(), code, offset=1)
    for a in (grid, grid.T, grid[::-1, 2::3], np.broadcast_to(grid[0], (3, 8)), unaligned):
        assert_same(cg.asarray(a), a.astype(a.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    "value",
    [True, 3, 2**63, 2.5, 1j, np.float16(2), [], [[]], [1, 2.5], ((1, 2), (3, 4)), range(4)],
    ids=repr,
)
def test_python_values(value):
    assert_same(cg.asarray(value), np.asarray(value))


def test_nested_lists_of_device_arrays_stay_on_the_device():
    a, b = sample(3), sample(3, "float64")
    x, y = cg.asarray(a), cg.asarray(b)
    with counting() as moved:
        got = cg.array([[x, y], [[1, 2, 3], x]]), cg.array([x[0], 2]), cg.array([x, y], "int8")
    assert moved["bytes_downloaded"] == 0
    want = np.array([[a, b], [[1, 2, 3], a]]), np.array([a[0], 2]), np.array([a, b], "int8")
    assert_same(got, want)
    compare_errors(lambda xp, x: xp.array([x, x[1:]]), a)


@pytest.mark.parametrize("dtype", ["U3", "S2", object, "datetime64[s]", "m8[s]", "i4,f4"])
def test_unsupported_dtypes(dtype):
    for attempt in (
        lambda: cg.asarray(np.zeros(2, dtype)),
        lambda: cg.zeros(2, dtype),
        lambda: cg.zeros(2).astype(dtype),
        lambda: cg.arange(2, dtype=dtype),
    ):
        with pytest.raises(TypeError):
            attempt()


@pytest.mark.parametrize(
    ("convert", "value"),
    [
        (bool, 0.0),
        (bool, [np.nan]),
        (int, -2.7),
        (int, np.uint64(2**64 - 1)),
        (float, np.float16(0.1)),
        (complex, np.complex64(1 - 2j)),
        (operator.index, np.int8(-3)),
        (operator.methodcaller("item"), [[True]]),
        (operator.methodcaller("item", 1), [1.5, 2.5]),
        (operator.methodcaller("item", 1, 0), [[1, 2], [3, 4]]),
        (operator.methodcaller("tolist"), 4),
        (len, [[1, 2, 3]]),
        ("{:.2f}".format, 1 / 3),
    ],
)
def test_conversion_to_python(convert, value):
    got, want = convert(cg.asarray(value)), convert(np.asarray(value))
    assert (got, type(got)) == (want, type(want))


@pytest.mark.parametrize(
    ("convert", "value"),
    [
        (bool, [1, 2]),
        (bool, []),
        (float, [1.0, 2.0]),
        (float, 1j),
        (int, np.nan),
        (operator.index, 1.0),
        (operator.methodcaller("item"), [1, 2]),
        (operator.methodcaller("item", 2), [1, 2]),
        (len, 1),
        (iter, 1),
        (hash, [1]),
    ],
)
def test_impossible_conversion(convert, value):
    compare_errors(lambda xp, x: convert(x), np.asarray(value))


def test_iteration_and_membership():
    compare(lambda xp, x: (list(x), list(x[0]), list(x[:0])), sample((3, 2)))
    x = cg.asarray([1, 2])
    assert 2 in x
    assert 3 not in x


def test_copy_module_makes_independent_arrays():
    def scenario(xp, x):
        copies = copy.copy(x), copy.deepcopy(x)
        x[0] = 7
        return copies

    compare(scenario, sample(4))


@pytest.mark.parametrize("dtype", ["bool", "int64", "float32", "complex128", ml_dtypes.bfloat16])
@pytest.mark.parametrize(
    "shape", [(), (0,), (2, 0), (4,), (2, 3), (1001,), (200, 30), (2, 600), (7, 6, 40)]
)
def test_text_equals_numpys(shape, dtype):
    a = sample(shape, dtype)
    assert repr(cg.asarray(a)) == repr(a)
    assert str(cg.asarray(a)) == str(a)


@pytest.mark.parametrize(
    "options",
    [{"edgeitems": 1}, {"edgeitems": 0}, {"threshold": 5, "precision": 2}, {"threshold": 10**6}],
    ids=str,
)
def test_text_follows_print_options(options):
    a = sample((50, 40))
    with np.printoptions(**options):
        assert repr(cg.asarray(a)[::-1].T) == repr(a[::-1].T)


def test_text_downloads_only_what_it_shows():
    x = cg.asarray(sample((1000, 1000)))
    with counting() as moved:
        repr(x)
    assert moved["bytes_downloaded"] == 36 * x.itemsize


def test_true_bytes_above_one_count_as_one():
    def scenario(xp, raw):
        flags = raw.view(bool)
        return flags.astype("float32"), flags.sum(), xp.logical_not(flags)

    compare(scenario, np.resize(np.uint8([7, 0, 1, 255, 0, 128]), 333))


def test_type_information_knows_bfloat16_and_arrays():
    assert cg.bfloat16 is ml_dtypes.bfloat16
    assert float(cg.finfo(cg.bfloat16).eps) == 2**-7
    assert cg.finfo(cg.zeros(1, cg.complex64)).eps == np.finfo("float32").eps
    assert cg.iinfo(cg.zeros(1, cg.int16)).max == 32767
    assert cg.issubdtype(cg.bfloat16, cg.floating)
    assert not cg.issubdtype(cg.bfloat16, cg.integer)
    compare_errors(lambda xp: xp.finfo("int8"))


def test_namespace_is_complete_and_loads_lazily():
    assert all(hasattr(cg, name) for name in cg.__all__)
    assert {"linalg", "special", "bfloat16"} <= set(dir(cg))
    with pytest.raises(AttributeError, match="no_such_name"):
        _ = cg.no_such_name
    run_python("""
        import sys, cgpuarray
        assert not {"ml_dtypes", "cgpuarray.linalg", "cgpuarray.special"} & set(sys.modules)
    """)
