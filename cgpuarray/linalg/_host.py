"""What cuSOLVER is to a GPU, NumPy is to the cpu device.

Each routine works in place on views of the device's memory, as csrc/base/numerics.h describes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _core

_Stack: TypeAlias = np.ndarray[Any, Any]

UPPER, UNIT, TRANSPOSED, RIGHT = 1, 2, 4, 8  # The core's cg_triangle.


class _Job(NamedTuple):
    routine: str
    vectors: bool
    triangle: int
    a: _Stack
    b: _Stack
    v: _Stack
    values: _Stack  # Columns, like the next.
    info: _Stack


def _lu(job: _Job) -> None:
    """Crout's method, since NumPy does not show its own factors."""
    a, every = job.a, np.arange(len(job.a))
    for k in range(min(a.shape[1:])):
        a[:, k:, k] -= (a[:, k:, :k] @ a[:, :k, k, None])[..., 0]
        row = k + (abs(a[:, k:, k].real) + abs(a[:, k:, k].imag)).argmax(1)
        a[every, k], a[every, row] = a[every, row], a[every, k]
        job.values[:, k, 0] = row + 1
        pivot = a[:, k, k, None]
        job.info[(pivot == 0) & (job.info[:, 0] == 0)] = k + 1
        a[:, k + 1 :, k] /= np.where(pivot == 0, 1, pivot)
        a[:, k, k + 1 :] -= (a[:, k, None, :k] @ a[:, :k, k + 1 :])[:, 0]


def _solve(job: _Job) -> None:
    job.b[...] = np.linalg.solve(job.a, job.b)


def _forward(a: _Stack, x: _Stack, unit: bool) -> None:
    """Forward substitution by halves, so that most of the work is in large products."""
    half = a.shape[-1] // 2
    if half:
        _forward(a[:, :half, :half], x[:, :half], unit)
        x[:, half:] -= np.ascontiguousarray(a[:, half:, :half]) @ np.ascontiguousarray(x[:, :half])
        _forward(a[:, half:, half:], x[:, half:], unit)
    elif not unit:
        x /= a


def _substitute(job: _Job) -> None:
    a, x, upper = job.a, job.b, bool(job.triangle & UPPER)
    if bool(job.triangle & TRANSPOSED) != bool(job.triangle & RIGHT):
        a, upper = a.mT, not upper
    x = x.mT if job.triangle & RIGHT else x
    if upper:
        a, x = a[:, ::-1, ::-1], x[:, ::-1]
    _forward(a, x, bool(job.triangle & UNIT))


def _cholesky(job: _Job) -> None:
    np.copyto(job.a, np.linalg.cholesky(job.a), where=np.tri(job.a.shape[-1], dtype=bool))


def _qr(job: _Job) -> None:
    if job.b is not None:
        job.b[...] = np.linalg.qr(
            job.a, "complete" if job.b.shape[-1] > job.a.shape[-1] else "reduced"
        )[0]
    reflectors, job.values[..., 0] = np.linalg.qr(job.a, "raw")
    job.a[...] = reflectors.mT


def _eigh(job: _Job) -> None:
    if job.vectors:
        job.values[..., 0], job.a[...] = np.linalg.eigh(job.a)
    else:
        job.values[..., 0] = np.linalg.eigvalsh(job.a)


def _svd(job: _Job) -> None:
    if job.vectors:
        job.b[...], job.values[..., 0], vh = np.linalg.svd(job.a, job.b.shape[-1] > job.a.shape[-1])
        job.v[...] = vh if job.routine == "svd" else vh.mT.conj()
    else:
        job.values[..., 0] = np.linalg.svdvals(job.a)


def _eig(job: _Job) -> None:
    if not job.vectors:
        job.values[..., 0] = np.linalg.eigvals(job.a)
        return
    job.values[..., 0], v = np.linalg.eig(job.a)
    job.v[...] = v if job.v.dtype.kind == "c" else np.where(job.values.mT.imag < 0, -v.imag, v.real)


_ROUTINES: dict[str, Callable[[_Job], None]] = {
    "lu": _lu,
    "solve": _solve,
    "cholesky": _cholesky,
    "substitute": _substitute,
    "qr": _qr,
    "eigh": _eigh,
    "svd": _svd,
    "eig": _eig,
}


def factor(routine: str, parts: tuple[Any, ...], vectors: bool, triangle: int) -> None:
    """Run a routine. NumPy fails for a whole stack, so halving finds the matrices at fault."""
    job = _Job(routine, vectors, triangle, *parts)
    try:
        with np.errstate(all="ignore"):
            return _ROUTINES[routine.partition("_")[0]](job)
    except np.linalg.LinAlgError:
        middle = len(job.a) // 2
    if middle == 0:
        job.info[...] = 1
        return
    for half in (slice(middle), slice(middle, None)):
        factor(
            routine,
            tuple(None if part is None else part[half] for part in parts),
            vectors,
            triangle,
        )


_core._hooks.factor = factor
