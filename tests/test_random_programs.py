"""Random programs give the same bits fused and unfused, and NumPy's results.

CGPUARRAY_TEST_SEEDS=START:STOP runs those seeds of every family, for a long search.
"""

import os

import numpy as np
import pytest
from programs import checker
from programs.builder import Statement
from programs.statements import FAMILIES, generate

import cgpuarray as cg

DEFAULT_SEEDS = {"exact": 18, "inexact": 12, "aliasing": 80}


def seeds(family):
    chosen = os.environ.get("CGPUARRAY_TEST_SEEDS")
    return range(*map(int, chosen.split(":"))) if chosen else range(DEFAULT_SEEDS[family])


@pytest.fixture
def _costs(seed):
    """With an odd seed, fusion treats every array as large, which brings in other rules."""
    usual = cg._core._set_small_bytes(0)
    if seed % 2 == 0:
        cg._core._set_small_bytes(usual)
    else:
        print("This program ran after cgpuarray._core._set_small_bytes(0).")
    yield
    cg._core._set_small_bytes(usual)


@pytest.mark.usefixtures("_costs")
@pytest.mark.parametrize(
    ("family", "seed"), [(family, seed) for family in FAMILIES for seed in seeds(family)]
)
def test_random_program(family, seed):
    statements = generate(family, seed)
    if failure := checker.check(statements):
        statements, failure = checker.shrink(statements, failure)
        report = f"{failure.kind}:\n{failure.detail}\n\n{checker.script(statements)}"
        pytest.fail(report, pytrace=False)


def test_a_seed_always_gives_the_same_program():
    assert checker.script(generate("exact", 3)) == checker.script(generate("exact", 3))


def test_a_wrong_result_is_caught_and_shrunk_to_a_script(monkeypatch, capsys):
    monkeypatch.setattr(cg, "roll", lambda a, shift: a)
    lines = ["a = xp.asarray([1, 2, 3])", "b = a[1:]", "c = xp.roll(a, 1)", "show(b)", "show(c)"]
    statements = [Statement(line) for line in lines]

    statements, failure = checker.shrink(statements, checker.check(statements))

    assert failure.kind == "the unfused run differs from NumPy"
    assert [statement.source for statement in statements] == lines[::2]
    exec(checker.script(statements), {})
    assert capsys.readouterr().out == f"{np.array([1, 2, 3])}\n"


def test_the_two_runs_really_differ_in_fusion():
    lines = ["a = xp.asarray([1, 2, 3])", "b = a * 2 + 1", "show(b)"]
    before = cg.stats()["launches"]
    assert checker.check([Statement(line) for line in lines]) is None
    assert cg.stats()["launches"] - before == 2 + 1
