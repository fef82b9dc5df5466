"""Work that is merged, reordered or repeated from a remembered plan gives NumPy's results.

The data are small whole numbers, so that sums are exact in any order.
"""

import numpy as np
import pytest
from helpers import assert_same, counting, small_bytes

import cgpuarray as cg


@pytest.fixture(autouse=True, params=[1 << 20, 1 << 9], ids=["small", "large"])
def _planned_as(request):
    with cg.fusion(True), small_bytes(request.param):
        yield


def whole(*shape):
    return np.random.default_rng(1).integers(-8, 9, shape).astype("float64")


def in_either_order(program, *hosts):
    """The first result that is read decides which others share its pass."""
    wanted = program(np, *map(np.array, hosts))
    for order in (iter, reversed):
        results = program(cg, *map(cg.asarray, hosts))
        for got, want in order(list(zip(results, wanted, strict=True))):
            assert_same(got, want)


def test_equal_values_are_computed_once():
    host = whole(20, 20)
    x = cg.asarray(host)
    with counting() as moved:
        both = x.cumsum(0) + x.cumsum(0)
        cg.evaluate(both)
    assert moved["launches"] == 2
    assert_same(both, 2 * host.cumsum(0))


def test_equal_values_have_their_own_memory():
    def program(xp, x):
        twins = [2 * x - 1 for _ in range(3)]
        sums, blanks = [x.sum(0), x.sum(0)], [xp.zeros(x.shape), xp.zeros(x.shape)]
        float((twins[0] + twins[1])[1, 1])
        twins[0][2] = 40
        twins[2] += x
        sums[1] -= 3
        blanks[0][1::2] = 7
        return twins + sums + blanks

    in_either_order(program, whole(20, 20))


def test_an_expression_is_not_reused_across_a_write():
    def program(xp, x):
        results = []
        writes = (
            lambda: x.reshape(-1).__setitem__(25, 50),
            lambda: xp.negative(x[1::2], out=x[1::2]),
            lambda: xp.add.at(x, xp.asarray([3, 3, 0]), 9),
            lambda: results[-2].fill(0),
            lambda: None,
        )
        for write in writes:
            results += [x * x + 1, abs(x).sum(1), x.min()]
            write()
        return results

    in_either_order(program, whole(20, 20))


@pytest.mark.parametrize("shape", [(35, 35), (1, 67), (2053, 19), (19, 2053)], ids=str)
def test_reductions_that_share_a_pass_keep_their_axes_and_skip_its_padding(shape):
    def program(xp, x):
        y = 20 - x  # A lane beyond the end would give 20, and no element is below 12.
        along = [y.sum(1), y.min(1), y.argmin(1), y.T.sum(1)]
        down = [y.sum(0), (-y).max(0), y.argmax(0), (y != 20).all(0)]
        return [*along, *down, y.size * y - y.sum(), y]

    in_either_order(program, whole(*shape))


@pytest.mark.parametrize("groups", [1, 4])
def test_a_gather_sees_all_of_a_scatter_or_none(groups):
    def program(xp, x, labels):
        totals = xp.zeros((groups, x.shape[1]))
        earlier = x + totals[labels]
        xp.add.at(totals, labels, x)
        return [earlier, totals[labels] - x, totals + 1]

    in_either_order(program, whole(20, 20), np.arange(20) * 3 % groups)


def test_a_check_that_is_read_through_a_join_looks_only_at_its_own_part():
    def program(xp, x, bits):
        index = bits.view("int64")  # The host knows nothing of its range.
        return [xp.concatenate([x[index - 100], x[:9]]) + 1, xp.roll(2 ** (index - 100), 3) + 1]

    in_either_order(program, whole(40), (100 + np.arange(40)).view("float64"))


def test_a_scalar_may_change_after_many_equal_turns():
    def program(xp, x):
        total, history = xp.zeros(x.shape), xp.zeros(150)
        for turn in range(150):
            bound = np.float64(5 if turn < 110 else turn % 7)
            total += xp.clip((3 if turn < 80 else turn % 4 - 2) * x, -bound, bound)
            total[-1] = max(turn - 130, 0)
            history[turn] = total.sum()
        return [total, history]

    in_either_order(program, whole(20, 20))


def test_a_later_turn_leaves_what_was_kept_of_earlier_ones():
    def program(xp, u):
        kept = []
        for turn in range(90):
            u = (5 * u + xp.roll(u, -1, 0) + 2) % 97
            sums = u.sum(0)
            float(sums[1])
            kept += {3: [u], 50: [u, sums], 51: [sums], 70: [u[2:, ::3]]}.get(turn, [])
        return [*kept, u]

    in_either_order(program, whole(20, 20))


@pytest.mark.parametrize("shape", [(96, 40), (250, 333), (48, 4096), (1024, 4101)], ids=str)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_product_and_its_transpose(shape, dtype):
    def program(xp, a, v):
        rows = (a @ v) % 5
        return [a.T @ rows, rows, (rows + 1) @ a]

    in_either_order(program, whole(*shape).astype(dtype), whole(shape[1]).astype(dtype))


@pytest.mark.parametrize("shape", [(5003, 70), (1031, 1000), (1025, 8192), (1030, 4099)], ids=str)
def test_many_rows_that_are_read_back(shape):
    x = cg.asarray(whole(*shape))
    with counting() as moved:
        centred = x - x.sum(1, keepdims=True)
        cg.evaluate(centred)
    assert moved["launches"] == 1
    assert_same(centred, whole(*shape) - whole(*shape).sum(1, keepdims=True))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dimensions", [2, 3, 4])
def test_what_the_coordinates_of_a_pair_share_is_never_stored(axis, dimensions):
    def forces(xp, points, masses):
        gaps = points[None] - points[:, None]
        pulls = masses * ((gaps**2).sum(-1) % 7)
        return (pulls[..., None] * gaps).sum(axis)

    hosts = whole(800, dimensions), whole(800)
    given = [cg.asarray(host) for host in hosts]
    with cg.profile() as spent:
        got = forces(cg, *given)
        cg.evaluate(got)
    assert spent.total.launches == 2
    assert spent.total.bytes_moved < 800 * 800
    assert_same(got, forces(np, *hosts))


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 0, 1, 2), (1, 3, 0, 2)], ids=str)
def test_sums_of_points_take_one_pass(order, keepdims):
    host = whole(70, 16, 32, 3).transpose(order)
    axes = order.index(1), order.index(2)
    x = cg.asarray(whole(70, 16, 32, 3)).transpose(order)
    with cg.profile() as spent:
        got = x.mean(axes, keepdims=keepdims)
        cg.evaluate(got)
    assert spent.total.bytes_moved < 1.1 * host.nbytes
    assert_same(got, host.mean(axes, keepdims=keepdims), strides=True)


@pytest.mark.parametrize(
    "source", [np.s_[:256], np.s_[64:320], np.s_[256:]], ids=["same", "overlapping", "apart"]
)
@pytest.mark.parametrize("read_before", [False, True])
def test_a_product_into_its_target_spares_what_else_needs_that(source, read_before):
    def program(xp, x, square):
        earlier = [x[:9] + 1] if read_before else []
        x[:256] = product = x[source] @ square
        x[0] = 1
        return [x, product, *earlier]

    in_either_order(program, whole(512, 64), whole(64, 64))
