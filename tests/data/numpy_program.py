"""A program that knows only NumPy and SciPy. It prints the same under the runner as without it.

Each case gives a value, and marks with `large` the arrays that the runner must have placed.
"""

import builtins
import copy
import ctypes
import hashlib
import io
import json
import multiprocessing
import pickle
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np

N = 400  # The tests place arrays from 200 elements on.
CASES = {}
misplaced = []


def case(function):
    CASES[function.__name__] = function
    return function


def large(x):
    if "cgpuarray" in sys.modules and not hasattr(x, "_device"):
        misplaced.append(sys._getframe(1).f_lineno)
    return x


def ramp():
    return large(np.arange(float(N)))


def failure(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__, str(error)


@case
def creation():
    made = [np.zeros(N), np.ones(shape=(20, 20)), np.eye(20), np.linspace(0, N - 1, N)]
    made += [np.array([1.0] * N), np.mgrid[:20, :20], np.outer(np.ones(20), np.ones(20))]
    made += [np.r_[made[0], 1], np.c_[made[0], made[0]], np.hanning(N), np.fft.fftfreq(N)]
    return [(large(x).shape, x.dtype, x.strides, isinstance(x, np.ndarray)) for x in made]


@case
def small_results_are_numpys():
    x = ramp()
    results = [x.sum(), x[3], x.reshape(20, 20).sum(0), x[:3] + 1, x[x < 3], np.allclose(x, x)]
    return [(hasattr(r, "_device"), type(r), r) for r in results], json.dumps(x.sum())


@case
def results_that_keep_their_dimensions():
    def uses(x):
        top, out = x.max(1, keepdims=True), np.zeros((20, 1))
        scale = 2 * np.sqrt(top - np.min(x, axis=1, keepdims=True) - 3)
        before, twice = large(x / scale).sum(), top + top
        top[0] += 1
        top *= 2
        for _ in range(20):
            twice = twice + 1
        given = (
            x.sum(1, keepdims=True, out=out) is out,
            np.sum(x, 1, None, top, keepdims=True) is top,
        )
        return before, large(x - top).sum(), scale[:2], hasattr(twice, "_device"), twice[3], given

    return [uses(ramp().reshape(20, 20)) for _ in range(2)], ramp().sum(keepdims=True)


@case
def small_arrays_broadcast_to_large_ones():
    a = np.arange(20.0)
    return large(a[:, None] + a).sum(), large(np.add(a[:, None], a)).sum(), large(a[:, None] < a)[3]


@case
def a_function_called_again_does_the_same():
    def calls(x):
        halves = np.split(x, 2)
        x.reshape(20, 20)[0], halves[1][0] = 1, 2
        x[x > N - 3], y = np.float32(7), np.empty(N)
        np.hstack([x, x])[0] = np.atleast_1d(x, y)[1][0] = 3
        halves = np.add(x, 1, out=y) is y, np.modf(x, out=(y, None))[0] is y, large(x[x > 1, None])
        others = large(np.roll(x, 1))[0], np.zeros(N, "U1")[0]
        return halves, others, x.sum(), np.asarray(x) is x, failure(lambda: x.sum(axis=1))

    return calls(ramp()), calls(ramp())


@case
def results_have_numpys_order_in_memory():
    cube, picks = large(np.arange(6.0 * 8 * 10).reshape(6, 8, 10) % 7), np.array([0, 2, 1, 3] * 2)
    results = []
    for x in (cube, cube.T, cube.transpose(1, 0, 2), cube[::-1, :, 1:]):
        whole = x.astype(int) % 4
        results += [x[picks], x[:, picks], x[..., list(picks)], x[:, x[0, :, 0] < 9], picks[whole]]
        results += [x[:, picks[:, None], picks], x[None, picks], np.sort(x, 0), np.round(x, 1)]
        results += [np.take_along_axis(x, whole, 0), np.select([x > 1], [x])]
        results += [np.einsum("ijk,ilk->ijl", x, x), np.cross(x[..., :5:2], x[..., 1:4])]
        results += [np.delete(x, cut, 1) for cut in (2, [0, 2], slice(1, 5, 2))]
        results += [np.block([x, x]), np.packbits(whole, 0), np.packbits(whole[:, 1:], 0)]
        results += [np.add.reduceat(x, [0, 2], axis) for axis in range(3)]
        results += np.unravel_index(whole, (2, 2))
    into = np.empty((6, 8, 10))
    orders = [hashlib.md5(each.ravel("K").tobytes()).hexdigest() for each in results]
    return orders, large(cube[:, picks]).strides, np.round(cube.T.copy().T, out=into) is into


@case
def the_reciprocal_of_an_integer_zero():
    x = ramp()
    with np.errstate(all="ignore"):
        results = [np.reciprocal(x.astype(kind))[:3] for kind in "bilL"]
        return results, np.reciprocal(x.argmin()), large(np.reciprocal(x))[:3]


@case
def other_dtypes():
    x = ramp()
    words = np.where(x < 3, "low", "high")
    dates = np.arange(N).astype("datetime64[D]")
    table = np.zeros(N, [("a", float), ("b", int)])
    table["a"] = x
    return words[:4], dates[x < 3], table[-1], (table == table).all(), x.astype(object)[2]


@case
def views_share_memory():
    x = ramp()
    rows, head = x.reshape(20, 20), x[:5]
    head += 1
    rows.T[0] = -1
    rows[1:3] = [7] * 20
    return x[:25], head.base is x, np.asarray(x) is x, np.shares_memory(rows, head)


@case
def views_of_host_arrays_stay_views():
    host, x = np.frombuffer(bytearray(8 * N)), ramp()
    np.reshape(host, (20, 20))[0] = 5
    host += x
    np.atleast_1d(host, x)[0][1] = 9
    np.add(host, x, out=host)
    np.put(host, np.arange(N)[::-1][:2], x[:2])
    return hasattr(host, "_device"), host[:3], host[-2:]


@case
def a_library_shares_the_memory():
    x = ramp()
    lent = x.view(np.ndarray)
    lent[0] = 7
    x += 1
    seen = lent[0], large(x + x)[0]
    del lent
    io.BytesIO(bytes(8)).readinto(x[1:2])
    return seen, x.sum(), hashlib.md5(x).hexdigest(), np.frombuffer(x)[2]


@case
def an_address_stays_good():
    x = ramp()
    first = ctypes.c_double.from_address(x.ctypes.data)
    x += 1
    first.value += 1
    return x.sum()


@case
def an_array_over_the_buffer_of_another():
    x = ramp()
    head = np.ndarray(3, float, x)
    head[0] = -1
    x += 1
    return head, (x + x).sum()


@case
def views_of_several_arrays_of_which_one_is_lent():
    x, y = ramp(), ramp()
    lent = x.view(np.ndarray)
    np.broadcast_arrays(x, y)[0][0] = -1
    np.meshgrid(x, y, copy=False, sparse=True)[0][0, 1] = -2
    return lent[:3]


@case
def a_class_gives_its_array():
    class Holder:
        def __array__(self, dtype=None, copy=None):
            return x

    x = ramp()
    np.asarray(Holder())[0] = 9
    return np.sum(Holder()), (x + Holder())[:2], Holder.__array__.__name__


@case
def methods_of_a_small_array_take_a_large_one():
    small, x = np.ones((10, 20)), ramp().reshape(20, 20)
    sums = [large(small.dot(x)).sum() for _ in range(20)]
    sums += [large(small.T.dot(small)).sum() + large(np.dot(small.T, small)).sum()]
    return sums[-2:], small.dot(x, out=x[:10]).sum(), small.sum(0, out=x[-1])[0], x.sum()


@case
def loops_over_elements():
    x, table = ramp(), large(np.zeros((20, 20)))
    for _ in range(2):
        for i in range(1, N):
            x[i] = x[i - 1] + 2
        x += 1
        for i, row in enumerate(table):
            row += x[i]
            table[i, 0] = row.sum() + np.dot(row, row)
    return x.sum(), sum(x), table.sum()


@case
def loops_over_small_selections():
    points, cells = large(np.zeros((N, 3), complex)), large(np.arange(N).reshape(-1, 2))
    seen = []
    for i, cell in enumerate(cells[:30]):
        points[i] = i, 1j, 2
        points[cell] += points[[i, 0]]
        points.imag[i, ...] = points.T.real[:, i]
        pair = np.array([points[i], points[0]])
        seen += [points.item(i, 0), cells.item(i), np.arange(99)[cell][0], pair[1, 1]]
    points.real = large(points.imag + points.imag)
    return seen, points.sum(), cells.imag.sum(), cells.real is cells, failure(cells.item)


@case
def indexing_with_arrays():
    x, i = ramp(), np.arange(N)[::-1]
    x[i] = x + x
    x[x < 5] = 0
    np.add.at(x, i, x.copy())
    x.flat[i < 2] = x.flat[i > N - 3]
    return large(x[i])[:3], large(np.ones(N, "f8")[i]).sum(), large(np.array([3.0, 4])[i % 2])[:2]


@case
def errors_are_numpys_and_come_at_their_line():
    x, i = ramp(), np.arange(N) + 1
    actions = [lambda: x[i], lambda: x[N], lambda: x + x[1:], lambda: x.reshape(7), lambda: bool(x)]
    actions += [lambda: x.__setitem__(i, 0), lambda: i ** (i - 2), lambda: np.sum(x, axis=3)]
    actions += [lambda: np.quantile(x, x), lambda: np.unravel_index(i, (2, 2))] * 2
    actions += [lambda: x.take(i), lambda: np.put(x, i[::-1], 0)] * 2
    actions += [lambda: np.power(i, i - 2, out=i), lambda: np.add.at(x, i, 1)] * 2
    with np.errstate(divide="raise"):
        trapped = failure(lambda: 1 / x)
    return [failure(action) for action in actions], trapped, x.sum()


@case
def floating_point_errors_that_the_program_listens_for():
    x, calls = ramp(), []
    with np.errstate(divide="call", call=lambda *words: calls.append(words)):
        1 / x
    with warnings.catch_warnings(action="error"):
        raised = failure(lambda: 1 / x)
    with warnings.catch_warnings(record=True, action="always") as caught:
        np.log(x)
    with warnings.catch_warnings(action="error", category=DeprecationWarning):
        large(x + x)
    return calls, raised, [str(each.message) for each in caught], large(x + x).sum()


@case
def tests_of_the_type():
    class Meta(type):
        pass

    x = ramp()
    exact = type(x) is np.ndarray, x.__class__ is np.ndarray, {np.ndarray: 1}[type(x)]
    others = (
        type(N),
        type(int) is type,
        isinstance(int, type),
        type("A", (), {}),
        type(Meta("B", (), {})),
    )
    real = builtins.type(x)
    return (
        exact,
        others,
        real == np.ndarray,
        real in (list, np.ndarray),
        pickle.loads(pickle.dumps(real)) is np.ndarray,
    )


@case
def methods_called_on_the_class():
    x = ramp()
    np.ndarray.fill(x[:2], 7)
    return np.ndarray.sum(x), large(np.ndarray.flatten(x))[:3], np.ndarray.tolist(x)[1]


@case
def the_other_byte_order():
    x, made = ramp(), np.ones(N, ">i2")
    swapped = x.view(x.dtype.newbyteorder())
    return x.astype(">f4").tobytes()[:8], made.tobytes()[:2], swapped[1], np.array(x, ">f8")[:2]


@case
def printing():
    x = np.arange(2000.0)
    return repr(large(x)), str(x.reshape(40, 50)), f"{x[:2]}", type(x), x.tolist()[-1], 5.0 in x


@case
def copies_and_files():
    x, file = ramp(), io.BytesIO()
    np.save(file, x)
    file.seek(0)
    x.resize(N + 1, refcheck=False)
    loaded = [large(np.load(file)), large(copy.deepcopy(x)), pickle.loads(pickle.dumps(x))]
    return [(y.shape, y.sum()) for y in loaded], b"cgpuarray" in pickle.dumps([x, np.zeros, np.sum])


@case
def seeded_draws():
    np.random.seed(1)
    rng, old = np.random.default_rng(2), np.random.RandomState(3)
    draws = [np.random.randn(), large(np.random.rand(N))[-1], np.random.randn()]
    draws += [rng.random(), large(rng.random(N))[-1], rng.integers(9), large(rng.permutation(N))[0]]
    draws += [old.randn(), large(old.random_sample(N))[-1], old.randn(), copy.copy(old).randn()]
    with warnings.catch_warnings(record=True) as caught:
        draws += [len(rng.beta(1, 2, 500_000)), large(old.randn(N + 1)).size, old.randn(), caught]
    draws += [failure(lambda: old.normal(0, -1, N)), old.rand()]
    return draws, str(rng), isinstance(rng, np.random.Generator), rng.spawn(1)[0].random()


@case
def numpys_own_classes():
    class Watched:
        def __array_ufunc__(self, ufunc, method, *inputs):
            return ufunc is np.add

    class Sub(np.ndarray):
        pass

    x = ramp()
    masked = np.ma.masked_less(x, 3)
    fit = np.polynomial.Polynomial.fit(x, x, 1)(2).round(6)
    return masked.mean(), (x + masked)[:4], fit, x + Watched(), type(x.view(Sub) + x), next(x.flat)


@case
def patching_numpy():
    with mock.patch("numpy.ones", return_value="one"), mock.patch.object(np, "zeros", len):
        patched = np.ones(N), sys.modules["numpy"].zeros("ab")
    return patched, large(np.zeros(N)).sum(), type(sys.modules["numpy"].zeros).__name__


@case
def scipy_calls():
    from scipy import ndimage, optimize, sparse, special
    from scipy.spatial import cKDTree

    x, out = ramp(), np.zeros(N)
    ndimage.uniform_filter1d(x, 3, output=out)
    ndimage.grey_erosion(x, 3, output=x)
    slope = optimize.curve_fit(lambda t, a: a * t, x, x + x)[0].round(6)
    gradient = optimize.minimize(lambda v: (((v - x) ** 2).sum(), 2 * (v - x)), out, jac=True)
    optimize.minimize(lambda v: v @ v, [1.0, 2], jac=lambda v: (x * v[0])[:2], method="SLSQP")
    nearest = cKDTree(x.reshape(-1, 2)).query([5, 5])[1]
    product = sparse.eye(N) @ x
    bessel = special.j0(x)[3].round(6)
    return out[:3].round(6), x[:3], slope, gradient.success, nearest, product[9], bessel


@case
def sparse_products_see_each_change_of_the_matrix():
    from scipy import sparse

    x, seen = ramp(), []
    a = sparse.csr_matrix(sparse.eye(N, k=1))

    def look(on_device=True):
        seen.append([(a @ x).sum(), (a * x).sum(), (large if on_device else id)(a.dot(x)) is None])

    look()
    a.data[5] = 3
    look()
    a *= 2
    a[7, 8] = 9
    look()
    copy.copy(a).data[6] = 4
    look()
    for held in (a.data[2:], a.T.data):
        look(False)
        held[1] += 5
        look(False)
    del held
    a.data = a.data + 0.0
    look(False)
    return seen, failure(lambda: a @ x[1:]), type(a + a), pickle.loads(pickle.dumps(a))[7, 8]


@case
def sparse_solvers():
    from scipy import sparse
    from scipy.sparse.linalg import LinearOperator, cg

    a, b = sparse.eye(N, format="csr") * 2, ramp()
    x, info = cg(a, b)
    steps = []
    y, _ = cg(LinearOperator(a.shape, lambda v: a @ v), b, callback=lambda v: steps.append(v[2]))
    return (
        large(x)[:3].round(6),
        info,
        y[:3].round(6),
        len(steps),
        pickle.loads(pickle.dumps(cg)).__name__,
    )


@case
def a_singular_system_is_scipys_to_solve():
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    ring = np.roll(np.eye(N), 1, 0)
    laplacian, b = sparse.csr_matrix((ring + ring.T - 2 * np.eye(N)) * 64), np.zeros(N)
    b[:2] = 1, -1
    return np.isfinite(spsolve(laplacian, large(b), permc_spec="MMD_AT_PLUS_A")).all()


@case
def sparse_factors():
    from scipy import sparse
    from scipy.sparse.linalg import SuperLU, factorized, splu

    a, b = sparse.eye(N, format="csc") * 2, ramp()
    factors = splu(a)
    return factors.solve(b)[:3], factorized(a)(b)[:3], factors.shape, isinstance(factors, SuperLU)


@case
def scipys_interpolators():
    from scipy import interpolate

    x, y, points = np.arange(5.0), np.arange(10.0).reshape(2, 5) ** 2, ramp() / 128
    made = [interpolate.CubicSpline(x, y, axis=1), interpolate.make_interp_spline(x, y, axis=1)]
    made += [interpolate.interp1d(x, y), interpolate.RegularGridInterpolator([x[::-1]], y[0])]
    values = [large(f(points)) for f in made]
    made[0].c[:] = 0
    values += [large(made[0](points)), interpolate.interp1d(x, y, "cubic")(points)]
    return [(v.shape, v[..., 99].round(6)) for v in values], failure(lambda: made[2](points + 9))


@case
def scipys_scalars():
    from scipy import linalg, ndimage

    x = large(np.ones((20, 20)))
    norms = linalg.norm(x.ravel()), linalg.norm(x), linalg.norm(x, 1)
    return norms, ndimage.center_of_mass(x), ndimage.maximum_position(x)


@case
def pandas_tables():
    import pandas as pd

    x = ramp()
    frame = pd.DataFrame({"a": x, "b": x < 3})
    frame["c"] = large(frame.a.to_numpy() + x)
    frame.loc[x < 2, "a"] = 9
    picked = frame[x < 3], frame.iloc[x < 2], frame.a.groupby(x < 3).sum(), pd.cut(x, 2)
    square = pd.DataFrame(x.reshape(20, 20))
    return picked, (x + frame.a).sum(), (square - x.reshape(20, 20)).sum().sum(), np.mean(frame.a)


@case
def pandas_keeps_no_array_of_the_device():
    import pandas as pd

    frame = pd.DataFrame({"a": ramp()}, index=ramp() + 5)
    x = ramp()
    shared = pd.Series(x, copy=False)
    x[1] = 0
    return frame.loc[7.0, "a"], frame.set_axis(ramp()).index.is_unique, shared.rank()[1]


@case
def torch_shares_the_memory():
    import torch

    x = ramp()
    shared = [torch.from_numpy(x), torch.as_tensor(x), torch.asarray(obj=x)]
    copied = torch.tensor(x)
    x += 1
    return [each.sum() for each in (*shared, copied)]


@case
def threads():
    x = large(np.zeros((4, N)))

    def work(k):
        for i in range(60):
            x[k] += 1
            x[k, i] += x[k, 0]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    return x.sum(1)


shared = None


def total_of_shared(x):
    return (shared + x).sum()


@case
def processes():
    global shared
    shared = ramp() + 1
    with warnings.catch_warnings(action="ignore"), multiprocessing.get_context("fork").Pool(1) as p:
        return p.map(total_of_shared, [ramp()])


if __name__ == "__main__":
    printed = {}
    for name, function in CASES.items():
        try:
            printed[name] = [repr(function()), misplaced[:]]
        except ModuleNotFoundError as error:
            printed[name] = [None, str(error)]
        misplaced.clear()
    print(json.dumps(printed))
