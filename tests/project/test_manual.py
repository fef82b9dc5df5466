"""The README and the pages under docs/: their examples run, and their links lead somewhere."""

import importlib.util
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import run_python

import cgpuarray as cg

ROOT = Path(__file__).parents[2]
SOURCE = ("benchmarks", "cgpuarray", "csrc", "kernels", "templates", "tests")
NOTES = sorted(path for folder in SOURCE for path in (ROOT / folder).rglob("*.md"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- needs: ([^\n]*) -->\n+)?```python\n(.*?)^```", re.M | re.S)


class Block(NamedTuple):
    line: int
    needs: list[str]
    code: str


def blocks(page):
    text = page.read_text()
    return [
        Block(text.count("\n", 0, found.start(2)), re.findall(r"[\w.]+", found[1] or ""), found[2])
        for found in BLOCK.finditer(text)
    ]


def scripts():
    """One script of each page's plain blocks, and one more for each set of needs on that page."""
    for page in PAGES:
        found = blocks(page)
        for needs in sorted({tuple(block.needs) for block in found}):
            chosen = [block for block in found if set(block.needs) <= set(needs)]
            yield pytest.param(page, needs, chosen, id="-".join([page.stem, *needs]))


def is_met(need):
    if need == "gpu":
        return str(cg.empty(0).device) != "cpu"
    return importlib.util.find_spec(need) is not None


@pytest.mark.parametrize(("page", "needs", "chosen"), list(scripts()))
def test_examples_run(page, needs, chosen, tmp_path):
    if missing := [need for need in needs if not is_met(need)]:
        pytest.skip(f"needs {', '.join(missing)}")
    source = ""
    for block in chosen:  # Blank lines make a traceback show the page's own line numbers.
        source += "\n" * (block.line - source.count("\n")) + block.code
    run_python(
        f"import os; os.chdir({str(tmp_path)!r}); exec(compile({source!r}, {str(page)!r}, 'exec'))"
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES + NOTES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_files_that_pages_name_exist():
    named = re.compile(rf"`((?:{'|'.join(SOURCE)})/[\w./*-]*)`")
    paths = {path for page in PAGES + NOTES for path in named.findall(page.read_text())}
    assert paths
    assert {path for path in paths if not any(ROOT.glob(path.rstrip("/")))} == set()


def test_the_performance_page_agrees_with_the_results():
    page = (ROOT / "docs" / "performance.md").read_text()
    results = (ROOT / "benchmarks" / "results.md").read_text()
    table = page.partition("## Headlines")[2].partition("\n## ")[0]
    headlines = re.findall(r"\| ([\d.]+x) \|", table)
    assert headlines
    assert [figure for figure in headlines if f"**{figure}**" not in results] == []

    losses = page.partition("## Where it loses")[2].partition("\n## ")[0]
    named = re.findall(r"`([^`]+)`", losses)
    rows = re.findall(r"^\| `([^`]+)`.* (0\.\d+)x \|", results, re.M)
    slower = {row for row, ratio in rows if float(ratio) < 0.98}
    assert {row for row in slower if not any(name in row for name in named)} == set()
