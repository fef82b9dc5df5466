"""Makes matrices safe for the iterative routines.

Unlike LAPACK's, those of a GPU neither scale their input nor promise to end if it is not finite.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._core import asarray, ndarray
from .._routines.math import ufuncs as uf
from ._precision import factoring_dtype
from ._stacks import real_dtype, row_major

JACOBI_LIMIT = 32  # The most rows that the core's Jacobi routines take.


class Scaled(NamedTuple):
    """Matrices whose largest element is near 1, with zeros for those that were not finite."""

    matrices: ndarray
    largest: ndarray  # The greatest magnitude in each as it was, or NaN.
    finite: ndarray
    scale: ndarray  # A power of two for each.
    dtype: np.dtype[Any]  # Of the results. That of `matrices` may be wider.

    def values(self, values: ndarray) -> ndarray:
        """The eigenvalues or singular values of the matrices as they were."""
        values = _core.where(self.finite[..., None], values / self.scale[..., None], math.nan)
        return asarray(values, self._rounded(values))

    def vectors(self, vectors: ndarray) -> ndarray:
        """Likewise their vectors."""
        return row_major(
            _core.where(self.finite[..., None, None], vectors, math.nan), self._rounded(vectors)
        )

    def _rounded(self, a: ndarray) -> np.dtype[Any]:
        return np.dtype(self.dtype.char.upper()) if a.dtype.kind == "c" else real_dtype(self.dtype)


def rescale(a: ndarray, dtype: np.dtype[Any]) -> Scaled:
    """Scale each matrix, exactly, and in the copy that a routine needs anyway."""
    a = asarray(a, factoring_dtype(dtype))
    tiny = float(np.finfo(a.dtype).tiny)
    largest = abs(a).max((-2, -1))
    bounded = _core.clip(largest, tiny, 0.25 / tiny)
    finite, scale = uf.isfinite(largest), uf.frexp(bounded)[0] / bounded
    matrices = _core.where(finite[..., None, None], a * scale[..., None, None], 0)
    return Scaled(matrices, largest, finite, scale, dtype)
