"""Solve Kepler's equation for every orbit in a file that is 8 times the device's memory limit.

Chunks take turns on a few streams, so that one is uploaded while another is computed and a third
is downloaded. The loop needs no event and no wait. An argument gives the file's size in MiB.
"""

import sys
import tempfile
import time

import numpy as np

import cgpuarray as cg

CHUNKS = 64
ECCENTRICITY = 0.6


def eccentric_anomaly(mean):
    """Newton's method, which runs as one kernel."""
    angle = mean + ECCENTRICITY * cg.sin(mean)
    for _ in range(8):
        residual = angle - ECCENTRICITY * cg.sin(angle) - mean
        angle = angle - residual / (1 - ECCENTRICITY * cg.cos(angle))
    return angle


def solve(source, result, streams):
    """Fill `result`, a pinned array, from `source`, which may be mapped from a file."""
    length = -(-len(source) // CHUNKS)
    for turn, start in enumerate(range(0, len(source), length)):
        chunk = slice(start, start + length)
        with streams[turn % len(streams)]:
            eccentric_anomaly(cg.asarray(source[chunk])).get(out=result[chunk], blocking=False)
    cg.synchronize()


def mapped_orbits(file, count):
    """Write `count` mean anomalies to an open file, and map it."""
    source = np.memmap(file, "float32", "w+", shape=count)
    np.random.default_rng(0).random(dtype="float32", out=source)
    source *= 2 * np.pi
    return source


def largest_residual(source, result):
    """Check one orbit in every 101."""
    mean, angle = source[::101], result[::101]
    return float(np.abs(angle - ECCENTRICITY * np.sin(angle) - mean).max())


def main(mebibytes):
    pool = cg.get_default_memory_pool()
    pool.set_limit(mebibytes * 2**20 // 8)
    print(f"{mebibytes} MiB file, {pool.get_limit() / 2**20:g} MiB of device memory")
    with tempfile.TemporaryFile() as file:
        source = mapped_orbits(file, mebibytes * 2**18)
        result = cg.empty_pinned(source.shape, source.dtype)
        for count in (1, 3):
            streams = [cg.cuda.Stream() for _ in range(count)]
            solve(source, result, streams)  # The first run compiles and allocates.
            result.fill(0)
            start = time.perf_counter()
            solve(source, result, streams)
            milliseconds = (time.perf_counter() - start) * 1e3
            residual = largest_residual(source, result)
            print(f"streams {count}: {milliseconds:.1f} ms, largest residual {residual:.4f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1024 if cg.cuda.is_available() else 16)
