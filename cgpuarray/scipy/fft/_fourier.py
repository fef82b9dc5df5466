"""The Fourier transforms: SciPy's arguments for those of `cgpuarray.fft`."""

from collections.abc import Callable
from typing import Any

from ..._base.arguments import ArrayLike, Integers
from ..._core import ndarray
from ...fft import _steps
from ...fft._steps import Kind
from ._arguments import Lengths, check_norm, many_axes, named, one_axis, signal

__all__ = [
    "fft", "fft2", "fftn", "hfft", "hfft2", "hfftn", "ifft", "ifft2", "ifftn",
    "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftn",
]  # fmt: skip

_OPPOSITE_NORMS = {None: "forward", "backward": "forward", "ortho": "ortho", "forward": "backward"}


def _transform(
    kind: Kind, mirrored: bool, x: ndarray, s: Lengths, axes: tuple[int, ...], norm: str | None
) -> ndarray:
    """A `mirrored` transform is a real one that runs in the other direction."""
    check_norm(norm)
    if not axes:
        if kind in (Kind.FROM_REAL, Kind.TO_REAL):
            raise ValueError("at least 1 axis must be transformed")
        return x
    if kind == Kind.FROM_REAL and x.dtype.kind == "c":
        raise TypeError(f"x must be a real sequence, not {x.dtype}")
    if mirrored:
        x, norm = x.conj(), _OPPOSITE_NORMS[norm]
    for step in _steps.plan(kind, x.shape, x.dtype, s, axes, norm):
        x = step(x)
    return x.conj() if mirrored else x


def _family(
    name: str, kind: Kind, mirrored: bool, summary: str
) -> tuple[Callable[..., ndarray], ...]:
    """The functions for one axis, two, and any number."""

    def one(
        x: ArrayLike,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: Any = None,
    ) -> ndarray:
        x = signal(x, workers, plan)
        return _transform(kind, mirrored, x, *one_axis(x, n, axis), norm)

    def several(default_axes: Integers | None) -> Callable[..., ndarray]:
        def transform(
            x: ArrayLike,
            s: Integers | None = None,
            axes: Integers | None = default_axes,
            norm: str | None = None,
            overwrite_x: bool = False,
            workers: int | None = None,
            *,
            plan: Any = None,
        ) -> ndarray:
            x = signal(x, workers, plan)
            return _transform(kind, mirrored, x, *many_axes(x, s, axes), norm)

        return transform

    return (
        named(name, f"{summary} along one axis.", one),
        named(f"{name}2", f"{summary} over two axes.", several((-2, -1))),
        named(f"{name}n", f"{summary} over several axes: all by default.", several(None)),
    )


fft, fft2, fftn = _family("fft", Kind.FORWARD, False, "Compute the discrete Fourier transform")
ifft, ifft2, ifftn = _family("ifft", Kind.INVERSE, False, "Invert the Fourier transform")
rfft, rfft2, rfftn = _family("rfft", Kind.FROM_REAL, False, "Transform real input")
irfft, irfft2, irfftn = _family("irfft", Kind.TO_REAL, False, "Invert the transform of real input")
hfft, hfft2, hfftn = _family("hfft", Kind.TO_REAL, True, "Transform a Hermitian signal")
ihfft, ihfft2, ihfftn = _family("ihfft", Kind.FROM_REAL, True, "Invert the Hermitian transform")
