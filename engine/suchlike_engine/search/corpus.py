"""The catalog's text as one caller may see it.

Every lookup passes through the masks here, and every statistic is counted from what passes. So a
hidden field, a hidden item, a draft and a deleted item are all as if they had never been indexed.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.search.codes import code_key
from suchlike_engine.search.lexicon import Lexicon
from suchlike_engine.search.live import TextIndex
from suchlike_engine.search.memo import Memo, remembered
from suchlike_engine.search.places import (
    DOCUMENT_SHIFT,
    FIELD_SHIFT,
    MAX_FIELDS,
    NOWHERE,
    Places,
    followed_by,
)
from suchlike_engine.search.titles import title_key
from suchlike_engine.search.words import keys_of, stems_of

# "names" are the fields of `NAMING_KINDS`.
Where = Literal["title", "names", "anywhere"]

_NO_LIMIT = np.iinfo(np.int64).max
# To look a place up takes this share of the time that it takes to scan it.
_LOOK_UP_COST = 0.15


class Corpus:
    """The visible fields of the visible items. It is kept until text or visibility changes."""

    def __init__(self, index: TextIndex, visible: Mask, columns: Collection[str]) -> None:
        """`visible` (rows,) and `columns` are what the caller may see."""
        config = index.config
        self.analyser = index.analyser
        self.fields = config.fields
        self.visible = visible
        self._index = index
        self.memo = Memo()
        # A callback for each number of places that is read. A public request's raises past its limit.
        self.spend: Callable[[float], None] = lambda places: None
        self.size = int(np.count_nonzero(self.visible))
        segments = index.segments()
        firsts = accumulate((segment.size for segment in segments[:-1]), initial=0)
        self.segments = list(zip(firsts, segments, strict=True))

        # Each of these is (searched fields,).
        kinds = np.array([field.kind for field in self.fields], str)
        self.is_readable = np.array([field.name in columns for field in self.fields], bool)
        self.is_title = self.is_readable & (kinds == "title")
        self.is_tags = kinds == "tags"
        boosts = np.array([field.boost for field in self.fields], np.float32)
        self.boosts = np.where(self.is_readable, boosts, np.float32(0))

        sources = [name in columns for name in config.code_columns]
        self._is_readable_source = np.array([*sources, all(sources)])

    def metered(self, spend: Callable[[float], None]) -> "Corpus":
        """Return the same corpus for one request, with that request's `spend`."""
        _ = self.mean_length, self.title_lengths  # or each copy would work them out again
        metered = copy(self)
        metered.spend = spend
        return metered

    @cached_property
    def lengths(self) -> Array:
        """Each document's length for BM25: (documents,)."""
        return self._index.lengths(self.boosts)

    @cached_property
    def title_lengths(self) -> Array:
        """The words in each document's title, other than stop words: (documents,)."""
        return self._index.lengths(self.is_title.astype(np.float32))

    @cached_property
    def mean_length(self) -> float:
        """The mean length of the visible documents."""
        total = self.lengths[self.visible].sum(dtype=np.float64)
        return float(total) / max(1, self.size) or 1.0

    @remembered
    def word(self, word: str, where: Where = "anywhere") -> Places:
        """Return the places of a word in any of its inflections."""
        return self._places(_with_stem, stems_of(word, self.analyser), where)

    @remembered
    def spelled(self, word: str, where: Where = "anywhere") -> Places:
        """Return the places of a word, whatever its accents and punctuation."""
        return self._places(_spelled, keys_of(word), where)

    @remembered
    def starting(self, start: str, where: Where = "anywhere") -> Places:
        """Return the places of the words that start with some letters."""
        return self._places(_starting, keys_of(start), where)

    @remembered
    def extending(self, start: str, where: Where) -> Places:
        """Return the places of the words that start with some letters and go on."""
        return self._places(_extending, keys_of(start), where)

    @remembered
    def has(self, word: str) -> bool:
        """Return whether a word is anywhere, whatever its accents and punctuation."""
        return len(self._places(_spelled, keys_of(word), "anywhere", limit=1)) > 0

    @remembered
    def has_start(self, start: str) -> bool:
        """Return whether any word starts with some letters."""
        return len(self._places(_starting, keys_of(start), "anywhere", limit=1)) > 0

    def phrase(self, words: Sequence[str], where: Where = "anywhere") -> Places:
        """Return the places of some words in a row, in any of their inflections."""
        return _in_a_row(self.word(word, where) for word in words)

    def quoted(self, words: Sequence[str]) -> Places:
        """Return the places of some words in a row, whatever their accents and punctuation."""
        return _in_a_row(map(self.spelled, words))

    def commonest(self, key: str, prefix: bool = False, among: Mask | None = None) -> str:
        """Return how the catalog most often writes a key, or a word that starts with it, or "".

        `among` (documents,) narrows the visible ones that are counted.
        """
        visible = self.visible if among is None else among
        counts: Counter[str] = Counter()
        for first, segment in self.segments:
            words = segment.lexicon.spellings.find(key, prefix)
            found = _count(words, segment.starts, segment.places, visible[first:], self.is_readable)
            if found.any():
                counts[segment.lexicon.words[words[found.argmax()]]] += int(found.max())
        return min(counts, key=lambda word: (-counts[word], word), default="")

    def lexicons(self) -> Iterator[Lexicon]:
        """Yield each segment's words. They include hidden ones, so each must be looked up here."""
        return (segment.lexicon for _, segment in self.segments)

    def titled(self, title: str) -> Rows:
        """Return the rows that have this title."""
        if not self.is_title.any():
            return NO_ROWS
        key = title_key(title)
        found = [(first, segment.titles.find(key)) for first, segment in self.segments]
        return self._visible_rows(
            [first + documents for first, documents in found if len(documents)]
        )

    def coded(self, code: str, prefix: bool = False) -> Rows:
        """Return the rows that have this id, SKU or barcode. A row may come more than once."""
        key = code_key(code)
        documents = []
        for first, segment in self.segments:
            codes = segment.codes.find(key, prefix)
            if len(codes):
                owners, sources = segment.code_owners[codes].T
                documents.append(first + owners[self._is_readable_source[sources]])
        return self._visible_rows(documents)

    def _visible_rows(self, parts: list[Array]) -> Rows:
        if not any(map(len, parts)):
            return NO_ROWS
        documents = np.concatenate(parts, dtype=np.int64)
        rows: Rows = documents[self.visible[documents]]
        return rows

    def _places(
        self,
        find: Callable[[Lexicon, str], Array],
        keys: list[str],
        where: Where,
        limit: int = _NO_LIMIT,
    ) -> Places:
        """Return the visible places of the words that any of these keys finds, in no order."""
        fields = self.is_title if where == "title" else self.is_readable
        lists = 2 if where == "anywhere" else 1
        parts = []
        for first, segment in self.segments:
            words = find(segment.lexicon, keys[0])
            for key in keys[1:]:
                words = np.union1d(words, find(segment.lexicon, key))
            if len(words):
                starts = segment.starts
                parts.append(
                    _gather(
                        words, lists, starts, segment.places, first, self.visible, fields, limit
                    )
                )
        places = parts[0] if len(parts) == 1 else np.concatenate([NOWHERE, *parts])
        self.spend(_LOOK_UP_COST * len(places))
        return places


def _with_stem(lexicon: Lexicon, stem: str) -> Array:
    return lexicon.stems.find(stem)


def _spelled(lexicon: Lexicon, key: str) -> Array:
    return lexicon.spellings.find(key)


def _starting(lexicon: Lexicon, key: str) -> Array:
    return lexicon.spellings.find(key, prefix=True)


def _extending(lexicon: Lexicon, key: str) -> Array:
    return lexicon.spellings.extending(key)


def _in_a_row(words: Iterator[Places]) -> Places:
    """Return the places of a phrase from those of its words, of which it reads only enough."""
    places = next(words)
    length = 1
    while len(places) and (word := next(words, None)) is not None:
        places = followed_by(places, length, word)
        length += 1
    return places


@kernel
def _gather(
    words: Array,
    lists: int,
    starts: Rows,
    places: Places,
    first_document: int,
    visible: Mask,
    fields: Mask,
    limit: int,
) -> Places:
    """Return up to `limit` visible places from the first `lists` lists of each word."""
    room = 0
    for word in words:
        room += starts[2 * word + lists] - starts[2 * word]
    found = np.empty(min(room, limit), np.int64)
    size = 0
    for word in words:
        for entry in range(starts[2 * word], starts[2 * word + lists]):
            place = places[entry] + (first_document << DOCUMENT_SHIFT)
            if visible[place >> DOCUMENT_SHIFT] and fields[(place >> FIELD_SHIFT) % MAX_FIELDS]:
                found[size] = place
                size += 1
                if size == limit:
                    return found
    # A copy lets go of the spare room, which the memo would not count.
    return found if size == len(found) else found[:size].copy()


@kernel
def _count(words: Array, starts: Rows, places: Places, visible: Mask, fields: Mask) -> Rows:
    """Return the number of each word's visible places."""
    counts = np.zeros(len(words), np.int64)
    for at, word in enumerate(words):
        for place in places[starts[2 * word] : starts[2 * word + 2]]:
            if visible[place >> DOCUMENT_SHIFT] and fields[(place >> FIELD_SHIFT) % MAX_FIELDS]:
                counts[at] += 1
    return counts
