"""einops finds its back ends among the subclasses of its own."""

from typing import Any

from einops._backends import NumpyBackend

import cgpuarray as cg


class Backend(NumpyBackend):
    """NumPy's back end, on our namespace."""

    framework_name = "cgpuarray"

    def __init__(self) -> None:
        self.np = cg

    def from_numpy(self, x: Any) -> cg.ndarray:
        return cg.asarray(x)

    def to_numpy(self, x: cg.ndarray) -> Any:
        return x.get()
