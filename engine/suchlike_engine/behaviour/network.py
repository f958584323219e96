"""The blend: a small network from a candidate's features to the log of its chance of coming next."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Arrays, Floats
from suchlike_engine.compute.jit import kernel


class BlendNetwork(NamedTuple):
    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    last_bias: Floats
    low: Floats  # with `high`, the range of contexts that it was trained on
    high: Floats
    importance: Floats  # roughly how much each channel moves the result

    @classmethod
    def load(cls, arrays: Arrays) -> "BlendNetwork":
        return cls(*(arrays[name] for name in cls._fields))

    def familiar(self, context: Floats) -> Floats:
        """A history far longer than any in the log is treated as the longest, since a network extrapolates badly."""
        return np.minimum(np.maximum(context, self.low), self.high)

    def logits(self, features: Floats) -> Floats:
        hidden = _rectify(self.first @ features, self.first_bias)
        logits: Floats = (
            self.last @ _rectify(self.second @ hidden, self.second_bias) + self.last_bias
        )
        return logits


@kernel
def _rectify(sums: Floats, bias: Floats) -> Floats:
    for unit in range(len(sums)):
        shift = bias[unit]
        for at in range(sums.shape[1]):
            sums[unit, at] = max(sums[unit, at] + shift, np.float32(0))
    return sums
