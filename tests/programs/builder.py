"""The state of a program being written, and the expressions that its statements are made of.

Each statement runs under NumPy as it is added, so shapes, dtypes and values are known. Every
expression built here has exactly one right answer, down to the sign of a zero.
"""

import contextlib
import functools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .scope import namespace

MAX_SIZE = 700_000

# Columns: the dtype kinds of the operands, and the source. Which zero a float maximum returns is
# unspecified, and adding 0 makes it positive. Complex products are out: NumPy contracts them.
OPERATIONS = (
    ("biufc", "({0} + {1})"),
    ("iufc", "({0} - {1})"),
    ("biuf", "({0} * {1})"),
    ("biuf", "({0} * {1} + {2})"),
    ("biufc", "xp.where({0} != {1}, {2}, {0})"),
    ("biuf", "xp.where({0} > {1}, {0}, {2})"),
    ("biuf", "({0} <= {1})"),
    ("biu", "xp.maximum({0}, {1})"),
    ("f", "(xp.minimum({0}, {1}) + 0)"),
    ("iuf", "abs({0})"),
    ("iufc", "(-{0})"),
    ("iuf", "xp.square({0})"),
    ("iuf", "({0} / {1})"),
    ("f", "xp.sqrt(abs({0}))"),
    ("f", "xp.floor({0})"),
    ("iu", "({0} // {1})"),
    ("iu", "({0} % {1})"),
    ("iu", "({0} >> 1)"),
    ("biu", "({0} ^ {1})"),
    ("biu", "(~{0} & {1})"),
    ("c", "xp.conjugate({0})"),
    ("c", "({0}.real * {0}.imag)"),
)


class UnsuitableError(Exception):
    """The arrays at hand do not suit the statement that was drawn."""


@dataclass(frozen=True)
class Family:
    """What the programs of one family are drawn from."""

    dtypes: tuple[str, ...]
    weights: dict[str, float]  # By kind of statement.
    operations: tuple[tuple[str, str], ...] = OPERATIONS
    depth: int = 3
    length: int = 16
    exact: bool = True
    large: float = 0.12  # The share of programs whose arrays pass a megabyte.
    tuned: float = 0.5  # The share of programs in which small arrays count as large.
    flat: bool = False  # Whether it keeps to vectors of adjacent elements.
    small_bytes: tuple[int, ...] = (0, 0, 16, 64)  # For the programs that are tuned.
    opening: Callable | None = None  # Adds the first statements, in place of two new arrays.


@dataclass(frozen=True)
class Statement:
    """Source, and for an inexact one the name that it binds and how to judge the value.

    `estimate` takes NumPy's namespace before the statement, and gives (reference, error bound).
    From a statement that is not `judged` on, only the fused and unfused runs are compared.
    """

    source: str
    name: str | None = None
    estimate: Callable | None = None
    judged: bool = True


@functools.lru_cache(maxsize=4096)
def compiled(source, mode="exec"):
    return compile(source, "<program>", mode)


def slice_source(start, count, step):
    """Spell the slice of `count` elements whose lowest index is `start`."""
    last = start + (count - 1) * abs(step)
    if count == 0:
        return f"{start}:{start}"
    if step > 0:
        return f"{start}:{last + 1}" + (f":{step}" if step > 1 else "")
    return f"{last}:{start - 1 if start else ''}:{step}"


def subscript(source, items):
    return f"{source}[{', '.join(items)}]" if items else source


class Builder:
    """A program under construction."""

    def __init__(self, family, seed):
        self.family = family
        self.random = random.Random(seed)
        self.statements = []
        self.scope = namespace(np, show=lambda value: None)
        self.names = []  # Oldest first.
        self.lent = []  # Names of other libraries' arrays over our memory.
        self.downloads = []  # Names of host arrays that may still be on their way.
        self.last_lines = []  # They show what no name holds.
        self.focus = None  # A name that statements favour, so that they meet on one memory.
        self.dtypes = self.random.choices(family.dtypes, k=2)
        self.extents = self._draw_extents()
        # Whether values seen now are those that the statement will meet on every device and turn.
        self.values_known = family.exact
        # Whether a reshape copies depends on layout, and NumPy's own choice of layout for mixed
        # orders varies with size, because it reuses large temporaries. Those names are noted.
        self.unknown_layout = set()
        self.mixed_orders = False

    def _draw_extents(self):
        draw = self.random.randint
        roll = self.random.random()
        if self.family.flat:
            return (draw(270_000, 300_000) if roll < self.family.large else draw(6, 90),)
        if roll < self.family.large:
            return self.pick([(draw(513, 530),) * 2, (draw(270_000, 300_000),), (70_001, 4)])
        if roll < 2.5 * self.family.large + 0.03:
            return self.pick([(draw(33, 70), draw(33, 70)), (draw(1025, 5000),), (3, 40, 33)])
        side = draw(3, 8)
        return tuple(self.pick([side, draw(2, 9)]) for _ in range(self.pick([1, 2, 2, 2, 3, 4])))

    def pick(self, options):
        if not options:
            raise UnsuitableError
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def value(self, source):
        """Evaluate an expression under NumPy."""
        return eval(compiled(source, "eval"), self.scope)

    def trial(self, source):
        """Evaluate an expression that NumPy may refuse for the arrays at hand."""
        try:
            return self.value(source)
        except (ValueError, TypeError, IndexError, OverflowError):
            raise UnsuitableError from None

    @contextlib.contextmanager
    def repeating(self):
        """Spell statements that will meet other values than today's, as in a loop."""
        known, self.values_known = self.values_known, False
        try:
            yield
        finally:
            self.values_known = known

    def fresh_name(self, letter="v"):
        return f"{letter}{len(self.statements)}"

    def add(self, source, name=None, estimate=None, judged=True):
        exec(compiled(source), self.scope)
        self.statements.append(Statement(source, name, estimate, judged))

    def bind(self, source, estimate=None, name=None):
        """Give a value to a new name, or to one in use."""
        if name is None:
            reuse = len(self.names) > 6 or (len(self.names) > 2 and self.chance(0.3))
            name = self.pick(self.names) if reuse else self.fresh_name()
        self.add(f"{name} = {source}", name, estimate)
        self.note_binding(name)
        return name

    def note_binding(self, name):
        self.names = [other for other in self.names if other != name] + [name]
        value = self.scope[name]
        fresh_vector = value.ndim <= 1 and value.base is None
        if self.mixed_orders and not fresh_vector:
            self.unknown_layout.add(name)
        else:
            self.unknown_layout.discard(name)

    def array(self, suits=lambda value: True):
        """Pick the name of an array, never of a NumPy scalar, which has no views or writes."""
        names = [n for n in self.names if isinstance(self.scope[n], np.ndarray)]
        names = [n for n in names if suits(self.scope[n])]
        if self.focus in names and self.chance(0.75):
            return self.focus
        return self.pick(names[-2:] if self.chance(0.4) else names)

    def reads(self, source, name):
        """Note that the statement being built computes from `source`, a view of `name`."""
        value = self.value(source)
        steps = [abs(s) for s, n in zip(value.strides, value.shape, strict=True) if n > 1]
        if name in self.unknown_layout or 0 in steps or steps != sorted(steps, reverse=True):
            self.mixed_orders = True
        return source

    def window(self, extent, count):
        """Spell a slice of `count` out of `extent` elements, anywhere and in either direction."""
        steps = [s for s in (1, 1, 1, 1, -1, 2, -2, 3) if (count - 1) * abs(s) < extent]
        step = self.pick(steps) if count and not self.family.flat else 1
        start = self.random.randint(0, extent - max((count - 1) * abs(step) + 1, 0))
        return ":" if (count, step) == (extent, 1) else slice_source(start, count, step)

    def fit(self, name, shape):
        """Spell a view of an array that broadcasts to `shape`."""
        source, extents = name, self.scope[name].shape
        if len(extents) > 1 and self.chance(0.2):
            source, extents = f"{name}.T", extents[::-1]
        extra = max(len(extents) - len(shape), 0)
        items = [str(self.random.randrange(-n, n)) for n in extents[:extra]]
        extents = extents[extra:]
        trailing = self.random.randint(0, len(shape) - len(extents))
        wanted = shape[len(shape) - len(extents) - trailing : len(shape) - trailing]
        for extent, count in zip(extents, wanted, strict=True):
            fits = count <= extent and (self.family.flat or not self.chance(0.05))
            items.append(self.window(extent, count if fits else 1))
        items += ["None"] * trailing if extents else []
        return self.reads(subscript(source, items if set(items) != {":"} else []), name)

    def operand(self, shape, near=None):
        """Spell a leaf that broadcasts to `shape`, often a view of the array named `near`."""
        scalars = [n for n in self.names if self.scope[n].ndim == 0]
        if scalars and self.chance(0.05 if self.family.flat else 0.15):
            return self.pick(scalars)
        if near and self.scope[near].size and self.chance(0.5):
            return self.fit(near, shape)
        rivals = [self.array(lambda value: value.size > 0) for _ in range(2 + self.family.flat)]
        return self.fit(max(rivals, key=lambda n: min(self.scope[n].size, math.prod(shape))), shape)

    def scalar(self, kind):
        """Spell a Python scalar that keeps the dtype of an array of this kind."""
        choices = {"b": [True, False], "u": [1, 2, 3, 7], "i": [0, 1, 2, 3, -1, -5]}
        return repr(self.pick(choices.get(kind, [2, -1, 0.5, 0.25, -1.5, 0.1, 3.0])))

    def kind(self, source):
        return self.value(source).dtype.kind

    def formula(self, shape, first=None, near=None, depth=None):
        """Spell operations on leaves; the result has the shape of `first`, if that is `shape`."""
        if depth is None:
            depth = self.random.randint(1, self.family.depth)
        if depth == 0:
            return first or self.operand(shape, near)
        left = self.formula(shape, first, near, depth - 1)
        kind = self.kind(left)
        kinds, template = self.pick([row for row in self.family.operations if kind in row[0]])
        operands = [left]
        while f"{{{len(operands)}}}" in template:
            if self.chance(0.3):
                operands.append(self.scalar(kind))
                continue
            other = self.formula(shape, None, near, self.random.randrange(depth) // 2)
            mixed = np.result_type(self.value(left), self.value(other)).kind
            suits = self.kind(other) in kinds and mixed in kinds
            operands.append(other if suits else self.cast(other, self.value(left).dtype))
        return template.format(*operands)

    def cast(self, source, dtype):
        """Spell a conversion, steering clear of those that C leaves undefined."""
        dtype = np.dtype(dtype)
        if self.kind(source) == "c" and dtype.kind != "c":
            source = f"{source}.real"
        value = self.value(source)
        if value.dtype.kind == "f" and dtype.kind in "iu":
            low = 0 if dtype.kind == "u" else -100
            if not (self.values_known and np.all((value >= low) & (value <= 100))):
                source = f"xp.where(abs({source}) < 100, abs({source}), 1)"
        return f"{source}.astype('{dtype}')"

    def storable(self, source, dtype):
        """Convert a value explicitly, unless writing it into `dtype` is a same-kind cast."""
        value = self.value(source)
        # NumPy refuses to store an integer scalar that is out of range, though it wraps an array.
        fits = np.can_cast(value.dtype, dtype, "same_kind" if value.ndim else "safe")
        return source if fits else self.cast(source, dtype)

    def computed(self, suits=lambda value: True):
        """Spell an array of the pool, or a formula with its shape."""
        name = self.array(suits)
        self.reads(name, name)
        return name if self.chance(0.3) else self.formula(self.scope[name].shape, first=name)
