"""Overlap, required layouts, resizing in place, and the bytes of elements, against NumPy."""

import collections
import itertools

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

TABLE = sample((4, 6))


def _relatives(a):
    return [a, a.T, a[::2], a[1::2], a[:2], a[2:], a[:, :3], a[::-1, 3:], a[:0], a[0, 0],
            a[0, 0, ...], a.view("uint8")[0, 1:3], a.copy(), a + 0, [1.0]]  # fmt: skip


@pytest.mark.parametrize("name", ["shares_memory", "may_share_memory"])
def test_overlap_is_answered_without_a_launch(name):
    def answers(xp):
        pairs = itertools.product(_relatives(xp.ones((4, 6)) * 2), repeat=2)
        return [getattr(xp, name)(x, y) for x, y in pairs]

    with counting() as moved:
        got = answers(cg)
    assert got == answers(np)
    assert moved["launches"] == moved["bytes_downloaded"] == 0


def test_overlap_through_dlpack():
    x = cg.arange(4)
    tail = cg.from_dlpack(x[2:])
    assert cg.shares_memory(tail, x[:3])
    assert not cg.shares_memory(tail, x[:2])


def test_an_upload_shares_nothing_with_its_source():
    assert not cg.shares_memory(cg.asarray(TABLE), TABLE)
    assert cg.shares_memory(TABLE, TABLE[1])


@pytest.mark.parametrize("layout", ["contiguous", "transposed", "broadcast", "misaligned"])
@pytest.mark.parametrize("wanted", [None, "C", "fw", ["ALIGNED", "E"], "O", "W"])
def test_require(layout, wanted):
    x, a = (LAYOUTS[layout](xp, TABLE) for xp in (cg, np))
    got, want = cg.require(x, requirements=wanted), np.require(a, requirements=wanted)
    assert_same(got, want, strides=True)
    assert (got is x) == (want is a)


def test_asanyarray_keeps_a_subclass():
    class Tagged(cg.ndarray):
        pass

    x = cg.ones(2).view(Tagged)
    assert cg.asanyarray(x) is x
    assert type(cg.asarray(x)) is type(cg.require(x, None, "E")) is cg.ndarray
    assert_same(cg.asanyarray([1, 2], "int8"), np.array([1, 2], "int8"))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(2, 3), (5, 7), (3, 8), (0,), ((),), (), ((2, 2, 2),)])
def test_resize_in_place(order, shape):
    def run(xp, a):
        b = (a * 2).copy(order)
        before = b + 1
        b.resize(*shape)
        return b, before

    compare(run, TABLE, strides=True)


def test_an_unchecked_resize_leaves_views_with_the_old_elements():
    x = cg.array(TABLE)
    view = x[1]
    x.resize(30, refcheck=False)
    x[...] = 0
    assert_same(view, TABLE[1])


def test_resizing_frees_the_old_memory():
    x = cg.zeros(100_000)
    with counting() as moved:
        for length in range(100_001, 100_010):
            x.resize(length)
    assert moved["bytes_in_use"] < 100_000


@pytest.mark.parametrize("dtype", ["bool", "int16", "float64", "complex64"])
def test_byteswap(dtype):
    def run(xp, a):
        swapped = [a.byteswap(), a.T.byteswap(), a[1, 1].byteswap(), a[:0].byteswap()]
        a[::-2, 1:].byteswap(inplace=True)
        return [xp.array(b, order="C", ndmin=1).view("uint8") for b in (*swapped, a)]

    compare(run, sample((4, 6), dtype))


def test_ndarray_over_a_buffer():
    def run(xp, a):
        rows = xp.ndarray((2, 2), "float32", a[1:], 4, (24, 8))
        rows[...] = 7
        return a, xp.ndarray((2, 3), "int32", buffer=a, order="F")

    compare(run, TABLE, strides=True)
    assert cg.ndarray((2, 3), "int8", strides=(1, 2)).strides == (1, 2)
    with pytest.raises(TypeError, match="frombuffer"):
        cg.ndarray(1, buffer=bytes(8))


def _resize_while_viewed(xp, a):
    b = a.copy()
    view = b[1]
    b.resize(3)
    return view


@pytest.mark.parametrize(
    "misuse",
    [
        _resize_while_viewed,
        lambda xp, a: a[1:].resize(3),
        lambda xp, a: a[:, ::2].resize(12),
        lambda xp, a: a.copy().resize(-1),
        lambda xp, a: a.copy().resize(1.5),
        lambda xp, a: xp.require(a, None, "CF"),
        lambda xp, a: xp.require(a, None, "Z"),
        lambda xp, a: xp.broadcast_to(a, (2, 4, 6)).byteswap(True),
        lambda xp, a: xp.ndarray(2, "float32", a, strides=(96,)),
        lambda xp, a: xp.ndarray(2, "float32", a, strides=(4, 4)),
        lambda xp, a: xp.ndarray(2, "float32", a[:, ::2]),
        lambda xp, a: xp.ndarray(24, "float32", a, 4),
        lambda xp, a: a.setflags(uic=True),
    ],
)
def test_errors(misuse):
    compare_errors(misuse, TABLE)


class _Rows:
    """A sequence by its methods alone."""

    def __init__(self, rows):
        self.rows = rows

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, i):
        return self.rows[i]


@pytest.mark.parametrize("container", [collections.deque, collections.UserList, _Rows])
def test_arrays_in_any_sequence_stay_on_the_device(container):
    rows = container(list(cg.array(TABLE)))
    with counting() as moved:
        got = (cg.array(rows), cg.array([rows]), cg.negative(rows), cg.zeros_like(rows))
    assert moved["bytes_downloaded"] == 0
    assert_same(got, (TABLE, TABLE[None], -TABLE, 0 * TABLE))
    assert_same(cg.array(container([1, 2])), np.array([1, 2]))


def test_copyto_and_fill():
    def run(xp, a):
        xp.copyto(a[:2], a[3], where=a[2:] > 0)
        xp.copyto(a[2], [1, 2, 3, 4, 5, 6])
        a[3].fill(7)
        return a

    compare(run, TABLE)
    compare_errors(lambda xp, a: xp.copyto(a, 1j), TABLE)
