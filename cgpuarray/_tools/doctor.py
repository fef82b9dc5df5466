"""``python -m cgpuarray doctor``: what cgpuarray finds on this machine, and how to mend it."""

import platform
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from cgpuarray import _core
from cgpuarray._runtime import libraries as _libraries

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
    ready = device is not None and all(needs)
    print(f"\nReady to run on {device}." if ready else "\nNot ready: see what is missing above.")
    return 0 if ready else 1


def _report(subject: str, probe: Callable[[], str]) -> str | None:
    """Print and return what `probe` finds; or print its error, which names the cure."""
    try:
        found = text = probe()
    except (RuntimeError, ValueError, MemoryError) as error:
        found, text = None, f"missing: {error}"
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
