"""An array in a notebook: its facts, its text, and a picture drawn from a sample of its values."""

import binascii
import struct
import zlib
from typing import Any

import numpy as np

from .._base.display import MONOSPACE, escape, size
from .._core import ndarray

_MOST_POINTS = 512  # Of a line.
_MOST_CELLS = 128  # Along each side of a map.
_WIDTH, _HEIGHT = 256, 128  # In pixels, at most.

_RISING = [(22, 30, 84), (32, 112, 160), (70, 184, 150), (250, 236, 120)]
_AROUND_ZERO = [(36, 84, 170), (246, 246, 246), (190, 44, 44)]
_NOT_FINITE = (128, 128, 128)

_Host = np.ndarray[Any, Any]


def _sample(x: ndarray) -> tuple[_Host, list[str]]:
    """Download an even sample of the last two long axes, and say what was left out."""
    shown = [axis for axis, length in enumerate(x.shape) if length > 1][-2:]
    most = _MOST_CELLS if len(shown) == 2 else _MOST_POINTS
    steps = {axis: -(-x.shape[axis] // most) for axis in shown}
    key = tuple(slice(None, None, steps[axis]) if axis in steps else 0 for axis in range(x.ndim))
    host = x.view(type=ndarray)[key].get()
    notes = []
    if host.size < x.size:
        items = [{0: "0", 1: ":"}.get(n := steps.get(axis, 0), f"::{n}") for axis in range(x.ndim)]
        notes.append(f"sample [{', '.join(items)}]")
    if host.dtype.kind == "c":
        notes.append("magnitude")
        host = np.abs(host.astype(np.complex128))
    return host.astype(np.float64), notes


def _png(pixels: _Host) -> bytes:
    """Encode rows of red, green and blue bytes."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, _ = pixels.shape
    head = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (b"IHDR" + head, b"IDAT" + data, b"IEND")))


def _image(kind: str, data: bytes, width: int, height: int) -> str:
    encoded = binascii.b2a_base64(data, newline=False).decode()
    return (
        f'<img alt="the values" src="data:image/{kind};base64,{encoded}" style="width:{width}px;'
        f'height:{height}px;max-width:none;image-rendering:pixelated;border:1px solid #8884">'
    )


def _fractions(values: _Host, low: float, high: float) -> _Host:
    """Where each value lies from `low` to `high`, whose difference may overflow."""
    scale = max(abs(low), abs(high))
    if low == high:
        return np.full(values.shape, 0.5)
    return (values / scale - low / scale) / (high / scale - low / scale)


def _map(values: _Host, low: float, high: float, shape: tuple[int, ...]) -> str:
    colours = _RISING
    if low < 0 < high:
        colours, high = _AROUND_ZERO, max(-low, high)
        low = -high
    fractions, stops = _fractions(values, low, high), np.linspace(0, 1, len(colours))
    pixels = np.stack([np.interp(fractions, stops, part) for part in np.transpose(colours)], -1)
    pixels[~np.isfinite(values)] = _NOT_FINITE
    rows, columns = [length for length in shape if length > 1][-2:]
    zoom = min(_WIDTH / columns, _HEIGHT / rows, 24)
    width, height = (max(round(zoom * length), 24) for length in (columns, rows))
    return _image("png", _png(pixels.astype(np.uint8)), width, height)


def _line(values: _Host, low: float, high: float) -> str:
    height = _HEIGHT // 2
    across = np.linspace(3, _WIDTH - 3, values.size)
    down = 3 + (height - 6) * (1 - _fractions(values, low, high))
    path, joined = [], False
    for left, top, finite in zip(across, down, np.isfinite(values), strict=True):
        if finite:
            path.append(f"L{left:.1f} {top:.1f}" if joined else f"M{left:.1f} {top:.1f}h0")
        joined = finite
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}">'
        f'<path d="{"".join(path)}" fill="none" stroke="#2a86c8" stroke-width="1.5" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    return _image("svg+xml", svg.encode(), _WIDTH, height)


def _figure(x: ndarray) -> str:
    with np.errstate(all="ignore"):
        values, notes = _sample(x)
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
        image = _map(values, low, high, x.shape) if values.ndim == 2 else _line(values, low, high)
    if finite.size:
        notes.append(f"{low:.4g} to {high:.4g}")
    if finite.size < values.size:
        notes.append(f"{values.size - finite.size} not finite")
    return f'<div>{image}<div style="opacity:.7">{escape(", ".join(notes))}</div></div>'


def to_html(x: ndarray) -> str | None:
    """Describe the array to a notebook. A 0-d array is left to its text, as a number is."""
    if x.ndim == 0:
        return None
    text = escape(repr(x))
    facts = (f"shape {x.shape}", x.dtype, x.device, size(x.nbytes))
    return (
        f'<div style="{MONOSPACE}"><div style="margin-bottom:6px">'
        f"<b>{escape(type(x).__name__)}</b> &middot; {' &middot; '.join(map(escape, facts))}</div>"
        '<div style="display:flex;flex-wrap:wrap;gap:8px 20px;align-items:flex-start">'
        f"{_figure(x) if x.size > 1 else ''}"
        f'<pre style="margin:0;max-height:20em;overflow:auto">{text}</pre></div></div>'
    )
