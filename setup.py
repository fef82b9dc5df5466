"""Builds cgpuarray._core, in parallel and only as far as the sources have changed."""

import contextlib
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

FLAGS = [
    "-std=c11",
    "-Werror=implicit-function-declaration",
    "-Wall",
    "-Wextra",
    "-fvisibility=hidden",
    "-ffp-contract=off",
    "-pthread",
]
# These follow Python's own flags, whose -O3 gains nothing here. CFLAGS may ask for another level.
if not re.search(r"(^|\s)-O", os.environ.get("CFLAGS", "")):
    FLAGS.append("-O2")
MACROS = [
    ("_GNU_SOURCE", "1"),
    ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
    ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"),
]
# The extension's calls to these pass through base/injection.h, by which tests make them fail.
WRAPPED = "malloc calloc realloc strdup posix_memalign free PyMem_Malloc PyMem_Calloc".split()


def pcg64_jumps() -> bytes:
    """Return the header with the table that kernels/scalar/random/pcg64.cuh describes."""
    multiplier = 0x2360ED051FC65DA44385DF649FCCF645
    rows = []
    for place in range(5):
        for digit in range(256):
            high, low = divmod(pow(multiplier, digit << 8 * place, 2**130) // 4, 2**64)
            rows.append(f"{{{low:#x}u,{high:#x}u}},\n")
    return "".join(rows).encode()


def embedded_sources() -> str:
    """Return the C table of device sources that csrc/jit/sources.h declares."""
    paths = sorted(
        path
        for folder in ("kernels", "templates")
        for path in Path(folder).rglob("*")
        if path.suffix in {".cu", ".cuh", ".h"}
    )
    lines = ['#include "jit/sources.h"', "const cg_source_file cg_source_files[] = {"]
    sources = {path.as_posix(): path.read_bytes() for path in paths}
    sources["kernels/random/pcg64_jumps.h"] = pcg64_jumps()
    for name, text in sources.items():
        lines.append(f'{{"{name}", ""')
        for line in text.splitlines(keepends=True):
            escaped = re.sub(rb'[^ -~]|["\\?]', lambda found: b"\\%03o" % found[0][0], line)
            lines.append(f'"{escaped.decode()}"')
        lines.append("},")
    return "\n".join([*lines, "{0, 0}};", ""])


def write_if_changed(path: Path, text: str) -> None:
    """Write `text`, leaving the file's date alone if it says that already."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def is_fresh(target: Path, inputs: list[Path]) -> bool:
    """Say whether `target` was made after the last change to any of `inputs`."""
    try:
        return all(path.stat().st_mtime_ns < target.stat().st_mtime_ns for path in inputs)
    except FileNotFoundError:
        return False


def recorded_inputs(rule: Path) -> list[Path]:
    """Return the prerequisites in a make rule that the compiler wrote."""
    words = re.findall(r"(?:\\ |\S)+", rule.read_text().replace("\\\n", " "))
    return [Path(word.replace("\\ ", " ")) for word in words[1:]]


class IncrementalBuild(build_ext):
    """Compiles each stale object on its own core, then links."""

    def build_extension(self, ext: Extension) -> None:
        """Bring the objects and the extension up to date."""
        # pip gives each editable install a new folder, in which nothing would be fresh.
        usual = f"build/temp.{self.plat_name}-{sys.implementation.cache_tag}"
        temp = Path(usual if self.editable_mode else self.build_temp)
        table, settings = temp / "source_table.c", temp / "settings.txt"
        write_if_changed(table, embedded_sources())
        # An isolated build has NumPy in a new folder each time, so its version stands for it.
        flags = [*FLAGS, "-isystem", numpy.get_include(), "-MMD"]
        commands = [self.compiler.compiler_so, self.compiler.linker_so]
        write_if_changed(settings, repr([commands, FLAGS, MACROS, numpy.__version__]))

        def compile_if_stale(source: str) -> Path:
            target = Path(self.compiler.object_filenames([source], output_dir=str(temp))[0])
            rule = target.with_suffix(".d")
            known = rule.exists() and not self.force
            if not (known and is_fresh(target, [settings, Path(source), *recorded_inputs(rule)])):
                target.parent.mkdir(parents=True, exist_ok=True)
                self.compiler.compile(
                    [source],
                    output_dir=str(temp),
                    macros=MACROS,
                    include_dirs=["csrc", "."],
                    extra_postargs=flags,
                )
            return target

        with ThreadPoolExecutor(self.parallel or len(os.sched_getaffinity(0))) as pool:
            objects = list(pool.map(compile_if_stale, [*ext.sources, str(table)]))

        # Linking takes no time, and doing it always notices a source that has been removed.
        self.compiler.force = True
        self.compiler.link_shared_object(
            [str(path) for path in objects],
            self.get_ext_fullpath(ext.name),
            libraries=["m", "dl"],
            extra_postargs=["-pthread", *(f"-Wl,--wrap={name}" for name in WRAPPED)],
        )


def needed_glibc(binary: bytes) -> int | None:
    """Return the minor version of the oldest glibc that can load `binary`, if it uses glibc."""
    minors = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", binary)]
    if b"GLIBC_ABI_DT_RELR" in binary:
        minors.append(36)
    # On most architectures, installers know no older tag.
    return max(17, *minors) if minors else None


COMMANDS = {"build_ext": IncrementalBuild}

# An offline build may have an older setuptools, whose wheel keeps the plain tag.
with contextlib.suppress(ImportError):
    from setuptools.command.bdist_wheel import bdist_wheel

    class PortableWheel(bdist_wheel):
        """Tags the wheel for manylinux: the extension links nothing but parts of glibc."""

        def get_tag(self) -> tuple[str, str, str]:
            """Name the glibc that the built extension needs."""
            python, abi, platform = super().get_tag()
            built = Path(self.bdist_dir).glob("cgpuarray/*.so")
            minor = needed_glibc(b"".join(path.read_bytes() for path in built))
            if minor and not self.plat_name_supplied:
                platform = re.sub("^linux", f"manylinux_2_{minor}", platform)
            return python, abi, platform

    COMMANDS["bdist_wheel"] = PortableWheel


setup(
    ext_modules=[Extension("cgpuarray._core", sorted(map(str, Path("csrc").rglob("*.c"))))],
    cmdclass=COMMANDS,
)
