"""Parts of a loop's body, one for each kind of work that the scheduler puts into one pass.

Each function takes a Scene and returns lines. They run over fields of one shape, which they never
spell out, so that a loop may shrink its fields or make one a view of another. They may use the turn
`t`, a scalar `k`, two indices `i` and `j` below 3, a host-made table `w`, and the list `kept`.
"""

from .builder import UnsuitableError

# Integers wrap and floats shrink, so that hundreds of turns neither blow up nor forget an error.
WHOLE = (
    "({0} + {1})",
    "({0} - {1})",
    "({0} * 3 + {1})",
    "({0} + k * {1})",
    "({0} + ({1} >> 1))",
    "({0} ^ {1})",
    "({0} + xp.where({1} > {0}, {1}, k))",
)
FRACTIONAL = (
    "(0.5 * ({0} + {1}))",
    "(0.75 * {0} - 0.25 * {1})",
    "({0} * 0.5 + k * {1})",
    "({0} - 0.125 * ({0} - {1}) + k)",
    "({0} / (1 + abs({1})) + 1)",
    "(0.5 * {0} + xp.sqrt(abs({1})))",
    "xp.where({1} > {0}, {0} + k, {1} * 0.75)",
)


class Scene:
    """The fields of one loop."""

    def __init__(self, b, shape, dtype, fields):
        self.pick, self.chance, self.random = b.pick, b.chance, b.random
        self.shape, self.ndim, self.dtype, self.fields = shape, len(shape), dtype, fields
        self.floats = "float" in dtype
        self.exact = True  # Whether NumPy's results have the same bits.

    def field(self):
        return self.pick(self.fields)

    def two(self):
        return self.random.sample(self.fields, 2)

    def axis(self):
        return self.pick([*range(self.ndim), self.ndim - 1])

    def mix(self, *terms):
        """Spell a formula that depends on all the terms."""
        total, *others = terms
        for term in others:
            total = self.pick(FRACTIONAL if self.floats else WHOLE).format(total, term)
        return total

    def formula(self):
        return self.mix(self.field(), self.field())

    def at(self, name, items, rest=":"):
        """Spell a view with the `items` of some axes, and `rest` along the others."""
        return f"{name}[{', '.join(items.get(d, rest) for d in range(self.ndim))}]"

    def give(self, name, value):
        """Give a field a new value, by rebinding or by writing."""
        forms = ["{0} = {1}", "{0} = {1}", "{0}[...] = {1}", "{0} += {1}"]
        return self.pick(forms[: 3 if self.floats else 4]).format(name, value)

    def write(self, target, value):
        return f"{target} {'+=' if not self.floats and self.chance(0.3) else '='} apart({value})"

    def reduced(self, source, axis, keepdims=True):
        """Spell a reduction that keeps the dtype."""
        axes = f"{axis}, keepdims={keepdims}"
        method = self.pick(["sum", "sum", "sum", "max", "min", "argmax"])
        if method == "argmax" and not isinstance(axis, tuple):
            return f"({source}.argmax({axes}) % 8).astype('{self.dtype}')"
        if method != "sum":
            return f"({source}.{method.removeprefix('arg')}({axes}) + 0)"
        if not self.floats:
            return f"{source}.sum({axes}, dtype='{self.dtype}')"
        self.exact = False
        return f"{source}.{self.pick(['mean', 'mean', 'std'])}({axes})"


def several_results(s):
    a, b = s.two()
    lines = [f"p = {s.formula()}", f"q = {s.mix('p', s.field())}"]
    if s.chance(0.5):
        return [*lines, f"{a}, {b} = {s.mix(a, 'p', 'q')}, {s.mix(b, 'q')}"]
    return [*lines, s.give(a, s.mix(a, "q")), s.give(b, s.mix(b, "p", a))]


def updates_in_place(s):
    a, b = s.two()
    lines = [f"{a} *= {0.5 if s.floats else 3}", f"{a} += k * {b}", f"{b} -= {a} * k"]
    return [*lines, f"{b} *= 0.5"] if s.floats else lines


def _axes(s):
    return s.pick([None, s.axis(), s.axis(), *([(0, 2), (1, 2)] if s.ndim == 3 else [])])


def siblings(s):
    a, axis = s.field(), _axes(s)
    source = s.pick([a, "p", "p", s.at(a, {s.axis(): "::-1"})])
    totals = [s.reduced(source, axis if s.chance(0.8) else _axes(s)) for _ in range(s.pick([2, 3]))]
    lines = [f"p = {s.formula()}"] * (source == "p")
    if s.chance(0.5):
        return [*lines, f"kept += [{', '.join(totals)}]", "del kept[:-6]"]
    return [*lines, s.give(a, s.mix(a, *totals))]


def rows(s):
    """Reduce rows, or a short axis, and read the results back along them."""
    (a, b), axis = s.two(), s.axis()
    first = s.pick([a, s.formula()])
    lines = [f"q = {s.reduced(first, axis)}", f"p = {s.mix(first, 'q')}"]
    if s.chance(0.6):
        lines.append(f"p = {s.mix('p', s.reduced(s.pick(['p', s.mix('p', b)]), axis))}")
    if s.chance(0.4):
        lines.append(s.write(s.at(s.pick([a, b]), {axis: s.pick([":1", "-1:", "i:i + 1"])}), "q"))
    if s.chance(0.2):
        part = {s.axis(): "1:"}
        return [*lines, s.write(s.at(b, part), s.at("p", {s.pick(list(part)): ":-1"}))]
    return [*lines, s.give(s.pick([a, b]), "p")]


def _short_axis(s):
    return s.pick([d for d, n in enumerate(s.shape) if n <= 12 and s.ndim > 1])


def channels(s):
    """Write each index of a short axis in turn."""
    (a, b), axis = s.two(), _short_axis(s)
    own, other = s.at(a, {axis: "c"}), s.at(s.pick([a, b]), {axis: s.pick(["c", "c - 1", "0"])})
    rolled = f"xp.roll({own}, c % 3 - 1, {s.random.randrange(s.ndim - 1)})"
    values = s.random.choices([rolled, s.mix(own, other), s.mix(rolled, other)], k=s.pick([1, 2]))
    indices = s.pick(["{0}", "1, {0}", "{0} - 1, -1, -1", "0, {0}, 2"]).format(f"{a}.shape[{axis}]")
    return [f"for c in range({indices}):", *(f"    {s.write(own, value)}" for value in values)]


def stacked(s):
    """Join fields along a new short axis, and reduce or slice that again."""
    axis, parts = s.pick([0, -1]), [s.field(), s.formula(), s.field()][: s.pick([2, 3])]
    back = s.pick([s.reduced("p", axis, False), "p[1]" if axis == 0 else "p[..., 1]"])
    return [f"p = xp.stack([{', '.join(parts)}], {axis})", s.give(parts[0], s.mix(parts[0], back))]


def scratch(s):
    """Build a flux by slices in a fresh array, and take its differences."""
    (a, b), axis = s.two(), s.axis()
    low, high = {axis: ":-1"}, {axis: "1:"}
    start = s.pick([f"xp.zeros_like({a})", f"xp.full_like({a}, k)", f"{b}.copy()"])
    lines = [f"p = {start}", s.write(s.at("p", low), s.mix(s.at(a, high), s.at(b, low)))]
    if s.chance(0.4):
        part = {s.axis(): s.pick(["::2", "1::3", "i", "::-1", "1:-1"])}
        lines.append(s.write(s.at("p", part), s.at(b, part)))
    change = s.mix(s.at(a, high), s.at("p", high), s.at("p", low))
    return [*lines, s.write(s.at(a, high), change)]


def refilled(s):
    """Write all of a field again by slices, or nearly all, and then use it."""
    (a, b), axis = s.two(), s.axis()
    cuts = s.pick([[":-1", "-1"], ["1:-1", "0", "-1"], ["::2", "1::2"], [":i + 1", "j:"], ["1:-1"]])
    parts = [({axis: cut}, ":") for cut in cuts]
    if s.chance(0.3):
        parts = [({}, "1:-1"), *(({d: end}, ":") for d in range(s.ndim) for end in ("0", "-1"))]
    parts = s.random.sample(parts, len(parts) - s.chance(0.2))
    lines = [f"{s.at(a, *it)} = apart({s.pick([s.mix(s.at(b, *it), 'k'), 'k'])})" for it in parts]
    lines.insert(
        s.random.randrange(len(lines) + 1), s.pick(["pass"] * 4 + [f"kept[-1:] = [{a} + 1]"])
    )
    return [*lines, s.give(b, s.mix(b, f"xp.roll({a}, 1, {s.axis()})"))]


def _span(shift, radius):
    return f"{radius + shift}:{shift - radius or ''}"


def _shifts(s, radius):
    """The offsets of a stencil's points: a star, or a few that lie anywhere."""
    if s.chance(0.6):
        axes = s.random.sample(range(s.ndim), s.pick([s.ndim, s.ndim, 1]))
        return [{d: way} for d in axes for way in (-radius, radius)]
    steps = range(-radius, radius + 1)
    return [{d: s.pick(steps) for d in range(s.ndim)} for _ in range(s.pick([1, 2, 4]))]


def _average(s, terms):
    total = " + ".join(terms)
    return f"(({total}) / {len(terms)})" if s.floats else f"({total})"


def stencil(s):
    a, b = s.two()
    radius = 2 if min(s.shape) > 6 and s.chance(0.2) else 1
    inner = _span(0, radius)
    source = s.pick([a, a, "p", b])
    points = [
        s.at(source, {d: _span(shift, radius) for d, shift in point.items()}, inner)
        for point in _shifts(s, radius)
    ]
    value = s.mix(_average(s, points), s.at(s.field(), {}, inner))
    lines = [f"p = {s.pick([f'{a}.copy()', s.formula()])}"] * (source == "p")
    lines.append(s.write(s.at(a, {}, inner), value))
    lines += boundaries(s, a) if s.chance(0.6) else []
    return lines + [f"{a}, {b} = {b}, {a}"] * (source == b and s.chance(0.7))


def rolled_stencil(s, a=None):
    a, source = a or s.field(), s.field()
    points = [
        f"xp.roll({source}, {tuple(point.values())}, {tuple(point)})"
        for point in _shifts(s, s.pick([1, 1, 1, 2]))
    ]
    return [s.give(a, s.mix(a, _average(s, points)))]


def staggered(s):
    """Two fields, each updated by the differences of the other."""
    lines = []
    a, b = s.two()
    for target, source, part in ((a, b, ":-1"), (b, a, "1:")):
        axis = s.axis()
        own = s.at(target, {axis: part})
        slope = f"({s.at(source, {axis: '1:'})} - {s.at(source, {axis: ':-1'})})"
        lines.append(f"{own} = {s.mix(own, slope)}" if s.floats else f"{own} += k * {slope}")
    return lines


def far_neighbours(s):
    """Read the last turn's result at places that are no fixed shift away."""
    (a, b), axis = s.two(), s.axis()
    far = s.at(b, {axis: s.pick(["::-1", ":1", "-1:", "i:i + 1"])})
    if s.chance(0.3):
        far = f"xp.roll({b}, {b}.shape[{axis}] // 2, {axis})"
    return [*rolled_stencil(s, b), s.give(a, s.mix(a, far))]


def padded(s):
    a, axis = s.field(), s.axis()
    mode = s.pick(["constant", "edge", "wrap", "reflect", "symmetric"])
    points = [s.at("p", {axis: item}, "1:-1") for item in ("2:", ":-2")]
    return [f"p = xp.pad({a}, 1, '{mode}')", s.give(a, s.mix(a, _average(s, points)))]


def boundaries(s, a=None):
    a, lines = a or s.field(), []
    for _ in range(s.pick([1, 2, 4])):
        axis, rest = s.axis(), s.pick([":", ":", "1:-1"])
        edge, near, far = s.pick([("0", "1", "-2"), ("-1", "-2", "1")])
        values = [s.at(a, {axis: near}, rest), s.at(a, {axis: far}, rest), "k", "0"]
        values.append(s.mix(s.at(a, {axis: near}, rest), s.at(s.field(), {axis: edge}, rest)))
        lines.append(f"{s.at(a, {axis: edge}, rest)} = apart({s.pick(values)})")
    return lines + [f"{s.at(a, {0: 'i'}, '2')} += k"] * s.chance(0.2)


def _mask(s, a):
    return f"{a} > {s.field()}" if s.floats or s.chance(0.5) else f"{a} & 2 == 0"


def through_a_mask(s):
    """Work on selections and write them back, while the mask or the source may change."""
    a, b = s.two()
    lines = [f"m = {_mask(s, a)}", f"p = {s.mix(f'{a}[m]', s.pick([f'{b}[m]', f'{a}[m]']))}"]
    flipped = s.at("m", {0: "::-1"})
    between = [f"{b} += 1", f"{a}[i] = k", f"m[...] = apart({flipped})", f"m = {flipped}"]
    between += [f"m = {flipped}.copy()", "p = p[::-1]", "p[:1] = k", "kept[-1:] = [p]"]
    between += [f"p = p + {b}.ravel()[:p.size]", f"p = p + {s.at(b, {}, 'i')}", "evaluate(m)"]
    between += ["p = p - p[::-1]", "p = p[::-1] + k"]
    lines += s.random.sample(between, s.pick([0, 0, 1, 2]))
    lines.append(f"{s.pick([a, a, b])}[m] = p")
    return lines + [f"{a}[~m] {'*= 0.5' if s.floats else '+= k'}"] * s.chance(0.4)


def condition_written_twice(s):
    """Masks that are spelled alike, and may or may not be equal."""
    a, b = s.two()
    mask = _mask(s, a)
    upload = f"upload({a}[1, ...], np.ones({a}.shape[1:], '{s.dtype}'))"
    between = s.pick(["pass", "pass", f"evaluate({b})", f"{b} += 1", upload])
    lines = [f"{b}[{mask}] = {s.mix(f'{b}[{mask}]', f'{a}[{mask}]')}", between]
    return [*lines, f"kept[-1:] = [{a}[{mask}]]"]


def guarded_gather(s):
    """The indices are out of range wherever the mask or the region leaves them out."""
    a, b = s.two()
    if s.chance(0.5):
        lines = [f"m = {_mask(s, b)}", f"p = xp.where(m, ({a} > {b}) + i, 99)"]
        return [*lines, f"{a}[m] = {s.mix(f'{a}[m]', 'w[p[m]]')}"]
    inner = s.at("{}", {s.axis(): "1:"}).format
    lines = [f"p = xp.full({a}.shape, 99)", f"{inner('p')} = ({inner(a)} > {inner(b)}) + i"]
    return [*lines, s.write(inner(a), s.mix(inner(a), "w[" + inner("p") + "]"))]


def known_scalars(s):
    """Elements of a table that the host may know serve as weights, shifts and conditions."""
    a = s.field()
    element = s.pick(["w[i]", "w[t % 4]", "(w + 1)[j]", "(w[::-1] * 2 - w)[i]", "(-w)[1:][i]"])
    uses = [
        s.give(a, s.mix(a, element)),
        s.give(a, s.mix(a, f"xp.roll({s.field()}, int({element}) % 3, {s.axis()})")),
        f"if int({element}) % 2: {a} += 1",
        f"show({element}.item())",
    ]
    return [s.pick(uses)]


def product_and_transpose(s):
    if s.ndim != 2:
        raise UnsuitableError
    a, b = s.two()
    s.exact &= not s.floats
    scale = " / 4096" * s.floats
    lines = [f"q = {s.mix(f'({a} @ {b}[i]{scale})', f'{b}[:, j]')}"]
    lines.append(f"p = {s.pick([f'{a}.T @ q', f'q @ {a}', f'q @ {b}'])}{scale}")
    return [*lines, s.write(f"{s.pick([a, b])}[i]", "p")]


def product_into_a_field(s):
    """The library may write a product straight to rows that its factors or others still read."""
    if s.ndim != 2 or s.shape[1] > (700 if s.floats else 70):  # Integers have no fast library.
        raise UnsuitableError
    a, b = s.two()
    s.exact &= not s.floats
    square = f"xp.clip({b}.T @ {b}, -1, 1) / {s.shape[1]}" if s.floats else f"{b}.T @ {b}"
    rows = s.shape[0] // 2 - 2
    to, source = (f"{start}:{start + rows}" for start in s.random.choices([0, 1, rows], k=2))
    product = f"{s.pick([a, a, b])}[{source}] @ q"
    before = s.pick(["pass", f"evaluate({a}); kept[-1:] = [{a}[{to}] + 1]", f"evaluate({a})"])
    writes = [f"{a}[{to}] = {product}", f"xp.matmul({product.replace(' @', ',')}, out={a}[{to}])"]
    writes.append(f"p = {product}; {a}[{to}] = p; {a}[1] += 1; kept[:1] = [p]")
    return [f"q = {square}", "evaluate(q)", before, s.pick(writes)]


def equal_expressions(s):
    """Two values that are equal, or differ in one detail, and a write to one of them."""
    (a, b), axis = s.two(), s.axis()
    pairs = [
        (f"{a} * 3",) * 2,
        (s.formula(),) * 2,
        (s.reduced(a, axis),) * 2,
        (f"{a} + k", f"{a} + 2"),
        (f"{a} + 1", f"{s.at(a, {axis: '::-1'})} + 1"),
        (f"{a}[i] + {b}", f"{a}[j] + {b}"),
        (f"{a}.max({axis}, keepdims=True) + 0", f"{a}.min({axis}, keepdims=True) + 0"),
    ]
    first, second = s.pick(pairs)
    between = ["pass", "pass", "p[0] = k", "q += 1", f"{a}[i] = k", "evaluate(q)"]
    lines = [f"p = {first}", s.pick(between[:2] + between[4:5]), f"q = {second}", s.pick(between)]
    return [*lines, s.give(b, s.mix(b, "p", "q")), *["kept[-2:] = p, q"] * s.chance(0.4)]


def moving_rows(s):
    """Which rows are the same changes with `i`, `j` and the turn."""
    (a, b), axis = s.two(), s.axis()
    first, second = (s.at(a, {axis: item}) for item in s.random.sample(["i", "j", "t % 3"], 2))
    other = s.at(b, {axis: "j"})
    return [s.write(first, s.mix(first, other)), s.write(other, s.mix(other, second))]


def indexed(s):
    """Steps that nothing joins, between those that fuse."""
    a, b = s.two()
    index = "xp.asarray([j, 0, i])"
    forms = [
        f"{a}[{index}[:1]] = {b}[1:2] + k",
        f"{a}[:3] = {s.mix(f'{a}[{index}]', f'{b}[:3]')}",
        f"xp.maximum.at({a}, {index}, apart({b}[:3])); {a} += 0",
        s.give(a, s.mix(a, f"(xp.maximum.accumulate({b}, {s.axis()}) + 0)")),
    ]
    return [s.pick(forms)]


def _between_transforms(s):
    """Spell work on the spectrum `p`, which may also read an earlier one, `q`."""
    a, axis = s.field(), s.axis()
    forms = [
        f"p = p * xp.exp(1j * {a})",
        f"p = p / (2 + abs({s.at(a, {axis: ':1'})})) + k",
        f"p *= {s.formula()} * 0.125",
        "p = 0.5 * (p + q)",
        "p = p / (1 + abs(q))",
        "q = p.conj() * 0.5",
        f"p = 0.5 * (p + xp.roll(p, 1, {axis}))",
        f"p = p - {s.at('p', {axis: 'i:i + 1'})}",
        "p = p / (1 + abs(p).max())",
        f"p = p + {a}[xp.arange(len({a})) // 2]",
        f"{s.at('p', {axis: s.pick(['0', '5:', '::2'])})} = k",
        f"kept[-2:] = [{s.pick(['p', 'p.imag', 'abs(p)', 'p + q', f'{a} * 2'])}, q]",
        s.give(a, s.mix(a, "xp.tanh(p.imag)")),
    ]
    return s.random.choices(forms, k=s.pick([0, 1, 1, 2, 3]))


def spectra(s):
    """Transform there and back, mostly along the same axes, with work in between."""
    a, b = s.two()
    s.exact = False
    axes = s.pick([(-2, -1), (-2, -1), (-1,), (-2,)])
    lines = [f"q = p = {s.pick([a, f'{a} + 1j * {b}', f'{a} + 1j * {b}'])} + {s.pick(['0j', 0])}"]
    for turn in range(s.pick([1, 2, 2, 3, 4])):
        name = "ifftn" if turn % 2 != s.chance(0.15) else "fftn"
        along = axes if s.chance(0.85) else (s.axis(),)
        lines.append(f"p = xp.fft.{name}(p, axes={along}, norm='ortho')")
        lines += [*["q = p"] * s.chance(0.3), *_between_transforms(s)]
    return [*lines, s.give(a, f"xp.tanh({s.pick(['p.real', 'abs(p)', 'p.real + q.imag'])})")]


PRODUCTS = (product_and_transpose, product_into_a_field)
STENCILS = (
    *(stencil, stencil, stencil, stencil, rolled_stencil, rolled_stencil),
    *(staggered, padded, scratch, refilled, far_neighbours),
)
ALL = (
    *(several_results, updates_in_place, siblings, rows, rows, channels, channels, stacked),
    *(scratch, stencil, rolled_stencil, staggered, padded, boundaries, through_a_mask),
    *(through_a_mask, condition_written_twice, guarded_gather, known_scalars, equal_expressions),
    *(moving_rows, indexed, refilled, *PRODUCTS),
)
