"""The names that a program may use beside `np` and `xp`, each with a meaning for both libraries."""

import contextlib
import functools
from types import SimpleNamespace

import numpy as np

import cgpuarray as cg

STREAMS = 4
# About two milliseconds of one GPU thread: longer than the host takes to queue a whole program.
STALL_TURNS = 250_000


def noise(seed, shape, dtype, whole):
    values = np.random.default_rng(seed).uniform(-9, 9, (2, *shape))
    if whole or np.dtype(dtype).kind in "biu":
        values = values.astype("int64")
    if dtype == "bool":
        return np.array(values[0] > 0)
    return np.array(values[0] + 1j * values[1] if "complex" in dtype else values[0]).astype(dtype)


def apart(value):
    """Copy an operand for NumPy alone, where it would read what it has begun to write."""
    return value.copy() if isinstance(value, np.ndarray) else value


def spread(value, target, key):
    """Broadcast the operand of `at` for NumPy alone, which would read past the end of a vector."""
    return np.broadcast_to(value, target[key].shape) if isinstance(target, np.ndarray) else value


@functools.cache
def on_gpu():
    return str(cg.cuda.Device()) != "cpu"


@functools.cache
def _kernels():
    spin = "for (int k = 0; k < turns; k++) state = (state ^ state >> 7) * 69069u + k;"
    return SimpleNamespace(
        stall=cg.ElementwiseKernel("int32 turns", "uint32 state", spin),
        add=cg.ElementwiseKernel("T a, T b", "T c", "c = a + b;"),
    )


class _Lane:
    """A stream, and memory that only its stalls use. Lane 0 is the null stream, and 1 blocks."""

    def __init__(self, k):
        self.stream = cg.cuda.Stream(non_blocking=k > 1) if k else cg.cuda.Stream.null
        self.state = None

    def stall(self):
        """Hold back what follows on this stream, and leave the rest of the GPU to the others."""
        if self.state is None:
            self.state = cg.asarray(np.ones(1, "uint32"))
        _kernels().stall(STALL_TURNS if on_gpu() else 1, self.state)


_lanes = {}


def _lane(k):
    return _lanes.get(k) or _lanes.setdefault(k, _Lane(k))


def _exchange(x, interface, stream):
    """Export on the current stream, and import on `stream`. On a GPU only that orders the two."""
    if interface and on_gpu():
        other = SimpleNamespace(__cuda_array_interface__=x.__cuda_array_interface__, owner=x)
        stream.use()
        return cg.asarray(other)
    capsule = x.__dlpack__(stream=(stream.ptr or 1) if on_gpu() else None, max_version=(1, 0))
    if not on_gpu() and stream != cg.cuda.get_current_stream():
        stream.wait_event(cg.cuda.get_current_stream().record())
    stream.use()
    device = x.__dlpack_device__()
    other = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: device)
    return cg.from_dlpack(other)


class Host:
    """The meanings under NumPy."""

    xp = np

    def evaluate(self, *arrays):
        """Launch what these arrays still need."""

    def synchronize(self):
        """Launch everything, and wait."""

    def trim(self):
        """Give back the cached memory, so that what is freed next is reused next."""

    def tune(self, small_bytes=None, wide=False, transforms=False):
        """Make small arrays meet the rules for large ones, or the kernels for huge ones."""

    def ordered(self):
        """Make floating scatters add in order, within a block."""
        return contextlib.nullcontext()

    def on(self, k, stalled=False):
        """Go on with stream `k`."""

    def stream(self, k):
        """Use stream `k` within a block."""
        return contextlib.nullcontext()

    def renew(self, k):
        """Destroy stream `k` unless it is current; a new one takes its place."""

    def alias(self, x, interface=False):
        """Export an array and import it again; on a GPU, perhaps by the CUDA Array Interface."""
        return x[...]

    def hand_over(self, x, k, interface=False):
        """Export an array, and read it on stream `k` as another library would."""
        return x

    def copy_abroad(self, x, k):
        """Copy by way of exported memory, which is freed while stream `k` has yet to read it."""
        return x.copy()

    def lend(self, x):
        """Give an array's memory to another library, and return that library's array."""
        return x[...]

    def upload(self, x, host):
        x[...] = host

    def download(self, x):
        """Start a copy to the host, which may be read after `synchronize`."""
        return x.copy()

    def add_by_kernel(self, a, b, out):
        np.add(a, b, out=out)

    def close(self):
        """End the program, and undo its settings."""


class Device(Host):
    """The meanings under cgpuarray."""

    xp = cg

    def __init__(self):
        self._undo = contextlib.ExitStack()
        self._exported = False

    def evaluate(self, *arrays):
        cg.evaluate(*arrays)

    def synchronize(self):
        cg.synchronize()

    def trim(self):
        cg.get_default_memory_pool().free_all_blocks()

    def tune(self, small_bytes=None, wide=False, transforms=False):
        core = cg._core
        if small_bytes is not None:
            self._undo.callback(core._set_small_bytes, core._set_small_bytes(small_bytes))
        if wide:
            self._undo.callback(core._set_wide_threshold, core._set_wide_threshold(0))
        if transforms:
            self._undo.callback(core._set_large_transforms, core._set_large_transforms(2))
            self._undo.callback(core._set_most_recorded_points, core._set_most_recorded_points(0))

    def ordered(self):
        return cg.deterministic()

    def on(self, k, stalled=False):
        stream = _lane(k).stream
        # Two imports of one memory count as two libraries, whose streams the user must order.
        if self._exported:
            stream.wait_event(cg.cuda.get_current_stream().record())
        stream.use()
        if stalled:
            _lane(k).stall()

    @contextlib.contextmanager
    def stream(self, k):
        outer = cg.cuda.get_current_stream()
        with _lane(k).stream as inner:
            yield
        if self._exported:
            outer.wait_event(inner.record())

    def renew(self, k):
        if _lane(k).stream != cg.cuda.get_current_stream():
            _lanes.pop(k).stream.destroy()

    def alias(self, x, interface=False):
        self._exported = True
        return _exchange(x, interface, cg.cuda.get_current_stream())

    def hand_over(self, x, k, interface=False):
        home = cg.cuda.get_current_stream()
        try:
            return _exchange(x, interface, _lane(k).stream).get()
        finally:
            home.use()

    def copy_abroad(self, x, k):
        if not on_gpu():
            return x.copy()
        home, lent = cg.cuda.get_current_stream(), x.copy()
        other = SimpleNamespace(__cuda_array_interface__=lent.__cuda_array_interface__)
        _lane(k).stream.use()
        _lane(k).stall()
        copy = cg.asarray(other).copy()
        home.use()
        del lent
        cg.evaluate(*(cg.ones_like(x) for _ in range(3)))
        return copy

    def lend(self, x):
        self._exported = True
        return self.alias(x, interface=True) if on_gpu() else np.from_dlpack(x)

    def upload(self, x, host):
        x.set(host)

    def download(self, x):
        return x.get(blocking=False)

    def add_by_kernel(self, a, b, out):
        _kernels().add(a, b, out)

    def close(self):
        with self._undo:
            cg.cuda.Stream.null.use()
            cg.synchronize()


def namespace(xp, show=print):
    """Make the globals that a program runs in."""
    meanings = Host() if xp is np else Device()
    names = {name: getattr(meanings, name) for name in vars(Host) if not name.startswith("_")}
    return {**names, "np": np, "noise": noise, "apart": apart, "spread": spread, "show": show}
