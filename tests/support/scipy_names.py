"""The names of cgpuarray.scipy. Run it to write the table at the end of docs/scipy.md."""

import importlib
import inspect
import pathlib
import pkgutil

import cgpuarray.scipy
from cgpuarray.scipy.signal import _design

PAGE = pathlib.Path(__file__).parents[2] / "docs" / "scipy.md"
MARKER = "<!-- The rest is written by `python tests/support/scipy_names.py`. -->\n"


def names():
    """For each public module, by its path under `scipy`, its names other than modules."""
    found = {}
    for _, path, _ in pkgutil.walk_packages(cgpuarray.scipy.__path__, "cgpuarray.scipy."):
        if "._" not in path:
            module = importlib.import_module(path)
            own = [name for name in module.__all__ if not inspect.ismodule(getattr(module, name))]
            found[path.removeprefix("cgpuarray.scipy.")] = sorted(own)
    return {path: own for path, own in found.items() if own}


def page():
    """The text of docs/scipy.md, with its table up to date."""
    groups = {f"`{path}`": own for path, own in names().items()}
    groups["`signal`, by SciPy on the host"] = sorted(_design.NAMES)
    rows = [
        f"| {title} | {len(own)} | {', '.join(f'`{name}`' for name in own)} |"
        for title, own in groups.items()
    ]
    table = "\n".join(["| Module | Count | Names |", "| --- | --: | --- |", *rows])
    return f"{PAGE.read_text().partition(MARKER)[0]}{MARKER}\n{table}\n"


if __name__ == "__main__":
    PAGE.write_text(page())
