"""Small results under the runner, which wait for the device only once a program could tell."""

import json
import runpy
import sys
import textwrap
from pathlib import Path

import pytest
from commands import RUN, output, python

PROGRAM = Path(__file__).parents[1] / "data" / "small_results.py"
STATEMENTS = runpy.run_path(str(PROGRAM))["STATEMENTS"]
ROOT = Path(__file__).parents[2]
IS_WATCHED = sys.version_info < (3, 16)


def printed_by(source, *options):
    return output(*RUN, *options, "-c", textwrap.dedent(source), path=[ROOT]).splitlines()


@pytest.fixture(scope="module")
def printed():
    return json.loads(output(PROGRAM)), json.loads(output(*RUN, "--min-size", 2000, PROGRAM))


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_statement_gives_the_same(printed, statement):
    want, got = (each[statement] for each in printed)
    assert got == want


def test_those_statements_do_meet_promises():
    source = f"""
        import runpy, cgpuarray as cg
        names = runpy.run_path({str(PROGRAM)!r})
        exec(names["PRELUDE"], names)
        for turn in range(3):
            with cg.profile() as cost:
                names["case"](turn)
        print(cost.total.downloads)
    """
    assert (printed_by(source, "--min-size", 2000) == ["0"]) == IS_WATCHED


WORKLOADS = {
    "black_scholes": 5000,
    "haversine": 5000,
    "kmeans": 400,
    "logistic_adam": 400,
    "nbody": 1000,
}


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_loop_of_small_results_costs_what_it_does_with_the_import(name):
    source = f"""
        import cgpuarray as cg, numpy as np
        from benchmarks.programs import PROGRAMS
        make, program = PROGRAMS[{name!r}]
        *inputs, steps = make("small")
        for xp in (cg, np):
            for _ in range(3):
                given = [xp.array(x) if isinstance(x, np.ndarray) else x for x in inputs]
                cg.synchronize()
                with cg.profile() as cost:
                    results = program(xp, *given, {3000 if name == "haversine" else 12})
                    cg.synchronize()
            print(cost.total.launches, cost.total.bytes_moved, cost.total.downloads)
    """
    lines = printed_by(source, "--min-size", WORKLOADS[name])
    (launches, moved, _), (got_launches, got_moved, downloads) = (
        map(int, x.split()) for x in lines
    )
    assert (downloads <= 3) == IS_WATCHED
    if IS_WATCHED:
        assert got_launches <= launches + 1
        assert got_moved <= 1.05 * moved


LOOP = """
    import signal, sys, threading, cgpuarray as cg, numpy as np
    def totals(x):
        out = np.zeros(10)
        for k in range(10):
            out[k] = (x + k).sum()
        return out
    x = np.ones(40_000)
    {setup}
    for _ in range(2):
        with cg.profile() as cost:
            out = totals(x)
    print(cost.total.downloads, out[-1])
"""


@pytest.mark.parametrize(
    "setup",
    [
        "threading.Thread(target=threading.Event().wait, daemon=True).start()",
        "signal.signal(signal.SIGTERM, lambda *args: None)",
        "sys.addaudithook(lambda *args: None)",
        "sys.settrace(lambda *args: None)",
        "sys.setprofile(lambda *args: None)",
        "import cProfile; cProfile.Profile().enable()",
    ],
)
def test_each_result_waits_if_other_code_could_look_at_any_time(setup):
    assert printed_by(LOOP.format(setup=setup)) == ["10 400000.0"]


def test_otherwise_they_come_together():
    assert printed_by(LOOP.format(setup="")) == [f"{1 if IS_WATCHED else 10} 400000.0"]


def test_a_function_with_wide_instructions_holds_numpys_own_scalars():
    source = f"""
        import numpy as np
        def totals(x):
            {" = ".join(f"v{i}" for i in range(300))} = None
            out = []
            for k in range(4):
                s = (x + k).sum()
                t = s + k
                out.append((s, t))
            return out
        for _ in range(3):
            print(*map(repr, totals(np.ones(40_000))))
    """
    assert printed_by(source) == output("-c", textwrap.dedent(source)).splitlines()


def test_a_watch_works_between_debuggers_and_leaves_no_monitor():
    source = (
        LOOP.format(setup="")
        + """
    def debug(frame, *args):
        frame.f_trace_opcodes = True
        return debug
    for _ in range(3):
        sys.settrace(debug)
        totals(x)
        sys.settrace(None)
        with cg.profile() as cost:
            out = totals(x)
        print(cost.total.downloads, out[-1])
    for _ in range(1000):
        debug(sys._getframe())
    print(sys.version_info >= (3, 12) and any(map(sys.monitoring.get_tool, range(6))))
    """
    )
    assert printed_by(source) == [f"{1 if IS_WATCHED else 10} 400000.0"] * 4 + ["False"]


def test_a_table_is_uploaded_once_and_never_downloaded():
    source = """
        import cgpuarray as cg, numpy as np
        def power(x, table):
            for _ in range(10):
                x = x * table
                top = x.max()
            del top
        x, table = np.ones((20, 2000)), np.ones(2000)
        for _ in range(3):
            with cg.profile() as cost:
                power(x, table)
        print(cost.total.uploads <= 2, cost.total.downloads == 0)
    """
    assert printed_by(source) == [f"{IS_WATCHED} {IS_WATCHED}"]


def test_the_rows_of_a_table_are_uploaded_together_and_again_only_if_they_change():
    source = """
        import cgpuarray as cg, numpy as np
        x, table = np.zeros((500, 100)), np.arange(400.0).reshape(4, 100)
        for change in (0, 0, 1):
            table[2, 7] += change
            with cg.profile() as cost:
                for row in table:
                    x = x + row
            print(cost.total.uploads)
        table = table.view(np.int64)
        print(x[9, 7], (x * 0 + table[0])[9, 1] == table[0, 1], (x * 0 + table[0, 1:2])[0, 0] > 1)
    """
    assert printed_by(source) == ["1", "0", "1", "1885.0 True True"]


def test_a_temporary_is_uploaded_once_and_a_write_to_its_equal_is_its_own():
    source = """
        import cgpuarray as cg, numpy as np
        def shift(x, ramp):
            for _ in range(5):
                x = x + 2 * ramp
                top = x.max()
            double = 2 * ramp
            double += top
            return (x + 2 * ramp)[0, 1], double[1]
        for turn in range(3):
            ramp = np.arange(2000.0) + turn
            with cg.profile() as cost:
                results = shift(np.zeros((20, 2000)), ramp)
        print(cost.total.uploads, *results)
    """
    assert printed_by(source) == ["1 36.0 20016.0"]


def test_a_long_stretch_of_small_work_goes_back_to_the_host():
    source = """
        import cgpuarray as cg, numpy as np
        x = np.ones((20_000, 2))
        x.sum()
        with cg.profile() as cost:
            v = x.sum(axis=0)
            for _ in range(5000):
                v = v[::-1] + 1
        print(cost.total.launches < 70, v)
    """
    assert printed_by(source) == ["True [25000. 25000.]"]


FAILING = """
    import atexit, contextlib, numpy as np
    from cgpuarray import _core
    def totals(persists=None):
        global a, b
        if persists is not None:
            _core._arm_failure("launch", 0, persists)
        y = x + 1
        a, b = x.sum(axis=0), y.max()
        str(a)
    _core._watch()
    x = np.ones((20_000, 2))
    totals(), totals()
"""
HANDLERS = [
    "try: totals(True)\nexcept: print(a, b)",
    "try: totals(True)\nfinally: print(a, b)",
    "with contextlib.suppress(BaseException): totals(True)\nprint(a, b)",
    "print(swallow(totals, True), a, b)",
    "atexit.register(lambda: print(a, b))\ntotals(True)",
    "class Late:\n    def __del__(self): print(a, b)\nlate = Late()\ntotals(True)",
]


def test_a_passing_failure_of_the_device_is_repaired():
    source = textwrap.dedent(FAILING) + "totals(False); print(a, b)"
    assert printed_by(source) == ["[20000. 20000.] 2.0"]


@pytest.mark.parametrize("handler", HANDLERS)
def test_no_code_of_the_program_sees_a_lost_result(handler):
    library = "def swallow(f, x):\n    try: f(x)\n    except: pass"
    source = f"{textwrap.dedent(FAILING)}exec({library!r}, names := {{}})\n"
    done = python(*RUN, "-c", f"{source}swallow = names['swallow']\n{handler}")
    assert "nan" not in done.stdout
    if IS_WATCHED:
        assert (done.returncode, done.stdout) == (1, "")
        assert "RuntimeError" in done.stderr and "the program cannot go on" in done.stderr


@pytest.mark.parametrize("reader", ["float(last[0])", "np.sort(x + 1)", "np.nonzero(x + 1)"])
def test_a_full_device_runs_no_finalizer_that_sees_a_promise(reader):
    source = f"""
        import gc, weakref, cgpuarray as cg, numpy as np
        x, last, seen = np.ones(1_000_000), [1e6], []
        def look(*args):
            seen.append(float(last[0]))
        class Plain:
            pass
        class Finalized:
            __del__ = look
        def litter():
            cycles = [Plain(), Plain(), Finalized()]
            for each in cycles:
                each.itself = each
            cycles[0].array = cg.evaluate(held := cg.ones(1 << 24)) or held
            return weakref.ref(cycles[1], look)
        def work():
            y = x + 1
            last[0] = x.sum()
            y = x * last[0]
            last[0] = y.mean()
            {reader}
            return y
        gc.disable()
        for _ in range(3):
            work()
        pool = cg.get_default_memory_pool()
        reference = litter()
        cg.synchronize()
        pool.free_all_blocks()
        pool.set_limit(pool.used_bytes())
        gc.callbacks.append(look)
        y = work()
        print(float(y[0]), pool.used_bytes() < 1 << 26)
        gc.collect()
        print(set(seen), len(seen) >= 4)
    """
    assert printed_by(source) == ["1000000.0 True", "{1000000.0} True"]


def test_the_collector_runs_nothing_that_sees_a_promise():
    source = """
        import gc, numpy as np
        x, last, seen = np.ones(40_000), [40_000], set()
        def work():
            for _ in range(3):
                last[0] = x.sum()
                y = x + last[0]
            np.stack([x, x]).mean(), np.linalg.norm(x), np.diff(x)
        gc.callbacks.append(lambda *args: seen.add(float(last[0])))
        for threshold in range(1, 40):
            gc.collect(0)
            gc.set_threshold(threshold)
            work()
        print(seen, gc.isenabled())
        gc.disable()
        work()
        print(gc.isenabled())
    """
    assert printed_by(source) == ["{40000.0} True", "False"]


def test_the_callback_of_a_weak_reference_sees_no_promise():
    source = """
        import weakref, numpy as np
        def work(x):
            total = np.zeros(2)
            reference = weakref.ref(total, lambda _: print(s))
            x.sum()
            s = x.sum()
            total += s
            y = x + 1
            del total
            y = x + s
        for _ in range(3):
            work(np.ones(40_000))
    """
    assert printed_by(source) == ["40000.0"] * 3


def test_a_handler_of_warnings_sees_no_promise_and_loses_no_write():
    source = """
        import warnings, numpy as np
        warnings.showwarning = lambda *args: print(last)
        def work(x, z):
            global last
            for k in range(4):
                last, v = (x + k).sum(), x.sum(axis=0)
                y = x + last
                np.sum(z if k == 3 else x * 2, 0, float, v)
            print(v)
        x = np.ones((20_000, 2))
        for z in (x, x, x + 2 + 1j):
            work(x, z)
    """
    assert printed_by(source) == output("-c", textwrap.dedent(source)).splitlines()


def test_ctrl_c_loses_no_result():
    source = """
        import signal, numpy as np
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        x, counts = np.ones((100_000, 2)), np.zeros(2)
        str(counts)  # NumPy turns an interrupt of its first into a RuntimeError.
        def count():
            global counts
            for _ in range(3):
                counts += (x + 1).max(axis=0)
            str(counts)
        for turn in range(40):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.003 * (turn + 1))
                while True:
                    count()
            except KeyboardInterrupt:
                pass
        print(counts[0] > 0, counts % 2)
    """
    assert printed_by(source) == ["True [0. 0.]"]


def test_ctrl_c_in_a_question_to_the_package_is_not_lost():
    source = """
        import signal, warnings, numpy as np
        from cgpuarray import _core
        from cgpuarray._tools.runner import listening
        signal.signal(signal.SIGINT, signal.default_int_handler)
        asked = []
        def listens():
            asked.append(True)
            if len(asked) == 1:
                raise KeyboardInterrupt
            return False
        try:
            _core._watch_errors(listens, listening.variable_of_numpy(), vars(warnings))
            warnings.simplefilter("ignore", BytesWarning)
            for _ in range(3):
                np.ones(100_000)
        except KeyboardInterrupt:
            print("interrupted")
        np.ones(100_000)
        print(len(asked))
    """
    assert printed_by(source) == ["interrupted", "2"]


def test_a_loops_test_fetches_only_what_it_reads():
    source = """
        import cgpuarray as cg, numpy as np
        def descend(x):
            for _ in range(10):
                step = x.sum() / (x * x).sum()
                x = x - 0.1 * step * x
                if float(x.max()) < 0:
                    break
        for _ in range(2):
            with cg.profile() as cost:
                descend(np.ones(40_000))
        print(cost.total.downloads)
    """
    assert printed_by(source) == ["10" if IS_WATCHED else "30"]
