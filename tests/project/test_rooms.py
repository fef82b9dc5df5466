"""Each room of the C core includes only the rooms below it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Lowest first. Rooms on one floor know nothing of each other. Device code lies below all of
# csrc/, which includes the headers that both sides share.
FLOORS = [
    ["kernels"],
    ["templates"],
    ["base"],
    ["cpu", "cuda"],
    ["runtime"],
    ["array"],
    ["expr"],
    ["jit"],
    ["launch"],
    ["fuse"],
    ["ops"],
    ["python"],
]
FLOOR = {room: height for height, rooms in enumerate(FLOORS) for room in rooms}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def includes(room):
    """List (file, included path) for every source file of a room."""
    folder = ROOT / room if room in ("kernels", "templates") else ROOT / "csrc" / room
    files = [path for path in folder.rglob("*") if path.suffix in (".c", ".h", ".cu", ".cuh")]
    assert files, f"{folder} holds no source"
    return [
        (str(path.relative_to(ROOT)), header)
        for path in sorted(files)
        for header in INCLUDE.findall(path.read_text(encoding="utf-8"))
    ]


def room_of(header):
    """Name the room that an include reaches into, however its path is spelled."""
    return next((part for part in header.split("/")[:-1] if part in FLOOR), None)


def test_every_folder_of_the_core_is_a_known_room():
    assert {path.name for path in (ROOT / "csrc").iterdir() if path.is_dir()} <= set(FLOOR)


@pytest.mark.parametrize("room", FLOOR)
def test_room_includes_only_those_below_it(room):
    allowed = {None, room} | {other for other in FLOOR if FLOOR[other] < FLOOR[room]}
    assert [pair for pair in includes(room) if room_of(pair[1]) not in allowed] == []


@pytest.mark.parametrize("room", [room for room in FLOOR if room != "python"])
def test_only_the_python_room_knows_python(room):
    foreign = re.compile(r"(^|/)Python\.h$|^numpy/")
    assert [pair for pair in includes(room) if foreign.search(pair[1])] == []


def test_no_two_files_give_the_module_the_same_private_function():
    row = re.compile(r'(?:^    \{|CG_PY_FAST\()"(_[a-z]\w*)"', re.MULTILINE)
    sources = (ROOT / "csrc" / "python").rglob("*.c")
    names = [name for path in sources for name in row.findall(path.read_text(encoding="utf-8"))]
    assert {name for name in names if names.count(name) > 1} == set()
