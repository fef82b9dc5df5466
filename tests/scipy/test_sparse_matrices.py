"""cgpuarray.scipy.sparse, against SciPy."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as scipys
from helpers import assert_same, counting, sample
from scipy_oracle import wide_indices

import cgpuarray as cg
from cgpuarray.scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore:.*(sparsity structure|efficient|result is full)")

FORMATS = ["csr", "csc", "coo", "dia"]
CLASSES = [f"{format}_{kind}" for format in FORMATS for kind in ("array", "matrix")]


def thinned(shape, dtype="float64", seed=0):
    """Small whole numbers, so that sums are exact; most are zero, as is all of the second row."""
    rng = np.random.default_rng(seed)
    a = rng.integers(-4, 5, shape) * (rng.random(shape) < 0.4)
    a[1:2] = 0
    return (a + 1j * a[::-1] if np.dtype(dtype).kind == "c" else a).astype(dtype)


def assert_agrees(got, want, rtol=0.0):
    if isinstance(want, tuple | list):
        for one, other in zip(got, want, strict=True):
            assert_agrees(one, other, rtol)
    elif scipys.issparse(want):
        assert type(got) is getattr(sparse, type(want).__name__)
        assert_same(got.toarray(), want.toarray(), rtol=rtol)
        home = got.get()
        assert (type(home), home.nnz) == (type(want), got.nnz)
        np.testing.assert_allclose(home.toarray(), want.toarray(), rtol)
    elif isinstance(got, cg.ndarray):
        assert_same(got, np.asarray(want), rtol=rtol)
    else:
        assert got == want


def compare(scenario, rtol=0.0):
    """`scenario(sparse, xp)` gives the same under both libraries."""
    assert_agrees(scenario(sparse, cg), scenario(scipys, np), rtol)


def compare_on(name, expression, dtype="float64"):
    """`a`, `b` and `c` are sparse, `d` is dense, and all have 6 rows and 7 columns."""

    def scenario(sp, xp):
        a, b, c, d = (xp.asarray(thinned((6, 7), dtype, seed)) for seed in range(4))
        cls, other = getattr(sp, name), getattr(sp, f"csc{name[3:]}")
        return eval(
            expression, {"sp": sp, "xp": xp, "a": cls(a), "b": cls(b), "c": other(c), "d": d}
        )

    compare(scenario, 1e-15)


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize(
    "expression",
    [
        "a.tocsr(), a.tocsc(), a.tocoo(), a.todia(), a.T, a.copy(), a.astype('float32'), a.nnz",
        "a + b, a - c, -a, 2 * a, a / 4, a + d, d - a, abs(a), a.power(2), a.sign()",
        "a.multiply(b), a.multiply(c), a.multiply(d), a.multiply(d[0]), a.maximum(b), a.minimum(c)",
        "a != b, a < c, a > 1, a == 2, a >= 0",
        "a @ b.T, a.T @ c, a @ d[0], a @ d.T, d[:, 0] @ a, d.T @ a, a.dot(d[0])",
        "a.sum(), a.sum(0), a.sum(1), a.mean(), a.mean(1), a.diagonal(), a.diagonal(-2), a.trace()",
        "a.reshape(3, 14), a.reshape((21, 2), order='F'), a.count_nonzero(), a.tocsr().nonzero()",
        "sp.hstack([a, c]), sp.vstack([a, b]), sp.bmat([[a, None], [c, b]]), sp.block_diag([a, c])",
        "sp.kron(a, c, 'csr'), sp.kronsum(a @ b.T, a.T @ b), sp.tril(a), sp.triu(a, 1, 'csc')",
        "sp.find(a), sp.block_array([[a], [c]], format='csr'), sp.issparse(a), sp.isspmatrix(a)",
    ],
)
def test_operations(name, expression):
    compare_on(name, expression)


@pytest.mark.parametrize("name", CLASSES[:6])
def test_extremes(name):
    compare_on(name, "a.max(), a.min(0), a.max(1), a.argmax(0), a.argmin(1), int(a.argmax())")


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "complex128"])
def test_dtypes(dtype):
    compare_on("csr_array", "a + b, a @ b.T, a @ d[0], a.T @ d, a.sum(1), a.todia() @ d[0]", dtype)


def test_star_and_power_follow_the_kind():
    compare_on("csr_array", "a * b, a * d, a ** 2")
    compare_on("csr_matrix", "a * b.T, a * d[0], d.T * a, (a * b.T) ** 3, a.getrow(2), a.getnnz(1)")


@pytest.mark.parametrize("name", CLASSES[:4])
def test_reading_by_key(name):
    compare_on(
        name,
        "a[2, 3], a[-1], a[:, 2], a[1:5, ::2], a[::-1, 5:1:-2], a[3:3], a[[4, 0, 4]],"
        "a[:, [6, 6, 1]], a[[0, 5], [2, -1]], a[[[0], [3]], [1, 2]], a[d[:, 0] > 0],"
        "a[d > 0]",
    )


@pytest.mark.parametrize("name", ["csr_array", "csc_matrix"])
def test_writing_by_key(name):
    def scenario(sp, xp):
        a = getattr(sp, name)(thinned((6, 7)))
        before = a.copy()
        a[1, 2] = 9
        a[[0, 5], [6, 6]] = xp.asarray([1.0, 2.0])
        a[2:4, :3] = getattr(sp, name)(thinned((2, 3), seed=1))
        a.setdiag(7, 1)
        a.eliminate_zeros()
        return a, before, a.nnz

    compare(scenario)


def test_builders():
    def scenario(sp, xp):
        lines = xp.asarray(thinned((3, 6)))
        return (
            sp.diags([1.0, -2.0, 1.0], [-1, 0, 1], shape=(5, 6), format="csr"),
            sp.diags_array([lines[0], lines[2, :4]], offsets=[0, -2]),
            sp.spdiags(lines, [0, 2, -1], 5, 6),
            sp.eye(4, 6, 1),
            sp.eye_array(4, format="csc"),
            sp.identity(3, format="coo"),
            sp.random(9, 8, 0.3, rng=1),
            sp.rand(9, 8, 0.3, "csr", random_state=2),
            sp.random_array((9, 8), density=0.5, rng=3),
            sp.csr_array((3, 0)),
            sp.csr_array((0, 3)) @ xp.ones(3),
            sp.csr_array((2, 3)) @ sp.csr_array((3, 2)),
            sp.coo_array(lines[0]) @ lines[2],
            lines[2] @ sp.coo_array(lines[0]),
            sp.kron(sp.coo_matrix(lines), lines, "coo"),
            sp.kron(*[sp.coo_array(([1], ([2**20], [5])))] * 2).row,
            sp.csr_array(([2**63 + 1, 0], ([0, 1], [0, 0])), dtype="uint64"),
        )

    compare(scenario)


def test_a_shape_may_be_an_array():
    compare(lambda sp, xp: sp.diags([1.0, 2.0], [0, 1], shape=xp.asarray([3, 4])))


@pytest.mark.parametrize("home", [sparse, scipys])
def test_a_dense_function_names_the_cure(home):
    a = home.csr_array(thinned((6, 7)))
    for call in (cg.asarray, cg.exp, cg.linalg.svd, lambda x: cg.array([x, x], float)):
        with pytest.raises(TypeError, match=r"sparse csr_array.*toarray"):
            call(a)


@pytest.mark.parametrize("name", ["lil_array", "lil_matrix", "dok_array", "dok_matrix"])
def test_assembly(name):
    def scenario(sp, xp):
        a, v = getattr(sp, name)((6, 6)), xp.arange(6.0)
        for i in range(5):
            a[i, i + 1] += v[i + 1]
            a[i + 1, i] -= 2
        before = a.copy()
        a[0, :] = 0
        a[xp.asarray([1, 2]), 4] = 7
        a[4:, 4:] = sp.csr_array(xp.ones((2, 2)))
        a.setdiag(v + 1)
        a *= v[2]
        turned = a.T / 4
        turned[0, 5] = 1
        edited = sp.kron(sp.eye(2), a[:3, :3], "csr").asformat(name[:3])
        edited[1, 3] = 5
        parts = a[2, 4], a[1:3], a.nnz, a.astype("float32"), type(a)(a.toarray()), 2 * a
        work = a @ v, v @ a, a.sum(0), a.diagonal(1), a.tocsr() - a, a @ a, sp.vstack([a, a])
        return a, before, turned, edited, *parts, *work, a.tocsc(), a.todia(), a.todok().tolil()

    compare(scenario)


def test_assembly_stays_on_the_host_until_it_is_used():
    a = sparse.lil_matrix((50, 50))
    with counting() as moved:
        for i in range(50):
            a[i, i] = a[i, i] + i
    assert not any(moved[name] for name in ("bytes_uploaded", "bytes_downloaded"))
    assert_same(a @ cg.ones(50), np.arange(50.0))


def test_lists_and_keys_can_be_written():
    def scenario(sp, xp):
        a = alias = sp.lil_array(thinned((6, 7)))
        a.rows[2], a.data[2] = [2], [1.0]
        a += sp.eye_array(6, 7)
        b = a.todok()
        b.update({(1, 6): np.float64(3)})
        del b[0, 0]
        return alias, b + b, len(b), (1, 6) in b, b.get((1, 6)), b.get((1, 5), -1), sorted(b.keys())

    compare(scenario)
    a = sparse.lil_array((2, 2))
    a.rows[0], a.data[0] = [9], [1.0]
    with pytest.raises(ValueError, match="exceeds"):
        a @ cg.ones(2)


@pytest.mark.parametrize("name", CLASSES)
def test_files_are_scipys(name, tmp_path):
    host, path = getattr(scipys, name)(thinned((6, 7))), tmp_path / "a.npz"
    sparse.save_npz(path, getattr(sparse, name)(host))
    assert_agrees([sparse.load_npz(path)] * 2, [scipys.load_npz(path), host])


def test_repeated_and_unsorted_entries():
    rng = np.random.default_rng(0)
    values, (i, j) = rng.integers(1, 9, 9000).astype(float), rng.integers(0, 50, (2, 9000))

    def scenario(sp, xp):
        a, v = sp.coo_array((values, (i, j)), shape=(50, 60)), xp.arange(60.0)
        b = sp.csr_array((values, j, np.arange(51) * 180), shape=(50, 60))
        seen = a.nnz, a.tocsr().nnz, b.has_sorted_indices, a @ v, b @ v, b.multiply(a), b.max(1)
        b.sum_duplicates()
        return *seen, b.data, b.indices, b.indptr

    compare(scenario)


def rows_of(lengths, dtype="float64"):
    indptr = np.r_[0, np.cumsum(lengths)]
    indices = np.random.default_rng(0).integers(0, 300, indptr[-1])
    data = sample(indptr[-1], "int8").astype(dtype)
    return scipys.csr_array((data, indices, indptr), shape=(len(lengths), 300))


SKEWS = {
    "even": [5] * 1500,
    "empty runs": [0] * 5000 + [3] + [0] * 5000,
    "one long": [1, 80_000, 2],
    "every length": list(range(200)),
    "around a tile": [n for base in (124, 892, 1020) for n in range(base, base + 8)],
    "heavy tail": (20_000 / np.arange(1, 3000) ** 1.2).astype(int),
}


@pytest.mark.parametrize("lengths", SKEWS.values(), ids=SKEWS)
def test_products_with_skewed_rows(lengths):
    host, x = rows_of(lengths), sample((300, 4), "int8").astype(float)
    a = sparse.csr_array(host)
    for _ in range(2):
        assert_same(a @ cg.asarray(x)[:, 1], host @ x[:, 1])
    assert_same(a @ cg.asarray(x), host @ x)
    assert_same(a.T @ cg.ones(len(lengths)), host.sum(0))


@pytest.mark.parametrize("most_terms", [2**26, 5000])
def test_products_of_two_skewed_matrices(monkeypatch, most_terms):
    monkeypatch.setattr("cgpuarray.scipy.sparse._sparse_product._MOST_TERMS", most_terms)
    a, b = rows_of([0, 3, 16, 17, 0, 400, 1, 9, 0]), rows_of([0, 1, 7, 90, 2] * 60)
    got, want = sparse.csr_array(a) @ sparse.csr_array(b), a @ b
    want.sort_indices()
    assert_agrees((got.data, got.indices, got.indptr), (want.data, want.indices, want.indptr))


@pytest.mark.parametrize("name", ["csr_array", "csc_matrix", "coo_array"])
def test_a_diagonal_only_scales(name):
    def scenario(sp, xp):
        dense = thinned((6, 7), "float32")
        dense[2, 2] = np.inf
        a, v = getattr(sp, name)(dense), xp.arange(-2.0, 5)
        left, right = sp.diags_array(v[:6]) @ a, a @ sp.diags_array(v)
        return left, left.nnz, right, right.nnz, a @ sp.eye_array(7, 5)

    compare(scenario)
    a, d = sparse.csr_array(thinned((6, 6))), sparse.diags_array(cg.arange(1.0, 7))
    with cg.profile() as p:
        cg.evaluate((d @ a @ d).data)
    assert p.total.waits <= 2


def test_an_infinity_times_an_absent_element_is_nan():
    compare(lambda sp, xp: sp.csr_array([[np.inf, 0, 2]]).multiply(sp.csr_array([[0.0, 1, 3]])))


def test_products_with_wide_indices():
    host, x = rows_of(SKEWS["heavy tail"]), np.arange(300.0)
    with wide_indices():
        assert_same(sparse.csr_array(host) @ cg.asarray(x), host @ x)
        compare_on("csr_array", "a @ b.T")


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_a_product_repeats_bit_for_bit_and_does_not_wait(format):
    a, x = sparse.csr_array(rows_of(SKEWS["heavy tail"]) / 7).asformat(format), cg.arange(300) / 3
    first = (a @ x).get()
    with cg.profile() as p:
        again = [a @ x for _ in range(5)]
    assert p.total.launches <= 10  # Rows that span tiles need their counters cleared.
    assert p.total.waits == 0
    for each in again:
        assert_same(each, first)


@pytest.mark.parametrize("lengths", [[5] * 9, [1, 3000]])
def test_a_late_error_stays_with_its_product(lengths):
    host, x = rows_of(lengths), cg.ones(300)
    a = sparse.csr_array(host)
    with pytest.raises(IndexError):
        (a @ x[2 * cg.arange(300)]).get()
    assert_same(a @ x, host.sum(1))


def test_an_infinity_reaches_only_the_rows_that_store_its_column():
    x = np.array([1, np.inf, 2, 3, 4, 5, np.nan])
    for format in FORMATS:
        host = scipys.csr_array(thinned((6, 7))).asformat(format)
        assert_same(getattr(sparse, f"{format}_array")(host) @ cg.asarray(x), host @ x)


@pytest.mark.parametrize("format", FORMATS)
def test_products_see_values_written_in_place(format):
    def scenario(sp, xp):
        a, v = sp.csr_array(thinned((6, 6))).asformat(format), xp.arange(6.0)
        results = [a @ v, v @ a]
        a *= 2
        results += a @ v, v @ a
        copy.copy(a).data[:] += 1
        results += a @ v, v @ a
        data = a.data
        results += a @ v, v @ a
        data *= 3
        return *results, a @ v, v @ a

    compare(scenario)


def test_index_arrays_can_be_written():
    def scenario(sp, xp):
        a = sp.csr_array(thinned((6, 7)))
        first = a @ xp.arange(7.0)
        a.indices[:] = 6 - a.indices
        return first, a @ xp.arange(7.0), a

    compare(scenario)


@pytest.mark.parametrize(
    ("indices", "indptr", "message"),
    [
        ([0, 1, 4], [0, 2, 3], "exceeds"),
        ([0, -1, 2], [0, 2, 3], "negative"),
        ([0, 1, 2**32], [0, 2, 3], "exceeds"),
        ([0, 1, 2], [1, 2, 3], "start with 0"),
        ([0, 1, 2], [0, 9, 3], "non-decreasing"),
        ([0, 1, 2], [0, 2, 4], "only 3 indices"),
        ([0, 1, 2], [0, 3], "should be 3"),
        ([0, 1], [0, 1, 2], "size|shape"),
    ],
)
def test_malformed_indices_raise(indices, indptr, message):
    with pytest.raises(ValueError, match=message):
        sparse.csr_array((cg.ones(3), cg.asarray(indices), cg.asarray(indptr)), shape=(2, 4))
    a = sparse.csr_array((cg.ones(3), [0, 1, 2], [0, 2, 3]), shape=(2, 4))
    a.indices, a.indptr = cg.asarray(indices), cg.asarray(indptr)
    with pytest.raises(ValueError, match=message):
        a @ cg.ones(4)


def test_malformed_coordinates_raise():
    with pytest.raises(ValueError, match="row index 2 exceeds"):
        sparse.coo_array(([1.0], ([2], [0])), shape=(2, 2))
    a = sparse.coo_array(([1.0], ([1], [0])), shape=(2, 2))
    a.col[0] = -7
    with pytest.raises(ValueError, match="negative column index"):
        a.toarray()


def test_the_given_index_arrays_are_not_trusted_later():
    indices = cg.asarray([0, 1], "int32")
    a = sparse.csr_array((cg.ones(2), indices, cg.arange(3, dtype="int32")), shape=(2, 2))
    indices[:] = 2**30
    assert_same(a @ cg.arange(2.0), np.arange(2.0))


@pytest.mark.parametrize("name", [*CLASSES, "lil_matrix", "dok_array"])
def test_pickles_copies_and_scipys_own(name):
    host = getattr(scipys, name)(thinned((6, 7)))
    a = getattr(sparse, name)(host)
    assert_agrees([a, pickle.loads(pickle.dumps(a)), copy.deepcopy(a)], [host] * 3)
    assert repr(a) == repr(host)


def test_values_stay_on_the_device():
    a = sparse.csr_array(rows_of([40] * 300))
    with counting() as moved:
        (a @ a.T + a).tocsc()[::2].sum(0)
    assert moved["bytes_downloaded"] < 200


@pytest.mark.parametrize("name", CLASSES[:6])
@pytest.mark.parametrize("copy", [False, True])
def test_a_write_to_shared_values_is_seen(name, copy):
    def scenario(sp, xp):
        a = getattr(sp, name)(xp.asarray(thinned((6, 7))))
        same, reshaped = type(a)(a, copy=copy), a.reshape(3, 14, copy=copy)
        before = a.T @ xp.ones(6), reshaped @ xp.ones(14)
        reshaped.data[0], same.data[1] = 50, 70
        return a, same, reshaped, before, a.T @ xp.ones(6), reshaped @ xp.ones(14)

    compare(scenario)


@pytest.mark.parametrize("widths", [(2, 7), (3, 3), (7, 1), (5, 6)])
def test_a_product_of_short_diagonals_stores_only_those_that_meet(widths):
    def scenario(sp, xp):
        left, right = (xp.arange(1.0, 3 * n + 1).reshape(3, n) for n in widths)
        c = sp.dia_array((left, [1, -2, 4]), (4, 5)) @ sp.dia_array((right, [-1, 2, -4]), (5, 6))
        return c, c.offsets.tolist(), c.nnz

    compare(scenario)


@pytest.mark.parametrize("name", ["dok_array", "dok_matrix"])
def test_keys_take_scalars_and_come_from_an_iterable(name):
    def scenario(sp, xp):
        a = getattr(sp, name).fromkeys([(0, 2), (1, 0)], 3)
        with pytest.raises(NotImplementedError):
            1 - a
        return a, a + 2, 1.5 + a, 0 - a

    compare(scenario)


def test_only_a_matrix_of_keys_has_the_operators_of_a_dict():
    def scenario(sp, xp):
        with pytest.raises(TypeError):
            reversed(sp.dok_array((2, 2)))
        a = sp.dok_matrix(xp.eye(2))
        a |= {(0, 1): 5.0}
        return a, a | {(1, 0): 2.0}, list(reversed(a))

    compare(scenario)


@pytest.mark.parametrize("name", CLASSES[:6])
def test_explicit_places_and_totals_into_out(name):
    compare_on(name, "int(a.argmax(explicit=True)), int(a.argmin(explicit=True))")
    out = "out=(a.sum(0)[:, :1] * 0 if sp.isspmatrix(a) else xp.zeros(()))"
    compare_on(name, f"a.sum({out}), a.mean({out})")
