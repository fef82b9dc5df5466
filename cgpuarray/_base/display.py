"""Quantities and tables for people to read, as text and as HTML."""

from collections.abc import Sequence

MONOSPACE = "font-family:var(--jp-code-font-family,monospace);font-size:12px"


def escape(text: object) -> str:
    """Make ``str(text)`` safe inside HTML, attributes included."""
    import html

    return html.escape(str(text))


def _scaled(amount: float, units: Sequence[str]) -> str:
    power = 0
    while amount >= 999.5 and power < len(units) - 1:
        amount, power = amount / 1000, power + 1
    return f"{amount:.3g} {units[power]}" if amount < 999.5 else f"{amount:,.0f} {units[power]}"


def duration(seconds: float) -> str:
    """As "12.3 ms"."""
    return _scaled(seconds * 1e9, ("ns", "us", "ms", "s"))


def size(count: float) -> str:
    """A number of bytes, as "4.19 MB"."""
    return _scaled(count, ("B", "kB", "MB", "GB", "TB"))


def counted(count: int, one: str, many: str = "") -> str:
    """As "1 launch" or "2 launches"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def text_table(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """Lay out rows, the first of which is the head. Each column has a "<" or a ">"."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}"
            for cell, side, width in zip(row, alignments, widths, strict=True)
        ).rstrip()
        for row in rows
    )


def html_table(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """The same as `text_table`, with every cell escaped."""
    styles = {"<": "text-align:left", ">": "text-align:right;white-space:nowrap"}

    def line(row: Sequence[str], tag: str) -> str:
        cells = zip(row, alignments, strict=True)
        inner = (f'<{tag} style="{styles[side]}">{escape(cell)}</{tag}>' for cell, side in cells)
        return f"<tr>{''.join(inner)}</tr>"

    body = "".join(line(row, "td") for row in rows[1:])
    return (
        f'<table style="{MONOSPACE};table-layout:auto;margin-left:0">'
        f"<thead>{line(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"
    )
