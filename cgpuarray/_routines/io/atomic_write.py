"""Writing a file so that a failure leaves the old one whole."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

# These name open descriptors, and have no folder for a draft.
_DESCRIPTORS = ("/dev/std", "/dev/fd/", "/proc/")


def _can_draft(path: str, target: str) -> bool:
    if os.path.abspath(path).startswith(_DESCRIPTORS) or not os.path.basename(path):
        return False
    if os.path.lexists(target) and not (os.path.isfile(target) and os.access(target, os.W_OK)):
        return False
    folder = os.path.dirname(target)
    return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)


def _identity(path: str) -> tuple[Any, ...]:
    """What a file has besides its contents. Access lists are among the extended attributes."""
    found = os.stat(path)
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return found.st_uid, found.st_gid, found.st_mode, found.st_nlink, attributes


def _check_not_open(path: str) -> None:
    """Raise OSError if any process has the file open or mapped: only then is a lease refused."""
    import fcntl
    import signal

    with open(path, "ab") as file:
        # Whoever opens it meanwhile sends the holder a signal, and SIGIO would end the process.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)


def _install(draft: str, target: str) -> None:
    """Rename the draft if that is known to lose nothing, and else copy it into the old file."""
    import shutil

    if not os.path.exists(target):
        os.replace(draft, target)
        return
    with open(draft, "rb") as source:
        with contextlib.suppress(OSError):
            shutil.copymode(target, draft)
            if _identity(draft) == _identity(target):
                _check_not_open(target)
                os.replace(draft, target)
                return
        with open(os.open(target, os.O_WRONLY), "wb") as file:
            _reserve(file.fileno(), os.fstat(source.fileno()).st_size)
            shutil.copyfileobj(source, file)
            file.truncate()


def _reserve(descriptor: int, size: int) -> None:
    """Grow a file before any of it is overwritten, so that a full disk leaves it as it was."""
    old = os.fstat(descriptor).st_size
    if size > old:
        try:
            os.posix_fallocate(descriptor, old, size - old)
        except OSError:
            os.ftruncate(descriptor, old)
            raise


@contextlib.contextmanager
def replacing(file: Any, suffix: str = "") -> Iterator[Any]:
    """Yield where to write `file`: a draft, which becomes its contents if the block ends well.

    `suffix` is added to a path that lacks it. An open file, a pipe, or a path in a read-only
    folder is yielded itself, so that it is written, or refused, as NumPy would.
    """
    if hasattr(file, "write") or not isinstance(file, str | bytes | os.PathLike):
        yield file
        return
    path = os.fsdecode(file)
    path = path if path.endswith(suffix) else path + suffix
    target = os.path.realpath(path)
    if not _can_draft(path, target):
        yield path
        return
    # In a folder of its own the draft can have the very name, from which writers take the format.
    # With shutil, this would add a third to the time that the package takes to import.
    import tempfile

    with tempfile.TemporaryDirectory(prefix=".saving-", dir=os.path.dirname(target)) as folder:
        draft = os.path.join(folder, os.path.basename(path))
        yield draft
        _install(draft, target)
