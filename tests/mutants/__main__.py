"""Take out each ordering rule in turn, and see its judge fail. Exits with 1 if a mutant survives.

A mutant counts as caught only if the same program or test passes with the rule in place.
"""

import argparse
import functools
import os
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import scratch
from .rules import DIRECT, FENCED, GPU_ONLY, INDEXING, RULES, STREAMS, THREADS

# The judges that are tests: their files, and options for pytest.
TESTS = {
    DIRECT: (
        [
            f"engine/test_{x}.py"
            for x in (
                "selections",
                "stepped_indices",
                "known_elements",
                "shared_passes",
                "launch_queue",
                "deferred_writes",
                "repeated_calls",
                "scratch_arrays",
                "short_rows",
                "borders",
            )
        ]
        + ["fft/test_large_transforms.py"],
        [],
    ),
    INDEXING: (["ndarray/test_advanced_indexing.py"], ["-k", "differ"]),
    THREADS: (["robustness/test_threads.py"], ["-k", "compiles"]),
}


def search(root, family, seed, *options):
    options = ["--processes", 1, "--failures", 1, "--patience", 60, *options]
    return scratch.run(root, "-m", "programs", "--families", family, "--first-seed", seed, *options)


def judge_by_programs(mutant, whole, rule, seed, given):
    family = {GPU_ONLY: STREAMS, FENCED: "boxes"}.get(rule.judge, rule.judge)
    shrinking = [] if given.show else ["--no-shrink"]
    done = search(mutant, family, seed, "--seconds", given.seconds, *shrinking)
    found = re.search(r"^FAILED \w+ (\d+): (.*):$", done.stdout, re.MULTILINE)
    if not found:
        return False, f"SURVIVED {done.stdout.strip()}{done.stderr}"
    control = search(whole, family, found[1], "--programs", 1)
    if control.returncode != 0:
        return (
            False,
            f"UNJUDGED, as this fails with the rule too:\n{control.stdout}{control.stderr}",
        )
    verdict = f"caught by program {int(found[1]) - seed + 1} ({family} {found[1]}): {found[2]}"
    return True, verdict + (f"\n{done.stdout}" if given.show else "")


def run_tests(root, judge):
    files, options = TESTS[judge]
    command = ["-m", "pytest", "-xq", "-p", "no:cacheprovider", *options]
    # The threads race with compiles.
    cache = {"CGPUARRAY_CACHE_DIR": str(root / "empty-cache")} if judge == THREADS else {}
    return scratch.run(root, *command, *(scratch.ROOT / "tests" / file for file in files), **cache)


def judge_by_tests(mutant, judge):
    done = run_tests(mutant, judge)
    if done.returncode == 0:
        return False, "SURVIVED"
    test = re.search(r"^FAILED \S*::(\w+)", done.stdout, re.MULTILINE)
    return True, f"caught by {test[1] if test else 'a crash in the tests'}"


def try_rule(rule, whole, given):
    start = time.monotonic()
    mutant = scratch.copy(whole, whole.with_name(rule.name))
    rule.edit.apply(mutant)
    scratch.build(mutant)
    if rule.judge in TESTS:
        caught, verdict = judge_by_tests(mutant, rule.judge)
    else:
        # Mutants that run at once would otherwise compile the same kernels.
        seed = given.first_seed + (10_000 * RULES.index(rule) if given.jobs > 2 else 0)
        caught, verdict = judge_by_programs(mutant, whole, rule, seed, given)
    shutil.rmtree(mutant)
    print(f"{rule.name}: {verdict} [{time.monotonic() - start:.0f} s]", flush=True)
    return caught


def parse():
    parser = argparse.ArgumentParser("python -m tests.mutants", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="rules, or judges such as streams and gpu; all by default")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="mutants at once")
    add("--seconds", type=float, default=300, help="how long a mutant may survive")
    add("--first-seed", type=int, default=0)
    add("--show", action="store_true", help="shrink and print the program that catches each")
    add("--hunt", choices=scratch.VARIANTS, help="take out no rule, and search on this cpu device")
    given = parser.parse_args()
    if unknown := set(given.names) - {word for rule in RULES for word in (rule.name, rule.judge)}:
        parser.error(f"no such rule or judge: {', '.join(unknown)}")
    return given


@functools.cache
def prepare(folder, variant):
    """Build a copy with every rule in place."""
    root = scratch.copy(scratch.ROOT, folder / (variant or "whole"))
    if variant:
        scratch.vary(root, variant)
    scratch.build(root)
    return root


def hunt(folder, given):
    # With late streams, another library's work on the host would overtake ours.
    families = ["--families", STREAMS] if given.hunt == "late_streams" else []
    options = ["--seconds", given.seconds, "--processes", given.jobs]
    options += ["--first-seed", given.first_seed, *families]
    root = prepare(folder, given.hunt)
    done = scratch.run(root, "-m", "programs", *options, CGPUARRAY_DEVICE="cpu")
    print(done.stdout + done.stderr, end="")
    return done.returncode


def try_rules(folder, given):
    whole = prepare(folder, None)
    device = scratch.run(whole, "-c", "import cgpuarray; print(cgpuarray.cuda.Device())")
    on_cpu = device.stdout.strip() == "cpu"
    variants = {STREAMS: "late_streams", FENCED: "fences"} if on_cpu else {}
    rules = []
    for rule in RULES:
        if given.names and not {rule.name, rule.judge} & set(given.names):
            continue
        if rule.judge == (GPU_ONLY if on_cpu else FENCED):
            print(f"{rule.name}: left out, as it needs {'a GPU' if on_cpu else 'the cpu device'}")
        else:
            rules.append(rule)
    for judge in TESTS.keys() & {rule.judge for rule in rules}:
        control = run_tests(whole, judge)
        if control.returncode != 0:
            sys.exit(f"The tests fail with every rule in place:\n{control.stdout}")
    bases = [prepare(folder, variants.get(rule.judge)) for rule in rules]
    with ThreadPoolExecutor(given.jobs) as threads:
        caught = list(threads.map(try_rule, rules, bases, [given] * len(rules)))
    print(f"{sum(caught)} of {len(rules)} mutants caught")
    return not all(caught)


def main():
    given = parse()
    with tempfile.TemporaryDirectory() as name:
        os.environ.setdefault("CGPUARRAY_CACHE_DIR", f"{name}/cache")
        return (hunt if given.hunt else try_rules)(Path(name), given)


if __name__ == "__main__":
    sys.exit(main())
