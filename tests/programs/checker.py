"""Runs a program under NumPy, unfused and fused; shrinks one on which they disagree."""

import time
from dataclasses import dataclass

import numpy as np

import cgpuarray as cg

from .builder import PRELUDE, namespace

SHRINKING_SECONDS = 20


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
        evaluate = getattr(xp, "evaluate", lambda *arrays: None)
        self.scope = namespace(xp, evaluate, lambda x: self.shown.append(np.asarray(x).copy()))

    def execute(self, source):
        """Run one statement, and return what it showed."""
        self.shown.clear()
        try:
            with cg.fusion(self.fused):
                exec(source, self.scope)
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
    oracle, unfused = _Run("NumPy", np), _Run("unfused", cg)
    expected = []
    for statement in statements:
        before = dict(oracle.scope)
        want = oracle.execute(statement.source)
        expected.append(unfused.execute(statement.source))
        _compare("the unfused run differs from NumPy", statement.source, expected[-1], want)
        if statement.estimate:
            _adopt(statement, statement.estimate(before), oracle, unfused)
    fused = _Run("fused", cg, fused=True)
    for statement, want in zip(statements, expected, strict=True):
        got = fused.execute(statement.source)
        _compare("the fused run differs from the unfused", statement.source, got, want)


def check(statements):
    """Return the program's first Failure, or None."""
    try:
        with np.errstate(all="ignore"):
            _check(statements)
    except _FailedError as error:
        return Failure(*error.args)
    return None


def shrink(statements, failure):
    """Drop statements for as long as the failure stays; return what is left, and its failure."""
    deadline = time.monotonic() + SHRINKING_SECONDS
    length = None
    while length != len(statements):
        length = len(statements)
        for index in reversed(range(length)):
            if time.monotonic() > deadline:
                break
            shorter = statements[:index] + statements[index + 1 :]
            try:
                found = check(shorter)
            except _InvalidProgramError:
                continue
            if found and found.kind == failure.kind:
                statements, failure = shorter, found
    return statements, failure


def script(statements):
    """Return a program as a script that runs by itself."""
    header = "import numpy as np\nimport cgpuarray as xp\n\nevaluate, show = xp.evaluate, print\n"
    return "\n".join([header, PRELUDE, *(statement.source for statement in statements), ""])
