"""The operations of neural networks beside PyTorch, whose results they are checked against.

Both libraries run with TF32 and autotuning off.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .case import Shape
from .libraries import Library
from .operations import seconds_per_call

NATIVE = "Our kernel"
TOLERANCES = {"float32": 2e-4, "float16": 4e-3, "bfloat16": 2e-2}  # Of the norm of the result.


class Layer(NamedTuple):
    """A convolution with a square kernel, padded by half of it."""

    x: Shape
    filters: int
    kernel: int
    stride: int = 1
    groups: int = 1


LAYERS = [
    # From ResNet-50.
    Layer((32, 3, 224, 224), 64, 7, 2),
    Layer((32, 64, 56, 56), 64, 3),
    Layer((32, 64, 56, 56), 256, 1),
    Layer((32, 128, 56, 56), 128, 3, 2),
    Layer((32, 512, 28, 28), 128, 1),
    Layer((32, 512, 28, 28), 1024, 1, 2),
    Layer((32, 256, 14, 14), 256, 3),
    Layer((32, 512, 7, 7), 512, 3),
    Layer((32, 2048, 7, 7), 512, 1),
    # One and three dimensions, depthwise, and the cost of a call.
    Layer((32, 128, 4096), 128, 5),
    Layer((4, 32, 32, 32, 32), 64, 3),
    Layer((32, 144, 56, 56), 144, 3, groups=144),
    Layer((1, 4, 8, 8), 4, 3),
]


class Job(NamedTuple):
    """One row. Each function takes its library and the operands."""

    name: str
    dtype: str
    shapes: Sequence[Shape]
    ours: Callable[..., Any]
    torch: Callable[..., Any]
    channels_last: bool = False
    native: bool = False  # Whether to time our own kernel too.
    passes: float = 0  # How many arrays of the first one's size must be read or written.
    saved: Callable[..., Any] | None = None  # What PyTorch's forward pass keeps for `torch`.


def _convolutions(layer: Layer, dtype: str) -> list[Job]:
    rank, pad = len(layer.x) - 2, layer.kernel // 2
    w = (layer.filters, layer.x[1] // layer.groups, *[layer.kernel] * rank)
    y = (layer.x[0], layer.filters, *((n - 1) // layer.stride + 1 for n in layer.x[2:]))
    options = {"stride": layer.stride, "padding": pad, "groups": layer.groups}
    spelled = [layer.stride] * rank, [pad] * rank, [1] * rank, False, [0] * rank, layer.groups

    def backward(which: int) -> Callable[..., Any]:
        mask = [i == which for i in range(3)]
        return lambda torch, x, w, y: torch.ops.aten.convolution_backward.default(
            y, x, w, None, *spelled, mask
        )[which]

    functions = {
        "conv": (
            lambda cg, x, w, y, **more: cg.nn.conv(x, w, **options, **more),
            lambda torch, x, w, y: torch.convolution(x, w, None, *spelled),
        ),
        "conv_grad_input": (
            lambda cg, x, w, y, **more: cg.nn.conv_grad_input(y, w, x.shape, **options, **more),
            backward(0),
        ),
        "conv_grad_weight": (
            lambda cg, x, w, y, **more: cg.nn.conv_grad_weight(y, x, w.shape, **options, **more),
            backward(1),
        ),
    }
    halves = dtype != "float32"
    return [
        Job(name, dtype, (layer.x, w, y), *pair, halves and rank > 1, not halves)
        for name, pair in functions.items()
    ]


def _rows(length: int, dtype: str) -> list[Job]:
    x = (2**26 // length, length)

    def layer_norm_grad(torch: Any, x: Any, w: Any, grad: Any, mean: Any, scale: Any) -> Any:
        backward = torch.ops.aten.native_layer_norm_backward.default
        return backward(grad, x, w.shape, mean, scale, w, w, [True] * 3)

    jobs = [
        Job(
            "softmax",
            dtype,
            [x],
            lambda cg, x: cg.nn.softmax(x),
            lambda _, x: x.softmax(-1),
            passes=2,
        ),
        Job(
            "layer_norm",
            dtype,
            [x, (length,)],
            lambda cg, x, w: cg.nn.layer_norm(x, w, w),
            lambda torch, x, w: torch.layer_norm(x, w.shape, w, w),
            passes=2,
        ),
        Job(
            "softmax_grad",
            dtype,
            [x, x],
            lambda cg, grad, y: cg.nn.softmax_grad(grad, y),
            lambda torch, grad, y: torch._softmax_backward_data(grad, y, -1, y.dtype),
            passes=3,
        ),
        Job(
            "layer_norm_grad",
            dtype,
            [x, (length,), x],
            lambda cg, x, w, grad: cg.nn.layer_norm_grad(grad, x, w),
            layer_norm_grad,
            passes=3,
            saved=lambda torch, x, w, _: torch.native_layer_norm(x, w.shape, w, w, 1e-5)[1:],
        ),
    ]
    return jobs if length == 4096 else jobs[:2]


def _layers(dtype: str, channels_last: bool) -> list[Job]:
    x, pooled, steps = (64, 64, 112, 112), (64, 64, 56, 56), {"stride": 2, "padding": 1}
    vector, spelled = x[1:2], ([3, 3], [2, 2], [1, 1])

    def job(name: str, shapes: list[Shape], passes: float, *calls: Any, saved: Any = None) -> Job:
        label = f"{name}, channels-last" if channels_last else name
        return Job(label, dtype, shapes, *calls, channels_last, passes=passes, saved=saved)

    return [
        job(
            "max_pool",
            [x],
            1.25,
            lambda cg, x: cg.nn.max_pool(x, 3, **steps),
            lambda torch, x: torch.max_pool2d(x, *spelled),
        ),
        job(
            "max_pool_grad",
            [x, pooled],
            2.25,
            lambda cg, x, grad: cg.nn.max_pool_grad(grad, x, 3, **steps),
            lambda torch, x, grad, where: torch.ops.aten.max_pool2d_with_indices_backward.default(
                grad, x, *spelled, [1, 1], False, where
            ),
            saved=lambda torch, x, _: torch.ops.aten.max_pool2d_with_indices(x, *spelled)[1:],
        ),
        # No padding: with it, PyTorch 2.11's channels-last gradient is wrong on a GPU.
        job(
            "avg_pool",
            [x],
            1.25,
            lambda cg, x: cg.nn.avg_pool(x, 2),
            lambda torch, x: torch.nn.functional.avg_pool2d(x, 2),
        ),
        job(
            "avg_pool_grad",
            [x, pooled],
            1.25,
            lambda cg, x, grad: cg.nn.avg_pool_grad(grad, x.shape, 2),
            lambda torch, x, grad: torch.ops.aten.avg_pool2d_backward.default(
                grad, x, [2, 2], [2, 2], [0, 0], False, True, None
            ),
        ),
        job(
            "batch_norm_training",
            [x, vector],
            3,
            lambda cg, x, w: cg.nn.batch_norm_training(x, None, None, w, w)[0],
            lambda torch, x, _, w: torch.nn.functional.batch_norm(x, None, None, w, w, True),
            saved=lambda _, x, w: [w.float()],
        ),
        job(
            "batch_norm_training_grad",
            [x, vector, x],
            5,
            lambda cg, x, w, grad: cg.nn.batch_norm_training_grad(grad, x, w, w, w),
            lambda torch, x, _, grad, w: torch.ops.aten.native_batch_norm_backward.default(
                grad, x, w, None, None, w, w, True, 1e-5, [True] * 3
            ),
            saved=lambda _, x, w, grad: [w.float()],
        ),
    ]


SUITES = {
    "layers": (
        "Max pooling (3 x 3, stride 2), average pooling (2 x 2) and batch norm",
        [
            job
            for d in ("float32", "bfloat16")
            for last in (False, True)
            for job in _layers(d, last)
        ],
    ),
    "convolutions": (
        "Convolutions (float16 is channels-last)",
        [
            job
            for d in ("float32", "float16")
            for layer in LAYERS
            for job in _convolutions(layer, d)
        ],
    ),
    "rows": (
        "Softmax and layer norm",
        [
            job
            for dtype in ("float32", "bfloat16")
            for length in (128, 1000, 4096, 16_384, 32_768)
            for job in _rows(length, dtype)
        ],
    ),
}


def _operand(cg: Any, shape: Shape, job: Job, seed: int) -> Any:
    last = job.channels_last and len(shape) > 2
    order = [0, *range(2, len(shape)), 1] if last else list(range(len(shape)))
    values = cg.random.default_rng(seed).random([shape[d] for d in order], "float32")
    values = (2 * values - 1).astype(job.dtype)
    cg.evaluate(values)
    return values.transpose([order.index(d) for d in range(len(shape))])


def _listed(result: Any) -> Sequence[Any]:
    return result if isinstance(result, tuple | list) else [result]


def _measure(
    library: Library, call: Callable[[], Any], want: Sequence[Any], dtype: str
) -> dict[str, Any]:
    """`want` holds PyTorch's results as our arrays, or nothing if they cannot be had."""
    cg, got = library.xp, _listed(call())
    for mine, theirs in zip(got, want, strict=False):
        mine, theirs = mine.astype("float32"), theirs.astype("float32")
        error = float(cg.linalg.norm(mine - theirs) / cg.linalg.norm(theirs))
        if not error <= TOLERANCES[dtype]:
            return {"fault": f"off by {error:.1e}"}

    def calls(count: int) -> None:
        for _ in range(count):
            cg.evaluate(*_listed(call()))

    return {"seconds": seconds_per_call(library, calls)}


def _time_torch(peer: Library, job: Job, operands: list[Any]) -> tuple[dict[str, Any], Any]:
    torch = peer.xp
    torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.benchmark = False
    tensors = [torch.from_dlpack(x.copy("K")) for x in operands]
    if job.saved:
        tensors += job.saved(torch, *tensors)

    def calls(count: int) -> None:
        for _ in range(count):
            job.torch(torch, *tensors)

    result = job.torch(torch, *tensors)
    return {"seconds": seconds_per_call(peer, calls)}, result


def run(
    jobs: Sequence[Job], scale: float, libraries: Sequence[Library], timed: bool = True
) -> Iterator[dict[str, Any]]:
    """Yield a row for each job. `libraries` are ours, and PyTorch if it is there.

    Unless `timed`, only run each job once, which compiles its kernels.
    """
    ours, cg = libraries[0], libraries[0].xp
    for job in jobs:
        batch = job.shapes[0][0]
        shapes = [
            (max(1, int(batch * scale)), *shape[1:])
            if i != 1 or (job.passes and len(shape) > 1)
            else shape
            for i, shape in enumerate(job.shapes)
        ]
        operands = [_operand(cg, shape, job, seed) for seed, shape in enumerate(shapes)]
        call = functools.partial(job.ours, cg, *operands)
        native = functools.partial(call, backend="native")
        if not timed:
            for each in (call, native) if job.native else (call,):
                cg.evaluate(*_listed(each()))
            continue
        results, want = {}, []
        for peer in libraries[1:]:
            results[peer.name], theirs = _time_torch(peer, job, operands)
            want = [cg.from_dlpack(x) for x in _listed(theirs)]
        results[ours.name] = _measure(ours, call, want, job.dtype)
        if job.native:
            results[NATIVE] = _measure(ours, native, want, job.dtype)
        moved = job.passes * math.prod(shapes[0]) * operands[0].itemsize
        row = {"name": job.name, "dtype": job.dtype, "shapes": shapes[:2], "bytes": moved}
        yield row | {"results": results}
