"""The magics that ``%load_ext cgpuarray`` adds to IPython."""

import ast
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import (
    Magics,
    cell_magic,
    line_cell_magic,
    line_magic,
    magics_class,
    no_var_expand,
)
from IPython.display import display

from . import runner
from .profiling import profile
from .timing import Timing, benchmark

_KEPT = "_cgpuarray_kept"


@magics_class
class DeviceMagics(Magics):
    """Timing and profiling of code whose work is deferred, and the runner."""

    shell: Any

    def _compile(self, source: str) -> Any:
        """Compile a cell so that its bare expressions keep their values, and so are computed."""
        source = self.shell.transform_cell(source)
        file = self.shell.compile.cache(source)
        tree = ast.parse(source, file)
        for statement in tree.body:
            if isinstance(statement, ast.Expr):
                keep = ast.parse(f"{_KEPT}.append", mode="eval").body
                call = ast.Call(keep, [statement.value], [])
                for node in (*ast.walk(keep), call):
                    ast.copy_location(node, statement)
                statement.value = call
        return compile(tree, file, "exec")

    @line_magic
    def cgpuarray(self, line: str) -> None:
        """Put the large NumPy arrays of this notebook on the GPU, or stop doing so.

        Usage: ``%cgpuarray on [--min-size N] [--include PACKAGE]...``, or ``%cgpuarray off``.
        """
        action, _, rest = line.strip().partition(" ")
        options, extra = self.parse_options(rest, "", "min-size=", "include=", list_all=True)
        size = options.get("min-size", [str(runner.MIN_SIZE)])[-1]
        if action == "off" and not rest:
            runner.stop()
        elif action == "on" and not extra and size.isdecimal() and int(size):
            runner.start(int(size), options.get("include", ()))
        else:
            raise UsageError("write %cgpuarray on [--min-size N] [--include PACKAGE], or off")

    @no_var_expand
    @line_cell_magic
    def gpu_timeit(self, line: str, cell: str | None = None) -> Timing | None:
        """Time a statement or a cell with `cgpuarray.benchmark`.

        Usage: ``%gpu_timeit [-r RUNS] [-o] statement``, or ``%%gpu_timeit [-r RUNS] [-o]``.
        With ``-o`` the timing is returned. Names that the code assigns are not kept.
        """
        words, repeat, returns = line.split(None, 1), None, False
        while words and words[0] in ("-r", "-o"):
            option, words = words[0], "".join(words[1:]).split(None, 1)
            if option == "-o":
                returns = True
            elif words and words[0].isdecimal():
                repeat, words = int(words[0]), "".join(words[1:]).split(None, 1)
            else:
                raise UsageError("-r takes a number of runs")
        if bool(words) == (cell is not None):
            raise UsageError("write %gpu_timeit [-r RUNS] [-o] statement, or the same above a cell")
        code, names = self._compile(cell or " ".join(words)), dict(self.shell.user_ns)

        def run() -> None:
            names[_KEPT] = []
            exec(code, names)

        timing = benchmark(run, repeat=repeat)
        if returns:
            return timing
        print(timing)
        return None

    @cell_magic
    def gpu_profile(self, line: str, cell: str) -> None:
        """Run a cell under `cgpuarray.profile`, and show the table.

        Usage: ``%%gpu_profile [NAME]``. The profile is kept in the variable NAME.
        """
        name = line.strip()
        if name and not name.isidentifier():
            raise UsageError(f"%%gpu_profile takes the name of a variable, not {name!r}")
        code, names = self._compile(cell), self.shell.user_ns
        result = profile()
        result._home = code.co_filename
        names[_KEPT] = []
        try:
            with result:
                exec(code, names)
        finally:
            names.pop(_KEPT, None)
        if name:
            names[name] = result
        display(result)
