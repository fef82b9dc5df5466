"""Tracebacks under the runner: without its own frames, and with a cure where one is known."""

import traceback
from types import TracebackType

from ... import _core

_PACKAGE = __name__.partition(".")[0]


def advise(error: BaseException) -> None:
    """Add a note to an error that may have come only because an array was placed."""
    frames = list(traceback.walk_tb(error.__traceback__))
    mine = [i for i, (frame, _) in enumerate(frames) if _core._is_user(frame.f_globals)]
    if not mine:
        return
    frame, line = frames[mine[-1]]
    libraries = [f for f, _ in frames[mine[-1] + 1 :] if not is_ours(f.f_globals)]
    was_given = any(type(x) is _core._Placed for f in libraries for x in f.f_locals.values())
    # Compiled code leaves no frame, and may not even name the type that it refused.
    was_refused = isinstance(error, TypeError) and any(
        word in str(error) for word in ("ndarray", "numpy array", "NumPy array")
    )
    if isinstance(error, MemoryError) and str(error).startswith("out of memory on "):
        error.add_note(
            f"cgpuarray: at line {line} of {frame.f_code.co_filename}, the arrays outgrew the "
            "device. With python -m cgpuarray run --managed, they may spill to the host's memory."
        )
    elif was_given or (was_refused and _has_placed(frame.f_locals, frame.f_globals)):
        error.add_note(
            f"cgpuarray: line {line} of {frame.f_code.co_filename} may have handed an array on the "
            "device to a library that takes only NumPy's own. If so, pass x.view(np.ndarray) there "
            "in place of x, which plain Python takes too."
        )


def _has_placed(*scopes: dict[str, object]) -> bool:
    return any(type(x) is _core._Placed for scope in scopes for x in scope.values())


def is_ours(names: dict[str, object]) -> bool:
    """Whether these are the globals of one of our modules."""
    return str(names.get("__package__")).partition(".")[0] == _PACKAGE


def trim(error: BaseException | None, seen: frozenset[int] = frozenset()) -> None:
    """Take our frames out of the traceback of `error`, and of those that led to it."""
    if error is None or id(error) in seen:
        return
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    kept = None
    for entry in reversed(entries):
        if not is_ours(entry.tb_frame.f_globals):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    error.__traceback__ = kept
    for cause in (error.__cause__, error.__context__):
        trim(cause, seen | {id(error)})
