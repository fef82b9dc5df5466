"""The kernel cache on disk, and the search for a compiler, as new processes meet them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cgpuarray as cg

PROGRAM = """
import json
import numpy as np
import cgpuarray as cg

host = np.arange(100, dtype="float32")

def check():
    np.testing.assert_array_equal(cg.asnumpy(cg.asarray(host) + 2), host + 2, strict=True)

{body}
print(json.dumps(cg.stats()["compiles"]))
"""


def start(cache, body="check()", **variables):
    """Start a process with this cache; a variable that is None is removed from its environment."""
    package_parent = str(Path(cg.__file__).parents[1])
    search_path = os.pathsep.join(filter(None, [package_parent, os.environ.get("PYTHONPATH")]))
    variables = {**os.environ, "PYTHONPATH": search_path, "CGPUARRAY_CACHE_DIR": cache, **variables}
    return subprocess.Popen(
        [sys.executable, "-c", PROGRAM.format(body=body)],
        env={name: str(value) for name, value in variables.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """Return how many kernels the process compiled, given that its results were right."""
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return json.loads(output)


def compiles(cache, body="check()", **variables):
    return finish(start(cache, body, **variables))


def entries(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def filled_once(tmp_path_factory):
    cache = tmp_path_factory.mktemp("filled")
    assert compiles(cache) == len(entries(cache)) == 1
    return cache


@pytest.fixture
def filled(filled_once, tmp_path):
    return shutil.copytree(filled_once, tmp_path / "cache")


def test_second_process_compiles_nothing(filled):
    assert compiles(filled) == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    ],
    ids=["empty", "truncated", "one bit"],
)
def test_damaged_entry_is_rebuilt(filled, damage):
    (entry,) = entries(filled)
    entry.write_bytes(damage(entry.read_bytes()))
    assert compiles(filled) == 1
    assert compiles(filled) == 0


def test_entry_of_another_kernel_is_not_loaded(filled):
    (entry,) = entries(filled)
    compiles(filled, "cg.evaluate(cg.asarray(host) - 2)")
    (other,) = set(entries(filled)) - {entry}
    other.replace(entry)
    assert compiles(filled) == 1


@pytest.mark.parametrize(
    "opened", [lambda entry: entry, lambda entry: entry.parent], ids=["file", "folder"]
)
def test_nothing_is_loaded_from_where_others_can_write(filled, opened):
    opened(entries(filled)[0]).chmod(0o777)
    assert compiles(filled) == 1


def test_processes_fill_one_cache_at_once(tmp_path):
    counts = [finish(process) for process in [start(tmp_path) for _ in range(4)]]
    assert max(counts) == len(entries(tmp_path)) == 1
    assert compiles(tmp_path) == 0


def test_threads_build_one_kernel_at_once(tmp_path):
    body = """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(4) as pool:
    for future in [pool.submit(check) for _ in range(4)]:
        future.result()
"""
    assert 1 <= compiles(tmp_path, body) <= 4
    assert len(entries(tmp_path)) == 1


def test_unusable_directory_costs_only_the_compile(tmp_path):
    (tmp_path / "file").write_text("kept")
    assert compiles(tmp_path / "file" / "cache", "check(); check()") == 1
    assert (tmp_path / "file").read_text() == "kept"


def test_no_home_costs_only_the_compile():
    assert compiles(None, HOME=None, XDG_CACHE_HOME=None) == 1


def test_default_directory_is_the_xdg_cache(tmp_path):
    assert compiles(None, XDG_CACHE_HOME=tmp_path) == len(entries(tmp_path / "cgpuarray")) == 1


def test_paths_may_hold_spaces_and_quotes(tmp_path):
    cache, temporary = tmp_path / "a 'cache' $HERE" / "deeper", tmp_path / 'some "room"'
    temporary.mkdir()
    assert compiles(cache, TMPDIR=temporary) == len(entries(cache)) == 1
    assert list(temporary.iterdir()) == []


def test_limit_drops_the_oldest_entry_and_no_other_file(filled):
    (old,) = entries(filled)
    limit = 6 * old.stat().st_size
    os.truncate(old, limit)
    os.utime(old, (0, 0))
    stranger = old.with_name("notes.txt")
    stranger.write_bytes(bytes(limit))
    assert compiles(filled, "cg.evaluate(cg.asarray(host) - 2)", CGPUARRAY_CACHE_LIMIT=limit) == 1
    assert not old.exists()
    assert stranger.exists()
    assert len(entries(filled)) == 2


def test_dumped_source_includes_nothing(filled, tmp_path):
    compiles(filled, CGPUARRAY_DUMP_DIR=tmp_path / "dump")
    (source,) = (tmp_path / "dump").glob("*.cu")
    assert "CG_KERNEL" in source.read_text()
    assert "\n#include" not in source.read_text()


def failure_on_cpu(cache, **variables):
    process = start(cache, CGPUARRAY_DEVICE="cpu", **variables)
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == 1
    return errors[errors.rindex("RuntimeError") :]


def test_no_compiler_says_how_to_get_one(tmp_path):
    assert "install gcc" in failure_on_cpu(tmp_path, PATH=tmp_path, CC=None)


def test_missing_cc_is_named(tmp_path):
    assert "CC is 'no-such-cc -O1'" in failure_on_cpu(tmp_path, CC="no-such-cc -O1")


def test_failing_compiler_is_quoted_and_caches_nothing(tmp_path):
    compiler = tmp_path / "broken cc"
    compiler.write_text("#!/bin/sh\necho out of order >&2\nexit 1\n")
    compiler.chmod(0o700)
    assert "out of order" in failure_on_cpu(tmp_path / "cache", CC=compiler)
    assert entries(tmp_path / "cache") == []


def test_cpu_device_works_on_both_sides_of_a_fork(tmp_path):
    body = """
import os
host = np.arange(2_000_000, dtype="float32")
check()
child = os.fork()
check()
if child == 0:
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
"""
    assert compiles(tmp_path, body, CGPUARRAY_DEVICE="cpu") == 1
