"""Draws the programs' speed-ups as an SVG bar chart, in colors that suit light and dark pages."""

import math
import statistics
from html import escape

from .report import Table, speedup

SERIES = {"programs-large": ("large", "#2f81f7"), "programs-small": ("small", "#d9822b")}
INK = "#7d8590"
WIDTH, LEFT, RIGHT, TOP = 720, 160, 50, 72
BAR, GAP = 12, 9


def _text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {more}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, color: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR - 1}" fill="{color}"/>'


def draw(tables: dict[str, Table]) -> str:
    """Give the chart's source. Raises ValueError if no program has a speed-up."""
    series = {}
    for suite, style in SERIES.items():
        rows = tables[suite]["rows"] if suite in tables else []
        if values := {row["name"]: x for row in rows if (x := speedup(tables[suite], row))}:
            series[style], table = values, tables[suite]
    if not series:
        raise ValueError(f"a chart needs measurements from {' or '.join(SERIES)}")
    names = list(dict.fromkeys(name for values in series.values() for name in values))
    most = math.ceil(max(x for values in series.values() for x in values.values()))
    unit, pitch = (WIDTH - LEFT - RIGHT) / most, len(series) * BAR + GAP
    bottom, peer = TOP + len(names) * pitch, table["libraries"][1]
    title = f"Speed-up over {peer}, on {table['setting'].partition(';')[0]}"

    parts = [_text(LEFT, 22, title, 'font-size="16" font-weight="bold"')]
    for i, ((size, color), values) in enumerate(series.items()):
        x, mean = LEFT + 250 * i, statistics.geometric_mean(values.values())
        parts += [_box(x, 38, BAR, color), _text(x + 18, 48, f"{size}: geometric mean {mean:.1f}x")]
        for name, value in values.items():
            y = TOP + names.index(name) * pitch + i * BAR
            end = LEFT + max(value, 1) * unit + 5
            parts.append(_box(LEFT, y, value * unit, color))
            parts.append(_text(end, y + BAR - 2, f"{value:.1f}x", 'font-size="11"'))
    for i, name in enumerate(names):
        parts.append(_text(LEFT - 8, TOP + (i + 0.5) * pitch, name, 'text-anchor="end"'))
    parts.append(f'<path d="M{LEFT + unit:.1f} {TOP - 6}V{bottom}" stroke="{INK}"/>')
    parts.append(_text(LEFT + unit, bottom + 14, f"{peer} = 1x", 'text-anchor="middle"'))
    size = f'width="{WIDTH}" height="{bottom + 24}" viewBox="0 0 {WIDTH} {bottom + 24}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
            f"<title>{escape(title)}</title>",
            f'<g font-family="sans-serif" font-size="13" fill="{INK}">',
            *parts,
            "</g></svg>\n",
        ]
    )
