"""NVIDIA's libraries are found in the right order, and a missing one names its cure."""

import ctypes
import os
import shlex
import subprocess
import sys
import uuid

import pytest

from cgpuarray import _core
from cgpuarray._runtime import libraries


def build(file, source="int marker;", *options):
    file.parent.mkdir(parents=True, exist_ok=True)
    compiler = shlex.split(os.environ.get("CC", "cc"))
    command = [*compiler, "-shared", "-fPIC", f"-Wl,-soname,{file.name}", "-xc", "-", "-xnone"]
    subprocess.run([*command, *options, "-o", file], input=source, text=True, check=True)
    return file


@pytest.fixture
def invent(tmp_path, monkeypatch):
    """Register libraries that no machine has, under a CUDA 13 driver and empty folders."""
    monkeypatch.setattr(_core, "_driver_version", lambda: 13000)
    monkeypatch.setattr(_core, "_gpus", lambda: [{"capability": 90}])
    monkeypatch.setattr(libraries, "_loaded", {})
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site"), *sys.path])
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "toolkit"))

    def register(*needs):
        name = f"toy{uuid.uuid4().hex}"
        row = libraries._Library("Toy", "cuda-toy", {12: 11, 13: 12}, needs)
        monkeypatch.setitem(libraries._LIBRARIES, name, row)
        return name

    return register


PLACES = [
    "site/nvidia/cu13/lib/lib{}.so.12",
    "site/nvidia/cuda_toy/lib/lib{}.so.11",
    "conda/lib/lib{}.so.12",
    "toolkit/lib64/lib{}.so.12",
]


@pytest.mark.parametrize("best", range(len(PLACES)))
def test_wheels_come_before_conda_and_the_toolkit(invent, tmp_path, best):
    name = invent()
    files = [build(tmp_path / place.format(name)) for place in PLACES[best:]]
    assert libraries.file(name) == files[0]


def test_a_copy_that_is_already_loaded_comes_first(invent, tmp_path):
    name = invent()
    build(tmp_path / PLACES[0].format(name))
    theirs = ctypes.CDLL(str(build(tmp_path / f"elsewhere/lib{name}.so.11")))
    assert libraries.load(name) == theirs._handle


def test_a_library_newer_than_the_driver_is_passed_over(invent, tmp_path, monkeypatch):
    monkeypatch.setattr(_core, "_driver_version", lambda: 12040)
    name = invent()
    build(tmp_path / PLACES[0].format(name))
    older = build(tmp_path / f"toolkit/lib64/lib{name}.so.11")
    assert libraries.file(name) == older


def test_what_a_library_needs_is_loaded_first(invent, tmp_path):
    base = invent()
    name = invent(base)
    needed = build(tmp_path / PLACES[2].format(base), "int six(void) { return 6; }")
    source = "int six(void); int seven(void) { return six() + 1; }"
    build(tmp_path / PLACES[0].format(name), source, needed)
    assert ctypes.CDLL(name, handle=libraries.load(name)).seven() == 7


@pytest.mark.parametrize("major", [12, 13])
def test_a_cudnn_wheel_gets_the_libraries_of_its_own_cuda(invent, tmp_path, monkeypatch, major):
    base = invent()
    name = invent(base)
    sonames = {12: 9, 13: 9}
    monkeypatch.setitem(libraries._LIBRARIES, name, libraries._Library("", "", sonames, (base,)))
    folder, folders = tmp_path / "site/nvidia/cudnn/lib", libraries._folders
    monkeypatch.setattr(
        libraries, "_folders", lambda n, m: folders(n, m) if n == base else [folder]
    )
    build(folder / f"lib{name}.so.9")
    (tmp_path / f"site/nvidia_cudnn_cu{major}-9.1.dist-info").mkdir()
    copies = {
        13: build(tmp_path / PLACES[0].format(base)),
        12: build(tmp_path / PLACES[1].format(base)),
    }
    libraries.load(name)
    assert libraries.file(base) == copies[major]


@pytest.mark.parametrize(
    ("driver", "cure"), [(13000, "'nvidia-cuda-toy==12.*'"), (12080, "nvidia-cuda-toy-cu12")]
)
def test_a_missing_library_names_the_wheel_for_the_driver(invent, monkeypatch, driver, cure):
    monkeypatch.setattr(_core, "_driver_version", lambda: driver)
    with pytest.raises(RuntimeError, match="Toy library was not found") as caught:
        libraries.load(invent())
    assert str(caught.value).endswith(f"pip install {cure}")


def test_a_damaged_file_is_named_and_then_passed_over(invent, tmp_path):
    name = invent()
    damaged = build(tmp_path / PLACES[0].format(name))
    damaged.write_text("not a library")
    with pytest.raises(RuntimeError, match=f"did not load.*{damaged.name}.*pip install"):
        libraries.load(name)
    sound = build(tmp_path / PLACES[3].format(name))
    assert libraries.file(name) == sound


def test_the_real_nvrtc_loads_with_its_builtins():
    try:
        version = libraries.version("nvrtc")
    except RuntimeError as error:
        pytest.skip(str(error))
    assert version.split(".")[0] in ("12", "13")
    assert ctypes.CDLL(f"libnvrtc-builtins.so.{version}", os.RTLD_NOLOAD)._handle
