"""``python -m cgpuarray doctor``: what cgpuarray finds on this machine, and how to mend it."""

import platform
import random
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from cgpuarray import _core
from cgpuarray._runtime import libraries as _libraries

from .._custom.elementwise_kernel import ElementwiseKernel

_ESSENTIAL_LIBRARIES = ("nvrtc", "cublas")
_OPTIONAL_LIBRARIES = ("cusolver", "cufft", "cudnn")


def main() -> int:
    """Print the report. Return 0 if the selected device has all that it needs, and 1 if not."""
    _report("Python", lambda: f"{platform.python_version()}, with NumPy {np.__version__}")
    if _report("driver", _driver):
        _report("GPUs", _gpus)
    libraries = {
        name: _report(_libraries.title(name), partial(_library, name))
        for name in _ESSENTIAL_LIBRARIES + _OPTIONAL_LIBRARIES
    }
    compiler = _report("C compiler", _core._host_compiler)
    _report("cache", _cache)
    device = _report("device", _device)

    needs = [compiler] if device == "cpu" else [libraries[name] for name in _ESSENTIAL_LIBRARIES]
    ready = device is not None and all(needs) and _report("kernel", _trial, "failed")
    if ready and device != "cpu":
        ready = _report("product", _product, "failed")
    print(f"\nReady to run on {device}." if ready else "\nNot ready: see the lines above.")
    return 0 if ready else 1


def _report(subject: str, probe: Callable[[], str], verdict: str = "missing") -> str | None:
    """Print and return what `probe` finds; or print its error, which names the cure."""
    try:
        found = text = probe()
    except (RuntimeError, ValueError, MemoryError) as error:
        found, text = None, f"{verdict}: {error}"
    for line in text.splitlines():
        print(f"{subject:<12}{line}")
        subject = ""
    return found


def _driver() -> str:
    major, rest = divmod(_core._driver_version(), 1000)
    return f"supports CUDA {major}.{rest // 10}"


def _gpus() -> str:
    return "\n".join(
        f"{gpu['label']}: {gpu['name']}, sm_{gpu['capability']}, "
        f"{gpu['total_bytes'] / 2**30:.1f} GiB"
        for gpu in _core._gpus()
    )


def _library(name: str) -> str:
    return f"{_libraries.version(name)}, from {_libraries.file(name)}"


def _cache() -> str:
    return _core._cache_dir() or (
        "none, so each process compiles its kernels again; "
        "set CGPUARRAY_CACHE_DIR to a folder that you can write to"
    )


def _device() -> str:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The lines above already say why there is no GPU.
        return _core._device_label()


def _trial() -> str:
    """Compile afresh, since a kernel from the cache would hide a compiler that does not work."""
    nonce = random.SystemRandom().randrange(2**31)
    kernel = ElementwiseKernel("int64 x", "int64 y", f"y = x + {nonce}", "trial")
    if kernel(_core.asarray([1, 2])).tolist() != [nonce + 1, nonce + 2]:
        raise RuntimeError("a trial kernel gave a wrong result; check the driver and the card")
    return "compiled, ran and gave the right result"


def _product() -> str:
    ones = _core.asarray(np.ones((512, 512), np.float32))
    if not np.all((ones @ ones).get() == len(ones)):
        raise RuntimeError("a matrix product gave a wrong result; reinstall cuBLAS")
    return "cuBLAS ran and gave the right result"
