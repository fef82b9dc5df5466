"""Statements that read and write through integer arrays and masks."""

import math

from .builder import MAX_SIZE, UnsuitableError, subscript
from .effects import writable
from .sharing import exportable
from .values import has_elements


def _indices(b, extent, near):
    """Spell integers that fit an axis, often computed from the very array that they index."""
    if b.chance(0.25):
        return str([b.random.randrange(-extent, extent) for _ in range(b.pick([1, 3]))])
    if b.chance(0.15):
        first, step = b.random.randrange(extent), b.pick([1, 1, 2, -1, -3])
        count = b.random.randint(1, len(range(first, extent if step > 0 else -1, step)))
        listed = str([first + step * n for n in range(count)])
        return b.pick([listed, f"xp.array({listed})", f"({first} + xp.arange({count}) * {step})"])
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


def scatter_at(b):
    name, key, value = _update(b, "biufc")
    ufuncs = {"b": ["logical_or", "logical_xor"], "f": ["add", "subtract"], "c": ["add"]}
    whole = ["add"] * 4 + ["subtract", "maximum", "minimum", "bitwise_or", "multiply"]
    ufunc = b.pick(ufuncs.get(b.kind(name), whole))
    if value[len("apart(")] in "-0123456789":
        value = f"np.{b.scope[name].dtype}({value})"
    else:
        value = f"spread({value}, {name}, {key})"
    call = f"xp.{ufunc}.at({name}, {key}, {value})"
    b.add(f"with ordered():\n    {call}" if b.kind(name) in "fc" else call)


def named_indices(b):
    """Index by an array that is then overwritten, perhaps with the result unused and unchecked."""
    name = b.array(has_elements)
    indices = _indices(b, len(b.scope[name]), name)
    if b.value(f"np.size({indices})") * b.scope[name][0].size > MAX_SIZE:
        raise UnsuitableError
    k = b.bind(f"xp.asarray({indices})", name=b.fresh_name())
    if b.chance(0.7):
        b.add(f"evaluate({k})")
    b.mixed_orders = True
    if b.chance(0.5):
        b.add(f"{name}[{k}]")
    elif b.chance(0.6) or not writable(b.scope[name]):
        b.bind(f"{name}[{k}]", name=b.fresh_name())
    else:
        b.add(f"{name}[{k}] = {b.scalar(b.kind(name))}")
    b.add(f"{k}[{b.pick([':1', '...'])}] += {MAX_SIZE}")


def indexed_by_itself(b):
    """Scatter into the very array that holds the indices."""
    name = b.array(lambda v: writable(v) and v.ndim == 1 and v.dtype.name in ("int32", "int64"))
    b.add(f"{name} %= {len(b.scope[name])}")
    key = f"apart({name}[{b.pick([':', '::-1', '1:'])}])"
    b.add(b.pick([f"{name}[{key}] = 0", f"xp.add.at({name}, {key}, 1)"]))


def permuted(b):
    """Scatter an array over itself, perhaps as another import of its memory."""
    name = b.array(lambda v: writable(v) and has_elements(v) and v.dtype.kind in "iu")
    value = f"apart({f'alias({exportable(b, name)})' if b.chance(0.5) else name})"
    key = f"xp.arange({len(b.scope[name]) - 1}, -1, -1)"
    b.add(b.pick([f"{name}[{key}] = {value}", f"xp.add.at({name}, {key}, {value})"]))


def _is_mask(value):
    return value.dtype == bool and has_elements(value)


def new_mask(b):
    name = b.array(lambda value: has_elements(value) and value.dtype.kind in "iuf")
    source = b.reads(name if b.chance(0.5) else b.fit(name, b.scope[name].shape[-1:]), name)
    if b.value(source).ndim == 0:
        raise UnsuitableError
    return b.bind(f"({source} > {b.scalar(b.kind(name))})", name=b.fresh_name())


def pick_by_mask(b, mask=None):
    """Read or write through a mask that has a name, or through a part of it."""
    mask = mask or b.array(_is_mask)
    mask += b.pick(["", "", "", "[1:]", "[:-1]"])
    shape = b.value(mask).shape
    name = b.array(has_elements)
    source = b.fit(name, shape)
    b.mixed_orders = True
    if b.value(source).shape != shape or b.chance(0.2):
        b.bind(f"xp.flatnonzero({mask}).astype('int32')", name=b.fresh_name())
    elif b.chance(0.7) or not writable(b.value(source)):
        b.bind(f"{source}[{mask}]", name=b.fresh_name())
    else:
        b.add(f"{source}[apart({mask})] = {source}[{mask}][::-1]")
