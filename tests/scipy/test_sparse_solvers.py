"""cgpuarray.scipy.sparse.linalg, against SciPy and against dense results."""

import numpy as np
import pytest
import scipy.linalg as dense
import scipy.sparse as scipys
import scipy.sparse.linalg as theirs
from helpers import assert_same, counting, sample
from scipy_oracle import BEFORE_1_18

import cgpuarray as cg
from cgpuarray.scipy import sparse
from cgpuarray.scipy.sparse import linalg

SQUARE = ["cg", "bicgstab", "gmres", "minres"]


def grid(side=9, drift=0.0, dtype="float64"):
    """Diffusion on a square, Hermitian unless it drifts, and with no eigenvalue twice."""
    turn = np.exp(0.3j) if np.dtype(dtype).kind == "c" else 1
    bands = [-(1 + drift) * turn, 2.2, -np.conj(turn)]
    line = scipys.diags_array(bands, offsets=[-1, 0, 1], shape=(side, side))
    uneven = scipys.diags_array(np.random.default_rng(0).random(side * side))
    return (scipys.kronsum(line, line) + uneven).tocsr().astype(dtype)


def assert_near(got, want, error=1e-9):
    assert_same(got, want, atol=error * abs(want).max(initial=0))


def side_for(a):
    return sample(a.shape[0], a.dtype)


@pytest.mark.parametrize("name", SQUARE)
@pytest.mark.parametrize("extra", ["", "M", "x0", "maxiter"])
def test_solvers_stop_at_scipys_step(name, extra):
    a = grid(drift=0.3 * (name in ("bicgstab", "gmres")))
    given = {"M": scipys.diags_array(1 / a.diagonal()), "x0": np.ones(81), "maxiter": 1}
    options = {extra: given[extra]} if extra else {}
    want, info = getattr(theirs, name)(a, side_for(a), **options)
    got = getattr(linalg, name)(sparse.csr_array(a), cg.asarray(side_for(a)), **options)
    assert_near(got[0], want)
    assert got[1] == info


@pytest.mark.parametrize("name", [*SQUARE, "lsqr", "lsmr"])
def test_complex_systems(name):
    a = grid(dtype="complex128")
    options = {"rtol": 1e-12} if name in SQUARE else {"atol": 1e-13, "btol": 1e-13}
    options |= {"maxiter": 200} if name == "lsmr" else {}
    got = getattr(linalg, name)(sparse.csr_array(a), cg.asarray(side_for(a)), **options)[0]
    assert_near(got, np.linalg.solve(a.toarray(), side_for(a)))


@pytest.mark.parametrize("name", SQUARE)
def test_a_nan_spoils_the_solution(name):
    b = cg.where(cg.arange(81) == 7, np.nan, 1.0)
    x, info = getattr(linalg, name)(sparse.csr_array(grid()), b)
    assert info != 0
    assert cg.isnan(x).all()


def test_single_precision_is_kept():
    a = grid(dtype="float32")
    got, info = linalg.cg(sparse.csr_array(a), cg.asarray(side_for(a)))
    assert info == 0
    assert_near(got, np.linalg.solve(a.toarray(), side_for(a)), 1e-4)


@pytest.mark.parametrize("name", SQUARE)
def test_callbacks_see_each_step(name):
    a, seen, wanted = grid(), [], []
    options = {"callback_type": "pr_norm"} if name == "gmres" else {}
    getattr(theirs, name)(a, side_for(a), callback=lambda x: wanted.append(x * 1), **options)
    getattr(linalg, name)(a, side_for(a), callback=seen.append, **options)
    assert_near(cg.asarray(seen), np.array(wanted))


@pytest.mark.parametrize("name", SQUARE)
def test_systems_that_end_at_once(name):
    solve, b = getattr(linalg, name), np.arange(1.0, 82)
    for side, want in ((b, b / 2), (0 * b, 0 * b)):
        x, info = solve(2 * sparse.eye_array(81, format="csr"), cg.asarray(side))
        assert info == 0
        assert_near(x, want)
    x, info = solve(grid(), np.full(81, np.nan))
    assert info != 0


@pytest.mark.parametrize(("name", "launches"), [("cg", 6), ("bicgstab", 12), ("minres", 8)])
def test_solvers_fuse_and_seldom_wait(name, launches):
    a, b = sparse.csr_array(grid(30) - 0.6 * scipys.eye_array(900)), cg.ones(900)
    with cg.profile() as p:
        assert getattr(linalg, name)(a, b, rtol=0, maxiter=60)[1] == 60
    assert p.total.launches <= 60 * launches
    assert p.total.waits <= 20


def test_an_error_past_the_last_step_is_dropped():
    a, calls = sparse.diags_array(1.0 + cg.arange(81) % 6, format="csr"), []

    def times(x):
        calls.append(x)
        if len(calls) > most:
            raise ZeroDivisionError
        return a @ x

    most = 6
    x, info = linalg.cg(linalg.LinearOperator(a.shape, times, dtype=float), cg.ones(81))
    assert (info, len(calls)) == (0, 7)
    assert_near(a @ x, np.ones(81))
    most = 12
    with pytest.raises(ZeroDivisionError):
        linalg.cg(linalg.LinearOperator(a.shape, times, dtype=float), cg.ones(81))


@pytest.mark.parametrize("name", SQUARE)
def test_an_operator_may_reuse_its_output(name):
    a, outs = sparse.csr_array(grid()), cg.empty((2, 81))
    A = linalg.LinearOperator(a.shape, lambda x: cg.add(a @ x, 0, out=outs[0]), dtype=float)
    M = linalg.LinearOperator(a.shape, lambda x: cg.multiply(x, 0.5, out=outs[1]), dtype=float)
    x, _ = getattr(linalg, name)(A, cg.ones(81), M=M, rtol=1e-12)
    assert_near(a @ x, np.ones(81))


def test_gmres_keeps_its_basis_orthogonal():
    a = scipys.diags_array(np.logspace(0, 9, 81), format="csr")
    x, info = linalg.gmres(a, np.ones(81), restart=81, maxiter=1, rtol=1e-6)
    assert info == 0
    assert_near(x, 1 / a.diagonal(), 1e-5)


@pytest.mark.parametrize("name", ["lsqr", "lsmr"])
@pytest.mark.parametrize("options", [{}, {"damp": 0.5}, {"x0": np.ones(81)}, {"conlim": 2}])
def test_least_squares(name, options):
    a = scipys.vstack([grid(drift=0.2), 9 * scipys.eye_array(81)]).tocsr()
    want = getattr(theirs, name)(a, side_for(a), **options)
    got = getattr(linalg, name)(sparse.csr_array(a), cg.asarray(side_for(a)), **options)
    assert_near(got[0], want[0])
    assert got[1:9] == pytest.approx(want[1:9], rel=1e-7)


def test_operators_compose():
    a, v, x = grid(drift=0.5, dtype="complex128"), sample(81, "complex128"), sample((81, 2), "D")

    def results(module, matrix, xp):
        class Doubling(module.LinearOperator):
            def _matvec(self, x):
                return 2j * x

            def _rmatvec(self, x):
                return -2j * x

        one, two = module.aslinearoperator(matrix), Doubling(complex, a.shape)
        three = module.LinearOperator(a.shape, matrix.dot, matrix.T.conj().dot)
        for each in (one, two, three, one + two, one @ three, 3j * one - two, one**2, three.H / 2):
            yield from (each @ xp.asarray(v), each.H @ xp.asarray(x), xp.asarray(v) @ each)

    pairs = zip(results(linalg, sparse.csr_array(a), cg), results(theirs, a, np), strict=True)
    for got, want in pairs:
        assert_near(got, want)


def test_bad_arguments_are_named():
    a = sparse.csr_array(grid())
    for call, message in [
        (lambda: linalg.cg(a[:5], cg.ones(5)), "square"),
        (lambda: linalg.cg(a, cg.ones(5)), "b has shape"),
        (lambda: linalg.gmres(a, cg.ones(81), atol=-1), "atol"),
        (lambda: linalg.minres(a, cg.ones(81), M=-a), "indefinite"),
        (lambda: linalg.aslinearoperator(a) @ cg.ones(5), "dimension mismatch"),
        (lambda: linalg.eigsh(a, which="LR"), "which"),
        (lambda: linalg.svds(a, 81), "`k`"),
        (lambda: linalg.spsolve(a, cg.ones(5)), "dimension mismatch"),
        (lambda: linalg.lobpcg(a, cg.ones((81, 2))), "dependent"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def assert_eigenpairs(found, want, a, mass=None):
    values, vectors = found
    assert_near(values, want)
    w, v = values.get(), vectors.get()
    weighed = v if mass is None else mass @ v
    np.testing.assert_allclose(a @ v, weighed * w, atol=1e-8)
    np.testing.assert_allclose(v.conj().T @ weighed, np.eye(len(w)), atol=1e-10)


@pytest.mark.parametrize(
    "options", [{"which": which} for which in ("LM", "SM", "LA", "SA", "BE")] + [{"sigma": 1.0}]
)
def test_eigsh(options):
    a = grid() - 2 * scipys.eye_array(81)
    found = linalg.eigsh(sparse.csr_array(a), 3, ncv=30, **options)
    assert_eigenpairs(found, theirs.eigsh(a, 3, **options)[0], a)


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
def test_eigenvalues_alone_come_in_scipys_order(which):
    a, options = -grid(), {"which": which, "return_eigenvectors": False}
    got = linalg.eigsh(sparse.csr_array(a), 4, ncv=40, **options)
    assert_near(got, theirs.eigsh(a, 4, **options))


@pytest.mark.parametrize("mode", [None, "normal", "cayley"])
def test_eigsh_with_a_mass(mode):
    a, mass = grid(), scipys.diags_array(np.linspace(1, 2, 81), format="csr")
    options = {"sigma": 2.0, "mode": mode} if mode else {}
    found = linalg.eigsh(sparse.csr_array(a), 3, sparse.csr_array(mass), **options)
    assert_eigenpairs(found, theirs.eigsh(a, 3, mass, **options)[0], a, mass)


def test_eigsh_goes_past_an_invariant_subspace():
    a = scipys.diags_array(np.repeat([1.0, 2, 3], 27), format="csr")
    assert_eigenpairs(linalg.eigsh(a, 4), np.full(4, 3.0), a)
    assert_eigenpairs(linalg.eigsh(np.ones((81, 81)), 3), np.array([0.0, 0, 81]), np.ones((81, 81)))
    assert_eigenpairs(linalg.eigsh(0 * a, 2), np.zeros(2), 0 * a)


@pytest.mark.parametrize("sigma", [-1e-7, -1e-13])
def test_eigsh_with_a_shift_that_is_all_but_an_eigenvalue(sigma):
    links = abs(scipys.triu(grid(), 1)) * np.linspace(1, 2, 81)
    links = scipys.block_diag([links + links.T, 3 * (links + links.T)], "csr")
    a = scipys.diags_array(links.sum(1)) - links
    assert_eigenpairs(linalg.eigsh(a, 5, sigma=sigma), dense.eigvalsh(a.toarray())[:5], a)


def test_eigsh_says_when_it_has_not_converged():
    with pytest.raises(linalg.ArpackNoConvergence, match="0/3"):
        linalg.eigsh(grid(), 3, maxiter=1)


@pytest.mark.parametrize("wide", [False, True])
def test_svds(wide):
    a = grid(drift=0.4, dtype="complex128")[:, :50]
    a = a.T if wide else a
    u, s, vh = linalg.svds(a, 3)
    assert_near(s, dense.svdvals(a.toarray())[2::-1])
    assert_near(u * s, a @ vh.get().conj().T)
    assert_near(u.T.conj() @ u, np.eye(3, dtype=complex))
    started = linalg.svds(a, 3, v0=np.ones(a.shape[0]), solver="propack")
    assert_near(started[1], s.get())
    with pytest.raises(TypeError):
        linalg.svds(a, 3, tol="0")


@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize("general", [False, True])
def test_lobpcg(largest, general):
    a, mass = grid(), scipys.diags_array(np.linspace(1, 2, 81)) if general else None
    values, vectors = dense.eigh(a.toarray(), mass.toarray() if general else None)
    order = slice(None, None, -1 if largest else 1)
    known = vectors[:, order][:, : 1 + general]
    guide = scipys.diags_array(1 / a.diagonal()) if general else None
    found = linalg.lobpcg(a, sample((81, 3), float), mass, guide, known, 1e-9, 200, largest)
    assert_eigenpairs(found, values[order][1 + general :][:3], a, mass)


def test_lobpcg_warns_when_it_has_not_converged():
    with pytest.warns(UserWarning, match="not reaching"):
        linalg.lobpcg(grid(), sample((81, 3), float), maxiter=2)


def shuffled(a):
    order = np.random.default_rng(0).permutation(a.shape[0])
    return a[order][:, order]


def constrained(a):
    """Its diagonal ends in zeros, and its last row and column are full."""
    rules = scipys.vstack(
        [scipys.eye_array(a.shape[0], format="csr")[::7], np.ones((1, a.shape[0]))]
    )
    return scipys.block_array([[a, rules.T], [rules, None]], format="csr")


@pytest.mark.parametrize(
    "make",
    [
        lambda: grid(drift=0.3),
        lambda: grid(25, 0.3),
        lambda: shuffled(grid(25, 0.3)),
        lambda: grid(25) - 3 * scipys.eye_array(625),
        lambda: shuffled(scipys.block_diag([grid(20), grid(15), scipys.eye_array(9)], "csr")),
        lambda: constrained(grid(25)),
        lambda: scipys.random_array((600, 600), density=0.02, rng=0) + scipys.eye_array(600),
        lambda: scipys.eye_array(600, format="csr")[np.roll(np.arange(600), 1)],
    ],
    ids=["dense", "band", "shuffled", "indefinite", "apart", "constrained", "random", "cycle"],
)
def test_spsolve(make):
    a = make()
    b = sample((a.shape[0], 2), float)
    want = np.linalg.solve(a.toarray(), b)
    assert_near(linalg.spsolve(sparse.csc_array(a), cg.asarray(b)), want, 1e-11)
    assert_near(linalg.factorized(sparse.csr_array(a))(cg.asarray(b[:, 0])), want[:, 0], 1e-11)


def test_spsolve_of_a_mesh_needs_less_memory_than_its_band():
    a = sparse.csr_array(shuffled(grid(100)))
    before = cg.stats()["bytes_in_use"]
    solve = linalg.factorized(a)
    assert cg.stats()["bytes_in_use"] - before < 8 * 10_000 * 200
    assert_near(a @ solve(cg.ones(10_000)), np.ones(10_000), 1e-13)


@pytest.mark.parametrize("n", [5, 600])
def test_spsolve_of_a_singular_matrix(n):
    with pytest.warns(linalg.MatrixRankWarning):
        x = linalg.spsolve(sparse.diags_array(cg.arange(float(n)), format="csr"), cg.ones(n))
    assert_same(x, np.full(n, np.nan))


@pytest.mark.parametrize("turned", [False, True])
def test_a_stray_node_makes_a_mesh_singular(turned):
    a = scipys.diags_array(1.0 * (np.arange(625) != 300)) @ grid(25)
    a = sparse.csr_array(a.T if turned else a)
    with pytest.warns(linalg.MatrixRankWarning):
        assert_same(linalg.spsolve(a, cg.ones(625)), np.full(625, np.nan))
    with pytest.raises(RuntimeError, match="singular"):
        linalg.splu(a)


@pytest.mark.parametrize("side", [5, 25])
def test_splu(side):
    a = grid(side, 0.3, "complex128").tocsc()
    ours, given = linalg.splu(matrix := sparse.csc_array(a)), theirs.splu(a)
    matrix *= 2
    for trans in "NTH":
        assert_near(ours.solve(cg.asarray(side_for(a)), trans), given.solve(side_for(a), trans))
    with pytest.raises(AttributeError, match="only to solve"):
        _ = ours.U


def test_a_matrix_on_the_host_is_uploaded_once_for_a_solve():
    a, b = sparse.lil_array(grid()), cg.ones(81)
    with counting() as moved:
        x, _ = linalg.cg(a, b, rtol=1e-12)
    assert moved["bytes_uploaded"] < 2 * 12 * a.nnz
    assert_near(x, linalg.spsolve(a, b).get())


def test_inverse_and_exponential():
    a = grid(4, 0.3).tocsc()
    for name in ("inv", "expm"):
        got = getattr(linalg, name)(sparse.csc_array(a))
        assert type(got) is sparse.csc_array
        assert_near(got.toarray(), getattr(theirs, name)(a).toarray(), 1e-13)


@pytest.mark.parametrize("factor", [0, -0.1, -9, 5j])
def test_expm_multiply(factor):
    a, b = grid(5, 0.3 * (factor != 5j)) * factor, sample((25, 2), float)
    got = linalg.expm_multiply(sparse.csr_array(a), cg.asarray(b))
    assert_near(got, dense.expm(a.toarray()) @ b, 1e-12)
    got = linalg.expm_multiply(cg.asarray(a.toarray()), b[:, 0], 0.5, 1, 3, False)
    want = [dense.expm(t * a.toarray()) @ b[:, 0] for t in np.linspace(0.5, 1, 3, False)]
    assert_near(got, np.array(want), 1e-12)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("unit", [False, True])
def test_spsolve_triangular(lower, unit):
    a = (scipys.tril if lower else scipys.triu)(grid(25, 0.3) / 4, format="csr")
    for b in (sample(625, float), sample((625, 3), float)):
        got = linalg.spsolve_triangular(
            sparse.csr_array(a), cg.asarray(b), lower, False, False, unit
        )
        assert_near(got, theirs.spsolve_triangular(a, b, lower, unit_diagonal=unit))
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        linalg.spsolve_triangular(sparse.eye_array(3, k=-1), cg.ones(3))


def test_norms():
    a = grid(drift=0.3)[:60]
    cases = [(order, None) for order in (None, 1, -1, 2, np.inf)]
    for order, axis in cases + [(order, 1) for order in (None, 0, 1, 3, np.inf)]:
        want = np.asarray(theirs.norm(a, order, axis))
        want = want.astype(a.indptr.dtype) if order == 0 and BEFORE_1_18 else want
        assert_near(linalg.norm(sparse.csr_matrix(a), order, axis), want)


def test_svds_of_a_subclass_that_keeps_a_numpy_array():
    class Kept(linalg.LinearOperator):
        A = sample((7, 5), "float64")

        def _matvec(self, x):
            return cg.asarray(self.A) @ x

        def _rmatvec(self, x):
            return cg.asarray(self.A).T @ x

    found = linalg.svds(Kept("float64", (7, 5)), 2, return_singular_vectors=False)
    assert_near(found, dense.svdvals(Kept.A)[1::-1])
