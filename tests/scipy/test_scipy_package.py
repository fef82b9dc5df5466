"""What holds across SciPy's modules: their names, the manual's table, and whole programs."""

import importlib

import pytest
import scipy_names

from benchmarks import libraries, whole_programs
from benchmarks.scipy_programs import PROGRAMS


def test_every_name_is_one_of_scipys():
    for path, names in scipy_names.names().items():
        module = importlib.import_module(f"scipy.{path}")
        assert [name for name in names if not hasattr(module, name)] == []


def test_the_table_in_the_manual_is_current():
    advice = "run `python tests/support/scipy_names.py`"
    assert scipy_names.PAGE.read_text() == scipy_names.page(), advice


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_agrees_with_scipy(name):
    make, program = PROGRAMS[name]
    _, want = whole_programs.measure(libraries.Library(), program, make("tiny"), repeats=0)
    _, got = whole_programs.measure(libraries.Ours(), program, make("tiny"), repeats=0)
    assert whole_programs.disagreement(got, want) is None
