"""A place says where a word occurs. It is one int64, so that sorting puts places in reading order.

    document (26 bits) | field (9) | position (16) | LAST | FIRST | reading (10)

A document is an item's text in one segment. The reading is 0 in the index; `scan.py` puts there
which part of the query the place was found for.
"""

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array

Places = Array  # (occurrences,) int64

MAX_READINGS = 1 << 10
FIRST = 1 << 10  # the word starts a title, tag or text
LAST = 1 << 11  # the word ends one
POSITION_SHIFT = 12
MAX_POSITION = (1 << 16) - 1  # later words of a field all have this one, and are in no phrase
FIELD_SHIFT = 28
MAX_FIELDS = 1 << 9
DOCUMENT_SHIFT = 37

NOWHERE: Places = NO_ROWS


def followed_by(phrase: Places, length: int, word: Places) -> Places:
    """Return the places of a phrase of `length` words that a word comes straight after.

    A phrase's place is its first word's, and has the LAST flag of its last word.
    """
    if not len(phrase) or not len(word):
        return NOWHERE
    word = np.sort(word)
    wanted = (phrase >> POSITION_SHIFT) + length
    nearest = word.take(word.searchsorted(wanted << POSITION_SHIFT), mode="clip")
    is_next = nearest >> POSITION_SHIFT == wanted
    longer: Places = phrase[is_next] | (nearest[is_next] & LAST)
    return longer


def documents_of(places: Places) -> Array:
    """Return the document of each place."""
    return places >> DOCUMENT_SHIFT


def in_documents_of(places: Places, others: Places) -> Places:
    """Return those places whose documents have one of the others too."""
    shared: Places = places[np.isin(documents_of(places), documents_of(others), kind="table")]
    return shared
