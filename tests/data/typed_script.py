"""An ordinary program, for a type checker to read. `mistakes` has what it must report."""

from typing import assert_type

import numpy as np

import cgpuarray as cg
from cgpuarray import nn
from cgpuarray.typing import NDArray


def normalize(x: NDArray[cg.float32]) -> cg.ndarray:
    return (x - x.mean(axis=0, keepdims=True)) / cg.sqrt(x.var(0) + 1e-5)


rng = cg.random.default_rng(0)
x = normalize(rng.standard_normal((8, 8), dtype=cg.float32))
x[1:, ::2] += 2 * cg.pi
assert_type(cg.exp(x), cg.ndarray)
assert_type(cg.special.erf(x), cg.ndarray)
assert_type(cg.divmod(x, 2), tuple[cg.ndarray, cg.ndarray])
assert_type(x.cumsum(axis=1).take([0, 1], axis=0).round(2), cg.ndarray)
assert_type(cg.add.accumulate(x).argsort(), cg.ndarray)
assert_type(cg.linalg.solve(x, x.T @ x), cg.ndarray)
assert_type(nn.relu(cg.fft.rfft(x).real), cg.ndarray)
assert_type(cg.random.rand(3), cg.ndarray)
cg.add.at(x, [0, 0], 1)
x.sort(axis=0)
values, counts = cg.unique(x, return_counts=True)
rows, columns = cg.nonzero(x > 0)
left, right = cg.split(cg.concatenate([x, x]), 2)
q, r = cg.linalg.qr(x)
low = cg.where(x > 0, x, 0).astype(cg.bfloat16)
with cg.cuda.Stream(), cg.fusion(False):
    total: float = float(cg.einsum("ij,ij", x, x) + cg.linalg.norm(x))
host = np.sin(np.asarray(x)) + x.get()
cg.testing.assert_allclose(cg.emath.sqrt(abs(x)) ** 2, abs(x), rtol=1e-5)
kernel = cg.RawKernel("", "name")


def mistakes() -> None:
    cg.sinn(x)  # type: ignore[attr-defined]
    cg.special.erff(x)  # type: ignore[attr-defined]
    cg.random.randm(3)  # type: ignore[attr-defined]
    x.cumsun()  # type: ignore[attr-defined]
    x.sum(axes=0)  # type: ignore[call-arg]
    x.cumsum(axes=0)  # type: ignore[call-arg]
