"""`python -m cgpuarray demo`: plain NumPy programs, checked against NumPy and timed beside it."""

import importlib
import math
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import cgpuarray as cg
from cgpuarray import _core

_TOLERANCE = 1e-4  # Of the largest element. Sums and transcendentals differ in their last bits.


def _ripples(xp: Any, height: Any) -> Any:
    """Step the wave equation on a pond, by slice assignment."""
    height = height.copy()
    speed = xp.zeros_like(height[1:-1, 1:-1])
    for _ in range(20):
        around = height[2:, 1:-1] + height[:-2, 1:-1] + height[1:-1, 2:] + height[1:-1, :-2]
        speed = 0.99 * speed + 0.2 * (around - 4 * height[1:-1, 1:-1])
        height[1:-1, 1:-1] += speed
    return height


def _orbits(xp: Any, noise: Any) -> Any:
    """Solve Kepler's equation by Newton's method, for the distance of each planet from its star."""
    phase = 2 * math.pi * noise
    eccentricity = 0.6 * noise[::-1]
    angle = phase
    for _ in range(6):
        miss = angle - eccentricity * xp.sin(angle) - phase
        angle = angle - miss / (1 - eccentricity * xp.cos(angle))
    return 1 - eccentricity * xp.cos(angle)


def _clusters(xp: Any, noise: Any) -> Any:
    """Move points uphill on their own density (mean shift), with all pairs from broadcasting."""
    points = noise[0] ** 2
    for _ in range(5):
        weight = xp.exp(-((points[:, None] - points) ** 2) / 0.005)
        points = (weight * points).sum(axis=1) / weight.sum(axis=1)
    return points


def _regression(xp: Any, noise: Any) -> Any:
    """Standardize a table, and fit its last column to the others by gradient descent."""
    table = noise.reshape(-1, 16)
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    features = table[:, :-1]
    target = xp.tanh(features[:, 0] - 2 * features[:, 1]) + 0.1 * table[:, -1]
    weights = xp.zeros(15, dtype=table.dtype)
    for _ in range(20):
        weights -= 0.5 * (features.T @ (features @ weights - target)) / len(table)
    return weights


_Program = Callable[[Any, Any], Any]

# Each takes a square of uniform noise of its dtype, and leaves it unchanged.
_PROGRAMS: dict[str, tuple[_Program, str]] = {
    "wave equation": (_ripples, "float32"),
    "Kepler's equation": (_orbits, "float32"),
    "mean shift": (_clusters, "float32"),
    "linear regression": (_regression, "float64"),
}


def _run(xp: Any, wait: Callable[[], Any], program: _Program, host: Any) -> tuple[float, Any]:
    """Give the best time in seconds, which leaves compiling out, and the result on the host."""
    noise = xp.asarray(host)
    times = []
    for _ in range(1 if xp is np else 3):
        wait()
        start = time.perf_counter()
        result = program(xp, noise)
        wait()
        times.append(time.perf_counter() - start)
    return min(times), result if xp is np else xp.asnumpy(result)


def _agrees(got: np.ndarray, want: np.ndarray) -> bool:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return False
    return bool(np.abs(got - want).max() <= _TOLERANCE * np.abs(want).max())


def _cupy() -> Any:
    """Give CuPy if it is installed and works, else None."""
    try:
        cupy = importlib.import_module("cupy")
        cupy.arange(2).sum().item()
    except Exception:  # A broken installation raises classes of its own.
        return None
    return cupy


def main() -> int:
    """Run the demonstration. The status is 1 if a result differs from NumPy's, or nothing runs."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "cgpuarray is running on the cpu device")
            cg.evaluate(cg.arange(2) + 1)
    except RuntimeError as error:
        print(f"{error}\n`python -m cgpuarray doctor` shows what was found.", file=sys.stderr)
        return 1
    label = _core._device_label()
    on_gpu = not label.startswith("cpu")
    names = (
        [f" ({gpu['name']})" for gpu in _core._gpus() if gpu["label"] == label] if on_gpu else []
    )
    side = 3072 if on_gpu else 384
    peers: dict[str, tuple[Any, Callable[[], Any]]] = {"NumPy": (np, lambda: None)}
    if on_gpu and (cupy := _cupy()):
        peers["CuPy"] = (cupy, cupy.cuda.Device().synchronize)

    print(f"Device: {label}{''.join(names)}. Each program works on {side} x {side} elements.")
    if not on_gpu:
        print("The cpu device runs the GPU's kernels anywhere; it is not meant to beat NumPy.")
        if not _core.device_count():
            print("No GPU was found. If there is one, `python -m cgpuarray doctor` says why.")
    print(f"\n{'':18}{'cgpuarray':>12}", *(f"{name:>12}{'ratio':>9}" for name in peers), sep="")
    wrong = []
    for name, (program, dtype) in _PROGRAMS.items():
        host = np.random.default_rng(0).random((side, side)).astype(dtype)
        seconds, got = _run(cg, cg.synchronize, program, host)
        runs = [_run(xp, wait, program, host) for xp, wait in peers.values()]
        right = _agrees(got, runs[0][1])
        if not right:
            wrong.append(name)
        cells = "".join(f"{other * 1e3:9.2f} ms{other / seconds:8.1f}x" for other, _ in runs)
        print(f"{name:18}{seconds * 1e3:9.2f} ms{cells}  {'ok' if right else 'WRONG'}", flush=True)
    if wrong:
        print(f"\nThese differ from NumPy: {', '.join(wrong)}.", file=sys.stderr)
        return 1
    print("\nEvery result agrees with NumPy. A ratio is their time over ours, compiling aside.")
    return 0
