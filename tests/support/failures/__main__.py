"""Sweeps the groups that the command line names, and prints how many points of each kind failed."""

import collections
import json
import signal
import sys
import traceback
import warnings

from cgpuarray import _core

from . import calls
from .leaks import Meter
from .statements import GROUPS
from .sweep import FAILURES, Sweep


def main(groups):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    warnings.simplefilter("ignore")
    _core._set_host_staged(True)
    meter, points, sound = Meter(), collections.Counter(), True
    known = GROUPS | {f"public{k}": calls.statements(k) for k in range(calls.SHARES)}
    for statement in (statement for group in groups for statement in known[group]):
        sweep = Sweep(statement, meter)
        for failure in FAILURES:
            try:
                points[failure.kind] += sweep.run(failure)
            except Exception:
                traceback.print_exc(limit=-3)
                sound = False
    print(json.dumps(points))
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or GROUPS))
