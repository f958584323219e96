"""Turn pairs of items into the matrices of links that a generation stores."""

import numpy as np

from suchlike_engine.behaviour.cooccurrence import Neighbours
from suchlike_engine.compute.sparse import Csr

# A large catalog gets shorter lists, so that one kind of link takes about 100 MB at most.
_TOTAL_LINKS = 12_000_000
_MIN_WIDTH = 8


def affordable_width(items: int, wanted: int) -> int:
    """Return how many links of one kind an item may keep."""
    return min(wanted, max(_MIN_WIDTH, _TOTAL_LINKS // items))


def sorted_links(neighbours: Neighbours) -> Csr:
    """Return padded lists as a matrix whose columns are sorted within each row."""
    order = np.argsort(neighbours.rows, axis=1)
    rows = np.take_along_axis(neighbours.rows, order, 1)
    values = np.take_along_axis(neighbours.values, order, 1)
    is_link = values > 0
    starts = np.append(0, np.cumsum(np.count_nonzero(is_link, axis=1)))
    return Csr(starts, rows[is_link], values[is_link])
