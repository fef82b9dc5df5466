"""Runs a program under NumPy, unfused and fused; shrinks one on which they disagree."""

import time
import warnings
from dataclasses import dataclass

import numpy as np

import cgpuarray as cg

from .builder import compiled
from .scope import namespace, on_gpu

SHRINKING_SECONDS = 20
BROKEN = "the generator is at fault"


@dataclass
class Failure:
    """What went wrong. Shrinking keeps the `kind`, so that it stays on one fault."""

    kind: str
    detail: str


class _FailedError(Exception):
    pass


class _InvalidProgramError(Exception):
    """NumPy itself refuses the program, as it may once a statement has been removed."""


class _Run:
    def __init__(self, label, xp, fused=False):
        self.label, self.xp, self.fused = label, xp, fused
        self.shown = []
        shown = self.shown
        self.scope = namespace(xp, lambda x: shown.append(np.asarray(x).copy()))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        try:
            self.execute("close()")
        finally:
            self.scope.clear()

    def execute(self, source):
        """Run one statement, and return what it showed."""
        self.shown.clear()
        try:
            with cg.fusion(self.fused):
                exec(compiled(source), self.scope)
        except Exception as error:
            if self.xp is np:
                raise _InvalidProgramError(source) from error
            kind = f"the {self.label} run raises {type(error).__name__}"
            raise _FailedError(kind, f"{source}\n{error}") from error
        return list(self.shown)


def _difference(got, want):
    """Say how two arrays differ in their bits, NaN payloads aside, or return None."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype}{got.shape}, not {want.dtype}{want.shape}"
    if got.tobytes() == want.tobytes():
        return None
    wrong = np.zeros(got.shape, bool)
    for x, y in ((got.real, want.real), (got.imag, want.imag)):
        if got.dtype.kind in "fc":
            wrong |= ((x != y) | (np.signbit(x) != np.signbit(y))) & ~(np.isnan(x) & np.isnan(y))
        else:
            wrong |= x != y
    return _first_wrong(wrong, got, want)


def _first_wrong(wrong, got, want):
    if not wrong.any():
        return None
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"{wrong.sum()} of {wrong.size} elements; at {at}, {got[at]!r}, not {want[at]!r}"


def _compare(kind, source, got, want):
    for x, y in zip(got, want, strict=True):
        if difference := _difference(x, y):
            raise _FailedError(kind, f"{source}\n{difference}")


def _adopt(statement, estimate, oracle, unfused):
    """Judge an inexact value, then hand it to NumPy, so that what follows is exact again."""
    (got,) = unfused.execute(f"show({statement.name})")
    own = oracle.scope[statement.name]
    if (got.dtype, got.shape) != (own.dtype, own.shape):
        fault = _difference(got, np.asarray(own))
    else:
        # Rounding decides on which side of overflow a value near the limit falls.
        limit = float(np.finfo(got.dtype).max)
        reference, bound = estimate
        error = np.abs(
            np.clip(got.astype(float), -limit, limit) - np.clip(reference, -limit, limit)
        )
        right = (error <= bound) | np.isinf(bound) | (np.isnan(got) & np.isnan(reference))
        fault = _first_wrong(~right, got, np.asarray(reference))
    if fault:
        raise _FailedError("an inexact value is out of bounds", f"{statement.source}\n{fault}")
    if isinstance(own, np.ndarray):
        own[...] = got
    else:
        oracle.scope[statement.name] = got[()]


def _check(statements):
    expected, judged = [], True
    with _Run("NumPy", np) as oracle, _Run("unfused", cg) as unfused:
        for statement in statements:
            before = dict(oracle.scope) if statement.estimate else None
            want = oracle.execute(statement.source)
            expected.append(unfused.execute(statement.source))
            judged &= statement.judged
            if judged:
                _compare("the unfused run differs from NumPy", statement.source, expected[-1], want)
            if statement.estimate:
                _adopt(statement, statement.estimate(before), oracle, unfused)
    # A first run compiles and allocates, which gives stalled streams the time to catch up.
    races = on_gpu() and any("stalled" in statement.source for statement in statements)
    for _ in range(2 if races else 1):
        with _Run("fused", cg, fused=True) as fused:
            for statement, want in zip(statements, expected, strict=True):
                got = fused.execute(statement.source)
                _compare("the fused run differs from the unfused", statement.source, got, want)


def check(statements):
    """Return the program's first Failure, or None."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            _check(statements)
    except _FailedError as error:
        return Failure(*error.args)
    return None


def check_part(statements):
    """The same for what is left of a program, which passes if NumPy refuses it."""
    try:
        return check(statements)
    except _InvalidProgramError:
        return None


def shrink(statements, failure, check=check_part):
    """Drop statements for as long as the failure stays; return what is left, and its failure."""
    deadline = time.monotonic() + SHRINKING_SECONDS
    length = None
    while length != len(statements):
        length = len(statements)
        for index in reversed(range(length)):
            if time.monotonic() > deadline:
                break
            shorter = statements[:index] + statements[index + 1 :]
            found = check(shorter)
            if found and found.kind == failure.kind:
                statements, failure = shorter, found
    return statements, failure


def script(sources):
    """Return a program as a script, which runs in the folder of the tests."""
    header = (
        "import cgpuarray, programs.scope\nglobals().update(programs.scope.namespace(cgpuarray))"
    )
    return "\n".join([header, *sources, "close()", ""])


def report(sources, failure):
    return f"{failure.kind}:\n{failure.detail}\n\n{script(sources)}"
