"""`python -m cgpuarray`, `python -m benchmarks` and the examples, run as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import run_python

import cgpuarray as cg
from benchmarks import libraries, operations, report, transfers
from benchmarks.case import Case
from cgpuarray._tools import demo

ROOT = Path(__file__).parents[2]


def python(*arguments, status=0):
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def example(name, module="cgpuarray"):
    source = (ROOT / "examples" / name).read_text()
    return python("-c", source.replace("import cgpuarray", f"import {module}"))


def test_demo_names_the_device_and_checks_every_program():
    output = python("-m", "cgpuarray", "demo")
    assert f"Device: {cg._core._device_label()}" in output
    assert output.count("  ok\n") == len(demo._PROGRAMS)


def test_demo_needs_no_gpu_and_gives_no_warning():
    script = """
        from cgpuarray._tools import demo
        demo._PROGRAMS.clear()
        demo.main()
    """
    done = run_python(script, CGPUARRAY_DEVICE=None, CUDA_VISIBLE_DEVICES="")
    assert "No GPU was found" in done.stdout
    assert done.stderr == ""


def test_demo_fails_on_a_wrong_result(monkeypatch, capsys):
    programs = {"skewed": (lambda xp, noise: noise[0] + (xp is cg) * 0.01, "float32")}
    monkeypatch.setattr(demo, "_PROGRAMS", programs)
    monkeypatch.setattr(demo, "_cupy", lambda: None)
    assert demo.main() == 1
    assert "differ from NumPy: skewed" in capsys.readouterr().err


def test_doctor_shows_the_cache():
    assert cg._core._cache_dir() in python("-m", "cgpuarray", "doctor")


@pytest.mark.parametrize("arguments", [[], ["surgeon"]])
def test_a_bad_command_lists_the_good_ones(arguments):
    assert "{run,demo,doctor}" in python("-m", "cgpuarray", *arguments, status=2)


def test_life_example_prints_what_numpy_does():
    board = example("life.py")
    assert board == example("life.py", "numpy")
    assert board.count("#") == 5


def test_out_of_core_example_stays_under_its_limit():
    output = python("examples/out_of_core.py", "4")
    assert "4 MiB file, 0.5 MiB of device memory" in output
    assert output.count("largest residual 0.0000\n") == 2


def test_network_benchmarks_run():
    only = ["--only", "layer_norm_grad float32", "--no-peers", "--scale", "0.001"]
    assert "| `layer_norm_grad` | float32 |" in python("-m", "benchmarks", "--suite", "rows", *only)


def test_transfer_benchmarks_check_their_results():
    output = python("-m", "benchmarks", "--suite", "transfers", "--no-peers", "--scale", "0.001")
    assert all(f"`{name}`" in output for name in transfers.ROWS)


def test_fusion_example_needs_one_launch():
    unfused, fused = example("fusion.py").splitlines()
    assert "launches 9," in unfused
    assert "launches 1," in fused
    assert unfused.split("mean")[1] == fused.split("mean")[1]


def test_benchmarks_write_the_same_tables_from_a_run_and_from_its_file(tmp_path):
    page, saved = tmp_path / "page.md", tmp_path / "saved.json"
    empty = f"above\n{report.BEGIN}\nstale\n{report.END}\nbelow\n"
    page.write_text(empty)
    rows = ["--only", "heat2d", "formula", "argmax(1)", "float(", "--scale", "0.001", "--no-peers"]
    python("-m", "benchmarks", *rows, "--json", saved, "--write", page)

    written = page.read_text()
    assert written.startswith("above\n")
    assert written.endswith("\nbelow\n")
    assert "stale" not in written
    assert "| `heat2d` |" in written
    assert (
        json.loads(saved.read_text())["bandwidth"]["rows"][0]["results"]["cgpuarray"]["launches"]
        == 1
    )

    page.write_text(empty)
    python("-m", "benchmarks", "--from", saved, "--write", page)
    assert page.read_text() == written


def test_benchmarks_leave_a_page_without_markers_alone(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("prose\n")
    assert report.BEGIN in python("-m", "benchmarks", "--write", page, status=2)
    assert page.read_text() == "prose\n"


@pytest.mark.parametrize("length", [10, 100_000])
def test_benchmarks_report_one_wrong_element_and_no_time(monkeypatch, length):
    flaw = np.zeros(length, "float32")
    flaw[-1] = 0.01
    monkeypatch.setattr(cg, "positive", lambda a: a + cg.asarray(flaw))
    (row,) = operations.run([Case("xp.positive(a)", [(length,)])], [libraries.Ours()])
    assert row["results"] == {"cgpuarray": {"fault": "wrong values"}}
