"""Search for programs on which NumPy, the unfused run and the fused run disagree."""

import argparse
import math
import os
import sys
import tempfile

from .search import Search
from .statements import FAMILIES


def main():
    parser = argparse.ArgumentParser("python -m tests.programs", description=__doc__)
    add = parser.add_argument
    add("--seconds", type=float, default=60, help="when to stop starting programs")
    add("--first-seed", type=int, default=0)
    add("--processes", type=int, default=len(os.sched_getaffinity(0)))
    add("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    add("--programs", type=int, default=math.inf, help="stop after this many")
    add("--failures", type=int, default=20, help="stop after this many")
    add("--patience", type=float, default=120, help="the seconds after which a program hangs")
    add("--no-shrink", action="store_true")
    given = parser.parse_args()

    search = Search(given.families, given.first_seed, given.seconds, given.programs, given.failures)
    # Most of these kernels are never met again, and would crowd the user's cache.
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("CGPUARRAY_CACHE_DIR", cache)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        search.run(given.processes, given.patience, not given.no_shrink)
    counts = ", ".join(f"{count} {family}" for family, count in search.counts.items())
    print(f"{search.counts.total()} programs ({counts}); {len(search.failures)} failed")
    return bool(search.failures)


if __name__ == "__main__":
    sys.exit(main())
