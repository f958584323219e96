"""Weaken the links between items of different kinds.

The same people buy a phone and its case, or watch a cartoon and that year's thriller. Neither pair
are alternatives, and the catalog says so: they have no category or genre in common.
"""

import numpy as np

from suchlike_engine.arrays import Mask
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.space import Content
from suchlike_indexer.content.blocks import holds_kinds

# The share of its strength that such a link keeps. Categories are not always right.
_KEPT_SHARE = 0.3


def weaken_across_kinds(links: Csr, content: Content) -> None:
    """Weaken, in place, each link whose items both have kinds but share none."""
    blocks = content.config.blocks
    positions = [position for position, block in enumerate(blocks) if holds_kinds(block)]
    if not positions:
        return
    values = np.bincount(content.block_of[:-1], minlength=len(blocks))  # in each block

    def fineness(position: int) -> tuple[bool, int]:
        """Free tags are themes, such as "camping", so any column of categories or types is better."""
        return "tag" not in blocks[position].name.lower(), values[position]

    finest = max(positions, key=fineness)
    _weaken(links, content.built.vectors.sparse, content.block_of == finest)


@kernel
def _weaken(links: Csr, sparse: Csr, is_kind: Mask) -> None:
    """`is_kind` marks the columns of `sparse` that are kinds."""
    is_own = np.zeros(len(is_kind), np.bool_)
    for row in range(len(links.starts) - 1):
        columns = sparse.columns[sparse.starts[row] : sparse.starts[row + 1]]
        own_kinds = columns[is_kind[columns]]
        if not len(own_kinds):
            continue
        is_own[own_kinds] = True
        for link in range(links.starts[row], links.starts[row + 1]):
            other = links.columns[link]
            has_kind = False
            shares_kind = False
            for column in sparse.columns[sparse.starts[other] : sparse.starts[other + 1]]:
                has_kind |= is_kind[column]
                shares_kind |= is_own[column]
            if has_kind and not shares_kind:
                links.values[link] *= _KEPT_SHARE
        is_own[own_kinds] = False
