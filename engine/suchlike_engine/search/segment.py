"""The positional inverted index of some documents: the built items, or a batch of live ones."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.strings import Strings, pack_strings
from suchlike_engine.compute.tokenising import tokenise_all
from suchlike_engine.search.analyser import analyser_of
from suchlike_engine.search.codes import code_key
from suchlike_engine.search.config import NAMING_KINDS, Document, SearchConfig
from suchlike_engine.search.keys import KeyIndex
from suchlike_engine.search.lexicon import Lexicon
from suchlike_engine.search.places import (
    DOCUMENT_SHIFT,
    FIELD_SHIFT,
    FIRST,
    LAST,
    MAX_FIELDS,
    MAX_POSITION,
    POSITION_SHIFT,
    Places,
)
from suchlike_engine.search.tag_index import TagCollector, TagIndex, tag_name
from suchlike_engine.search.titles import title_keys
from suchlike_engine.search.words import split_words

# Tags repeat, so the names of this many are kept while a segment is made.
_CACHED_TAGS = 100_000


@dataclass(frozen=True, eq=False)
class Segment:
    """Documents are numbered from 0 in each segment."""

    lexicon: Lexicon
    # Word w has two lists of places: 2w for the fields that name an item, and 2w + 1 for the rest.
    starts: Rows  # (2 × words + 1,)
    places: Places
    lengths: Floats  # (searched fields, documents), in words other than stop words
    titles: KeyIndex  # `title_keys`, pointing at documents
    codes: KeyIndex  # `code_key`, pointing at rows of `code_owners`
    code_owners: Array  # (codes, 2) int32: the document and the source of each
    tags: TagIndex

    @property
    def size(self) -> int:
        """The number of documents."""
        return int(self.lengths.shape[1])


@dataclass(frozen=True, eq=False)
class SearchArrays:
    """What a generation stores for search."""

    config: SearchConfig
    built: Segment
    titles: Strings  # (items,), as they are shown, so that no item has to be decoded for its own


class _Numbers(dict[str, int]):
    """Numbers words as they are first seen. As it is a dict, only a new word runs any Python."""

    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return self[word]


def make_segment(documents: Iterable[Document], config: SearchConfig) -> Segment:
    """Index some documents."""
    builder = _SegmentBuilder(config)
    for document in documents:
        builder.add(document)
    return builder.pack()


class _SegmentBuilder:
    """Lays the words of all documents end to end, and then inverts them."""

    def __init__(self, config: SearchConfig) -> None:
        self._config = config
        self._size = 0
        # Each title, tag or text, and the place of its cell.
        self._texts: list[str] = []
        self._cells = array("q")
        self._titles: list[tuple[str, int]] = []
        self._codes: list[str] = []
        self._code_owners = array("i")
        self._tags = TagCollector()
        self._tag_name = lru_cache(_CACHED_TAGS)(tag_name)

    def add(self, document: Document) -> None:
        """Take in the next document."""
        number = self._size
        self._size += 1
        for at, field in enumerate(self._config.fields):
            for text in document.cells[at]:
                if field.kind == "tags":
                    self._tags.add(self._tag_name(field.name, text), at, number)
                if field.kind == "title":
                    self._titles += [(key, number) for key in title_keys(text)]
                self._texts.append(text)
                self._cells.append(number << DOCUMENT_SHIFT | at << FIELD_SHIFT)
        for code, source in document.codes:
            self._codes.append(code_key(code))
            self._code_owners.extend((number, source))

    def pack(self) -> Segment:
        """Return the index of all that was added."""
        analyser = analyser_of(self._config.language)
        numbers = _Numbers()
        tokens, token_starts = tokenise_all(
            pack_strings(self._texts), lambda text: map(numbers.__getitem__, split_words(text))
        )
        words = list(numbers)
        kinds = [field.kind for field in self._config.fields]
        lengths = np.zeros((len(kinds), self._size), np.float32)
        starts, places = _invert(
            tokens,
            np.asarray(self._cells),
            token_starts[1:],
            np.array([analyser.is_stop_word(word) for word in words], bool),
            np.array([0 if kind in NAMING_KINDS else 1 for kind in kinds], np.int64),
            np.array([kind == "title" for kind in kinds], bool),
            lengths,
        )
        return Segment(
            lexicon=Lexicon.of(words, analyser),
            starts=starts,
            places=places,
            lengths=lengths,
            titles=KeyIndex.of(self._titles),
            codes=KeyIndex.of((code, at) for at, code in enumerate(self._codes)),
            code_owners=np.array(self._code_owners, np.int32).reshape(-1, 2),
            tags=self._tags.pack(),
        )


@kernel
def _invert(
    tokens: Array,
    cells: Places,
    ends: Rows,
    is_stop_word: Mask,
    list_of_field: Rows,
    is_title: Mask,
    lengths: Floats,
) -> tuple[Rows, Places]:
    """Sort the tokens' places by word with a counting sort, and fill in `lengths`."""
    starts = np.zeros(2 * len(is_stop_word) + 1, np.int64)
    start = 0
    for value, end in enumerate(ends):
        field = (cells[value] >> FIELD_SHIFT) % MAX_FIELDS
        for at in range(start, end):
            starts[2 * tokens[at] + list_of_field[field] + 1] += 1
            if not is_stop_word[tokens[at]]:
                lengths[field, cells[value] >> DOCUMENT_SHIFT] += 1
        start = end
    for at in range(1, len(starts)):
        starts[at] += starts[at - 1]

    places = np.empty(len(tokens), np.int64)
    free = starts.copy()
    start = 0
    position = 0
    for value, end in enumerate(ends):
        field = (cells[value] >> FIELD_SHIFT) % MAX_FIELDS
        # A gap between the tags of a cell keeps a phrase from running across two.
        position = position + 1 if value and cells[value] == cells[value - 1] else 0
        for at in range(start, end):
            place = cells[value] | min(position, MAX_POSITION) << POSITION_SHIFT
            # People leave out a title's article, so the word after one starts it too.
            if at == start or (at == start + 1 and is_title[field] and is_stop_word[tokens[start]]):
                place |= FIRST
            if at == end - 1:
                place |= LAST
            postings = 2 * tokens[at] + list_of_field[field]
            places[free[postings]] = place
            free[postings] += 1
            position += 1
        start = end
    return starts, places
