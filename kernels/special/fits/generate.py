"""Writes the polynomials and tables in this folder, from mpmath: `python generate.py`.

Each polynomial interpolates its function at Chebyshev points, and is cut where the remaining terms
come to a quarter of the last bit.
"""

import textwrap
from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np

mp.mp.dps = 60
NODES = 64
Function = Callable[[Any], Any]


def numbers(values: Iterable[Any], bits: int = 64) -> str:
    texts = (repr(float(v)) if bits == 64 else f"{np.float32(float(v))!s}f" for v in values)
    return textwrap.fill(", ".join(texts), 100, initial_indent="    ", subsequent_indent="    ")


def table(name: str, values: Iterable[Any]) -> str:
    return f"CG_TABLE({name},\n{numbers(values)})\n"


def fit(
    name: str, function: Function, low: float, high: float, widths: Iterable[int] = (64,)
) -> str:
    """Approximate `function` between `low` and `high`, in powers of x less their middle."""
    middle, half = mp.mpf(low + high) / 2, mp.mpf(high - low) / 2
    angles = [mp.pi * (2 * j + 1) / (2 * NODES) for j in range(NODES)]
    values = [function(middle + half * mp.cos(angle)) for angle in angles]
    series = [
        mp.fdot(values, [mp.cos(k * angle) for angle in angles]) * (2 if k else 1) / NODES
        for k in range(NODES)
    ]
    texts = []
    for bits in widths:
        allowed = max(map(abs, values)) * 2.0 ** (-56 if bits == 64 else -27)
        count = next(n for n in range(1, NODES - 8) if sum(map(abs, series[n:])) < allowed)
        powers = np.polynomial.chebyshev.cheb2poly(np.array(series[:count], object))
        terms = numbers((c / half**k for k, c in enumerate(powers)), bits)
        texts.append(f"CG_FIT({name}, {float(middle)},\n{terms})\n")
    return (
        texts[0] if len(texts) == 1 else "#if CG_NUM_BITS == 64\n{}#else\n{}#endif\n".format(*texts)
    )


def both(name: str, function: Function, low: float, high: float) -> str:
    return fit(name, function, low, high, (64, 32))


def of_square(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z))


def of_inverse(function: Function) -> Function:
    return lambda u: function(1 / u)


def bessel(n: int) -> Iterable[str]:
    def j(x: Any) -> Any:
        return mp.besselj(n, x)

    def y(x: Any) -> Any:
        return mp.bessely(n, x)

    def wave(x: Any) -> Any:
        return mp.mpc(j(x), y(x)) * mp.expj(mp.pi * (2 * n + 1) / 4 - x) * mp.sqrt(x)

    def regular(x: Any) -> Any:
        return (y(x) - 2 / mp.pi * (mp.log(x) * j(x) - n / x)) / x**n

    yield both(f"j{n}_near", of_square(lambda x: (j(x) / (x / 2) ** n - 1) / x**2), 0, 16)
    yield both(f"y{n}_near", of_square(regular), 0, 16)
    yield both(f"j{n}_middle", j, 4, 8)
    yield both(f"y{n}_middle", y, 4, 8)
    yield both(f"modulus{n}", of_square(of_inverse(lambda x: abs(wave(x)))), 0, 1 / 64)
    yield both(f"phase{n}", of_square(of_inverse(lambda x: mp.arg(wave(x)) * x)), 0, 1 / 64)


def modified_bessel(n: int) -> Iterable[str]:
    def i(x: Any) -> Any:
        return mp.besseli(n, x)

    def k(x: Any) -> Any:
        return mp.besselk(n, x)

    def regular(x: Any) -> Any:
        return (k(x) + (-1) ** n * mp.log(x) * i(x) - n / x) / x**n

    yield both(f"i{n}_near", of_square(lambda x: (i(x) / (x / 2) ** n - 1) / x**2), 0, 16)
    yield both(f"i{n}_middle", of_inverse(lambda x: i(x) * mp.sqrt(x) / mp.exp(x)), 1 / 16, 1 / 4)
    yield both(f"i{n}_far", of_inverse(lambda x: i(x) * mp.sqrt(x) / mp.exp(x)), 0, 1 / 16)
    yield both(f"k{n}_near", of_square(regular), 0, 1)
    yield both(f"k{n}_far", of_inverse(lambda x: k(x) * mp.sqrt(x) * mp.exp(x)), 0, 1)


def debye(count: int) -> Iterable[Fraction]:
    """The terms of u_k(p) / p^k in powers of p^2, for k from 0 (DLMF 10.41.9)."""
    u = [Fraction(1)]
    for k in range(count):
        yield from u
        following = [Fraction(0)] * (k + 2)
        for j, c in enumerate(u):
            n = k + 2 * j
            following[j] += c * (Fraction(n, 2) + Fraction(1, 8 * (n + 1)))
            following[j + 1] -= c * (Fraction(n, 2) + Fraction(5, 8 * (n + 3)))
        u = following


def gauss_legendre(count: int) -> Iterable[Any]:
    """Each node on [0, 1], followed by its weight."""
    for guess in np.polynomial.legendre.leggauss(count)[0]:
        x = mp.findroot(lambda x: mp.legendre(count, x), guess)
        yield from ((x + 1) / 2, (1 - x * x) / (count * mp.legendre(count - 1, x)) ** 2)


def auxiliary(x: Any) -> Any:
    """g(x) - i f(x), by which the sine and cosine integrals approach their limits (DLMF 6.5)."""
    return mp.e1(1j * x) * mp.expj(x)


def stirling_rest(x: Any) -> Any:
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x


def files() -> dict[str, list[str]]:
    root = mp.findroot(mp.digamma, 1.46)
    psi_rest = of_square(of_inverse(lambda x: (mp.log(x) - mp.digamma(x) - 1 / (2 * x)) * x * x))
    e1_scaled = of_inverse(lambda x: mp.e1(x) * mp.exp(x) * x)
    return {
        "bessel": [
            both("sine", of_square(lambda x: (mp.sinc(x) - 1) / x**2), 0, 2.75),
            *bessel(0),
            *bessel(1),
        ],
        "modified_bessel": [*modified_bessel(0), *modified_bessel(1)],
        "debye": [table("debye", debye(16))],
        "gamma": [
            table("factorials", map(mp.factorial, range(171))),
            both("gammaln_near", lambda x: mp.loggamma(2 + x) / x, -0.5, 0.5),
            both("gammaln_far", of_square(of_inverse(stirling_rest)), 0, 1 / 56),
            both("psi_near", lambda x: mp.digamma(x) / (x - root), 1, 2),
            both("psi_far", psi_rest, 0, 1 / 64),
        ],
        "beta": [
            fit("log_factorial", lambda x: mp.loggamma(1 + x) / x, 0, 1),
            fit("artanh", of_square(lambda s: (mp.atanh(s) - s) / s**3), 0, 1 / 8),
            table("gauss_legendre", gauss_legendre(24)),
        ],
        "bernoulli": [table("bernoulli", (mp.bernoulli(2 * k) for k in range(1, 14)))],
        "zeta": [table("zetas", [mp.euler, *map(mp.zeta, range(2, 25))])],
        "exponential_integral": [
            fit("e1_near", lambda x: mp.e1(x) + mp.log(x), 0, 1),
            fit("e1_middle", e1_scaled, 1 / 4, 1),
            fit("e1_far", e1_scaled, 0, 1 / 4),
            fit("si_near", of_square(lambda x: (mp.si(x) / x - 1) / x**2), 0, 16),
            fit("ci_near", of_square(lambda x: (mp.ci(x) - mp.log(x) - mp.euler) / x**2), 0, 16),
            fit("sici_f", of_inverse(lambda x: -auxiliary(x).imag * x), 0, 1 / 4),
            fit("sici_g", of_inverse(lambda x: auxiliary(x).real * x * x), 0, 1 / 4),
        ],
    }


if __name__ == "__main__":
    for stem, parts in files().items():
        text = "/* Written by generate.py. */\n/* clang-format off */\n" + "".join(parts)
        Path(__file__).with_name(f"{stem}.cuh").write_text(text, encoding="utf-8")
