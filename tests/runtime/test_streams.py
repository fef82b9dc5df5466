"""The interface of streams, events and devices."""

import gc
import pickle
import threading
import weakref

import numpy as np
import pytest
from busy import need_gpu, on_gpu
from helpers import assert_same

import cgpuarray as cg
from cgpuarray.cuda import Device, Event, ExternalStream, Stream, get_current_stream

HOST = np.arange(6, dtype="int32")
is_pending = cg._core._is_pending


@pytest.fixture(autouse=True)
def _back_to_null():
    yield
    Stream.null.use()


class Foreign:
    """Another library's stream."""

    def __init__(self, answer):
        self.answer = answer

    def __cuda_stream__(self):
        return self.answer


def in_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results[0]


def test_null_stream_is_current_until_another_is_used():
    assert get_current_stream() is Stream.null
    assert (Stream.null.is_null, Stream.null.ptr) == (True, 0)
    stream = Stream(non_blocking=True, priority=-1)
    assert stream.use() is stream is get_current_stream()
    assert not stream.is_null
    assert in_thread(get_current_stream) is Stream.null


def test_current_stream_needs_no_other_reference():
    handle = Stream().use().ptr
    gc.collect()
    assert get_current_stream().ptr == handle
    assert_same(cg.asarray(HOST) + 1, HOST + 1)


@pytest.mark.parametrize("form", [lambda s: s, Stream.scoped], ids=["with", "scoped"])
def test_blocks_nest_and_restore_the_previous_stream(form):
    outer, inner = Stream(), Stream()
    with form(outer) as given:
        assert given is outer is get_current_stream()
        with pytest.raises(KeyError), form(inner), form(outer), form(inner):
            Stream().use()
            raise KeyError
        assert get_current_stream() is outer
    assert get_current_stream() is Stream.null


def test_leaving_a_block_that_was_not_entered():
    with pytest.raises(RuntimeError, match="not entered"):
        Stream().__exit__(None, None, None)
    with pytest.raises(RuntimeError, match="not entered"):
        Device().__exit__(None, None, None)


@pytest.mark.parametrize(
    "action",
    [
        lambda s: s.synchronize(),
        lambda s: s.done,
        lambda s: s.ptr,
        lambda s: s.__cuda_stream__(),
        lambda s: s.record(),
        lambda s: Event().record(),
        lambda s: Stream.null.use(),
        lambda s: Device().synchronize(),
    ],
)
def test_deferred_work_is_launched_by(action):
    x = cg.asarray(HOST)
    stream = Stream().use()
    y = x + 1
    action(stream)
    assert not is_pending(y)
    assert_same(y, HOST + 1)


def test_block_launches_deferred_work_on_both_sides():
    before = cg.asarray(HOST) + 1
    with Stream():
        assert not is_pending(before)
        inside = before + 1
    assert not is_pending(inside)
    assert_same(inside, HOST + 2)


def test_methods_return_the_stream_or_the_event():
    stream, event = Stream(), Event()
    assert stream.synchronize() is stream
    assert stream.done is True
    assert stream.record(event) is event
    assert isinstance(stream.record(), Event)
    assert stream.wait_event(event) is stream
    assert stream.device is Device()


def test_streams_compare_by_handle():
    stream = Stream()
    twins = [stream, ExternalStream(stream.ptr), ExternalStream(stream)]
    assert len(set(twins)) == 1
    assert stream != Stream() != Stream.null == ExternalStream(0) == ExternalStream(1)
    assert stream != stream.ptr
    assert stream.__cuda_stream__() == (0, stream.ptr)


def test_destroyed_stream_leaves_its_arrays_and_refuses_use():
    stream = Stream()
    with pytest.raises(KeyError), stream:
        stored = cg.asarray(HOST)
        deferred = stored + 1
        raise KeyError
    stream.destroy()
    stream.destroy()
    Stream.null.destroy()
    stored += 1
    assert_same(stored, HOST + 1)
    assert_same(deferred, HOST + 1)
    for use in (
        stream.use,
        stream.__enter__,
        stream.scoped,
        stream.synchronize,
        stream.record,
        stream.__cuda_stream__,
        lambda: stream.done,
        lambda: stream.ptr,
        lambda: stream.wait_event(Event()),
        lambda: Event().record(stream),
        lambda: stored.get(stream=stream),
        lambda: cg.get_default_memory_pool().free_all_blocks(stream),
    ):
        with pytest.raises(ValueError, match="destroyed"):
            use()
    assert get_current_stream() is Stream.null


def test_current_stream_cannot_be_destroyed():
    stream = Stream()
    with stream:
        with pytest.raises(RuntimeError, match="current"):
            stream.destroy()
        with Stream(), pytest.raises(RuntimeError, match="current"):
            stream.destroy()
        assert in_thread(lambda: pytest.raises(RuntimeError, stream.destroy))
        assert_same(cg.asarray(HOST) + 1, HOST + 1)
    stream.destroy()


def test_thread_lets_go_of_its_stream_when_it_ends():
    stream = Stream()

    def leave_work_behind():
        stream.use()
        stream.__enter__()
        return cg.asarray(HOST) + 1

    y = in_thread(leave_work_behind)
    stream.destroy()
    assert_same(y, HOST + 1)


def test_collecting_a_destroyed_stream_spares_the_next_owner_of_its_handle():
    old = [Stream() for _ in range(8)]
    for stream in old:
        stream.destroy()
    new = [Stream() for _ in range(8)]
    assert not set(old) & set(new)
    del old, stream
    gc.collect()
    for stream in new:
        with stream.scoped():
            assert_same(cg.asarray(HOST) + 1, HOST + 1)


def test_borrowing_never_frees_the_handle():
    owner = Stream()
    ExternalStream(owner.ptr).destroy()
    borrowed = ExternalStream(owner.ptr)
    with borrowed:
        y = cg.asarray(HOST) + 1
    assert_same(y, HOST + 1)
    owner.synchronize().destroy()
    with pytest.raises(ValueError, match="destroyed"):
        borrowed.synchronize()


def test_borrowing_keeps_the_lender_alive():
    owner = Stream()
    lender = Foreign((0, owner.ptr))
    borrowed, watcher = ExternalStream(lender), weakref.ref(lender)
    np.testing.assert_array_equal(cg.asarray(HOST).get(stream=Foreign(lender.answer)), HOST)
    del lender
    assert watcher() is not None
    del borrowed
    assert watcher() is None


def test_work_runs_on_a_stream_of_cupy():
    need_gpu()
    cupy = pytest.importorskip("cupy")
    theirs = cupy.cuda.Stream(non_blocking=True)
    with ExternalStream(theirs.ptr) as borrowed:
        y = cg.asarray(HOST) + 1
    assert borrowed.ptr == theirs.ptr
    del borrowed, theirs
    y += 1
    assert_same(y, HOST + 2)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: ExternalStream(2), ValueError),
        (lambda: ExternalStream(-1), ValueError),
        (lambda: ExternalStream("0"), TypeError),
        (lambda: ExternalStream(Foreign((1, 0))), TypeError),
        (lambda: ExternalStream(Foreign(0)), TypeError),
        (lambda: Stream(priority="high"), TypeError),
        (lambda: Stream().record(1), TypeError),
        (lambda: Stream().wait_event(None), TypeError),
        (lambda: pickle.dumps(Stream()), TypeError),
        (lambda: Event().record(0), TypeError),
        (lambda: cg.cuda.get_elapsed_time(Event(), None), TypeError),
        (lambda: Device("gpu"), ValueError),
        (lambda: Device(-1), ValueError),
        (lambda: Device(31), ValueError),
        (lambda: Device(0.0), TypeError),
        (lambda: cg.zeros(1).to_device(None), TypeError),
    ],
)
def test_bad_arguments(call, error):
    with pytest.raises(error):
        call()


def bad_power():
    return cg.asarray(HOST) ** cg.asarray(HOST - 1)


@pytest.mark.parametrize(
    "wait",
    [
        lambda stream, y: y.get(),
        lambda stream, y: stream.synchronize(),
        lambda stream, y: stream.record().synchronize(),
        lambda stream, y: stream.destroy(),
    ],
)
def test_fault_on_a_stream_is_raised_once_by_any_wait(wait):
    with Stream(non_blocking=True) as stream:
        y = bad_power()
    with pytest.raises(ValueError, match="negative"):
        wait(stream, y)
    cg.synchronize()


def test_fault_outlives_its_stream():
    with Stream():
        bad_power()
    with pytest.raises(ValueError, match="negative"):
        cg.synchronize()


def test_events_measure_time():
    start, end = Event(), Event()
    assert start.done
    start.synchronize()
    with pytest.raises(ValueError, match="recorded"):
        cg.cuda.get_elapsed_time(start, end)
    start.record()
    y = cg.asarray(HOST) + 1
    end.record(Stream.null)
    assert not is_pending(y)
    assert cg.cuda.get_elapsed_time(start, end) > 0
    assert end.done
    with pytest.raises(ValueError, match="disable_timing"):
        cg.cuda.get_elapsed_time(start, Stream.null.record(Event(disable_timing=True)))


def test_device_describes_itself():
    device = cg.zeros(1).device
    assert device is Device() is Device(device.id) is Device(str(device)) is Device(device)
    assert device is pickle.loads(pickle.dumps(device)) is device.use()
    assert {device: 1}[cg.ones(2).device] == 1
    assert device.name
    assert (int(device.compute_capability) > 0) == on_gpu()
    free, total = device.mem_info
    assert 0 < free <= total
    assert cg.cuda.is_available() == (cg.cuda.device_count() > 0) >= on_gpu()


def test_to_device_of_the_same_device_is_the_array():
    x = cg.asarray(HOST)
    assert x.to_device(x.device) is x is x.to_device(str(x.device), stream=Stream())


def test_cpu_device_works_beside_the_default():
    default, host = Device(), HOST.reshape(2, 3).T
    with pytest.raises(KeyError), Device("cpu") as cpu:
        made = cg.asarray(host) + 1
        assert in_thread(Device) is default
        raise KeyError
    assert Device() is default
    assert made.device is cpu is (made + 1).device
    moved = made.to_device(default)
    assert moved.device is default
    assert_same(moved, host + 1, strides=True)
    assert_same(moved.to_device("cpu"), host + 1, strides=True)
    assert hash(moved[0, 0].to_device("cpu")) == hash(1)


@pytest.mark.parametrize(
    "mix",
    [
        lambda a, b: a + b,
        lambda a, b: a.__setitem__(..., b),
        lambda a, b: cg.concatenate([a, b]),
        lambda a, b: a @ b,
        lambda a, b: b.get(stream=Stream()),
        lambda a, b: a.to_device("cpu", stream=Stream()),
    ],
)
def test_mixing_devices_names_both(mix):
    need_gpu()
    a = cg.asarray(HOST.astype("float32"))
    with pytest.raises(ValueError, match="cpu.*cuda|cuda.*cpu"):
        mix(a, a.to_device("cpu"))
