"""Views share memory with their base, and copies do not."""

import numpy as np
import pytest
from helpers import LAYOUTS, compare, compare_errors, counting, sample

import cgpuarray as cg

VIEWS = {
    "T": lambda xp, x: x.T,
    "mT": lambda xp, x: x.mT,
    "transpose": lambda xp, x: xp.transpose(x, (1, -1, 0)),
    "transpose method": lambda xp, x: x.transpose(2, 0, 1),
    "swapaxes": lambda xp, x: xp.swapaxes(x, 0, -1),
    "moveaxis": lambda xp, x: xp.moveaxis(x, [0, 1], [-1, 0]),
    "reshape": lambda xp, x: xp.reshape(x, (4, -1)),
    "reshape of a slice": lambda xp, x: x[:, :, ::2].reshape(6, 2),
    "reshape in F order": lambda xp, x: x.T.reshape((12, 2), order="F"),
    "ravel": lambda xp, x: xp.ravel(x),
    "ravel in K order": lambda xp, x: x.T.ravel("K"),
    "squeeze": lambda xp, x: xp.squeeze(x[:1, :, :1]),
    "squeeze one": lambda xp, x: xp.squeeze(x[:1, :, :1], axis=-1),
    "expand_dims": lambda xp, x: xp.expand_dims(x[:, ::-1], (0, -2)),
    "same size dtype": lambda xp, x: x.view("int32"),
    "smaller dtype": lambda xp, x: x.view("uint8"),
    "larger dtype": lambda xp, x: x.view("int64"),
    "real": lambda xp, x: xp.real(x.view("complex64")),
    "imag": lambda xp, x: xp.imag(x.view("complex64")),
}
COPIES = {
    "copy": lambda xp, x: x.T.copy(),
    "copy function": lambda xp, x: xp.copy(x.T),
    "flatten": lambda xp, x: x.flatten(),
    "reshape": lambda xp, x: x.T.reshape(-1),
    "reshape asked to": lambda xp, x: xp.reshape(x, -1, copy=True),
    "ravel": lambda xp, x: x[:, ::2].ravel(),
    "ravel in F order": lambda xp, x: xp.ravel(x, "F"),
    "astype": lambda xp, x: xp.astype(x.T, "float32"),
    "array": lambda xp, x: xp.array(x),
    "ascontiguousarray": lambda xp, x: xp.ascontiguousarray(x.T),
    "asfortranarray": lambda xp, x: xp.asfortranarray(x),
}


@pytest.mark.parametrize("pending", [False, True], ids=["stored", "pending"])
@pytest.mark.parametrize(
    "derive",
    [*VIEWS.values(), *COPIES.values()],
    ids=[*(f"view {name}" for name in VIEWS), *(f"copy {name}" for name in COPIES)],
)
def test_writes_reach_views_and_not_copies(derive, pending):
    def scenario(xp, x):
        x = x * 2 if pending else x
        derived = derive(xp, x)
        x[1] = 3
        derived[..., 0] = 5
        return x, derived

    compare(scenario, sample((2, 3, 4)), strides=True)


@pytest.mark.parametrize("view", VIEWS)
def test_taking_a_view_launches_nothing(view):
    x = cg.asarray(sample((2, 3, 4)))
    with counting() as moved:
        VIEWS[view](cg, x)
    assert moved["launches"] == 0


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("order", "CFAK")
def test_order_of_copies(layout, order):
    def scenario(xp):
        x = LAYOUTS[layout](xp, sample((5, 6)))
        return x.copy(order), x.astype("float32", order=order), x.flatten(order)

    compare(scenario, strides=True)


def test_needless_copies_are_not_made():
    x = cg.zeros((2, 3), "float32")
    assert cg.asarray(x) is x
    assert cg.ascontiguousarray(x) is x
    assert cg.astype(x, "float32", copy=False) is x
    assert cg.array(x, copy=None) is x


def test_broadcast_views():
    def scenario(xp, row, column):
        wide = xp.broadcast_to(row, (2, 3, 4))
        pair = xp.broadcast_arrays(row, column)
        row[1] = 8
        return wide, pair

    compare(scenario, sample(4), sample((3, 1)), strides=True)


def test_imaginary_part_of_a_real_array_is_zero():
    compare(lambda xp, x: (x.real, x.imag), sample(4))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda xp, x: x.reshape(5, 5),
        lambda xp, x: x.reshape(-1, -1),
        lambda xp, x: x[:0].reshape(()),
        lambda xp, x: x[:0].reshape(0, -1),
        lambda xp, x: xp.reshape(x.T, -1, copy=False),
        lambda xp, x: x.transpose(0, 0, 1),
        lambda xp, x: x.transpose(0, 1),
        lambda xp, x: xp.swapaxes(x, 0, 3),
        lambda xp, x: xp.moveaxis(x, [0, 1], [2]),
        lambda xp, x: xp.moveaxis(x, [0, 0], [1, 2]),
        lambda xp, x: xp.squeeze(x, 0),
        lambda xp, x: xp.expand_dims(x, 5),
        lambda xp, x: xp.expand_dims(x, (1, 1)),
        lambda xp, x: xp.broadcast_to(x, (3, 4)),
        lambda xp, x: xp.broadcast_arrays(x, x.T),
        lambda xp, x: xp.broadcast_to(x, (2, 2, 3, 4)).__setitem__(0, 1),
        lambda xp, x: xp.broadcast_to(x, (2, 2, 3, 4)).__iadd__(1),
        lambda xp, x: x.imag.__setitem__(0, 1),
        lambda xp, x: x.T.view("uint8"),
        lambda xp, x: x[..., :3].view("float64"),
        lambda xp, x: x.astype("int32", casting="safe"),
        lambda xp, x: x.copy("Z"),
        lambda xp, x: xp.asarray(x, "float64", copy=False),
    ],
)
def test_errors(mistake):
    compare_errors(mistake, np.zeros((2, 3, 4), "float32"))
