"""A benchmark run outlives its faults, and its figures and chart say what was measured."""

import argparse
import json
from xml.etree import ElementTree

import numpy as np
import pytest

import cgpuarray as cg
from benchmarks import (
    catalog,
    chart,
    libraries,
    npbench,
    operations,
    report,
    runner,
    startup,
    transfers,
)
from benchmarks.case import Case

OURS = report.OURS


def options(**changes):
    usual = {"only": None, "json": None, "no_peers": True, "bandwidth": 1, "scale": 1e-3, "jobs": 0}
    return argparse.Namespace(**usual | changes)


def test_a_suite_that_ends_its_process_costs_no_other(tmp_path):
    # No number can be multiplied by this bandwidth, and only the first suite tries.
    suites, saved = ["bandwidth", "small-ops"], tmp_path / "saved.json"
    tables, broken = runner.measure(
        options(suite=suites, only=["formula"], bandwidth="fast", json=saved)
    )
    assert broken == ["bandwidth"]
    assert tables["small-ops"]["rows"][0]["results"][OURS]["seconds"] > 0
    assert list(json.loads(saved.read_text())) == ["small-ops"]


def test_a_row_that_raises_costs_no_other(monkeypatch):
    monkeypatch.setitem(transfers.ROWS, "upload 4 B", (4, lambda library, host: 1 / 0))
    table, rows = catalog.start(options(only=["upload 4 B", "download 4 B"]), "transfers")
    broken, sound = rows
    assert "ZeroDivisionError" in report.line(table, broken)
    assert sound["results"][OURS]["seconds"] > 0


@pytest.mark.parametrize(("skew", "key"), [(1 + 1e-6, "seconds"), (1.01, "fault")])
def test_complex_results_are_checked_to_a_tolerance(monkeypatch, skew, key):
    monkeypatch.setattr(cg, "positive", lambda a: a * skew)
    (row,) = operations.run([Case("xp.positive(a) * 1j", [(100,)])], [libraries.Ours()])
    assert key in row["results"][OURS]


@pytest.mark.parametrize("name", ["order", "linalg"])
def test_quicker_references_agree_with_their_expressions(name):
    for case in catalog.OPERATION_SUITES[name].cases:
        if case.numpy and not case.random:
            (row,) = operations.run([operations.scaled(case, 1e-3)], [libraries.Library()])
            assert "seconds" in row["results"]["NumPy"], case.label


def test_a_fresh_process_is_timed_with_empty_and_with_warm_caches():
    rows = list(startup.run(["heat2d"], "tiny", [libraries.Ours()]))
    assert [row["caches"] for row in rows] == ["empty", "warm"]
    assert all(row["results"][OURS]["seconds"] > 0 for row in rows)


def test_every_row_of_the_scaling_suite_has_two_times_and_their_ratio():
    table, rows = catalog.start(options(), "scaling")
    for row in rows:
        *_, tenth, whole, ratio = report.line(table, row).strip("| ").split(" | ")
        assert min(float(cell.replace(",", "")) for cell in (tenth, whole, ratio)) >= 0


def test_bars_are_as_long_as_the_speedups_and_a_fault_has_none():
    results = {"a": {"seconds": 1}, "b": {"seconds": 4}, "c": {"fault": "wrong"}}
    rows = [{"name": k, "results": {OURS: v, "CuPy": {"seconds": 8}}} for k, v in results.items()]
    table = {"setting": "a <card>; versions", "libraries": [OURS, "CuPy"], "rows": rows}
    svg = ElementTree.fromstring(chart.draw({"programs-large": table}))
    _, first, second = (float(bar.get("width")) for bar in svg.iterfind(".//{*}rect"))
    np.testing.assert_allclose(first / second, 4, rtol=1e-2)
    assert "large: geometric mean 4.0x" in "".join(svg.itertext())
    with pytest.raises(ValueError, match="programs-large"):
        chart.draw({})


@pytest.mark.parametrize(("step", "key"), [("1", "seconds"), ("len(np.__name__)", "fault")])
def test_a_checkout_of_npbench_is_run_and_checked(tmp_path, step, key):
    facts = {
        "relative_path": "bump",
        "module_name": "bump",
        "func_name": "kernel",
        "parameters": {"S": {"N": 5}},
        "init": {"func_name": "start", "input_args": ["N"], "output_args": ["a"]},
        "input_args": ["a", "N"],
        "array_args": ["a"],
        "output_args": ["a"],
    }
    kernel = f"\ndef kernel(a, N):\n    a += {step}\n    return N\n"
    files = {
        "bench_info/bump.json": json.dumps({"benchmark": facts}),
        "npbench/benchmarks/bump/bump.py": "from numpy import ones as start",
        "npbench/benchmarks/bump/bump_cupy.py": "import cupy as np" + kernel,
        "npbench/benchmarks/bump/bump_numpy.py": "import numpy as np" + kernel,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    (row,) = npbench.run(tmp_path, npbench.names(tmp_path), libraries.Ours(), libraries.Library())
    assert key in row["results"][OURS]
