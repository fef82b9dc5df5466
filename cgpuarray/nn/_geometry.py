"""The shapes of a convolution, checked."""

import operator
from typing import NamedTuple

from .._base.arguments import Integers
from ._support import per_axis

Shape = tuple[int, ...]


class Geometry(NamedTuple):
    """``y = conv(x, w)``. A transposed convolution is described by the one whose gradient it is."""

    x: Shape
    w: Shape
    y: Shape
    stride: Shape
    dilation: Shape
    before: Shape  # The padding on each side. `after` is negative where no window reaches x's end.
    after: Shape
    groups: int


def _options(
    x: Shape, w: Shape, stride: Integers, dilation: Integers, groups: int
) -> tuple[Shape, Shape, Shape]:
    """Check all but the channels and padding; return stride, dilation and the kernel's reach."""
    if not 3 <= len(x) <= 5 or len(w) != len(x):
        raise ValueError(
            "the input and the weight must both have 3, 4 or 5 dimensions, "
            f"but their shapes are {x} and {w}"
        )
    if x[0] < 0 or min(x[1:] + w) < 1:
        raise ValueError(f"only the batch may be empty, but the shapes are {x} and {w}")
    if operator.index(groups) < 1 or w[0] % groups:
        raise ValueError(f"groups={groups} does not divide the {w[0]} filters of the weight {w}")
    rank = len(x) - 2
    dilations = per_axis("dilation", dilation, rank, 1)
    reach = tuple(d * (k - 1) + 1 for d, k in zip(dilations, w[2:], strict=True))
    return per_axis("stride", stride, rank, 1), dilations, reach


def _padding(padding: Integers | str, stride: Shape, reach: Shape) -> tuple[Shape, Shape]:
    if not isinstance(padding, str):
        return (per_axis("padding", padding, len(reach), 0),) * 2
    if padding == "valid":
        return ((0,) * len(reach),) * 2
    if padding != "same":
        raise ValueError(f"padding must be integers, 'same' or 'valid', not {padding!r}")
    if max(stride) > 1:
        raise ValueError(f"padding='same' needs a stride of 1, not {stride}")
    return tuple((r - 1) // 2 for r in reach), tuple(r // 2 for r in reach)


def of_conv(
    x: Shape, w: Shape, stride: Integers, padding: Integers | str, dilation: Integers, groups: int
) -> Geometry:
    """Describe ``conv(x, w)`` for arrays of these shapes."""
    strides, dilations, reach = _options(x, w, stride, dilation, groups)
    if x[1] != w[1] * groups:
        raise ValueError(
            f"the input {x} has {x[1]} channels, but the weight {w} with groups={groups} "
            f"takes {w[1] * groups}"
        )
    before, after = _padding(padding, strides, reach)
    padded = tuple(map(sum, zip(x[2:], before, after, strict=True)))
    if any(n < r for n, r in zip(padded, reach, strict=True)):
        raise ValueError(f"the kernel spans {reach}, which is more than the padded input, {padded}")
    sizes = ((n - r) // s + 1 for n, r, s in zip(padded, reach, strides, strict=True))
    return Geometry(x, w, (x[0], w[0], *sizes), strides, dilations, before, after, groups)


def of_conv_transpose(
    x: Shape,
    w: Shape,
    stride: Integers,
    padding: Integers | str,
    dilation: Integers,
    groups: int,
    output_padding: Integers,
) -> Geometry:
    """Describe the convolution that takes ``conv_transpose(x, w)`` back to the shape `x`."""
    strides, dilations, reach = _options(x, w, stride, dilation, groups)
    if x[1] != w[0]:
        raise ValueError(f"the input {x} has {x[1]} channels, but the weight {w} takes {w[0]}")
    before, after = _padding(padding, strides, reach)
    extra = per_axis("output_padding", output_padding, len(reach), 0)
    if any(e >= max(s, d) for e, s, d in zip(extra, strides, dilations, strict=True)):
        raise ValueError(
            f"output_padding {extra} must be less than the stride {strides} "
            f"or the dilation {dilations}"
        )
    after = tuple(a if e < s else a - e for a, e, s in zip(after, extra, strides, strict=True))
    sizes = tuple(
        (n - 1) * s + r - b - a + (e if e < s else 0)
        for n, s, r, b, a, e in zip(x[2:], strides, reach, before, after, extra, strict=True)
    )
    if min(sizes) < 1:
        raise ValueError(f"padding {before} leaves the result with the size {sizes}")
    result = (x[0], w[1] * groups, *sizes)
    return Geometry(result, w, x, strides, dilations, before, after, groups)
