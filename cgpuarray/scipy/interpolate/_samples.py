"""Steps that the interpolators share. Inside them, the axis of the samples comes first."""

from typing import Any

from numpy.linalg import LinAlgError

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.indexing.take_put import select_along
from ..._routines.manipulation.joining import stack
from ..._routines.sorting.sort_search import searchsorted
from ..linalg._banded import solve_rows


def doubles(a: ArrayLike) -> ndarray:
    """`a` as float64, or as complex128 if it is complex."""
    a = asarray(a)
    return asarray(a, complex if a.dtype.kind == "c" else float)


def reals(name: str, a: ArrayLike) -> ndarray:
    """`a` as float64."""
    a = asarray(a)
    if a.dtype.kind == "c":
        raise ValueError(f"`{name}` must contain real values.")
    return asarray(a, float)


def require(conditions: dict[str, Any]) -> None:
    """Raise ValueError with the first message whose condition is false somewhere, in one wait."""
    met = stack([condition.all() for condition in conditions.values()]).tolist()
    for message, holds in zip(conditions, met, strict=True):
        if not holds:
            raise ValueError(message)


def extrapolation(given: Any, default: bool | str) -> bool | str:
    """The meaning of an `extrapolate` argument."""
    if given is None:
        return default
    return "periodic" if isinstance(given, str) and given == "periodic" else bool(given)


def rows(a: ndarray, indices: ndarray) -> ndarray:
    """``a[indices]``, for indices that are known to lie inside `a`."""
    return select_along(a.view(), indices, 0)


def widened(a: ndarray, count: int) -> ndarray:
    """`a` with `count` more axes at the end."""
    return a[(..., *[None] * count)] if count else a


def interval(edges: ndarray, x: ndarray) -> ndarray:
    """Which half-open interval holds each `x`. The two at the ends go on for ever."""
    return searchsorted(edges[1:-1], x, "right")


def at_axis(result: ndarray, rank: int, axis: int) -> ndarray:
    """Move the first `rank` axes, those of the points, to where the axis of the samples was."""
    if axis == 0:
        return result if result.ndim else result[...]  # An array, not a scalar.
    axes = list(range(result.ndim))
    return result.transpose(axes[rank : rank + axis] + axes[:rank] + axes[rank + axis :])


def wrapped(x: ndarray, low: ndarray, high: ndarray) -> ndarray:
    """`x` moved by whole periods into the range from `low` to `high`."""
    return low + (x - low) % (high - low)


def span_integral(primitive: Any, a: Any, b: Any, low: Any, high: Any, periodic: bool) -> ndarray:
    """The rise of an antiderivative from `a` to `b`, counting whole periods if `periodic`."""
    ends = stack([reals("a", a).reshape(()), reals("b", b).reshape(())])
    if not periodic:
        values = primitive(ends)
        return (values[1] - values[0])[...]
    periods, rest = divmod(ends - low, high - low)
    values, whole = primitive(low + rest), primitive(stack([low, high]))
    return (values[1] - values[0] + (periods[1] - periods[0]) * (whole[1] - whole[0]))[...]


def solve_near_diagonal(
    columns: ndarray, weights: ndarray, reach: int, b: ndarray, cyclic: bool = False
) -> ndarray:
    """Solve the equations ``sum(weights[i] * x[columns[i]]) == b[i]``.

    A weight may be other than zero only within `reach` of the diagonal, which wraps around if
    `cyclic`. `b` may have any axes after its first.
    """
    n = len(b)
    if b.size == 0:
        return b.copy()
    if cyclic:  # Taking the unknowns from both ends in turn makes neighbours of the ends.
        k = arange(n)
        place = where(2 * k < n, 2 * k, 2 * (n - k) - 1)
        order = where(k & 1, n - 1 - (k >> 1), k >> 1)
        columns, weights = rows(place, rows(columns, order) % n), rows(weights, order)
        return rows(solve_near_diagonal(columns, weights, 2 * reach, rows(b, order)), place)
    offsets = columns - arange(n)[:, None]
    if ((abs(offsets) > reach) & (weights != 0)).any():
        raise LinAlgError("the collocation matrix is singular: the knots do not suit the points")
    band = where(offsets[:, None] == arange(-reach, reach + 1)[:, None], weights[:, None], 0)
    x = solve_rows(band.sum(-1).astype(b.dtype), reach, b.reshape(n, -1))
    return _core.asarray(x, order="C").reshape(b.shape)
