"""BM25 over the built items and the live ones."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.jit import kernel
from suchlike_engine.parts import Array, Floats, Parts, Rows
from suchlike_engine.sparse import Csr

ALL_FIELDS = 2**32 - 1


def field_bit(position: int) -> int:
    """Searched columns past the last bit share it."""
    return 1 << min(position, 31)


class Terms(NamedTuple):
    columns: Rows
    rarities: Floats
    fields: int  # the bits of the columns that may be searched


class Keywords:
    def __init__(self, segments: Sequence[Parts]) -> None:
        sizes = [len(parts["scale"]) for parts in segments]
        self._size, self._built = sum(sizes), sizes[0]
        self._segments = [
            (sum(sizes[:at]), Csr.load(parts, "keywords"), parts["keywords.fields"])
            for at, parts in enumerate(segments)
        ]

    def rarity(self, column: int) -> float:
        starts = self._segments[0][1].starts
        holders = int(starts[column + 1] - starts[column]) if 0 <= column < len(starts) - 1 else 0
        return math.log(1 + (self._built - holders + 0.5) / (holders + 0.5))

    def scores(self, terms: Terms) -> Floats:
        out = np.zeros(self._size, np.float32)
        for first, postings, fields in self._segments:
            _add_terms(postings, fields, terms.columns, terms.rarities, terms.fields, out[first:])
        return out

    def by_term(self, terms: Terms, rows: Rows) -> Floats:
        """What each term adds to each row's score."""
        out = np.zeros((len(rows), len(terms.columns)), np.float32)
        for first, postings, fields in self._segments:
            _look_up(postings, fields, terms.columns, terms.fields, rows - first, out)
        return out * terms.rarities


@kernel
def _add_terms(postings: Csr, fields: Array, columns: Rows, rarities: Floats, wanted: int, out: Floats) -> None:
    for at, column in enumerate(columns):
        if 0 <= column < len(postings.starts) - 1:
            for entry in range(np.uint64(postings.starts[column]), np.uint64(postings.starts[column + 1])):
                if fields[entry] & wanted:
                    out[np.uint32(postings.columns[entry])] += rarities[at] * postings.values[entry]


@kernel
def _look_up(postings: Csr, fields: Array, columns: Rows, wanted: int, rows: Rows, out: Floats) -> None:
    for term, column in enumerate(columns):
        if 0 <= column < len(postings.starts) - 1:
            for at, row in enumerate(rows):
                low, end = postings.starts[column], postings.starts[column + 1]
                high = end
                while low < high:
                    middle = (low + high) // 2
                    low, high = (middle + 1, high) if postings.columns[middle] < row else (low, middle)
                if low < end and postings.columns[low] == row and fields[low] & wanted:
                    out[at, term] = postings.values[low]
