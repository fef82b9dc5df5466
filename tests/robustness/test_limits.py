"""What docs/limits.md says: beyond a limit comes a prompt error, and below it work is linear."""

import io
import itertools
import pickle
import pickletools
import threading
import weakref
import zipfile

import numpy as np
import pytest
from helpers import assert_same, compare, counting

import cgpuarray as cg
from cgpuarray.lib.stride_tricks import as_strided, sliding_window_view

HUGE = 2**62
MANY = 10_000


def long(x, length=2**40):
    """A vector of any length, which takes no memory."""
    return cg.broadcast_to(x[0], length)


def image(x):
    return cg.broadcast_to(x[0].astype("float32"), (1, 1, 4, 4))


def rng():
    return cg.random.default_rng(0)


@pytest.fixture
def x():
    """Four floats, which must be as they were, on a device that still works."""
    array = cg.array(np.arange(4.0))
    yield array
    cg.synchronize()
    assert_same(array, np.arange(4.0))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: cg.empty(HUGE),
        lambda x: cg.zeros((2**32, 2**32), bool),
        lambda x: cg.ones((0, HUGE, HUGE)),
        lambda x: cg.full(2**64, 1),
        lambda x: cg.zeros_like(x, shape=HUGE),
        lambda x: cg.ndarray(HUGE),
        lambda x: cg.empty_pinned(HUGE),
        lambda x: cg.arange(HUGE),
        lambda x: cg.linspace(0, 1, HUGE),
        lambda x: cg.eye(2**32),
        lambda x: cg.indices((HUGE, HUGE)),
        lambda x: cg.diag(x, HUGE),
        lambda x: cg.broadcast_to(x, (HUGE, 4)),
        lambda x: x[:0].reshape(0, HUGE, HUGE),
        lambda x: x.resize(HUGE, refcheck=False),
        lambda x: cg.resize(x, (HUGE, HUGE)),
        lambda x: cg.tile(x, HUGE),
        lambda x: cg.repeat(x, HUGE),
        lambda x: cg.repeat(x, [HUGE] * 4),
        lambda x: cg.pad(x, HUGE),
        lambda x: cg.pad(x, HUGE, "wrap"),
        lambda x: long(x)[:, None] + long(x),
        lambda x: long(x)[:, None] @ long(x)[None],
        lambda x: cg.outer(long(x), long(x)),
        lambda x: cg.kron(long(x), long(x)),
        lambda x: cg.einsum("i,j", long(x), long(x)),
        lambda x: cg.concatenate([long(x, 2**59)] * 2),
        lambda x: cg.concatenate([long(x, 2**59)] * 32),
        lambda x: long(x.view("int8"), HUGE).astype("float64"),
        lambda x: long(x.view("int8"), HUGE) + 1.5,
        lambda x: sliding_window_view(long(x), 2**39),
        lambda x: as_strided(x, (HUGE, HUGE), (0, 0)),
        lambda x: cg.array_split(x, HUGE),
        lambda x: cg.fft.fft(x, HUGE),
        lambda x: cg.fft.irfft(x, HUGE),
        lambda x: rng().random((HUGE, 4)),
        lambda x: cg.random.default_rng().multinomial(5, [0.5, 0.5], HUGE),
        lambda x: cg.nn.conv(image(x), image(x), padding=2**31),
        lambda x: cg.nn.conv_transpose(image(x), image(x), stride=2**31),
        lambda x: cg.nn.avg_pool_grad(image(x), (1, 1, 2**32, 2**32), 2**30),
    ],
)
def test_a_size_whose_bytes_overflow_is_refused(x, call):
    with pytest.raises(ValueError, match=r"too (big|large)"):
        call(x)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: cg.zeros(2**50),
        lambda x: cg.concatenate([long(x)] * 2),
        lambda x: cg.fft.fft(x, 2**40),
        lambda x: cg.evaluate(cg.arange(2**50)),
        lambda x: cg.stack(cg.empty((2**58, 0))),
        lambda x: cg.unstack(cg.empty((2**58, 0))),
        lambda x: cg.lexsort(cg.empty((2**58, 0))),
    ],
)
def test_a_size_that_no_memory_holds_is_refused(x, call):
    with pytest.raises(MemoryError):
        call(x)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: cg.zeros((1,) * 33),
        lambda x: cg.array(np.zeros((1,) * 33)),
        lambda x: cg.array(x, ndmin=33),
        lambda x: x.reshape((1,) * 32 + (4,)),
        lambda x: x[(None,) * 32],
        lambda x: cg.tile(x, (1,) * 33),
        lambda x: cg.stack([cg.array(x, ndmin=32)]),
        lambda x: cg.multiply.outer(*[cg.array(x, ndmin=17)] * 2),
        lambda x: rng().exponential(x, (1,) * 32 + (4,)),
    ],
)
def test_more_than_32_dimensions_are_refused(x, call):
    with pytest.raises((ValueError, IndexError), match="32 dimensions"):
        call(x)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: long(x, 2**50).sum(),
        lambda x: cg.arange(2**58).max(),
        lambda x: long(x, 2**50).cumsum(),
        lambda x: cg.add.reduceat(long(x, 2**50), [0]),
        lambda x: cg.add.at(x, long(x.view("int64"), 2**50), 1),
        lambda x: cg.histogram(long(x, 2**50), 3, (0, 1)),
        lambda x: as_strided(x, (2**50,), (0,)).fill(0),
    ],
)
def test_a_kernel_that_would_never_end_is_refused(x, call):
    with pytest.raises(ValueError, match="too many for one operation"):
        call(x)


def test_sequences_without_end_are_refused(x):
    class Endless:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return 1

    loop = [x]
    loop.insert(0, loop)
    with pytest.raises(ValueError, match="32 dimensions"):
        cg.zeros(Endless())
    with pytest.raises(ValueError, match="32 dimensions"):
        cg.array(loop)


def test_a_list_that_holds_itself_behind_an_array_is_refused(x):
    loop = [x]
    loop.append(loop)
    with pytest.raises(RecursionError):
        cg.array(loop)


def test_a_huge_count_takes_no_turn_that_changes_nothing(x):
    assert_same(cg.diff(x, HUGE), np.diff(x.get(), 9))
    assert_same(cg.polyder(x, HUGE), np.polyder(x.get(), 9))
    assert cg.trim_zeros(cg.empty((0, 2**58))).shape == (0, 0)
    with pytest.raises(np.exceptions.AxisError):
        cg.tensordot(x, x, HUGE)


@pytest.mark.parametrize(
    ("shape", "strides", "start"),
    [
        ((5,), (8,), 0),
        ((4,), (8,), 1),
        ((2,), (-8,), 0),
        ((2,), (25,), 0),
        ((2, 2), (HUGE, HUGE), 0),
        ((5,), (HUGE,), 0),  # The last offset wraps to 0.
        ((3,), (-(2**63),), 0),
    ],
)
def test_a_view_beyond_its_buffer_is_refused(x, shape, strides, start):
    with pytest.raises(ValueError, match="reach outside"):
        as_strided(x[start:], shape, strides)
    with pytest.raises(ValueError, match="reach outside"):
        cg.ndarray(shape, x.dtype, x, 8 * start, strides)


@pytest.mark.parametrize("offset", [-1, -(2**63), 25, 2**63 - 1])
def test_an_offset_beyond_the_buffer_is_refused(x, offset):
    with pytest.raises((ValueError, TypeError), match=r"reach outside|too small"):
        cg.ndarray(1, x.dtype, x, offset)


def npy(**changes):
    header = repr({"descr": "<f8", "fortran_order": False, "shape": (8,)} | changes).encode()
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + bytes(64)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    "changes",
    [
        {"shape": (9,)},
        {"shape": (HUGE,)},
        {"shape": (2**32, 2**32)},
        {"shape": (-2, -4)},
        {"shape": (1.5,)},
        {"shape": (1,) * 33},
        {"descr": "zz"},
        {"descr": "O"},
        {"fortran_order": 2},
        {"padding": " " * 20_000},
    ],
    ids=lambda changes: str(changes)[:30],
)
def test_a_malformed_npy_header_is_refused(tmp_path, changes):
    path, archive = tmp_path / "bad.npy", io.BytesIO()
    path.write_bytes(npy(**changes))
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("good.npy", npy())
        members.write(path, "bad.npy")
    archive.seek(0)
    with cg.load(archive) as loaded:
        for read in (lambda: cg.load(path), lambda: cg.load(path, "r"), lambda: loaded["bad"]):
            with pytest.raises(ValueError):  # noqa: PT011
                read()
        assert_same(loaded["good"], np.zeros(8))


def test_a_pickle_that_is_cut_short_is_refused(x):
    whole = pickle.dumps(x)
    for _, _, position in pickletools.genops(whole):
        with pytest.raises((pickle.UnpicklingError, EOFError)):
            pickle.loads(whole[:position])


@pytest.mark.parametrize("contents", [("text",), (None,), (np.ones((1,) * 33),), ()])
def test_a_pickle_with_other_contents_is_refused(x, contents):
    class Forged:
        def __reduce__(self):
            return x.__reduce__()[0], contents

    with pytest.raises((TypeError, ValueError)):
        pickle.loads(pickle.dumps(Forged()))


def test_a_long_chain_takes_a_launch_for_every_few_dozen_operations(x):
    y = x
    with counting() as moved:
        for _ in range(10 * MANY):
            y = y + 1
        assert_same(y, np.arange(4.0) + 10 * MANY)
    assert moved["launches"] < 10 * MANY / 30
    assert moved["compiles"] <= 4
    assert moved["bytes_in_use"] < 4096


def test_many_views_take_no_launch_and_no_memory(x):
    with counting() as moved:
        views = list(itertools.accumulate(range(MANY), lambda view, _: view[::-1], initial=x))
    assert moved["launches"] == moved["bytes_in_use"] == 0
    assert views[-1].base is x


def write_once(x, readers):
    x[0] = 9


def write_often(x, readers):
    for i in range(MANY):
        x[i % 4] = 9


def write_all(x, readers):
    x += 1


@pytest.mark.parametrize(
    ("event", "launches"),
    [
        (write_once, MANY + 1),
        (write_often, 2 * MANY),
        (write_all, MANY + 1),
        (lambda x, readers: None, MANY),
        (lambda x, readers: readers.__delitem__(slice(-1)), 1),
        (lambda x, readers: [readers.pop(-2) for _ in range(MANY - 1)], 1),
    ],
)
def test_each_of_many_readers_is_launched_once_at_most(event, launches):
    x = cg.array(np.arange(4.0))
    with counting() as moved:
        readers = [x + i for i in range(MANY)]
        event(x, readers)
        cg.synchronize()
    assert moved["launches"] <= launches
    assert_same(readers[-1], np.arange(4.0) + (MANY - 1))


@pytest.mark.parametrize("join", ["stack", "concatenate", "array"])
def test_many_arrays_are_joined_by_few_launches(join):
    with counting() as moved:
        compare(lambda xp, a: getattr(xp, join)(list(a)), np.arange(2.0 * MANY).reshape(MANY, 2))
    assert moved["launches"] < MANY / 30


def test_borrowed_streams_form_no_chain():
    own = cg.cuda.Stream()
    middle = cg.cuda.ExternalStream(own)
    last, watchers = cg.cuda.ExternalStream(middle), [weakref.ref(own), weakref.ref(middle)]
    del own, middle
    assert [watcher() for watcher in watchers] == [last, None]


def test_a_long_chain_of_imports_is_released_without_recursion():
    def chain():
        host = np.arange(4.0)
        shared = cg.from_dlpack(host)
        for _ in range(MANY):
            shared = cg.from_dlpack(shared.__dlpack__())
        host[0] = 7
        seen.append(shared.tolist())

    seen, usual = [], threading.stack_size(2**19)
    try:
        thread = threading.Thread(target=chain)
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert seen == [[7, 1, 2, 3]]
