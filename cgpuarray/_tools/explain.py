"""What an array still has to compute, and how."""

from collections import Counter
from typing import Any, NamedTuple

from .. import _core
from .._base.display import counted, size
from .._core import ndarray

__all__ = ["explain"]

_LONGEST_TERM = 72  # A longer part of an expression gets a line of its own.
_OPERATORS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "power": "**",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "bitwise_xor": "^",
}


class _Port(NamedTuple):
    stores: bool
    buffer: int  # Tells arrays apart. It is 0 for a port that counts positions.
    dtype: str
    step: int


class _Kernel(NamedTuple):
    name: str
    source: str
    shape: tuple[int, ...]
    steps: tuple[tuple[str, str, tuple[Any, ...]], ...]  # What each does, its dtype, its operands.
    ports: tuple[tuple[bool, int, str, int], ...]
    result: int
    reduction: str | None
    reduced: int  # The buffer that the reduction fills.
    results: int
    bytes: int
    blocks: int
    threads: int


class Explanation(str):
    """The text that `explain` gives, which shows itself without quotes.

    Attributes
    ----------
    kernels : tuple of str
        The kernels' names, in the order of their launches.
    sources : tuple of str
        The generated part of each one's source.
    """

    kernels: tuple[str, ...]
    sources: tuple[str, ...]

    def __repr__(self) -> str:
        return str(self)


class _Writer:
    """Writes kernels as assignments. Stored inputs are in0, in1, ... and the rest t0, t1, ..."""

    def __init__(self) -> None:
        self.names = {0: "position"}
        self.counts: Counter[str] = Counter()
        self.lines: list[str] = []

    def fresh(self, prefix: str) -> str:
        self.counts[prefix] += 1
        return f"{prefix}{self.counts[prefix] - 1}"

    def assign(self, term: str, comment: str = "", name: str = "") -> str:
        name = name or self.fresh("t")
        self.lines.append(f"    {name} = {term}" + (f"  # {comment}" if comment else ""))
        return name

    def read(self, port: _Port) -> str:
        if port.buffer not in self.names:
            self.names[port.buffer] = self.fresh("in")
        return self.names[port.buffer]

    def add(self, kernel: _Kernel, last: bool) -> None:
        ports = [_Port(*port) for port in kernel.ports]
        root = ports.pop() if kernel.reduction is None else None
        operands = [
            () if what in ("load", "scalar") else args[:1] if what == "gather" else args
            for what, _, args in kernel.steps
        ]
        uses = Counter(step for args in operands for step in args)
        terms: list[str] = []
        wrapped: list[str] = []  # The same, safe beside an operator.
        for index, (what, dtype, args) in enumerate(kernel.steps):
            if what == "load":
                term = self.read(ports[args[0]])
            elif what == "scalar":
                term = f"{args[0]:.7g}" if isinstance(args[0], float) else repr(args[0])
            elif what == "gather":
                term = f"gather({self.read(ports[args[1]])}, byte={terms[args[0]]})"
            elif what in _OPERATORS:
                term = f"{wrapped[args[0]]} {_OPERATORS[what]} {wrapped[args[1]]}"
            else:
                term = f"{dtype if what == 'cast' else what}({', '.join(terms[i] for i in args)})"
            stores = [port for port in ports if port.stores and port.step == index]
            for port in stores:
                term = self.names[port.buffer] = self.assign(term, "stored too, as it has a name")
            shared = uses[index] > 1 or (uses[index] and len(term) > _LONGEST_TERM)
            if shared and operands[index] and not stores:
                term = self.assign(term)
            terms.append(term)
            wrapped.append(f"({term})" if what in _OPERATORS and " " in term else term)

        term, comment = terms[kernel.result], ""
        if kernel.reduction is not None:
            scan = "running " if kernel.name.startswith("cg_scan") else ""
            term, comment = f"{scan}{kernel.reduction}({term})", counted(kernel.results, "result")
        buffer = root.buffer if root else kernel.reduced
        self.names[buffer] = self.assign(term, comment, "result" if last else "")


def explain(x: ndarray) -> Explanation:
    """Show the expression that an array is waiting for, and the kernels that would compute it.

    Nothing is launched or compiled, and `x` stays pending.

    Parameters
    ----------
    x : ndarray
        For a view, the whole of its base is explained.

    Returns
    -------
    str
        The text, with the kernels' names and generated source in its attributes `kernels` and
        `sources`. These are the kernels of ``evaluate(x)``: a later operation on `x` may take
        the expression into a kernel of its own instead.
    """
    kernels = [_Kernel(*fields) for fields in _core._forecast(x)]
    state = f"pending, {counted(len(kernels), 'kernel')}" if kernels else "nothing is pending"
    writer = _Writer()
    writer.lines.append(f"{x.dtype} array of shape {x.shape} on {x.device}: {state}")
    for kernel in kernels:
        writer.lines.append(
            f"  {kernel.name} over {kernel.shape}: moves {size(kernel.bytes)}, "
            f"in {counted(kernel.blocks, 'block')} of {kernel.threads} threads"
        )
        writer.add(kernel, kernel is kernels[-1])
    explanation = Explanation("\n".join(writer.lines))
    explanation.kernels = tuple(kernel.name for kernel in kernels)
    explanation.sources = tuple(kernel.source for kernel in kernels)
    return explanation
