"""A place says where a word occurs. It is one int64, so that sorting puts places in reading order.

    document (26 bits) | field (9) | position (16) | LAST | FIRST | reading (10)

A document is the text of one row of the catalog, and has that row's number, but within a segment
it counts from the segment's first. The reading is 0 in the index; `scan.py` puts there which part
of the query the place was found for.
"""

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array
from suchlike_engine.compute.jit import kernel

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

# Up to this many steps along a list are quicker than a binary search of it.
_MAX_STEPS = 16


def followed_by(phrase: Places, length: int, word: Places) -> Places:
    """Return the places of a phrase of `length` words that a word comes straight after.

    A phrase's place is its first word's, and has the LAST flag of its last word.
    """
    if not len(phrase) or not len(word):
        return NOWHERE
    word = in_documents_of(word, phrase)
    word.sort()
    return _followed_by(phrase, length, word)


@kernel
def _followed_by(phrase: Places, length: int, sorted_word: Places) -> Places:
    longer = np.empty(len(phrase), np.int64)
    size = 0
    at = 0
    previous = np.iinfo(np.int64).max
    for place in phrase:
        wanted = (place >> POSITION_SHIFT) + length
        least = wanted << POSITION_SHIFT
        # Places mostly rise, so the one that is wanted is often a few steps on from the last.
        is_far = at + _MAX_STEPS < len(sorted_word) and sorted_word[at + _MAX_STEPS] < least
        if least < previous or is_far:
            at = int(np.searchsorted(sorted_word, least))
        while at < len(sorted_word) and sorted_word[at] < least:
            at += 1
        previous = least
        if at < len(sorted_word) and sorted_word[at] >> POSITION_SHIFT == wanted:
            longer[size] = place | (sorted_word[at] & LAST)
            size += 1
    return longer[:size].copy()


def documents_of(places: Places) -> Array:
    """Return the document of each place."""
    return places >> DOCUMENT_SHIFT


def fields_of(places: Places) -> Array:
    """Return the field of each place."""
    return (places >> FIELD_SHIFT) % MAX_FIELDS


@kernel
def in_documents_of(places: Places, others: Places) -> Places:
    """Return those places whose documents have one of the others too."""
    last = 0
    for place in others:
        last = max(last, place >> DOCUMENT_SHIFT)
    has_other = np.zeros(last + 1, np.bool_)
    for place in others:
        has_other[place >> DOCUMENT_SHIFT] = True
    shared = np.empty(len(places), np.int64)
    size = 0
    for place in places:
        document = place >> DOCUMENT_SHIFT
        if document <= last and has_other[document]:
            shared[size] = place
            size += 1
    return shared[:size]
