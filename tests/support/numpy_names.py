"""NumPy's numeric names, and which of them exist here. Run it to write docs/coverage.md."""

import functools
import pathlib
import textwrap

import numpy as np

import cgpuarray as cg

TESTS = pathlib.Path(__file__).parents[1]
PAGE = TESTS.parent / "docs" / "coverage.md"
NAMES = (TESTS / "data" / "numpy-names.txt").read_text().split()

# Each name that is left out, with the reason.
LEFT_OUT = {}

PRESENT = [name for name in NAMES if name not in LEFT_OUT]


def resolve(module, name):
    """The object that a dotted name has in `module`, or None."""
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        return None


def exists(name):
    parent, _, last = name.rpartition(".")
    return hasattr(resolve(cg, parent) if parent else cg, last)


def is_numpys_own(name):
    """Whether the name needs nothing from a device, and so is NumPy's very object."""
    return exists(name) and resolve(cg, name) is resolve(np, name)


def _listing(names):
    return textwrap.fill(", ".join(f"`{name}`" for name in names), 120, break_on_hyphens=False)


def page():
    """The text of docs/coverage.md."""
    groups = {}
    for name in NAMES:
        parent, _, last = name.rpartition(".")
        groups.setdefault(f"cg.{parent}".rstrip("."), {})[last] = exists(name)
    counts = [f"| `{g}` | {sum(found.values())} | {len(found)} |" for g, found in groups.items()]
    missing = [f"| `{name}` | {LEFT_OUT[name]} |" for name in NAMES if not exists(name)]
    parts = [
        "# Coverage of NumPy",
        "<!-- Written by `python tests/support/numpy_names.py`. -->",
        f"cgpuarray has {len(NAMES) - len(missing)} of NumPy's {len(NAMES)} numeric names, which "
        "`tests/data/numpy-names.txt` lists. Each takes NumPy's\narguments. "
        "[Differences from NumPy](differences.md) tells where a result or an error differs.",
        "\n".join(["| Namespace | Here | In NumPy |", "| --- | --: | --: |", *counts]),
        "## Left out",
        "\n".join(["| Name | Reason |", "| --- | --- |", *missing]) if missing else "None.",
        "## NumPy's own objects",
        "These need nothing from a device, so they are the same objects in both libraries.",
        _listing(filter(is_numpys_own, NAMES)),
    ]
    for group, found in groups.items():
        parts += [f"## `{group}`", _listing(name for name in found if found[name])]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
