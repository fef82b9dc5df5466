"""What an editor, a type checker and `help` see, and what importing costs."""

import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import run_python
from numpy_names import NAMES

import cgpuarray as cg

ROOT = Path(__file__).parents[2]
MODULES = ["cgpuarray"] + [
    f"cgpuarray.{name}"
    for name in """cuda cudnn fft lib.array_utils lib.scimath lib.stride_tricks linalg nn random
    special testing""".split()
]


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith("cgpuarray")


def public(module):
    """Yield the name of each function and class of ours, and of each public member of a class."""
    for name in module.__all__:
        thing = getattr(module, name)
        if isinstance(thing, cg.ufunc) or (callable(thing) and is_ours(thing)):
            yield name, thing
        if inspect.isclass(thing) and is_ours(thing):
            for owner in filter(is_ours, thing.__mro__):
                for member in vars(owner):
                    found = getattr(thing, member, None)
                    is_code = inspect.isroutine(found) or inspect.isdatadescriptor(found)
                    if is_code and not member.startswith("_"):
                        yield f"{name}.{member}", found


def lacks_signature(thing):
    if not callable(thing) or thing is cg.ufunc or thing is cg.PerformanceWarning:
        return False  # The first cannot be called, and the second takes what any exception does.
    try:
        inspect.signature(thing)
    except ValueError:
        return True
    return False


@pytest.mark.parametrize("module", MODULES)
def test_everything_public_has_a_docstring_and_a_signature(module):
    module = importlib.import_module(module)
    things = dict(public(module))
    assert module.__doc__
    assert things or module is cg.lib.array_utils  # That one has only NumPy's own functions.
    assert [name for name, thing in things.items() if not inspect.getdoc(thing)] == []
    assert [name for name, thing in things.items() if lacks_signature(thing)] == []


def test_the_api_page_has_all_that_numpy_lacks():
    page = (ROOT / "docs" / "api.md").read_text()
    # The list has names that a later NumPy has dropped.
    added = set(cg.__all__) - set(dir(np)) - {name.rpartition(".")[2] for name in NAMES}
    assert added - set(re.findall(r"`(?:with )?cg\.(\w+)", page)) == set()
    assert [name for name in cg.special.__all__ if f"`{name}`" not in page] == []


def test_no_warning_counts_frames_for_itself():
    """`_base.warnings.warn` finds the user's line, however deep the call."""
    sources = Path(cg.__file__).parent.rglob("*.py")
    own_way = re.compile(r"stacklevel|^from warnings import", re.MULTILINE)
    assert [path for path in sources if own_way.search(path.read_text(encoding="utf-8"))] == []


def test_importing_loads_nothing_slow():
    done = run_python("""
        import sys, numpy
        before = set(sys.modules)
        import cgpuarray
        print(*set(sys.modules) - before)
    """)
    slow = {"json", "ml_dtypes", "numpy.random", "pathlib", "shutil", "subprocess", "tempfile"}
    slow |= {f"cgpuarray.{name}" for name in ("fft", "linalg", "nn", "random")}
    slow.add("cgpuarray._runtime.libraries")
    loaded = set(done.stdout.split())
    assert "cgpuarray._core" in loaded
    assert loaded & slow == set()


def test_mypy_accepts_a_users_script_and_finds_its_mistakes(tmp_path):
    pytest.importorskip("mypy")
    # Under --strict, a `type: ignore` with no error to hide is itself an error.
    script = ROOT / "tests" / "data" / "typed_script.py"
    options = ["--strict", "--follow-imports=silent", f"--cache-dir={tmp_path}", "--config-file="]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, script],
        cwd=Path(cg.__file__).parent.parent,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
