"""Checks and times single operations."""

import functools
import importlib
import math
import os
import re
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .case import Case
from .libraries import Library, Ours, PyTorch

BATCH_SECONDS = 0.005
CASE_SECONDS = 0.1  # No batch starts after this, so that a slow case costs little.
MAX_BATCHES = 5
COPY_BYTES = 2**30
HOST_CHECK_SIZE = 2**16
TOLERANCES = {2: 4e-3, 4: 1e-4, 8: 1e-9}  # By item size, relative to the largest element.
SCIPY = {"numpy": "scipy", "cupy": "cupyx.scipy", "cgpuarray": "cgpuarray.scipy"}

Source = tuple[int, str, int]  # Which operand, its dtype, and the bound of an integer one.


@dataclass
class Reference:
    """NumPy's result, and how far an element may be from it."""

    value: np.ndarray
    limit: float
    random: bool = False


def scaled(case: Case, scale: float) -> Case:
    """Shrink every extent of a case."""
    shapes = [tuple(max(min(n, 8), int(n * scale)) for n in shape) for shape in case.shapes]
    bound = case.bound and max(min(case.bound, 8), int(case.bound * scale))
    return replace(case, shapes=shapes, bound=bound)


def _source(case: Case, slot: int) -> Source:
    if case.bound and slot == len(case.shapes) - 1:
        return slot, "int64", case.bound
    return slot, case.dtype, 100


def _function(case: Case, xp: Any, expression: str | None = None) -> Callable[..., Any]:
    names = ", ".join("abcdefgh"[: len(case.shapes)])
    scope, expression = {"xp": xp}, expression or case.expression
    for name, seed in (("seeded", 0), ("unseeded", None)):
        if expression.startswith(f"{name}."):
            scope[name] = xp.random.default_rng(seed)
    for module in re.findall(r"\bscipy\.((?:\w+\.)+)", expression):
        scope["scipy"] = importlib.import_module(SCIPY[xp.__name__])
        importlib.import_module(f"{SCIPY[xp.__name__]}.{module[:-1]}")
    return eval(f"lambda {names}: {expression}", scope)


def _random(source: Source, count: int) -> np.ndarray:
    slot, dtype, bound = source
    rng = np.random.default_rng(slot)
    if dtype == "bool":
        return rng.random(count) < 0.5
    if np.dtype(dtype).kind in "iu":
        return rng.integers(0, bound, count, dtype=dtype)
    values = rng.random(count, dtype="float64" if dtype == "float64" else "float32")
    values *= 2
    values -= 1
    return values.astype(dtype, copy=False)


def _operands(case: Case, flat: Callable[[Source], Any]) -> list[Any]:
    """Cut a case's operands from the long arrays that all cases share."""
    return [
        flat(_source(case, slot))[: math.prod(shape)].reshape(shape)
        for slot, shape in enumerate(case.shapes)
    ]


def _reference(case: Case, host: dict[Source, np.ndarray], wide: dict[Source, Any]) -> Reference:
    function = _function(case, np, case.numpy)
    operands = _operands(case, host.__getitem__)
    if case.accumulates:
        corners = [x[(slice(2),) * x.ndim] for x in operands]
        dtype = np.asarray(function(*corners)).dtype
        value = np.asarray(function(*_operands(case, wide.__getitem__)), dtype)
    else:
        value = np.asarray(function(*operands))
    # An odd step reaches every column.
    sample = np.ravel(value, "K")[:: value.size // HOST_CHECK_SIZE | 1]
    if case.random:
        error = float(sample.std(dtype="float64")) / math.sqrt(min(value.size, HOST_CHECK_SIZE))
        return Reference(value, 8 * error, random=True)
    if value.dtype.kind not in "fc":
        return Reference(value, 0)
    # float() of a float32 is a float64, with no more digits than before.
    tolerance = TOLERANCES[min(value.itemsize, np.dtype(case.dtype).itemsize)]
    return Reference(value, tolerance * float(np.abs(sample).max()))


def _prepare(cases: Sequence[Case]) -> tuple[dict[Source, np.ndarray], list[Reference]]:
    """Make the inputs and references on all cores, before any clock starts."""
    counts: dict[Source, int] = {}
    summed = set()
    for case in cases:
        for slot, shape in enumerate(case.shapes):
            source = _source(case, slot)
            counts[source] = max(counts.get(source, 0), math.prod(shape))
            if case.accumulates:
                summed.add(source)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        host = dict(zip(counts, pool.map(_random, counts, counts.values()), strict=True))
        widened = pool.map(lambda source: host[source].astype("float64", copy=False), summed)
        wide = dict(zip(summed, widened, strict=True))
        return host, list(pool.map(lambda case: _reference(case, host, wide), cases))


def _moments(values: np.ndarray) -> np.ndarray:
    return np.array([values.mean(dtype="float64"), values.std(dtype="float64")])


def _fault(library: Library, result: Any, reference: Reference) -> str | None:
    """Say how a result is wrong. Every element is compared: on the device, if there are many."""
    got, want = result, reference.value
    if want.size <= HOST_CHECK_SIZE:
        got = library.download(result) if hasattr(result, "shape") else np.asarray(result)
    dtype = str(got.dtype).removeprefix("torch.")
    if (dtype, tuple(got.shape)) != (want.dtype.name, want.shape):
        return f"wrong: {dtype}{tuple(got.shape)}, not {want.dtype}{want.shape}"
    if reference.random:
        got = library.download(result.reshape(-1)[-HOST_CHECK_SIZE:])
        got, want = (_moments(x) for x in (got, want.reshape(-1)[-HOST_CHECK_SIZE:]))
    elif want.size > HOST_CHECK_SIZE:
        want = library.upload(want)
    return None if _close(got, want, reference.limit) else "wrong values"


def _close(got: Any, want: Any, limit: float) -> bool:
    return bool((abs(got - want) <= limit if limit else got == want).all())


def rehearse(library: Library, case: Case) -> None:
    """Run a case and its check on zeros, so that their kernels are compiled."""
    xp = library.xp
    operands = [xp.zeros(shape, _source(case, slot)[1]) for slot, shape in enumerate(case.shapes)]
    library.finish()
    result = _function(case, xp)(*operands)
    library.finish()
    if getattr(result, "size", 1) > HOST_CHECK_SIZE and not case.random:
        want = xp.zeros(result.shape, result.dtype)
        library.finish()
        _close(result, want, float(result.dtype.kind in "fc"))


def seconds_per_call(library: Library, call: Callable[[int], Any]) -> float:
    """Give the median over batches, each of back-to-back calls between two waits.

    `call(n)` makes n calls, and must be warm.
    """

    def batch(count: int) -> float:
        library.finish()
        start = time.perf_counter()
        call(count)
        library.finish()
        return (time.perf_counter() - start) / count

    deadline = time.perf_counter() + CASE_SECONDS
    if (once := batch(1)) > CASE_SECONDS:
        return once
    count = max(round(BATCH_SECONDS / once), 1)
    times = [batch(count)]
    while len(times) < MAX_BATCHES and time.perf_counter() < deadline:
        count = max(round(BATCH_SECONDS / times[-1]), 1)
        times.append(batch(count))
    return statistics.median(times)


def _measure(
    library: Library, case: Case, operands: list[Any], reference: Reference
) -> dict[str, Any]:
    spelling = case.torch if isinstance(library, PyTorch) else None
    if spelling == "":
        return {}
    function = library.prepare(_function(case, library.xp, spelling))
    result = function(*operands)
    # A result that is dropped before it is evaluated would never be computed.
    lazy = isinstance(library, Ours) and hasattr(result, "shape")
    if lazy:
        library.xp.evaluate(result)
    if fault := _fault(library, result, reference):
        return {"fault": fault}
    del result

    def eager_calls(count: int) -> None:
        for _ in range(count):
            function(*operands)

    def evaluated_calls(count: int) -> None:
        evaluate = library.xp.evaluate
        for _ in range(count):
            evaluate(function(*operands))

    calls = evaluated_calls if lazy else eager_calls
    measurement: dict[str, Any] = {"seconds": seconds_per_call(library, calls)}
    if isinstance(library, Ours):
        before = library.xp.stats()["launches"]
        calls(1)
        measurement["launches"] = library.xp.stats()["launches"] - before
    return measurement


def copy_bandwidth(library: Library, scale: float) -> float:
    """Measure the bytes read plus written each second by a large copy on the device."""
    length = max(int(COPY_BYTES * scale) // 4, 1)
    source, target = library.ramp(length), library.ramp(length)

    def copies(count: int) -> None:
        for _ in range(count):
            target[...] = source

    library.finish()
    copies(2)
    return 2 * 4 * length / seconds_per_call(library, copies)


def run(cases: Sequence[Case], libraries: Sequence[Library]) -> Iterator[dict[str, Any]]:
    """Yield a row for each case, with a measurement or a fault for each library."""
    host, references = _prepare(cases)

    @functools.cache
    def uploaded(library: Library, source: Source) -> Any:
        return library.upload(host[source])

    for case, reference in zip(cases, references, strict=True):
        results = {}
        for library in libraries:
            try:
                operands = _operands(case, functools.partial(uploaded, library))
                results[library.name] = _measure(library, case, operands, reference)
            except Exception as error:  # One broken case must not cost the rest of the run.
                results[library.name] = {"fault": repr(error)}
        read = sum(x.nbytes for x in _operands(case, host.__getitem__))
        yield {
            "name": case.label,
            "dtype": case.dtype,
            "shapes": case.shapes,
            "bytes": read + reference.value.nbytes,
            "results": results,
        }
    uploaded.cache_clear()
    for library in libraries:
        library.release()
