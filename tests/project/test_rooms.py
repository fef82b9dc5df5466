"""Each room, of the C core and of the package, uses only the rooms below it."""

import ast
import graphlib
import importlib
import importlib.util
import re
from pathlib import Path

import pytest

from cgpuarray import _core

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
    ["schedule"],
    ["exec"],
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


# The rooms of the package, lowest first. Above them all lie the other modules at its top.
PYTHON_FLOORS = [
    ["_core"],
    ["_base"],
    ["_runtime"],
    ["_routines"],
    ["_ndarray"],
    ["_custom"],
    ["fft", "lib", "linalg", "random", "special"],
    ["nn", "scipy"],
    ["_interop"],
    ["_tools"],
]
PYTHON_FLOOR = {room: height for height, rooms in enumerate(PYTHON_FLOORS) for room in rooms}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted((ROOT / "cgpuarray").rglob("*.py"))
}
# NumPy's main namespace has `roots` and `polyfit`, which call `linalg` when they run.
UPWARD = {("cgpuarray._routines.math.polynomials", "cgpuarray.linalg")}


def python_floor(module):
    return PYTHON_FLOOR.get(f"{module}.".split(".")[1], len(PYTHON_FLOORS))


def imported_by(module, walk=ast.walk):
    """Yield the modules of ours that `module` imports."""
    path = MODULES[module]
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{base}.{alias.name}" for alias in node.names):
                if name in MODULES or base in MODULES:
                    yield name if name in MODULES or name == _core.__name__ else base


def test_every_folder_of_the_package_is_a_known_room():
    assert {path.parent.name for path in ROOT.glob("cgpuarray/*/*.py")} <= set(PYTHON_FLOOR)


def test_python_imports_go_down():
    upward = {
        (module, other)
        for module in MODULES
        for other in imported_by(module)
        if python_floor(other) > python_floor(module)
        # Adapters and commands that are loaded later may use the namespace as any program does.
        and not (other == "cgpuarray" and python_floor(module) >= PYTHON_FLOOR["_interop"])
    }
    assert upward == UPWARD


def test_python_files_form_no_circle():
    graph = {module: set(imported_by(module, ast.iter_child_nodes)) for module in MODULES}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(MODULES)


def test_every_hook_is_set():
    for package in ("fft", "linalg"):
        importlib.import_module(f"cgpuarray.{package}")
    names = [name for name in vars(_core._Hooks) if not name.startswith("_")]
    assert names
    assert [name for name in names if not callable(getattr(_core._hooks, name, None))] == []


@pytest.mark.parametrize("room", ["runtime", "python"])
def test_the_files_of_a_room_call_each_other_one_way(room):
    code = {
        path: re.sub(r"/\*.*?\*/", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path in (ROOT / "csrc" / room).rglob("*.c")
    }
    homes = {name: path for path in code for name in re.findall(r"^(cg_\w+)\(", code[path], re.M)}
    graph = {
        path: {homes[name] for name in re.findall(r"\bcg_\w+", text) if name in homes} - {path}
        for path, text in code.items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(code)
