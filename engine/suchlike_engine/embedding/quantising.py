"""Rewrite a network so that OpenVINO multiplies by its weight matrices in bytes.

A query does little arithmetic for each weight that it reads. In bytes the weights stay in the
processor's cache between queries, and it multiplies several times as many at once as in float32.

The caller has imported OpenVINO, without its telemetry, so the imports of it here are safe.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from suchlike_engine.arrays import Floats

_MAX_CODE = 127
# A token's inputs are rotated in runs of this many. Longer runs are slower, and no more exact.
_ROTATED = 32
_CHANNELS_FIRST = np.array([0, 3, 1, 2])
_CHANNELS_LAST = np.array([0, 2, 3, 1])


def with_byte_weights(original: Any) -> Any:
    """Return a copy of an OpenVINO model in which each unit's weights are bytes times one scale.

    On a processor with VNNI, OpenVINO then rounds the inputs to bytes by itself.
    """
    return _with_products(original, _byte_product)


def with_byte_convolutions(original: Any) -> Any:
    """Return a copy of a model for one text, in which each product is a 1x1 convolution of bytes.

    Without VNNI, that is the only form in which OpenVINO multiplies bytes quickly. It takes one
    scale for all of a token's inputs, and a transformer has a few that dwarf the rest. So inputs
    and weights are both rotated, which spreads those out and leaves the product as it was.
    """
    return _with_products(original, _byte_convolution)


def _with_products(original: Any, multiply: Callable[[Any, Floats], Any]) -> Any:
    """Return a copy of a model in which `multiply` makes each product with a constant matrix.

    It is given the tokens (texts, tokens, width) and the weights (units, width). Products of the same
    tokens, such as attention's three, become one, so that the tokens are rounded once.
    """
    from openvino import opset13 as ops

    model = original.clone()
    by_tokens = defaultdict(list)
    for product in filter(_has_weights, model.get_ordered_ops()):
        by_tokens[product.input_value(0)].append(product)
    for products in by_tokens.values():
        matrices = [product.input_value(1).get_node().get_data().T for product in products]
        weights = np.ascontiguousarray(np.concatenate(matrices), np.float32)
        replacement = multiply(products[0].input_value(0), weights)
        if len(products) > 1:
            replacement = ops.variadic_split(replacement, -1, list(map(len, matrices)))
        for product, output in zip(products, replacement.outputs(), strict=True):
            product.output(0).replace(output)
    model.validate_nodes_and_infer_types()
    return model


def _has_weights(node: Any) -> bool:
    """Return whether a node is a product with a constant matrix, with neither side transposed."""
    if node.get_type_name() != "MatMul" or any(node.get_attributes().values()):
        return False
    right = node.input_value(1).get_node()
    return bool(right.get_type_name() == "Constant" and right.get_data().ndim == 2)


def _byte_product(tokens: Any, weights: Floats) -> Any:
    from openvino import opset13 as ops

    rounded = _in_bytes(weights, np.abs(weights).max(axis=1, keepdims=True))
    return ops.matmul(tokens, rounded, False, True)


def _byte_convolution(tokens: Any, weights: Floats) -> Any:
    from openvino import opset13 as ops
    from scipy.linalg import hadamard

    rotation = hadamard(_ROTATED, np.float32) / np.float32(np.sqrt(_ROTATED))
    image, token_scales = _rounded_tokens(tokens, weights.shape[1], rotation)
    kernels = _rounded_kernels(weights, rotation)
    convolved = ops.convolution(image, kernels, [1, 1], [0, 0], [0, 0], [1, 1])
    unscaled = ops.squeeze(ops.transpose(convolved, _CHANNELS_LAST), 1)  # (1, tokens, units)
    return ops.multiply(unscaled, token_scales)


def _in_bytes(weights: Floats, limits: Floats) -> Any:
    """Return a node for the weights as bytes times a scale, at which each limit is the top code.

    OpenVINO knows this pattern, and never turns the bytes back into floats.
    """
    from openvino import opset13 as ops

    scales = limits / _MAX_CODE
    scales[scales == 0] = 1
    codes = ops.constant(np.rint(weights / scales).astype(np.int8))
    return ops.multiply(ops.convert(codes, "f32"), ops.constant(scales))


def _rounded_kernels(weights: Floats, rotation: Floats) -> Any:
    """Return a node for the rotated weights: (units, inputs, 1, 1)."""
    units = len(weights)
    rotated = weights.reshape(-1, _ROTATED) @ rotation
    # AVX2 adds each two neighbouring products in 16 bits. That cannot overflow so long as the two
    # weights together are no more than the top code.
    limits = np.abs(rotated).reshape(units, -1, 2).sum(axis=2).max(axis=1)
    return _in_bytes(rotated.reshape(units, -1, 1, 1), limits.reshape(units, 1, 1, 1))


def _rounded_tokens(tokens: Any, width: int, rotation: Floats) -> tuple[Any, Any]:
    """Rotate some tokens (1, tokens, width), and round each to bytes by a scale of its own.

    Return nodes for them as an image (1, width, 1, tokens), and for the scales (1, tokens, 1).
    """
    from openvino import opset13 as ops

    runs = ops.reshape(tokens, np.array([1, -1, _ROTATED]), False)
    rotated_runs = ops.matmul(runs, ops.constant(rotation), False, False)
    rotated = ops.reshape(rotated_runs, np.array([1, -1, width]), False)
    scales = ops.reduce_max(ops.abs(rotated), -1, keep_dims=True)
    image = ops.transpose(ops.unsqueeze(ops.divide(rotated, scales), 1), _CHANNELS_FIRST)
    low = ops.constant(np.float32(-(_MAX_CODE + 1) / _MAX_CODE))
    high = ops.constant(np.float32(1))
    return ops.fake_quantize(image, low, high, low, high, levels=256), scales
