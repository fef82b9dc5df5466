"""The table of statement kinds, the families of programs, and the generator."""

import contextlib

import numpy as np

from . import effects, indexing, values
from .builder import Builder, Family, UnsuitableError

# Each function takes a Builder and adds statements to it, or raises UnsuitableError.
# Columns: function, then its weight in the families exact, inexact and aliasing.
KINDS = {
    "create": (values.create, 2, 2, 2),
    "view": (values.view, 6, 4, 8),
    "retyped_view": (values.retyped_view, 3, 1, 0),
    "float_bits": (values.float_bits, 1, 0, 0),
    "snapshot": (values.snapshot, 1, 1, 1),
    "formula": (values.formula, 6, 4, 7),
    "convert": (values.convert, 2, 1, 0),
    "copy": (values.copy, 1, 1, 2),
    "roll": (values.roll, 2, 1, 1),
    "concatenate": (values.concatenate, 1, 1, 0.5),
    "reduce": (values.reduce, 4, 1, 0),
    "scan": (values.scan, 1.5, 0, 0),
    "extremum": (values.extremum, 0, 0, 0.5),
    "transcendental": (values.transcendental, 0, 6, 0),
    "float_reduce": (values.float_reduce, 0, 6, 0),
    "float_scan": (values.float_scan, 0, 2, 0),
    "gather": (indexing.gather, 2, 1, 1),
    "scatter": (indexing.scatter, 2, 0.5, 1),
    "scatter_add": (indexing.scatter_add, 1, 0.5, 0.5),
    "assignment": (effects.write(effects.assignment), 4, 2, 6),
    "in_place": (effects.write(effects.in_place), 4, 2, 5),
    "out_argument": (effects.write(effects.out_argument), 2, 1, 1),
    "stencil": (effects.write(effects.stencil), 2, 1, 2),
    "exchange": (effects.write(effects.exchange), 1, 0, 1),
    "write_loop": (effects.write_loop, 1, 1, 1),
    "write_on_stream": (effects.write_on_stream, 1, 0.5, 2),
    "recurrence": (effects.recurrence, 1, 1, 0.3),
    "delete": (effects.delete, 2, 2, 3),
    "evaluate": (effects.evaluate, 1, 1, 1),
    "read": (effects.read, 1, 1, 2),
}


def _weights(column):
    return {kind: row[column] for kind, row in KINDS.items()}


FLOATS = ("float16", "float32", "float32", "float64")
INTEGERS = ("bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64")

FAMILIES = {
    "exact": Family((*INTEGERS, *FLOATS, *FLOATS, "complex64", "complex128"), _weights(1)),
    "inexact": Family(FLOATS, _weights(2), length=12, exact=False),
    # One dtype and one operation need few kernels, which buys many more orders of reads and writes.
    "aliasing": Family(("int32",), _weights(3), (("i", "({0} + {1})"),), depth=1, length=20),
}


def generate(family_name, seed):
    """Return the statements of one program, which ends by showing every array that it holds."""
    family = FAMILIES[family_name]
    b = Builder(family, f"{family_name} {seed}")
    with np.errstate(all="ignore"):
        values.create(b)
        values.create(b)
        while len(b.statements) < family.length:
            (kind,) = b.random.choices(list(family.weights), list(family.weights.values()))
            b.mixed_orders = False
            with contextlib.suppress(UnsuitableError):
                KINDS[kind][0](b)
        for name in b.random.sample(b.names, len(b.names)):
            b.add(f"show({name})")
    return b.statements
