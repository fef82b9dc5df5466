"""Flips, tiles, stacks, splits, diagonals and strided views, against NumPy."""

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

CUBE = sample((3, 4, 5))

VIEWS = [
    lambda xp, a: xp.atleast_1d(a[0, 0, 0, ...]),
    lambda xp, a: xp.atleast_1d(a, a[0]),
    lambda xp, a: xp.atleast_2d(a[0, 0, 0, ...], a[0, 0], a),
    lambda xp, a: xp.atleast_3d(a[0, 0, 0, ...], a[0, 0], a[0], a[None]),
    lambda xp, a: (xp.matrix_transpose(a), a.swapaxes(0, -1), a[:1].squeeze()),
    lambda xp, a: xp.flip(a),
    lambda xp, a: xp.flip(a, (0, -1)),
    lambda xp, a: xp.flip(a[:0], 1),
    lambda xp, a: (xp.flipud(a), xp.fliplr(a)),
    lambda xp, a: [xp.rot90(a, k, (2, 0)) for k in range(-1, 5)],
    lambda xp, a: [xp.rollaxis(a, axis, start) for axis in (0, -1) for start in range(-3, 4)],
    lambda xp, a: xp.array_split(a, 3, axis=-1),
    lambda xp, a: xp.array_split(a, 5),
    lambda xp, a: xp.split(a, [1, 3, 2, -1, 9], 1),
    lambda xp, a: xp.split(a, xp.array([1, 2]), 2),
    lambda xp, a: xp.split(a, 2.0, 1),
    lambda xp, a: xp.hsplit(a, 2) + xp.hsplit(a[0, 0], [2]) + xp.vsplit(a, 3) + xp.dsplit(a, [4]),
    lambda xp, a: xp.unstack(a, axis=-2),
    lambda xp, a: [xp.diagonal(a, k, 2, 1) for k in (-9, -4, -1, 0, 3, 4)],
    lambda xp, a: (a.diagonal(1), a[:, :0].diagonal(1, 0, 2), xp.diag(a[1], -1)),
    lambda xp, a: xp.lib.stride_tricks.sliding_window_view(a, (2, 3, 5)),
    lambda xp, a: xp.lib.stride_tricks.sliding_window_view(a, (2, 2), (-1, -1)),
    lambda xp, a: xp.lib.stride_tricks.sliding_window_view(a, 0, 1, writeable=True),
    lambda xp, a: xp.lib.stride_tricks.as_strided(a, (2, 3), (0, a.strides[1])),
    lambda xp, a: xp.lib.stride_tricks.as_strided(a, (2, 2, 2), writeable=False),
]


def _each(result):
    return result if isinstance(result, tuple | list) else [result]


@pytest.mark.parametrize("layout", ["contiguous", "reversed", "transposed"])
@pytest.mark.parametrize("view", VIEWS)
def test_views_match_and_follow_their_source(view, layout):
    x, a = (LAYOUTS[layout](xp, CUBE) for xp in (cg, np))
    got, want = view(cg, x), view(np, a)
    x[...], a[...] = -CUBE, -CUBE
    assert_same(got, want, strides=True)
    assert [v.flags.writeable for v in _each(got)] == [v.flags.writeable for v in _each(want)]


COPIES = [
    lambda xp, a: [xp.tile(a, reps) for reps in (1, 2, (2, 1), (2, 1, 1, 3), (0, 2), ())],
    lambda xp, a: (xp.tile(a[0, 0, 0], 3), xp.tile(a[:0], 2), xp.tile([1, 2], xp.array([2, 2]))),
    lambda xp, a: [xp.resize(a, shape) for shape in (7, (11, 13), (0, 3), ())],
    lambda xp, a: xp.resize(a[:0], (2, 2)),
    lambda xp, a: (xp.hstack([a, a[:, :1]]), xp.hstack([a[0, 0], 1.5]), xp.hstack(a)),
    lambda xp, a: xp.vstack((a[0], a[1, 1]), dtype="int16", casting="unsafe"),
    lambda xp, a: (xp.dstack([a, a[..., 0]]), xp.dstack([a[0, 0], a[1, 1]])),
    lambda xp, a: (xp.column_stack([a[0], a[1, :, 0]]), xp.column_stack([1, 2])),
    lambda xp, a: (xp.append(a, 1.5), xp.append(a, a[:1], 0), xp.append([], a)),
    lambda xp, a: xp.block([[a[0], a[1, :, :2]], [a[2, 0, :3], a[2, :1, :4]]]),
    lambda xp, a: (xp.block([[[a]], [[a]]]), xp.block([1, a[0, 0], 2]), xp.block(a)),
    lambda xp, a: (xp.block([a, a[..., :0]]), xp.block(7)),
    lambda xp, a: (xp.diag(a[0, 0]), xp.diag(a[0, 0], -2), xp.diag(a[0, 0, :0], 2)),
    lambda xp, a: xp.diagflat(a[0], 1),
    lambda xp, a: [xp.tril(a, k) for k in (-9, -1, 0, 2, 9)],
    lambda xp, a: [xp.triu(a, k) for k in (-9, -1, 0, 2, 9)],
    lambda xp, a: (xp.triu(a[0, 0]), xp.tril(a[:, :0])),
]


@pytest.mark.parametrize("layout", ["contiguous", "reversed"])
@pytest.mark.parametrize("copy", COPIES)
def test_copies_match_and_do_not_follow_their_source(copy, layout):
    x = LAYOUTS[layout](cg, CUBE)
    got = copy(cg, x)
    x[...] = 0
    assert_same(got, copy(np, CUBE))


@pytest.mark.parametrize("dtype", ["bool", "complex64", cg.bfloat16])
def test_dtypes_are_kept(dtype):
    compare(
        lambda xp, a: (xp.tile(a, 2), xp.triu(a), xp.diag(a[0]), xp.block([a, a])),
        sample((3, 4), dtype),
    )


def test_triangles_drop_nans_rather_than_multiply_them():
    compare(lambda xp, a: (xp.tril(a), xp.triu(a)), np.full((3, 4), np.nan, np.float32))


def test_block_keeps_fortran_order():
    assert cg.block([[cg.ones((2, 3), order="F")]] * 2).flags.fnc


@pytest.mark.parametrize(
    "make",
    [
        lambda xp: (xp.tri(3), xp.tri(2, 5, 1, bool), xp.tri(4, 2, -2), xp.tri(0), xp.tri(-1)),
        lambda xp: xp.tril_indices(3) + xp.tril_indices(3, -1, 5) + xp.tril_indices(0),
        lambda xp: xp.triu_indices(3) + xp.triu_indices(4, 2, 3) + xp.triu_indices(2, 9),
        lambda xp: xp.tril_indices_from(xp.ones((2, 4)), 1) + xp.triu_indices_from(xp.eye(3)),
        lambda xp: xp.mask_indices(4, xp.triu, 1),
        lambda xp: xp.diag_indices(3, 3) + xp.diag_indices_from(xp.ones((2, 2))),
    ],
)
def test_patterns(make):
    compare(make)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda xp, a: xp.flip(a, 3),
        lambda xp, a: xp.fliplr(a[0, 0]),
        lambda xp, a: xp.flipud(a[0, 0, 0]),
        lambda xp, a: xp.rot90(a, 1, (0, -3)),
        lambda xp, a: xp.rot90(a, 1, (0, 1, 2)),
        lambda xp, a: xp.rot90(a[0, 0]),
        lambda xp, a: xp.rollaxis(a, 0, 4),
        lambda xp, a: xp.tile(a, -1),
        lambda xp, a: xp.tile(a, 1.5),
        lambda xp, a: xp.resize(a, (2, -1)),
        lambda xp, a: xp.hstack(x for x in a),
        lambda xp, a: xp.hstack([]),
        lambda xp, a: xp.vstack([a, a[0]]),
        lambda xp, a: xp.vstack([a, a], dtype=int),
        lambda xp, a: xp.append(a, a[0], 0),
        lambda xp, a: xp.block([a, [a]]),
        lambda xp, a: xp.block([[], []]),
        lambda xp, a: xp.block([(a, a)]),
        lambda xp, a: xp.block([[a[0]], [a[0].T]]),
        lambda xp, a: xp.split(a, 2),
        lambda xp, a: xp.split(a, 0),
        lambda xp, a: xp.split(a, 1, 3),
        lambda xp, a: xp.split(a, [1.5]),
        lambda xp, a: xp.array_split(a, -1),
        lambda xp, a: xp.dsplit(a[0], 1),
        lambda xp, a: xp.unstack(a[0, 0, 0, ...]),
        lambda xp, a: xp.diag(a),
        lambda xp, a: xp.diagonal(a[0, 0]),
        lambda xp, a: xp.diagonal(a, 0, 1, -2),
        lambda xp, a: xp.diagonal(a, 0, 1, 3),
        lambda xp, a: xp.diagonal(a).fill(0),
        lambda xp, a: xp.triu(a[0, 0, 0]),
        lambda xp, a: xp.diag_indices_from(a),
        lambda xp, a: xp.triu_indices_from(a),
        lambda xp, a: xp.lib.stride_tricks.sliding_window_view(a, 2),
        lambda xp, a: xp.lib.stride_tricks.sliding_window_view(a, 6, 2),
        lambda xp, a: xp.lib.stride_tricks.sliding_window_view(a, -1, 2),
        lambda xp, a: xp.lib.stride_tricks.as_strided(a, (2, 2), (4,)),
    ],
)
def test_errors(misuse):
    compare_errors(misuse, CUBE)


def test_as_strided_refuses_to_leave_the_array():
    with pytest.raises(ValueError):
        cg.lib.stride_tricks.as_strided(cg.ones(4), (5,), (8,))


def test_triangle_fuses_into_a_sum():
    x = cg.array(CUBE)
    with counting() as moved:
        total = float(cg.triu(x, 1).sum())
    assert moved["launches"] == 1
    assert total == pytest.approx(np.triu(CUBE, 1).sum(), rel=1e-5)
