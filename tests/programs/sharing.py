"""Statements that share memory with other streams, and with other libraries."""

import numpy as np

from . import effects
from .builder import UnsuitableError, subscript
from .scope import STREAMS
from .values import has_elements


def switch(b):
    b.add(f"on({b.random.randrange(STREAMS)}{', stalled=True' if b.chance(0.5) else ''})")


def write_on_stream(b):
    spell = b.pick([effects.assignment, effects.in_place, effects.stencil])
    b.add(f"with stream({b.random.randrange(STREAMS)}):\n    {spell(b)}")


def renew(b):
    b.add(f"renew({b.random.randrange(1, STREAMS)})")


def download(b):
    """Start a copy to the host, and now and then drop an earlier one that may not be over."""
    source = b.array(has_elements)
    if b.downloads and b.chance(0.5):
        b.add(f"del {b.downloads.pop()}")
    name = b.fresh_name("d")
    b.add(f"{name} = download({source})")
    b.downloads.append(name)


def abandoned_download(b):
    """Drop a download that is not over, and start one on another stream that may take its place."""
    source, name = b.array(has_elements), b.fresh_name("d")
    first, second = b.random.sample([0, 2, 3], 2)
    b.add(f"w = xp.ones_like({source}); synchronize(); trim()")
    b.add(f"download({source}); synchronize(); on({first}, stalled=True); download({source})")
    b.add(f"on({second}); {name} = download(w); show(w); del w")
    b.downloads.append(name)


def upload_again(b):
    """Upload a download that may not have arrived, on its own stream."""
    b.mixed_orders = True
    b.bind(f"xp.array(download({b.array(has_elements)}))")


def burst(b):
    """Upload more than the pinned memory on the way holds, behind a stall."""
    size, count = b.pick([(60_000, 6), (200_000, 3)])
    pieces = f"[xp.asarray(np.full({size}, i, '{b.dtypes[0]}'))[:6] for i in range({count})]"
    b.add(f"on({b.random.randrange(STREAMS)}, stalled=True)")
    b.add(f"show(xp.concatenate({pieces}))")


def exportable(b, name):
    """Return the name, unless the array is misaligned and so would be exported as a copy."""
    value = b.scope[name]
    if any(n % value.itemsize for n in (value.ctypes.data, *value.strides)):
        raise UnsuitableError
    return name


def _exportable(b):
    """Spell an array or a part of it."""
    name = exportable(b, b.array(lambda value: value.size > 0))
    value = b.scope[name]
    b.mixed_orders = name in b.unknown_layout
    if value.ndim and b.chance(0.3):
        return subscript(name, [b.window(n, b.pick([n, (n + 1) // 2])) for n in value.shape])
    return name


def alias(b):
    options = b.pick(["", ", interface=True"])
    b.bind(f"alias({_exportable(b)}{options})")


def block_after_alias(b):
    """Write through an import, and then to the original in a block, which alone orders the two."""
    name = exportable(b, b.array(lambda v: effects.writable(v) and v.dtype.kind == "i"))
    first, second = b.random.sample([0, 2, 3], 2)
    b.add(f"w = alias({name}); synchronize(); on({first}, stalled=True); w += 1")
    b.add(f"with stream({second}):\n    {name} += {name}")


def across_imports(b):
    """Write through an import what is read, one place further on, through the original."""
    name = exportable(b, b.array(lambda v: effects.writable(v) and v.ndim and len(v) > 1))
    to, source = b.random.sample(["1:", ":-1"], 2)
    b.add(f"w = alias({name}); w[{to}] = {name}[{source}]; del w")


def hand_over(b, k):
    b.add(f"show(hand_over({_exportable(b)}, {k}{b.pick(['', ', interface=True'])}))")


def copy_abroad(b):
    b.bind(f"copy_abroad({b.array(has_elements)}, {b.random.randrange(STREAMS)})")


def lend(b):
    name = b.fresh_name("h")
    b.add(f"{name} = lend({_exportable(b)})")
    b.lent.append(name)


def foreign_access(b):
    name = b.pick(b.lent)
    value = b.scope[name]
    if b.chance(0.2) or not value.flags.writeable:
        b.add(f"show({name})")
        return
    part = subscript(name, [*(b.window(n, b.pick([n, (n + 1) // 2])) for n in value.shape), "..."])
    symbol = "+=" if np.issubdtype(value.dtype, np.integer) and b.chance(0.5) else "="
    b.add(f"{part} {symbol} {b.scalar(value.dtype.kind)}")
