"""Rewrite a network for a few padded texts, so that OpenVINO never has to change a shape.

A model for each shape would have its own copy of the weights, and the copies would push each other
out of the processor's cache. The branches of one model share theirs.

The caller has imported OpenVINO, without its telemetry, so the imports of it here are safe.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.embedding.feed import POOLING_MASK, Feed
from suchlike_engine.embedding.packing import pack_tokens

# The input that says which of the shapes to run, by its position.
_BRANCH = "branch"


class Shape(NamedTuple):
    """The size of a batch."""

    texts: int
    tokens: int  # of the longest text
    slots: int  # the tokens of all texts together, without their padding

    def holds(self, lengths: Sequence[int]) -> bool:
        """Return whether texts of so many tokens each fit."""
        has_room = len(lengths) <= self.texts and sum(lengths) <= self.slots
        return has_room and max(lengths) <= self.tokens


def with_fixed_shapes(original: Any, shapes: Sequence[Shape]) -> Any:
    """Return a model with a branch for each shape, which a `PaddedRequest` runs.

    Its inputs hold any of the shapes, and its output is pooled: (most texts, dimensions).
    """
    largest = Shape(*np.max(shapes, axis=0).tolist())

    def choosing(first: int, end: int) -> Any:
        if end - first == 1:
            return _cut_to(original, shapes[first], largest)
        middle = (first + end) // 2
        inputs = _padded_inputs(original, largest)
        return _either(inputs, middle, choosing(first, middle), choosing(middle, end))

    return choosing(0, len(shapes))


def _either(inputs: dict[str, Any], middle: int, lower: Any, upper: Any) -> Any:
    """Return a model that runs `lower` for the branches before `middle`, and else `upper`."""
    from openvino import Model
    from openvino import opset13 as ops
    from openvino.op import if_op

    choice = if_op(ops.less(inputs[_BRANCH], np.int32(middle)).output(0))
    choice.set_then_body(lower)
    choice.set_else_body(upper)
    for whole, of_lower, of_upper in zip(
        inputs.values(), lower.get_parameters(), upper.get_parameters(), strict=True
    ):
        choice.set_input(whole.output(0), of_lower, of_upper)
    output = choice.set_output(lower.get_results()[0], upper.get_results()[0])
    return Model([output], list(inputs.values()))


def _cut_to(original: Any, shape: Shape, largest: Shape) -> Any:
    """Return a model that reads only this shape of its inputs, and gives zeros for other texts."""
    from openvino import Model
    from openvino import opset13 as ops

    model = original.clone()
    size = [shape.texts, shape.tokens]
    model.reshape({port.any_name: size for port in model.inputs})
    if shape.slots < shape.texts * shape.tokens:
        pack_tokens(model, shape.slots)
    inputs = _padded_inputs(original, largest)

    def cut(name: str) -> Any:
        return ops.slice(inputs[name], [0, 0], size, [1, 1])

    for port in model.inputs:
        within_shape = cut(port.any_name)
        for reader in port.get_target_inputs():
            reader.replace_source_output(within_shape.output(0))
    tokens = model.get_results()[0].input_value(0)  # (texts, tokens, dimensions)
    # Each choice between branches copies their output, so it is pooled here and not by the caller.
    # It multiplies and sums, because OpenVINO may run a matrix product in bfloat16.
    weights = ops.unsqueeze(ops.convert(cut(POOLING_MASK), tokens.get_element_type()), -1)
    pooled = ops.reduce_sum(ops.multiply(tokens, weights), 1)
    padded = ops.pad(pooled, [0, 0], [largest.texts - shape.texts, 0], "constant")
    return Model([padded], list(inputs.values()))


def _padded_inputs(original: Any, largest: Shape) -> dict[str, Any]:
    """Return a new parameter for each input of the rewritten model, by name."""
    from openvino import opset13 as ops

    types = {port.any_name: port.element_type for port in original.inputs} | {
        POOLING_MASK: np.int32
    }
    size = [largest.texts, largest.tokens]
    inputs = {name: ops.parameter(size, types[name], name=name) for name in types}
    inputs[_BRANCH] = ops.parameter([1], np.int32, name=_BRANCH)
    return inputs


class PaddedRequest:
    """Runs a model of `with_fixed_shapes`, for one thread at a time.

    It writes into the request's own tensors. To hand OpenVINO new ones takes a fifth as long again.
    """

    def __init__(self, compiled: Any, shapes: Sequence[Shape]) -> None:
        self._request = compiled.create_infer_request()
        self._shapes = shapes
        self._inputs = {
            port.any_name: self._request.get_tensor(port).data for port in compiled.inputs
        }
        self._branch = self._inputs.pop(_BRANCH)
        self._output = self._request.get_output_tensor(0).data

    def run(self, feed: Feed, shape: Shape) -> Floats:
        """Run some texts at a shape that holds them, and return (texts, dimensions)."""
        texts, tokens = feed[POOLING_MASK].shape
        for name, padded in self._inputs.items():
            padded.fill(0)
            padded[:texts, :tokens] = feed[name]
        self._branch[0] = self._shapes.index(shape)
        self._request.infer(share_outputs=True)
        return np.array(self._output[:texts], np.float32)
