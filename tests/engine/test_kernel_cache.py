"""The kernel cache on disk, and the search for a compiler, as new processes meet them."""

import json
import os
import shutil
import signal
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


def test_a_link_is_not_followed(filled, tmp_path):
    (entry,) = entries(filled)
    entry.symlink_to(entry.rename(tmp_path / "elsewhere"))
    assert compiles(filled) == 1
    assert not entry.is_symlink()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(
    "given", [lambda entry: entry, lambda entry: entry.parent], ids=["file", "folder"]
)
def test_nothing_is_loaded_that_another_user_owns(filled, given):
    os.chown(given(entries(filled)[0]), 1, 1)
    assert compiles(filled) == 1


def test_the_cache_is_private_whatever_the_umask(tmp_path):
    compiles(tmp_path / "cache", "import os; os.umask(0); check()")
    assert [path.stat().st_mode & 0o77 for path in tmp_path.rglob("*")] == [0, 0, 0]


def test_a_folder_that_is_opened_to_others_later_is_left(filled):
    opening = f"import os; os.chmod({str(filled / 'kernels')!r}, 0o777)"
    assert compiles(filled, f"cg._core._cache_dir(); {opening}; check()") == 1


def test_a_folder_that_is_deleted_later_comes_back(filled):
    deleting = f"import shutil; shutil.rmtree({str(filled)!r})"
    assert compiles(filled, f"cg._core._cache_dir(); {deleting}; check()") == 1
    assert len(entries(filled)) == 1


def test_sixteen_processes_fill_one_cache_at_once(tmp_path):
    cache, gate = tmp_path / "cache", tmp_path / "gate"
    gate.mkdir()
    body = f"""
import os, time
cg.empty(1)
open(os.path.join({str(gate)!r}, str(os.getpid())), "x").close()
deadline = time.monotonic() + 60
while len(os.listdir({str(gate)!r})) < 16 and time.monotonic() < deadline:
    time.sleep(0.01)
check()
"""
    counts = [finish(process) for process in [start(cache, body) for _ in range(16)]]
    assert max(counts) == len(entries(cache)) == 1
    assert compiles(cache) == 0


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """Gives the variables under which a folder has one of the faults of disk_faults.c."""
    library = tmp_path_factory.mktemp("faults") / "disk_faults.so"
    source = Path(__file__).parents[1] / "support" / "disk_faults.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    preload = " ".join(filter(None, [os.environ.get("LD_PRELOAD"), str(library)]))
    return lambda folder, fault: {
        "LD_PRELOAD": preload,
        "FAULTY_FOLDER": folder.resolve(),
        "FOLDER_FAULT": fault,
    }


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_disk_that_takes_no_more_still_serves_what_it_has(filled, faulty, fault):
    before = entries(filled)
    body = "check(); assert (cg.asarray(host) - 2).tolist() == (host - 2).tolist()"
    assert compiles(filled, body, **faulty(filled, fault)) == 1
    assert entries(filled) == before


def test_a_read_only_home_costs_only_the_compile(tmp_path, faulty):
    variables = {"HOME": tmp_path, "XDG_CACHE_HOME": None, **faulty(tmp_path, "read-only")}
    assert compiles(None, "check(); check()", **variables) == 1
    assert not (tmp_path / ".cache").exists()


def test_a_kill_in_mid_write_leaves_a_part_that_is_never_loaded_and_ages_out(tmp_path, faulty):
    process = start(tmp_path, **faulty(tmp_path, "kill"))
    process.communicate(timeout=300)
    assert process.returncode == -signal.SIGKILL
    (part,) = entries(tmp_path)
    assert compiles(tmp_path) == 1
    compiles(tmp_path, "cg.evaluate(cg.asarray(host) - 2)", CGPUARRAY_CACHE_LIMIT=0)
    assert not part.exists()


def test_a_full_temporary_folder_is_passed_over(tmp_path, faulty):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    variables = {"TMPDIR": temporary, "CGPUARRAY_DEVICE": "cpu", **faulty(temporary, "full")}
    assert compiles(tmp_path / "cache", **variables) == 1


@pytest.mark.parametrize("name", ["-o room", "@room"])
def test_a_relative_temporary_folder_is_no_option(tmp_path, name):
    (tmp_path / name).mkdir()
    body = f"import os; os.chdir({str(tmp_path)!r}); check()"
    assert compiles(tmp_path / "cache", body, TMPDIR=name, CGPUARRAY_DEVICE="cpu") == 1
    assert list((tmp_path / name).iterdir()) == []


def test_the_limit_holds_over_many_entries(tmp_path):
    body = "for n in range(2000): cg._core._disk_cache(b'%d' % n, bytes(1000))"
    compiles(tmp_path, body, CGPUARRAY_CACHE_LIMIT=200_000)
    assert 100_000 < sum(entry.stat().st_size for entry in entries(tmp_path)) <= 200_000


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
    cache, temporary = tmp_path / "a 'cache' $HERE; `%s`" / "deeper", tmp_path / 'a "room", $(b) *'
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


def test_a_malformed_limit_is_an_error(tmp_path):
    process = start(tmp_path, CGPUARRAY_CACHE_LIMIT="1G")
    assert "ValueError: CGPUARRAY_CACHE_LIMIT must be" in process.communicate(timeout=300)[1]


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
