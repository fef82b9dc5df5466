"""The long search: many programs, in processes that may crash or hang and are then replaced."""

import collections
import faulthandler
import functools
import itertools
import multiprocessing
import resource
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

from . import checker
from .statements import generate

# Loaded kernels and plans add up, so a process is replaced after this many programs or bytes.
MOST_PROGRAMS = 3000
MOST_SECONDS = 150
MOST_BYTES = 3 << 30


def _serve(pipe):
    """Answer (family, seed, the statements to keep) with the sources, and then with the verdict."""
    faulthandler.enable()
    program = functools.lru_cache(maxsize=1)(generate)
    while request := pipe.recv():
        family, seed, kept = request
        sent = False
        try:
            statements = program(family, seed)
            pipe.send([statement.source for statement in statements])
            sent = True
            if kept is None:
                failure = checker.check(statements)
            else:
                failure = checker.check_part([statements[index] for index in kept])
        except Exception:
            if not sent:
                pipe.send([])
            failure = checker.Failure(checker.BROKEN, traceback.format_exc())
        pipe.send((failure, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024))


class Worker:
    """A process that checks programs. One that takes `patience` seconds over a program hangs."""

    def __init__(self, patience):
        self.patience = patience
        self.process = None
        self.sources = []

    def _start(self):
        context = multiprocessing.get_context("spawn")
        self.pipe, other_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(other_end,), daemon=True)
        self.process.start()
        other_end.close()
        self.programs, self.born = 0, time.monotonic()

    def stop(self):
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.pipe.close()
            self.process = None

    def _receive(self):
        if not self.pipe.poll(self.patience):
            raise TimeoutError
        return self.pipe.recv()

    def check(self, family, seed, kept=None):
        """Return the Failure of a program or of some of its statements, or None."""
        if self.process is None:
            self._start()
        started = False
        try:
            self.pipe.send((family, seed, kept))
            self.sources = self._receive()
            started = True
            failure, peak_bytes = self._receive()
        except (EOFError, OSError) as error:
            hung = isinstance(error, TimeoutError)
            self.process.join(0 if hung else 5)
            detail = f"no answer in {self.patience} s" if hung else f"code {self.process.exitcode}"
            self.stop()
            kind = "the process hangs" if hung else "the process dies"
            return checker.Failure(kind if started else checker.BROKEN, detail)
        self.programs += 1
        old = self.programs >= MOST_PROGRAMS or time.monotonic() - self.born > MOST_SECONDS
        # An error of the device may have cost the process its GPU.
        if old or peak_bytes > MOST_BYTES or (failure and "RuntimeError" in failure.kind):
            self.stop()
        return failure


class Search:
    """Gives each family the same time, so those that seldom compile run far more programs."""

    def __init__(self, families, first_seed, seconds, most_programs, most_failures):
        self.seeds = {family: itertools.count(first_seed) for family in families}
        self.deadline = time.monotonic() + seconds
        self.most_programs, self.most_failures = most_programs, most_failures
        self.spent = dict.fromkeys(families, 0.0)
        self.counts = collections.Counter()
        self.failures = []
        self.lock = threading.Lock()

    def _next_program(self):
        with self.lock:
            enough = self.counts.total() >= self.most_programs
            if enough or len(self.failures) >= self.most_failures:
                return None
            if time.monotonic() > self.deadline:
                return None
            family = min(self.spent, key=self.spent.get)
            self.spent[family] += 1e-3  # So that workers which start together spread out.
            self.counts[family] += 1
            return family, next(self.seeds[family])

    def _work(self, patience, shrinks):
        worker = Worker(patience)
        try:
            while program := self._next_program():
                start = time.monotonic()
                failure = worker.check(*program)
                self.spent[program[0]] += time.monotonic() - start
                if failure:
                    self.failures.append(program)
                    self._report(worker, program, failure, shrinks)
        finally:
            worker.stop()

    def _report(self, worker, program, failure, shrinks):
        sources = worker.sources
        kept = list(range(len(sources)))
        if shrinks and failure.kind != checker.BROKEN:
            kept, failure = checker.shrink(kept, failure, functools.partial(worker.check, *program))
        report = checker.report([sources[index] for index in kept], failure)
        print(f"FAILED {program[0]} {program[1]}: {report}", flush=True)

    def run(self, processes, patience, shrinks):
        with ThreadPoolExecutor(processes) as threads:
            jobs = [threads.submit(self._work, patience, shrinks) for _ in range(processes)]
            try:
                for job in jobs:
                    job.result()
            finally:
                self.deadline = 0
