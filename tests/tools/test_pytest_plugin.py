"""The pytest plugin, through pytest runs of its own."""

import textwrap
from pathlib import Path

import pytest
from helpers import run_python

import cgpuarray as cg


@pytest.fixture
def run(tmp_path):
    def run(source, *flags, **environment):
        (tmp_path / "test_user.py").write_text(textwrap.dedent(source))
        arguments = [str(tmp_path), "-p", "_cgpuarray_pytest", "-rA", "--strict-markers", *flags]
        script = f"import pytest; pytest.main({arguments!r})"
        environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": None}
        return run_python(script, **environment).stdout

    return run


def test_the_package_is_not_imported_until_it_is_used(run):
    source = "import sys\ndef test_it(): assert 'cgpuarray' not in sys.modules"
    assert "1 passed" in run(source, "--cg-check-leaks")


def test_the_device_the_marker_and_the_fixture(run):
    output = run(
        """
        import pytest, cgpuarray as cg

        def test_device():
            assert str(cg.zeros(1).device) == "cpu"

        @pytest.mark.gpu
        def test_marked():
            assert False

        def test_both(xp):
            assert xp.arange(4).sum() == 6
        """,
        "--cg-device=cpu",
    )
    assert "cgpuarray device: cpu" in output
    assert "needs a GPU, and the cpu device was chosen" in output
    assert "test_both[numpy]" in output
    assert "test_both[cgpuarray]" in output
    assert "3 passed, 1 skipped" in output


def test_a_deferred_error_and_a_leak_fail_their_own_tests(run):
    output = run(
        """
        import cgpuarray as cg
        kept = []

        def test_bad_index():
            cg.arange(3)[cg.asarray([5])]

        def test_leak():
            kept.append(cg.ones(1000))

        def test_innocent():
            assert cg.arange(3).sum() == 3
        """,
        "--cg-check-leaks",
    )
    assert "IndexError" in output
    assert "the test left 8192 bytes" in output
    assert "PASSED" in next(line for line in output.splitlines() if "::test_innocent" in line)
    assert "2 failed, 1 passed" in output


def test_a_deferred_error_in_a_teardown_spares_the_next_test(run):
    output = run(
        """
        import pytest, cgpuarray as cg

        @pytest.fixture
        def careless():
            yield
            cg.arange(3)[cg.asarray([5])] = 1

        def test_guilty(careless):
            pass

        def test_innocent():
            assert cg.arange(3).sum() == 3
        """
    )
    assert "ERROR at teardown of test_guilty" in output
    assert "2 passed, 1 error" in output


@pytest.mark.parametrize("imports", ["pytest", "pytest, cgpuarray"])
def test_another_projects_gpu_marker_is_left_alone(run, tmp_path, imports):
    if "cgpuarray" in imports:
        (tmp_path / "pytest.ini").write_text("[pytest]\nmarkers = gpu: draws with OpenGL\n")
    output = run(
        f"""
        import {imports}

        @pytest.mark.gpu
        def test_theirs(): pass

        @pytest.mark.cg_gpu
        def test_ours(): pass
        """,
        CGPUARRAY_DEVICE="cpu",
    )
    assert "PASSED" in next(line for line in output.splitlines() if "::test_theirs" in line)
    assert "1 passed, 1 skipped" in output


def test_the_installed_package_is_not_rewritten(tmp_path):
    """pytest marks the packages that a plugin's distribution lists among its files."""
    record = tmp_path / "site" / "toy-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[pytest11]\ncgpuarray = _cgpuarray_pytest\n")
    (record / "RECORD").write_text("cgpuarray/__init__.py,,\n")
    (record.parent / "cgpuarray").symlink_to(Path(cg.__file__).parent)
    (tmp_path / "test_user.py").write_text(
        "import cgpuarray as cg\ndef test_it(): assert all(map(str.isidentifier, dir(cg)))"
    )
    script = f"""
        import sys, pytest
        sys.path.append({str(record.parent)!r})
        pytest.main([{str(tmp_path / "test_user.py")!r}])
    """
    assert "1 passed" in run_python(script, PYTEST_ADDOPTS=None).stdout
