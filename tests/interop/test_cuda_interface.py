"""The CUDA Array Interface, and the order of streams across an exchange."""

import weakref

import numpy as np
import pytest
from busy import Busy, need_gpu, on_gpu
from helpers import DTYPES, LAYOUTS, assert_same, counting, sample

import cgpuarray as cg
from cgpuarray.cuda import Stream

COUNT = 2**18


class Other:
    """Another library's array, which has only the interface."""

    def __init__(self, owner, **changes):
        self.owner, self.dtype = owner, owner.dtype
        self.__cuda_array_interface__ = owner.__cuda_array_interface__ | changes


def test_only_a_gpu_array_has_the_interface():
    assert hasattr(cg.arange(3), "__cuda_array_interface__") == on_gpu()


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"shape": ...}, ValueError, "lacks 'shape'"),
        ({"version": 4}, ValueError, "version 4"),
        ({"mask": 1}, NotImplementedError, "mask"),
        ({"data": 4096}, TypeError, "'data'"),
        ({"data": (0, False)}, ValueError, "null address"),
        ({"stream": 0}, ValueError, "stream 0"),
        ({"typestr": ">f4"}, TypeError, "byte order"),
        ({"typestr": "<V2"}, TypeError, "V2"),
        ({"typestr": None}, TypeError, "typestr"),
        ({"shape": (0, -1)}, ValueError, "negative"),
        ({"shape": (0, 2), "strides": (4,)}, ValueError, "do not match"),
    ],
)
def test_a_malformed_interface_is_refused(changes, error, words):
    whole = {"shape": (2,), "typestr": "<f4", "data": (4096, False), "version": 3} | changes
    interface = {key: value for key, value in whole.items() if value is not ...}
    with pytest.raises(error, match=words):
        cg.asarray(type("Broken", (), {"__cuda_array_interface__": interface})())


def test_round_trips_share_memory():
    need_gpu()
    for dtype in [*DTYPES, cg.bfloat16]:
        for shape in [(3, 4), (), (0, 2)]:
            x = cg.array(sample(shape, dtype))
            y = cg.asarray(Other(x), copy=False)
            assert y.data.ptr == x.data.ptr == x.__cuda_array_interface__["data"][0]
            assert_same(y, sample(shape, dtype))
    for make in LAYOUTS.values():
        x, want = make(cg, sample((4, 6))), make(np, sample((4, 6)))
        assert (x.__cuda_array_interface__["strides"] is None) == want.flags.c_contiguous
        y = cg.asarray(Other(x))
        assert (y.strides, y.flags.writeable) == (x.strides, x.flags.writeable)
        assert_same(y * 2, want * 2)


def test_foreign_arrays_are_operands_with_no_trip_through_the_host():
    need_gpu()
    x = cg.arange(4.0)
    with counting() as moved:
        other = Other(x)
        results = x + other, cg.array([other, other]), cg.array(other), cg.ones_like(other)
        narrow = cg.asarray(other, "float32")
        x[::-1] = other
        cg.synchronize()
    assert moved["bytes_uploaded"] == moved["bytes_downloaded"] == 0
    host = np.arange(4.0)
    assert_same(results, (host * 2, np.array([host, host]), host, np.ones(4)))
    assert_same((narrow, x), (host.astype("float32"), host[::-1]))


def test_addresses_outside_the_gpu_are_refused():
    need_gpu()
    x, host = cg.arange(4.0), np.arange(4.0)
    for changes in [{"data": (host.ctypes.data, False)}, {"strides": (2**50,)}]:
        with pytest.raises(ValueError, match="not in memory that a GPU can reach"):
            cg.asarray(Other(x, **changes))
    with pytest.raises(ValueError, match="not the handle"):
        cg.asarray(Other(x, stream=7))


def test_the_stream_that_was_named_outlives_its_object():
    need_gpu()
    assert cg.arange(3).__cuda_array_interface__["stream"] == 1
    with Stream(non_blocking=True) as stream:
        other = Other(cg.arange(3))
    assert other.__cuda_array_interface__["stream"] == stream.ptr
    del stream
    cg.get_default_memory_pool().free_all_blocks()  # This frees every stream that nothing needs.
    other.owner += 1
    assert cg.asarray(other).tolist() == [1, 2, 3]


def test_the_owner_lives_until_queued_work_is_over():
    need_gpu()
    busy, other = Busy(), Other(cg.ones(COUNT))
    x, alive = cg.asarray(other), weakref.ref(other)
    x += 1
    del other
    busy()
    x += 1
    del x
    assert alive() is not None or Stream.null.done
    cg.synchronize()
    assert alive() is None


# Each returns an array that must hold only ones. An import has a buffer of its own, so the order
# between it and the original comes from the protocol alone. `use` orders nothing, unlike `with`.


class Producer:
    """Exports by DLPack from a stream of its own."""

    def __init__(self, x, stream):
        self.x, self.stream, self.__dlpack_device__ = x, stream, x.__dlpack_device__

    def __dlpack__(self, **keywords):
        consumer = cg.cuda.get_current_stream()
        self.stream.use()
        try:
            return self.x.__dlpack__(**keywords)
        finally:
            consumer.use()


def written_late(first, second, busy, wrap):
    first.use()
    x = cg.asarray(np.zeros(COUNT, "int32"))
    cg.synchronize()
    busy()
    x += 1
    other = wrap(x)
    second.use()
    return cg.asarray(other) * 1


def by_dlpack(first, second, busy):
    return written_late(first, second, busy, lambda x: Producer(x, first))


def by_interface(first, second, busy):
    return written_late(first, second, busy, Other)


def reused_while_a_foreign_stream_reads(first, second, busy):
    first.use()
    x = cg.asarray(np.ones(COUNT, "int32"))
    other = Other(x)
    other.owner = None
    cg.synchronize()
    second.use()
    busy()
    result = cg.asarray(other) * 1
    first.use()
    del x
    cg.evaluate(cg.full(COUNT, 7, "int32"))
    return result


@pytest.mark.parametrize("hazard", [by_dlpack, by_interface, reused_while_a_foreign_stream_reads])
def test_an_exchange_orders_the_streams_and_needs_to(hazard):
    need_gpu()
    scene = Stream(non_blocking=True), Stream(non_blocking=True), Busy()

    def is_right():
        result = hazard(*scene)
        cg.synchronize()
        return bool((result.get() == 1).all())

    try:
        assert all(is_right() for _ in range(3))
        cg._core._set_streams_ordered(False)
        assert not all(is_right() for _ in range(20))
    finally:
        cg._core._set_streams_ordered(True)
        Stream.null.use()
        cg.synchronize()


def test_asnumpy_copies_another_librarys_array():
    need_gpu()
    np.testing.assert_array_equal(cg.asnumpy(Other(cg.arange(4.0))), np.arange(4.0), strict=True)
