"""The handling of floating-point errors. It is NumPy's state, and governs host arithmetic only."""

from typing import Any

import numpy as np
from numpy import geterr

__all__ = ["errstate", "geterr", "seterr"]


def _checked(**modes: Any) -> dict[str, Any]:
    for error, mode in modes.items():
        if mode in ("raise", "call", "print", "log"):
            raise NotImplementedError(
                f"{error}={mode!r} cannot be honoured: a device does not report floating-point "
                "errors; test the results with isfinite"
            )
    return modes


def seterr(
    all: str | None = None,
    divide: str | None = None,
    over: str | None = None,
    under: str | None = None,
    invalid: str | None = None,
) -> Any:
    """Set whether arithmetic on the host warns of floating-point errors. A device never does.

    Parameters
    ----------
    all, divide, over, under, invalid : {'ignore', 'warn'}, optional
        NumPy's other modes raise NotImplementedError.

    Returns
    -------
    dict
        The earlier settings.
    """
    return np.seterr(**_checked(all=all, divide=divide, over=over, under=under, invalid=invalid))


class errstate(np.errstate):
    """The settings of `seterr`, for a ``with`` block or a decorated function."""

    def __init__(
        self,
        *,
        call: Any = None,
        all: str | None = None,
        divide: str | None = None,
        over: str | None = None,
        under: str | None = None,
        invalid: str | None = None,
    ) -> None:
        if call is not None:
            raise NotImplementedError("call= cannot be honoured: a device reports no such errors")
        super().__init__(
            **_checked(all=all, divide=divide, over=over, under=under, invalid=invalid)
        )
