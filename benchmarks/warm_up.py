"""Fills the caches of compiled kernels on several cores, before any clock starts.

Compiling one kernel after another would take most of a run. Our kernels for the programs are left
out, since their first run is one of the figures.
"""

import argparse
import contextlib
import multiprocessing
import signal
from collections.abc import Sequence

from . import catalog, libraries, networks, npbench, operations, whole_programs

MOST_SECONDS = 60
LOOP_SECONDS = 4  # A long loop has met its kernels by then.
TASKS_PER_PROCESS = 8  # Fewer do not repay its start.

Task = tuple[type[libraries.Library], str, int]  # The library, the suite, and which chosen row.


def _tasks(args: argparse.Namespace, names: Sequence[str]) -> list[Task]:
    tasks: list[Task] = []
    for name in names:
        kinds: list[type[libraries.Library]] = []
        if name in (*catalog.OPERATION_SUITES, *networks.SUITES, "npbench"):
            kinds.append(libraries.Ours)
        if name in (*catalog.PROGRAM_SUITES, "npbench") or (
            name in catalog.OPERATION_SUITES and not args.no_peers
        ):
            kinds.append(libraries.CuPy)
        tasks += [(kind, name, i) for i in range(len(catalog.chosen(args, name))) for kind in kinds]
    # Both sizes of a program need the same kernels.
    covered = {name.replace("-large", "-small") for name in names if name.endswith("-large")}
    return [task for task in tasks if task[1] not in covered]


def _give_up(*_: object) -> None:
    raise TimeoutError


def _rehearse_npbench(library: libraries.Library, benchmark: npbench.Benchmark) -> None:
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(LOOP_SECONDS)
    try:
        whole_programs.measure(library, benchmark.program, benchmark.inputs, repeats=0)
    finally:
        signal.alarm(0)


def _rehearse(args: argparse.Namespace, task: Task) -> None:
    kind, name, index = task
    row = catalog.chosen(args, name)[index]
    # Whatever fails here fails again when it is measured, and is reported then.
    with contextlib.suppress(Exception):
        library = kind()
        library.release()
        if name in catalog.PROGRAM_SUITES:
            make, program = catalog.PROGRAM_SUITES[name][2][row]
            whole_programs.measure(library, program, make("small"), repeats=0)
        elif name == "npbench":
            _rehearse_npbench(library, npbench.load(args.npbench, row, "cupy"))
        elif name in networks.SUITES:
            for _ in networks.run([row], args.scale, [library], timed=False):
                pass
        else:
            operations.rehearse(library, operations.scaled(row, args.scale))


def run(args: argparse.Namespace, names: Sequence[str]) -> None:
    """Run the rows of these suites once, in up to --jobs processes that have ended on return."""
    tasks = _tasks(args, names)
    count = min(args.jobs, len(tasks) // TASKS_PER_PROCESS)
    if count > 1:
        with multiprocessing.get_context("spawn").Pool(count) as pool:
            pool.starmap_async(_rehearse, [(args, task) for task in tasks], 1).wait(MOST_SECONDS)
