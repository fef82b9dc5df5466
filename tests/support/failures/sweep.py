"""Fails the n-th call of each kind in one statement, for every n."""

import contextlib
import itertools
import os
import sys

import numpy as np

import cgpuarray as cg
from cgpuarray import _core

from . import statements

PACKAGE = os.path.dirname(cg.__file__)


class Failure:
    """The n-th call of a kind that the core counts fails, and if `lasting` all later ones."""

    def __init__(self, kind, error, lasting=False, loads_kernels=False):
        self.kind, self.error, self.lasting = kind, error, lasting
        self.loads_kernels = loads_kernels
        self.struck = False

    def __str__(self):
        return f"{self.kind}{' (lasting)' * self.lasting}"

    def during(self, action, n):
        if self.loads_kernels:
            _core._forget_kernels()
        _core._arm_failure(self.kind, n, self.lasting)
        try:
            return action()
        finally:
            self.struck = _core._disarm_failure() > 0


class Interruption(Failure):
    """Ctrl-C in the package's Python code, which notices it as a function starts or C returns."""

    def during(self, action, n):
        points = itertools.count()

        def profile(frame, event, _):
            code = frame.f_code
            if event in ("call", "c_return") and code.co_filename.startswith(PACKAGE):
                # A generator is also entered to be closed, where Python drops any exception.
                closes = event == "call" and code.co_flags & 0x20
                if not closes and next(points) == n:
                    self.struck = True
                    raise KeyboardInterrupt

        self.struck = False
        sys.setprofile(profile)
        try:
            return action()
        finally:
            sys.setprofile(None)


FAILURES = [
    *(
        Failure(kind, MemoryError, lasting)
        for kind in ("heap", "memory", "pinned")
        for lasting in (False, True)
    ),
    *(Failure(kind, RuntimeError) for kind in ("launch", "copy", "library", "order")),
    Failure("compile", RuntimeError, lasting=True, loads_kernels=True),
    Failure("signal", KeyboardInterrupt),
    Interruption("Python signal", KeyboardInterrupt),
]


def on_host(arrays):
    return {name: array.get() for name, array in arrays.items()}


def same(got, want):
    """A library that is short of memory may choose another method, which rounds differently."""
    return got.shape == want.shape and (
        got.tobytes() == want.tobytes() or np.allclose(got, want, rtol=1e-4, atol=1e-4)
    )


def settings():
    return _core._fusion_enabled(), _core._is_deterministic(), cg.cuda.get_current_stream().ptr


class Sweep:
    def __init__(self, statement, meter):
        self.statement, self.meter = statement, meter
        self.code = compile(statement, statement, "exec")
        self.old = on_host(statements.arrays_for(self.code))
        arrays = statements.arrays_for(self.code)
        self.result = statements.run(self.code, arrays)
        self.new = on_host(arrays)
        self.settings = settings()

    def check_finished(self, result, arrays):
        assert len(result) == len(self.result)
        assert all(map(same, result, self.result)), "the result is wrong"
        for name, got in on_host(arrays).items():
            assert same(got, self.new[name]), f"{name} lacks its new value"

    def check_failed(self, arrays):
        assert settings() == self.settings, "the thread's settings changed"
        found = on_host(arrays)
        changed = [name for name in found if not same(found[name], self.old[name])]
        for name in changed:
            assert same(found[name], self.new[name]), f"{name} is neither old nor new"
        if changed:
            arrays = statements.arrays_for(self.code)
        self.check_finished(statements.run(self.code, arrays), arrays)

    def attempt(self, failure, n):
        arrays = statements.arrays_for(self.code)
        with contextlib.suppress(failure.error):
            result = failure.during(lambda: statements.run(self.code, arrays), n)
            assert not (failure.struck and failure.error is KeyboardInterrupt), "Ctrl-C was lost"
            return self.check_finished(result, arrays)
        assert failure.struck, "it failed by itself"
        return self.check_failed(arrays)

    def run(self, failure):
        """Return how many points there were to fail at."""
        for n in itertools.count():
            try:
                leaks = self.meter.leaks(lambda n=n: self.attempt(failure, n))
                assert not leaks, f"it leaks {leaks}"
            except BaseException as error:
                error.add_note(f"in `{self.statement}`, failing {failure} number {n}")
                raise
            if not failure.struck:
                return n
