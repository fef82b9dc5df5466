"""The doctor reports what it finds, and its status says whether the device can run."""

import pytest
from helpers import run_python

from cgpuarray import _core
from cgpuarray._runtime import libraries
from cgpuarray._tools import doctor

GPU = {"label": "cuda:0", "name": "Toy GPU", "capability": 90, "total_bytes": 3 << 29}


def fails(message, kind=RuntimeError):
    def probe(*_):
        raise kind(message)

    return probe


@pytest.fixture
def machine(monkeypatch):
    """A machine that has everything; calling it replaces some of the core's answers."""

    def answer(**probes):
        for name, probe in probes.items():
            monkeypatch.setattr(_core, name, probe)

    doctor._product()  # The real library loads before its file is given as a toy's.
    answer(
        _driver_version=lambda: 12080,
        _gpus=lambda: [GPU, {**GPU, "label": "cuda:1"}],
        _host_compiler=lambda: "/bin/toycc",
        _cache_dir=lambda: "/toy/cache",
        _device_label=lambda: "cuda:0",
    )
    monkeypatch.setattr(libraries, "version", lambda name: "1.2.3")
    monkeypatch.setattr(libraries, "file", lambda name: f"/toy/lib{name}.so")
    return answer


def test_this_machine_is_ready(capsys):
    assert doctor.main() == 0
    assert f"Ready to run on {_core._device_label()}." in capsys.readouterr().out


def test_everything_found_is_shown(machine, capsys):
    assert doctor.main() == 0
    report = capsys.readouterr().out
    for fact in ("CUDA 12.8", "cuda:1: Toy GPU, sm_90, 1.5 GiB", "/bin/toycc", "/toy/cache"):
        assert fact in report
    assert "1.2.3, from /toy/libcudnn.so" in report
    assert "missing" not in report


@pytest.mark.parametrize(
    ("device", "absent", "status"),
    [("cuda:0", "nvrtc", 1), ("cuda:0", "cublas", 1), ("cuda:0", "cudnn", 0), ("cpu", "nvrtc", 0)],
)
def test_only_a_needed_library_fails(machine, monkeypatch, capsys, device, absent, status):
    missing = fails("pip install toy")
    machine(_device_label=lambda: device)
    monkeypatch.setattr(libraries, "version", lambda name: missing() if name == absent else "1")
    assert doctor.main() == status
    assert "missing: pip install toy" in capsys.readouterr().out


@pytest.mark.parametrize(("device", "status"), [("cpu", 1), ("cuda:0", 0)])
def test_only_the_cpu_device_needs_a_compiler(machine, capsys, device, status):
    machine(_device_label=lambda: device, _host_compiler=fails("install gcc"))
    assert doctor.main() == status
    assert "missing: install gcc" in capsys.readouterr().out


def test_a_bad_choice_of_device_is_reported(machine, capsys):
    machine(_device_label=fails("not 'tpu'", ValueError), _cache_dir=lambda: None)
    assert doctor.main() == 1
    report = capsys.readouterr().out
    assert "not 'tpu'" in report
    assert "CGPUARRAY_CACHE_DIR" in report


def test_a_compiler_that_builds_nothing_is_not_ready():
    script = "from cgpuarray._tools import doctor; print(doctor.main())"
    report = run_python(script, CGPUARRAY_DEVICE="cpu", CC="false").stdout
    assert "could not build a kernel" in report
    assert report.endswith("\n1\n")
