"""What the iterative solvers share: their arguments, and running ahead of their own tests."""

import collections
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .... import _core
from ...._core import asarray, ndarray
from ._operators import LinearOperator, Product, aslinearoperator, conjugate, products

# What a step leaves on the device: anything, and vectors of the numbers that the host needs.
Step = tuple[Any, tuple[ndarray, ...]]

_MOST_STEPS, _MOST_BYTES = 24, 1 << 28  # Between two waits; the bytes count a vector a step.


def dot(a: ndarray, b: ndarray) -> ndarray:
    """The inner product, as a vector of one number. It fuses with the operands."""
    return (conjugate(a) * b).sum(keepdims=True)


def square(a: ndarray) -> ndarray:
    """The square of the norm, likewise."""
    return ((a.conj() * a).real if a.dtype.kind == "c" else a * a).sum(keepdims=True)


def components(rows: ndarray, w: ndarray) -> ndarray:
    """The inner product of each row with `w`."""
    return conjugate(rows @ conjugate(w))


def norm(a: ndarray) -> float:
    """The norm, on the host."""
    return math.sqrt(square(a).item())


def download(numbers: Sequence[ndarray]) -> list[Any]:
    """The items of short vectors as Python's numbers, behind one wait."""
    return (_core._concatenate(numbers, 0, None) if len(numbers) > 1 else numbers[0]).tolist()


class Lookahead:
    """Yields each step with its numbers on the host, but waits only once for several.

    A solver thus tests every step, and stops where SciPy's does. The steps that were run past that
    one are dropped, with any error that they raised. To keep those few, it tells `report` how far
    it is from its goal.
    """

    def __init__(
        self, steps: Iterator[Step], limit: int, vector: ndarray, watched: Any, done: int = 0
    ) -> None:
        """Each step keeps the like of `vector`. If they are `watched`, none runs ahead."""
        self._steps, self.done = itertools.islice(steps, max(int(limit), 0)), done
        self._most = 1 if watched else max(1, min(_MOST_STEPS, _MOST_BYTES // (vector.nbytes or 1)))
        self.ready: collections.deque[tuple[Any, list[Any]]] = collections.deque()
        self._distances = collections.deque[float](maxlen=8)

    def report(self, error: float, goal: float) -> None:
        """Note the error after a step, and that at which the solver will stop."""
        if error > 0 and goal > 0:
            self._distances.append(math.log(error) - math.log(goal))

    def _stride(self) -> int:
        """Half of the steps so far, but no more than are left at the latest rate."""
        most, past = min(self._most, self.done // 2 + 1), self._distances
        if len(past) > 1 and 0 < past[0] - past[-1] < math.inf:
            most = min(most, int(past[-1] * (len(past) - 1) / (past[0] - past[-1])))
        return max(most, 1)

    def __iter__(self) -> Iterator[tuple[Any, list[Any]]]:
        while True:
            batch, error = [], None
            try:
                for step in itertools.islice(self._steps, self._stride()):
                    batch.append(step)  # noqa: PERF402
            except Exception as raised:
                error = raised
            if batch:
                numbers = iter(download([number for _, own in batch for number in own]))
                for kept, own in batch:
                    self.ready.append((kept, [*itertools.islice(numbers, sum(map(len, own)))]))
            elif error is None:
                return
            del batch
            while self.ready:
                self.done += 1
                yield self.ready.popleft()
            if error is not None:
                raise error

    def measuring(self, iterates: Iterable[Any]) -> Iterator[tuple[Any, float]]:
        """Pair tuples, made one for each step, with the norm of their first item."""
        iterates = iter(iterates)
        for first in iterates:
            batch = [first, *itertools.islice(iterates, len(self.ready))]
            squares = download([square(iterate[0]) for iterate in batch])
            yield from zip(batch, map(math.sqrt, squares), strict=True)


def rotation(a: float, b: float) -> tuple[float, float, float]:
    """The cosine and the sine that turn (a, b) to (r, 0), and r."""
    r = math.hypot(a, b)
    return (a / r, b / r, r) if r else (1.0, 0.0, 0.0)


def ratio(a: float, b: float) -> float:
    """``a / b``, which is infinite where Python would raise."""
    return a / b if b else math.inf


def solving_dtype(*dtypes: Any) -> np.dtype[Any]:
    """The dtype in which SciPy works with these: what is no single or double counts as double."""
    given = (np.dtype(dtype) for dtype in dtypes if dtype is not None)
    return np.result_type(*(dtype if dtype.char in "fdFD" else float for dtype in given))


def vector_of(x: Any, length: int, name: str) -> ndarray:
    """`x`, which may be one column, as a vector."""
    x = asarray(x)
    if x.shape not in ((length,), (length, 1)):
        raise ValueError(f"{name} has shape {x.shape}, which is incompatible with length {length}")
    return x.reshape(length)


def square_operator(A: Any) -> LinearOperator:
    """`A` as an operator with as many rows as columns."""
    A = aslinearoperator(A)
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"expected square matrix, but got shape={A.shape}")
    return A


class System(NamedTuple):
    """``A @ x == b``, with a preconditioner, a first guess and its residual."""

    times: Product
    guide: Product | None
    b: ndarray
    x: ndarray
    residual: ndarray

    @classmethod
    def of(cls, A: Any, b: Any, x0: Any, M: Any) -> "System":
        """From the arguments of a solver."""
        guide, A = getattr(A, "psolve", None), square_operator(A)
        b = vector_of(b, A.shape[0], "b")
        b = asarray(b, solving_dtype(A.dtype, b.dtype))
        if M is not None:
            if (M := aslinearoperator(M)).shape != A.shape:
                raise ValueError("matrix and preconditioner have different shapes")
            guide = products(M)[0]
        times, guide = _in_dtype(products(A)[0], b.dtype), guide and _in_dtype(guide, b.dtype)
        if x0 is None:
            return cls(times, guide, b, _core.zeros_like(b), b.copy())
        if not isinstance(x0, str):
            x = vector_of(x0, b.size, "x0").astype(b.dtype)
        elif x0 == "Mb":
            x = (guide(b) if guide else b).copy()
        else:
            raise ValueError(f"x0 must be an array or 'Mb', not {x0!r}")
        # A matrix's product takes less time than the wait to learn that the guess is zero.
        is_zero = not hasattr(A, "A") and not x.any()
        return cls(times, guide, b, x, b.copy() if is_zero else b - times(x))

    def goal(self, rtol: float, atol: float) -> tuple[float, float, float]:
        """The residual to get below, the norm of `b`, and the first residual."""
        if not isinstance(atol, int | float | np.number | ndarray) or atol < 0:
            raise ValueError(f"invalid atol={atol!r}; it must be a real, non-negative number")
        size, error = map(math.sqrt, download([square(self.b), square(self.residual)]))
        return max(float(atol), float(rtol) * size), size, error


def _in_dtype(product: Product, dtype: np.dtype[Any]) -> Product:
    def kept(x: ndarray) -> ndarray:
        y = product(x)
        return y if y.dtype is dtype else y.astype(dtype, casting="same_kind", copy=False)

    return kept
