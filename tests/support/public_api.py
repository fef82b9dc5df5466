"""Lists the public names with their signatures. As a script, it pins those that are new.

A name is public if no part of its path starts with an underscore; so are a class's special methods.
"""

import importlib
import importlib.util
import inspect
import pkgutil
import re
from pathlib import Path
from types import MethodDescriptorType

import numpy as np

import cgpuarray as cg

METHOD_TYPES = MethodDescriptorType, cg._core._Dispatcher
PINS = Path(__file__).parents[1] / "data" / "public_api.txt"

# Special methods that Python adds by itself, or that only serve pickles and the interpreter.
INCIDENTAL = """__annotations__ __class_getitem__ __del__ __delattr__ __dict__ __doc__
    __annotate_func__ __annotations_cache__ __buffer__ __release_buffer__
    __getattribute__ __getnewargs__ __getstate__ __init__ __init_subclass__ __new__ __reduce__
    __reduce_ex__ __replace__ __repr__ __setattr__ __setstate__
    __vectorcalloffset__ __weakref__""".split()


def modules():
    """Yield the public modules, but for an adapter whose library is not installed."""
    yield cg
    for found in pkgutil.walk_packages(cg.__path__, "cgpuarray."):
        if "._" not in found.name and is_installed(found.name):
            yield importlib.import_module(found.name)


def is_installed(name):
    return not name.startswith("cgpuarray.dask") or importlib.util.find_spec("dask") is not None


def handed_out():
    """Classes whose members are pinned under the public call or attribute that gives one."""
    x = cg.asarray([[2.0]])
    with cg.profile() as profile:
        cg.evaluate(x + 1)
    return {
        "ndarray.flags": x.flags,
        "get_default_memory_pool()": cg.get_default_memory_pool(),
        "profile()": profile,
        "explain()": cg.explain(x),
        "benchmark()": cg.typing.Timing,
        "mgrid": cg.mgrid,
        "r_": cg.r_,
        "unique_all()": cg.typing.UniqueAllResult,
        "unique_counts()": cg.typing.UniqueCountsResult,
        "unique_inverse()": cg.typing.UniqueInverseResult,
        "linalg.eig()": cg.linalg.EigResult,
        "linalg.eigh()": cg.linalg.EighResult,
        "linalg.qr()": cg.linalg.QRResult,
        "linalg.slogdet()": cg.linalg.SlogdetResult,
        "linalg.svd()": cg.linalg.SVDResult,
        "nn.RNN.parameters()": cg.nn.Parameters,
    }


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith("cgpuarray")


class _Text(str):
    __repr__ = str.__str__


def _default(value):
    """Spell a default as every version of Python and NumPy does."""
    if value is inspect.Parameter.empty or isinstance(value, int | float | str | tuple | None):
        return value
    if isinstance(value, type | np.dtype):
        return _Text(getattr(value, "__name__", None) or value.name)
    return _Text("...")


def _signature(thing, method=False):
    try:
        parameters = list(inspect.signature(thing).parameters.values())
    except ValueError:
        return "(...)"
    plain = [p.replace(annotation=p.empty, default=_default(p.default)) for p in parameters]
    return str(inspect.Signature(plain[method:]))


def _members(path, cls):
    for owner in filter(is_ours, reversed(cls.__mro__)):
        for name, member in vars(owner).items():
            is_method = inspect.isfunction(member) or isinstance(member, METHOD_TYPES)
            if not name.startswith("_") or (name in ("__call__", "__dlpack__") and is_method):
                yield f"{path}.{name}", _signature(member, method=True) if is_method else ""
            elif name.startswith("__") and name not in INCIDENTAL and hasattr(member, "__get__"):
                yield f"{path}.{name}", ""  # Python or a protocol sets its signature.


def _describe(path, thing):
    if isinstance(thing, cg.ufunc):
        yield path, f": ufunc, {thing.nin} in, {thing.nout} out"
    elif isinstance(thing, int) and path.rpartition(".")[2].isupper():
        yield path, f" = {thing}"
    elif not (callable(thing) and is_ours(thing)) or ".typing." in path:
        yield path, ""  # A constant, a module, an alias, or NumPy's own.
    else:
        yield path, _signature(thing)
        if inspect.isclass(thing):
            yield from _members(path, thing)


def describe():
    """Return a line for each public name, by name."""
    pairs = [
        pair
        for module in modules()
        for name in module.__all__
        for pair in _describe(f"{module.__name__}.{name}", getattr(module, name))
    ]
    for source, thing in handed_out().items():
        pairs += _members(
            f"cgpuarray.<{source}>", thing if isinstance(thing, type) else type(thing)
        )
    return {name: name + text for name, text in pairs}


def pinned():
    lines = PINS.read_text().splitlines()
    return {re.match(r"(<.*?>|[\w.])+", line)[0]: line for line in lines}


if __name__ == "__main__":
    lines = describe() | pinned()
    PINS.write_text("".join(f"{lines[name]}\n" for name in sorted(lines)))
