"""The command line: `python -m cgpuarray run`, `demo` and `doctor`."""

import argparse
import importlib
import sys

_COMMANDS = {
    "run": "run a NumPy, SciPy or CuPy program unchanged, with its large arrays on the GPU",
    "demo": "run a few programs, check them against NumPy and time them",
    "doctor": "show the driver, GPUs, libraries, compiler and cache, and how to mend each",
}


def _main() -> int:
    if sys.argv[1:2] == ["run"]:  # The words after its script are the script's.
        importlib.import_module("cgpuarray._tools.runner.command").main(sys.argv[2:])
        return 0
    parser = argparse.ArgumentParser(prog="python -m cgpuarray", description="NumPy on the GPU.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary)
    command = importlib.import_module(f"cgpuarray._tools.{parser.parse_args().command}")
    return command.main() or 0


if __name__ == "__main__":
    sys.exit(_main())
