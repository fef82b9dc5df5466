"""Time cgpuarray beside CuPy and PyTorch, and check every result."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from . import libraries, networks, operations, own_kernels, report, transfers, whole_programs
from .case import Case, Suite, all_suites
from .programs import PROGRAMS

PROGRAM_SUITES = {"programs-large": "large", "programs-small": "small"}
# Suites that measure in their own way: the title, and a module with `ROWS` and `run`.
OWN_SUITES = {"transfers": ("Transfers", transfers), "kernels": ("Users' own kernels", own_kernels)}

Started = tuple[report.Table, Iterator[report.Row]]


def _parser(suites: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--suite", nargs="+", choices=suites, default=suites, help="the default is all")
    add("--only", nargs="+", metavar="NAME", help="rows whose name and dtype contain one of these")
    add("--json", type=Path, metavar="FILE", help="save the measurements")
    add("--write", type=Path, metavar="PAGE", help="put the tables between the page's markers")
    add(
        "--from", dest="saved", nargs="+", type=Path, metavar="FILE", help="show saved measurements"
    )
    add("--no-peers", action="store_true", help="time single operations under cgpuarray alone")
    add("--bandwidth", type=float, metavar="GB/S", help="take this as the copy bandwidth")
    add("--scale", type=float, default=1.0, help="below 1: shrink extents, and run tiny programs")
    return parser


def _wanted(args: argparse.Namespace, name: str) -> bool:
    return not args.only or any(part in name for part in args.only)


def _setting(args: argparse.Namespace, ours: libraries.Ours, peers: list[libraries.Library]) -> str:
    shrunk = f", with sizes scaled by {args.scale}" if args.scale != 1 else ""
    return libraries.describe(ours, peers) + shrunk


def _start_programs(args: argparse.Namespace, names: list[str], size: str) -> Started:
    ours = libraries.Ours()
    peer, *_ = libraries.available(libraries.CuPy, libraries.Library)
    table = {
        "title": f"{size.capitalize()} programs",
        "kind": "programs",
        "setting": _setting(args, ours, [peer]),
        "libraries": [ours.name, peer.name],
    }
    return table, whole_programs.run(names, "tiny" if args.scale < 1 else size, ours, peer)


def _operations_table(
    args: argparse.Namespace,
    title: str,
    memory_bound: bool = False,
    kinds: tuple[type[libraries.Library], ...] = (libraries.CuPy, libraries.PyTorch),
) -> tuple[report.Table, list[libraries.Library]]:
    ours = libraries.Ours()
    peers = [] if args.no_peers else libraries.available(*kinds)
    table: report.Table = {
        "title": title,
        "kind": "operations",
        "setting": _setting(args, ours, peers),
        "libraries": [each.name for each in (ours, *peers)],
    }
    if memory_bound and args.bandwidth:
        table.update(copy_bandwidth=args.bandwidth * 1e9, copy_source="as given")
    elif memory_bound:
        copier = [ours, *peers][-1]
        bandwidth = operations.copy_bandwidth(copier, args.scale)
        table.update(copy_bandwidth=bandwidth, copy_source=f"measured through {copier.name}")
    return table, [ours, *peers]


def _start_networks(args: argparse.Namespace, title: str, jobs: list[networks.Job]) -> Started:
    table, timed = _operations_table(args, title, bool(jobs[0].passes), (libraries.PyTorch,))
    if any(job.native for job in jobs):
        table["also"] = [networks.NATIVE]
    return table, networks.run(jobs, args.scale, timed)


def _start_operations(args: argparse.Namespace, suite: Suite, cases: list[Case]) -> Started:
    table, timed = _operations_table(args, suite.title, suite.memory_bound)
    cases = [operations.scaled(case, args.scale) for case in cases]
    return table, operations.run(cases, timed)


def _start_own(args: argparse.Namespace, name: str) -> Started | None:
    title, module = OWN_SUITES[name]
    if not (names := [row for row in module.ROWS if _wanted(args, row)]):
        return None
    table, timed = _operations_table(args, title)
    return table, module.run(names, args.scale, timed)


def _start(args: argparse.Namespace, name: str, suites: dict[str, Suite]) -> Started | None:
    if name in PROGRAM_SUITES:
        names = [program for program in PROGRAMS if _wanted(args, program)]
        return _start_programs(args, names, PROGRAM_SUITES[name]) if names else None
    if name in networks.SUITES:
        title, jobs = networks.SUITES[name]
        jobs = [job for job in jobs if _wanted(args, f"{job.name} {job.dtype}")]
        return _start_networks(args, title, jobs) if jobs else None
    if name in OWN_SUITES:
        return _start_own(args, name)
    cases = [case for case in suites[name].cases if _wanted(args, f"{case.label} {case.dtype}")]
    return _start_operations(args, suites[name], cases) if cases else None


def _measure(args: argparse.Namespace, suites: dict[str, Suite]) -> dict[str, report.Table]:
    """Print and save each row as it comes, so that a run that is cut short keeps what it has."""
    tables = {}
    for name in args.suite:
        if not (started := _start(args, name, suites)):
            continue
        table, rows = started
        tables[name] = table | {"rows": []}
        print(report.head(table), flush=True)
        for row in rows:
            tables[name]["rows"].append(row)
            print(report.line(table, row), flush=True)
            if args.json:
                args.json.write_text(json.dumps(tables, indent=1) + "\n")
        print(report.foot(tables[name]))
    return tables


def main() -> int:
    """Run the command. The status is 1 if cgpuarray gave a wrong result or raised."""
    suites = all_suites()
    parser = _parser([*PROGRAM_SUITES, *suites, *OWN_SUITES, *networks.SUITES])
    args = parser.parse_args()
    if not 0 < args.scale <= 1:
        parser.error(f"--scale must be above 0 and at most 1, not {args.scale}")
    if args.saved and (args.only or args.json):
        parser.error("--from measures nothing, so it takes neither --only nor --json")
    tables: dict[str, report.Table] = {}
    try:
        if args.write:
            report.split_page(args.write)
        if args.json:
            args.json.parent.mkdir(parents=True, exist_ok=True)
        for path in args.saved or []:
            tables |= json.loads(path.read_text())
    except (OSError, ValueError) as error:
        parser.error(str(error))

    if args.saved:
        tables = {name: tables[name] for name in args.suite if name in tables}
        print(report.render(tables))
    else:
        tables = _measure(args, suites)
    if not tables:
        parser.error("nothing matches --suite and --only")
    faults = list(report.faults(tables))
    for fault in faults:
        print(fault, file=sys.stderr)
    if args.write:
        report.write(args.write, tables)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
