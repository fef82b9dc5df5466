"""What `cgpuarray.cudnn` offers."""

import contextlib
from collections.abc import Callable
from typing import Any

from .. import _core, nn
from .._base.arguments import DTypeLike, Integers
from .._core import ndarray
from .._runtime import evaluation
from ..nn import get_max_workspace_size, set_max_workspace_size
from ..nn._support import check_grad, parameter
from ..random import Generator, Philox4x32

CUDNN_TENSOR_NCHW, CUDNN_TENSOR_NHWC = range(2)
CUDNN_SOFTMAX_FAST, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_LOG = range(3)

CUDNN_POOLING_MAX = 0
CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING = 1
CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING = 2
CUDNN_POOLING_MAX_DETERMINISTIC = 3

CUDNN_ACTIVATION_SIGMOID = 0
CUDNN_ACTIVATION_RELU = 1
CUDNN_ACTIVATION_TANH = 2
CUDNN_ACTIVATION_CLIPPED_RELU = 3
CUDNN_ACTIVATION_ELU = 4
CUDNN_ACTIVATION_IDENTITY = 5

__all__ = [
    "CUDNN_ACTIVATION_CLIPPED_RELU",
    "CUDNN_ACTIVATION_ELU",
    "CUDNN_ACTIVATION_IDENTITY",
    "CUDNN_ACTIVATION_RELU",
    "CUDNN_ACTIVATION_SIGMOID",
    "CUDNN_ACTIVATION_TANH",
    "CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING",
    "CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING",
    "CUDNN_POOLING_MAX",
    "CUDNN_POOLING_MAX_DETERMINISTIC",
    "CUDNN_SOFTMAX_ACCURATE",
    "CUDNN_SOFTMAX_FAST",
    "CUDNN_SOFTMAX_LOG",
    "CUDNN_TENSOR_NCHW",
    "CUDNN_TENSOR_NHWC",
    "DropoutStates",
    "activation_backward",
    "activation_forward",
    "convolution_backward_data",
    "convolution_backward_filter",
    "convolution_forward",
    "get_handle",
    "get_max_workspace_size",
    "is_tensor_core_available",
    "pooling_backward",
    "pooling_forward",
    "set_max_workspace_size",
    "softmax_backward",
    "softmax_forward",
]

# What does the job of the names that are not here. docs/neural-networks.md has the same table.
_REPLACEMENTS = {
    "the array itself": """Descriptor create_tensor_descriptor create_tensor_nd_descriptor
        create_uninitialized_tensor_descriptor create_filter_descriptor get_data_type""",
    "cg.nn.conv": """create_convolution_descriptor create_fused_ops_plan make_fused_ops_plan
        create_fused_ops_const_param_pack create_fused_ops_variant_param_pack fused_ops_execute""",
    "cg.nn.max_pool or cg.nn.avg_pool": "create_pooling_descriptor",
    "cg.cudnn.activation_forward": "create_activation_descriptor",
    "cg.nn.dropout": "create_dropout_descriptor set_dropout_descriptor create_dropout_states",
    "cg.nn.batch_norm": "batch_normalization_forward_inference",
    "cg.nn.batch_norm_training": """batch_normalization_forward_training
        batch_normalization_forward_training_ex""",
    "cg.nn.batch_norm_training_grad": "batch_normalization_backward",
    "cg.nn.RNN, cg.nn.LSTM or cg.nn.GRU": """create_rnn_descriptor create_rnn_data_descriptor
        get_rnn_lin_layer_matrix_params get_rnn_lin_layer_bias_params rnn_forward_inference
        rnn_forward_training rnn_backward_data rnn_backward_weights rnn_forward_inference_ex
        rnn_forward_training_ex rnn_backward_data_ex rnn_backward_weights_ex""",
    "cg.nn.affine_grid and cg.nn.grid_sample": "create_spatial_transformer_descriptor",
    "cg.add": "add_tensor",
    "cg.add, cg.multiply, cg.minimum, cg.maximum or cg.sqrt": "create_op_tensor_descriptor",
    "cg.sum, cg.prod, cg.mean, cg.min, cg.max or cg.linalg.norm": "create_reduce_tensor_descriptor",
}


def _missing(name: str) -> Any:
    advice = (f"; use {new} instead" for new, old in _REPLACEMENTS.items() if name in old.split())
    raise AttributeError(f"module 'cgpuarray.cudnn' has no attribute {name!r}{next(advice, '')}")


def _constant(argument: str, value: int, prefix: str) -> int:
    known = {name: globals()[name] for name in __all__ if name.startswith(prefix)}
    if value not in known.values():
        choices = ", ".join(f"{name} ({number})" for name, number in known.items())
        raise ValueError(f"{argument} must be one of {choices}, not {value!r}")
    return value


def get_handle() -> object:
    """Return a token for the `handle` arguments, which need none. It is not a cuDNN handle."""
    return _core.Device()


def is_tensor_core_available(dtype: DTypeLike) -> bool:
    """Tell whether the current device has tensor cores for `dtype`, a type of half."""
    least = {"e": 70, "E": 80}.get(_core._dtype(dtype).char)
    return least is not None and int(_core.Device().compute_capability) >= least


def _channels_first(layout: int, *arrays: ndarray) -> list[ndarray]:
    """Views with the channels on axis 1, of arrays whose shapes are in the order `layout`."""
    for array in arrays:
        if not isinstance(array, ndarray):
            raise TypeError(f"expected a cgpuarray array, not {type(array).__name__}")
    if _constant("a layout", layout, "CUDNN_TENSOR_") == CUDNN_TENSOR_NCHW:
        return list(arrays)
    return [a.transpose(0, -1, *range(1, a.ndim - 1)) for a in arrays]


def _options(
    pad: Any, stride: Any, dilation: Any, groups: int, auto_tune: bool, tensor_core: str
) -> Any:
    steps = {"padding": pad, "stride": stride, "dilation": 1 if dilation is None else dilation}
    return {**steps, "groups": groups, "autotune": auto_tune, "tensor_core": tensor_core}


def _repeatable(asked: bool) -> contextlib.AbstractContextManager[None]:
    return evaluation.deterministic() if asked else contextlib.nullcontext()


def convolution_forward(
    x: ndarray,
    W: ndarray,
    b: ndarray | None,
    y: ndarray,
    pad: Integers,
    stride: Integers,
    dilation: Integers | None,
    groups: int,
    *,
    auto_tune: bool,
    tensor_core: str,
    d_layout: int = CUDNN_TENSOR_NCHW,
    w_layout: int = CUDNN_TENSOR_NCHW,
) -> None:
    """Write ``nn.conv(x, W, b)`` to `y`. With ``CUDNN_TENSOR_NHWC``, shapes end in the channels."""
    (x, y), (W,) = _channels_first(d_layout, x, y), _channels_first(w_layout, W)
    nn.conv(x, W, b, out=y, **_options(pad, stride, dilation, groups, auto_tune, tensor_core))


def convolution_backward_filter(
    x: ndarray,
    gy: ndarray,
    gW: ndarray,
    pad: Integers,
    stride: Integers,
    dilation: Integers | None,
    groups: int,
    *,
    deterministic: bool,
    auto_tune: bool,
    tensor_core: str,
    d_layout: int = CUDNN_TENSOR_NCHW,
    w_layout: int = CUDNN_TENSOR_NCHW,
) -> None:
    """Write ``nn.conv_grad_weight(gy, x, gW.shape)`` to `gW`, which may be float32 for halves."""
    (x, gy), (gW,) = _channels_first(d_layout, x, gy), _channels_first(w_layout, gW)
    options = _options(pad, stride, dilation, groups, auto_tune, tensor_core)
    with _repeatable(deterministic):
        nn.conv_grad_weight(gy, x, gW.shape, dtype=gW.dtype, out=gW, **options)


def convolution_backward_data(
    W: ndarray,
    x: ndarray,
    b: ndarray | None,
    y: ndarray,
    pad: Integers,
    stride: Integers,
    dilation: Integers | None,
    groups: int,
    *,
    deterministic: bool,
    auto_tune: bool,
    tensor_core: str,
    d_layout: int = CUDNN_TENSOR_NCHW,
    w_layout: int = CUDNN_TENSOR_NCHW,
) -> None:
    """Write ``nn.conv_grad_input(x, W, y.shape)``, plus the bias `b` if there is one, to `y`."""
    (x, y), (W,) = _channels_first(d_layout, x, y), _channels_first(w_layout, W)
    options = _options(pad, stride, dilation, groups, auto_tune, tensor_core)
    bias = parameter("b", b, y.shape[1:2], x)
    with _repeatable(deterministic):
        nn.conv_grad_input(x, W, y.shape, out=y, **options)
    if bias is not None:
        y += bias.reshape(-1, *[1] * (y.ndim - 2))


def _takes_maximum(mode: int) -> bool:
    _constant("mode", mode, "CUDNN_POOLING_")
    return mode in (CUDNN_POOLING_MAX, CUDNN_POOLING_MAX_DETERMINISTIC)


def pooling_forward(
    x: ndarray,
    y: ndarray,
    ksize: Integers,
    stride: Integers,
    pad: Integers,
    mode: int,
) -> None:
    """Write `nn.max_pool` or `nn.avg_pool` of `x` to `y`, as the ``CUDNN_POOLING_`` mode says."""
    x, y = _channels_first(CUDNN_TENSOR_NCHW, x, y)
    if _takes_maximum(mode):
        nn.max_pool(x, ksize, stride=stride, padding=pad, out=y)
    else:
        counts = mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
        nn.avg_pool(x, ksize, stride=stride, padding=pad, count_include_pad=counts, out=y)


def pooling_backward(
    x: ndarray,
    y: ndarray,
    gy: ndarray,
    ksize: Integers,
    stride: Integers,
    pad: Integers,
    mode: int,
) -> ndarray:
    """Return the gradient for `x`, given the one for the `y` of `pooling_forward`."""
    check_grad(gy, y.shape)
    if _takes_maximum(mode):
        return nn.max_pool_grad(gy, x, ksize, stride=stride, padding=pad)
    counts = mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
    return nn.avg_pool_grad(
        gy, x.shape, ksize, stride=stride, padding=pad, count_include_pad=counts
    )


def _activation(mode: int, suffix: str, coef: float, *arrays: ndarray) -> ndarray:
    if _constant("mode", mode, "CUDNN_ACTIVATION_") == CUDNN_ACTIVATION_IDENTITY:
        return _core.asarray(arrays[0]).copy("K")
    name = ("sigmoid", "relu", "tanh", "clipped_relu", "elu")[mode]
    function: Callable[..., ndarray] = getattr(nn, name + suffix)
    return function(*arrays, coef) if mode >= CUDNN_ACTIVATION_CLIPPED_RELU else function(*arrays)


def activation_forward(x: ndarray, mode: int, coef: float = 0.0) -> ndarray:
    """Apply a ``CUDNN_ACTIVATION_`` mode. `coef` is clipped relu's ceiling, or elu's alpha."""
    return _activation(mode, "", coef, x)


def activation_backward(
    x: ndarray, y: ndarray, gy: ndarray, mode: int, coef: float = 0.0
) -> ndarray:
    """Return the gradient for `x`, given the one for ``y = activation_forward(x, mode, coef)``."""
    check_grad(gy, y.shape)
    return _activation(mode, "_grad", coef, gy, x)


def _is_log(algorithm: int) -> bool:
    return _constant("algorithm", algorithm, "CUDNN_SOFTMAX_") == CUDNN_SOFTMAX_LOG


def softmax_forward(x: ndarray, axis: int, algorithm: int) -> ndarray:
    """Return `nn.softmax`, or `nn.log_softmax` for ``CUDNN_SOFTMAX_LOG``."""
    return (nn.log_softmax if _is_log(algorithm) else nn.softmax)(x, axis)


def softmax_backward(y: ndarray, gy: ndarray, axis: int, algorithm: int) -> ndarray:
    """Return the gradient for `x`, given the one for the `y` of `softmax_forward`."""
    return (nn.log_softmax_grad if _is_log(algorithm) else nn.softmax_grad)(gy, y, axis)


class DropoutStates:
    """A seeded stream of dropout masks. `handle` may be None, here and in the methods."""

    def __init__(self, handle: object, seed: int) -> None:
        self._generator = Generator(Philox4x32(seed))

    def forward(self, handle: object, x: ndarray, ratio: float) -> tuple[ndarray, ndarray]:
        """Drop a share `ratio` of `x`. Return what `backward` needs, and then the result."""
        y, reserve = nn.dropout(x, ratio, seed=self._generator)
        return reserve, y

    def backward(self, handle: object, dy: ndarray, ratio: float, reserve: ndarray) -> ndarray:
        """Return the gradient for `x`, given the one for the result of `forward`."""
        return nn.dropout_grad(dy, reserve, ratio)
