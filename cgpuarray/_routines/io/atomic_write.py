"""Writing a file so that a failure leaves the old one whole."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

# These name open descriptors, which a rename would leave on the old file.
_DESCRIPTORS = ("/dev/std", "/dev/fd/", "/proc/")


def _can_replace(path: str, target: str) -> bool:
    if os.path.abspath(path).startswith(_DESCRIPTORS) or not os.path.basename(path):
        return False
    if os.path.lexists(target) and not (os.path.isfile(target) and os.access(target, os.W_OK)):
        return False
    folder = os.path.dirname(target)
    return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)


@contextlib.contextmanager
def replacing(file: Any, suffix: str = "") -> Iterator[Any]:
    """Yield where to write `file`: a draft, which takes its place if the block ends well.

    `suffix` is added to a path that lacks it. An open file, a pipe, or a path that no rename can
    serve is yielded itself, so that it is written, or refused, as NumPy would.
    """
    if hasattr(file, "write") or not isinstance(file, str | bytes | os.PathLike):
        yield file
        return
    path = os.fsdecode(file)
    path = path if path.endswith(suffix) else path + suffix
    target = os.path.realpath(path)
    if not _can_replace(path, target):
        yield path
        return
    # In a folder of its own the draft can have the very name, from which writers take the format.
    # These two would add a third to the time that the package takes to import.
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix=".saving-", dir=os.path.dirname(target)) as folder:
        draft = os.path.join(folder, os.path.basename(path))
        yield draft
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        os.replace(draft, target)
