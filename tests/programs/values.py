"""Statements that bind a name: creation, views, formulas and reductions."""

import math

import numpy as np

from .builder import MAX_SIZE, UnsuitableError, subscript

# Views that may outlive later writes. Floats seen as integers would expose NaN payloads.
LASTING_VIEWS = {
    "int16": ["uint16", "uint8"],
    "int32": ["uint32", "int16", "uint8", "int64"],
    "int64": ["uint64", "int32"],
    "uint8": ["int8", "int16"],
    "float32": ["complex64"],
    "float64": ["complex128"],
    "complex64": ["float32"],
    "complex128": ["float64"],
}


def has_axes(value):
    return value.ndim > 0


def has_elements(value):
    return value.ndim > 0 and value.size > 0


def create(b):
    shape = b.extents
    if b.names and not b.family.flat and b.chance(0.3):
        shape = b.pick([shape[1:], shape[::-1], shape[:1], (*shape[:-1], 1)])
    dtype = b.pick(b.dtypes)
    upload = f"xp.asarray(noise({b.random.randrange(1000)}, {shape}, '{dtype}', {b.chance(0.5)}))"
    others = [
        f"xp.zeros({shape}, dtype='{dtype}')",
        f"xp.full({shape}, {b.scalar(np.dtype(dtype).kind)}, dtype='{dtype}')",
        f"xp.arange({math.prod(shape)}).astype('{dtype}').reshape({shape})",
    ]
    b.bind(upload if not b.names or b.chance(0.5) else b.pick(others))


def _sliced(b, source, value, known):
    items = []
    for extent in value.shape:
        if b.chance(0.1) and value.ndim + len(items) < 6:
            items.append("None")
        if extent and b.chance(0.15):
            items.append(str(b.random.randrange(-extent, extent)))
        else:
            count = b.pick([extent, extent, max(extent - 1, 0), (extent + 1) // 2])
            items.append(b.window(extent, 0 if b.chance(0.02) else count))
    return subscript(source, [*items, "..."])


def _transposed(b, source, value, known):
    order = tuple(b.random.sample(range(value.ndim), value.ndim))
    return f"{source}.T" if value.ndim < 3 else f"{source}.transpose({order})"


def _split(b, source, value, known):
    shape = value.shape
    splits = [(d, k) for d, n in enumerate(shape) for k in (2, 3, 4) if n > k and n % k == 0]
    d, k = b.pick(splits if value.ndim < 5 else [])
    parts = b.pick([(k, shape[d] // k), (shape[d] // k, k)])
    return f"{source}.reshape({(*shape[:d], *parts, *shape[d + 1 :])})"


def _merged(b, source, value, known):
    shape = value.shape
    d = b.pick(range(value.ndim - 1))
    merged = (*shape[:d], shape[d] * shape[d + 1], *shape[d + 2 :])
    source += b.pick([f".reshape({merged})", ".reshape(-1)", ".ravel()"])
    return source if known else f"{source}.copy()"


def _broadcast(b, source, value, known):
    shape = (b.pick([1, 2, 3]), *(3 if n == 1 else n for n in value.shape))
    if math.prod(shape) > MAX_SIZE or len(shape) > 5:
        raise UnsuitableError
    return f"xp.broadcast_to({source}, {shape})"


def _retyped(b, source, value, known):
    if value.dtype.kind == "c" and b.chance(0.7):
        return f"{source}.{b.pick(['real', 'imag'])}"
    dtype = np.dtype(b.pick(LASTING_VIEWS.get(value.dtype.name, [])))
    if dtype.itemsize != value.itemsize:
        packed = known and has_elements(value) and value.strides[-1] == value.itemsize
        if not packed or value.shape[-1] * value.itemsize % dtype.itemsize:
            raise UnsuitableError
    return f"{source}.view('{dtype}')"


VIEWS = (_sliced, _sliced, _sliced, _transposed, _split, _merged, _broadcast)


def view(b, makers=VIEWS):
    """Bind a view of a view, of a named array or of a value that has no name."""
    source = b.computed(has_axes) if b.chance(0.3) else b.array()
    if source in b.names:
        b.mixed_orders = source in b.unknown_layout
    for _ in range(b.pick([1, 1, 2, 3]) if makers is VIEWS else 1):
        source = b.pick(makers)(b, source, b.value(source), not b.mixed_orders)
    b.bind(source)


def window(b):
    """Bind a part of a vector."""
    source = b.computed(has_elements) if b.chance(0.2) else b.array(has_elements)
    b.mixed_orders |= source in b.unknown_layout
    extent = len(b.value(source))
    count = b.pick([extent, max(extent - 1, 1), (extent + 1) // 2])
    b.bind(f"{source}[{b.window(extent, count)}]")


def retyped_view(b):
    view(b, [_retyped])


def float_bits(b):
    source = b.computed(has_axes)
    value = b.value(source)
    if value.dtype.kind != "f" or not b.values_known or np.isnan(value).any():
        raise UnsuitableError
    b.bind(f"({source}.view('int{8 * value.itemsize}') >> 1)")


def element(b, name):
    return subscript(name, [str(b.random.randrange(-n, n)) for n in b.scope[name].shape])


def snapshot(b):
    b.bind(element(b, b.array(has_elements)))


def formula(b):
    name = b.array()
    b.bind(b.formula(b.scope[name].shape, first=b.reads(name, name)))


def convert(b):
    b.bind(b.cast(b.computed(), b.pick(b.dtypes)))


def copy(b):
    b.bind(f"{b.array()}.copy()")


def roll(b):
    source = b.computed(has_elements)
    shape = b.value(source).shape
    axis = b.pick([None, *range(-1, len(shape))])
    rolled = f"xp.roll({source}, {b.pick([1, -1, 2, -7, 40])}, axis={axis})"
    b.bind(b.formula(shape, first=rolled, depth=b.pick([0, 1])))


def concatenate(b):
    source = b.computed(lambda value: has_axes(value) and 3 * value.size <= MAX_SIZE)
    shape = b.value(source).shape
    parts = [source, b.formula(shape, first=source, depth=1), f"{source}[::-1]"]
    parts = b.random.sample(parts, b.pick([2, 3]))
    b.mixed_orders = True
    if not b.family.flat and len(shape) < 4 and b.chance(0.4):
        columns = f"xp.stack([{', '.join(parts)}], axis=-1)"
        b.bind(b.formula((*shape, len(parts)), first=columns, depth=b.pick([0, 1])))
        return
    b.bind(f"xp.concatenate([{', '.join(parts)}], axis={b.random.randrange(len(shape))})")


def _reduced_axes(b, ndim, several=True):
    axis = b.pick([None, *range(-1, ndim)])
    if several and ndim > 2 and b.chance(0.4):
        axis = tuple(b.random.sample(range(ndim), 2))
    return f"axis={axis}" + (", keepdims=True" if b.chance(0.4) else "")


def _sums_exactly(value):
    """Whether every partial sum, in any order, can be represented."""
    sixteenths = np.stack([value.real, value.imag]).astype("float64") * 16
    whole = np.all(sixteenths == np.floor(sixteenths))
    return whole and np.abs(sixteenths).sum() < 2.0 ** np.finfo(value.dtype).nmant


def reduce(b):
    source = b.computed(has_elements)
    value = b.value(source)
    floating = value.dtype.kind in "fc"
    methods = ["any", "all"]
    if value.dtype.kind != "c":
        methods += ["min", "max", "argmin", "argmax"]
    if not floating:
        methods += ["sum"] * 4 + ["prod"]
    elif b.values_known and _sums_exactly(value):
        methods += ["sum"] * 6
    method = b.pick(methods)
    source += f".{method}({_reduced_axes(b, value.ndim, several='arg' not in method)})"
    b.mixed_orders |= "arg" in method and value.ndim > 2
    b.bind(f"({source} + 0)" if floating and method in ("min", "max", "sum") else source)


def scan(b):
    source = b.computed(lambda value: has_elements(value) and has_axes(value))
    value = b.value(source)
    forms = ["xp.logical_xor.accumulate({0}, {1})"]
    if value.dtype.kind in "biu":
        forms += ["{0}.cumsum({1})", "{0}.cumsum()", "xp.maximum.accumulate({0}, {1})"]
    elif b.values_known and _sums_exactly(value):
        forms += ["({0}.cumsum({1}) + 0)"] * 4
    b.mixed_orders |= value.ndim > 2
    b.bind(b.pick(forms).format(source, b.random.randrange(-1, value.ndim)))


def extremum(b):
    """Reduce without leaving the operand's integer dtype, which keeps new kernels rare."""
    source = b.computed(lambda value: has_elements(value) and value.dtype.kind in "iu")
    b.bind(f"{source}.max({_reduced_axes(b, b.value(source).ndim)})")


def _real_floats(b, suits):
    source = b.computed(suits)
    return source if b.kind(source) == "f" else b.cast(source, "float32")


def siblings(b):
    """Reduce one operand in several ways, with nothing between them, or in one expression."""
    source = b.computed(lambda value: has_elements(value) and value.dtype.kind in "iuf")
    if source not in b.names and b.chance(0.5):
        source = b.bind(source, name=b.fresh_name())
    value = b.value(source)
    if value.dtype.kind not in "iuf":
        raise UnsuitableError
    methods = ["min", "max", "min", "max", "any", "argmax"]
    if value.dtype.kind != "f" or (b.values_known and _sums_exactly(value)):
        methods += ["sum"] * 3
    axes = _reduced_axes(b, value.ndim, several=False)
    calls = [
        f"{source}.{method}({axes if b.chance(0.8) else ''})"
        for method in b.random.choices(methods, k=b.pick([2, 2, 3]))
    ]
    b.mixed_orders |= value.ndim > 2
    if b.chance(0.4):
        kept = axes.partition(",")[0] + ", keepdims=True"
        calls = [f"{source} - {source}.max({kept})", f"({source} + 1).min({kept})"]
    if b.chance(0.3):
        b.bind(f"({' + '.join(calls)} + 0)")
        return
    names = [b.fresh_name(letter) for letter in "pqr"[: len(calls)]]
    lines = [f"{name} = {call}" for name, call in zip(names, calls, strict=True)]
    if value.dtype.kind == "f":
        lines += [f"{name} = {name} + 0" for name in names]
    b.add("; ".join(lines))
    for name in names:
        b.note_binding(name)


def transcendental(b):
    """Bind one inexact function of an exact formula; later statements fuse with it."""
    source = _real_floats(b, lambda value: True)
    function = b.pick(["exp", "tanh", "sin", "cos", "arctan", "log1p", "expm1", "log", "power"])
    others = (b.pick([3, 4, -2, 7, 1.5, -0.5, 2.25]),) if function == "power" else ()
    if function.startswith("log") or any(other % 1 for other in others):
        source = f"abs({source})"

    def estimate(scope):
        operand = eval(source, scope)
        info = np.finfo(operand.dtype)
        reference = getattr(np, function)(operand.astype("float64"), *others)
        bound = 8 * (float(info.eps) * np.abs(reference) + float(info.smallest_subnormal))
        return reference, np.where(np.isfinite(reference), bound, 0)

    name = b.bind(f"xp.{function}({', '.join([source, *map(str, others)])})", estimate)
    if b.chance(0.6):
        b.bind(b.formula(b.scope[name].shape, first=name), name=name)


def float_scan(b):
    """Bind running sums, judged by the worst-case error of any order of summation."""
    source = _real_floats(b, has_elements)
    axis = b.pick([None, *range(-1, b.value(source).ndim)])

    def estimate(scope):
        operand = eval(source, scope)
        wide = operand.astype("float64")
        reference, total = wide.cumsum(axis), np.abs(wide).cumsum(axis)
        accumulator = np.finfo(np.promote_types(operand.dtype, "float32"))
        bound = (wide.size * float(accumulator.eps) + float(np.finfo(operand.dtype).eps)) * total
        return reference, np.where(total < float(np.finfo(operand.dtype).max) / 2, bound, np.inf)

    b.bind(f"{source}.cumsum({axis})", estimate)


def float_reduce(b):
    """Bind sums or moments of one operand."""
    source = _real_floats(b, has_elements)
    axes = _reduced_axes(b, b.value(source).ndim)
    count = b.pick([1, 1, 2, 3])
    for method in b.random.choices(["sum", "sum", "mean", "var", "std"], k=count):
        _bind_moment(b, source, method, axes, b.fresh_name() if count > 1 else None)


def _bind_moment(b, source, method, axes, name):
    """It is judged by the worst-case error of any order of summation."""

    def estimate(scope):
        operand = eval(source, scope)
        wide = operand.astype("float64")
        reference = eval(f"x.{method}({axes})", {"x": wide})
        count = wide.size // reference.size
        terms = 4 * wide**2 if method in ("var", "std") else np.abs(wide)
        total = eval(f"x.sum({axes})", {"x": terms})
        accumulator = np.finfo(np.promote_types(operand.dtype, "float32"))
        bound = (count + 4) * float(accumulator.eps) * total / (1 if method == "sum" else count)
        bound += float(accumulator.tiny)
        bound = np.sqrt(bound) if method == "std" else bound
        result = np.finfo(operand.dtype)
        bound += float(result.eps) * np.abs(reference) + float(result.smallest_subnormal)
        # Whether a partial sum overflows depends on the order.
        return reference, np.where(total < float(accumulator.max) / 2, bound, np.inf)

    b.bind(f"{source}.{method}({axes})", estimate, name)
