"""Copies between host and device, pinned arrays, and pickles."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from busy import Busy
from helpers import DTYPES, LAYOUTS, assert_same, counting, run_python, sample

import cgpuarray as cg

# Around the limits of the ring, of one piece, of a slot, and of all the slots.
SIZES = [0, 1, 4, 2**18, 2**18 + 1, 2**20 - 3, 4_000_000, 2**23 + 1, 2**25, 2**26 + 2**21 + 5]


@pytest.fixture(autouse=True)
def _through_pinned_memory():
    cg._core._set_host_staged(True)
    yield
    cg._core._set_host_staged(False)


def noise(size, seed=0):
    return np.random.default_rng(seed).integers(0, 2**63, size // 8 + 1).view("uint8")[:size]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("make", [np.empty, cg.empty_pinned], ids=["pageable", "pinned"])
def test_round_trip_and_source_may_change_at_once(size, make):
    want, host = noise(size), make(size + 2, "uint8")
    host[1:-1] = want
    with counting() as moved:
        x = cg.asarray(host[1:-1])
        host.fill(0)
        assert np.array_equal(x.get(), want)
    assert moved["bytes_uploaded"] == size
    # The host remembers a few elements that it sent.
    assert moved["bytes_downloaded"] == (0 if size <= 4 else size)
    x.get(out=host[1:-1])
    assert np.array_equal(host[1:-1], want)
    assert host[0] == host[-1] == 0


@pytest.mark.parametrize(("size", "count"), [(50_000, 60), (3_000_000, 30)])
def test_uploads_pile_up_behind_a_slow_kernel(size, count):
    busy, host = Busy(), cg.empty_pinned(size, "uint8")
    arrays = [cg.empty(size, "uint8") for _ in range(count)]
    busy()
    for k, x in enumerate(arrays):
        host.fill(k)
        x.set(host)
    for k, x in enumerate(arrays):
        assert (x.get() == k).all()


def test_large_results_are_ordinary_arrays_that_never_share_memory():
    x = cg.asarray(noise(2**22))
    address = x.get().ctypes.data
    first, second = x.get(), x.get()
    assert first.ctypes.data == address
    assert first.flags.owndata
    assert not np.shares_memory(first, second)
    first.resize(2**23, refcheck=False)
    assert np.array_equal(first[: 2**22], second)
    assert np._core.multiarray.get_handler_name() == "default_allocator"


@pytest.mark.parametrize("blocking", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_get_into_any_layout(layout, blocking):
    host = sample((4, 6), "int32")
    x, want = LAYOUTS[layout](cg, host), LAYOUTS[layout](np, host)
    stream = cg.cuda.Stream()
    outs = [
        np.zeros((4, 6), "int32"),
        np.zeros((4, 12), "int32")[::-1, ::2],
        cg.zeros_pinned((4, 6), "int32"),
        cg.zeros_pinned((4, 6), "int32", order="F"),
        cg.zeros_pinned((4, 12), "int32")[:, ::2],
    ]
    for out in outs:
        assert x.get(out=out, stream=stream, blocking=blocking) is out
    outs.append(cg.asnumpy(x, stream, "F", blocking=blocking))
    stream.synchronize()
    assert outs[-1].flags.f_contiguous
    assert cg.cuda.get_current_stream() is cg.cuda.Stream.null
    for out in outs:
        np.testing.assert_array_equal(out, want)


@pytest.mark.parametrize("window", [np.s_[...], np.s_[1:3], np.s_[::-1, ::2], np.s_[2, 3, ...]])
@pytest.mark.parametrize("order", "CF")
def test_set_writes_only_the_view_and_spares_earlier_results(window, order):
    want = sample((4, 6), "int32")
    x = cg.asarray(want) + 0
    earlier, before = x + 1, want + 1
    source = np.array(sample((4, 6), "int32", seed=1)[window], order=order)
    x[window].set(source)
    want[window] = source
    assert_same(x, want)
    assert_same(earlier, before)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda x: x.get(out=[0, 0, 0]), TypeError, "list"),
        (lambda x: x.get(out=x), TypeError, "NumPy array"),
        (lambda x: x.get(out=np.zeros(3)), TypeError, "float64"),
        (lambda x: x.get(out=np.zeros(3, ">i4")), TypeError, ">i4"),
        (lambda x: x.get(out=np.zeros(4, "int32")), ValueError, "shape"),
        (lambda x: x.get(out=np.broadcast_to(np.int32(0), 3)), ValueError, "read-only"),
        (lambda x: x.get(stream=0), TypeError, "Stream"),
        (lambda x: cg.asnumpy([1], out=np.zeros(1)), TypeError, "device array"),
        (lambda x: x.set([0, 0, 0]), TypeError, "list"),
        (lambda x: x.set(np.zeros(3)), TypeError, "float64"),
        (lambda x: x.set(np.zeros(1, "int32")), ValueError, "shape"),
        (lambda x: cg.broadcast_to(x, 3).set(np.zeros(3, "int32")), ValueError, "read-only"),
        (lambda x: cg.empty_pinned(-1), ValueError, "negative"),
        (lambda x: cg.empty_pinned(3, object), TypeError, "not supported"),
    ],
)
def test_bad_transfers_change_nothing(call, error, cause):
    host = np.arange(3, dtype="int32")
    x = cg.asarray(host)
    with pytest.raises(error, match=cause):
        call(x)
    assert_same(x, host)


def test_pinned_arrays_are_numpy_arrays_that_views_keep_alive():
    cg.empty_pinned((3, 5)).fill(7)
    host = cg.cuda.zeros_pinned((3, 5), order="F")
    assert type(host) is np.ndarray
    assert host.flags.f_contiguous
    np.testing.assert_array_equal(host, np.zeros((3, 5)), strict=True)
    row = host[1]
    del host
    cg.empty_pinned((3, 5)).fill(7)
    assert not row.any()
    assert cg.empty_pinned((0, 2), cg.bfloat16).shape == (0, 2)


class Tagged(cg.ndarray):
    pass


def pickled(x):
    return pickle.loads(pickle.dumps(x))


@pytest.mark.parametrize("dtype", [*DTYPES, cg.bfloat16])
@pytest.mark.parametrize("protocol", [2, 5])
def test_pickle_keeps_dtype_and_order(dtype, protocol):
    host = np.asfortranarray(sample((3, 4), dtype))
    assert_same(pickle.loads(pickle.dumps(cg.asarray(host), protocol)), host, strides=True)


@pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])
def test_duplicates_are_independent_and_of_the_same_kind(duplicate):
    host = sample((4, 6), "int32")
    x = cg.asarray(host)
    for window in (np.s_[...], np.s_[::-1, ::2], np.s_[:0], np.s_[1, 1, ...]):
        twin = duplicate(x[window])
        twin += 1
        assert_same(twin, host[window] + 1)
    assert_same(x, host)
    assert hash(duplicate(x[1, 1])) == hash(host[1, 1])
    assert type(duplicate(x.view(Tagged))) is Tagged


def test_pickle_keeps_attributes_and_holds_only_the_view():
    x = cg.asarray(np.arange(10_000))[:2].view(Tagged)
    x.tag = "kept"
    assert len(pickle.dumps(x)) < 1000
    assert pickled(x).tag == "kept"


def test_pickle_opens_on_the_cpu_device():
    stored = pickle.dumps(cg.asarray([1, 2]))
    source = f"import pickle; x = pickle.loads({stored!r}); print(x.device, x.tolist())"
    assert run_python(source, CGPUARRAY_DEVICE="cpu").stdout == "cpu [1, 2]\n"


def test_pickle_from_the_first_release_opens():
    stored = pickle.loads((Path(__file__).parents[1] / "data" / "arrays-0.1.pickle").read_bytes())
    assert_same(stored["fortran"], np.arange(6, dtype="float32").reshape(2, 3).T, strides=True)
    assert_same(stored["bfloat16"], np.array([0.5, -3], cg.bfloat16))
    assert_same(stored["empty"], np.zeros((0, 2), "complex64"))
    assert {stored["scalar"]: "hashable"}[7] == "hashable"
