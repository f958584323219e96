"""Link the items that credit the same rare people.

A cosine spreads a block's weight over the whole cast, so three shared actors of ten hardly show in
it. Here each shared person adds an amount of their own.
"""

import numpy as np
import regex

from suchlike_engine.arrays import Array, Floats, Mask
from suchlike_engine.behaviour.cooccurrence import Neighbours, keep_strongest
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.space import Content
from suchlike_indexer.similar.links import affordable_width, sorted_links

# What the rarest person adds, who is on just these two items, and what all may add together.
_GAIN_PER_PERSON = 0.04
_MAX_GAIN = 0.15
# A person who is on more items than this links none of them.
_MAX_ITEMS = 100
_MAX_LINKS = 32

# A column holds people if this share of about this many of its values look like names.
_MIN_SHARE_OF_NAMES = 0.8
_SAMPLED_VALUES = 300
# Two to five words, of which the first and the last start with a capital.
_NAME = regex.compile(r"\p{Lu}[\p{L}\p{M}.'’-]*(?: [\p{L}\p{M}.'’-]+){0,3} \p{Lu}[\p{L}\p{M}.'’-]+")


def people_links(content: Content) -> Csr:
    """Return what each pair of items gains for the people that both credit."""
    items = content.built.size
    frequencies = content.frequencies
    is_rare = (frequencies > 1) & (frequencies <= min(_MAX_ITEMS, items / 2))
    columns = np.flatnonzero(is_rare & _is_person(content))
    if not len(columns):
        return Csr.empty()
    gains = np.zeros(len(frequencies), np.float32)
    gains[columns] = _GAIN_PER_PERSON * np.log(items / frequencies[columns]) / np.log(items / 2)
    found = Neighbours.empty(items, affordable_width(items, _MAX_LINKS))
    _add_up(content.built.vectors.sparse, content.built.postings, gains, found)
    np.minimum(found.values, _MAX_GAIN, out=found.values)
    return sorted_links(found)


def _is_person(content: Content) -> Mask:
    """Return which sparse columns (width,) are values of a field that holds people."""
    block_of = content.block_of[: len(content.frequencies)]
    is_person = np.zeros(len(block_of), bool)
    for position, block in enumerate(content.config.blocks):
        if block.kind == "tags" and block.weight and not block.category:
            columns = np.flatnonzero((block_of == position) & (content.frequencies > 0))
            is_person[columns] = _look_like_names(content, columns)
    return is_person


def _look_like_names(content: Content, columns: Array) -> bool:
    sample = columns[:: max(1, len(columns) // _SAMPLED_VALUES)].tolist()
    names = [column for column in sample if _NAME.fullmatch(content.vocabulary.label(column))]
    return len(names) >= _MIN_SHARE_OF_NAMES * len(sample)


@kernel
def _add_up(sparse: Csr, postings: Csr, gains: Floats, out: Neighbours) -> None:
    """Add up the gains of the columns that each item shares with each other, and keep the best."""
    totals = np.zeros(len(out.rows), np.float32)
    touched = np.empty(len(out.rows), np.int32)
    for row in range(len(out.rows)):
        size = 0
        for column in sparse.columns[sparse.starts[row] : sparse.starts[row + 1]]:
            if gains[column] == 0:
                continue
            for other in postings.columns[postings.starts[column] : postings.starts[column + 1]]:
                if other != row:
                    if totals[other] == 0:
                        touched[size] = other
                        size += 1
                    totals[other] += gains[column]
        keep_strongest(totals, touched[:size], out.rows[row], out.values[row])
