"""The profiler, which sums the core's log by source line."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.display import MONOSPACE, counted, duration, escape, html_table, size, text_table

__all__ = ["profile"]

_core._set_library_paths(
    os.path.dirname(_core.__file__) + os.sep,
    os.path.dirname(np.__file__) + os.sep,
    contextlib.__file__,
)

_HEAD = ("line", "launches", "device", "bandwidth", "compiles", "transfers", "waits", "why", "code")
_ALIGNMENTS = "<>>>>>><<"
_LONGEST_CODE = 60

_Site = tuple[str, int]


class _Span(NamedTuple):
    """One entry of the log. Times are nanoseconds on the host's clock."""

    kind: str
    name: str
    why: str | None
    origin: int  # The site that it is charged to.
    site: int  # The site that was running.
    bytes: int
    thread: int
    device: str | None
    peak: float
    stream: int
    start: int
    end: int
    device_start: int
    device_end: int


class Line:
    """What one source line cost. Times are in seconds.

    Attributes
    ----------
    file : str
    line : int
    launches, compiles, uploads, downloads, waits : int
    device_time, compile_time, transfer_time, wait_time : float
        The time of a download includes its wait.
    bytes_moved : int
        The least that its launches read and write in device memory.
    bytes_uploaded, bytes_downloaded : int
    kernels, reasons : collections.Counter
        Its launches, by the name of the kernel and by why they happened.
    """

    def __init__(self, file: str, line: int) -> None:
        self.file, self.line = file, line
        self.launches = self.compiles = self.uploads = self.downloads = self.waits = 0
        self.device_time = self.compile_time = self.transfer_time = self.wait_time = 0.0
        self.bytes_moved = self.bytes_uploaded = self.bytes_downloaded = 0
        self.kernels: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self._time_at_peak = 0.0

    @property
    def code(self) -> str:
        """The line's text, or "" if its file cannot be read."""
        import linecache

        return linecache.getline(self.file, self.line).strip()

    @property
    def bandwidth_share(self) -> float | None:
        """Its rate of memory traffic over the card's rated peak, or None if either is unknown."""
        known = self._time_at_peak and self.device_time
        return self._time_at_peak / self.device_time if known else None

    def _add(self, span: _Span, why: str) -> None:
        seconds = (span.end - span.start) / 1e9
        if span.kind == "launch":
            self.launches += 1
            self.device_time += (span.device_end - span.device_start) / 1e9
            self.bytes_moved += span.bytes
            self._time_at_peak += span.bytes / span.peak if span.peak else 0
            self.kernels[span.name] += 1
            self.reasons[why] += 1
        elif span.kind == "compile":
            self.compiles += 1
            self.compile_time += seconds
        elif span.kind == "wait":
            self.waits += 1
            self.wait_time += seconds
        elif span.kind == "upload":
            self.uploads += 1
            self.bytes_uploaded += span.bytes
            self.transfer_time += seconds
        else:
            self.downloads += 1
            self.bytes_downloaded += span.bytes
            self.transfer_time += seconds

    def _figures(self) -> list[str]:
        rate = ""
        if self.bytes_moved and self.device_time:
            rate = f"{size(self.bytes_moved / self.device_time)}/s"
        if self.bandwidth_share is not None:
            rate += f" {self.bandwidth_share:4.0%}"
        transfers = [
            f"{count:,} {way} ({size(amount)})"
            for count, way, amount in [
                (self.uploads, "up", self.bytes_uploaded),
                (self.downloads, "down", self.bytes_downloaded),
            ]
            if count
        ]
        return [
            f"{self.launches:,}" if self.launches else "",
            duration(self.device_time) if self.launches else "",
            rate,
            f"{self.compiles:,} ({duration(self.compile_time)})" if self.compiles else "",
            ", ".join(transfers),
            f"{self.waits:,} ({duration(self.wait_time)})" if self.waits else "",
        ]

    def __repr__(self) -> str:
        figures = zip(_HEAD[1:], self._figures(), strict=False)
        return f"<{self.file}:{self.line}{''.join(f', {k} {v}' for k, v in figures if v)}>"


class Profile:
    """What happened inside ``with profile():``. It prints as a table once the block has ended.

    Attributes
    ----------
    lines : list of Line
        The source lines that cost anything, in the order of their files.
    total : Line
        Their sum.
    elapsed : float
        The seconds that the block took.
    """

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.total = Line("", 0)
        self.elapsed = 0.0
        self._spans: list[_Span] = []
        self._sites: list[_Site] = []
        self._start: int | None = None
        self._home: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_spans": list(map(tuple, self._spans))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _spans=list(map(_Span._make, state["_spans"])))

    def __enter__(self) -> "Profile":
        if self._start is not None:
            raise RuntimeError("a profile can be entered only once; call profile() again")
        _core.synchronize()
        self._start = _core._trace_start()
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        try:
            if error is None:
                _core._flush()
        finally:
            self._summarize(*_core._trace_stop())
        if error is None:
            _core.synchronize()

    def _summarize(self, end: int, spans: list[tuple[Any, ...]], sites: list[_Site]) -> None:
        self.elapsed = (end - (self._start or end)) / 1e9
        self._sites = [("<unknown>", 0), *sites]
        self._spans = [_Span(*fields) for fields in spans]
        lines: dict[_Site, Line] = {}
        for span in self._spans:
            if span.kind == "load":
                continue
            site, why = self._sites[span.origin], self._why(span)
            if site not in lines:
                lines[site] = Line(*site)
            lines[site]._add(span, why)
            self.total._add(span, why)
        self.lines = [lines[site] for site in sorted(lines)]

    def _place(self, site: _Site) -> str:
        file, line = site
        return f"{'cell' if file == self._home else os.path.basename(file)}:{line}"

    def _why(self, span: _Span) -> str:
        why = span.why or "not deferred"
        if span.site == span.origin or why in ("reduction", "synchronized"):
            return why
        site = self._sites[span.site]
        near = site[0] == self._sites[span.origin][0]
        return f"{why} at {f'line {site[1]}' if near else self._place(site)}"

    def _rows(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = [_HEAD]
        for line in self.lines:
            why, code = "; ".join(why for why, _ in line.reasons.most_common()), line.code
            if len(code) > _LONGEST_CODE:
                code = code[: _LONGEST_CODE - 3] + "..."
            rows.append((self._place((line.file, line.line)), *line._figures(), why, code))
        return [*rows, ("total", *self.total._figures(), "", "")]

    def _title(self) -> str:
        if not self._sites:
            return "A profile that has not ended yet"
        devices = ", ".join(sorted({span.device for span in self._spans if span.device}))
        launches = counted(self.total.launches, "launch", "launches")
        return f"{launches} in {duration(self.elapsed)}" + (f" on {devices}" if devices else "")

    def __repr__(self) -> str:
        return f"{self._title()}\n{text_table(self._rows(), _ALIGNMENTS)}"

    def _repr_html_(self) -> str:
        title = f'<div style="{MONOSPACE}"><b>{escape(self._title())}</b></div>'
        return title + html_table(self._rows(), _ALIGNMENTS)

    def _events(self, zero: int) -> Iterator[dict[str, Any]]:
        """The host and each device are processes, whose threads are threads or streams."""
        processes: dict[str, int] = {}
        threads: dict[tuple[str, int], int] = {}
        for span in self._spans:
            file, line = self._sites[span.origin]
            details: dict[str, Any] = {"line": f"{file}:{line}", "bytes": span.bytes}
            bars = [("host", span.thread, span.kind, span.start, span.end)]
            if span.kind == "launch":
                details["why"] = self._why(span)
                process = f"device {span.device}"
                bars.append((process, span.stream, "kernel", span.device_start, span.device_end))
            for process, thread, category, start, end in bars:
                yield {
                    "name": span.name
                    if category in ("kernel", span.name)
                    else f"{category} {span.name}",
                    "cat": category,
                    "ph": "X",
                    "ts": (start - zero) / 1000,
                    "dur": (end - start) / 1000,
                    "pid": processes.setdefault(process, len(processes) + 1),
                    "tid": threads.setdefault((process, thread), len(threads) + 1),
                    "args": details,
                }
        for process, pid in processes.items():
            yield {"name": "process_name", "ph": "M", "pid": pid, "args": {"name": process}}
        for (process, thread), tid in threads.items():
            name = {"name": f"{'thread' if process == 'host' else 'stream'} {thread:#x}"}
            pid = processes[process]
            yield {"name": "thread_name", "ph": "M", "pid": pid, "tid": tid, "args": name}

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the timeline as JSON, for Perfetto or ``chrome://tracing``."""
        import json

        if self._start is None or not self._sites:
            raise RuntimeError("a profile can be exported only after its with block has ended")
        with open(path, "w", encoding="utf-8") as file:
            json.dump({"traceEvents": list(self._events(self._start))}, file)


def profile() -> Profile:
    """Record what a ``with`` block makes the devices do, by source line.

    Returns
    -------
    Profile
        After the block it prints as a table, holds the figures in `lines` and `total`, and
        writes a timeline with `export_chrome_trace`.

    Notes
    -----
    Both ends of the block synchronize. A kernel is charged to the line that wrote the last
    operation in it, and its reason names the line that needed the result. All threads are
    recorded, so profiles do not nest.

    Examples
    --------
    >>> import cgpuarray as cg
    >>> x = cg.arange(1000.0)
    >>> with cg.profile() as p:
    ...     total = float((x * x).sum())
    >>> p.total.launches, p.total.downloads
    (1, 1)
    """
    return Profile()
