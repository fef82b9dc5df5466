"""Factorizations are as accurate as NumPy's, which works in double precision for float32."""

import numpy as np
import pytest
from helpers import assert_same, compare, run_python, sample

import cgpuarray as cg
from cgpuarray import _core


def ill_conditioned(condition):
    """A symmetric float32 matrix that is still positive definite after its rounding."""
    q = np.linalg.qr(np.random.default_rng(5).normal(size=(48, 48))).Q
    a = (q * np.geomspace(1, 1 / condition, 48)) @ q.T
    return ((a + a.T) / 2).astype(np.float32)


CALLS = {
    "solve": lambda xp, a: xp.linalg.solve(a, xp.ones(48, "float32")),
    "inv": lambda xp, a: xp.linalg.inv(a),
    "slogdet": lambda xp, a: xp.linalg.slogdet(a).logabsdet,
    "cholesky": lambda xp, a: xp.linalg.cholesky(a).diagonal(),
    "qr": lambda xp, a: xp.linalg.qr(a).R.diagonal(),
    "eigvalsh": lambda xp, a: xp.linalg.eigvalsh(a),
    "eigvals": lambda xp, a: xp.linalg.eigvals(a).real.min(),
    "svdvals": lambda xp, a: xp.linalg.svdvals(a),
}


@pytest.mark.parametrize("name", CALLS)
def test_float32_results_are_rounded_doubles(name):
    compare(CALLS[name], ill_conditioned(3e8), rtol=1e-4)


@pytest.mark.parametrize("single", [False, True])
def test_the_switch_chooses_the_precision_of_every_factorization(single, monkeypatch):
    real, used = _core._factor, set()

    def spy(routine, dtype, *rest):
        used.add(np.dtype(dtype).name)
        return real(routine, dtype, *rest)

    monkeypatch.setattr(_core, "_factor", spy)
    a = ill_conditioned(10)
    with cg.linalg.single_precision(single):
        for call in CALLS.values():
            compare(call, a, rtol=1e-4, atol=1e-4)
    assert used == {"float32" if single else "float64"}
    cg.linalg.inv(a)
    assert "float64" in used


def test_the_environment_sets_the_switch():
    source = """
        import numpy as np
        from cgpuarray.linalg._precision import factoring_dtype
        print(factoring_dtype(np.dtype("complex64")))
    """
    assert run_python(source, CGPUARRAY_LINALG_SINGLE=1).stdout == "complex64\n"


@pytest.mark.parametrize("shape", [(16, 16), (32, 32), (33, 33), (64, 64), (150, 150), (100, 70)])
def test_svd_leaves_a_residual_like_lapacks(shape):
    a = np.random.default_rng(1).normal(size=shape)

    def errors(u, s, vh):
        eye = np.eye(len(s))
        return np.array(
            [np.linalg.norm(x) for x in ((u * s) @ vh - a, u.T @ u - eye, vh @ vh.T - eye)]
        )

    got = errors(*map(cg.asnumpy, cg.linalg.svd(cg.asarray(a), full_matrices=False)))
    assert (got < 4 * errors(*np.linalg.svd(a, full_matrices=False))).all()


@pytest.mark.parametrize(
    ("shape", "dtype"), [((30, 11), "float64"), ((11, 30), "float64"), ((30, 11), "complex128")]
)
def test_qr_of_more_elements_than_the_library_counts(shape, dtype, monkeypatch):
    real, sizes = _core._factor, []

    def spy(routine, *rest):
        sizes.append(rest[4].size if routine == "qr" else 0)
        return real(routine, *rest)

    monkeypatch.setattr(_core, "_factor", spy)
    monkeypatch.setattr(_core, "_whereabouts", lambda a: (16, 1, 330, False))
    a = sample(shape, dtype)
    a[:, 0] = np.eye(len(a))[0]  # Its reflector is the identity.
    for mode in ("reduced", "complete", "raw"):
        got = cg.linalg.qr(cg.asarray(a), mode)
        assert_same(tuple(got), tuple(np.linalg.qr(a, mode)), atol=1e-13)
    assert 0 < max(sizes) < 330
