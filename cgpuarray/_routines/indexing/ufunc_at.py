"""Updates through indices that may repeat."""

from typing import Any

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray, ufunc
from ..sorting.sort_search import argsort

_core._act_for_callers(__file__)


def in_order(update: ufunc | None, target: ndarray, slots: ndarray, items: ArrayLike) -> None:
    """Apply the items of each slot one after the other, which a stable sort brings together."""
    flat, given = slots.ravel(), asarray(items)
    spread = _core.broadcast_to(given, slots.shape)
    order = argsort(flat, kind="stable")
    flat = _core._getitem(flat, order, "take", True)
    if given.size == 1:
        given = given.reshape(())
    else:
        given = _core._getitem(spread.ravel(), order, "take", True)
    # A thread goes through a whole run, and would wait for two loads in turn at each step.
    _core.evaluate(flat, given)
    _core._scatter(update, target, flat, given, True)


def update_slots(update: ufunc, target: ndarray, slots: ndarray, items: ArrayLike) -> None:
    """``update.at(target, slots, items)`` for a dense vector; slots outside it are dropped."""
    if not _core._scatter(update, target, slots, items, False):
        in_order(update, target, slots, items)


def at(self: ufunc, a: ndarray, indices: Any, b: ArrayLike = None, /) -> None:
    """Apply the ufunc in place to ``a[indices]``, once for each time that an element is selected.

    Parameters
    ----------
    a : ndarray
    indices
        Anything that can index `a`.
    b : array_like, optional
        The second operand of a binary ufunc, broadcast to the shape of ``a[indices]``.

    Notes
    -----
    Floating `add` and `subtract` take repeats in no fixed order, except under `deterministic`.
    """
    if self.nout != 1:
        raise ValueError(f"`at` needs a ufunc with one output, but {self.__name__} has {self.nout}")
    if (b is None) != (self.nin == 1):
        raise ValueError(f"{self.__name__}.at takes {'a' if b is None else 'no'} second operand")
    found = _core._slots(a, indices)
    if found is None:
        aligned = a.copy()
        at(self, aligned, indices, b)
        a[...] = aligned
    else:
        update_slots(self, *found, False if b is None else b)
