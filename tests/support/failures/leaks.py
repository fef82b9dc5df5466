"""Counts what the process holds, in C and in Python, to tell whether an action leaks."""

import gc
import itertools
import sys

import numpy as np
from helpers import DTYPES

import cgpuarray as cg
from cgpuarray import _core

_clear_type_cache = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


class Meter:
    """Changes the process for good, so it is for one that does nothing else."""

    def __init__(self):
        _core._watch()
        x = cg.empty(1)
        modules = [module for name, module in sys.modules.items() if name.startswith("cgpuarray")]
        lasting = [None, True, False, NotImplemented, Ellipsis, (), x.device, np.ndarray]
        lasting += [*map(np.dtype, DTYPES), MemoryError, RuntimeError, TypeError, ValueError]
        lasting += [value for module in modules for value in vars(module).values()]
        self.lasting = list({id(value): value for value in lasting}.values())
        gc.collect()
        gc.freeze()  # Later collections then take no time.
        self.names = list(self.read(()))

    def read(self, objects):
        gc.collect()
        _clear_type_cache()  # It holds the names of attributes that were looked up.
        cg.synchronize()
        _core._free_cached(None)
        return {
            "Python blocks": sys.getallocatedblocks(),
            "references": sum(map(sys.getrefcount, self.lasting)),
            "references to arguments": sum(map(sys.getrefcount, objects)),
            "bytes in use": cg.stats()["bytes_in_use"],
            "bytes of the pool": _core._pool_counts()[1],
            **_core._held(),
        }

    def growth(self, action, repeats, objects):
        """The readings wait in an array, since as Python's objects they would count themselves."""
        readings = np.zeros((2, len(self.names)), np.int64)
        readings[0] = list(self.read(objects).values())
        for _ in itertools.repeat(0, repeats):
            action()
        readings[1] = list(self.read(objects).values())
        return readings[1] - readings[0]

    def leaks(self, action, *objects):
        """Name the counts that grow with each repeat of `action`. A cache soon stops growing."""
        growing = True
        for repeats in (1, 2, 4, 8, 16):
            growth = self.growth(action, repeats, objects)
            if not growth.any():
                return []
            growing &= (growth >= repeats) | (repeats < 8)
        return list(itertools.compress(self.names, growing))
