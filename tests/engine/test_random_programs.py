"""Random programs give the same bits fused and unfused, and NumPy's results.

`python -m tests.programs` is the long search, and `python -m tests.mutants` shows what it can find.
"""

import itertools
import subprocess

import numpy as np
import pytest
from helpers import run_python
from mutants.rules import DIRECT, FENCED, GPU_ONLY, INDEXING, RULES, THREADS
from mutants.scratch import ROOT, VARIANTS
from programs import checker
from programs.builder import Statement
from programs.search import Worker
from programs.statements import FAMILIES, generate

import cgpuarray as cg

SEEDS = {"exact": 8, "inexact": 6, "aliasing": 12, "calls": 6, "loops": 6}
SEEDS |= {"streams": 25, "vectors": 100, "boxes": 12, "passes": 12, "steady": 5, "stencils": 5}
SEEDS |= {"spectra": 12}


def sources(statements):
    return [statement.source for statement in statements]


@pytest.mark.parametrize(
    ("family", "seed"), [(family, seed) for family in FAMILIES for seed in range(SEEDS[family])]
)
def test_random_program(family, seed):
    statements = generate(family, seed)
    if failure := checker.check(statements):
        statements, failure = checker.shrink(statements, failure)
        pytest.fail(checker.report(sources(statements), failure), pytrace=False)


def test_a_seed_always_gives_the_same_program():
    assert sources(generate("exact", 3)) == sources(generate("exact", 3))


def test_a_wrong_result_is_caught_and_shrunk_to_a_script(monkeypatch, capsys):
    monkeypatch.setattr(cg, "roll", lambda a, shift: a)
    lines = ["a = xp.asarray([1, 2, 3])", "b = a[1:]", "c = xp.roll(a, 1)", "show(b)", "show(c)"]
    statements = [Statement(line) for line in lines]

    statements, failure = checker.shrink(statements, checker.check(statements))

    assert failure.kind == "the unfused run differs from NumPy"
    assert sources(statements) == lines[::2]
    exec(checker.script(sources(statements)), {})
    assert capsys.readouterr().out == f"{np.array([1, 2, 3])}\n"


def test_the_two_runs_really_differ_in_fusion():
    lines = ["a = xp.asarray([1, 2, 3])", "b = a * 2 + 1", "show(b)"]
    before = cg.stats()["launches"]
    assert checker.check([Statement(line) for line in lines]) is None
    assert cg.stats()["launches"] - before == 2 + 1


def test_the_long_search_counts_its_programs():
    done = run_python(f"""
        import runpy, sys
        sys.path.insert(0, {str(ROOT / "tests")!r})
        sys.argv[1:] = "--programs 3 --processes 1 --families vectors".split()
        runpy.run_module("programs", run_name="__main__")
    """)
    assert done.stdout == "3 programs (3 vectors); 0 failed\n"


def test_the_long_search_outlives_a_process_that_dies():
    worker = Worker(patience=120)
    try:
        assert worker.check("vectors", 0) is None
        worker.process.kill()
        assert worker.check("vectors", 0).detail == "code -9"
        assert worker.check("vectors", 0) is None
    finally:
        worker.stop()


def test_every_mutation_still_applies():
    for edit in [*(rule.edit for rule in RULES), *itertools.chain(*VARIANTS.values())]:
        source = (ROOT / "csrc" / edit.file).read_text()
        assert edit.applied_to(source) != source
    assert {rule.judge for rule in RULES} <= {
        *FAMILIES,
        DIRECT,
        FENCED,
        GPU_ONLY,
        INDEXING,
        THREADS,
    }
    assert len({rule.name for rule in RULES}) == len(RULES)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_harsher_devices_still_fit_the_interface(variant):
    flags = ["-std=c11", "-D_GNU_SOURCE", "-Werror", "-fsyntax-only", "-Icsrc", "-I."]
    subprocess.run(["cc", *flags, f"tests/mutants/{variant}.c"], cwd=ROOT, check=True)
