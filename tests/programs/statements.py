"""The table of statement kinds, the families of programs, and the generator."""

import contextlib
import warnings

import numpy as np

from . import calls, effects, indexing, loops, sharing, steady, values
from .builder import Builder, Family, UnsuitableError
from .effects import write


def _attempt(b, kind):
    b.mixed_orders = False
    with contextlib.suppress(UnsuitableError):
        KINDS[kind][0](b)


def _draw(b, kinds):
    """Add one of these kinds of statement, as often as the family has each."""
    (kind,) = b.random.choices(list(kinds), [b.family.weights.get(kind, 0) for kind in kinds])
    _attempt(b, kind)


READS = ("formula", "copy", "roll", "gather", "snapshot", "reduce", "extremum", "scan", "download")
WRITES = ("assignment", "in_place", "stencil", "scatter", "scatter_at", "upload", "user_kernel")
WRITES += ("writing_function", "foreign_access")


def mask_again(b):
    """Pick by one mask before and after something may have changed it."""
    b.focus = mask = indexing.new_mask(b)
    lends = b.family.weights["lend"] and b.chance(0.3)
    if lends:
        sharing.lend(b)
    for _ in range(b.pick([2, 3])):
        b.focus = None
        indexing.pick_by_mask(b, mask)
        b.focus = mask
        if b.chance(0.6):
            _draw(b, ["foreign_access"] if lends else WRITES)


def race(b):
    """Use one array on a stalled stream, and then at once on another."""
    b.focus = name = b.array(effects.writable)
    first, second = b.random.sample([0, 2, 3] if b.chance(0.8) else [1, 2, 3], 2)
    if b.chance(0.4):
        b.add(f"on({b.pick([first, second, second])})")
        b.focus = name = b.bind(f"{name}.copy()", name=b.fresh_name())
    if b.chance(0.15):
        # A use that is over, which the next one on that stream must not be taken for.
        b.add(f"on({first}); show({name})")
    b.add(f"on({first}, stalled=True)")
    _draw(b, b.pick([READS, WRITES]))
    if b.chance(0.1):
        sharing.hand_over(b, second)
    elif b.chance(0.1) and b.scope[name].size > 2 and b.scope[name].dtype.kind != "b":
        around = [f"w = {name} + 1; {name}[1:] = 5; show({name})"]
        around.append(f"w = {name}.copy(); w[[0]] = 5; show(w)")
        b.add(f"on({second}); {b.pick(around)}; del w")
    elif b.chance(0.3):
        _reuse(b, name, second)
    else:
        b.add(f"on({second})")
        for kinds in b.pick([[READS], [WRITES], [["formula", "copy"], WRITES]]):
            _draw(b, kinds)
    if b.chance(0.5):
        b.add(f"show({name if name in b.names and b.chance(0.5) else b.names[-1]})")


def _reuse(b, name, k):
    """Free an array, and fill one of its size on stream `k`. Either stream may allocate that."""
    value, new = b.scope[name], b.fresh_name()
    steps = [f"on({k})", f"del {name}; {new} = xp.empty({value.shape}, '{value.dtype}')"]
    if b.chance(0.5):
        steps = ["evaluate(" + ", ".join(b.names) + ")", *reversed(steps)]
    b.add("; ".join([*steps, f"upload({new}, np.ones({value.shape}, '{value.dtype}'))"]))
    b.names.remove(name)
    b.note_binding(new)


# Each function takes a Builder and adds statements to it, or raises UnsuitableError. Columns:
# the function, then its weight in the families
# exact, inexact, aliasing, calls, loops, streams, vectors and boxes.
KINDS = {
    "create": (values.create, 2, 2, 2, 2, 2, 2, 2, 2),
    "view": (values.view, 6, 4, 8, 4, 4, 0, 0, 2),
    "window": (values.window, 0, 0, 0, 0, 0, 2, 6, 0),
    "retyped_view": (values.retyped_view, 3, 1, 0.1, 0.3, 0.1, 0, 0, 0.3),
    "float_bits": (values.float_bits, 1, 0, 0, 0, 0, 0, 0, 0),
    "snapshot": (values.snapshot, 1, 1, 1, 0.5, 3, 0.5, 0.3, 0),
    "formula": (values.formula, 6, 4, 7, 3, 4, 4, 7, 3),
    "convert": (values.convert, 2, 1, 0, 0.5, 0, 0, 0, 0.3),
    "copy": (values.copy, 1, 1, 2, 1, 1, 2, 3, 1),
    "roll": (values.roll, 2, 1, 1, 0.3, 0.2, 0.3, 0.1, 0),
    "concatenate": (values.concatenate, 1, 1, 0.5, 0.5, 0.2, 0.3, 0.2, 0.3),
    "reduce": (values.reduce, 4, 1, 0, 0.5, 1, 0, 0, 0),
    "siblings": (values.siblings, 1, 1, 0.1, 0, 3, 0, 0, 0),
    "scan": (values.scan, 1.5, 0, 0, 0.5, 0.2, 0, 0, 0),
    "extremum": (values.extremum, 0, 0, 0.7, 0, 1, 0.5, 0.3, 0.3),
    "transcendental": (values.transcendental, 0, 6, 0, 0, 0, 0, 0, 0),
    "float_reduce": (values.float_reduce, 0, 5, 0, 0, 0, 0, 0, 0),
    "float_scan": (values.float_scan, 0, 2, 0, 0, 0, 0, 0, 0),
    "gather": (indexing.gather, 2, 1, 1, 0.5, 0.3, 0.3, 0.1, 0),
    "scatter": (indexing.scatter, 2, 0.5, 1, 0.5, 0.3, 1, 0.4, 0),
    "scatter_at": (indexing.scatter_at, 1, 0.5, 0.5, 0.5, 0.2, 0.5, 0.2, 0),
    "named_indices": (indexing.named_indices, 0.3, 0, 0.3, 0.1, 0, 0.1, 0.15, 0),
    "indexed_by_itself": (indexing.indexed_by_itself, 0.3, 0, 0.3, 0.1, 0, 0, 0.15, 0),
    "permuted": (indexing.permuted, 0.2, 0, 0.2, 0.1, 0, 0, 0.3, 0),
    "pick_by_mask": (indexing.pick_by_mask, 1, 0, 0.5, 0.3, 0, 0.1, 0.1, 0),
    "mask_again": (mask_again, 0.3, 0.1, 0.5, 0.2, 0, 0.1, 0.6, 0),
    "assignment": (write(effects.assignment), 4, 2, 6, 2, 3, 4, 7, 2),
    "in_place": (write(effects.in_place), 4, 2, 5, 2, 3, 3, 5, 2),
    "out_argument": (write(effects.out_argument), 2, 1, 1, 0.5, 0.5, 0.3, 0, 0.5),
    "masked_copy": (write(effects.masked_copy), 0.5, 0.2, 0.3, 0.3, 0.2, 0, 0, 0.5),
    "stencil": (write(effects.stencil), 2, 1, 2, 0.5, 1, 1, 0.5, 1),
    "exchange": (write(effects.exchange), 1, 0, 1, 0, 2, 0.2, 0.3, 0),
    "overlapping_windows": (write(effects.overlapping_windows), 0.3, 0, 0.2, 0, 0, 0, 0.2, 0),
    "upload": (write(effects.upload), 0.5, 0.3, 1, 0.5, 0.5, 1.5, 1.5, 0),
    "user_kernel": (write(effects.user_kernel), 0.2, 0, 0.5, 0.2, 0.2, 2, 0.7, 0),
    "write_loop": (effects.write_loop, 1, 1, 1, 0, 2, 0.2, 0.3, 0.3),
    "recurrence": (effects.recurrence, 1, 1, 0.3, 0, 1, 0.1, 0, 0),
    "element_loop": (loops.element_loop, 0.5, 2, 0.2, 0, 6, 0.1, 0, 0),
    "running_scalar": (loops.running_scalar, 0.3, 0.3, 0.1, 0, 2, 0, 0, 0),
    "slice_run": (loops.slice_run, 0.5, 0.5, 0.4, 0, 3, 0.1, 0, 0.5),
    "box_run": (loops.box_run, 1, 0.5, 0.3, 0, 1, 0.1, 0.3, 10),
    "function": (calls.function, 2, 0.5, 0, 14, 0, 0.1, 0, 0),
    "writing_function": (calls.writing_function, 1, 0.3, 0.3, 6, 0.2, 0.3, 0, 0),
    "matmul": (calls.matmul, 1, 0.5, 0.2, 2, 1, 0.1, 0, 0),
    "large_matmul": (calls.large_matmul, 0.1, 0, 0, 0.4, 0, 0, 0, 0),
    "alias": (sharing.alias, 0.5, 0.2, 0.8, 0.7, 0.3, 0.1, 1, 0.3),
    "block_after_alias": (sharing.block_after_alias, 0, 0, 0, 0, 0, 0.25, 0, 0),
    "across_imports": (sharing.across_imports, 0, 0, 0.1, 0, 0, 0, 0.2, 0),
    "lend": (sharing.lend, 0.3, 0.1, 0.5, 0.3, 0.3, 0, 0.6, 1.5),
    "foreign_access": (sharing.foreign_access, 3, 2, 4, 3, 3, 0, 5, 5),
    "switch": (sharing.switch, 0.3, 0.1, 0, 0.5, 0.2, 4, 0, 0),
    "race": (race, 0, 0, 0, 0.2, 0, 10, 0, 0),
    "write_on_stream": (sharing.write_on_stream, 0.5, 0.3, 0.5, 0, 0.2, 0.5, 0.3, 0),
    "renew": (sharing.renew, 0, 0, 0, 0, 0, 0.1, 0, 0),
    "download": (sharing.download, 0.2, 0.1, 0.2, 0.2, 0.2, 1.5, 0.2, 0),
    "upload_again": (sharing.upload_again, 0.1, 0, 0.1, 0, 0, 0.5, 0, 0),
    "burst": (sharing.burst, 0, 0, 0, 0, 0, 0.6, 0, 0),
    "abandoned_download": (sharing.abandoned_download, 0, 0, 0, 0, 0, 0.3, 0, 0),
    "copy_abroad": (sharing.copy_abroad, 0, 0, 0, 0, 0, 0.4, 0, 0),
    "delete": (effects.delete, 2, 2, 3, 2, 2, 2, 4, 2),
    "evaluate": (effects.evaluate, 1, 1, 1, 1, 1, 1, 1.5, 1),
    "read": (effects.read, 1, 1, 2, 1, 1, 1, 2, 0.5),
}


def _weights(column):
    return {kind: row[column] for kind, row in KINDS.items()}


FLOATS = ("float16", "float32", "float32", "float64")
INTEGERS = ("bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64")

# Few dtypes and one operation need few kernels, which buys many more orders of reads and writes.
PLAIN = {"operations": (("biuf", "({0} + {1})"),), "depth": 1, "large": 0.01}

# One loop, and then a few statements that do not depend on values.
LOOP = {
    "dtypes": ("int32", "int32", "int64", "int64", "uint8", "float32", "float32", "float64"),
    "weights": dict.fromkeys(("formula", "assignment", "in_place", "delete", "evaluate"), 1),
    "exact": False,
    **PLAIN,
}

FAMILIES = {
    "exact": Family((*INTEGERS, *FLOATS, *FLOATS, "complex64", "complex128"), _weights(1)),
    "inexact": Family(FLOATS, _weights(2), length=12, exact=False),
    "aliasing": Family(("int32",), _weights(3), length=22, **PLAIN),
    "calls": Family(("int32", "int32", "float64"), _weights(4), length=12, **PLAIN),
    "loops": Family(("int64", "float64"), _weights(5), length=14, **PLAIN),
    "streams": Family(("int32",), _weights(6), length=24, flat=True, **PLAIN),
    "vectors": Family(("int32",), _weights(7), length=24, flat=True, **PLAIN),
    "boxes": Family(("int32", "int32", "float64"), _weights(8), length=12, tuned=1, **PLAIN),
    "passes": Family(**LOOP, opening=steady.few_turns, length=9, small_bytes=(0, 0, 64, 1024)),
    "spectra": Family(**LOOP, opening=steady.transforms, length=0, small_bytes=(0, 1024, 4096)),
    "steady": Family(**LOOP, opening=steady.many_turns, length=0, small_bytes=(0, 4096, 65536)),
    "stencils": Family(
        **LOOP, opening=steady.time_steps, length=0, tuned=1, small_bytes=(0, 0, 64, 256, 2048)
    ),
}


def generate(family_name, seed):
    """Return the statements of one program, which ends by showing every array that it holds."""
    family = FAMILIES[family_name]
    b = Builder(family, f"{family_name} {seed}")
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        if b.chance(family.tuned):
            wide = ", wide=True" if b.chance(family.large) else ""
            b.add(f"tune(small_bytes={b.pick(family.small_bytes)}{wide})")
        for opening in [family.opening] if family.opening else [values.create] * 2:
            opening(b)
        while len(b.statements) < family.length:
            if b.chance(0.25):
                b.focus = b.pick([None, b.pick(b.names)])
            _draw(b, KINDS)
        for name in b.random.sample(b.names, len(b.names)):
            b.add(f"show({name})")
        for name in b.lent + b.downloads:
            b.add(f"synchronize(); show({name})")
        for line in b.last_lines:
            b.add(line)
    return b.statements
