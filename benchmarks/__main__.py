"""Time cgpuarray beside CuPy and PyTorch, and check every result."""

import argparse
import json
import os
import sys
from pathlib import Path

from . import catalog, chart, npbench, report, runner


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
    add("--chart", type=Path, metavar="FILE", help="draw the programs' speed-ups as SVG")
    add("--npbench", type=Path, metavar="FOLDER", help="a checkout of NPBench, for its suite")
    add("--no-peers", action="store_true", help="time single operations under cgpuarray alone")
    add("--bandwidth", type=float, metavar="GB/S", help="take this as the copy bandwidth")
    add("--scale", type=float, default=1.0, help="below 1: shrink extents, and run tiny programs")
    jobs = min(len(os.sched_getaffinity(0)) - 1, 12)
    add("--jobs", type=int, default=jobs, help="how many processes compile before the timing")
    return parser


def main() -> int:
    """Run the command. The status is 1 if cgpuarray was wrong or raised, or a suite broke off."""
    parser = _parser(catalog.NAMES)
    args = parser.parse_args()
    if not 0 < args.scale <= 1:
        parser.error(f"--scale must be above 0 and at most 1, not {args.scale}")
    if args.saved and (args.only or args.json):
        parser.error("--from measures nothing, so it takes neither --only nor --json")
    if args.npbench and not npbench.names(args.npbench):
        parser.error(f"{args.npbench} is no checkout of NPBench: its bench_info names no program")
    tables: dict[str, report.Table] = {}
    try:
        if args.write:
            report.split_page(args.write)
        for path in filter(None, (args.json, args.chart)):
            path.parent.mkdir(parents=True, exist_ok=True)
        for path in args.saved or []:
            tables |= json.loads(path.read_text())
    except (OSError, ValueError) as error:
        parser.error(str(error))

    broken: list[str] = []
    if args.saved:
        tables = {name: tables[name] for name in args.suite if name in tables}
        print(report.render(tables))
    else:
        tables, broken = runner.measure(args)
    if not tables and not broken:
        parser.error("nothing matches --suite and --only")
    faults = [*report.faults(tables), *(f"{name}: broke off" for name in broken)]
    for fault in faults:
        print(fault, file=sys.stderr)
    if args.write:
        report.write(args.write, tables)
    if args.chart:
        try:
            args.chart.write_text(chart.draw(tables), encoding="utf-8")
        except (OSError, ValueError) as error:
            parser.error(str(error))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
