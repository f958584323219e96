"""A small network, from a candidate's features to the log of its chance of coming next."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.compute.jit import kernel

# A unit bends from flat to straight over this distance on each side of 0.
BEND = np.float32(2)


class Network(NamedTuple):
    """A perceptron with two hidden layers of smooth ReLUs. The first also standardises the inputs."""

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
        hidden = _add_bias_and_activate(self.first @ features, self.first_bias)
        hidden = _add_bias_and_activate(self.second @ hidden, self.second_bias)
        logits: Floats = self.output @ hidden + self.output_bias
        return logits


@kernel
def _add_bias_and_activate(sums: Floats, bias: Floats) -> Floats:
    """Work in place on `sums`, which is (units, candidates)."""
    for unit in range(len(sums)):
        shift = bias[unit]
        for at in range(sums.shape[1]):
            sums[unit, at] = smooth_relu(sums[unit, at] + shift)
    return sums


@kernel
def smooth_relu(value: np.float32) -> np.float32:
    """Return a ReLU whose corner is rounded by a parabola: SmeLU (Shamir, Lin and Coviello 2020).

    With sharp corners, training is chaotic: the least change to a log gives a different network.
    """
    zero = np.float32(0)
    bent = min(max(value + BEND, zero), BEND + BEND)
    return bent * bent * np.float32(0.25 / BEND) + max(value - BEND, zero)
