"""Keeps a stream busy, so that a missing wait shows. The cpu device is never busy."""

import pytest

import cgpuarray as cg


def on_gpu():
    return str(cg.cuda.Device()) != "cpu"


def need_gpu():
    if not on_gpu():
        pytest.skip("needs a GPU")


class Busy:
    """Many short kernels, between which other streams can run, on memory that only they use."""

    def __init__(self, gpu_bytes=2**28, gpu_launches=300):
        size, self.launches = (gpu_bytes // 4, gpu_launches) if on_gpu() else (4, 1)
        self.ballast = cg.empty(size, "int32")
        self.ballast += 1
        cg.synchronize()

    def __call__(self):
        for _ in range(self.launches):
            self.ballast += 1
            cg.evaluate(self.ballast)
