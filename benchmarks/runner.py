"""Measures in a second process, so that a crash, a hang or a lost device costs only one suite."""

import argparse
import json
import multiprocessing
import sys
import time
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any

from . import catalog, libraries, report, warm_up

ROW_SECONDS = 60  # A row on a GPU that takes longer has hung.


def _serve(args: argparse.Namespace, names: Sequence[str], pipe: Connection) -> None:
    """Send each suite's table, then its rows, then None."""
    ours = libraries.Ours()
    if ours.on_gpu():
        # Each finds the compiler that it found in the warm-up, before PyTorch loads its own.
        for library in (ours, *libraries.available(libraries.CuPy)):
            library.download(library.ramp(2) + 1)
    if not args.no_peers and set(names) - {*catalog.PROGRAM_SUITES, "npbench", "startup", "jit"}:
        libraries.available(libraries.PyTorch)  # Its import takes seconds, which the warm-up hides.
    pipe.send(ours.on_gpu())
    pipe.recv()
    for name in names:
        table, rows = catalog.start(args, name)
        pipe.send(table)
        for row in rows:
            pipe.send(row)
            ours.finish()  # Raises if the row left the device unusable.
        ours.release()
        pipe.send(None)


def _messages(args: argparse.Namespace, names: Sequence[str], warm: bool) -> Iterator[Any]:
    """Yield what a new process sends, until it ends or hangs."""
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    child = context.Process(target=_serve, args=(args, names, far_end), daemon=True)
    child.start()
    far_end.close()
    try:
        if warm:
            warm_up.run(args, names)
        patience = ROW_SECONDS if pipe.recv() else None
        pipe.send("start")
        while pipe.poll(patience):
            yield pipe.recv()
    except (EOFError, ConnectionError):
        return
    finally:
        child.kill()
        child.join()


def _save(args: argparse.Namespace, tables: dict[str, report.Table]) -> None:
    if args.json:
        draft = args.json.with_name(f"{args.json.name}.part")
        draft.write_text(json.dumps(tables, indent=1) + "\n")
        draft.replace(args.json)


def measure(args: argparse.Namespace) -> tuple[dict[str, report.Table], list[str]]:
    """Give the tables, and the names of the suites that broke off.

    Each row is printed and saved as it comes, so a run that is cut short keeps what it has.
    """
    left = [name for name in dict.fromkeys(args.suite) if catalog.chosen(args, name)]
    tables: dict[str, report.Table] = {}
    broken: list[str] = []
    start = time.perf_counter()
    while left:
        for message in _messages(args, list(left), warm=not broken):
            name = left[0]
            if name not in tables:
                print(f"{name} starts at {time.perf_counter() - start:.0f} s", file=sys.stderr)
                tables[name] = message | {"rows": []}
                print(report.head(message), flush=True)
            elif message:
                tables[name]["rows"].append(message)
                print(report.line(tables[name], message), flush=True)
                _save(args, tables)
            else:
                print(report.foot(tables[left.pop(0)]), flush=True)
                if not left:
                    break
        else:
            broken.append(left.pop(0))
    return tables, broken
