"""Loops that repeat one body until its plan is remembered, and then change something.

Each part of the body is a function in the list `body`, and so a statement that shrinking can drop.
"""

import contextlib
import math

from . import passes
from .builder import UnsuitableError
from .passes import Scene

LOCALS = "p, q, m"


def _shape(b):
    draw = b.random.randint
    return b.pick(
        [
            (draw(8, 90),),
            (draw(1100, 9000),),
            (draw(8, 20),) * 2,
            (draw(8, 40), draw(9, 70)),
            (draw(40, 130), draw(17, 300)),
            (draw(40, 300), b.pick([3, 4])),
            (draw(1030, 1100), draw(5, 12)),
            (draw(6, 9), draw(1000, 2100)),
            (draw(6, 12), draw(6, 12), b.pick([3, 4, 9])),
            (b.pick([3, 5]), draw(33, 40), draw(33, 40)),
            (draw(7, 20), draw(7, 20), draw(9, 40)),
        ]
    )


def _grid(b):
    """Often several tiles along each axis."""
    draw = b.random.randint
    large = [(draw(3000, 40_000),), (draw(70, 300), draw(130, 600))]
    large += [(draw(20, 50), draw(20, 50), draw(33, 80)), (draw(30, 70), draw(30, 140))]
    if b.chance(0.15):  # So large that the cost model itself chooses many stages.
        return b.pick([(draw(600, 900), draw(600, 900)), (draw(150_000, 300_000),)])
    return b.pick(large) if b.chance(0.7) else _shape(b)


def _change(s):
    """Spell something that happens once, or from some turn on."""
    (a, b), every = s.two(), ", ".join(s.fields)
    axis = s.axis()
    row = f"noise(t, {a}.shape[1:], '{s.dtype}', True)"
    changes = [
        f"k = {'0.0625 * (t % 7)' if s.floats else 't % 7'}",
        s.pick(["i = j", "i, j = j, i", "j = (j + 1) % 3", "i = t % 3"]),
        s.pick([f"{a} = {b}", f"{a} = {s.at(b, {axis: '::-1'})}", f"{a}, {b} = {b}, {a}"]),
        s.pick([f"{a} = {a}.copy()", f"{a} = {a}.T.copy().T", f"{a} = xp.ones_like({a})"]),
        f"held.append({s.pick([a, f'{a}[1:]', f'{a}.copy()', f'{a} + 1', f'{a}[i] * 2'])})",
        f"held.append({s.pick([a, s.at(a, {}, '1'), f'{a}[{a} > {b}]', f'{a}.max() + 0'])})",
        "held += kept",
        "del held[:-1]",
        s.pick([f"evaluate({a})", "synchronize()", f"show({a}[1])", "trim()"]),
        s.pick([f"upload({a}[1, ...], {row})", f"{a}[1] = k", f"{a}[...] = {b} + 1"]),
        s.pick(["w[i] = 3", "w += 1", "w[::-1].sort()", f"upload(w, np.ones(4, '{s.dtype}'))"]),
        s.pick([f"lent = lend({a})", f"{a} = alias({a})", f"on({s.pick([0, 1, 2])})"]),
    ]
    if s.shape[axis] > 7:
        smaller = s.at("x", {axis: s.pick(["1:", ":-1"])}) + s.pick(["", ".copy()"])
        shrink = f"{every} = [{smaller} for x in ({every})]"
        changes += [f"if {a}.shape[{axis}] > {max(7, s.shape[axis] - 2)}: {shrink}"] * 2
    return s.pick(changes)


def _define(b, s, lines, condition=None):
    names = ", ".join([*s.fields, "k, i, j, w, kept, held, lent"])
    names += f", {LOCALS}" * b.chance(0.3)
    if condition:
        lines = [f"if {condition}:", *(f"    {line}" for line in lines)]
    source = "\n    ".join(["@body.append\ndef _(t):", f"global {names}", *lines])
    b.add(source)


def _scene(b, shape):
    dtype = b.dtypes[0]
    s = Scene(b, shape, dtype, [b.fresh_name(letter) for letter in "abc"[: b.pick([2, 2, 3])]])
    table = f"xp.asarray(np.array([2, 1, 3, 0], '{dtype}'))"
    k = 0.25 if s.floats else 2
    b.add(f"body, kept, held, lent, k, i, j, w = [], [], [], None, {k}, 1, 2, {table}")
    for name in s.fields:
        start = f"xp.asarray(noise({b.random.randrange(1000)}, {shape}, '{dtype}', False))"
        b.add(f"{name} = {start}{b.pick(['', '', '', '', ' + 1', '.T.copy().T'])}")
    return s


def _loop(b, shape, kinds, parts, turns):
    s = _scene(b, shape)
    turns = min(turns, 17 + 2_000_000 // math.prod(shape))
    branches = turns > 20 and b.chance(0.1)
    while parts > 0:
        with contextlib.suppress(UnsuitableError):
            lines = b.pick(kinds)(s)
            _define(b, s, lines, f"t * t * {parts} % 11 < 5" if branches else None)
            parts -= 1
    if turns > 5 and b.chance(0.6):
        read = b.pick([f"show({s.at(s.field(), {}, '2')}.item())", f"evaluate({s.field()})"])
        period = b.pick([1, 2, 4, 5, 10])
        _define(b, s, [read], f"t % {period} == 0")
    for _ in range(b.pick([0, 1, 2, 3]) if turns > 1 else 0):
        turn = b.random.randrange(turns // 2, turns)
        _define(
            b, s, [_change(s)], f"t {'>=' if b.chance(0.15) and turns - turn < 9 else '=='} {turn}"
        )
    b.add(f"for t in range({turns}):\n    for part in body: part(t)", judged=s.exact)
    reads = [f"show({name})" for name in s.fields] + ["for x in kept + held: show(x)"]
    for line in b.random.sample(reads, b.pick([0, 1, len(reads)])):
        b.add(line)
    b.last_lines += ["for x in kept + held: show(x)", "if lent is not None: show(lent)"]
    b.mixed_orders = True
    for name in s.fields:
        b.note_binding(name)


def _products(b, turns):
    """Floats, in a matrix that counts as large, and whose rows can be cut into bands."""
    b.add("tune(small_bytes=64)")
    b.dtypes[0] = b.pick(["float32", "float64"])
    shape = b.pick([48, 50, 72, 128]), b.random.randint(40, 700)
    _loop(b, shape, passes.PRODUCTS * 20 + passes.ALL, b.pick([1, 2]), turns)


def few_turns(b):
    if b.chance(0.12):
        return _products(b, b.pick([1, 2, 12]))
    return _loop(b, _shape(b), passes.ALL, b.pick([1, 2, 2, 3]), b.pick([1, 1, 2, 3]))


def transforms(b):
    """Floats, of lengths that the kernel for large transforms takes."""
    b.add("tune(transforms=True)")
    b.dtypes[0] = b.pick(["float32", "float64"])
    shape = b.pick([(64, 64), (64, 64), (64, 128), (72, 100), (64, 19), (9, 256), (6, 64, 64)])
    _loop(b, shape, (passes.spectra,) * 40 + passes.ALL, b.pick([1, 1, 2]), b.pick([1, 2, 3, 30]))


def many_turns(b):
    _loop(b, _shape(b), passes.ALL, b.pick([1, 2, 3, 4]), b.pick([12, 12, 40, 130, 400, 700]))


def time_steps(b):
    kinds = passes.STENCILS + (passes.several_results, passes.boundaries) * b.chance(0.3)
    _loop(b, _grid(b), kinds, b.pick([1, 1, 2]), b.pick([3, 4, 7, 9, 16, 17, 33, 70, 300]))
