"""A plan that is made in Python is checked against the struct in its kernel's source."""

import ctypes
import struct

import pytest

import cgpuarray as cg
from cgpuarray._runtime.planned_kernel import Plan, pack, params_in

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
