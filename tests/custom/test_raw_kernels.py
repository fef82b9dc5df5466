"""RawKernel and RawModule. Compiling, and checking arguments, are tested without a GPU too."""

import io
import pickle

import numpy as np
import pytest
from busy import Busy, need_gpu, on_gpu
from helpers import assert_same, counting

import cgpuarray as cg
from cgpuarray._custom import nvrtc
from cgpuarray._runtime import libraries

AXPY = """
extern "C" __global__ void axpy(float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""
MANY = """
#include <cupy/complex.cuh>
struct Pair { int count; double weight; };
__device__ int counter;
__constant__ float table[4];
template <typename T> __global__ void fill(T *out, T value) { out[threadIdx.x] = value; }
extern "C" {
__global__ void nothing() {}
__global__ void look_up(float *out) {
    out[threadIdx.x] = table[threadIdx.x];
    atomicAdd(&counter, 1);
}
__global__ void mixed(double *out, int *absent, Pair pair, bool flag, short small, double real,
                      complex<float> z) {
    *out = !absent + pair.count * pair.weight + flag + small + real + (z * z).imag();
}
__global__ void place(int *out) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    int i = block * blockDim.x * blockDim.y * blockDim.z + thread;
    out[i] = i;
}
__global__ void reverse(int *x, int n) {
    extern __shared__ int held[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) held[i] = x[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = held[n - 1 - i];
}
}
"""
NAMES = ("fill<float>", "fill<long long>")
PAIR = np.dtype([("count", "int32"), ("weight", "float64")], align=True)


@pytest.fixture(scope="module")
def build():
    try:
        libraries.load("nvrtc")
    except RuntimeError as error:
        pytest.skip(f"NVRTC is not installed: {error}")
    return lambda code, *options, names=(): nvrtc.compile_source(code, options, names, 90)


@pytest.fixture(scope="module")
def module():
    need_gpu()
    return cg.RawModule(code=MANY, name_expressions=NAMES)


def test_signatures_are_read_from_the_code(build):
    binary = build(MANY, names=NAMES)
    assert binary.image.startswith(b"\x7fELF")
    assert binary.parameters["nothing"] == []
    assert [p.size for p in binary.parameters["mixed"]] == [8, 8, 16, 1, 2, 8, 8]
    assert binary.parameters[binary.symbols["fill<float>"]] == [(8, "i"), (4, "f")]


def test_a_compile_error_shows_the_users_line(build):
    with pytest.raises(RuntimeError, match=r"(?s)code\(3\).*oops = 1;"):
        build("#include <cupy/complex.cuh>\n__global__ void broken() {\n  oops = 1;\n}")
    with pytest.raises(RuntimeError, match="--no-such-option"):
        build(AXPY, "--no-such-option")
    with pytest.raises(RuntimeError, match="missing"):
        build(AXPY, names=("missing<int>",))


def test_the_disk_cache_notices_options_and_headers(build, tmp_path):
    (tmp_path / "outer.h").write_text('#include "inner.h"')
    code = '#include "outer.h"\nextern "C" __global__ void k(TYPE x, OTHER y) {}'
    for declared, option, compiles, sizes in [
        ("int", "-DOTHER=char", 1, [4, 1]),
        ("int", "-DOTHER=char", 0, [4, 1]),
        ("int", "-DOTHER=short", 1, [4, 2]),
        ("double", "-DOTHER=short", 1, [8, 2]),
    ]:
        (tmp_path / "inner.h").write_text(f"#define TYPE {declared}\n")
        with counting() as moved:
            binary = build(code, f"-I{tmp_path}", option)
        assert (moved["compiles"], [p.size for p in binary.parameters["k"]]) == (compiles, sizes)


def test_cudas_headers_are_found(build):
    if not nvrtc._cuda_include_folders():
        pytest.skip("needs CUDA's headers")
    code = '#include <cuda_fp16.h>\nextern "C" __global__ void k(half *x, half y) { *x = y; }'
    assert [p.size for p in build(code).parameters["k"]] == [8, 2]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (lambda a, x, y, n: (a, x, y), TypeError, "takes 4 arguments, but 3"),
        (lambda a, x, y, n: (a, x, y, n, n), TypeError, "takes 4 arguments, but 5"),
        (lambda a, x, y, n: (2.0, x, y, n), TypeError, "parameter 0 .* 4 bytes.* of 8"),
        (lambda a, x, y, n: (2, x, y, n), TypeError, "parameter 0 of axpy is a float"),
        (lambda a, x, y, n: (a, x, y, np.int64(4)), TypeError, "parameter 3"),
        (lambda a, x, y, n: (a, x, y, np.float32(4)), TypeError, "parameter 3"),
        (lambda a, x, y, n: (a, x, y, y), TypeError, "parameter 3 .* an address"),
        (lambda a, x, y, n: (a, x, y, 2**32), OverflowError, "4 bytes"),
        (lambda a, x, y, n: (a, np.ones(4), y, n), TypeError, "asarray"),
        (lambda a, x, y, n: (a, [1.0], y, n), TypeError, "list"),
        (lambda a, x, y, n: x, TypeError, "tuple"),
    ],
)
def test_wrong_arguments_raise_before_the_launch(build, change, error, words):
    args = change(np.float32(2), cg.empty(4, "float32"), cg.empty(4, "float32"), 4)
    with counting() as moved, pytest.raises(error, match=words):
        if on_gpu():
            cg.RawKernel(AXPY, "axpy")((1,), (4,), args)
        else:
            cg._core._pack_arguments("axpy", build(AXPY).parameters["axpy"], args)
    assert moved["launches"] == 0


def test_arguments_are_packed_as_their_parameters_lie(build):
    x, pair = cg.empty(4), np.array((3, 0.5), PAIR)
    args = [x[1:].data, None, pair, True, -20, 0.25, np.complex64(2 + 3j)]
    parameters = build(MANY, names=NAMES).parameters["mixed"]
    first, *rest = cg._core._pack_arguments("mixed", parameters, args)
    assert first.data.ptr == x.data.ptr + 8
    assert np.frombuffer(rest.pop(1), PAIR) == pair
    want = [np.int64(0), np.True_, np.int16(-20), np.float64(0.25), args[-1]]
    assert rest == [each.tobytes() for each in want]
    for number in (2**64 - 1, -(2**63)):
        packed = cg._core._pack_arguments("k", [(8, "i")], [number])
        assert packed == (number.to_bytes(8, "little", signed=number < 0),)
    for size, number in [(8, 2**64), (8, -(2**63) - 1), (1, 256), (1, -129), (4, 2**63)]:
        with pytest.raises(OverflowError):
            cg._core._pack_arguments("k", [(size, "i")], [number])


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: cg.RawModule(), TypeError),
        (lambda: cg.RawModule(code="", path="a.ptx"), TypeError),
        (lambda: cg.RawModule(path="a.ptx", name_expressions=["f"]), ValueError),
        (lambda: cg.RawKernel(b"", "f"), TypeError),
        (lambda: cg.RawKernel("", "f", options="-O3"), TypeError),
        (lambda: cg.RawKernel("", "f", backend="nvcc"), NotImplementedError),
    ],
)
def test_bad_definitions_are_refused(make, error):
    with pytest.raises(error):
        make()


def test_the_cpu_device_says_what_is_needed():
    with cg.cuda.Device("cpu"), pytest.raises(RuntimeError, match="need a GPU"):
        cg.RawKernel(AXPY, "axpy")((1,), (1,), ())


def test_arguments_are_evaluated_first_and_taken_to_be_written():
    need_gpu()
    axpy = cg.RawKernel(AXPY, "axpy")
    host = np.arange(1000, dtype="float32")
    x, y = cg.arange(1000, dtype="float32") + 1, cg.ones(1000, "float32")
    before = y * 3
    axpy((4,), (256,), (np.float32(2), x, y, 1000))
    pickle.loads(pickle.dumps(axpy))(1, 32, [np.float32(1), x.data, y[990:], np.int32(10)])
    want = 2 * host + 3
    want[990:] += host[:10] + 1
    assert_same((y, before), (want, np.full(1000, 3, "float32")))
    assert cg._core._is_pending(y + 1) == cg._core._fusion_enabled()

    total = x[:2].sum()
    axpy((1,), (1,), (np.float32(1), x, total, 1))
    axpy((0,), (1,), (np.float32(1), None, None, 1))
    assert float(total) == 3


def test_a_launch_is_ordered_with_other_streams():
    need_gpu()
    axpy, busy, stream = cg.RawKernel(AXPY, "axpy"), Busy(), cg.cuda.Stream(non_blocking=True)
    x, y = cg.zeros(32, "float32"), cg.zeros(32, "float32")
    for _ in range(3):
        with stream:
            busy()
            x += 1
        axpy((1,), (32,), (np.float32(1), x, y, 32))
        axpy((1,), (32,), (np.float32(1), x, y, 32), stream=stream)
    assert_same(y, np.full(32, 12, "float32"))


def test_every_kind_of_argument_arrives(module):
    out, pair = cg.empty(1), np.array((3, 0.5), PAIR)
    module.get_function("mixed")(1, 1, (out, None, pair, True, -20, 0.25, np.complex64(2 + 3j)))
    assert out.item() == 1 + 1.5 + 1 - 20 + 0.25 + 12
    module.get_function("nothing")((1,), (1,), ())


def test_templates_are_found_by_their_expressions(module):
    x, y = cg.empty(2, "float32"), cg.empty(2, "int64")
    module.get_function("fill<float>")(1, 2, (x, np.float32(1.5)))
    module.get_function("fill<long long>")(1, 2, (y, -(2**40)))
    assert (x.tolist(), y.tolist()) == ([1.5] * 2, [-(2**40)] * 2)
    with pytest.raises(ValueError, match="name_expressions"):
        module.get_function("fill<int>")


def test_grids_and_blocks_have_three_dimensions(module):
    place, out = module.get_function("place"), cg.empty(24 * 30, "int32")
    place((2, 3, 4), (5, 3, 2), (out,))
    assert_same(out, np.arange(24 * 30, dtype="int32"))
    for grid, block in [((1,) * 4, 1), ((1, 2**16), 1), (-1, 1), (1, 2048), (1, (64, 64)), (1, 0)]:
        with pytest.raises(ValueError, match="grid|block"):
            place(grid, block, (out,))


def test_dynamic_shared_memory_and_attributes(module):
    reverse, count = module.get_function("reverse"), 15000
    x = cg.arange(count, dtype="int32")
    with pytest.raises(ValueError, match="max_dynamic_shared_size_bytes"):
        reverse((1,), (256,), (x, count), shared_mem=2**20)
    reverse.max_dynamic_shared_size_bytes = 4 * count
    reverse((1,), (256,), (x, count), shared_mem=4 * count)
    assert_same(x, np.arange(count, dtype="int32")[::-1])
    attributes = reverse.attributes
    assert attributes["max_dynamic_shared_size_bytes"] == 4 * count
    assert (attributes["max_threads_per_block"], attributes["local_size_bytes"]) == (1024, 0)
    with pytest.raises(AttributeError):
        reverse.num_regs = 1


def test_variables_of_a_module_are_arrays(module):
    table = cg.ndarray(4, "float32", module.get_global("table"))
    counter = cg.ndarray((), "int32", module.get_global("counter"))
    table[:], counter[...] = [5, 6, 7, 8], 0
    out = cg.empty(4, "float32")
    module.get_function("look_up")(1, 4, (out,))
    assert (out.tolist(), int(counter)) == ([5, 6, 7, 8], 4)
    with pytest.raises(ValueError, match="no variable named 'absent'"):
        module.get_global("absent")


@pytest.mark.parametrize("kind", ["sm", "compute"])
def test_compiled_files_load_and_are_checked(build, tmp_path, kind):
    need_gpu()
    target = f"-arch={kind}_{cg.cuda.Device().compute_capability}"
    (tmp_path / "axpy").write_bytes(build(AXPY, target).image)
    axpy = cg.RawModule(path=tmp_path / "axpy").get_function("axpy")
    x = cg.ones(4, "float32")
    axpy(1, 4, (np.float32(2), x, x, 4))
    assert x.tolist() == [3] * 4
    with pytest.raises(TypeError, match="takes 4 arguments"):
        axpy(1, 4, (x,))


def test_a_cooperative_launch_synchronizes_the_grid():
    need_gpu()
    if not nvrtc._cuda_include_folders():
        pytest.skip("needs CUDA's headers")
    code = """
        #include <cooperative_groups.h>
        extern "C" __global__ void rotate(int *x) {
            int unused, next = x[(blockIdx.x + 1) % gridDim.x];
            cooperative_groups::this_grid().sync();
            x[blockIdx.x] = next;
        }
    """
    rotate, log = cg.RawKernel(code, "rotate", enable_cooperative_groups=True), io.StringIO()
    rotate.compile(log)
    assert "unused" in log.getvalue()
    x = cg.arange(8, dtype="int32")
    rotate((8,), (1,), (x,))
    assert_same(x, np.roll(np.arange(8, dtype="int32"), -1))
