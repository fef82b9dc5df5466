"""Statements that call what does not fuse, and the functions that are composed in Python.

In the tables, `a` is an array with elements and `c` another of its shape and dtype. `x` is an axis
of theirs, `n` its length, `k` a small count, `m` a mask of their shape, `i` a vector of indices
along the axis, and `s` a scalar. The first column holds the kinds of dtype that give exactly one
right answer. A row that NumPy refuses for the arrays at hand is drawn again.
"""

import numpy as np

from .builder import UnsuitableError
from .effects import writable
from .values import has_elements

ALL, REAL, NUMBERS, WHOLE, INTEGERS = "biufc", "biuf", "iufc", "biu", "iu"
MOST_ELEMENTS = 6000

VALUES = (
    (ALL, "xp.flip({a}, {x})"),
    (ALL, "xp.rot90({a}, {k})"),
    (ALL, "xp.moveaxis({a}, {x}, 0)"),
    (ALL, "xp.swapaxes({a}, {x}, -1)"),
    (ALL, "xp.expand_dims({a}, {x})"),
    (ALL, "xp.squeeze({a})"),
    (ALL, "xp.atleast_2d({a})"),
    (ALL, "xp.diagonal({a}, {k} - 2)"),
    (ALL, "xp.array_split({a}, 2, {x})[{k} % 2]"),
    (ALL, "xp.unstack({a}, axis={x})[-1]"),
    (ALL, "xp.lib.stride_tricks.sliding_window_view({a}, 2, {x})"),
    (ALL, "xp.stack([{a}, {c}], {x})"),
    (ALL, "xp.hstack([{a}, {c}, {a}])"),
    (ALL, "xp.vstack([{a}, {c}])"),
    (ALL, "xp.column_stack([{a}, {c}])"),
    (ALL, "xp.block([[{a}, {c}], [{c}, {a}]])"),
    (ALL, "xp.append({a}, {c})"),
    (ALL, "xp.array([{a}, {c}])"),
    (ALL, "xp.tile({a}, {k})"),
    (ALL, "xp.repeat({a}, {k}, {x})"),
    (ALL, "xp.repeat({a}, xp.arange({n}) % 3, {x})"),
    (ALL, "xp.resize({a}, ({k}, 5))"),
    (ALL, "xp.pad({a}, {k})"),
    (ALL, "xp.pad({a}, (1, {k}), 'edge')"),
    (ALL, "xp.pad({a}, ({k}, 1), 'wrap')"),
    (ALL, "xp.pad({a}, {k}, 'reflect')"),
    (ALL, "xp.pad({a}, {k}, 'symmetric')"),
    (ALL, "xp.delete({a}, {k} - 1, {x})"),
    (ALL, "xp.delete({a}, {i}, {x})"),
    (ALL, "xp.insert({a}, {k} - 1, {s}, {x})"),
    (ALL, "xp.triu({a}, {k} - 2)"),
    (ALL, "xp.tril({a}, {k} - 2)"),
    (ALL, "xp.diag({a}, {k} - 2)"),
    (ALL, "{a}.flatten('F')"),
    (ALL, "{a}.flat[{k}::2]"),
    (ALL, "xp.take({a}, {i}, {x})"),
    (ALL, "xp.take({a}, {i} * 3 - 2, {x}, mode='wrap')"),
    (ALL, "xp.take({a}, {i} * 3 - 2, mode='clip')"),
    (ALL, "xp.compress({i} > 0, {a}, {x})"),
    (ALL, "xp.extract({m}, {a})"),
    (ALL, "xp.choose({m}.astype('int32'), [{a}, {c}])"),
    (ALL, "xp.select([{m}, {a} == {c}], [{a}, {c}], {s})"),
    (ALL, "xp.argwhere({a})"),
    (ALL, "xp.nonzero({a})[{x}]"),
    (ALL, "xp.count_nonzero({a}, axis={x})"),
    (ALL, "xp.fft.fftshift({a})"),
    (ALL, "xp.meshgrid({a}.flat[:4], {c}.flat[:3])[{k} % 2]"),
    (NUMBERS, "xp.diff({a}, {k}, {x})"),
    (NUMBERS, "xp.ediff1d({a})"),
    (NUMBERS, "xp.nan_to_num({a})"),
    (REAL, "xp.outer({a}.flat[:5], {c})"),
    (REAL, "xp.kron({a}, {c}.flat[:2])"),
    (REAL, "(xp.sort({a}, {x}) + False)"),
    (REAL, "xp.argsort({a}, {x}, kind='stable')"),
    (REAL, "xp.take_along_axis({c}, xp.argsort({a}, {x}, kind='stable'), {x})"),
    (REAL, "xp.lexsort(({a}, {c}), {x})"),
    (REAL, "(xp.partition({a}, 0, {x}).take(0, {x}) + False)"),
    (REAL, "(xp.unique({a}) + False)"),
    (REAL, "xp.searchsorted(xp.sort({a}, None), {c}, 'right')"),
    (REAL, "xp.isin({a}, {c}.flat[:3])"),
    (REAL, "xp.isclose({a}, {c})"),
    (REAL, "(xp.nanmax({a}, {x}) + False)"),
    (REAL, "(xp.fmin({a}, {c}) + False)"),
    ("iuf", "(xp.clip({a}, {s}, {c}) + 0)"),
    ("iuf", "(xp.ptp({a}, {x}) + 0)"),
    ("iuf", "xp.sign({a})"),
    ("iuf", "xp.round({a})"),
    ("f", "xp.modf({a})[{k} % 2]"),
    ("f", "xp.frexp(xp.nan_to_num({a}))[{k} % 2]"),
    (WHOLE, "xp.sort({a}, {x})"),
    (WHOLE, "xp.unique({a}, return_counts=True)[1]"),
    (WHOLE, "xp.unique({a}, return_inverse=True)[1]"),
    (WHOLE, "xp.unique({a}, axis={x})"),
    (WHOLE, "xp.union1d({a}, {c})"),
    (WHOLE, "xp.intersect1d({a}, {c})"),
    (WHOLE, "xp.setdiff1d({a}, {c})"),
    (WHOLE, "xp.trim_zeros({a}.flatten())"),
    (WHOLE, "xp.packbits({a}, {x})"),
    (WHOLE, "xp.trace({a})"),
    (WHOLE, "xp.cumprod({a}, {x})"),
    (WHOLE, "xp.cumulative_sum({a}, axis={x}, include_initial=True)"),
    (WHOLE, "xp.sum({a}, {x}, where={m}, initial={k})"),
    (WHOLE, "xp.add.reduceat({a}, {i}, {x})"),
    (WHOLE, "xp.bitwise_xor.reduce({a}, {x})"),
    (WHOLE, "xp.maximum.outer({a}, {c}.flat[:2])"),
    (INTEGERS, "xp.median({a} % 99, {x})"),
    (INTEGERS, "xp.quantile({a}, 0.3, {x}, method='lower')"),
    (INTEGERS, "xp.bincount(({a} % 5).astype('int32').ravel(), minlength=3)"),
    (INTEGERS, "xp.histogram({a} % 16, 4, (0, 16))[0]"),
    (INTEGERS, "xp.digitize({a}, xp.arange(4))"),
    (INTEGERS, "xp.divmod({a}, {c})[{k} % 2]"),
    (INTEGERS, "xp.gcd({a} % 99, {c} % 50)"),
    (INTEGERS, "xp.polyval({c}.flat[:3], {a})"),
    (INTEGERS, "xp.convolve({a}.flatten(), {c}.flat[:3], 'same')"),
    (INTEGERS, "xp.correlate({a}.flatten(), {c}.flat[:3])"),
    (INTEGERS, "xp.gradient({a} % 64, axis={x})"),
    (INTEGERS, "xp.vdot({a}, {c})"),
    (INTEGERS, "xp.vecdot({a}, {c}, axis={x})"),
    (INTEGERS, "xp.einsum('...i,...i->...', {a}, {c})"),
    (INTEGERS, "xp.tensordot({a}, {c}, {a}.ndim)[()]"),
    (INTEGERS, "xp.apply_along_axis(xp.cumsum, 0, {a}[..., :3])"),
    (INTEGERS, "{a}.byteswap()"),
    # Rounding makes a library's inexact result exact.
    (INTEGERS, "(xp.rint(xp.fft.irfft(xp.fft.rfft({a} % 9, axis={x}), {n}, {x})) + 0)"),
    (INTEGERS, "(xp.rint(xp.fft.ifftn(xp.fft.fftn({a} % 9)).real) + 0)"),
    (INTEGERS, "(xp.rint(xp.linalg.solve(xp.tri(len({a}[:9])), {a}[:9] % 9)) + 0)"),
)

# `t` is the array that is written. NumPy is given copies of operands that it may read too late.
WRITES = (
    (ALL, "{t}.fill({s})"),
    (ALL, "{t}.flat[{k}::2] = {s}"),
    (ALL, "{t}.flat[{i}] = {c}.flat[:1]"),
    (ALL, "xp.put({t}, {i}, apart({c}))"),
    (ALL, "xp.putmask({t}, {m}, apart({c}))"),
    (ALL, "xp.place({t}, {m}, apart({c}))"),
    (ALL, "xp.fill_diagonal({t}, {s})"),
    (ALL, "xp.fill_diagonal({t}, apart({c}[0]))"),
    (ALL, "xp.put_along_axis({t}, {m}.argmax({x}, keepdims=True), {s}, {x})"),
    (ALL, "xp.take(apart({c}), xp.arange({n})[::-1], {x}, out={t})"),
    (ALL, "xp.choose({m}.astype('int32'), [apart({t}), apart({c})], out={t})"),
    (ALL, "xp.concatenate([apart({c}[1:]), apart({t}[:1])], out={t})"),
    (ALL, "xp.stack(list(apart({c})[:8][::-1]), out={t}[:8])"),
    (WHOLE, "{t}.sort({x})"),
    (WHOLE, "{t}[::-1].sort({x})"),
    (WHOLE, "xp.maximum.accumulate({c}, {x}, out={t})"),
    (WHOLE, "xp.max({c}, 0, out={t}[-1, ...])"),
    (INTEGERS, "xp.cumsum({c}, {x}, {t}.dtype, out={t})"),
    (INTEGERS, "xp.sum({c}, 0, {t}.dtype, out={t}[:1], keepdims=True)"),
    (INTEGERS, "xp.clip({c}, 1, 5, out={t})"),
    (INTEGERS, "xp.divmod({c}, 3, out=({t}, None))"),
    (INTEGERS, "xp.divmod({t}[:1], 3, out=({t}[-1:], xp.empty_like({t}[:1])))"),
    (INTEGERS, "xp.negative.at({t}, {i} % len({t}))"),
    (INTEGERS, "{t} @= {c}[..., :1, :].mT * {c}[..., :1, :]"),
    (INTEGERS, "xp.matmul({c}, {t}.mT, out={t})"),
    (INTEGERS, "{t}.byteswap(inplace=True)"),
    ("f", "xp.nan_to_num({t}, copy=False)"),
)


def _is_modest(value):
    return has_elements(value) and value.size <= MOST_ELEMENTS and value.ndim < 5


def _alike(b, name, value):
    """Spell an array with the shape and dtype of `value`, often a view of the same memory."""
    other = b.formula(value.shape, near=name, depth=b.pick([0, 0, 1]))
    if b.value(other).dtype != value.dtype:
        other = b.cast(other, value.dtype)
    return (
        other if b.value(other).shape == value.shape else f"xp.broadcast_to({other}, {value.shape})"
    )


def _fill_in(b, table, name, source):
    """Pick a row for the array that `source` spells, and spell what else it needs."""
    value = b.value(source)
    template = b.pick([template for kinds, template in table if value.dtype.kind in kinds])
    axis = b.random.randrange(-1, value.ndim)
    length = value.shape[axis]
    indices = f"xp.asarray({[b.random.randrange(length) for _ in range(b.pick([1, 3]))]})"
    if b.chance(0.5):
        indices = f"({b.cast(f'{name}.flat[:3]', 'int32')} % {length})"
    fields = {"x": axis, "n": length, "k": b.pick([1, 2, 3]), "i": indices}
    fields |= {"c": _alike(b, name, value), "m": f"({_alike(b, name, value)} != 1)"}
    return template, fields | {"s": b.scalar(value.dtype.kind)}


def function(b):
    name = b.array(_is_modest)
    source = name if b.chance(0.6) else b.formula(b.scope[name].shape, first=name, depth=1)
    template, fields = _fill_in(b, VALUES, name, source)
    if "xp.diag(" in template and b.value(source).size > 100:
        raise UnsuitableError
    call = template.format(a=source, **fields)
    if not isinstance(b.trial(call), np.ndarray | np.generic):
        raise UnsuitableError
    b.mixed_orders = True
    b.bind(call)


def writing_function(b):
    name = b.array(lambda value: _is_modest(value) and writable(value))
    template, fields = _fill_in(b, WRITES, name, name)
    rehearsal = {**b.scope, "rehearsed": b.scope[name].copy()}
    try:
        exec(template.format(t="rehearsed", **fields), rehearsal)
    except (ValueError, TypeError, IndexError):
        raise UnsuitableError from None
    b.add(template.format(t=name, **fields))


def _small_whole(b, source):
    """Spell floats whose products add up exactly; the array itself, if it holds such."""
    value = b.value(source)
    if b.values_known and np.all(np.abs(value) < 20) and np.all(value == np.round(value)):
        return source
    return f"({b.cast(source, 'int32')} % 3).astype('{value.dtype}')"


def large_matmul(b):
    """Multiply matrices that are too large for a fused reduction, and so reach the library."""
    source = b.array(_is_modest)
    if b.kind(source) != "f" or b.scope[source].itemsize < 4:
        source = b.cast(source, "float32")
    b.mixed_orders = True
    square = b.bind(f"xp.resize({_small_whole(b, source)}, (84, 84))", name=b.fresh_name())
    parts = [b.pick([f"{square}[2:, :-2]", f"{square}[:-2, 2:].T"]) for _ in range(2)]
    if b.chance(0.5):
        b.bind(f"({parts[0]} @ {parts[1]} + 0)", name=b.fresh_name())
    else:
        b.add(f"xp.matmul({parts[0]}, {parts[1]}, out={square}[1:-1, 1:-1]); {square} += 0")
    b.focus = square


def matmul(b):
    name = b.array(lambda value: has_elements(value) and value.ndim < 4 and value.size < 20_000)
    value = b.scope[name]
    inner = value.shape[-1]
    other = b.array(lambda v: has_elements(v) and max(v.shape) >= inner)
    shape = b.pick([(inner,), (inner, min(b.scope[other].shape[-1], 40))])
    operands = [name, b.fit(other, shape)]
    dtype = np.result_type(*map(b.value, operands))
    if dtype.kind in "fc":
        if inner * 800 > 2 ** np.finfo(dtype).nmant:
            raise UnsuitableError
        operands = [_small_whole(b, source) for source in operands]
    product = b.pick(["({} @ {})", "xp.dot({}, {})"]).format(*operands)
    b.trial(product)
    b.mixed_orders = True
    b.bind(f"({product} + 0)" if dtype.kind in "fc" else product)
