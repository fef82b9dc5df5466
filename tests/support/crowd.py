"""Eight threads at work on shared arrays, in rounds between which all is checked and measured.

The updates of shared elements commute, so their sum is known whatever order the threads take.
"""

import ctypes
import gc
import queue
import random
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import cgpuarray as cg

THREADS, STEPS, LEAST_ROUNDS = 8, 40, 8
LONG, SHORT = 300_000, 512  # On either side of the size at which fusion's rules change.

TABLE = np.arange(LONG, dtype="int32") % 1000
add_by_kernel = cg.ElementwiseKernel("int32 step", "int32 total", "total += step;")


class Shared:
    def __init__(self):
        self.table = cg.asarray(TABLE)  # Only read.
        self.mask = self.table[:SHORT] % 3 == 0
        self.total = cg.zeros(LONG, "int32")  # Added to by all, anywhere.
        self.level = cg.zeros(LONG, "int32")  # Added to by all, so that its elements stay equal.
        self.exported = cg.zeros(SHORT, "int32")
        self.rows = cg.zeros((THREADS, SHORT), "int32")  # Each thread writes one.
        self.address = self.exported.data.ptr
        self.parcels = queue.SimpleQueue()  # Pending arrays, for whichever thread comes next.


class Member:
    """One thread's actions, and its account on the host of what it has added."""

    def __init__(self, shared, number):
        self.shared, self.number, self.random = shared, number, random.Random(number)
        self.total, self.row = np.zeros(LONG, "int32"), np.zeros(SHORT, "int32")
        self.level = self.exported = 0
        self.stream = cg.cuda.Stream(non_blocking=number % 2) if number > 1 else cg.cuda.Stream.null

    def window(self):
        length = self.random.choice([1, SHORT, SHORT, LONG - 8])
        start = self.random.randrange(min(LONG - length, 2 * SHORT))
        return slice(start, start + length)

    def add_to_a_window(self, k):
        part = self.window()
        self.shared.total[part] += self.shared.table[part] * k
        self.total[part] += TABLE[part] * k

    def scatter(self, k):
        cg.add.at(self.shared.total, self.shared.table[k : k + SHORT] // 2, k)
        np.add.at(self.total, TABLE[k : k + SHORT] // 2, k)

    def add_by_kernel(self, k):
        part = self.window()
        add_by_kernel(k, self.shared.total[part])
        self.total[part] += k

    def raise_the_level(self, k):
        cg.add(self.shared.level, k, out=self.shared.level)
        self.level += k

    def keep_a_snapshot(self, k):
        """It is of one moment, and stays as it is while the others write."""
        snapshot = self.shared.level + k
        first = int(snapshot[0])
        self.raise_the_level(k)
        assert int(snapshot.min()) == int(snapshot.max()) == first

    def add_to_exported(self, k):
        before = self.shared.exported + 0
        cg.add(self.shared.exported, k, out=self.shared.exported)
        self.exported += k
        assert np.ptp(before.get()) == 0
        assert self.shared.exported.data.ptr == self.shared.address

    def shift_own_row(self, k):
        row = self.shared.rows[self.number]
        before = row * 2
        row[1:] = row[:-1] + k
        assert_array_equal(before.get(), self.row * 2)
        self.row[1:] = self.row[:-1] + k

    def upload_own_row(self, k):
        self.row = TABLE[k : k + SHORT].copy()
        self.shared.rows[self.number].set(self.row)

    def pass_a_parcel(self, k):
        part = self.window()
        self.shared.parcels.put((self.shared.table[part] * k + 1, part, k))
        parcel, part, k = self.shared.parcels.get()
        parcel -= 1
        assert_array_equal(parcel.get(), TABLE[part] * k)

    def pick_and_sort(self, k):
        picked = (self.shared.table[:SHORT] ^ k)[self.shared.mask]
        want = np.sort((TABLE[:SHORT] ^ k)[TABLE[:SHORT] % 3 == 0]).cumsum()
        assert_array_equal(cg.sort(picked).cumsum().get(), want)

    def multiply(self, k):
        matrix = (self.shared.table[k : k + 72 * 72] % 8).astype("float32").reshape(72, 72)
        want = (TABLE[k : k + 72 * 72] % 8).reshape(72, 72)
        assert_array_equal((matrix @ matrix).get(), want @ want)

    def wait(self, k):
        if k == 1:
            cg.synchronize()
        elif k == 2:
            with cg.cuda.Stream(non_blocking=True):
                self.raise_the_level(k)
        else:
            self.stream.synchronize()

    ACTIONS = (
        *(add_to_a_window, scatter, add_by_kernel, raise_the_level, keep_a_snapshot),
        *(add_to_exported, shift_own_row, upload_own_row, pass_a_parcel, pick_and_sort),
        *(multiply, wait),
    )

    def work(self):
        with self.stream, cg.fusion(self.number != THREADS - 1):
            for action in self.random.choices(self.ACTIONS, k=STEPS):
                action(self, self.random.randint(1, 9))


def check(shared, members):
    def added(name):
        return np.sum([getattr(member, name) for member in members], axis=0).astype("int32")

    for name in ("total", "level", "exported"):
        assert_array_equal(getattr(shared, name).get(), added(name), name)
    assert_array_equal(shared.rows.get(), [member.row for member in members])
    assert_array_equal(shared.table.get(), TABLE)


class _MallocInfo(ctypes.Structure):
    _fields_ = [(f"field{k}", ctypes.c_size_t) for k in range(10)]


def allocated_bytes():
    """What malloc has handed out, where glibc tells; the cpu device's pool is left out."""
    info = getattr(ctypes.CDLL(None), "mallinfo2", None)
    if info is None:
        return 0
    info.restype = _MallocInfo
    counts = info()
    on_host = str(cg.cuda.Device()) == "cpu"
    return counts.field4 + counts.field7 - on_host * cg.get_default_memory_pool().total_bytes()


def measure():
    gc.collect()
    cg.synchronize()
    return {
        "in_use": cg.stats()["bytes_in_use"],
        "pooled": cg.get_default_memory_pool().total_bytes(),
        "resident": int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize(),
        "allocated": allocated_bytes(),
        "launches": cg.stats()["launches"],
    }


def run(seconds):
    """Work for at least this long, and return the measures of memory after each round."""
    sys.setswitchinterval(1e-4)
    shared, samples = Shared(), []
    members = [Member(shared, number) for number in range(THREADS)]
    deadline = time.monotonic() + seconds
    while len(samples) < LEAST_ROUNDS or time.monotonic() < deadline:
        with ThreadPoolExecutor(THREADS) as threads:
            list(threads.map(Member.work, members))
        check(shared, members)
        samples.append(measure())
    return samples
