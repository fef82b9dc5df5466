"""The two signatures of a ufunc: its parameters, and the dtypes that `signature=` asks for."""

import functools
import inspect
from inspect import Parameter
from typing import Any

import numpy as np

from .. import _core

_KEYWORDS = {
    "where": True,
    "casting": "same_kind",
    "order": "K",
    "dtype": None,
    "subok": True,
    "signature": None,
}


@functools.cache
def parameters(nin: int, nout: int) -> inspect.Signature:
    """What `inspect.signature` gives for a ufunc with so many operands and results."""
    operands = ["x"] if nin == 1 else [f"x{i + 1}" for i in range(nin)]
    outs = None if nout == 1 else (None,) * nout
    return inspect.Signature(
        [
            *(Parameter(name, Parameter.POSITIONAL_ONLY) for name in operands),
            Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=outs),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=v) for name, v in _KEYWORDS.items()),
        ]
    )


def _typing(operand: Any) -> Any:
    """A Python number goes by its type, which promotes weakly."""
    return operand.dtype if isinstance(operand, _core.ndarray) else type(operand)


def call_with_signature(ufunc: _core.ufunc, /, *args: Any, signature: Any, **keywords: Any) -> Any:
    """Call a ufunc with its operands cast to the loop that NumPy picks for `signature`."""
    if keywords.get("dtype") is not None:
        raise TypeError("cannot specify both 'signature' and 'dtype'")
    if _core._ufuncs.get(ufunc.__name__) is not ufunc:
        raise TypeError(f"{ufunc.__name__} takes no signature=; give dtype=")
    casting = keywords.get("casting") or "same_kind"
    operands = [
        a if type(a) in (int, float, complex) else _core.asarray(a) for a in args[: ufunc.nin]
    ]
    loop: tuple[np.dtype[Any], ...] = getattr(np, ufunc.__name__).resolve_dtypes(
        (*map(_typing, operands), *[None] * ufunc.nout), signature=signature, casting=casting
    )
    cast = [_core.asarray(a, dtype) for a, dtype in zip(operands, loop, strict=False)]
    return ufunc(*cast, *args[ufunc.nin :], **keywords)
