"""Round a network's weight matrices to one byte each, for OpenVINO.

A query does little arithmetic for each weight that it reads. In bytes the weights stay in the
processor's cache between queries, and it multiplies twice as many at once as in bfloat16.
"""

from typing import Any

import numpy as np

_MAX_CODE = 127


def with_byte_weights(original: Any) -> Any:
    """Return a copy of an OpenVINO model in which each unit's weights are bytes times one scale.

    OpenVINO knows this pattern, and never turns the bytes back into floats.
    """
    from openvino import opset13 as ops  # the caller has imported OpenVINO, without its telemetry

    model = original.clone()
    for product in model.get_ordered_ops():
        if product.get_type_name() != "MatMul" or any(product.get_attributes().values()):
            continue  # it is no product, or one that transposes a side
        constant = product.input_value(1).get_node()
        if constant.get_type_name() != "Constant" or constant.get_data().ndim != 2:
            continue
        weights = np.ascontiguousarray(constant.get_data().T, np.float32)  # (units, inputs)
        scales = np.abs(weights).max(axis=1, keepdims=True) / _MAX_CODE
        scales[scales == 0] = 1
        codes = ops.constant(np.rint(weights / scales).astype(np.int8))
        rounded = ops.multiply(ops.convert(codes, "f32"), ops.constant(scales))
        replacement = ops.matmul(product.input_value(0), rounded, False, True)
        product.output(0).replace(replacement.output(0))
    model.validate_nodes_and_infer_types()
    return model
