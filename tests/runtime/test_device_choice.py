"""CGPUARRAY_DEVICE chooses the device, and nothing changes it quietly."""

import json

import pytest
from helpers import run_python

import cgpuarray as cg

REPORT = """
import json, warnings

report = {}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    import cgpuarray as cg

    report["warnings at import"] = len(caught)
    try:
        report["totals"] = [int(cg.asarray([1, n]).sum()) for n in (2, 3)]
        report["device"] = cg._core._device_label()
    except (RuntimeError, ValueError) as error:
        report["error"] = str(error)
report["warnings"] = [str(warning.message) for warning in caught]
print(json.dumps(report))
"""


def report(device, **environment):
    return json.loads(run_python(REPORT, CGPUARRAY_DEVICE=device, **environment).stdout)


def test_falling_back_warns_at_the_users_line():
    script = "import cgpuarray as cg\ncg.linspace(0, 1, 3)"
    done = run_python(script, CGPUARRAY_DEVICE=None, CUDA_VISIBLE_DEVICES="")
    assert done.stderr.startswith("<string>:2: RuntimeWarning")


def test_cpu_when_asked_for_gives_no_warning():
    seen = report("cpu")
    assert (seen["device"], seen["totals"], seen["warnings"]) == ("cpu", [3, 4], [])


def test_falling_back_to_the_cpu_warns_once_at_first_use():
    seen = report(None, CUDA_VISIBLE_DEVICES="")
    assert (seen["device"], seen["totals"], seen["warnings at import"]) == ("cpu", [3, 4], 0)
    (warning,) = seen["warnings"]
    assert "cpu" in warning
    assert "CGPUARRAY_DEVICE" in warning


@pytest.mark.parametrize("device", [None, "cuda", "cuda:0"])
def test_first_gpu(device):
    if not cg.cuda.is_available():
        pytest.skip("needs a GPU")
    seen = report(device)
    assert (seen["device"], seen["totals"], seen["warnings"]) == ("cuda:0", [3, 4], [])


def test_missing_gpu_is_an_error_when_asked_for():
    for seen in (report("cuda", CUDA_VISIBLE_DEVICES=""), report("cuda:63")):
        assert "totals" not in seen
        assert any(word in seen["error"] for word in ("GPU", "driver"))


@pytest.mark.parametrize("device", ["tpu", "cuda:x", "cuda:-1"])
def test_unknown_device_is_named(device):
    assert device in report(device)["error"]
