"""What fusion launches, compiles and allocates, and that deferring never shows in a result."""

import threading

import numpy as np
import pytest
from helpers import assert_same, compare, counting, run_python, sample

import cgpuarray as cg

MIB = 1 << 20
LARGE = MIB  # Elements: four times the size below which named values are always stored.


@pytest.fixture(autouse=True)
def _fused():
    with cg.fusion(True):
        yield


def formula(xp, a, b):
    return (a * b + 0.5) * (a - b) + xp.sqrt(xp.abs(a)) * 0.25 - b * 2


def in_use():
    return cg.stats()["bytes_in_use"]


def test_recording_launches_and_allocates_nothing():
    a = cg.asarray(sample((40, 50)))
    with counting() as moved:
        result = formula(cg, a, a[0]).astype("float64").T[::2]
        assert (result.shape, result.strides) == ((25, 40), (16, 400))
    assert (moved["launches"], moved["bytes_in_use"]) == (0, 0)


def test_a_formula_is_one_launch_and_one_buffer():
    host = sample(LARGE), sample(LARGE, seed=1)
    a, b = map(cg.asarray, host)
    with counting() as moved:
        result = formula(cg, a, b)
        cg.evaluate(result)
    assert (moved["launches"], moved["bytes_in_use"]) == (1, result.nbytes)
    assert_same(result, formula(np, *host))


def test_without_fusion_each_operation_is_a_launch():
    a, b = cg.asarray(sample(100)), cg.asarray(sample(100, seed=1))
    with counting() as moved, cg.fusion(False):
        formula(cg, a, b)
    assert moved["launches"] == 10


def test_the_environment_turns_fusion_off():
    source = "import cgpuarray as cg; cg.asarray([1.0]) * 2 + 1; print(cg.stats()['launches'])"
    assert run_python(source, CGPUARRAY_FUSION="0").stdout.split() == ["2"]
    assert run_python(source, CGPUARRAY_FUSION=None).stdout.split() == ["0"]


def test_synchronize_evaluates_what_is_still_referenced():
    a = cg.asarray(sample(LARGE))
    with counting() as moved:
        first = a * 2
        second = first + 1
        a - 1  # noqa: B018
        cg.synchronize()
    assert (moved["launches"], moved["bytes_in_use"]) == (1, first.nbytes + second.nbytes)


@pytest.mark.parametrize("size", [1000, LARGE])
def test_a_reduction_never_stores_its_temporary_operand(size):
    a = cg.asarray(sample((4, size // 4)))
    with counting() as moved:
        result = cg.exp(a * a[0]).sum(1)
        cg.evaluate(result)
    assert moved["launches"] == 1
    assert moved["bytes_in_use"] < 1024


@pytest.mark.parametrize("function", ["abs", "exp"])
def test_all_pairs_allocate_no_square(function):
    done = run_python(f"""
        import numpy as np, cgpuarray as cg
        host = np.linspace(0, 1, 2000)
        x = cg.asarray(host)
        got = cg.asnumpy(cg.{function}(x[:, None] - x).sum(1))
        np.testing.assert_allclose(got, np.{function}(host[:, None] - host).sum(1))
        print(cg.stats()["bytes_peak"])
    """)
    assert int(done.stdout) < MIB


def test_a_costly_named_operand_is_stored_on_the_way():
    x = cg.asarray(sample(1000, "float64"))
    far = cg.exp(cg.sin(x[:, None] - x))
    with counting() as moved:
        cg.evaluate(far.argmin(1))
        cg.evaluate(far)
    assert moved["launches"] == 1


def test_a_costly_operand_is_evaluated_before_a_wide_broadcast():
    x = cg.asarray(sample(2000, "float64"))
    with counting() as moved:
        cg.evaluate((cg.exp(x)[:, None] * x).max(1))
    assert moved["launches"] == 2


def test_a_chain_before_a_wide_broadcast_takes_one_launch():
    host = sample(2000, "float64")
    x = cg.asarray(host)
    with counting() as moved:
        got = ((1 / cg.sqrt(cg.exp(x) + 1))[:, None] * x).max(1)
        cg.evaluate(got)
    assert moved["launches"] == 2
    assert_same(got, host.max() / np.sqrt(np.exp(host) + 1), rtol=1e-12)


@pytest.mark.parametrize(
    "view",
    [
        lambda y: y.T,
        lambda y: y[::-1, 1::2],
        lambda y: y[2],
        lambda y: y.reshape(2, 3, 8),
        lambda y: y[:, None, :] + y[:, :, None],
    ],
)
def test_views_of_pending_values_are_pushed_down(view):
    host = sample((8, 10))
    a = cg.asarray(host)
    with counting() as moved:
        result = view(a[1:-1, 1:-1] * 2) + 1
        cg.evaluate(result)
    assert moved["launches"] == 1
    assert_same(result, view(host[1:-1, 1:-1] * 2) + 1)


@pytest.mark.parametrize(
    "view",
    [
        lambda y: y.ravel(),
        lambda y: y.reshape(8, 6),
        lambda y: y.ravel()[7::7],
        lambda y: y.view("uint8"),
        lambda y: y.ravel().view("uint8")[1:-3].view("int32"),
    ],
)
def test_views_that_cannot_be_pushed_down_are_right(view):
    compare(lambda xp, a: view(a[1:-1, 1:-1] * 2) + 1, sample((8, 10), "int32"))


def test_a_stencil_step_swaps_buffers():
    def step(u):
        across = u[1:-1, 2:] + u[1:-1, :-2]
        u[1:-1, 1:-1] = (across + u[2:, 1:-1] + u[:-2, 1:-1]) / 4
        return across

    host = sample((700, 700))
    u = cg.asarray(host)
    row = u[3]
    with counting() as moved:
        across = step(u)
        cg.synchronize()
    assert moved["launches"] <= 2
    assert moved["bytes_in_use"] <= across.nbytes + 2**20
    assert_same((across, u, row), (step(host), host, host[3]))


@pytest.mark.parametrize(
    "region",
    [np.s_[1:], np.s_[:, 1:-1], np.s_[1:, :-1, 1:], np.s_[..., ::2], np.s_[::-1, -2::-1]],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_a_swap_keeps_what_lies_around_the_region(region, dtype):
    def scenario(xp, a):
        before = a + 1
        a[region] = 7
        return a, before

    compare(scenario, sample((9, 10, 11), dtype))


@pytest.mark.parametrize(
    "statement",
    ["a[1:] += b[1:]", "a[:, 0] = a[:, 1]", "a[2] = a[1] * 2 + a[3]", "a[2, 2] += 1", "a *= a"],
)
def test_a_write_is_one_launch(statement):
    host = {"a": sample((20, 20)), "b": sample((20, 20), seed=1)}
    device = {name: cg.asarray(value) for name, value in host.items()}
    with counting() as moved:
        exec(statement, {}, device)
        cg.synchronize()
    exec(statement, {}, host)
    assert moved["launches"] == 1
    assert_same(device["a"], host["a"])


def test_a_snapshot_does_not_double_the_memory_of_a_write():
    a = cg.asarray(np.ones(LARGE, "float32"))
    with counting() as moved:
        first = a[0]
        a += 1
    assert moved["bytes_in_use"] < 1024
    assert (float(first), float(a[0])) == (1, 2)


@pytest.mark.parametrize("window", [np.s_[:4096], np.s_[1:3003], np.s_[::3]], ids=str)
def test_a_reduction_that_loops_over_its_lanes_gives_the_same_bits(window):
    def program():
        x = y = cg.asarray(sample(5000, "float32"))[window]
        for _ in range(12):
            y = cg.exp(-y * y) + x / (y * y + 2)
        return y, y.sum(), y.argmax()

    with cg.fusion(False):
        want = [cg.asnumpy(result) for result in program()]
    got = program()
    assert "#define CG_ROLLED 1" in "".join(cg.explain(got[1]).sources)
    for index in (1, 2, 0):
        np.testing.assert_array_equal(cg.asnumpy(got[index]), want[index], strict=True)


def test_changing_scalars_and_sizes_compile_nothing():
    x = cg.asarray(sample(200_000))

    def turn(k, size):
        y = x[k : k + size] * (k + 0.5) + k
        y[1:] -= 1 / (k + 1)
        return float(y.sum()) + float(y.var())

    for k in range(3):
        turn(k, 50 + k)
    with counting() as moved:
        for k, size in enumerate([5, 64, 1001, 4096, 30_001, 150_000]):
            turn(k + 3, size)
    assert moved["compiles"] == 0


@pytest.mark.parametrize("shape", [(12, 40), (2, 9000), (3000, 12)])
@pytest.mark.parametrize(
    "columns", [np.s_[4:], np.s_[4:-1], np.s_[1:-3]], ids=["whole", "ragged", "unaligned"]
)
@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_reduction_is_right_with_only_the_paths_that_its_shape_takes(shape, columns, axis):
    host = np.random.default_rng(0).integers(-3, 4, (2, *shape)).astype("float32")

    def scenario(xp):
        a, b = xp.asarray(host)[..., columns]
        kept = (a * b + 1) * (a - b) - b * 2
        return kept.sum(axis), kept, kept - kept.max(axis, keepdims=True)

    for got, want in zip(scenario(cg), scenario(np), strict=True):
        np.testing.assert_array_equal(cg.asnumpy(got), want, strict=True)


@pytest.mark.parametrize("size", [100, LARGE])
def test_state_carried_round_a_loop_settles_on_a_few_kernels(size):
    x = y = cg.asarray(sample(size))
    time = cg.asarray(np.float32(0))
    totals = []
    for turn in range(30):
        if turn == 8:
            before = cg.stats()["compiles"]
        time = time + 0.5
        x = x * 0.99 + y * time
        totals.append(float(x.max()))
    assert cg.stats()["compiles"] == before
    assert totals[-1] > totals[0]


def test_a_long_loop_leaves_memory_flat():
    done = run_python("""
        import resource, numpy as np, cgpuarray as cg
        x = y = cg.asarray(np.ones(100))
        for turn in range(100_000):
            x = x * 0.99 + y
            if turn in (5_000, 99_999):
                host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
                print(host, cg.stats()["bytes_peak"], cg.stats()["compiles"])
        np.testing.assert_allclose(cg.asnumpy(x), 100)
    """)
    early, late = ([int(word) for word in line.split()] for line in done.stdout.splitlines())
    assert late[0] - early[0] < 1024  # KiB
    assert late[1:] == early[1:]


def test_the_host_memory_of_deleted_arrays_serves_for_other_things():
    done = run_python("""
        import resource, numpy as np, cgpuarray as cg
        def resident():  # In KiB.
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * resource.getpagesize() // 1024
        x = cg.asarray(np.ones(100))
        cg.asnumpy(x + 1)
        start = resident()
        pending = [x + k for k in range(100_000)]
        taken = resident() - start
        del pending
        others = [b"x" * (1000 + k % 2) for k in range(taken)]
        print(taken, resident() - start)
    """)
    taken, in_all = map(int, done.stdout.split())
    assert in_all < 1.3 * taken


def test_small_results_do_not_keep_large_inputs_alive():
    cg.synchronize()
    start, host = in_use(), np.ones(4 * MIB, "float32")
    firsts = [cg.asarray(host)[:3] * k for k in range(20)]
    assert in_use() - start < 100 * MIB
    assert_same(cg.stack(firsts), np.arange(20, dtype="float32")[:, None] * host[:3])


def test_many_operands_and_deep_sharing():
    def scenario(xp, a):
        total, twin = a[0] * 0, a[0]
        for row in a:
            total = row + total
        for _ in range(60):
            twin = twin * twin + twin
        return total, twin

    compare(scenario, sample((100, 7), "int32"))


def test_an_unused_result_still_raises_at_the_next_wait():
    cg.synchronize()
    cg.power(cg.asarray([2, 3]), cg.asarray([1, -1]))
    with pytest.raises(ValueError, match="negative integer powers"):
        cg.synchronize()
    cg.synchronize()


def test_threads_update_their_own_parts_of_one_array():
    shared = cg.zeros((4, 100), "int64")
    seen = []

    def work(k):
        for _ in range(50):
            before = shared[k] * 1
            shared[k] += (k + 1) * cg.ones(100, ["int8", "int16", "int32", "uint8"][k])
            seen.append(int((shared[k] - before).sum()) == 100 * (k + 1))

    threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(seen) == 200
    assert all(seen)
    assert_same(shared, np.arange(1, 5)[:, None] * np.full(100, 50))


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("dtype", ["int8", "float64"])
def test_small_pieces_are_joined_by_one_launch(axis, dtype):
    host = [sample(np.insert([4, 6], axis, k % 5 + 1), dtype, k) for k in range(20)]
    pieces = [cg.asarray(piece) for piece in host]
    with counting() as moved:
        joined = cg.concatenate(pieces, axis)
    assert moved["launches"] == 1
    assert_same(joined, np.concatenate(host, axis))
    assert_same(cg.concatenate(pieces * 4, axis), np.concatenate(host * 4, axis))


def test_a_matrix_times_a_pending_vector_is_one_launch():
    host = sample((30, 17), "int8").astype("float32")
    a = cg.asarray(host)
    with counting() as moved:
        product = a.T @ (a[:, 0] - 1)
        cg.evaluate(product)
    assert moved["launches"] == 1
    assert_same(product, host.T @ (host[:, 0] - 1))


def test_a_rebound_array_is_updated_in_its_own_memory():
    done = run_python("""
        import numpy as np, cgpuarray as cg
        x = cg.asarray(np.ones(1 << 20))
        for _ in range(3):
            x = x * 2 + 1
            cg.evaluate(x)
        assert float(x.min()) == float(x.max()) == 15
        print(cg.stats()["bytes_peak"] / x.nbytes)
    """)
    assert float(done.stdout) < 1.1


@pytest.mark.parametrize(
    "step",
    [
        lambda x: (x + 1, x * 2),
        lambda x: (x + x[::-1],),
        lambda x: (x[::-1] + 1,),
        lambda x: ((x + 1).T + x,),
        lambda x: (x - x[0],),
        lambda x: (x.astype("int16").sum(0), x + 1),
        lambda x: (y := x * x // 7, y.sum(1), y.max(0))[::-1],
    ],
)
def test_memory_that_is_still_read_is_not_recycled(step):
    host = sample((600, 600), "int32")
    assert_same(step(cg.asarray(host)), step(host))


def test_a_thread_writes_beside_the_operand_of_a_scatter_that_is_compiling(tmp_path):
    source = """
        import threading, numpy as np, cgpuarray as cg
        rows, done = cg.asarray(np.ones((2, 50))), threading.Event()
        rows[1, :3] = 2

        def write():
            while not done.wait(0.001):
                rows[1, :3] = 2

        writer = threading.Thread(target=write, daemon=True)
        writer.start()
        totals = cg.asarray(np.zeros(50))
        cg.add.at(totals, np.arange(50), rows[0])
        done.set()
        writer.join()
        print(float(totals.sum()))
    """
    done = run_python(source, CGPUARRAY_CACHE_DIR=tmp_path)
    assert (done.stdout.split(), done.stderr) == (["50.0"], "")
