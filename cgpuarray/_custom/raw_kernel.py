"""Kernels that users write in CUDA C++."""

import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from .. import _core
from .._base import homes
from .._base.arguments import Integers
from .._base.pickles import Versioned
from .._core import Device
from .._runtime import devices
from .._runtime.memory_pointer import MemoryPointer
from . import nvrtc
from .nvrtc import Binary, Parameter

__all__ = ["RawKernel", "RawModule"]

# In the order in which the driver numbers them.
_ATTRIBUTES = (
    "max_threads_per_block",
    "shared_size_bytes",
    "const_size_bytes",
    "local_size_bytes",
    "num_regs",
    "ptx_version",
    "binary_version",
    "cache_mode_ca",
    "max_dynamic_shared_size_bytes",
    "preferred_shared_memory_carveout",
)

# Modules are never unloaded, so a kernel that is made anew in a loop must find its old one.
_modules: dict[tuple[Device, bytes], int] = {}


class _Function(NamedTuple):
    handle: int
    parameters: list[Parameter]


class RawModule(Versioned):
    """CUDA source, or a compiled file, that holds kernels and variables. It needs a GPU.

    Parameters
    ----------
    code : str, optional
        CUDA C++, compiled by NVRTC at first use and kept in the disk cache.
    path : str or path, optional
        A cubin, fatbin or PTX file, in place of `code`.
    options : sequence of str
        NVRTC's options.
    backend : str
        Only "nvrtc".
    translate_cucomplex, jitify : bool
        Only False. CUDA's own headers, ``cuComplex.h`` among them, can be included as they are.
    enable_cooperative_groups : bool
        Launch so that the whole grid can synchronize.
    name_expressions : sequence of str, optional
        C++ names of kernels, such as ``"scale<float>"``, that `get_function` will be asked for.
    """

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | os.PathLike[str] | None = None,
        options: Iterable[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Iterable[str] | None = None,
        jitify: bool = False,
    ) -> None:
        if (code is None) == (path is None):
            raise TypeError("give exactly one of code and path")
        if not isinstance(code, str | None):
            raise TypeError(f"code must be a string, not {type(code).__name__}")
        if backend != "nvrtc" or translate_cucomplex or jitify:
            raise NotImplementedError(
                "only backend='nvrtc' is supported, without translate_cucomplex or jitify"
            )
        self.code = code
        self.file_path = None if path is None else os.fspath(path)
        self.options = _strings(options, "options")
        self.backend = backend
        self.enable_cooperative_groups = bool(enable_cooperative_groups)
        self.name_expressions = _strings(name_expressions or (), "name_expressions")
        if code is None and (self.options or self.name_expressions):
            raise ValueError("options and name_expressions need code, not a compiled file")
        self._loaded: dict[Device, tuple[int, Binary]] = {}

    def compile(self, log_stream: TextIO | None = None) -> None:
        """Compile and load now, and write the compiler's warnings to `log_stream`."""
        log = self._load(Device())[1].log
        if log_stream is not None:
            log_stream.write(log)

    def get_function(self, name: str) -> "RawKernel":
        """Return the kernel that is declared ``extern "C"`` as `name`, or has that expression."""
        kernel = RawKernel.__new__(RawKernel)
        kernel._bind(self, name)
        kernel.compile()
        return kernel

    def get_global(self, name: str) -> MemoryPointer:
        """Find a ``__device__`` or ``__constant__`` variable, for `ndarray`'s `buffer`."""
        device = Device()
        module, binary = self._load(device)
        address, size = _core._module_global(device, module, binary.symbols.get(name, name))
        return _core._import_address(None, device, address, size, None, np.uint8, False, None).data

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": {}}

    def _load(self, device: Device) -> tuple[int, Binary]:
        if device not in self._loaded:
            binary = self._binary(_core._capability(device))
            if (device, binary.image) not in _modules:
                _modules[device, binary.image] = _core._module_load(device, binary.image)
            self._loaded[device] = _modules[device, binary.image], binary
        return self._loaded[device]

    def _binary(self, capability: int) -> Binary:
        if self.code is not None:
            return nvrtc.compile_source(self.code, self.options, self.name_expressions, capability)
        image = Path(str(self.file_path)).read_bytes()
        ptx = "" if b"\0" in image.rstrip(b"\0") else image.decode(errors="replace")
        return Binary(image, "", {}, nvrtc.parameters_in(ptx))

    def _function(self, device: Device, name: str) -> _Function:
        module, binary = self._load(device)
        symbol = binary.symbols.get(name, name)
        if binary.parameters and symbol not in binary.parameters:
            raise ValueError(
                f"the module has no kernel named {name!r}, only {', '.join(binary.parameters)}; "
                'declare it extern "C", or list it in name_expressions'
            )
        handle = _core._module_function(device, module, symbol)
        if symbol in binary.parameters:
            return _Function(handle, binary.parameters[symbol])
        sizes = (_core._parameter_bytes(device, handle, k) for k in itertools.count())
        return _Function(handle, [Parameter(size, "") for size in itertools.takewhile(bool, sizes)])


def _strings(values: Iterable[str], name: str) -> tuple[str, ...]:
    listed = tuple(values)
    if isinstance(values, str) or not all(isinstance(value, str) for value in listed):
        raise TypeError(f"{name} must be a sequence of strings, not {values!r}")
    return listed


def _attribute(name: str, doc: str, settable: bool = False) -> Any:
    def access(self: "RawKernel", *value: int) -> Any:
        device = Device()
        handle = self._function(device).handle
        return _core._function_attribute(device, handle, _ATTRIBUTES.index(name), *value)

    return property(access, access if settable else None, doc=doc)


class RawKernel(Versioned):
    """A kernel written in CUDA C++. It needs a GPU.

    Parameters
    ----------
    code : str
        The source, compiled by NVRTC at first use and kept in the disk cache.
    name : str
        The kernel in it, which is declared ``extern "C" __global__``.
    options, backend, translate_cucomplex, enable_cooperative_groups, jitify
        As for `RawModule`.
    """

    def __init__(
        self,
        code: str,
        name: str,
        options: Iterable[str] = (),
        backend: str = "nvrtc",
        *,
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        jitify: bool = False,
    ) -> None:
        module = RawModule(
            code=code,
            options=options,
            backend=backend,
            translate_cucomplex=translate_cucomplex,
            enable_cooperative_groups=enable_cooperative_groups,
            jitify=jitify,
        )
        self._bind(module, name)

    def _bind(self, module: RawModule, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a kernel's name must be a string, not {type(name).__name__}")
        self.name = self.__name__ = name
        self.code, self.options, self.backend = module.code, module.options, module.backend
        self.enable_cooperative_groups = module.enable_cooperative_groups
        self._module = module
        self._functions: dict[Device, _Function] = {}

    def __call__(
        self,
        grid: Integers,
        block: Integers,
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        """Launch the kernel, without waiting for it.

        Parameters
        ----------
        grid, block : tuple of int
            The number of blocks, and of threads in each, along 1 to 3 axes. An empty grid launches
            nothing.
        args : sequence
            An array passes the address of its first element, and is taken to be written. None is
            a null pointer. NumPy scalars, and NumPy arrays of one element (a struct, say), pass by
            value. A Python int takes its parameter's width; a Python float is a double.
        shared_mem : int
            Bytes of dynamic shared memory.
        stream : Stream, optional
            By default the current one.
        """
        if stream is not None:
            with devices._on_stream(stream):
                return self(grid, block, args, shared_mem=shared_mem)
        device = Device()
        handle, parameters = self._function(device)
        values = _core._pack_arguments(self.name, parameters, args)
        try:
            _core._launch_raw(
                device, handle, grid, block, shared_mem, self.enable_cooperative_groups, values
            )
        except RuntimeError:
            self._check_limits(block, shared_mem)
            raise

    def compile(self, log_stream: TextIO | None = None) -> None:
        """Compile and load now, and write the compiler's warnings to `log_stream`."""
        self._module.compile(log_stream)
        self._function(Device())

    @property
    def attributes(self) -> dict[str, int]:
        """All of the attributes below, by name."""
        return {name: getattr(self, name) for name in _ATTRIBUTES}

    max_threads_per_block = _attribute("max_threads_per_block", "The largest block that can run.")
    shared_size_bytes = _attribute("shared_size_bytes", "The static shared memory of a block.")
    const_size_bytes = _attribute("const_size_bytes", "The constant memory that it uses.")
    local_size_bytes = _attribute("local_size_bytes", "The local memory of a thread.")
    num_regs = _attribute("num_regs", "The registers of a thread.")
    ptx_version = _attribute("ptx_version", "The virtual architecture, as 90.")
    binary_version = _attribute("binary_version", "The real architecture, as 90.")
    cache_mode_ca = _attribute("cache_mode_ca", "Whether it was compiled with --dlcm=ca.")
    max_dynamic_shared_size_bytes = _attribute(
        "max_dynamic_shared_size_bytes", "The limit on `shared_mem`. It can be set.", True
    )
    preferred_shared_memory_carveout = _attribute(
        "preferred_shared_memory_carveout", "Shared memory's percentage of L1. It can be set.", True
    )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_functions": {}}

    def _function(self, device: Device) -> _Function:
        if device not in self._functions:
            self._functions[device] = self._module._function(device, self.name)
        return self._functions[device]

    def _check_limits(self, block: Any, shared_mem: int) -> None:
        """Name the cause of a launch that the driver refused as an invalid value."""
        most = self.max_threads_per_block
        if not 0 < np.prod(block) <= most:
            raise ValueError(f"{self.name} takes blocks of 1 to {most} threads, not {block}")
        most = self.max_dynamic_shared_size_bytes
        if not 0 <= shared_mem <= most:
            raise ValueError(
                f"shared_mem is {shared_mem}, but max_dynamic_shared_size_bytes is {most}"
            )


# The package loads these at first use, after it has published its other names.
homes.publish("cgpuarray", {"RawKernel": RawKernel, "RawModule": RawModule})
