"""A plan that is made in Python is checked against the struct in its kernel's source."""

import ctypes
import re
import struct
import subprocess

import pytest

import cgpuarray as cg
from cgpuarray import _core
from cgpuarray._runtime.planned_kernel import Plan, pack, params_in
from cgpuarray.random._seeded import attempts, mt19937

SOURCE = """
typedef struct cg_span { cg_i64 first, steps[2]; } cg_span;
typedef struct cg_params {
    const float *x, *y; /* Either; or both. */
    float *out;
    cg_u64 key;
    cg_span spans[2];
    cg_f64 scale;
} cg_params;
"""
VALUES = {"scale": 0.5, "key": 2**64 - 1, "spans": [(1, (2, 3)), (4, (5, -6))]}


def test_fields_are_packed_by_name_as_a_compiler_lays_them_out():
    class Words(ctypes.Structure):
        _fields_ = [("key", ctypes.c_uint64), ("spans", ctypes.c_int64 * 6), ("s", ctypes.c_double)]

    reads, writes, formats = params_in(SOURCE)
    assert (reads, writes) == (("x", "y"), ("out",))
    assert pack(formats, VALUES) == bytes(Words(2**64 - 1, (1, 2, 3, 4, 5, -6), 0.5))
    assert struct.calcsize("".join(formats.values())) == ctypes.sizeof(Words)


@pytest.mark.parametrize(
    ("values", "error", "field"),
    [
        ({**VALUES, "shift": 1}, TypeError, "shift"),
        ({"key": 0, "scale": 1}, TypeError, "spans"),
        ({**VALUES, "spans": [1, 2, 3]}, ValueError, "spans"),
        ({**VALUES, "key": 0.5}, ValueError, "key"),
    ],
)
def test_a_plan_that_disagrees_names_the_field(values, error, field):
    with pytest.raises(error, match=field):
        pack(params_in(SOURCE).formats, values)


@pytest.mark.parametrize(
    "field", ["int count;", "cg_i64 shape[CG_RANK];", "const float *late;", "float *many[2];"]
)
def test_a_struct_that_could_be_misread_is_refused(field):
    with pytest.raises(ValueError, match="cg_params"):
        params_in(SOURCE.replace("cg_f64 scale;", field))


def test_arrays_are_matched_by_name():
    plan = Plan("kernels/nn/rows.cu", "cg_rows", {}, 1, 1, rows=0, length=0, ahead=0, eps=0)
    with pytest.raises(TypeError, match="weight"):
        plan.launch(x=cg.empty(1))


@pytest.mark.parametrize(
    ("file", "name", "arrays", "packer"),
    [
        ("kernels/random/attempts.cuh", "cg_attempts_plan", 4, attempts._PLAN),
        ("kernels/random/mt19937_run.cu", "cg_run_plan", 2, mt19937._RUN),
        ("kernels/random/mt19937_uniform.cu", "cg_uniform_plan", 3, mt19937._UNIFORM),
    ],
)
def test_a_plan_that_is_packed_at_every_call_has_its_structs_layout(file, name, arrays, packer):
    """These are too hot for a `Plan`, so the compiler checks where each of their fields lies."""
    source = re.sub(r"/\*.*?\*/", "", _core._device_source(file), flags=re.S)
    body = re.search(rf"typedef struct {name} \{{(.*)\}} {name};", source, re.S)[1]
    body = re.sub(r"\w+ \*", "void *", body)
    fields = re.findall(r"(\w+)(?:\[\d+\])?[,;]", re.sub(r"\{.*?\}", "", body, flags=re.S))
    lines = [
        "typedef int cg_i32; typedef unsigned cg_u32;",
        "typedef long long cg_i64; typedef unsigned long long cg_u64;",
        f"struct s {{ {body} }};",
        f'_Static_assert(sizeof(struct s) == {8 * arrays + packer.size}, "size");',
    ]
    packed = "P" * arrays
    for field, code in zip(fields[arrays:], re.findall(r"\d*\D", packer.format), strict=True):
        packed += code
        offset = struct.calcsize(packed) - struct.calcsize(code)
        lines.append(f'_Static_assert(__builtin_offsetof(struct s, {field}) == {offset}, "");')
    command = ["cc", "-std=c11", "-fsyntax-only", "-xc", "-"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_lengths_may_be_macros_and_structs_may_come_from_headers():
    arguments = "kernels/filters/components.cu", "cg_components", {"CG_RANK": 2}, 1, 32
    plan = Plan(*arguments, count=1, neighbours=2, axes=[(3, 4), (5, 6)])
    assert plan._launch[-1] == struct.pack("6q", 1, 2, 3, 4, 5, 6)
    assert plan.ending_in(7, 8, 9, 0)._launch[-1] == struct.pack("6q", 1, 2, 7, 8, 9, 0)
    with pytest.raises(ValueError, match="axes"):
        Plan(*arguments, count=1, neighbours=2, axes=[(3, 4)])
