"""The command line: `python -m cgpuarray demo` and `python -m cgpuarray doctor`."""

import argparse
import importlib
import sys

_COMMANDS = {
    "demo": "run a few programs, check them against NumPy and time them",
    "doctor": "show the driver, GPUs, libraries, compiler and cache, and how to mend each",
}


def _main() -> int:
    parser = argparse.ArgumentParser(prog="python -m cgpuarray", description="NumPy on the GPU.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary)
    command = importlib.import_module(f"cgpuarray._tools.{parser.parse_args().command}")
    return command.main() or 0


if __name__ == "__main__":
    sys.exit(_main())
