"""Triangular systems."""

from .. import _core
from .._core import ndarray
from ._host import RIGHT, TRANSPOSED, UNIT, UPPER
from ._stacks import Parts, count


def substitute(a: ndarray, b: ndarray, lower: bool, unit: bool = False) -> ndarray:
    """Solve ``a @ x == b`` with one triangle of `a`, whose diagonal is taken as ones if `unit`.

    Both have one dtype, and the stack of `b` broadcasts to that of `a`. Nothing is checked.
    """
    if a.size == 0 or b.shape[-1] == 0:
        return _core.zeros_like(b, shape=a.shape[:-2] + b.shape[-2:])
    form = UNIT if unit else 0
    # The library is column-major. It is given the transposes of what is not, and so reads `a`
    # where it lies, and a copy of `b` that has the same order.
    if a.strides[-1] < a.strides[-2]:
        a, lower, form = a.mT, not lower, form ^ TRANSPOSED
    right = b.shape[-1] > 1 and b.strides[-1] < b.strides[-2]
    if right:
        b, form = b.mT, form ^ TRANSPOSED ^ RIGHT
    together = count(a) > 1 and a.shape[-1] <= 512
    form |= 0 if lower else UPPER
    x = Parts(*_core._factor("substitute", a.dtype, together, False, False, a, b, form)).b
    return x.mT if right else x
