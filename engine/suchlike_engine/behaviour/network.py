"""A small network, from a candidate's features to the log of its chance of coming next."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.products import product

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
        clipped = clip_last(features.reshape(-1, features.shape[-1]), self.lowest, self.highest)
        return clipped.reshape(features.shape)

    def logits(self, features: Floats, shift: float = 0.0) -> Floats:
        """Return (candidates,) logits for (features, candidates) inputs, each plus `shift`."""
        return forward(self, np.ascontiguousarray(features), shift)


@kernel
def forward(network: Network, features: Floats, shift: float) -> Floats:
    """Do the work of `Network.logits`. Other kernels can call this."""
    hidden = _add_bias_and_activate(product(network.first, features), network.first_bias)
    sums = product(network.second, hidden)
    return _output(sums, network.second_bias, network.output, network.output_bias, shift)


@kernel
def clip_last(features: Floats, lowest: Floats, highest: Floats) -> Floats:
    """Clip (items, the last few features) to the bounds of all the features."""
    skipped = len(lowest) - features.shape[1]
    clipped = np.empty_like(features)
    for at in range(len(features)):
        for column in range(features.shape[1]):
            raised = max(features[at, column], lowest[skipped + column])
            clipped[at, column] = min(raised, highest[skipped + column])
    return clipped


@kernel
def _output(
    sums: Floats, bias: Floats, output: Floats, output_bias: Floats, shift: float
) -> Floats:
    """Activate the last hidden layer's `sums`, (units, candidates), and weigh them into logits."""
    logits = np.full(sums.shape[1], output_bias[0] + shift, np.float32)
    for unit in range(len(sums)):
        unit_bias = bias[unit]
        weight = output[unit]
        for at in range(len(logits)):
            logits[at] += weight * smooth_relu(sums[unit, at] + unit_bias)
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
