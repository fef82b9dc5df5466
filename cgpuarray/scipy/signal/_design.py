"""Windows and filter design, which are small and sequential, and are left to SciPy on the host."""

import functools
from typing import Any

import numpy as np

from .._host import scipys

NAMES = frozenset(
    """
    bessel bilinear bilinear_zpk butter buttord cheb1ord cheb2ord cheby1 cheby2 check_COLA
    check_NOLA dlti ellip ellipord firls firwin firwin2 freqs freqz freqz_sos freqz_zpk gammatone
    get_window group_delay iircomb iirdesign iirfilter iirnotch iirpeak kaiser_atten kaiser_beta
    kaiserord lfiltic minimum_phase remez savgol_coeffs sos2tf sos2zpk sosfreqz tf2sos tf2zpk
    windows zpk2sos zpk2tf
    """.split()
)


def scipy_signal() -> Any:
    """The module `scipy.signal`."""
    return scipys("signal", "Designing a window or a filter")


def designed(name: str, *args: Any, **options: Any) -> np.ndarray[Any, Any]:
    """What a function of SciPy's gives, read-only. A loop designs it only once."""
    try:
        hash((args, *options.values()))
    except TypeError:
        return _designed.__wrapped__(name, *args, **options)
    return _designed(name, *args, **options)


@functools.lru_cache(maxsize=16)
def _designed(name: str, *args: Any, **options: Any) -> np.ndarray[Any, Any]:
    values = getattr(scipy_signal(), name)(*args, **options)
    values.flags.writeable = False
    return values
