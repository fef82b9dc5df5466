"""The protocol by which `scipy.fft.set_backend` hands us SciPy's own calls."""

from typing import Any

from ..._core import asarray, ndarray
from . import _cosine, _fourier

__ua_domain__ = "numpy.scipy.fft"

_FUNCTIONS = {
    name: getattr(module, name) for module in (_cosine, _fourier) for name in module.__all__
}


def __ua_convert__(dispatchables: Any, coerce: bool) -> Any:  # noqa: N807
    """Take device arrays; and others too if the backend was set with ``coerce=True``."""
    if not all(isinstance(d.value, ndarray) or (coerce and d.coercible) for d in dispatchables):
        return NotImplemented
    return [asarray(d.value) for d in dispatchables]


def __ua_function__(method: Any, args: Any, kwargs: Any) -> Any:  # noqa: N807
    """Call our function of the same name, if there is one."""
    function = _FUNCTIONS.get(method.__name__)
    return NotImplemented if function is None else function(*args, **kwargs)
