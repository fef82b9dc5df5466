"""Runs tests/support/kernel_sample.py on a GPU under NVIDIA's compute-sanitizer, in parallel."""

import argparse
import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS / "support"), str(TESTS.parent)]

import kernel_sample  # noqa: E402

SAMPLE, PLANTED = kernel_sample.__file__, str(TESTS / "sanitizers" / "planted.py")

# The slowest first, each with the number of processes that share the sample, and its options.
TOOLS = {
    "racecheck": (5, ["--racecheck-num-workers", "2"]),
    "initcheck": (2, []),
    # Optional functions of the driver are looked for, and a miss is no fault.
    "memcheck": (2, ["--padding", "256", "--report-api-errors", "no"]),
    "synccheck": (2, []),
}
WITH_LIBRARIES = "around_libraries"
OURS = ["--kernel-name", "kns=cg_"]
FOUND_ERRORS = 86
FIRST_PORT, PORTS_EACH = 49152, 16


def find_sanitizer():
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    folders = [os.environ.get("PATH", ""), f"{home}/bin", f"{home}/compute-sanitizer"]
    found = shutil.which("compute-sanitizer", path=os.pathsep.join(folders))
    return found or sys.exit("compute-sanitizer is not in PATH or CUDA_HOME; install the toolkit")


def execute(command, seconds, **variables):
    """Return the exit status, which is None if time ran out, and the output."""
    paths = filter(None, [str(TESTS.parent), os.environ.get("PYTHONPATH")])
    environment = {"CGPUARRAY_DEVICE": "cuda", **os.environ, **variables}
    environment |= {"CGPUARRAY_NO_POOL": "1", "PYTHONPATH": os.pathsep.join(paths)}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        child = subprocess.Popen(
            command, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(seconds)
        status = child.returncode
        if status is None:
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        log.seek(0)
        return status, log.read()


def complaint(status, output, allowed=(0,)):
    if status is None:
        return "ran out of time"
    if status not in allowed:
        return "found errors" if status == FOUND_ERRORS else f"ended with status {status}"
    return None if kernel_sample.FINISHED in output else "did not run to its end"


def compile_sample(pool, parts, seconds):
    """Fill the kernel cache, so that the tools compile nothing. Return the files left out."""
    with tempfile.TemporaryDirectory() as dump:

        def run(part):
            return execute([sys.executable, SAMPLE, part], seconds, CGPUARRAY_DUMP_DIR=dump)

        for part, (status, output) in zip(parts, pool.map(run, parts), strict=True):
            if wrong := complaint(status, output):
                sys.exit(f"{output}\nwith no sanitizer, {part} {wrong}")
        return kernel_sample.files_left_out(dump)


def plan(tools, parts):
    """List the jobs, each a tool and its parts. No parts stands for the planted fault."""
    plain = [part for part in parts if part != WITH_LIBRARIES]
    jobs = [(tool, [WITH_LIBRARIES]) for tool in tools if WITH_LIBRARIES in parts]
    for tool in tools:
        shares = min(TOOLS[tool][0], len(plain))
        jobs += [(tool, plain[first::shares]) for first in range(shares)]
    return [*jobs, ("memcheck", [])]


def check(sanitizer, number, tool, parts, seconds):
    """Return what is wrong or None, and the output."""
    # initcheck must see a library's kernels write, or it would blame ours for reading that.
    unfiltered = tool == "initcheck" and WITH_LIBRARIES in parts
    command = [sanitizer, "--tool", tool, *TOOLS[tool][1]]
    command += ["--print-limit", "0"] if unfiltered else ["--print-limit", "10", *OURS]
    command += ["--error-exitcode", str(FOUND_ERRORS), "--show-backtrace", "device"]
    command += ["--port", str(FIRST_PORT + number * PORTS_EACH), "--launch-timeout", str(seconds)]
    command += [sys.executable, *([SAMPLE, *parts] if parts else [PLANTED])]
    status, output = execute(command, seconds)
    in_ours = re.search(r"\bat (0x\w+ in )?cg_", output)
    if not parts:
        return (None if in_ours else "missed it"), output
    allowed = (0, FOUND_ERRORS) if unfiltered and not in_ours else (0,)
    summary = None if "SUMMARY" in output else "gave no summary"
    return complaint(status, output, allowed) or summary, output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--parts", nargs="+", choices=kernel_sample.PARTS, help="default: all")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--timeout", type=int, default=240, help="seconds for each process")
    options = parser.parse_args()
    sanitizer, start = find_sanitizer(), time.monotonic()
    parts = options.parts or list(kernel_sample.PARTS)

    def say(text):
        print(f"{time.monotonic() - start:4.0f} s  {text}", flush=True)

    def run(number, job):
        tool, parts = job
        wrong, output = check(sanitizer, number, tool, parts, options.timeout)
        title = f"{tool} of {' '.join(parts) or 'a planted fault'}"
        say(f"FAILED: {title} {wrong}\n{output[:4000]}" if wrong else f"passed: {title}")
        return not wrong

    with ThreadPoolExecutor(options.jobs) as pool:
        left_out = compile_sample(pool, parts, options.timeout)
        complete = bool(options.parts) or not left_out
        say("the kernels are compiled" if complete else f"FAILED: the sample misses {left_out}")
        jobs = plan(options.tools, parts)
        passed = sum(pool.map(run, range(len(jobs)), jobs))
    say(f"{passed} of {len(jobs)} runs passed")
    return 0 if complete and passed == len(jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
