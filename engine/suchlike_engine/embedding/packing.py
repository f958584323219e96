"""Rewrite a network for a batch so that it spends next to nothing on padding.

Nearly all of a transformer's arithmetic treats each token by itself. Those nodes are given only the
real tokens, end to end: (1, slots, width). Attention, and any node that is not known to be of that
kind, still gets (texts, tokens, width). So a token's arithmetic is the same in any batch.

The caller has imported OpenVINO, without its telemetry, so the imports of it here are safe.
"""

from typing import Any

import numpy as np

_ELEMENTWISE = {"Add", "Subtract", "Multiply", "Divide", "Power", "Sqrt", "Erf", "Tanh", "Gelu"}
# Each of these works along the axis that its second input names.
_ALONG_AN_AXIS = {"ReduceMean", "MVN", "VariadicSplit"}
# What the mask says about padding has been used up, or is not read, in each of these.
_END_OF_MASKING = {"Softmax", "MatMul", "ShapeOf"}


def pack_tokens(model: Any, slots: int) -> None:
    """Change an OpenVINO model of a fixed shape, whose batches have at most `slots` real tokens."""
    from openvino import opset13 as ops

    mask = model.input("attention_mask")  # (texts, tokens)
    layout = tuple(mask.shape)
    position_of_slot, slot_of_position = _positions_and_slots(mask, slots)
    nodes = model.get_ordered_ops()
    packed = {node for node in nodes if _treats_tokens_apart(node, layout)}
    packed -= _masking(nodes, mask)

    for node in nodes:
        for output in node.outputs():
            if not _is_tokens(output, layout):
                continue
            is_packed = node in packed
            # The readers that take the other layout.
            readers = [
                reader
                for reader in output.get_target_inputs()
                if (reader.get_node() in packed) != is_packed
            ]
            if not readers:
                continue
            rows = ops.reshape(output, [-1, output.shape[2]], False)
            moved = ops.gather(rows, slot_of_position if is_packed else position_of_slot, 0)
            for reader in readers:
                reader.replace_source_output(moved.output(0))
    model.validate_nodes_and_infer_types()


def _positions_and_slots(mask: Any, slots: int) -> tuple[Any, Any]:
    """Return nodes for each slot's position in the flattened batch (1, slots), and the reverse.

    The reverse is (texts, tokens). Padding repeats the token before it, which the mask then hides.
    """
    from openvino import opset13 as ops

    is_real = ops.reshape(ops.convert(mask, np.int32), [1, -1], False)
    size = int(np.prod(mask.shape))
    # Real tokens rank before padding, and earlier ones before later.
    ranks = ops.multiply(is_real, np.arange(size, 0, -1, dtype=np.int32))
    position_of_slot = ops.topk(ranks, slots, 1, "max", "value").output(1)
    slot_of_position = ops.subtract(ops.cumsum(is_real, 1), np.int32(1))
    return position_of_slot, ops.reshape(slot_of_position, list(mask.shape), False)


def _masking(nodes: list[Any], mask: Any) -> set[Any]:
    """Return those of the ordered nodes that pass the mask on. Their values for padding count."""
    masking = {mask.get_node()}
    for node in nodes:
        is_fed = any(each.get_node() in masking for each in node.input_values())
        if is_fed and node.get_type_name() not in _END_OF_MASKING:
            masking.add(node)
    return masking


def _is_tokens(output: Any, layout: tuple[int, ...]) -> bool:
    """Return whether a node's output is (texts, tokens, width)."""
    shape = output.partial_shape
    return bool(shape.is_static and len(shape) == 3 and tuple(output.shape)[:2] == layout)


def _treats_tokens_apart(node: Any, layout: tuple[int, ...]) -> bool:
    """Return whether a node is known to work out each token from that token alone."""
    if not all(_is_tokens(output, layout) for output in node.outputs()):
        return False
    kind = node.get_type_name()
    inputs = node.input_values()
    if kind in _ELEMENTWISE:
        return all(_is_tokens(each, layout) or len(each.partial_shape) <= 1 for each in inputs)
    if kind in _ALONG_AN_AXIS:
        axes = inputs[1].get_node()
        return axes.get_type_name() == "Constant" and axes.get_vector().tolist() in ([-1], [2])
    if kind == "MatMul":
        return len(inputs[1].partial_shape) == 2 and not node.get_attributes()["transpose_a"]
    return False
