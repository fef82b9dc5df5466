"""Knows every suite: its place in a run, its rows, and how it starts."""

import argparse
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from . import (
    libraries,
    networks,
    npbench,
    operations,
    own_kernels,
    scaling,
    scipy_programs,
    startup,
    transfers,
    whole_programs,
)
from .case import Case, all_suites
from .programs import PROGRAMS
from .report import OURS, Row, Table

# The title, the size and the programs.
PROGRAM_SUITES = {
    "programs-large": ("Large programs", "large", PROGRAMS),
    "programs-small": ("Small programs", "small", PROGRAMS),
    "scipy-large": ("Large programs that use SciPy", "large", scipy_programs.PROGRAMS),
    "scipy-small": ("Small programs that use SciPy", "small", scipy_programs.PROGRAMS),
}
OPERATION_SUITES = all_suites()
# Suites that measure in their own way: the title, and a module with `ROWS` and `run`.
OWN_SUITES = {"transfers": ("Transfers", transfers), "kernels": ("Users' own kernels", own_kernels)}
# The most important come first, so that a run that is cut short has them.
LEADING = [
    *PROGRAM_SUITES,
    "npbench",
    *("bandwidth", "small-ops", "transfers", "rows", "convolutions", "scans", "order", "indexing"),
    *("linalg", "matmul", "jit", "startup", "fft", "layers"),
]
TRAILING = ["scaling", "programs-cpu"]
NAMES = list(dict.fromkeys([*LEADING, *OPERATION_SUITES, *OWN_SUITES, *networks.SUITES, *TRAILING]))

Started = tuple[Table, Iterator[Row]]


def chosen(args: argparse.Namespace, name: str) -> list[Any]:
    """List the programs, cases, jobs or row names of a suite that --only lets through."""
    labelled: list[tuple[str, Any]]
    if name in OPERATION_SUITES:
        labelled = [(f"{case.label} {case.dtype}", case) for case in OPERATION_SUITES[name].cases]
    elif name in networks.SUITES:
        labelled = [(f"{job.name} {job.dtype}", job) for job in networks.SUITES[name][1]]
    elif name == "scaling":
        labelled = [(row, row) for row in scaling.ROWS]
    elif name in OWN_SUITES:
        labelled = [(row, row) for row in OWN_SUITES[name][1].ROWS]
    elif name in PROGRAM_SUITES:
        labelled = [(row, row) for row in PROGRAM_SUITES[name][2]]
    elif name == "npbench":
        labelled = [(row, row) for row in npbench.names(args.npbench)]
    else:
        labelled = [(row, row) for row in (startup.NAMES if name == "startup" else PROGRAMS)]
    return [row for label, row in labelled if not args.only or any(s in label for s in args.only)]


def _table(
    args: argparse.Namespace, title: str, kind: str, timed: list[Any], memory_bound: bool = False
) -> Table:
    shrunk = f", with sizes scaled by {args.scale}" if args.scale != 1 else ""
    table: Table = {
        "title": title,
        "kind": kind,
        "setting": libraries.describe(timed[0], timed[1:]) + shrunk,
        "libraries": [each.name for each in timed],
    }
    if memory_bound and args.bandwidth:
        table.update(copy_bandwidth=args.bandwidth * 1e9, copy_source="as given")
    elif memory_bound:
        bandwidth = operations.copy_bandwidth(timed[-1], args.scale)
        table.update(copy_bandwidth=bandwidth, copy_source=f"measured through {timed[-1].name}")
    return table


def _beside(args: argparse.Namespace, *kinds: type[libraries.Library]) -> list[libraries.Library]:
    return [libraries.Ours(), *([] if args.no_peers else libraries.available(*kinds))]


def _one_by_one(run: Callable[[Sequence[Any]], Iterator[Row]], rows: list[Any]) -> Iterator[Row]:
    for row in rows:
        try:
            yield from run([row])
        except Exception as error:  # One broken row must not cost the rest of the run.
            name, dtype = (row, "") if isinstance(row, str) else (row.name, row.dtype)
            results = {OURS: {"fault": repr(error)}}
            yield {"name": name, "dtype": dtype, "shapes": [], "bytes": 0, "results": results}


def _start_programs(args: argparse.Namespace, name: str, names: list[str]) -> Started:
    ours = libraries.Ours()
    gpu_peers = [libraries.CuPy] if ours.on_gpu() else []
    peer, *_ = libraries.available(*gpu_peers, libraries.Library)
    title, usual, programs = PROGRAM_SUITES.get(name, PROGRAM_SUITES["programs-small"])
    size = "tiny" if args.scale < 1 else usual
    if name == "startup":
        table = _table(args, "A fresh process that runs a small program", name, [ours, peer])
        table["also"] = [startup.FLOOR] if ours.on_gpu() else []
        run = functools.partial(startup.run, size=size, libraries=[ours, peer], floor=ours.on_gpu())
        return table, _one_by_one(run, names)
    if name == "npbench":
        table = _table(args, "NPBench at its small preset", name, [ours, peer])
        return table, _one_by_one(lambda some: npbench.run(args.npbench, some, ours, peer), names)
    table = _table(args, title, "programs", [ours, peer], usual == "large")
    return table, whole_programs.run({row: programs[row] for row in names}, size, ours, peer)


def _start_on_cpu(args: argparse.Namespace, names: list[str]) -> Started:
    ours, peer = libraries.Ours(), libraries.Library()
    cpu = ours.xp.cuda.Device("cpu")

    def rows() -> Iterator[Row]:
        with cpu:
            size = "tiny" if args.scale < 1 else "large"
            yield from whole_programs.run({row: PROGRAMS[row] for row in names}, size, ours, peer)

    with cpu:
        return _table(args, "Large programs on the cpu device", "programs", [ours, peer]), rows()


def _start_networks(args: argparse.Namespace, title: str, jobs: list[networks.Job]) -> Started:
    timed = _beside(args, libraries.PyTorch)
    table = _table(args, title, "operations", timed, bool(jobs[0].passes))
    if any(job.native for job in jobs):
        table["also"] = [networks.NATIVE]
    return table, _one_by_one(lambda some: networks.run(some, args.scale, timed), jobs)


def _start_operations(args: argparse.Namespace, name: str, cases: list[Case]) -> Started:
    suite = OPERATION_SUITES[name]
    timed = _beside(args, *suite.peers)
    table = _table(args, suite.title, "operations", timed, suite.memory_bound)
    return table, operations.run([operations.scaled(case, args.scale) for case in cases], timed)


def start(args: argparse.Namespace, name: str) -> Started:
    """Give a suite's table without its rows, and an iterator that measures them."""
    rows = chosen(args, name)
    if name in OPERATION_SUITES:
        return _start_operations(args, name, rows)
    if name in networks.SUITES:
        return _start_networks(args, networks.SUITES[name][0], rows)
    if name == "programs-cpu":
        return _start_on_cpu(args, rows)
    if name == "scaling":
        table = _table(args, "Cost against count", name, [libraries.Ours()])
        return table, _one_by_one(lambda some: scaling.run(some, args.scale), rows)
    if name not in OWN_SUITES:
        return _start_programs(args, name, rows)
    title, module = OWN_SUITES[name]
    timed = _beside(args, libraries.CuPy, libraries.PyTorch)
    run = functools.partial(module.run, scale=args.scale, libraries=timed)
    return _table(args, title, "operations", timed), _one_by_one(run, rows)
