"""The benchmark programs give NumPy's results."""

import numpy as np
import pytest

from benchmarks import libraries, whole_programs
from benchmarks.programs import PROGRAMS


@pytest.mark.parametrize("size", ["tiny", "small"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_program_agrees_with_numpy(name, size):
    make, program = PROGRAMS[name]
    _, want = whole_programs.measure(libraries.Library(), program, make(size), repeats=0)
    _, got = whole_programs.measure(libraries.Ours(), program, make(size), repeats=0)
    assert whole_programs.disagreement(got, want) is None


@pytest.mark.parametrize(
    ("got", "want", "complaint"),
    [
        ([1.0, 2.000001], [1.0, 2.0], "is off by"),
        ([1.0, np.inf], [1.0, 2.0], "is off by"),
        ([1.0, np.nan], [1.0, 2.0], "NaN in other places"),
        ([1, 3], [1, 2], "differs in 1 places"),
        ([1, 2], [1.0, 2.0], "not float64"),
    ],
)
def test_the_comparison_notices(got, want, complaint):
    assert complaint in whole_programs.disagreement([np.array(got)], [np.array(want)])
