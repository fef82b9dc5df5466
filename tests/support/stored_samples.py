"""What the files in tests/data/format-N hold. As a script, it writes those of today's format.

Files that exist are never written again: every later release must open them as they are.
"""

import inspect
import pickle
from pathlib import Path
from types import FunctionType

import numpy as np
import public_api
from helpers import DTYPES

import cgpuarray as cg

DATA = Path(__file__).parents[1] / "data"
PROTOCOLS = range(2, 6)
BIT_GENERATORS = ["MT19937", "PCG64", "PCG64DXSM", "Philox", "Philox4x32", "SFC64"]
FILL = 'extern "C" __global__ void fill(int *x) { x[threadIdx.x] = VALUE; }'


def host_array(name):
    """Six values of a dtype, its extremes among them."""
    dtype = np.dtype(cg.bfloat16 if name == "bfloat16" else name)
    if dtype.kind == "b":
        values = [True, False, False, True, True, False]
    elif dtype.kind in "iu":
        values = [0, 1, 2, 100, np.iinfo(dtype).min, np.iinfo(dtype).max]
    else:
        values = [-0.0, 1.5, -np.inf, np.nan, 2.0**-20, 57344.0]
        values = list(map(complex, values, values[::-1])) if dtype.kind == "c" else values
    return np.array(values, dtype).reshape(2, 3)


HOST_ARRAYS = {name: host_array(name) for name in [*DTYPES, "bfloat16"]}


def arrays():
    return {name: cg.asarray(host) for name, host in HOST_ARRAYS.items()}


def _used(generator):
    generator.random(3)
    return generator


def _network(cls, **options):
    network = cls(2, 3, 2, **options)
    network.weights = np.arange(network.weights.size) % 7 / 8 - 0.375
    return network


def objects():
    """One of each other kind of thing that pickles."""
    x = cg.asarray(HOST_ARRAYS["int16"])
    random = cg.random
    return {
        "fortran": x.T,
        "strided": x[:, ::-2],
        "empty": x[:0],
        "0-d": x[0, 1, ...],
        "scalars": {name: a[0, 1] for name, a in arrays().items()},
        "dtypes": {name: a.dtype for name, a in arrays().items()},
        "ufuncs": [cg.add, cg.special.erf],
        "device": cg.cuda.Device("cpu"),
        **{name: _used(random.Generator(getattr(random, name)(7))) for name in BIT_GENERATORS},
        "RandomState": _used(random.RandomState(7)),
        "DropoutStates": cg.cudnn.DropoutStates(None, 7),
        "RNN": _network(cg.nn.RNN, nonlinearity="relu", batch_first=True),
        "GRU": _network(cg.nn.GRU, bias=False),
        "LSTM": _network(cg.nn.LSTM, bidirectional=True, dtype="float64"),
        "poly1d": cg.poly1d([2, 0, 1], variable="t"),
        "vectorize": cg.vectorize(abs, otypes="d"),
        "unique_counts": cg.unique_counts(cg.asarray([3, 1, 3])),
        "ElementwiseKernel": cg.ElementwiseKernel("T x", "T y", "y = x * K", options=["-DK=3"]),
        "RawKernel": cg.RawKernel(FILL, "fill", ["-DVALUE=5"]),
        "RawModule": cg.RawModule(code=FILL, options=["-DVALUE=6"]),
    }


_METHODS = FunctionType, cg._core._Dispatcher


def public_code():
    """Each public function, class and method of ours, by its path."""
    found = {}
    for module in public_api.modules():
        for name in module.__all__:
            path, thing = f"{module.__name__}:{name}", getattr(module, name)
            found[path] = thing
            if inspect.isclass(thing) and public_api.is_ours(thing):
                members = inspect.getmembers(thing, lambda x: isinstance(x, _METHODS))
                found |= {f"{path}.{key}": member for key, member in members if key[0] != "_"}
    return {
        path: thing
        for path, thing in found.items()
        if callable(thing) and public_api.is_ours(thing) and not inspect.ismethod(thing)
    }


def write(folder):
    folder.mkdir()
    code = {path: pickle.dumps(thing, 4) for path, thing in public_code().items()}
    (folder / "code.pickle").write_bytes(pickle.dumps(code, 4))
    for name, array in arrays().items():
        cg.save(folder / f"{name}.npy", array)
    cg.savez(folder / "arrays.npz", **arrays())
    cg.savez_compressed(folder / "compressed.npz", **arrays())
    for protocol in PROTOCOLS:
        stored = pickle.dumps({**arrays(), **objects()}, protocol)
        (folder / f"protocol-{protocol}.pickle").write_bytes(stored)


if __name__ == "__main__":
    write(DATA / f"format-{cg._base.pickles.FORMAT}")
