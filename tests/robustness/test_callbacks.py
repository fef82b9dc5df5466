"""Python code that runs in the middle of an operation, and does its worst to the operands.

An argument's methods run at known points. A profile function stands for what can run at any point:
signal handlers, finalizers and other threads.
"""

import contextlib
import gc
import itertools
import sys
import weakref

import numpy as np
import pytest
from helpers import assert_same, run_python

import cgpuarray as cg

HOST = np.arange(1.0, 25.0).reshape(4, 6)


class Hostile:
    """Makes arguments that call `act`, once, when one of them is first looked into."""

    def __init__(self, act=lambda: None):
        self.acts = [act]

    def _with(self, base=object, **answers):
        def method(answer):
            def call(_, *args, **keywords):
                while self.acts:
                    self.acts.pop()()
                return answer(*args)

            return call

        return type("Argument", (base,), {name: method(a) for name, a in answers.items()})()

    def index(self, value):
        return self._with(__index__=lambda: value)

    def number(self, value):
        return self._with(__float__=lambda: value)

    def flag(self, value):
        return self._with(__bool__=lambda: value)

    def array(self, values):
        return self._with(__array__=lambda *_: np.array(values))

    def sequence(self, *items):
        return self._with(__len__=items.__len__, __getitem__=items.__getitem__)


def assigned(x, key, value):
    x[key] = value
    return x


# Each takes an array like HOST and a Hostile. Indices reach the last elements, which are the ones
# that a smaller array lacks.
CALLS = [
    lambda x, h: x[h.index(3)],
    lambda x, h: x[3, h.index(5)],
    lambda x, h: x[h.index(2) :, ::-1],
    lambda x, h: x[h.array([3, 0])],
    lambda x, h: x[[3, 3], h.index(5)],
    lambda x, h: x[cg.array(HOST[:, 0] > 7), h.index(5)],
    lambda x, h: x[h.sequence(3, 2)],
    lambda x, h: x.swapaxes(h.index(0), 1),
    lambda x, h: x.squeeze(()) + h.array(HOST),
    lambda x, h: x.transpose(h.sequence(1, 0)),
    lambda x, h: x.reshape(h.index(8), -1),
    lambda x, h: x.astype("float64", copy=h.flag(True)),
    lambda x, h: x.sum(h.index(0)),
    lambda x, h: x.cumsum(h.index(1)),
    lambda x, h: x.var(ddof=h.number(1.0)),
    lambda x, h: x @ h.array(HOST.T),
    lambda x, h: cg.where(HOST > 9, x, h.array(HOST[0])),
    lambda x, h: cg.concatenate([x, h.array(HOST)]),
    lambda x, h: cg.array([x, h.array(HOST)]),
    lambda x, h: cg.broadcast_to(x, h.sequence(2, 4, 6)),
    lambda x, h: cg.add(x, h.array(HOST), out=x),
    lambda x, h: cg.take(x, h.array([3, 7]), 0, mode="wrap"),
    lambda x, h: cg.choose(h.array([3] * 6), x),
    lambda x, h: cg.repeat(x, h.array([1, 0, 0, 2]), 0),
    lambda x, h: cg.delete(x, h.array([0, 1]), 0),
    lambda x, h: cg.insert(x, h.array([0, 4]), 1.0, 0),
    lambda x, h: assigned(x, h.index(3), 1.0),
    lambda x, h: assigned(x, 3, h.array(HOST[0])),
    lambda x, h: assigned(x, [3, 3], h.array(HOST[:2])),
]


def write(x):
    x[...] = 1.0


def reshape(x):
    x.shape = (2, 12)


def shrink(x):
    x.resize((1, 2), refcheck=False)


def grow(x):
    x.resize((40, 60), refcheck=False)


def synchronize(x):
    cg.synchronize()


def free_the_pool(x):
    gc.collect(0)
    cg.get_default_memory_pool().free_all_blocks()


def unfuse(x):
    with cg.fusion(False), cg.cuda.Device("cpu"):
        (x + 1).get()


def drop_the_stream(x):
    stream = cg.cuda.get_current_stream()
    cg.cuda.Stream.null.use()
    with contextlib.suppress(RuntimeError):  # An operation that is under way may still need it.
        stream.destroy()


HARMLESS = [synchronize, free_the_pool, unfuse, drop_the_stream]


@pytest.fixture(autouse=True)
def _null_stream_afterwards():
    yield
    cg.cuda.Stream.null.use()


def operand():
    """A pending array, on a stream that only being current keeps alive."""
    cg.cuda.Stream().use()
    return cg.array(HOST) + 0


def outcome(call, x, hostile):
    try:
        return cg.asnumpy(call(x, hostile))
    except (ValueError, IndexError):
        return None


@pytest.mark.parametrize("act", HARMLESS)
def test_an_argument_that_changes_no_array_changes_no_result(act):
    for call in CALLS:
        x = operand()
        hostile = Hostile(lambda x=x: act(x))
        got = call(x, hostile)
        assert not hostile.acts
        assert_same(got, call(cg.array(HOST), Hostile()).get())


@pytest.mark.parametrize("act", [write, reshape, shrink, grow])
@pytest.mark.parametrize("call", CALLS)
def test_a_change_to_the_operand_comes_wholly_before_or_after(call, act):
    early, late, x = (cg.array(HOST) for _ in range(3))
    act(early)
    unchanged = outcome(call, late, Hostile())
    act(late)
    got = outcome(call, x, Hostile(lambda: act(x)))
    allowed = [outcome(call, early, Hostile()), unchanged, late.get()]
    if act is grow:  # A view has the layout from before, over the same elements.
        allowed.append(np.pad(unchanged.ravel(), (0, x.size - unchanged.size)).reshape(x.shape))
    assert got is None or any(np.array_equal(got, each) for each in allowed)


@pytest.mark.parametrize("act", [shrink, grow])
def test_an_array_with_no_name_is_resized_while_in_use(act):
    """No count of references tells this from an array that nothing is using."""
    holder = [cg.array(HOST)]
    hostile = Hostile(
        lambda: holder.pop().resize((1, 2) if act is shrink else (40, 60), refcheck=False)
    )
    assert_same(cg.subtract(holder[0], hostile.array(HOST[0])), HOST - HOST[0])


def test_a_shrunk_array_grows_by_zeros():
    x = cg.array(HOST)
    x.resize(2)
    x.resize(4)
    assert_same(x, np.array([1.0, 2, 0, 0]))


@pytest.mark.parametrize(("name", "value"), [("shape", (2, 1)), ("dtype", bool)])
@pytest.mark.filterwarnings("ignore:Setting the:DeprecationWarning")
def test_an_index_on_the_host_is_changed_by_a_later_item(name, value):
    rows = np.array([3, 1], "int8")
    hostile = Hostile(lambda: setattr(rows, name, value))
    assert_same(cg.array(HOST)[rows, hostile.index(5)], HOST[[3, 1], 5])


@pytest.mark.parametrize("xp", [np, cg])
def test_the_methods_of_a_mask_are_not_trusted(xp):
    class Mask(xp.ndarray):
        def view(self, *args):
            return "no array"

        ravel = nonzero = view

    mask = xp.asarray(HOST > 20).view(Mask)
    assert_same(cg.array(HOST[None])[[0], mask], HOST[HOST > 20])


@pytest.mark.parametrize(
    "use",
    [cg.array, cg.stack, cg.concatenate, lambda rows: cg.array(HOST[0]) + rows],
    ids=["array", "stack", "concatenate", "add"],
)
@pytest.mark.parametrize("change", [list.clear, list.pop, lambda rows: rows.extend(rows[2:] * 99)])
def test_a_list_is_changed_while_it_is_read(use, change):
    rows = [cg.array(row) for row in HOST]
    rows.insert(1, Hostile(lambda: change(rows)).array(HOST[0]))
    got = use(rows)
    assert_same(got, use([cg.array(row) for row in HOST[[0, 0, 1, 2, 3]]]).get())


def test_an_index_that_is_an_array_only_every_other_time():
    looks = itertools.count()

    class Fickle:
        def __index__(self):
            return 3

        def __getattr__(self, name):
            if name != "__array__" or next(looks) % 2:
                raise AttributeError(name)
            return lambda *_, **keywords: np.array(3)

    with contextlib.suppress(IndexError):
        assert_same(cg.array(HOST)[Fickle()], HOST[3])
    assert next(looks) < 10


def test_a_shape_is_changed_while_it_is_read():
    shape = [2, 3]
    shape.insert(0, Hostile(shape.clear).index(4))
    assert cg.zeros(shape).shape == (4, 2, 3)


# On the cpu device the first three run NumPy's Python code from inside the core.
ANYWHERE = [
    lambda x: (wide := cg.tile(x, (32, 8))) @ wide.T,
    lambda x: cg.fft.fft(x[:, :4], 11).real[:, :4],
    lambda x: cg.linalg.solve(cg.eye(12) * 2, cg.tile(x, (3, 1)))[:4],
    lambda x: cg.take(x, [3, 7], 0, mode="wrap"),
    lambda x: cg.repeat(x, [1, 0, 0, 2], 0),
]


def interrupted(call, x, step, act):
    """Give call(x) with act(x) before its `step`-th call or return, and whether it had as many."""
    steps = itertools.count()

    def watch(frame, event, argument):
        if next(steps) == step:
            act(x)

    sys.setprofile(watch)
    try:
        return call(x), next(steps) > step
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("act", HARMLESS)
@pytest.mark.parametrize("call", ANYWHERE)
def test_harmless_code_may_run_at_any_point(call, act):
    want = call(cg.array(HOST)).get()
    for step in itertools.count():
        got, reached = interrupted(call, operand(), step, act)
        assert_same(got, want)
        if not reached:
            break
    assert step > 0


@pytest.mark.parametrize("act", [reshape, shrink])
@pytest.mark.parametrize("call", ANYWHERE[3:])
def test_unchecked_indices_stay_inside_an_array_that_changes_at_any_point(call, act):
    for step in itertools.count():
        x = cg.array(HOST)
        with contextlib.suppress(ValueError):
            got, reached = interrupted(call, x, step, act)
            assert np.isin(got.get(), HOST).all()
            if not reached:
                break


@pytest.mark.parametrize("call", ANYWHERE[:3])
def test_a_stream_lasts_until_the_operation_that_borrowed_it_is_over(call):
    """On the cpu device, where the core calls NumPy with the stream in hand."""
    refusals = []

    def watch(frame, event, argument):
        if frame.f_code.co_name == "seterr" or frame.f_code.co_filename.endswith("_host.py"):
            sys.setprofile(None)
            cg.cuda.Stream.null.use()
            refusals.append(pytest.raises(RuntimeError, stream.destroy))

    with cg.cuda.Device("cpu"):
        x = cg.array(HOST)
        want, stream = call(x).get(), cg.cuda.Stream().use()
        sys.setprofile(watch)
        try:
            assert_same(call(x), want)
        finally:
            sys.setprofile(None)
        assert refusals
        stream.destroy()


def test_finalizers_and_deleters_may_use_arrays():
    x, seen = cg.array(HOST), []
    reader = x + 1

    def meddle(*_):
        x[0, 0] += 1
        seen.append(float(x.sum()))
        free_the_pool(x)

    class Meddler(cg.ndarray):
        __del__ = meddle

    owner = np.arange(3)
    weakref.finalize(owner, meddle)
    doomed = [x.view(Meddler), x[1:], cg.from_dlpack(owner)]
    watcher = weakref.ref(doomed[1], meddle)
    del owner, doomed
    assert watcher() is None
    assert seen == [HOST.sum() + n for n in (1, 2, 3)]
    assert_same(reader, HOST + 1)


def test_signal_handlers_and_the_collector_may_use_arrays_during_waits():
    run_python("""
        import gc, signal
        import numpy as np
        import cgpuarray as cg

        cg._core._set_host_staged(True)
        host = np.arange(2**22, dtype="int32")
        x, count, inside = cg.array(host), cg.zeros(1, "int32"), []
        calls = 0

        def meddle(*_):
            global calls, count
            if inside:
                return
            inside.append(True)
            calls += 1
            count += 1
            x.shape = (-1, 2) if calls % 2 else (-1,)
            assert int(x.ravel()[5]) == 5
            cg.cuda.Stream().use()
            cg.get_default_memory_pool().free_all_blocks()
            signal.setitimer(signal.ITIMER_REAL, 0.002)
            inside.clear()

        signal.signal(signal.SIGALRM, lambda *_: meddle())
        gc.callbacks.append(meddle)
        meddle()
        for turn in range(30):
            assert np.array_equal((x + turn).get().ravel(), host + turn)
            assert np.array_equal(cg.array(host).get(), host)
            gc.collect(0)
        inside.append(True)
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert int(count[0]) == calls > 60
    """)
