"""A small network, from a candidate's features to the log of its chance of coming next."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.compute.jit import kernel


class Network(NamedTuple):
    """A perceptron with two hidden layers of ReLUs. The first also standardises the inputs."""

    first: Floats  # (first units, features)
    first_bias: Floats  # (first units,)
    second: Floats  # (second units, first units)
    second_bias: Floats  # (second units,)
    output: Floats  # (second units,)
    output_bias: Floats  # (1,)
    lowest: Floats  # (features,), the lowest values that it was trained on
    highest: Floats  # (features,), the highest
    importance: Floats  # (features,), the squared norm of each one's weights in the first layer

    def clip(self, features: Floats) -> Floats:
        """Return features within the range seen in training, since a network extrapolates badly.

        So a history far longer than any in the log is treated as the longest. The last axis of
        `features` has all of the network's, or only its last few.
        """
        given = slice(-features.shape[-1], None)
        return np.minimum(np.maximum(features, self.lowest[given]), self.highest[given])

    def logits(self, features: Floats) -> Floats:
        """Return (candidates,) logits for (features, candidates) inputs."""
        hidden = _add_bias_and_relu(self.first @ features, self.first_bias)
        hidden = _add_bias_and_relu(self.second @ hidden, self.second_bias)
        logits: Floats = self.output @ hidden + self.output_bias
        return logits


@kernel
def _add_bias_and_relu(sums: Floats, bias: Floats) -> Floats:
    """Work in place on `sums`, which is (units, candidates)."""
    for unit in range(len(sums)):
        shift = bias[unit]
        for at in range(sums.shape[1]):
            sums[unit, at] = max(sums[unit, at] + shift, np.float32(0))
    return sums
