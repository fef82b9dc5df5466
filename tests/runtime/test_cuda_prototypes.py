"""The declarations in csrc/cuda/ agree with NVIDIA's headers."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

CSRC = Path(__file__).parents[2] / "csrc"
TABLES = CSRC / "cuda" / "api.h"
HEADERS = (
    "cuda.h",
    "cudaTypedefs.h",
    "nvrtc.h",
    "cublas_v2.h",
    "cusolverDn.h",
    "cufftXt.h",
    "cudnn.h",
)

CHECKS = """
#define SAME(a, b, name) _Static_assert(__builtin_types_compatible_p(a, b), #name " differs");
#define HANDLE(name, tag) SAME(name, struct tag *, name)
#define INTEGER(name, type) _Static_assert(sizeof(name) == sizeof(type), #name " differs");
#define STRUCT(tag, bytes) _Static_assert(sizeof(struct tag) == bytes, #tag " differs");
#define CONSTANT(name, value) _Static_assert(name == value, #name " differs");
#define FUNCTION(result, name, ...) SAME(__typeof__(name), result(__VA_ARGS__), name)

/* cuda.h maps this name to a later version than the one that we ask the driver for. */
#undef cuEventElapsedTime
#define cuEventElapsedTime (*(PFN_cuEventElapsedTime_v2000)0)

CG_CUDA_HANDLES(HANDLE)
CG_CUDA_INTEGERS(INTEGER)
CG_CUDA_CONSTANTS(CONSTANT)
CG_CUDA_STRUCTS(STRUCT)
CG_DRIVER_ENTRIES(FUNCTION)
CG_DRIVER_FUNCTIONS(FUNCTION)
#if CUDA_VERSION >= 13000
CG_DRIVER_LATER_FUNCTIONS(FUNCTION)
#endif
CG_NVRTC_FUNCTIONS(FUNCTION)
CG_CUBLAS_FUNCTIONS(FUNCTION)

#include "cuda/numerics_api.h"
CG_NUMERICS_HANDLES(HANDLE)
CG_NUMERICS_INTEGERS(INTEGER)
CG_NUMERICS_CONSTANTS(CONSTANT)
CG_BATCHED_FUNCTIONS(FUNCTION)
CG_SOLVER_FUNCTIONS(FUNCTION)
CG_LATE_SOLVER_FUNCTIONS(FUNCTION)
CG_CUFFT_FUNCTIONS(FUNCTION)

#include "cuda/dnn_api.h"
CG_DNN_HANDLES(HANDLE)
CG_DNN_INTEGERS(INTEGER)
CG_DNN_CONSTANTS(CONSTANT)
CG_DNN_FUNCTIONS(FUNCTION)
"""


@pytest.fixture(scope="module")
def check():
    """Compile the given text of the tables against the toolkit's headers."""
    homes = filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda", "/usr"])
    folders = [Path(home, "include") for home in homes]
    include = next((f for f in folders if all((f / h).exists() for h in HEADERS)), None)
    if include is None:
        pytest.skip("needs the CUDA toolkit's headers")

    def run(tables):
        includes = "".join(f"#include <{header}>\n" for header in HEADERS)
        compiler = shlex.split(os.environ.get("CC", "cc"))
        options = ["-std=c11", "-fsyntax-only", "-DCG_CUDA_TABLES_ONLY", f"-I{include}"]
        return subprocess.run(
            [*compiler, *options, f"-I{CSRC}", "-xc", "-"],
            input=includes + tables + CHECKS,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def test_tables_match_the_headers(check):
    result = check(TABLES.read_text())
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("right", "wrong", "name"),
    [
        ("CUDA_ERROR_NOT_READY, 600", "CUDA_ERROR_NOT_READY, 601", "CUDA_ERROR_NOT_READY"),
        ("cuMemAlloc, CUdeviceptr *, size_t", "cuMemAlloc, CUdeviceptr *, unsigned", "cuMemAlloc"),
        ("CUdeviceptr, unsigned long long", "CUdeviceptr, unsigned", "CUdeviceptr"),
    ],
)
def test_a_wrong_row_is_caught(check, right, wrong, name):
    result = check(TABLES.read_text().replace(right, wrong))
    assert result.returncode != 0
    assert any(name in line and "differs" in line for line in result.stderr.splitlines())
