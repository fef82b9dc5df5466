"""Calls public functions with good and bad arguments, again and again, and names those that leak.

``python -m failures.calls [STEP]`` takes every function, or with STEP only every so many of them.
"""

import contextlib
import functools
import json
import sys
import warnings

import numpy as np

import cgpuarray as cg

from .leaks import Meter
from .sweep import Sweep, same

SHARES = 12

# These give other values at each call.
UNREPEATABLE = ("empty", "ndarray", "dropout")

# These write files, change settings or take long by design.
LEFT_OUT = ("save", "dump", "tofile", "set_", "seterr", "benchmark", "__class", "__init", "__del")
# These only call NumPy, which leaks a reference when it refuses to make a dtype of a list.
LEFT_OUT += ("finfo", "iinfo")
LEFT_OUT += ("object_", "str_", "bytes_", "void")  # NumPy's own classes, which take any object.


class Refuses:
    """Raises from inside whichever conversion is tried."""

    def _refuse(self, *args, **options):
        raise ValueError("refused")

    __array__ = __index__ = __float__ = __bool__ = __iter__ = __dlpack__ = _refuse


def functions():
    """Map names to functions. A method takes its array as the first argument."""
    owners = ["cg", "cg.linalg", "cg.fft", "cg.nn", "cg.special", "cg.ndarray", "cg.add"]
    owners = {label: eval(label) for label in [*owners, "cg.random.default_rng(0)"]}
    return {
        f"{label}.{name}": getattr(owner, name)
        for label, owner in owners.items()
        for name in (vars(owner) if owner is cg.ndarray else dir(owner))
        if callable(getattr(owner, name, None))
        and not name.startswith(LEFT_OUT)
        and (not name.startswith("_") or (owner is cg.ndarray and name.endswith("__")))
    }


def statements(share):
    """For a share of the functions: the first call that works, and all that change an array."""
    tries = ["a", "a, b", "a, 1", "a, i", "a, i, v", "v, i, w[:7]", "a, mask, v", "a, b, c", "v, w"]
    tries += ["definite", "stack", "[a, b]", "3", "a, out=b", "a, out=a", "a, b, out=a"]
    tries += ["a, axis=0, out=v", "a, 0, out=v", "a, 0.5, 0, out=v", "a, 0, 1, out=a"]
    for name in list(functions())[share::SHARES]:
        found = name.split(".")[-1].startswith(UNREPEATABLE)
        for statement in (f"r = {name}({text})" for text in tries):
            try:
                sweep = Sweep(statement, None)
            except Exception:
                with contextlib.suppress(IndexError, ValueError):
                    cg.synchronize()
                continue
            if not found or not all(map(same, sweep.old.values(), sweep.new.values())):
                found = True
                yield statement


def arguments():
    """Pairs of positional and keyword arguments. No call makes much of them, or waits long."""
    x, y = cg.asarray(np.eye(3) + 1), cg.asarray(np.eye(3) + 2)
    index, wrong = cg.asarray([0, 2, 1]), cg.asarray(np.ones((2, 5)))
    host, bad, dtype = np.ones((3, 3)), Refuses(), np.dtype("f8", metadata={})
    plain = [
        (x,),
        (x, y),
        (x, 1),
        (x, index),
        (x, index, y),
        (x, host),
        ([x, y],),
        (3,),
        (x, dtype),
    ]
    plain += [(x, wrong), ([x, wrong],), (x, 7), (x, "name"), (x, [9]), (x, None, None, None)]
    plain += [(bad,), (x, bad), (x, [1, bad]), (x, (index, bad)), (x, y, bad), (x, index, bad)]
    options = [{"axis": 0}, {"axis": 5}, {"axis": bad}, {"out": y}, {"out": wrong}, {"no_such": x}]
    options += [{"dtype": dtype}, {"dtype": "U3"}, {"where": bad}]
    cases = [(args, {}) for args in plain]
    cases += [(args, keywords) for keywords in options for args in ((x,), (x, y))]
    return cases, (x, y, index, wrong, host, bad, dtype)


def call_with_all(function, cases, outcomes):
    for args, keywords in cases:
        with contextlib.suppress(Exception):
            outcomes["calls"] += 1
            function(*args, **keywords)
            outcomes["successes"] += 1
    # An index on the device is found to be bad only at a wait, and each wait reports one.
    for _ in cases:
        with contextlib.suppress(IndexError, ValueError):
            return cg.synchronize()
    return cg.synchronize()


def main(step=1):
    warnings.simplefilter("ignore")
    chosen = list(functions().items())[:: int(step)]
    meter, leaks, outcomes = Meter(), {}, {"calls": 0, "successes": 0}
    for name, function in chosen:
        cases, objects = arguments()
        action = functools.partial(call_with_all, function, cases, outcomes)
        if found := meter.leaks(action, *objects):
            leaks[name] = found
    print(json.dumps({"functions": len(chosen), **outcomes, "leaks": leaks}))


if __name__ == "__main__":
    main(*sys.argv[1:])
