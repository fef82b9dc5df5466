"""Runs the programs of NPBench, from a checkout that the user names, with their import changed."""

import functools
import json
import runpy
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import whole_programs
from .libraries import Library, Ours

PRESET = "S"
TOLERANCE = 1e-5  # NPBench's own, of the norm of a result, unless a program states another.


class Benchmark(NamedTuple):
    """One program, in the form that whole_programs times."""

    program: whole_programs.Program
    inputs: list[Any]
    tolerance: float


def _describe(folder: Path, name: str) -> dict[str, Any]:
    return json.loads((folder / "bench_info" / f"{name}.json").read_text())["benchmark"]


def _source(folder: Path, facts: dict[str, Any], suffix: str) -> Path:
    home = folder / "npbench" / "benchmarks" / facts["relative_path"]
    return home / f"{facts['module_name']}{suffix}.py"


def names(folder: Path | None) -> list[str]:
    """List the programs that have a version for CuPy."""
    found = sorted(path.stem for path in folder.glob("bench_info/*.json")) if folder else []
    return [name for name in found if _source(folder, _describe(folder, name), "_cupy").exists()]


def _inputs(folder: Path, facts: dict[str, Any]) -> list[Any]:
    values = dict(facts["parameters"][PRESET])
    if start := facts.get("init"):
        make = runpy.run_path(str(_source(folder, facts, "")))[start["func_name"]]
        made = make(*(values[name] for name in start["input_args"]))
        outputs = start["output_args"]
        values.update(zip(outputs, made if len(outputs) > 1 else [made], strict=True))
    # A list stays on the host, as NPBench leaves an array that it does not name as one.
    return [
        values[name].tolist()
        if isinstance(values[name], np.ndarray) and name not in facts["array_args"]
        else values[name]
        for name in facts["input_args"]
    ]


def load(folder: Path, name: str, written_for: str) -> Benchmark:
    """Read the version of a program that imports the module `written_for`."""
    facts = _describe(folder, name)
    source = _source(folder, facts, f"_{written_for}").read_text()
    changed = [facts["input_args"].index(output) for output in facts["output_args"]]

    @functools.cache
    def function(module: str) -> Callable[..., Any]:
        scope: dict[str, Any] = {}
        exec(source.replace(f"import {written_for} as", f"import {module} as"), scope)
        return scope[facts["func_name"]]

    def program(xp: Any, *inputs: Any) -> tuple[Any, ...]:
        result = function(xp.__name__)(*inputs)
        returned = result if isinstance(result, tuple) else () if result is None else (result,)
        return (*returned, *(inputs[place] for place in changed))

    return Benchmark(program, _inputs(folder, facts), facts.get("norm_error", TOLERANCE))


def run(folder: Path, chosen: Sequence[str], ours: Ours, peer: Library) -> Iterator[dict[str, Any]]:
    """Yield a row for each program, checked against `peer` and timed beside it."""
    for name in chosen:
        program, inputs, tolerance = load(folder, name, peer.module)
        agree = functools.partial(whole_programs.disagreement, least_tolerance=tolerance)
        yield {"name": name, "results": whole_programs.race(ours, peer, program, inputs, agree)}
