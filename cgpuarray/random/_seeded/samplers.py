"""Describes NumPy's rejection samplers to kernels/random/attempts.cuh.

A function here gives None for parameters at which the device would leave too much to the host.
"""

import functools
import math
import struct
from typing import NamedTuple

import numpy as np

# Positions after which two chains of attempts have all but surely merged.
_SHORT_WARM_UP, _LONG_WARM_UP = 32, 768
_GAMMA_WARM_UP = 1280  # Nearly all its attempts take two positions, so odd and even seldom meet.
MOST_MEAN = 1e7  # Rounding errors, and with them doubtful attempts, grow with the parameters.
_HAS_NEW_BTPE = np.lib.NumpyVersion(np.__version__) >= "2.5.0.dev0"


class Sampler(NamedTuple):
    """The kernels' macros and parameters, and what it takes to plan their launches."""

    defines: str
    unit_bits: int
    stride: int
    warm_up: int
    positions: float  # For each value, on average or a little more.
    parameters: bytes
    has_tables: bool
    is_paired: bool  # Each attempt yields two values or none.


def _sampler(
    file: str,
    method: str,
    positions: float,
    *,
    unit_bits: int = 64,
    stride: int = 1,
    warm_up: int = 0,
    parameters: bytes = b"",
) -> Sampler:
    defines = (
        f"#define CG_{file}\n#define CG_METHOD cg_{method}\n#define CG_UNIT_BITS {unit_bits}\n"
        f"#define CG_STRIDE {stride}\n#define CG_WARM_UP {warm_up}\n"
    )
    traits = file == "ZIGGURAT", file == "POLAR"
    return Sampler(defines, unit_bits, stride, warm_up, positions, parameters, *traits)


def _reals(*values: float) -> bytes:
    return struct.pack(f"{len(values)}d", *values)


POLAR = _sampler("POLAR", "polar", 4 / math.pi, stride=2)
ZIGGURATS = {
    f"{name}{bits}": _sampler("ZIGGURAT", name, positions, unit_bits=bits, warm_up=_SHORT_WARM_UP)
    for name, positions in [("normal", 1.024), ("exponential", 1.036)]
    for bits in (32, 64)
}


@functools.lru_cache(64)
def bounded(low: int, most: int, item_bytes: int, masked: bool) -> Sampler:
    """Integers from `low` to ``low + most``, where `most` is positive."""
    unit_bits = min(8 * item_bytes, 32 if most < 2**32 else 64)
    units, mask = 1 << unit_bits, (1 << most.bit_length()) - 1
    if masked or most == units - 1:
        count, surplus, positions = 0, 0, (mask + 1) / (most + 1)
    else:
        count, surplus = most + 1, units % (most + 1)
        positions = units / (units - surplus)
    parameters = struct.pack("6Q", count, surplus, mask, most, low % 2**64, item_bytes)
    return _sampler("BOUNDED", "bounded", positions, unit_bits=unit_bits, parameters=parameters)


@functools.lru_cache(64)
def gamma(shape: float, legacy: bool) -> Sampler | None:
    """Standard gamma values, for any shape but 1. Above 1, a `RandomState` has legacy_gamma.py."""
    if 0 < shape < 1:
        method, parameters = "small_gamma", _reals(shape)
        positions = 2.04 * (shape ** (shape / (1 - shape)) * (1 - shape) + 1)
        positions = min(positions / math.gamma(shape + 1), 2.9)
        if legacy:
            return _sampler("ZIGGURAT", method, positions / 2, stride=2, parameters=parameters)
    elif 1 < shape <= MOST_MEAN and not legacy:
        method, parameters = "large_gamma", _reals(shape, 1 / math.sqrt(9 * (shape - 1 / 3)))
        positions = 2.04 + 0.12 / shape
    else:
        return None
    return _sampler("ZIGGURAT", method, positions, warm_up=_GAMMA_WARM_UP, parameters=parameters)


@functools.lru_cache(64)
def poisson(mean: float) -> Sampler | None:
    """Poisson counts."""
    if not 0 < mean <= MOST_MEAN:
        return None
    if mean < 10:
        limit = _reals(math.exp(-mean))
        return _sampler(
            "COUNTS", "small_poisson", mean + 1, warm_up=_LONG_WARM_UP, parameters=limit
        )
    b = 0.931 + 2.53 * math.sqrt(mean)
    hat, squeeze = 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)
    parameters = _reals(mean, math.log(mean), -0.059 + 0.02483 * b, b, hat, squeeze)
    return _sampler("COUNTS", "large_poisson", hat, stride=2, parameters=parameters)


@functools.lru_cache(64)
def binomial(n: int, p: float, legacy: bool) -> Sampler | None:
    """Binomial counts."""
    if not (0 < n <= MOST_MEAN and 0 < p < 1):
        return None
    chance = min(p, 1 - p)
    rest, mean, common = 1 - chance, n * chance, (n, chance, p > 0.5)
    if mean <= 30:
        # NumPy has computed the probability of 0 in both of these ways.
        none, other = math.exp(n * math.log1p(-chance)), math.exp(n * math.log(rest))
        most = int(min(n, mean + 10 * math.sqrt(mean * rest + 1)))
        parameters = _reals(*common, none, most, abs(other / none - 1) + 1e-14)
        return _sampler("COUNTS", "small_binomial", 1, parameters=parameters)
    peak, deviation = mean + chance, math.sqrt(mean * rest)
    mode = math.floor(peak)
    radius = math.floor(2.195 * deviation - 4.6 * rest) + 0.5
    left, right, height = mode + 0.5 - radius, mode + 0.5 + radius, 0.134 + 20.5 / (15.3 + mode)
    slopes = (peak - left) / (peak - left * chance), (right - peak) / (right * rest)
    rates = [slope * (1 + slope / 2) for slope in slopes]
    areas = [radius, radius * (1 + 2 * height)]
    for rate in rates:
        areas.append(areas[-1] + height / rate)
    stirling = (13860, -1) if _HAS_NEW_BTPE and not legacy else (13680, 1)
    parameters = _reals(*common, *areas, mode, height, *rates, *stirling)
    positions = 1.01 * areas[-1] / (deviation * math.sqrt(math.tau))
    return _sampler("COUNTS", "large_binomial", positions, stride=2, parameters=parameters)
