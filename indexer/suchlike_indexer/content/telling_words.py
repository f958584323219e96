"""Find the words that are worth giving as a reason why two items are alike.

Being rare is not enough: few synopses have the word "entire". A telling word is one whose items are
about the same thing, which shows in how close their embeddings are.
"""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.content.vector_index import dot

# A word is too common if it is in this share of the items, plus this many. The first share is for
# where there are embeddings to judge it by, and the second for where there are none.
_COMMON_SHARE = 0.1
_COMMON_SHARE_UNJUDGED = 0.012
_COMMON_ITEMS = 10
# The same share for the start of a title, which past it is a house brand and no series.
_SERIES_SHARE = 0.003
# A word's coherence is 0 if its items are as close as any two, and 1 if they are the same. It must
# reach the first of these plus the second over the number of its items, since few agree by chance.
_MIN_COHERENCE = 0.09
_CHANCE_COHERENCE = 0.4
# In a smaller catalog, the cosine of any two items cannot be told from that of related ones.
_MIN_ITEMS_TO_JUDGE = 50
# Coherence is measured on about this many of a word's items.
_SAMPLED_ITEMS = 32


def telling_columns(
    config: EncoderConfig, frequencies: Array, block_of: Array, postings: Csr, dense: Floats
) -> Mask:
    """Return which sparse columns (config.width,) a reason may cite. Every tag is among them."""
    kinds = np.array([block.kind for block in config.blocks])
    is_word = (kinds == "words")[block_of[: config.width]]
    is_series = (kinds == "name")[block_of[: config.width]]
    can_judge = config.uses_model and config.items >= _MIN_ITEMS_TO_JUDGE
    share = _COMMON_SHARE if can_judge else _COMMON_SHARE_UNJUDGED
    is_telling: Mask = ~is_word | (frequencies <= _COMMON_ITEMS + share * config.items)
    is_telling &= ~is_series | (frequencies <= _COMMON_ITEMS + _SERIES_SHARE * config.items)
    if not can_judge:
        return is_telling

    # A word with a weight of 0 has no postings.
    columns = np.flatnonzero((is_word & is_telling & (frequencies > 1))[: len(postings.starts) - 1])
    mean = dense.mean(axis=0, dtype=np.float64)
    chance = float(mean @ mean)  # the mean cosine of any two items
    needed = _MIN_COHERENCE + _CHANCE_COHERENCE / frequencies[columns]
    is_telling[columns] = _mean_cosines(postings, dense, columns) >= chance + needed * (1 - chance)
    return is_telling


@kernel
def _mean_cosines(postings: Csr, dense: Floats, columns: Array) -> Floats:
    """Return the mean cosine of two items that have a column: (columns,).

    The squared length of a sum of unit vectors is the sum of their cosines over all ordered pairs,
    each vector with itself included. So no pair has to be visited.
    """
    means = np.zeros(len(columns), np.float32)
    for at, column in enumerate(columns):
        start = postings.starts[column]
        end = postings.starts[column + 1]
        total = np.zeros(dense.shape[1], np.float32)
        count = 0
        for entry in range(start, end, max(1, (end - start) // _SAMPLED_ITEMS)):
            total += dense[postings.columns[entry]]
            count += 1
        if count > 1:
            means[at] = (dot(total, total) - count) / (count * (count - 1))
    return means
