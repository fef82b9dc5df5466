"""Machines that are not at hand, through a mock driver: several GPUs, old cards and new ones."""

import os
import shlex
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest
from helpers import run_python

from cgpuarray._runtime import libraries

PRELUDE = """
import ctypes, numpy as np, cgpuarray as cg
driver = ctypes.CDLL("libcuda.so.1")
def opened(): return [gpu for gpu in range(8) if driver.mock_opened() >> gpu & 1]
"""


def build(source, library):
    compiler = shlex.split(os.environ.get("CC", "cc"))
    flags = ["-shared", "-fPIC", f"-Wl,-soname,{library.name}"]
    subprocess.run([*compiler, *flags, source, "-o", library], check=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run a program on a machine whose GPUs have the given capabilities, and give its output."""
    folder = tmp_path_factory.mktemp("driver")
    build(Path(__file__).parents[1] / "support" / "mock_driver.c", folder / "libcuda.so.1")
    search = os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))

    def run(gpus, program):
        return run_python(
            PRELUDE + textwrap.dedent(program),
            LD_LIBRARY_PATH=search,
            MOCK_GPUS=gpus,
            CGPUARRAY_DEVICE=None,
            CGPUARRAY_CACHE_DIR=folder / "cache",
        ).stdout

    return run


@pytest.fixture(scope="module")
def nvrtc():
    try:
        return libraries.version("nvrtc")
    except RuntimeError as error:
        pytest.skip(str(error))


def test_one_gpu_is_used_without_opening_another(run):
    program = """
        assert cg.cuda.device_count() == len(cg._core._gpus()) == 4 and opened() == []
        with cg.cuda.Device(3):
            x = cg.asarray(np.arange(5.0))
            cg.cuda.Stream().synchronize()
        assert x.get().tolist() == x[:].tolist() == [0, 1, 2, 3, 4]
        assert cg.asarray([1], device=3).device.id == 3
        cg.synchronize()
        print(opened())
    """
    assert run("90,90,90,90", program) == "[3]\n"


def test_another_library_keeps_its_current_device(run):
    """PyTorch's is that of the thread's context, or GPU 0 if there is none."""
    program = """
        x = cg.asarray(np.arange(5.0), device=1)
        y = cg.from_dlpack(x.__dlpack__())
        x.__cuda_array_interface__, y.get()
        del x, y
        print(driver.mock_current())
        cg.asarray([1.0], device=0).get()
        cg.from_dlpack(cg.asarray([1.0], device=1).__dlpack__()).get()
        print(driver.mock_current())
    """
    assert run("90,90", program).split() == ["-1", "0"]


def test_a_dask_cluster_leaves_its_gpus_to_the_workers(run):
    pytest.importorskip("distributed")
    program = """
        import distributed
        distributed.SpecCluster = lambda workers, **options: workers
        workers = cg.dask.local_cluster([2, "cuda:3"])
        print([worker["options"]["env"]["CGPUARRAY_DEVICE"] for worker in workers.values()])
        print(opened())
        cg.empty(0)
        print(opened())
    """
    assert run("90,90,90,90", program).splitlines() == ["['cuda:2', 'cuda:3']", "[]", "[2]"]


def test_managed_memory_lets_an_array_outgrow_the_card(run):
    program = """
        import pytest
        from cgpuarray._interop.cupy import install
        install()
        import cupy

        size = 2 * cupy.cuda.Device().mem_info[1]
        with pytest.raises(MemoryError):
            cupy.empty(size, "uint8").data.ptr
        small = cupy.asarray([1.0])
        with cupy.cuda.using_allocator(cupy.cuda.MemoryPool(cupy.cuda.malloc_managed).malloc):
            assert driver.mock_managed_bytes() == 0
            small = cupy.asarray([1.0])
            before = driver.mock_managed_bytes()
            cupy.empty(size, "uint8").data.ptr
        print(before > 0, driver.mock_managed_bytes() - before == size)
    """
    assert run("90", program) == "True True\n"


def test_cupys_runtime_describes_each_gpu_and_opens_none(run):
    program = """
        from cgpuarray._interop.cupy import install
        install()
        from cupy.cuda import runtime

        card = runtime.getDeviceProperties(2)
        print(runtime.getDeviceCount(), card["name"], card["major"], card["minor"])
        print(runtime.deviceCanAccessPeer(0, 1), runtime.deviceCanAccessPeer(0, 2), opened())
        runtime.setDevice(1)
        print(runtime.getDevice(), opened())
    """
    assert run("90,90,86", program).splitlines() == ["3 b'Mock sm_86' 8 6", "1 0 []", "1 [1]"]


def test_doctor_finds_out_a_gpu_that_computes_nothing(run, nvrtc):
    output = run("90,90", "from cgpuarray._tools import doctor; print(doctor.main(), opened())")
    assert "cuda:1: Mock sm_90" in output
    assert "failed: a trial kernel gave a wrong result" in output
    assert output.endswith("1 [0]\n")


def test_a_volta_is_sent_to_cuda_12_and_an_older_cudnn(run, tmp_path):
    source = tmp_path / "cudnn.c"
    source.write_text("unsigned long cudnnGetVersion(void) { return 91100; }")
    build(source, tmp_path / "libcudnn.so.9")
    program = f"""
        from cgpuarray._runtime import libraries
        print(libraries._usable_majors())
        ctypes.CDLL({str(tmp_path / "libcudnn.so.9")!r})
        try:
            libraries.load("cudnn")
        except RuntimeError as error:
            print(error)
    """
    majors, complaint = run("70", program).splitlines()
    assert majors == "(12,)"
    assert complaint.endswith("pip install 'nvidia-cudnn-cu12>=9,<9.11'")
    assert run("61,90", program) == "(12, 13)\n"


def test_the_child_of_a_fork_drops_the_plans_that_wait_for_a_gpu(run):
    program = """
        import os
        x = cg.asarray(np.ones(600))
        with cg.fusion(True):
            for _ in range(1200):
                x = (x * 3 + 1) % 64
        if os.fork() == 0:
            print(int(cg.arange(5, device="cpu").sum()), flush=True)
        else:
            os.wait()
        os._exit(0)
    """
    assert run("90", program) == "10\n"


def test_a_mask_is_counted_by_each_device_for_itself(run, nvrtc):
    """Devices may round a formula differently. This GPU disagrees on everything."""
    program = """
        for device in ("cuda:0", "cpu"):
            with cg.cuda.Device(device), cg.fusion(True):
                picked = cg.asarray(np.ones(600))[cg.sin(cg.arange(600)) > 0.5]
        print(len(picked))
    """
    assert run("90", program) == f"{(np.sin(np.arange(600)) > 0.5).sum()}\n"
