"""The blend: a network from a candidate's features to the log of its chance of coming next."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.compute.jit import kernel


class BlendNetwork(NamedTuple):
    """A perceptron with two hidden layers of ReLUs. The first also standardises the inputs."""

    first: Floats  # (first units, features)
    first_bias: Floats  # (first units,)
    second: Floats  # (second units, first units)
    second_bias: Floats  # (second units,)
    output: Floats  # (second units,)
    output_bias: Floats  # (1,)
    min_context: Floats  # (CONTEXT,), the lowest values that it was trained on
    max_context: Floats  # (CONTEXT,), the highest
    importance: Floats  # (input channels,), the norm of each channel's weights in the first layer

    def clip_context(self, context: Floats) -> Floats:
        """Return a context within the range seen in training, since a network extrapolates badly.

        So a history far longer than any in the log is treated as the longest.
        """
        return np.minimum(np.maximum(context, self.min_context), self.max_context)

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
