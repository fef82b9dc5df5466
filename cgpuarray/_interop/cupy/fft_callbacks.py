"""cuFFT's callbacks. Each runs as a kernel of its own, before the transform or after it."""

import contextlib
import contextvars
import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import cgpuarray as cg

_TYPES = """
#include <cuComplex.h>
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;
typedef float cufftReal;
typedef double cufftDoubleReal;
#define CG_CALLBACK_TYPES(letter, type) \\
    typedef type (*cufftCallbackLoad##letter)(void *, size_t, void *, void *); \\
    typedef void (*cufftCallbackStore##letter)(void *, size_t, type, void *, void *);
CG_CALLBACK_TYPES(C, cufftComplex) CG_CALLBACK_TYPES(Z, cufftDoubleComplex)
CG_CALLBACK_TYPES(R, cufftReal) CG_CALLBACK_TYPES(D, cufftDoubleReal)
"""
_ELEMENTS = {
    "F": "cufftComplex",
    "D": "cufftDoubleComplex",
    "f": "cufftReal",
    "d": "cufftDoubleReal",
}
_THREADS = 256


class Callback(NamedTuple):
    code: str
    statement: str
    data: Any
    options: tuple[str, ...]

    def __call__(self, x: cg.ndarray) -> cg.ndarray:
        """Pass each element of `x`, in C order, through the callback."""
        kernel = _kernel(self.code, self.statement, x.dtype.char, self.options)
        result = cg.zeros(x.shape, x.dtype)
        arguments = cg.ascontiguousarray(x), result, x.size, self.data
        kernel((-(-x.size // _THREADS),), (_THREADS,), arguments)
        return result


@functools.cache
def _kernel(code: str, statement: str, char: str, options: tuple[str, ...]) -> cg.RawKernel:
    code = re.sub(r"#\s*include\s*[<\"]cufft(Xt)?\.h[>\"]", "", code)
    element = _ELEMENTS[char]
    source = f"""{_TYPES}\n#line 1 "callback"\n{code}
        extern "C" __global__ void cg_callback({element} *x, {element} *y, size_t n, void *data) {{
            const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) {statement};
        }}"""
    return cg.RawKernel(source, "cg_callback", options)


current: contextvars.ContextVar[tuple[Callback | None, Callback | None]] = contextvars.ContextVar(
    "callbacks", default=(None, None)
)


@contextlib.contextmanager
def set_cufft_callbacks(
    cb_load: str | None = None,
    cb_store: str | None = None,
    *,
    cb_load_aux_arr: Any = None,
    cb_store_aux_arr: Any = None,
    cb_load_name: str | None = None,
    cb_store_name: str | None = None,
    cb_load_data: Any = None,
    cb_store_data: Any = None,
    cb_ver: str = "legacy",
    nvrtc_options: Iterable[str] = (),
) -> Iterator[None]:
    """Inside a block, pass what each transform reads and writes through CUDA source, on a GPU."""
    if cb_ver not in ("legacy", "jit"):
        raise ValueError(f"cb_ver is 'legacy' or 'jit', not {cb_ver!r}")

    def make(code: Any, call: str, name: str | None, pointer: str, *data: Any) -> Callback | None:
        if not code:
            return None
        if not isinstance(code, str):
            raise NotImplementedError("a callback must be CUDA source, and not compiled code")
        if cb_ver == "jit" and name is None:
            if len(found := re.findall(r"__device__\s+\w+\s+(\w+)\s*\(", code)) != 1:
                raise ValueError("name the callback by cb_load_name or cb_store_name")
            name = found[0]
        given = next((each for each in data if each is not None), None)
        statement = call.format(name if cb_ver == "jit" else pointer)
        return Callback(code, statement, given, tuple(nvrtc_options))

    loading, storing = "y[i] = {}(x, i, data, nullptr)", "{}(y, i, x[i], data, nullptr)"
    load = make(cb_load, loading, cb_load_name, "d_loadCallbackPtr", cb_load_data, cb_load_aux_arr)
    store = make(
        cb_store, storing, cb_store_name, "d_storeCallbackPtr", cb_store_data, cb_store_aux_arr
    )
    token = current.set((load, store))
    try:
        yield
    finally:
        current.reset(token)
