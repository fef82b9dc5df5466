"""One small interface over the array libraries that are timed."""

import importlib
import os
import platform
from collections.abc import Callable
from typing import Any

import numpy as np


class Library:
    """NumPy, and the interface that the others adapt."""

    name = "NumPy"
    module = "numpy"

    def __init__(self) -> None:
        self.xp: Any = importlib.import_module(self.module)

    def version(self) -> str:
        """Give the library's version."""
        return importlib.import_module(self.module.partition(".")[0]).__version__

    def prepare(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Give what is called in place of a function of arrays."""
        return function

    def pool(self) -> Any:
        """Give the pool of device memory, if it has CuPy's interface."""
        return getattr(self.xp, "get_default_memory_pool", lambda: None)()

    def usable(self) -> bool:
        """Whether the library finds its device."""
        return True

    def upload(self, host: np.ndarray) -> Any:
        """Put a host array on the device."""
        return self.xp.asarray(host)

    def download(self, x: Any) -> np.ndarray:
        """Bring a result to the host."""
        return np.asarray(x)

    def ramp(self, count: int) -> Any:
        """Make `count` rising int32 values on the device."""
        return self.xp.arange(count, dtype=self.xp.int32)

    def finish(self) -> None:
        """Wait until everything that was asked for has been computed."""

    def compiles(self) -> int:
        """Count the kernels compiled so far, if the library tells."""
        return 0

    def release(self) -> None:
        """Give cached device memory back, to leave room for the other libraries."""
        if pool := self.pool():
            pool.free_all_blocks()


class Ours(Library):
    """cgpuarray."""

    name = module = "cgpuarray"

    def finish(self) -> None:
        self.xp.synchronize()

    def compiles(self) -> int:
        return self.xp.stats()["compiles"]

    def on_gpu(self) -> bool:
        """Whether the device in use is a GPU."""
        return not self.xp._core._device_label().startswith("cpu")

    def device(self) -> str:
        """Name the device in use."""
        label = self.xp._core._device_label()
        if not self.on_gpu():
            return f"the cpu device ({platform.machine()}, {len(os.sched_getaffinity(0))} cores)"
        names = [gpu["name"] for gpu in self.xp._core._gpus() if gpu["label"] == label]
        return names[0] if names else label


class CuPy(Library):
    """CuPy."""

    name = "CuPy"
    module = "cupy"

    def usable(self) -> bool:
        return self.xp.cuda.is_available()

    def download(self, x: Any) -> np.ndarray:
        return self.xp.asnumpy(x)

    def finish(self) -> None:
        self.xp.cuda.Device().synchronize()


class PyTorch(Library):
    """PyTorch, in eager mode."""

    name = "PyTorch"
    module = "torch"

    def usable(self) -> bool:
        return self.xp.cuda.is_available()

    def upload(self, host: np.ndarray) -> Any:
        return self.xp.from_numpy(host).cuda()

    def download(self, x: Any) -> np.ndarray:
        return x.cpu().numpy() if isinstance(x, self.xp.Tensor) else np.asarray(x)

    def ramp(self, count: int) -> Any:
        return self.xp.arange(count, dtype=self.xp.int32, device="cuda")

    def finish(self) -> None:
        self.xp.cuda.synchronize()

    def release(self) -> None:
        self.xp.cuda.empty_cache()


class Jax(Library):
    """JAX, with each expression compiled as a whole."""

    name = "JAX"
    module = "jax.numpy"

    def __init__(self) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        super().__init__()
        self._jax = importlib.import_module("jax")
        self._latest = None

    def usable(self) -> bool:
        return self._jax.default_backend() == "gpu"

    def prepare(self, function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = self._jax.jit(function)

        def call(*operands: Any) -> Any:
            self._latest = compiled(*operands)
            return self._latest

        return call

    def finish(self) -> None:
        # JAX waits for arrays, not for a device, and runs its calls in order.
        self._jax.block_until_ready(self._latest)


def available(*kinds: type[Library]) -> list[Library]:
    """Open those of the libraries that are installed and find a GPU."""
    found = []
    for kind in kinds:
        try:
            library = kind()
            if library.usable():
                found.append(library)
        except (ImportError, OSError, RuntimeError):
            continue
    return found


def describe(ours: Ours, peers: list[Library]) -> str:
    """Name the device and the version of everything that takes part."""
    versions = [f"{each.name} {each.version()}" for each in (ours, *peers)]
    return f"{ours.device()}; {', '.join(versions)}, Python {platform.python_version()}"
