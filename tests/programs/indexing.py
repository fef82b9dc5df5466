"""Statements that read and write through integer arrays and masks."""

import math

from .builder import MAX_SIZE, UnsuitableError, subscript
from .effects import writable
from .values import has_elements


def _indices(b, extent, near):
    """Spell integers that fit an axis, often computed from the very array that they index."""
    if b.chance(0.25):
        return str([b.random.randrange(-extent, extent) for _ in range(b.pick([1, 3]))])
    name = near if b.chance(0.4) else b.array(has_elements)
    source = b.fit(name, b.scope[name].shape[-b.pick([1, 1, 2]) :])
    if b.value(source).ndim == 0:
        raise UnsuitableError
    source = source if b.value(source).dtype == "int32" else b.cast(source, "int32")
    return f"({source} % {extent})"


def _selection(b, name):
    """Spell a key with one or two advanced items, and give NumPy's result for it."""
    shape = b.scope[name].shape
    items = [b.window(extent, b.pick([extent, (extent + 1) // 2])) for extent in shape]
    axis = b.random.randrange(len(shape))
    if b.chance(0.25):
        items[axis:] = [f"{subscript(name, ['0'] * axis)} != {b.scalar(b.kind(name))}"]
    else:
        items[axis] = _indices(b, shape[axis], name)
        other = b.random.randrange(len(shape))
        if other != axis and b.chance(0.4):
            items[other] = f"xp.asarray({items[axis]}) % {shape[other]}"
        if b.value(f"np.size({items[axis]})") * math.prod(shape) > MAX_SIZE * shape[axis]:
            raise UnsuitableError
    key = f"np.s_[{', '.join(items)}]"
    return key, b.value(f"{name}[{key}]")


def gather(b):
    name = b.array(has_elements)
    key, taken = _selection(b, name)
    # NumPy lays the result out in an order of its own.
    b.mixed_orders = True
    b.bind(b.formula(taken.shape, first=f"{name}[{key}]", depth=b.pick([0, 0, 1])))


def _update(b, kinds):
    """Pick a target and a key, and spell a value."""
    name = b.array(lambda v: writable(v) and v.ndim > 0 and v.dtype.kind in kinds)
    key, region = _selection(b, name)
    if b.chance(0.25):
        value = b.scalar(region.dtype.kind)
    else:
        value = b.formula(region.shape, near=name, depth=b.pick([0, 1]))
        if b.value(value).dtype != region.dtype:
            value = b.cast(value, region.dtype)
    # NumPy may read an overlapping value after it has begun to write.
    return name, key, f"apart({value})"


def scatter(b):
    name, key, value = _update(b, "biufc")
    symbol = "+=" if b.kind(name) != "b" and b.chance(0.25) else "="
    b.add(f"{name}[{key}] {symbol} {value}")


def scatter_add(b):
    name, key, value = _update(b, "iufc")
    if b.kind(name) in "iu":
        b.add(f"xp.add.at({name}, {key}, {value})")
    else:
        ordered = "np.errstate() if xp is np else xp.deterministic()"
        b.add(f"with {ordered}:\n    xp.add.at({name}, {key}, {value})")
