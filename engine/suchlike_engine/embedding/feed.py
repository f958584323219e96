"""Lay some texts' token ids out as a network's inputs, and pool its output."""

import numpy as np
from numpy.typing import NDArray

from suchlike_engine.arrays import Floats
from suchlike_engine.embedding.model_card import Pooling, Prompt

# The input that has 1 for each token that counts in a text's vector.
POOLING_MASK = "pooling_mask"

# Every input that a network may take, by name. Each is (texts, tokens).
Feed = dict[str, NDArray[np.int64]]


def make_feed(batch: list[list[int]], length: int, prompt: Prompt, pooling: Pooling) -> Feed:
    """Return the inputs for some texts' token ids, padded to this length."""
    shape = (len(batch), length)
    ids = np.zeros(shape, np.int64)
    attention_mask = np.zeros(shape, np.int64)
    pooling_mask = np.zeros(shape, np.int64)
    for at, tokens in enumerate(batch):
        ids[at, : len(tokens)] = tokens
        attention_mask[at, : len(tokens)] = 1
        if pooling == "cls":
            pooling_mask[at, 0] = 1
        else:
            pooling_mask[at, prompt.unpooled : len(tokens)] = 1
    return {
        "input_ids": ids,
        "attention_mask": attention_mask,
        "token_type_ids": np.zeros(shape, np.int64),
        POOLING_MASK: pooling_mask,
    }


def pooled(output: Floats, feed: Feed) -> Floats:
    """Reduce a network's output to (texts, dimensions), unless the network has done so.

    The sum of the tokens points the same way as their mean, which is enough for a unit vector.
    """
    if output.ndim == 2:
        return output
    sums: Floats = np.einsum("ij,ijk->ik", feed[POOLING_MASK].astype(np.float32), output)
    return sums
