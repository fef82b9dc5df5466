"""Copies of the source that can be edited and built, at the cost of the files that change."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PARTS = ["cgpuarray", "csrc", "kernels", "templates", "setup.py", "pyproject.toml", "README.md"]


@dataclass(frozen=True)
class Edit:
    """Replaces the one place in a file under csrc/ that reads `old`, however it is laid out."""

    file: str
    old: str
    new: str

    def applied_to(self, text):
        pattern = r"\s+".join(map(re.escape, self.old.split()))
        text, count = re.subn(pattern, lambda _: self.new, text)
        if count != 1:
            raise LookupError(f"csrc/{self.file} has {count} places that read: {self.old}")
        return text

    def apply(self, root):
        path = root / "csrc" / self.file
        path.write_text(self.applied_to(path.read_text()))


_WRAP = [
    Edit("cpu/backend.c", ".backend = &backend,", ".backend = cg_wrap_backend(&backend),"),
    Edit(
        "cpu/backend.c",
        '#include "cpu/cpu.h"',
        '#include "cpu/cpu.h"\nconst cg_backend *cg_wrap_backend(const cg_backend *backend);',
    ),
]
_FOLLOW_ALL = "cg_cuda_follow_all(device, heir->handle)"

# Harsher cpu devices, each made by these edits and by the C file of its name in this folder.
VARIANTS = {
    "late_streams": [
        *_WRAP,
        Edit("runtime/buffer.c", _FOLLOW_ALL, "device->backend->finish(device)"),
    ],
    "fences": [
        *_WRAP,
        Edit("runtime/pool.c", ".bypass = bypass != NULL", ".bypass = true || bypass"),
    ],
}


def vary(root, variant):
    shutil.copy(Path(__file__).with_name(f"{variant}.c"), root / "csrc" / "cpu")
    for edit in VARIANTS[variant]:
        edit.apply(root)
    if variant == "late_streams":
        # The runtime then takes the paths that it takes for a GPU.
        for path in [*root.glob("csrc/runtime/*.c"), *root.glob("csrc/exec/*.c")]:
            text, count = re.subn(r"(\w+->)+is_host", "false", path.read_text())
            if count:
                path.write_text(text)


def copy(source, target):
    """Files keep their dates, so that the objects under build/ stay fresh."""
    target.mkdir()
    for path in [*(source / part for part in PARTS), *source.glob("build/temp.*")]:
        to = target / path.relative_to(source)
        if path.is_dir():
            shutil.copytree(path, to)
        else:
            shutil.copy2(path, to)
    return target


def build(root):
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{root.name} does not build:\n{done.stderr}")


def run(root, *arguments, **environment):
    """Run Python with the cgpuarray in `root`, and the tests of the checkout."""
    path = os.pathsep.join([str(root), str(ROOT / "tests"), str(ROOT)])
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=root,
        env={**os.environ, "PYTHONPATH": path, **environment},
        capture_output=True,
        text=True,
        check=False,
    )
