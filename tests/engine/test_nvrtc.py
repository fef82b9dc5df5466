"""The kernels that the library builds, on whichever device, also compile for a GPU."""

import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kernel_sample
import pytest
from helpers import run_python

from cgpuarray import _core
from cgpuarray._runtime import libraries

EMPTY_KERNEL = 'extern "C" __global__ void nothing() {}'


@pytest.fixture(scope="module")
def nvrtc():
    try:
        _core._cross_compile(EMPTY_KERNEL, 90)
    except RuntimeError as error:
        # Only a missing library is mended by installing it; any other error is a failure.
        if "pip install" not in str(error):
            raise
        pytest.skip(f"NVRTC is not installed: {error}")


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dump")
    done = run_python(
        Path(kernel_sample.__file__).read_text(encoding="utf-8"),
        CGPUARRAY_DUMP_DIR=folder,
        CGPUARRAY_FUSION=None,
    )
    assert kernel_sample.FINISHED in done.stdout
    return folder


def test_sample_takes_in_all_device_code(dump):
    assert kernel_sample.files_left_out(dump) == []


@pytest.mark.parametrize(("capability", "step"), [(90, 1), (75, 5)])
def test_sample_compiles(nvrtc, dump, capability, step):
    sources = sorted(dump.glob("*.cu"))
    assert len(sources) >= 90
    errors = []
    for path in sources[::step]:
        try:
            cubin = _core._cross_compile(path.read_text(encoding="utf-8"), capability)
        except RuntimeError as error:
            errors.append(f"{path}: {error}")
        else:
            assert cubin.startswith(b"\x7fELF"), path
    assert not errors, f"{len(errors)} kernels fail; the first:\n" + "\n\n".join(errors[:3])


def test_a_compile_error_carries_the_log(nvrtc):
    with pytest.raises(RuntimeError, match="no_such_name"):
        _core._cross_compile('extern "C" __global__ void broken() { no_such_name(); }', 90)


def test_many_compiles_at_once_use_processes_and_give_the_same(nvrtc):
    def outcome(source):
        try:
            return _core._cross_compile(source, 90)
        except RuntimeError as error:
            return str(error)

    def with_the_others(source):
        together.wait()
        return outcome(source)

    calls = ["tgamma", "no_such_name", "erfinv", "lgamma"] * 3
    sources = [
        f'extern "C" __global__ void f(double *x) {{ *x = {call}(*x + {n}); }}'
        for n, call in enumerate(calls)
    ]
    together = threading.Barrier(len(sources))
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
    alone = [outcome(source) for source in sources]
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt == before
    with ThreadPoolExecutor(len(sources)) as pool:
        assert list(pool.map(with_the_others, sources)) == alone
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt > before


def test_an_unknown_gpu_gets_the_binary_of_its_family_and_not_of_an_embedded_one(nvrtc):
    assert _core._cross_compile(EMPTY_KERNEL, 99) == _core._cross_compile(EMPTY_KERNEL, 90)
    assert _core._cross_compile(EMPTY_KERNEL, 85) == _core._cross_compile(EMPTY_KERNEL, 80)
    if libraries.version("nvrtc").startswith("13"):
        assert _core._cross_compile(EMPTY_KERNEL, 107) == _core._cross_compile(EMPTY_KERNEL, 100)


def test_a_gpu_newer_than_nvrtc_gets_ptx_that_may_not_contract(nvrtc):
    source = 'extern "C" __global__ void step(float *x) { x[0] = x[1] * x[2] + x[3]; }'
    ptx = _core._cross_compile(source, 990).decode()
    assert ".entry step" in ptx
    assert "mul.rn.f32" in ptx
    assert "add.rn.f32" in ptx


def test_a_gpu_older_than_nvrtc_is_told_the_cure(nvrtc):
    with pytest.raises(RuntimeError, match=r"sm_35 GPU.*cgpuarray\[cuda12\]"):
        _core._cross_compile(EMPTY_KERNEL, 35)
