"""Rewrite a network for one padded text, so that OpenVINO never has to change a shape.

A model for each length would have its own copy of the weights, and the copies would push each other
out of the processor's cache. The branches of one model share theirs.

The caller has imported OpenVINO, without its telemetry, so the imports of it here are safe.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

_TOKEN_AXIS = 1


def with_fixed_lengths(original: Any, lengths: Sequence[int]) -> Any:
    """Return a model that runs a text at the first of these rising lengths that holds it.

    Its inputs are (1, longest), and its output is (1, longest, dimensions).
    """
    from openvino import Model
    from openvino import opset13 as ops
    from openvino.op import if_op

    shortest, *longer = lengths
    short_branch = _cut_to(original, shortest, lengths[-1])
    if not longer:
        return short_branch
    long_branch = with_fixed_lengths(original, longer)
    inputs = _padded_inputs(original, lengths[-1])
    next_mask = ops.gather(inputs["attention_mask"], shortest, _TOKEN_AXIS)
    choice = if_op(ops.equal(next_mask, np.int64(0)).output(0))
    choice.set_then_body(short_branch)
    choice.set_else_body(long_branch)
    for whole, of_short, of_long in zip(
        inputs.values(), short_branch.get_parameters(), long_branch.get_parameters(), strict=True
    ):
        choice.set_input(whole.output(0), of_short, of_long)
    output = choice.set_output(short_branch.get_results()[0], long_branch.get_results()[0])
    return Model([output], list(inputs.values()))


def _cut_to(original: Any, length: int, longest: int) -> Any:
    """Return a model that reads only the first `length` tokens, and gives zeros for the others."""
    from openvino import Model
    from openvino import opset13 as ops

    model = original.clone()
    model.reshape({port.any_name: [1, length] for port in model.inputs})
    inputs = _padded_inputs(original, longest)
    for port in model.inputs:
        first_tokens = ops.slice(inputs[port.any_name], [0], [length], [1], [_TOKEN_AXIS])
        for reader in port.get_target_inputs():
            reader.replace_source_output(first_tokens.output(0))
    tokens = model.get_results()[0].input_value(0)  # (1, length, dimensions)
    padded = ops.pad(tokens, [0, 0, 0], [0, longest - length, 0], "constant")
    return Model([padded], list(inputs.values()))


def _padded_inputs(original: Any, longest: int) -> dict[str, Any]:
    """Return a new parameter (1, longest) for each of a model's inputs, by name."""
    from openvino import opset13 as ops

    return {
        port.any_name: ops.parameter([1, longest], port.element_type, name=port.any_name)
        for port in original.inputs
    }
