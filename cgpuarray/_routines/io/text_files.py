"""Tables of numbers in text, through NumPy's own readers and writers."""

from typing import Any

import numpy as np

from ..._base.arguments import ArrayLike, DTypeLike, on_host, placement
from ..._core import ndarray
from .atomic_write import replacing
from .binary_files import parsed, printable

__all__ = ["fromstring", "genfromtxt", "loadtxt", "savetxt"]


def _read(reader: Any, fname: Any, dtype: DTypeLike, like: ndarray | None, **options: Any) -> Any:
    """Columns and filling values may have been worked out on the device."""
    with placement(like=like):
        return parsed(reader, fname, dtype, **on_host(options))


def loadtxt(
    fname: Any,
    dtype: DTypeLike = float,
    comments: Any = "#",
    delimiter: str | None = None,
    converters: Any = None,
    skiprows: int = 0,
    usecols: Any = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
    *,
    quotechar: str | None = None,
    like: ndarray | None = None,
) -> Any:
    """Read a table with `numpy.loadtxt`, whose arguments and errors these are, and upload it.

    `converters` are called on the host, once for each field. A table of strings or of records
    stays NumPy's array.
    """
    return _read(np.loadtxt, **locals())


def genfromtxt(
    fname: Any,
    dtype: DTypeLike = float,
    comments: str | None = "#",
    delimiter: Any = None,
    skip_header: int = 0,
    skip_footer: int = 0,
    converters: Any = None,
    missing_values: Any = None,
    filling_values: Any = None,
    usecols: Any = None,
    names: Any = None,
    excludelist: Any = None,
    deletechars: str = " !#$%&'()*+,-./:;<=>?@[\\]^{|}~",
    replace_space: str = "_",
    autostrip: bool = False,
    case_sensitive: Any = True,
    defaultfmt: str = "f%i",
    unpack: bool | None = None,
    usemask: bool = False,
    loose: bool = True,
    invalid_raise: bool = True,
    max_rows: int | None = None,
    encoding: str | None = None,
    *,
    ndmin: int = 0,
    like: ndarray | None = None,
) -> Any:
    """Read a table that may have gaps with `numpy.genfromtxt`, and upload it; see `loadtxt`.

    There are no masked arrays, so `usemask` raises NotImplementedError.
    """
    if usemask:
        raise NotImplementedError("usemask=True cannot be honoured: there are no masked arrays")
    return _read(np.genfromtxt, **locals())


def fromstring(
    string: str | bytes,
    dtype: DTypeLike = None,
    count: int = -1,
    sep: str = "",
    *,
    like: ndarray | None = None,
) -> ndarray:
    """Read `count` numbers, or all, from text in which `sep` divides them."""
    return _read(np.fromstring, string, dtype, like, count=count, sep=sep)


def savetxt(
    fname: Any,
    X: ArrayLike,
    fmt: Any = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Copy a vector or a matrix to the host and write it with `numpy.savetxt`.

    If writing fails, an old file at the path stays whole.
    """
    host = printable(X)
    with replacing(fname) as draft:
        np.savetxt(draft, host, fmt, delimiter, newline, header, footer, comments, encoding)
