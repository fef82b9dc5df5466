"""The table of `--report`: by source line, what the device did and what the host had to."""

import os
import sys
from collections import Counter, defaultdict

from ... import _core
from ..._base.display import duration, size, text_table
from ..profiling import Line, Profile
from .errors import is_ours

_MOST_LINES, _LONGEST_REASON = 20, 90
_HEAD = ("line", "device", "uploaded", "downloaded", "on the host")

_profile: Profile | None = None
_reasons: defaultdict[tuple[str, int], Counter[str]] = defaultdict(Counter)


def note(why: str) -> None:
    """Record that the user's running line needed the host."""
    if _profile is None or not why:
        return
    frame, called = sys._getframe().f_back, None
    while frame is not None and not _core._is_user(frame.f_globals):
        called = called if is_ours(frame.f_globals) else frame
        frame = frame.f_back
    if called is not None and why.startswith("a library "):
        package = str(called.f_globals.get("__name__")).partition(".")[0]
        why = why.replace("a library", f"{package}'s {called.f_code.co_qualname}")
    if frame is not None:
        _reasons[frame.f_code.co_filename, frame.f_lineno][why[:_LONGEST_REASON]] += 1


def start(library_paths: tuple[str, ...]) -> None:
    """Start recording. What happens in `library_paths` is charged to the line that called it."""
    global _profile
    _core._set_library_paths(*library_paths, "<frozen")
    _profile = Profile().__enter__()


def _row(place: str, line: Line, reasons: Counter[str]) -> tuple[str, ...]:
    whys = (why if count == 1 else f"{why} ({count:,} times)" for why, count in reasons.items())
    return (
        place,
        duration(line.device_time) if line.launches else "",
        size(line.bytes_uploaded) if line.bytes_uploaded else "",
        size(line.bytes_downloaded) if line.bytes_downloaded else "",
        "; ".join(whys),
    )


def finish() -> str:
    """Stop recording, and give the table, with the lines that cost the most."""
    global _profile
    profile, _profile = _profile, None
    if profile is None:
        return ""
    profile.__exit__(None, None, None)
    lines = {site: Line(*site) for site in _reasons}
    lines |= {(line.file, line.line): line for line in profile.lines}
    if not lines:
        return "cgpuarray: no array was large enough for the device"

    def cost(site: tuple[str, int]) -> tuple[bool, float]:
        return site in _reasons, lines[site].device_time + lines[site].transfer_time

    shown = sorted(sorted(lines, key=cost)[-_MOST_LINES:])
    rows = [
        _row(f"{os.path.basename(file)}:{n}", lines[file, n], _reasons.get((file, n), Counter()))
        for file, n in shown
    ]
    table = text_table([_HEAD, *rows, _row("total", profile.total, Counter())], "<>>><")
    rest = f"\nand {len(lines) - len(shown):,} cheaper lines" if len(shown) < len(lines) else ""
    _reasons.clear()
    return f"cgpuarray: {profile._title()}\n{table}{rest}"
