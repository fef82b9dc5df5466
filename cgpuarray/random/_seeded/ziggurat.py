"""NumPy's tables for the ziggurat, found by asking its samplers."""

import functools
from typing import Any

import numpy as np

from ... import _core
from ..._core import ndarray

# A cg_ziggurat of kernels/random/attempts.cuh.
_TABLE = np.dtype(
    [("layers", [("width", "f8"), ("inner", "u8")], 256), ("heights", "f8", 256), ("edge", "f8")],
)
_PADDED = np.dtype({"names": ["table"], "formats": [_TABLE], "itemsize": _TABLE.itemsize + 8})


@functools.cache
def _widths(method: str, dtype: str, layer_at: int, magnitude_at: int) -> Any:
    """The value that each layer gives for a magnitude of 1."""
    bits = np.random.SFC64(0)
    state: Any = bits.state
    draw, widths = getattr(np.random.Generator(bits), method), []
    for layer in range(256):
        # From this state come the chosen word and then a tiny one, which every layer accepts.
        state["state"]["state"][:] = layer << layer_at | 1 << magnitude_at, 0, 0, 0
        bits.state = state
        widths.append(draw(dtype=dtype))
    return np.array(widths)


@functools.cache
def tables(device: str, narrow: bool) -> ndarray:
    """Those for the normal and the exponential distribution, in float32 if `narrow`."""
    padded = np.zeros(2, _PADDED)
    for table, method, magnitude_bits, wide, short in [
        (padded["table"][0], "standard_normal", 52, (0, 9), (0, 9)),
        (padded["table"][1], "standard_exponential", 53, (3, 11), (1, 9)),
    ]:
        widths = _widths(method, "d", *wide)
        edges = widths * 2.0**magnitude_bits
        inner = np.rint(np.roll(edges, 1) / edges * 2.0 ** (23 if narrow else magnitude_bits))
        heights = np.exp(-0.5 * edges**2 if method == "standard_normal" else -edges)
        inner[1], heights[0] = 0, 1
        table["layers"]["width"] = _widths(method, "f", *short) if narrow else widths
        table["layers"]["inner"], table["heights"], table["edge"] = inner, heights, edges[-1]
    return _core.asarray(padded.view(np.uint64))
