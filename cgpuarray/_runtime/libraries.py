"""Find and load NVIDIA's libraries, from wheels, conda or a system toolkit."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import _core


class _Library(NamedTuple):
    title: str
    wheel: str  # Its wheel's name, between "nvidia-" and any "-cu12".
    sonames: dict[int, int]  # The number that ends its file's name, by CUDA's major version.
    needs: tuple[str, ...] = ()


_MAJORS = (13, 12)
_LIBRARIES = {
    "nvrtc": _Library("NVRTC", "cuda-nvrtc", {12: 12, 13: 13}),
    "cublasLt": _Library("cuBLASLt", "cublas", {12: 12, 13: 13}),
    "cublas": _Library("cuBLAS", "cublas", {12: 12, 13: 13}, ("cublasLt",)),
    "nvJitLink": _Library("nvJitLink", "nvjitlink", {12: 12, 13: 13}),
    "cusparse": _Library("cuSPARSE", "cusparse", {12: 12, 13: 12}, ("nvJitLink",)),
    "cusolver": _Library("cuSOLVER", "cusolver", {12: 11, 13: 12}, ("cublas", "cusparse")),
    "cufft": _Library("cuFFT", "cufft", {12: 11, 13: 12}, ("nvJitLink", "nvrtc")),
    "cudnn": _Library("cuDNN", "cudnn", {12: 9, 13: 9}, ("cublasLt", "nvrtc")),
}
_RTLD_DI_LINKMAP = 2
# CUDA 13 and cuDNN 9.11 dropped the cards before this one: Maxwell, Pascal and Volta.
_TURING = 75

_loaded: dict[str, ctypes.CDLL] = {}


class _LinkMap(ctypes.Structure):
    """The start of the loader's record of a library."""

    _fields_ = (("address", ctypes.c_void_p), ("file", ctypes.c_char_p))


def load(name: str) -> int:
    """Load the library `name`, such as "nvrtc", and return its dlopen handle.

    Raises RuntimeError, with the command that installs it, if there is none for this driver.
    """
    return _library(name)._handle


def file(name: str) -> Path:
    """Load the library `name`, and return the file that it came from."""
    return _file_of(_library(name))


def title(name: str) -> str:
    """Return the library's name as NVIDIA spells it."""
    return _LIBRARIES[name].title


def version(name: str) -> str:
    """Load the library `name`, and return its version."""
    library = _library(name)
    parts = [ctypes.c_int() for _ in range(2 if name == "nvrtc" else 3)]
    if name == "nvrtc":
        library.nvrtcVersion(*map(ctypes.byref, parts))
    else:
        for index, part in enumerate(parts):
            getattr(library, f"{name}GetProperty")(index, ctypes.byref(part))
    return ".".join(str(part.value) for part in parts)


def _library(name: str) -> ctypes.CDLL:
    if name not in _loaded:
        majors = _usable_majors()
        refusals: list[OSError] = []
        library = _search(name, majors, refusals)
        if library is None:
            problem = f"did not load ({refusals[0]})" if refusals else "was not found"
            raise RuntimeError(
                f"NVIDIA's {title(name)} library {problem}; "
                f"install it with: pip install {_requirement(name, majors[0])}"
            )
        if name == "cudnn":
            _check_cudnn(library)
        _loaded[name] = library
    return _loaded[name]


def _are_old() -> list[bool]:
    """Tell of each GPU whether it is older than Turing."""
    try:
        return [gpu["capability"] < _TURING for gpu in _core._gpus()]
    except RuntimeError:
        return [False]


def _check_cudnn(library: ctypes.CDLL) -> None:
    """A cuDNN that has dropped a card still loads, and then fails in each call."""
    if all(_are_old()) and library.cudnnGetVersion() >= 91100:
        raise RuntimeError(
            f"{_file_of(library)} is too new for this GPU, which cuDNN dropped in 9.11; "
            f"install an older one with: pip install {_requirement('cudnn', 12)}"
        )


def _usable_majors() -> tuple[int, ...]:
    """List the CUDA versions that the driver and the GPUs can run, best first."""
    try:
        newest = _core._driver_version() // 1000
    except RuntimeError:
        return _MAJORS  # Compiling needs no driver.
    old = _are_old()
    if newest < 13 or all(old):
        return (12,)
    return (12, 13) if any(old) else _MAJORS


def _requirement(name: str, major: int) -> str:
    library = _LIBRARIES[name]
    if name == "cudnn" and any(_are_old()):
        return "'nvidia-cudnn-cu12>=9,<9.11'"
    if major == 12 or name == "cudnn":
        return f"nvidia-{library.wheel}-cu{major}"
    return f"'nvidia-{library.wheel}=={library.sonames[major]}.*'"


def _soname(name: str, major: int) -> str:
    return f"lib{name}.so.{_LIBRARIES[name].sonames[major]}"


def _folders(name: str, major: int) -> Iterator[Path | None]:
    """Yield the places to look in, best first. None stands for the system's loader."""
    wheel = _LIBRARIES[name].wheel.replace("-", "_")
    for entry in filter(None, sys.path):
        yield Path(entry, "nvidia", wheel if major == 12 or name == "cudnn" else "cu13", "lib")
    if prefix := os.environ.get("CONDA_PREFIX"):
        yield Path(prefix, "lib")
    yield None
    homes = os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"
    for home in filter(None, homes):
        yield Path(home, "lib64")
        yield Path(home, "lib")


def _may_serve(folder: Path, major: int) -> bool:
    """cuDNN's wheels for each CUDA have the same folder and files; only their records differ."""
    if folder.parts[-3:] != ("nvidia", "cudnn", "lib"):
        return True
    records = [path.name for path in folder.parents[2].glob("nvidia_cudnn_cu*.dist-info")]
    return not records or any(name.startswith(f"nvidia_cudnn_cu{major}-") for name in records)


def _search(name: str, majors: tuple[int, ...], refusals: list[OSError]) -> ctypes.CDLL | None:
    """Open the best copy of a library. Files that exist but do not load add to `refusals`."""
    # A second copy beside the one that PyTorch or CuPy loaded would double the memory.
    for major in majors:
        with contextlib.suppress(OSError):
            return _complete(name, ctypes.CDLL(_soname(name, major), os.RTLD_NOLOAD))

    for folders in zip(*(_folders(name, major) for major in majors), strict=True):
        for major, folder in zip(majors, folders, strict=True):
            soname = _soname(name, major)
            if folder is None:
                with contextlib.suppress(OSError):
                    return _complete(name, ctypes.CDLL(soname))
            elif os.path.isfile(folder / soname) and _may_serve(folder, major):
                # Wheels do not always tell the loader where their neighbours are.
                for need in _LIBRARIES[name].needs:
                    _search(need, (major,), refusals)
                try:
                    return _complete(name, ctypes.CDLL(str(folder / soname)))
                except OSError as refusal:
                    refusals.append(refusal)
    return None


def _complete(name: str, library: ctypes.CDLL) -> ctypes.CDLL:
    """Load what the library would later ask for by a bare name, and not find in a wheel."""
    if name == "nvrtc":
        for builtins in _file_of(library).parent.glob("libnvrtc-builtins.so.*.*"):
            ctypes.CDLL(str(builtins))
    return library


def _file_of(library: ctypes.CDLL) -> Path:
    record = ctypes.POINTER(_LinkMap)()
    handle = ctypes.c_void_p(library._handle)
    ctypes.CDLL(None).dlinfo(handle, _RTLD_DI_LINKMAP, ctypes.byref(record))
    return Path(os.fsdecode(record.contents.file))
