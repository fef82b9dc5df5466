"""Loops over single elements and rows, and runs of updates to parts of one array."""

import numpy as np

from . import sharing
from .builder import UnsuitableError, slice_source
from .effects import writable, written_value
from .values import has_elements

# Bodies over `i` and `j`, which are below the length of both axes of the matrices `a` and `c`.
# Columns: whether floats come out exactly as NumPy's, and the source. Sums of integers are
# widened, so they are narrowed again before they are stored.
MATRIX_BODIES = (
    (False, "{a}[i, j] -= {a}[i, :j] @ {a}[:j, j]"),
    (False, "{a}[i, j] += xp.dot({c}[i, :j], {a}[j, :j])"),
    (False, "{a}[i, :j] += {c}[:j, :j] @ {a}[:j, i]"),
    (False, "{a}[j, i] = {a}[:i + 1, j].sum().astype({a}.dtype)"),
    (False, "s = {c}[i, :j] @ {a}[:j, j]; {a}[i, j] = s; {a}[j, i] -= s"),
    (True, "{a}[i, j] = {a}[i - 1, j] + {c}[i, j - 1]"),
    (True, "{a}[i, j] += {a}[j, i] * {c}[j, j]"),
    (True, "{a}[i, j], {a}[j, i] = {a}[j, i], {a}[i, j]"),
    (True, "s = {a}[i, j]; {a}[i, j] = j; {a}[j, i] += s"),
    (True, "s = {a}[i, j, ...]; {a}[i, j] = j; s += {c}[j, i]"),
    (True, "{a}[i] -= {a}[j] * {c}[i, j]"),
    (True, "{a}[:, j] += {a}[i, j]"),
    (True, "{a}[i, j] = xp.maximum({a}[i, j], {a}[i - 1, j - 1] + 1) + 0"),
    (True, "{a}[i, j] = {a}[i, :j + 1].max() + 0"),
    (True, "{a}[i, j] += 1 if {c}[j, i] > {a}[i, j] else 2"),
    (True, "{a}[[i, j]] = {a}[[j, i]]"),
    (True, "{a}[i, {c}[j, :i + 1].argmax()] += 1"),
)
VECTOR_BODIES = (
    (False, "{a}[i] -= {c}[:i] @ {a}[:i]"),
    (False, "{a}[:i] += {a}[:i][::-1] * ({c}[:j] @ {a}[:j])"),
    (True, "{a}[i] = {a}[i - 1] + {c}[j]"),
    (True, "{a}[i] += {a}[j] * {c}[i]"),
    (True, "{a}[j], {a}[i] = {a}[i], {a}[j] + 1"),
    (True, "s = {c}[i] + {a}[j]; {a}[j] = i; {a}[i] = s"),
    (True, "{a}[j:] += {a}[i]"),
    (True, "{a}[i] = {c}[j].item()"),
    (True, "{a}[i:i + 1] = {c}[j:j + 1] + {a}[:1]"),
)


def element_loop(b):
    def suits(value):
        return value.ndim in (1, 2) and min(value.shape) > 1 and value.dtype.kind in "if"

    a = b.array(lambda value: suits(value) and writable(value))
    first = b.scope[a]
    c = b.array(lambda v: suits(v) and (v.ndim, v.dtype) == (first.ndim, first.dtype))
    rows = MATRIX_BODIES if first.ndim == 2 else VECTOR_BODIES
    floats = first.dtype.kind == "f"
    if floats and b.family.exact:
        rows = [row for row in rows if row[0]]
    chosen = b.random.choices(rows, k=b.pick([1, 1, 2]))
    count = min(*first.shape, *b.scope[c].shape, 5)
    inner = b.pick(["i", f"{count}", f"i, {count}", "i, -1, -1"])
    body = "".join(f"\n        {source.format(a=a, c=c)}" for _, source in chosen)
    loop = f"for i in range({count}):\n    for j in range({inner}):{body}"
    if floats and not all(exact for exact, _ in chosen):
        # No bound survives such a recurrence, so only the fused and unfused runs are compared.
        b.add(loop, a, lambda scope: (np.zeros(first.shape), np.full(first.shape, np.inf)))
    else:
        b.add(loop)


def running_scalar(b):
    """Carry a 0-d value through a loop that also writes the elements that it reads."""
    name = b.array(lambda v: writable(v) and v.ndim > 0 and v.dtype.kind in "iuf")
    value, total = b.scope[name], b.fresh_name()
    at = f"{name}[{', '.join(f'i % {n}' for n in value.shape)}]"
    update = b.pick([f"{total} += {at}", f"{total} = {total} * 3 + {at}"])
    write = b.pick([f"{at} = {total}", f"{at} += 1", "pass"])
    turns = b.pick([3, 5, 8, 110 if write == "pass" else 4])
    b.add(f"i = 0; {total} = {at}\nfor i in range({turns}):\n    {update}\n    {write}")
    b.note_binding(total)


def _slices(b, extent):
    """Cut an axis into slices, which may leave gaps, overlap or interleave."""
    if b.chance(0.2):
        step = b.pick([2, 3])
        return [f"{start}::{step}" for start in range(min(step, extent))]
    if b.chance(0.3):
        return b.random.sample(["1:", ":-1", "1:-1", "0", "-1", ":"], b.pick([2, 3, 4]))
    cuts = sorted({0, extent, *(b.random.randrange(extent) for _ in range(b.pick([1, 2, 3])))})
    pieces = [slice_source(i, j - i, 1) for i, j in zip(cuts, cuts[1:], strict=False)]
    return b.random.sample(pieces, len(pieces) - (len(pieces) > 2 and b.chance(0.3)))


def slice_run(b):
    """Update slice after slice of a fresh or pending array, as codes with boundaries do."""
    like = b.array(lambda value: has_elements(value) and value.dtype.kind in "iuf")
    shape, dtype = b.scope[like].shape, b.scope[like].dtype
    b.reads(like, like)
    starts = [f"xp.zeros_like({like})", f"xp.full({shape}, 2, '{dtype}')", f"{like}.copy()"]
    name = b.fresh_name()
    if b.chance(0.2):
        axis = b.random.randrange(len(shape))
        cut, before = b.random.randrange(shape[axis]), ":, " * axis
        parts = f"{name}[{before}:{cut}] = {like}[{before}:{cut}]; {name}[{before}{cut}:] = 1"
        b.add(f"{name} = xp.empty({shape}, '{dtype}'); {parts}")
        b.note_binding(name)
    else:
        b.bind(b.pick([*starts, b.formula(shape, first=like, depth=1)]), name=name)
    if b.kind(name) not in "iuf" or not writable(b.scope[name]):
        raise UnsuitableError
    for axis in b.random.sample(range(len(shape)), min(len(shape), b.pick([1, 1, 2]))):
        for item in _slices(b, shape[axis]):
            target = f"{name}[{':, ' * axis}{item}, ...]"
            region = b.value(target)
            value = written_value(b, b.pick([like, like, name]), region)
            symbol = b.pick(["=", "+=", "-="])
            if not np.can_cast(np.result_type(region, b.value(value)), region.dtype, "same_kind"):
                symbol = "="
            b.add(f"{target} {symbol} apart({value})")


def _box(b, shape):
    """Spell a region that covers most of an array, and that is often a box of adjacent elements."""
    if len(shape) == 2 and b.chance(0.2):
        # Rows that start in the middle of the array's own.
        count, length = shape[0] - 1, shape[1]
        start = b.random.randrange(length)
        return f".reshape(-1)[{start}:{start + count * length}].reshape({count}, -1)[:, :-1]"
    items = [b.pick(["1:", ":-1", "1:-1", ":", ":", "2:"]) for _ in shape]
    if b.chance(0.15):
        items = [*(":" for _ in shape[1:]), b.pick(["::2", "::-1"])]
    return f"[{', '.join(items)}]"


def box_run(b):
    """Update most of a pending array, again and again, with readers between."""
    like = b.array(lambda value: has_elements(value) and value.dtype.kind in "iuf")
    shape, name = b.scope[like].shape, b.fresh_name()
    starts = [f"xp.full({shape}, 2, {like}.dtype)", f"{like}.copy()", f"({like} + {like}).copy()"]
    lends = b.family.weights["lend"] and b.chance(0.15)
    if lends:
        b.focus = like
        sharing.lend(b)
    b.bind(starts[0] if lends else b.pick(starts), name=name)
    for _ in range(b.pick([1, 2, 3])):
        target = name + _box(b, shape)
        region = b.trial(target)
        if region.size == 0:
            continue
        value = written_value(b, b.pick([like, like, name]), region)
        if region.dtype.kind == "i" and b.chance(0.1):
            # Only the exponents outside the region would raise.
            b.add(f"w = xp.full({shape}, -1, '{region.dtype}'); w{target[len(name) :]} = 3")
            b.add(f"evaluate(w); xp.power({target}, w{target[len(name) :]}, out={target})")
        elif b.chance(0.5) and np.result_type(region, b.value(value)) == region.dtype:
            b.add(f"{target} += apart({value})")
        else:
            b.add(f"{target} = apart({value})")
        if b.chance(0.2):
            b.mixed_orders = False
            b.bind(b.formula(region.shape, first=b.reads(target, name)), name=b.fresh_name())
    if lends:
        sharing.foreign_access(b)
