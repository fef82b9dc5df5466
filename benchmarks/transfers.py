"""Times copies between ordinary NumPy arrays and the device, and the out-of-core example."""

import functools
import runpy
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .libraries import Library, Ours
from .operations import seconds_per_call

SIZES = {
    "4 B": 4,
    "4 KiB": 2**12,
    "64 KiB": 2**16,
    "512 KiB": 2**19,
    "4 MB": 4_000_000,
    "32 MiB": 2**25,
    "256 MiB": 2**28,
}
EXAMPLE = Path(__file__).parent.parent / "examples" / "out_of_core.py"

Measurement = dict[str, Any]


def timed(library: Library, call: Callable[[], Any], right: bool) -> Measurement:
    """Time `call`, unless its result was not `right`."""

    def calls(count: int) -> None:
        for _ in range(count):
            call()

    return {"seconds": seconds_per_call(library, calls)} if right else {"fault": "wrong values"}


def _upload(library: Library, host: np.ndarray) -> Measurement:
    right = np.array_equal(library.download(library.upload(host)), host)
    return timed(library, lambda: library.upload(host), right)


def _download(library: Library, host: np.ndarray, keep: bool = False) -> Measurement:
    """With `keep`, no result is freed, so each lands in pages that were never touched."""
    x, kept = library.upload(host), []
    right = np.array_equal(library.download(x), host)
    if keep:
        return timed(library, lambda: kept.append(library.download(x)), right)
    return timed(library, lambda: library.download(x), right)


def _out_of_core(library: Library, host: np.ndarray, streams: int) -> Measurement:
    if not isinstance(library, Ours):
        return {}
    cg, example = library.xp, runpy.run_path(str(EXAMPLE))
    pool = cg.get_default_memory_pool()
    limit = pool.get_limit()
    pool.set_limit(host.nbytes // 8)
    try:
        with tempfile.TemporaryFile() as file:
            source = example["mapped_orbits"](file, host.size)
            result = cg.zeros_pinned(source.shape, source.dtype)
            lanes = [cg.cuda.Stream() for _ in range(streams)]
            solve = functools.partial(example["solve"], source, result, lanes)
            solve()
            return timed(library, solve, example["largest_residual"](source, result) < 1e-5)
    finally:
        pool.set_limit(limit)


# Columns: bytes, and how to measure one library.
ROWS: dict[str, tuple[int, Callable[[Library, np.ndarray], Measurement]]] = {
    **{f"upload {name}": (size, _upload) for name, size in SIZES.items()},
    **{f"download {name}": (size, _download) for name, size in SIZES.items()},
    "download 256 MiB, all results kept": (2**28, functools.partial(_download, keep=True)),
    "out_of_core.py, 1 stream": (2**29, functools.partial(_out_of_core, streams=1)),
    "out_of_core.py, 3 streams": (2**29, functools.partial(_out_of_core, streams=3)),
}


def run(names: Sequence[str], scale: float, libraries: Sequence[Library]) -> Iterator[Measurement]:
    """Yield a row for each name, with a measurement or a fault for each library."""
    counts = {name: max(int(ROWS[name][0] * scale) // 4, 1) for name in names}
    values = np.arange(max(counts.values()), dtype="int32").view("float32")
    for name, count in counts.items():
        host = values[:count]
        results = {library.name: ROWS[name][1](library, host) for library in libraries}
        yield {
            "name": name,
            "dtype": "float32",
            "shapes": [host.shape],
            "bytes": host.nbytes,
            "results": results,
        }
    for library in libraries:
        library.release()
