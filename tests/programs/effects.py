"""Statements that write, loop, drop names or force evaluation."""

import numpy as np

from .builder import UnsuitableError, subscript
from .values import element, has_elements


def writable(value):
    return value.flags.writeable and value.size > 0


def target_of(b):
    """Pick a region to write: a few elements, most of an array, or all of it."""
    name = b.array(writable)
    source = f"{name}.T" if b.scope[name].ndim > 1 and b.chance(0.15) else name
    reach = b.pick(["few", "most", "most", "all"])
    items = []
    for extent in b.value(source).shape:
        counts = {"few": [1, 2, extent // 3], "most": [extent, extent - 1], "all": [extent]}
        if reach == "few" and b.chance(0.3):
            items.append(str(b.random.randrange(extent)))
        else:
            items.append(b.window(extent, min(max(b.pick(counts[reach]), 1), extent)))
    if not any(":" in item for item in items):
        items.append("...")
    target = subscript(source, items)
    return name, target, b.value(target)


def _gathered(b, name, shape):
    """Spell a read of an array at computed places, which the kernel of a write cannot foresee."""
    if b.chance(0.5):
        return f"xp.roll({b.fit(name, shape)}[None], {b.pick([1, -1, 3])}, -1)[0]"
    line = subscript(name, ["0"] * (b.scope[name].ndim - 1))
    places = np.arange(shape[-1])
    if places.size > 100:
        raise UnsuitableError
    places = (b.random.randrange(100) - places) % len(b.value(line))
    return f"{line}[xp.asarray({places.tolist()})]"


def written_value(b, name, region):
    if b.chance(0.15):
        return b.scalar(region.dtype.kind)
    if b.chance(0.1) and has_elements(region) and has_elements(b.scope[name]):
        return b.storable(_gathered(b, name, region.shape), region.dtype)
    source = b.formula(region.shape, near=name, depth=0 if b.chance(0.5) else None)
    return b.storable(source, region.dtype)


def assignment(b):
    name, target, region = target_of(b)
    source = written_value(b, name, region)
    value = b.value(source)
    # Between overlapping vectors NumPy only picks a direction, which is not enough if their
    # steps or dtypes differ.
    if region.ndim < 2 and np.may_share_memory(value, region):
        steps = [abs(stride) for stride in (*value.strides, *region.strides)]
        if len(set(steps)) > 1 or value.dtype != region.dtype or value.shape != region.shape:
            source += ".copy()"
    return f"{target} = {source}"


def _combining(b, region, other):
    """Pick (operator, ufunc), and make `other` an operand whose result casts to the region's."""
    rows = [
        ("biufc", "+", "add"),
        ("iufc", "-", "subtract"),
        ("biuf", "*", "multiply"),
        ("biu", "^", "bitwise_xor"),
    ]
    allowed = "".join(template for _, template in b.family.operations)
    kind = region.dtype.kind
    _, symbol, ufunc = b.pick([row for row in rows if kind in row[0] and row[1] in allowed])
    if not np.can_cast(np.result_type(region, b.value(other)), region.dtype, "same_kind"):
        other = b.cast(other, region.dtype)
    return symbol, ufunc, other


def in_place(b):
    name, target, region = target_of(b)
    symbol, _, other = _combining(b, region, written_value(b, name, region))
    whole = region.shape == b.scope[name].shape and b.chance(0.5)
    return f"{name if whole else target} {symbol}= {other}"


def out_argument(b):
    name, target, region = target_of(b)
    left = b.fit(name, region.shape)
    _, ufunc, right = _combining(b, region, written_value(b, name, region))
    plain = np.result_type(region, b.value(right)) == region.dtype
    mask = f", where={b.operand(region.shape, name)} != 1" if plain and b.chance(0.25) else ""
    return f"xp.{ufunc}({left}, {right}, out={target}{mask})"


def stencil(b):
    name = b.array(
        lambda v: writable(v) and v.ndim > 0 and min(v.shape) > 2 and v.dtype.kind in "iuf"
    )
    ndim = b.scope[name].ndim

    def shifted(axis=None, item=None):
        return subscript(name, [item if d == axis else "1:-1" for d in range(ndim)])

    axes = b.random.sample(range(ndim), min(ndim, b.pick([1, 2])))
    total = " + ".join(shifted(axis, item) for axis in axes for item in ("2:", ":-2"))
    if b.scope[name].dtype.kind == "f":
        total = f"0.25 * ({total})"
    return f"{shifted()} {b.pick(['=', '+='])} {total} - {shifted()}"


def masked_copy(b):
    name, target, region = target_of(b)
    value = b.cast(b.formula(region.shape, near=name, depth=b.pick([0, 1])), region.dtype)
    value = value.replace(f".astype('{region.dtype}')", f".astype('{region.dtype}', copy=False)")
    mask = f"{b.operand(region.shape, name)} != 1"
    return f"xp.copyto({target}, apart({value}), where={mask})"


def upload(b):
    _, target, region = target_of(b)
    host = f"noise({b.random.randrange(1000)}, {region.shape}, '{region.dtype}', True)"
    return f"upload({target}, {host})"


def user_kernel(b):
    name, target, region = target_of(b)
    other = b.array(lambda value: value.dtype == region.dtype and value.size > 0)
    operands = [b.fit(each, region.shape) for each in (name, other)]
    values = [region, *map(b.value, operands)]
    if region.dtype.name not in ("int32", "float32", "float64") or not all(v.ndim for v in values):
        raise UnsuitableError
    return f"add_by_kernel({', '.join(operands)}, {target})"


def overlapping_windows(b):
    """Update a view in which elements repeat. Each is read before any is written."""
    name = b.array(lambda v: writable(v) and v.ndim == 1 and v.size > 3 and v.dtype.kind in "iuf")
    view = f"xp.lib.stride_tricks.sliding_window_view({name}, {b.pick([2, 3])}, writeable=True)"
    return f"w = {view}; w += 1; del w"


def exchange(b):
    name = b.array(lambda value: writable(value) and value.ndim > 0)
    first, second = element(b, name), element(b, name)
    return f"{first}, {second} = {second}, {first}"


def write(spell):
    """Make a statement kind of a function that spells a write."""
    return lambda b: b.add(spell(b))


def write_loop(b):
    with b.repeating():
        spells = b.random.choices([assignment, in_place, stencil], k=b.pick([1, 2]))
        body = "".join(f"\n    {spell(b)}" for spell in spells)
    b.add(f"for _ in range({b.pick([2, 3, 4])}):{body}")


def recurrence(b):
    """Rebind one name in a loop, now and then for long enough to reach the limits of fusion."""
    name = b.array(lambda value: has_elements(value) and value.dtype.kind in "iuf")
    value = b.scope[name]
    other = b.fit(b.array(lambda v: v.dtype == value.dtype and v.size > 0), value.shape)
    b.reads(name, name)
    factor = 0.5 if value.dtype.kind == "f" else 3
    turns = 60 if b.chance(0.1) else b.pick([2, 3])
    b.add(f"for turn in range({turns}):\n    {name} = {name} * {factor} + {other} + turn")
    b.note_binding(name)


def delete(b):
    name = b.pick(b.names if len(b.names) > 2 else [])
    b.add(f"del {name}")
    b.names.remove(name)


def evaluate(b):
    b.add(f"evaluate({', '.join(b.random.sample(b.names, min(len(b.names), b.pick([1, 2]))))})")


def read(b):
    name = b.array(has_elements)
    part = b.fit(name, b.scope[name].shape[1:])
    b.add(b.pick([f"show({name})", f"show({part})", f"show({element(b, name)}.item())"]))
