"""A fault that the device finds belongs to the value, and to all that is computed from it."""

import contextlib
import io
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from busy import Busy, need_gpu
from helpers import run_python

import cgpuarray as cg
from cgpuarray import _core
from cgpuarray.cuda import Stream

TABLE = [10.0, 11.0, 12.0]
MANY = 200  # Checks, for several rounds of the slots.


def table():
    return cg.asarray(TABLE)


def opaque(*numbers):
    """Stored indices, of whose range the host knows nothing."""
    return cg.asarray(np.array(numbers).view(np.float64)).view(np.int64)


def bad():
    return opaque(1, 7)


def spoiled():
    return table()[bad()]


def is_unreadable(value, read=cg.asnumpy, error=IndexError):
    for _ in range(2):
        with pytest.raises(error):
            read(value)


def counted(action):
    """The launches, compiles and waits of `action`."""
    cg.synchronize()
    with cg.profile() as profile:
        action()
    return profile.total.launches, profile.total.compiles, profile.total.waits


@pytest.fixture(autouse=True, params=[False, True], ids=["prompt", "staged"])
def _learn_only_by_waiting(request):
    """With staged transfers the cpu device, like a GPU, closes a check only after a wait."""
    _core._set_host_staged(request.param)
    yield
    _core._set_host_staged(False)


READS = [
    lambda y: y.get(),
    lambda y: y.get(blocking=False),
    lambda y: y[::-1].get(),
    lambda y: y.tolist(),
    lambda y: y.tobytes(),
    lambda y: repr(y),
    lambda y: float(y[0]),
    lambda y: np.float64(y[0]),
    lambda y: np.array([y[0], y[1]]),
    lambda y: np.asarray(y),
    lambda y: np.from_dlpack(y, device="cpu"),
    lambda y: y.__dlpack__(),
    lambda y: y.data.ptr,
    lambda y: pickle.dumps(y),
    lambda y: cg.save(io.BytesIO(), y),
    lambda y: y[y > 0],
    lambda y: np.array(y),
    lambda y: bytes(y),
    lambda y: (2 * y).get(),
]


@pytest.mark.parametrize("read", READS)
def test_every_read_raises(read):
    is_unreadable(spoiled(), read)


def test_a_host_destination_is_left_alone():
    out = np.zeros(2)
    is_unreadable(spoiled(), lambda y: y.get(out=out))
    assert not out.any()


def test_dask_does_not_swallow_it():
    da = pytest.importorskip("dask.array")
    y = spoiled()
    is_unreadable(y, lambda y: da.from_array(y, 1, asarray=False).sum().compute().get())


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize(
    "derive",
    [
        lambda y: (2 * y).sum(),
        lambda y: y.cumsum(),
        lambda y: cg.sort(y),
        lambda y: cg.fft.fft(y),
        lambda y: cg.tile(y, (128, 64)) @ cg.ones((128, 128)),
        lambda y: cg.linalg.inv(cg.diag(y)),
        lambda y: cg.concatenate([y] * 9),
        lambda y: cg.pad(y, 1),
        lambda y: cg.gradient(y),
        lambda y: cg.histogram(y, 2, (0, 20))[0],
        lambda y: cg.bincount(cg.asarray([0, 1]), y),
        lambda y: table()[y.astype(int) % 3],
        lambda y: cg.ElementwiseKernel("T x", "T y", "y = x")(y),
    ],
)
def test_what_is_computed_from_it_has_it(derive, known):
    y = spoiled()
    if known:
        is_unreadable(y)
    result = y
    with contextlib.suppress(IndexError):  # A function that waits raises by itself.
        result = derive(y)
    is_unreadable(result)


@pytest.mark.parametrize(
    ("error", "message", "make"),
    [
        (IndexError, "index 7 .* size 3", lambda: cg.take(table(), bad())),
        (IndexError, "index -4", lambda: table()[opaque(-4, 0)]),
        (IndexError, "insert", lambda: cg.insert(table(), bad(), 0)),
        (IndexError, "reduceat", lambda: cg.add.reduceat(table(), opaque(0, -1))),
        (ValueError, "choose", lambda: cg.choose(bad(), [1.0, 2.0])),
        (ValueError, "unravel_index", lambda: cg.unravel_index(bad(), (2, 2))[0]),
        (ValueError, "cross_entropy", lambda: cg.nn.cross_entropy(cg.zeros((2, 3)), bad())),
        (ValueError, "level 1.5", lambda: cg.quantile(table(), cg.asarray([0.5, 1.5]))),
        (ValueError, "negative", lambda: 2 ** opaque(1, -1)),
        (ValueError, "negative", lambda: cg.power.reduce(opaque(2, -1))),
        (ValueError, "negative", lambda: cg.power.accumulate(opaque(2, -1))),
        (ValueError, "negative", lambda: cg.power.reduceat(opaque(2, 1, 2, -1), [0, 2])),
    ],
)
def test_each_kind_stays_with_its_value_and_names_its_line(error, message, make):
    result = make()
    for _ in range(2):
        with pytest.raises(error, match=message) as raised:
            result.get()
        assert f"line {make.__code__.co_firstlineno} of {__file__}" in str(raised.value)
    cg.synchronize()


def test_a_negative_base_is_no_fault():
    x = opaque(-2, 3, -3, 2)
    assert int(cg.power.reduce(x[:2])) == -8
    assert cg.power.accumulate(x[:2]).tolist() == [-2, -8]
    assert cg.power.reduceat(x, [0, 2]).tolist() == [-8, 9]


def test_unrelated_values_stay_readable_among_many_checks():
    x = table()
    results = [x[opaque(1, 7 if k == 50 else k % 3)] for k in range(MANY)]
    for k, result in enumerate(results):
        if k == 50:
            is_unreadable(result)
        else:
            assert result.tolist() == [11, TABLE[k % 3]]


def test_it_follows_a_value_to_other_threads_and_streams():
    def make():
        with Stream(non_blocking=True):
            return spoiled().cumsum()

    with ThreadPoolExecutor(1) as worker:
        y = worker.submit(make).result()
        assert (2 * table()).tolist() == [20, 22, 24]
        is_unreadable(y, lambda y: worker.submit(cg.asnumpy, y).result())
    is_unreadable(y + 1)


class Subclass(cg.ndarray):
    pass


WRITES = [
    lambda x: x.__setitem__(bad(), 0),
    lambda x: x.__setitem__(bad(), cg.asarray([1.0, 2.0])),
    lambda x: x.__setitem__(opaque(*[1] * 3000, 7), cg.arange(3001.0)),
    lambda x: x.__setitem__([0, 1], spoiled()),
    lambda x: x.__setitem__(slice(2), spoiled()),
    lambda x: x.__setitem__(x > spoiled()[0], 0),
    lambda x: x.__iadd__(spoiled().sum()),
    lambda x: x.view(Subclass).__iadd__(spoiled().sum()),
    lambda x: x.flat.__setitem__(bad(), 0),
    lambda x: cg.put(x, bad(), 0),
    lambda x: cg.add.at(x, bad(), 1),
    lambda x: np.multiply.at(x, bad(), 2),
    lambda x: np.copyto(x[:2], spoiled()),
    lambda x: np.cumsum(spoiled(), out=x[:2]),
    lambda x: cg.take(table(), bad(), out=x[:2]),
]


@pytest.mark.parametrize("wait", [cg.asnumpy, lambda x: cg.synchronize()])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_skipped_and_raises_once(write, wait):
    x = table()
    write(x)
    with pytest.raises(IndexError):
        wait(x)
    assert x.tolist() == TABLE
    cg.synchronize()


@pytest.mark.parametrize("read", READS)
def test_every_read_of_the_target_raises_for_a_skipped_write(read):
    x = table()
    x[bad()] = 0
    with pytest.raises(IndexError):
        read(x)
    assert x.tolist() == TABLE


def test_each_target_raises_once_also_for_a_fault_that_is_known():
    y, a, b = spoiled(), cg.ones(2), cg.ones(2)
    a += y
    is_unreadable(y)
    b += y
    for target in (a, b):
        with pytest.raises(IndexError, match="skipped"):
            target.get()
        assert target.tolist() == [1, 1]


def test_a_negative_power_in_place_is_skipped():
    x = opaque(2, 3)
    for write in (lambda k: x.__ipow__(k), lambda k: cg.power.at(x, [0, 1], k)):
        write(opaque(2, -1))
        with pytest.raises(ValueError, match="negative"):
            x.get()
        assert x.tolist() == [2, 3]


def test_only_the_bad_turns_of_a_loop_are_skipped():
    x, total = table(), cg.zeros(2)
    for k in range(MANY):
        total += x[opaque(0, 7 if k % 10 == 0 else 1)]
    with pytest.raises(IndexError):
        total.get()
    assert total.tolist() == [10 * 0.9 * MANY, 11 * 0.9 * MANY]
    cg.synchronize()


def test_a_write_waits_for_a_check_on_another_stream():
    x, busy, first, second = table(), Busy(), Stream(non_blocking=True), Stream(non_blocking=True)
    for _ in range(2):  # The second time, no compile lets the first stream catch up.
        with first:
            y = spoiled()
            busy()
        with second:
            x[:2] = y
        with pytest.raises(IndexError):
            cg.synchronize()
        assert x.tolist() == TABLE


def test_sound_writes_are_queued_behind_running_work():
    need_gpu()
    x, total, busy = table(), cg.zeros(2), Busy()
    for _ in range(2):
        indices = [opaque(0, 1) for _ in range(12)]
        cg.synchronize()
        busy()
        # Asking the stream would launch the writes, whose kernel depends on the checks' slots.
        ended = cg.cuda.get_current_stream().record()
        for i in indices:
            total += x[i]
        was_running = not ended.done
    assert was_running
    assert total.tolist() == [10 * 24, 11 * 24]


@pytest.mark.parametrize("fill", [lambda y: y.fill(1), lambda y: y.set(np.ones(2))])
def test_a_spoiled_array_is_sound_again_once_all_of_it_is_replaced(fill):
    y = spoiled()
    y[0] = 1
    is_unreadable(y)
    fill(y)
    assert y.tolist() == [1, 1]


def test_synchronize_raises_what_nobody_read_once():
    spoiled()
    2 ** opaque(-1, 1)
    with pytest.raises(IndexError):
        cg.synchronize()
    cg.synchronize()


def test_a_check_that_is_given_up_halfway_leaves_its_slot_clean():
    done = run_python(f"""
        import contextlib, numpy as np, cgpuarray as cg
        from cgpuarray import _core

        def opaque(*numbers):
            return cg.asarray(np.array(numbers).view(np.float64)).view(np.int64)

        _core._watch()
        x, total = cg.asarray({TABLE}), cg.zeros(2)
        with cg.fusion(True):
            cg.evaluate(x[opaque(*[1, 7] * 200)][:4] + 1)
        _core._arm_failure("compile", 0, True)
        with contextlib.suppress(RuntimeError):
            cg.asarray(np.ones(999)).get()
        assert _core._disarm_failure()
        with contextlib.suppress(IndexError):
            cg.synchronize()
        for _ in range({MANY}):
            total += x[opaque(0, 1)]
            total.get()
        print(total.tolist())
    """)
    assert done.stdout == f"{[10.0 * MANY, 11.0 * MANY]}\n"


def test_a_failed_wait_keeps_the_checks_that_are_shared_or_only_interrupted():
    run_python(f"""
        import signal, numpy as np, pytest, cgpuarray as cg
        from cgpuarray import _core

        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.

        def fail_a_read(kind, error):
            _core._forget_kernels()
            _core._arm_failure(kind, 0, kind == "compile")
            with pytest.raises(error):
                cg.asarray(np.ones(999)).get()
            _core._disarm_failure()

        _core._watch()
        x, i = cg.asarray({TABLE}), cg.asarray(np.full(400, 7).view(float)).view(int)
        with cg.fusion(True):
            x[i]
            y, other_readers = x[i], [i + k for k in range(40)]
            fail_a_read("compile", RuntimeError)
            pytest.raises(IndexError, y.get)
            x[i]
            fail_a_read("signal", KeyboardInterrupt)
            pytest.raises(IndexError, cg.synchronize)
    """)


def test_what_was_never_raised_is_printed_at_exit():
    program = """import cgpuarray as cg
x = cg.zeros(3)
x[cg.asarray([1, 7])]
try:
    x[cg.asarray([1, 8])].get()
except IndexError:
    x[cg.asarray([1, 9])]"""
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert [f"index {k} " in errors for k in (7, 8, 9)] == [True, False, True]
    assert "line 3 of" in errors


@pytest.mark.parametrize(
    "change",
    [
        lambda i: i.__iadd__(5),
        lambda i: i.__setitem__(0, 7),
        lambda i: i.__setitem__([0], 7),
        lambda i: i.set(np.array([7, 0])),
        lambda i: i.view(np.uint8).__setitem__(1, 1),
        lambda i: cg.from_dlpack(i).__setitem__(0, 7),
    ],
)
@pytest.mark.parametrize("make", [lambda: opaque(0, 1), lambda: cg.arange(2)])
def test_indices_that_passed_are_checked_again_after_a_change(make, change):
    x, i = table(), make()
    assert x[i].tolist() == TABLE[:2]
    change(i)
    is_unreadable(x[i])


def test_indices_that_passed_are_checked_again_for_another_use():
    x, i = table(), opaque(0, 2, 7, -1)
    assert x[i[:2]].tolist() == [10, 12]
    assert x[i[3:]].tolist() == [12]
    for result in (x[i[1:3]], x[i[:3]], x[i[::2]], x[:2][i[:2]], x[i[:2] + 1]):
        is_unreadable(result)
    is_unreadable(cg.choose(i[3:], TABLE), error=ValueError)


@pytest.mark.parametrize(
    "make",
    [
        lambda: cg.arange(4),
        lambda: -2 * cg.arange(3),
        lambda: opaque(0, 3) % 4,
        lambda: opaque(0, 3) & 3,
        lambda: opaque(0, 9).clip(0, 3),
        lambda: cg.arange(4.0).argsort(),
        lambda: cg.arange(4.0).argmax(),
        lambda: cg.flatnonzero(cg.ones(4)),
        lambda: cg.searchsorted(table(), cg.asarray([99.0])),
        lambda: cg.arange(126, 129).astype(np.int8) // 64 * 2,
    ],
)
def test_a_range_that_is_one_too_wide_is_checked(make):
    is_unreadable(table()[make()])


@pytest.mark.parametrize(
    "make",
    [
        lambda: cg.arange(3)[::-1],
        lambda: cg.asarray([2, 0, 1]),
        lambda: opaque(5, 6, 7) % 3,
        lambda: opaque(5, 6, 7).clip(0, 2),
        lambda: table().argsort(),
        lambda: cg.ones((3, 3)).argmin(0),
        lambda: cg.eye(3).nonzero()[1],
        lambda: cg.random.default_rng(0).integers(3, size=3),
    ],
)
def test_indices_in_range_by_construction_cost_a_write_no_launch(make):
    x, i = table(), make()
    assert counted(lambda: x.__setitem__(i, 0))[0] == 1


@pytest.mark.parametrize("derive", [lambda i: i, lambda i: i[::-1] + 1])
def test_only_the_first_write_through_the_same_indices_costs_a_launch(derive):
    def loop(turns):
        x, i = table(), opaque(0, 1)
        return counted(lambda: [x.__setitem__(derive(i), 0) for _ in range(turns)])

    (short, _, waits), (long, _, more_waits) = loop(3), loop(MANY)
    # Writes that are planned together share the kernel that scales their indices.
    assert short <= 3 + 2
    assert long <= MANY + MANY // 20
    assert more_waits == waits


def test_a_loop_of_new_checks_waits_for_nothing_and_keeps_its_kernels():
    def loop(turns):
        x, total = table(), cg.zeros(2)
        indices = [opaque(0, k % 3) for k in range(turns)]
        return counted(lambda: [total.__iadd__(x[i]) for i in indices])

    _, _, waits = loop(MANY)
    launches, compiles, more_waits = loop(5 * MANY)
    assert launches <= 2 * 5 * MANY
    assert compiles <= 8  # Guards vary with their slots, and on a GPU with when checks end.
    assert more_waits == waits == 0


def test_a_function_that_is_called_again_needs_no_new_plans():
    """It checks the same indices each time, and as many new ones, between waits."""
    known = [opaque(0, k % 3) for k in range(50)]

    def call():
        x, total = table(), cg.zeros(2)
        for turn, index in enumerate(known):
            total += x[index]
            total += x[opaque(1, 2)]
            if turn % 5 == 4:
                total.get()

    plans = []
    for _ in range(12):
        call()
        plans.append(cg.stats()["plans"])
    assert plans[-1] == plans[1]


def test_a_gather_checks_in_its_own_kernel_and_its_read_waits_once():
    x, i, j = table(), opaque(0, 1), cg.arange(2)
    assert counted(lambda: x[i].get())[::2] == counted(lambda: x[j].get())[::2]
