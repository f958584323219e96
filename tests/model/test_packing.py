"""Packing a batch's tokens spares the arithmetic on padding, and changes no real token's result."""

import numpy as np
import pytest

from suchlike_engine.embedding.packing import pack_tokens
from suchlike_engine.embedding.runtime import _import_openvino

TEXTS, TOKENS, WIDTH, SLOTS = 3, 5, 4, 8


@pytest.fixture
def openvino():
    try:
        return _import_openvino()
    except ImportError:
        pytest.skip("this platform has another runtime")


def small_network(openvino):
    """Return a network in which steps on single tokens take turns with steps that mix them."""
    ops = openvino.opset13
    random = np.random.default_rng(0)
    mask = ops.parameter([TEXTS, TOKENS], np.int64, name="attention_mask")
    mask.output(0).set_names({"attention_mask"})
    tokens = ops.parameter([TEXTS, TOKENS, WIDTH], np.float32)

    def numbers(*shape):
        return random.normal(size=shape).astype(np.float32)

    by_position = ops.add(tokens, numbers(1, TOKENS, WIDTH))
    product = ops.matmul(by_position, numbers(WIDTH, WIDTH), False, False)
    centred = ops.subtract(product, ops.reduce_mean(product, [-1], True))
    masked = ops.multiply(centred, ops.unsqueeze(ops.convert(mask, np.float32), -1))
    mixed = ops.add(centred, ops.softmax(ops.reduce_mean(masked, [1], True), 2))
    output = ops.add(ops.tanh(ops.cumsum(mixed, 1)), numbers(WIDTH))
    return openvino.Model([output], [mask, tokens])


def test_a_packed_network_gives_each_real_token_what_the_padded_one_does(openvino):
    padded = small_network(openvino)
    packed = padded.clone()
    pack_tokens(packed, SLOTS)
    [product] = [node for node in packed.get_ops() if node.get_type_name() == "MatMul"]
    assert list(product.shape) == [1, SLOTS, WIDTH]

    options = {"INFERENCE_PRECISION_HINT": "f32"}
    runs = [openvino.Core().compile_model(model, "CPU", options) for model in (padded, packed)]
    random = np.random.default_rng(1)
    for lengths in ([1, 1, 1], [5, 2, 1], [1, 2, 5], [3, 0, 4], [2, 0, 0]):
        mask = np.arange(TOKENS) < np.array(lengths)[:, None]
        tokens = random.normal(size=(TEXTS, TOKENS, WIDTH)).astype(np.float32)
        expected, found = (run([mask.astype(np.int64), tokens])[0][mask] for run in runs)
        np.testing.assert_allclose(found, expected, atol=1e-5)
