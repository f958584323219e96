"""Sets that are held as the bits of a number, for use inside kernels."""

import numpy as np

from suchlike_engine.compute.jit import kernel


@kernel
def count_bits(bits: np.uint64) -> int:
    """Count the bits that are set. The compiler makes one instruction of this loop."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count


@kernel
def lowest_bit(bits: np.uint64) -> int:
    """Return the place of the lowest bit that is set."""
    return count_bits(~bits & (bits - np.uint64(1)))
