"""The benchmark programs give NumPy's results."""

import numpy as np
import pytest
from helpers import run_python

from benchmarks import libraries, programs, whole_programs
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


@pytest.mark.parametrize(
    ("name", "inputs", "arrays"),
    [
        ("conjugate_gradient", "rng.random((1000, 1000)), 2.0, 0.0, 6", 4),
        ("series_quantiles", "rng.random(1 << 20), np.array([0.1, 0.5, 0.9]), 64, 4", 3),
    ],
)
def test_a_loops_locals_take_no_memory(name, inputs, arrays):
    """Beside its input, one keeps its three states, and the other its sums and a passing copy."""
    done = run_python(f"""
        import runpy, numpy as np, cgpuarray as cg
        program = runpy.run_path({programs.__file__!r})["{name}"]
        rng = np.random.default_rng(0)
        data, *rest = {inputs}
        with cg.fusion(True):
            cg.evaluate(*program(cg, cg.asarray(data), *rest))
        print(cg.stats()["bytes_peak"] / data.nbytes)
    """)
    assert arrays <= float(done.stdout) < arrays + 0.5
