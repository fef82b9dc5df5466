"""Binary files and buffers, through NumPy's own readers and writers."""

import itertools
import pickle
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, DTypeLike, on_host, placement
from ..._base.dtypes import is_bfloat16
from ..._core import asarray, asnumpy, ndarray
from .atomic_write import replacing

__all__ = ["frombuffer", "fromfile", "fromiter", "load", "save", "savez", "savez_compressed"]

# The .npy format has no name for bfloat16: NumPy writes it as two bytes of no type.
_SAVED_BFLOAT16 = np.dtype("V2")


def uploaded(loaded: Any) -> Any:
    """What a reader gave, on the device if it is an array that a device can hold."""
    if not isinstance(loaded, np.ndarray):
        return loaded
    if loaded.dtype == _SAVED_BFLOAT16:
        loaded = loaded.view(_core._dtype("bfloat16"))
    try:
        _core._dtype(loaded.dtype)
    except TypeError:
        return loaded
    return asarray(loaded)


def parsed(reader: Callable[..., Any], source: Any, dtype: DTypeLike, **options: Any) -> Any:
    """Run one of NumPy's text readers, which do not know bfloat16."""
    if is_bfloat16(dtype):
        return asarray(reader(source, dtype=np.float64, **options), dtype)
    return uploaded(reader(source, dtype=dtype, **options))


def printable(a: ArrayLike) -> np.ndarray[Any, Any]:
    """`a` on the host, in a dtype that NumPy's text writers know."""
    host = asnumpy(a)
    return host.astype(np.float32) if is_bfloat16(host.dtype) else host


def save(file: Any, arr: ArrayLike, allow_pickle: bool = True) -> None:
    """Copy an array to the host and write it as a .npy file.

    Parameters
    ----------
    file : path or binary file
        ".npy" is added to a path that lacks it. If writing fails, an old file there stays whole.
    arr : array_like
    allow_pickle : bool
        Whether Python objects may be saved.
    """
    host = on_host(arr)
    with replacing(file, ".npy") as draft:
        np.save(draft, host, allow_pickle)


def _archive(
    writer: Callable[..., None], file: Any, args: Any, allow_pickle: bool, named: dict[str, Any]
) -> None:
    # Passed only if it says something: NumPy before 2.2 would save it as an array.
    options = {} if allow_pickle else {"allow_pickle": False}
    with replacing(file, ".npz") as draft:
        writer(draft, *on_host(args), **options, **on_host(named))


def savez(file: Any, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """Write several arrays as a .npz file, as `save` writes one.

    They are named by their keywords, or else "arr_0", "arr_1" and so on.
    """
    _archive(np.savez, file, args, allow_pickle, kwds)


def savez_compressed(
    file: Any, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike
) -> None:
    """`savez`, with compression."""
    _archive(np.savez_compressed, file, args, allow_pickle, kwds)


class NpzFile(np.lib.npyio.NpzFile):
    """An open .npz file, which copies an array to the device each time that it is asked for."""

    def __getitem__(self, key: str) -> Any:
        return uploaded(super().__getitem__(key))


def load(
    file: Any,
    mmap_mode: str | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: Any = "ASCII",
    *,
    max_header_size: int = 10000,
) -> Any:
    """Read a .npy or .npz file onto the device.

    Parameters
    ----------
    file : path or binary file
    mmap_mode : {None, 'r', 'c'}
        Upload from a mapping of the file, with no copy in host memory. The whole array is still
        read, and 'r' makes it read-only. Modes that write back raise NotImplementedError.
    allow_pickle : bool
        Whether to read pickles, which can run any code.
    fix_imports, encoding, max_header_size
        As for `numpy.load`.

    Returns
    -------
    ndarray, or a mapping of names to arrays
        What a device cannot hold (strings, objects, dates, records) stays NumPy's array.
    """
    if mmap_mode in ("r+", "w+", "readwrite", "write"):
        raise NotImplementedError(
            f"mmap_mode={mmap_mode!r} cannot be honoured: a device array cannot write to a file"
        )
    options: Any = {"max_header_size": max_header_size, "mmap_mode": mmap_mode}
    loaded = np.load(
        file, allow_pickle=allow_pickle, fix_imports=fix_imports, encoding=encoding, **options
    )
    if isinstance(loaded, np.lib.npyio.NpzFile):
        # Only NumPy's own object knows whether it must close the file.
        loaded.__class__ = NpzFile
    result = uploaded(loaded)
    if isinstance(loaded, np.memmap):
        result.setflags(write=loaded.flags.writeable)
    return result


def _raw_dtype(dtype: DTypeLike) -> DTypeLike:
    return _core._dtype(dtype) if is_bfloat16(dtype) else dtype


def fromfile(
    file: Any,
    dtype: DTypeLike = None,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    like: ndarray | None = None,
) -> ndarray:
    """Read `count` values, or all, from raw bytes at `offset`, or from text divided by `sep`."""
    with placement(like=like):
        if sep:
            return parsed(np.fromfile, file, dtype, count=count, sep=sep, offset=offset)
        return uploaded(np.fromfile(file, _raw_dtype(dtype), count, sep, offset))


def frombuffer(
    buffer: Any,
    dtype: DTypeLike = None,
    count: int = -1,
    offset: int = 0,
    *,
    like: ndarray | None = None,
) -> ndarray:
    """Copy `count` values, or all, from `offset` bytes into a host buffer.

    The result is read-only, since a write to it could not reach `buffer`.
    """
    result = asarray(np.frombuffer(buffer, _raw_dtype(dtype), count, offset), like=like)
    result.setflags(write=False)
    return result


def fromiter(
    iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, like: ndarray | None = None
) -> ndarray:
    """Make an array of `count` items of an iterable, or of all. Device items stay on the device."""
    item = np.dtype(_raw_dtype(dtype))
    items = list(iter if count < 0 else itertools.islice(iter, count))
    if len(items) < count:
        raise ValueError(f"iterator too short: expected {count} items but it had {len(items)}")
    shape = (len(items), *item.shape)
    result = asarray(items, item.base, like=like)
    if items and result.shape != shape:
        raise ValueError(f"items of shape {result.shape[1:]} do not fit the dtype {item}")
    return result if items else _core.empty(shape, item.base, like=like)


def tofile(self: ndarray, fid: Any, /, sep: str = "", format: str = "%s") -> None:
    """Write the elements in C order: raw, or as text divided by `sep`. See `cgpuarray.save`."""
    host = printable(self) if sep else self.get(order="C")
    with replacing(fid) as draft:
        host.tofile(draft, sep, format)


def dumps(self: ndarray, /) -> bytes:
    """Return the array's pickle."""
    return pickle.dumps(self)


def dump(self: ndarray, /, file: Any) -> None:
    """Write the array's pickle to a path or a binary file."""
    if hasattr(file, "write"):
        pickle.dump(self, file)
        return
    with replacing(file) as draft, open(draft, "wb") as stream:
        pickle.dump(self, stream)
