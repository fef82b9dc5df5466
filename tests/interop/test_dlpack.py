"""DLPack: round trips with ourselves on any device, with NumPy on the host, and bad capsules."""

import ctypes
import gc
import threading
import time
import weakref

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, assert_same, compare, counting, run_python, sample

import cgpuarray as cg

ALIGNED = [name for name in LAYOUTS if name != "misaligned"]
DELETER = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def c_api(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


new_capsule = c_api("PyCapsule_New", ctypes.py_object, *[ctypes.c_void_p] * 3)
open_capsule = c_api("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
rename_capsule = c_api("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
VERSIONED, USED, OTHER = b"dltensor_versioned", b"used_dltensor_versioned", b"other"


class Managed(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


def numbers(*values):
    return (ctypes.c_int64 * len(values))(*values)


class Handmade:
    """A producer of six int32 on the host, with any fields of the tensor overridden."""

    def __init__(self, **fields):
        self.host, self.deleted = np.arange(6, dtype="int32"), []
        self.callback = DELETER(self.deleted.append)
        usual = {"major": 1, "device_type": 1, "ndim": 1, "bits": 32, "lanes": 1}
        usual["deleter"] = ctypes.cast(self.callback, ctypes.c_void_p)
        self.managed = Managed(
            **usual | {"data": self.host.ctypes.data, "shape": numbers(6)} | fields
        )

    def __dlpack__(self, **keywords):
        return new_capsule(ctypes.addressof(self.managed), VERSIONED, None)

    def __dlpack_device__(self):
        return 1, 0


class Other:
    """Another library's array over ours."""

    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


class Older(Other):
    """The same, from before DLPack 1.0."""

    def __init__(self, x):
        super().__init__(x)
        self.__dlpack__ = lambda stream=None: x.__dlpack__(stream=stream)


def described(x, **keywords):
    capsule = x.__dlpack__(max_version=(1, 0), **keywords)
    managed = Managed.from_address(open_capsule(capsule, VERSIONED))
    managed.capsule = capsule
    return managed


@pytest.fixture
def on_host():
    with cg.cuda.Device("cpu") as device:
        yield device


@pytest.mark.parametrize("producer", [Other, Older])
@pytest.mark.parametrize("dtype", [*DTYPES, cg.bfloat16])
def test_round_trip_shares_memory(dtype, producer):
    for shape in [(3, 4), (), (0, 5)]:
        host = sample(shape, dtype)
        x = cg.array(host)
        with counting() as moved:
            y = cg.from_dlpack(producer(x))
        assert moved["bytes_uploaded"] == moved["bytes_downloaded"] == 0
        assert (y.data.ptr, y.device, y.flags.owndata) == (x.data.ptr, x.device, False)
        assert_same(y, host)


@pytest.mark.parametrize("layout", ALIGNED)
def test_views_keep_their_strides(layout):
    host = sample((4, 6))
    x, want = LAYOUTS[layout](cg, host), LAYOUTS[layout](np, host)
    assert described(x).strides[:2] == [stride // 4 for stride in want.strides]
    assert_same(cg.from_dlpack(Other(x)), want, strides=True)


@pytest.mark.usefixtures("on_host")
@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_shares_memory_both_ways(dtype):
    host = sample((4, 6), dtype)
    x = cg.array(host)
    for window in [np.s_[...], np.s_[::-1, 1::2], np.s_[2:2], np.s_[1, 2, ...]]:
        theirs, ours = np.from_dlpack(x[window].T), cg.from_dlpack(host[window].T)
        np.testing.assert_array_equal(theirs, host[window].T, strict=True)
        assert ours.shape == theirs.shape
        if theirs.size:
            assert (theirs.ctypes.data, theirs.strides) == (x[window].data.ptr, x[window].T.strides)
            assert (ours.data.ptr, ours.strides) == (
                host[window].ctypes.data,
                host[window].T.strides,
            )


@pytest.mark.usefixtures("on_host")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_numpy_memory_is_computed_on_at_any_alignment(layout):
    theirs = LAYOUTS[layout](np, sample((5, 40)))
    assert_same(cg.from_dlpack(theirs) * 2, theirs * 2)


def test_host_memory_stays_on_the_host_unless_a_device_is_named():
    host, here = np.arange(4.0), cg.cuda.Device()
    assert str(cg.from_dlpack(host).device) == "cpu"
    assert cg.from_dlpack(host, device=here).device is here
    np.testing.assert_array_equal(np.from_dlpack(cg.arange(4.0), device="cpu"), host)
    assert_same(cg.from_dlpack(Other(cg.arange(4.0)), device="cpu"), host)
    if str(here) != "cpu":
        with pytest.raises(BufferError, match="takes a copy"):
            cg.from_dlpack(host, device=here, copy=False)
        with pytest.raises(BufferError, match="takes a copy"):
            np.from_dlpack(cg.arange(4.0), device="cpu", copy=False)


def test_writes_are_seen_by_the_other_side_and_not_by_earlier_expressions():
    x = cg.arange(5000.0) + 1
    before = x * 2
    y = cg.from_dlpack(Other(x))
    after, total = x * 2, x.sum()
    y += 1
    assert_same(x, np.arange(5000.0) + 2)
    for earlier in (before, after):
        assert_same(earlier, (np.arange(5000.0) + 1) * 2)
    assert float(total) == 5000 * 5001 / 2

    # Each of these would have given an unshared array a new buffer.
    held = y + 0
    x[:] = x[::-1]
    x[1:] = y[:-1]
    assert_same(y, np.r_[5001.0, 5001:2:-1])
    assert_same(held, np.arange(5000.0) + 2)


def test_two_imports_of_one_memory_are_known_to_overlap():
    def scenario(xp, x):
        y = xp.from_dlpack(Other(x))
        assert xp.shares_memory(x[1:], y[:2])
        assert not xp.shares_memory(x[2:], y[:2])
        x[xp.arange(40)[::-1]] = y
        xp.matmul(y, y.T, out=x)
        xp.cumsum(y[::-1], axis=1, out=x)
        x += y.T
        return y

    compare(scenario, sample((40, 40), "float64").round())


@pytest.mark.parametrize("wrap", [Other, lambda x: x])
def test_copy_is_independent(wrap):
    x = cg.arange(4.0)
    shared, copied = cg.from_dlpack(wrap(x), copy=False), cg.from_dlpack(wrap(x), copy=True)
    exported = cg.from_dlpack(x.__dlpack__(copy=True))
    x += 1
    assert_same((shared, copied, exported), (np.arange(4.0) + 1, np.arange(4.0), np.arange(4.0)))
    assert (described(x).flags, described(x, copy=True).flags) == (0, 2)


def test_read_only_stays_read_only():
    x = cg.broadcast_to(cg.arange(3), (2, 3))
    y = cg.from_dlpack(Other(x))
    with pytest.raises(ValueError, match="read-only"):
        y[0] = 1
    for each in (y, y.base, y[0]):
        with pytest.raises(ValueError, match="WRITEABLE"):
            each.setflags(write=True)
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__()
    assert cg.from_dlpack(Other(x), copy=True).flags.writeable


@pytest.mark.parametrize("wrap", [Other, Older, lambda x: x])
def test_a_scalar_cannot_be_changed_through_an_export(wrap):
    total = cg.arange(4.0).sum()
    cg.from_dlpack(wrap(total))[...] = 0
    assert float(total) == 6
    assert not cg.from_dlpack(total, copy=False).flags.writeable


def test_a_misaligned_array_is_copied_or_refused():
    host = sample(5)
    x = LAYOUTS["misaligned"](cg, host)
    assert_same(cg.from_dlpack(Other(x)), host)
    assert not cg.from_dlpack(Other(x)).flags.writeable
    with pytest.raises(BufferError, match="misaligned"):
        x.__dlpack__(copy=False)


def in_use():
    gc.collect()
    cg.synchronize()
    return cg.stats()["bytes_in_use"]


@pytest.mark.parametrize("hold", [lambda x: x.__dlpack__(), lambda x: cg.from_dlpack(Other(x))[1:]])
def test_exported_memory_lives_exactly_as_long_as_its_consumer(hold):
    start = in_use()
    held = hold(cg.empty(2**16, "uint8"))
    assert in_use() == start + 2**16
    del held
    assert in_use() == start


def test_imported_memory_is_released_with_its_last_view():
    host = np.arange(8.0)
    alive, view = weakref.ref(host), cg.from_dlpack(host)[2:]
    del host
    assert_same(view, np.arange(2.0, 8))
    assert alive() is not None
    del view
    assert alive() is None


def test_the_deleter_runs_once_and_keeps_an_exception_in_flight():
    producer = Handmade()
    with pytest.raises(IndexError):
        cg.from_dlpack(producer)[9]
    assert len(producer.deleted) == 1


def without_the_gil(deleter, address):
    thread = threading.Thread(target=DELETER(deleter), args=[address])
    thread.start()
    thread.join()


def on_a_foreign_thread(deleter, address):
    """The joining thread keeps the GIL, so a deleter that asked for it would hang."""
    libc, thread = ctypes.PyDLL(None), ctypes.c_void_p()
    libc.pthread_create(ctypes.byref(thread), None, *map(ctypes.c_void_p, (deleter, address)))
    libc.pthread_join(thread, None)
    time.sleep(0.01)


@pytest.mark.parametrize("call", [without_the_gil, on_a_foreign_thread])
def test_a_consumer_may_finish_on_any_thread(call):
    start = in_use()
    managed = described(cg.empty(2**16, "uint8"))
    rename_capsule(managed.capsule, USED)
    call(managed.deleter, ctypes.addressof(managed))
    assert in_use() == start


def test_exit_is_clean_with_exports_open():
    run_python("""
        import numpy as np, cgpuarray as cg
        x = cg.arange(4.0)
        held = [x.__dlpack__(), np.from_dlpack(x, device="cpu"), cg.from_dlpack(np.ones(3))]
        np.held = [cg.from_dlpack(x.__dlpack__()), held]
    """)


@pytest.mark.parametrize(
    ("fields", "want"),
    [
        ({"ndim": 2, "shape": numbers(2, 3)}, [[0, 1, 2], [3, 4, 5]]),
        ({"shape": numbers(2), "byte_offset": 8, "deleter": None, "minor": 99}, [2, 3]),
        ({"shape": numbers(2), "byte_offset": 8, "strides": numbers(2**62 - 2)}, [2, 0]),
        ({"shape": numbers(1), "strides": numbers(-(2**63))}, [0]),
        ({"shape": numbers(0), "data": None}, []),
        ({"ndim": 0, "shape": None, "device_type": 3}, 0),
    ],
)
def test_unusual_tensors_are_understood(fields, want):
    producer = Handmade(**fields)
    assert cg.from_dlpack(producer).tolist() == want


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"major": 2}, "DLPack 2.0"),
        ({"device_type": 10}, "type 10"),
        ({"lanes": 4}, "4 lanes"),
        ({"code": 2, "bits": 8}, "code 2 with 8 bits"),
        ({"ndim": -1}, "-1 dimensions"),
        ({"ndim": 33}, "33 dimensions"),
        ({"shape": None}, "no shape"),
        ({"shape": numbers(-1)}, "impossible shape"),
        ({"ndim": 2, "shape": numbers(2**40, 2**40)}, "impossible shape"),
        ({"strides": numbers(-(2**62))}, "impossible stride"),
        ({"strides": numbers(2**60)}, "cannot lie at"),
        ({"data": None}, "no data"),
    ],
)
def test_a_malformed_tensor_is_refused_and_left_to_its_producer(fields, words):
    producer = Handmade(**fields)
    capsule = producer.__dlpack__()
    with pytest.raises((BufferError, ValueError), match=words):
        cg.from_dlpack(capsule)
    assert open_capsule(capsule, VERSIONED)
    assert not producer.deleted


def test_what_is_no_fresh_capsule_is_refused():
    capsule = cg.arange(3).__dlpack__()
    assert cg.from_dlpack(capsule).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="consumed"):
        cg.from_dlpack(capsule)
    with pytest.raises(ValueError, match="not a DLPack capsule"):
        cg.from_dlpack(new_capsule(1, OTHER, None))
    with pytest.raises(AttributeError, match="__dlpack__"):
        cg.from_dlpack([1, 2])
    producer = Other(cg.arange(3))
    producer.__dlpack__ = lambda **keywords: 5
    with pytest.raises(TypeError, match="capsule, not int"):
        cg.from_dlpack(producer)
    producer.__dlpack_device__ = lambda: (10, 0)
    with pytest.raises(BufferError, match="type 10"):
        cg.from_dlpack(producer)


@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"stream": 7}, ValueError),
        ({"stream": -2}, ValueError),
        ({"stream": "main"}, TypeError),
        ({"max_version": 1}, TypeError),
        ({"dl_device": (10, 0)}, BufferError),
        ({"dl_device": (2, 31)}, BufferError),
        ({"copy": "yes"}, ValueError),
    ],
)
def test_bad_requests_are_refused(keywords, error):
    with pytest.raises(error):
        cg.arange(3).__dlpack__(**keywords)


def test_the_capsule_is_versioned_only_on_request():
    x = cg.arange(3)
    for version, name in [(None, b"dltensor"), ((0, 8), b"dltensor"), ((2, 1), VERSIONED)]:
        assert open_capsule(x.__dlpack__(max_version=version), name)


def test_the_address_is_stable_and_can_be_given_a_new_shape():
    x = cg.arange(12, dtype="int32")
    address = x.data.ptr
    reader = x + 1
    x[:] = x[::-1]
    assert (x.data.ptr, int(x[3:].data), x[:0].data.ptr) == (address, address + 12, 0)
    assert_same(reader, np.arange(1, 13, dtype="int32"))
    assert cg.ndarray((2, 2), "int32", x[8:].data).tolist() == [[3, 2], [1, 0]]
    with pytest.raises(TypeError, match="16 bytes"):
        cg.ndarray(5, "int32", x[8:].data)
    with pytest.raises(TypeError, match="buffer"):
        cg.ndarray(5, "int32", address)
