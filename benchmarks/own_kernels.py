"""Times kernels that users write, under the libraries that have CuPy's classes for them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .libraries import Library, Ours
from .transfers import Measurement, timed

SQUARED_DIFFERENCE = """
extern "C" __global__ void squared_difference(const float *x, const float *y, float *z, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) z[i] = (x[i] - y[i]) * (x[i] - y[i]);
}
"""

# The shapes of the two operands.
ROWS = {
    "ElementwiseKernel, small": [(1000,)] * 2,
    "ElementwiseKernel, large": [(2**26,)] * 2,
    "ElementwiseKernel, broadcast": [(8192, 8192), (8192,)],
    "RawKernel, small": [(1000,)] * 2,
}


def _measure(library: Library, name: str, hosts: list[np.ndarray]) -> Measurement:
    kind = name.split(",")[0]
    if not hasattr(library.xp, kind):
        return {}
    if kind == "RawKernel" and isinstance(library, Ours) and not library.on_gpu():
        return {"missing": "a GPU"}
    x, y = map(library.upload, hosts)
    z = library.xp.empty_like(x)
    args: tuple[Any, ...] = (x, y, z)
    if kind == "RawKernel":
        kernel = library.xp.RawKernel(SQUARED_DIFFERENCE, "squared_difference")
        args = ((x.size + 255) // 256,), (256,), (*args, np.int32(x.size))
    else:
        kernel = library.xp.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)")
    kernel(*args)
    right = np.array_equal(library.download(z), np.square(hosts[0] - hosts[1]))
    return timed(library, lambda: kernel(*args), right)


def run(names: Sequence[str], scale: float, libraries: Sequence[Library]) -> Iterator[Measurement]:
    """Yield a row for each name, with a measurement or a fault for each library."""
    rng = np.random.default_rng(0)
    for name in names:
        shapes = [tuple(max(int(n * scale), 1) for n in shape) for shape in ROWS[name]]
        hosts = [rng.random(shape, "float32") for shape in shapes]
        yield {
            "name": name,
            "dtype": "float32",
            "shapes": shapes,
            "bytes": 2 * hosts[0].nbytes + hosts[1].nbytes,
            "results": {library.name: _measure(library, name, hosts) for library in libraries},
        }
    for library in libraries:
        library.release()
