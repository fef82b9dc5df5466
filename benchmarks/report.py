"""Turns measurements into Markdown tables, and puts them into a page."""

import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BEGIN = "<!-- benchmarks: begin -->"
END = "<!-- benchmarks: end -->"
OURS = "cgpuarray"

# One suite's results, as saved: title, kind ("programs", "npbench", "startup", "scaling" or
# "operations"), setting, libraries (ours first), also (further columns), rows, and for a
# memory-bound suite copy_bandwidth and copy_source.
Table = dict[str, Any]
Row = dict[str, Any]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _time(result: dict[str, Any], unit: float) -> str:
    if "missing" in result:
        return f"needs {result['missing']}"
    if "fault" in result:
        return " ".join(result["fault"].replace("|", "/").split())[:200]
    return _number(result["seconds"] / unit) if result else ""


def _extent(n: int) -> str:
    return f"2^{n.bit_length() - 1}" if n >= 2**16 and n.bit_count() == 1 else str(n)


def speedup(table: Table, row: Row, figure: str = "seconds") -> float | None:
    """Give the best peer's figure over ours."""
    ours, *peers = (row["results"].get(name, {}).get(figure) for name in table["libraries"])
    fastest = min(filter(None, peers), default=None)
    return fastest / ours if ours and fastest else None


def _columns(table: Table) -> list[str]:
    return [*table["libraries"], *table.get("also", [])]


def _share(table: Table, moved: float | None, ours: dict[str, Any]) -> str:
    known = moved and "seconds" in ours
    return f"{moved / ours['seconds'] / table['copy_bandwidth']:.0%}" if known else ""


def _program_cells(table: Table, row: Row) -> list[str]:
    results = [row["results"].get(name, {}) for name in _columns(table)]
    ratio = speedup(table, row)
    cells = [*(_time(each, 1e-3) for each in results), f"{ratio:.1f}x" if ratio else ""]
    if table["kind"] == "startup":
        return [f"`{row['name']}`", row.get("caches", ""), *cells]
    if table["kind"] == "npbench":
        return [f"`{row['name']}`", *cells]
    first = results[0].get("first_seconds")
    cells.append(_number(first * 1e3) if first else "")
    if "copy_bandwidth" in table:
        peaks = [each.get("peak_bytes") for each in results]
        cells += [_number(peak / 1e6) if peak else "" for peak in peaks]
        cells.append(_share(table, results[0].get("bytes"), results[0]))
    return [f"`{row['name']}`", *cells]


def _operation_cells(table: Table, row: Row) -> list[str]:
    shapes = dict.fromkeys(" x ".join(map(_extent, shape)) for shape in row["shapes"])
    ours = row["results"][OURS]
    cells = [f"`{row['name']}`", row["dtype"], ", ".join(shapes)]
    cells += [_time(row["results"].get(name, {}), 1e-6) for name in _columns(table)]
    ratio = speedup(table, row)
    cells += [f"{ratio:.2f}x" if ratio else "", str(ours.get("launches", ""))]
    if "copy_bandwidth" in table:
        cells.append(_share(table, row["bytes"], ours))
    return cells


def _scaling_cells(row: Row) -> list[str]:
    ours = row["results"][OURS]
    if "fault" in ours:
        return [row["name"], "", "", _time(ours, 1e-3), ""]
    tenth, whole = ours["tenth_seconds"], ours["seconds"]
    figures = map(_number, (tenth * 1e3, whole * 1e3, whole / tenth))
    return [row["name"], f"{row['count']:,}", *figures]


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def head(table: Table) -> str:
    """Render everything above a table's rows."""
    note = f"Measured on {table['setting']}."
    if table["kind"] == "programs":
        note += " Times are in milliseconds."
        left, right = ["Program"], [*table["libraries"], "Speed-up", "First run"]
        if "copy_bandwidth" in table:
            right += [f"Peak MB, {name}" for name in table["libraries"]]
    elif table["kind"] in ("npbench", "startup"):
        note += " Times are in milliseconds."
        left = ["Program", "Caches"] if table["kind"] == "startup" else ["Program"]
        right = [*_columns(table), "Speed-up"]
    elif table["kind"] == "scaling":
        note += " Times are in milliseconds. Linear cost gives a ratio near 10."
        left, right = ["Work"], ["Count", "A tenth of them", "All", "Ratio"]
    else:
        note += " Times are in microseconds."
        left, right = ["Operation", "dtype", "Shapes"], [*_columns(table), "Speed-up", "Launches"]
    if bandwidth := table.get("copy_bandwidth"):
        note += f" Copy bandwidth: {bandwidth / 1e9:,.0f} GB/s ({table['copy_source']})."
        right.append("Share of copy bandwidth")
    rule = _line(["---"] * len(left) + ["--:"] * len(right))
    return f"### {table['title']}\n\n{note}\n\n{_line(left + right)}\n{rule}"


def line(table: Table, row: Row) -> str:
    """Render one row."""
    if table["kind"] == "scaling":
        return _line(_scaling_cells(row))
    return _line(
        (_operation_cells if table["kind"] == "operations" else _program_cells)(table, row)
    )


def foot(table: Table) -> str:
    """Render what follows a table's rows."""
    speedups = [ratio for row in table["rows"] if (ratio := speedup(table, row))]
    if not speedups:
        return ""
    peers = table["libraries"][1:]
    beside = f"the faster of {' and '.join(peers)}" if len(peers) > 1 else peers[0]
    savings = [saving for row in table["rows"] if (saving := speedup(table, row, "peak_bytes"))]
    memory = ""
    if savings and "copy_bandwidth" in table:
        memory = (
            f" Peak memory is **{1 / statistics.geometric_mean(savings):.2f}** of {beside}'s"
            f" in the geometric mean, and at most {1 / min(savings):.2f}."
        )
    return (
        f"\nGeometric mean of {len(speedups)} speed-ups over {beside}: "
        f"**{statistics.geometric_mean(speedups):.2f}x**; the least is {min(speedups):.2f}x."
        f"{memory}\n"
    )


def render(tables: dict[str, Table]) -> str:
    """Render every table."""
    lines = []
    for table in tables.values():
        lines += [head(table), *(line(table, row) for row in table["rows"]), foot(table)]
    return "\n".join(lines)


def faults(tables: dict[str, Table]) -> Iterator[str]:
    """Describe each case in which cgpuarray was wrong or raised."""
    for name, table in tables.items():
        for row in table["rows"]:
            for column in (OURS, *table.get("also", [])):
                if fault := row["results"].get(column, {}).get("fault"):
                    yield f"{name}: {row['name']}: {fault}"


def split_page(page: Path) -> tuple[str, str]:
    """Give a page's text before and after its tables."""
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise ValueError(f"{page} needs the line {BEGIN} and, after it, the line {END}")
    return before, after


def write(page: Path, tables: dict[str, Table]) -> None:
    """Replace what stands between the markers of a page."""
    before, after = split_page(page)
    page.write_text(f"{before}{BEGIN}\n\n{render(tables)}\n{END}{after}", encoding="utf-8")
