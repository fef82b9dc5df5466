"""Forks, exits and Ctrl-C."""

from pathlib import Path

from busy import need_gpu, on_gpu
from helpers import run_python

IN_CHILD = """
import os, sys, warnings
import numpy as np
import cgpuarray as cg

warnings.filterwarnings("ignore", "This process .* is multi-threaded")

def in_child(action):
    sys.stdout.flush()
    if os.fork() == 0:
        try:
            print(action())
        except RuntimeError as error:
            print("spawn" if "spawn" in str(error) else error)
        sys.exit()
    assert os.wait()[1] == 0
"""


def test_fork_before_the_first_use_works():
    source = """
cg.cuda.Stream.null, cg.get_default_memory_pool()
in_child(lambda: int(cg.arange(5).sum()))
print(int(cg.arange(5).sum()))
"""
    assert run_python(IN_CHILD + source).stdout.split() == ["10", "10"]


def test_fork_after_the_first_use_loses_a_gpu_but_not_downloads():
    source = """
stream, pinned = cg.cuda.Stream(), cg.zeros_pinned(3)
x = cg.asarray(np.ones(2**20, "int32"))
host, total = x.get(), x.sum()
in_child(lambda: int(host.sum()))
in_child(lambda: int(total))
in_child(lambda: x.get().size)
in_child(lambda: (x + 1).size)
in_child(lambda: cg.asarray(host[:9]).size + 2**20 - 9)
in_child(lambda: cg.empty_pinned(2**20).size)
in_child(lambda: stream.synchronize() and 2**20)
print(int(total))
"""
    first, *uses, last = run_python(IN_CHILD + source).stdout.split()
    assert first == last == str(2**20)
    assert uses == ["spawn" if on_gpu() else first] * 6


def test_exit_is_clean_with_live_arrays_streams_and_daemon_threads():
    done = run_python(
        """
        import threading
        import numpy as np
        import cgpuarray as cg

        def churn(started):
            cg.cuda.Stream().use()
            while True:
                (cg.asarray(np.ones(2**20, "int32")) + 1).get()
                started.set()

        for _ in range(2):
            started = threading.Event()
            threading.Thread(target=churn, args=[started], daemon=True).start()
            started.wait()
        stream = cg.cuda.Stream().__enter__()
        stored, event = cg.asarray(np.ones(9, "int32")), stream.record()
        deferred, arriving = stored + 1, stored.get(blocking=False)
    """
    )
    assert done.stderr == ""


def test_ctrl_c_interrupts_every_long_wait():
    need_gpu()
    run_python(f"""
        import signal, sys
        import numpy as np
        import cgpuarray as cg

        sys.path.append({str(Path(__file__).parents[1] / "support")!r})
        from busy import Busy

        busy, host = Busy(gpu_bytes=2**32, gpu_launches=600), np.arange(2**24, dtype="int32")
        x = cg.asarray(host)
        int(x.sum()), x.get()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        busy()
        end = cg.cuda.Stream.null.record()
        for wait in (
            cg.synchronize, end.synchronize, x.get, x[:3].get, lambda: int(x.sum()),
            lambda: x.set(host),
        ):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.01)
                wait()
            except KeyboardInterrupt:
                pass
            assert not end.done, wait
        assert np.array_equal(x.get(), host)
    """)


def test_a_python_that_may_not_have_a_gil_is_refused():
    script = """
        import sys, numpy

        class Flags:
            gil, real = 0, sys.flags
            __getattr__ = lambda self, name: getattr(self.real, name)

        sys.flags = Flags()
        import cgpuarray
    """
    assert "ImportError: cgpuarray needs the GIL" in run_python(script, check=False).stderr
