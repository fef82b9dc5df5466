"""The handling of floating-point errors. The state is NumPy's own, so either library sets it."""

from typing import Any

import numpy as np
from numpy import geterr

__all__ = ["errstate", "geterr", "seterr"]


def _checked(**modes: Any) -> dict[str, Any]:
    for error, mode in modes.items():
        if mode in ("call", "print", "log"):
            raise NotImplementedError(
                f"{error}={mode!r} cannot be honoured: a device can only 'raise' or 'ignore' "
                "floating-point errors"
            )
    return modes


def seterr(
    all: str | None = None,
    divide: str | None = None,
    over: str | None = None,
    under: str | None = None,
    invalid: str | None = None,
) -> Any:
    """Set how floating-point errors are handled.

    Parameters
    ----------
    all, divide, over, under, invalid : {'ignore', 'warn', 'raise'}, optional
        With 'raise', FloatingPointError comes when the result is read. With 'warn', only arithmetic
        on the host warns. NumPy's other modes raise NotImplementedError.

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
            raise NotImplementedError(
                "call= cannot be honoured: a device can only 'raise' such errors"
            )
        super().__init__(
            **_checked(all=all, divide=divide, over=over, under=under, invalid=invalid)
        )
