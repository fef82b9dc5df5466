"""The two networks in examples/, run as a user runs them."""

import re
import runpy
from pathlib import Path

import pytest
from helpers import run_python

EXAMPLES = Path(__file__).parents[2] / "examples"


def needs(*modules):
    for module in modules:
        pytest.importorskip(module, reason=f"{module} is not installed")


def run(name, *arguments, check=True):
    path = str(EXAMPLES / name)
    source = f"""
        import runpy, sys
        sys.argv = {[path, *map(str, arguments)]!r}
        runpy.run_path({path!r}, run_name="__main__")
    """
    return run_python(source, check)


def test_digits_reach_97_percent():
    needs("sklearn", "tqdm")
    done = run("digits.py")
    assert float(re.match(r"([\d.]+)% of", done.stdout)[1]) >= 97
    assert "training: 100%" in done.stderr


def test_resnet_recognizes_the_photograph():
    needs("sklearn", "PIL", "safetensors", "huggingface_hub")
    from huggingface_hub import hf_hub_download

    try:
        weights = hf_hub_download(
            runpy.run_path(EXAMPLES / "resnet.py")["MODEL"], "model.safetensors"
        )
    except OSError as error:
        pytest.skip(f"the weights cannot be downloaded: {error}")
    lines = run("resnet.py", "--weights", Path(weights).parent).stdout.splitlines()
    assert len(lines) == 5
    assert lines[0].endswith("ImageNet class 442")  # A bell cote, as PyTorch also finds.


def test_resnet_names_a_missing_photograph(tmp_path):
    needs("PIL")
    done = run("resnet.py", tmp_path / "absent.jpg", check=False)
    assert done.returncode == 2
    assert "absent.jpg" in done.stderr
    assert "Traceback" not in done.stderr
