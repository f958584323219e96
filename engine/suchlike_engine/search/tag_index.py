"""The distinct tags of one segment, such as brands and categories, by the start of any word."""

from array import array
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.strings import StringTable, pack_table
from suchlike_engine.search.keys import KeyIndex
from suchlike_engine.search.words import key_of, split_words
from suchlike_engine.values.cells import tag_key

# A tag with more words than this is no brand or category, and is not offered.
_MAX_WORDS = 8


@dataclass(frozen=True, eq=False)
class TagIndex:
    """Tags as filters tell them apart, sorted by name. A name is `tag_name`."""

    names: StringTable  # (tags,)
    fields: Array  # (tags,) int32, positions among the searched fields
    endings: KeyIndex  # each tag's keys from each of its words on, without spaces
    starts: Rows  # (tags + 1,)
    documents: Array  # (entries,) int32, those that have each tag, rising

    def commonest(self, tags: Array, fields: Mask, allowed: Mask, count: int) -> Rows:
        """Return those `count` tags of the visible `fields` that the most allowed documents have.

        It is (tags, 4): each tag, its field, the number of those documents, and the first of them.
        """
        return _commonest(tags, self.fields, self.starts, self.documents, fields, allowed, count)

    def count(self, name: str, allowed: Mask) -> int:
        """Return how many allowed documents have the tag of this name."""
        tag = self.names.find(name)
        return _count(tag, self.starts, self.documents, allowed)[0] if tag >= 0 else 0


def tag_name(field_name: str, tag: str) -> str:
    """Return what a tag is called in every segment."""
    return f"{tag_key(tag)}\0{field_name}"


def tag_text(name: str) -> str:
    """Return a tag's name without its field."""
    return name.rpartition("\0")[0]


class TagCollector:
    """Gathers the tags of documents that come in order."""

    def __init__(self) -> None:
        self._documents: dict[tuple[str, int], array[int]] = defaultdict(lambda: array("i"))

    def add(self, name: str, field: int, document: int) -> None:
        """Note that a document has the tag of this name."""
        documents = self._documents[name, field]
        if not documents or documents[-1] != document:
            documents.append(document)

    def pack(self) -> TagIndex:
        """Return the index of all that was added."""
        tags = sorted(self._documents)
        endings = []
        documents = array("i")
        starts = [0]
        for number, tag in enumerate(tags):
            keys = [key_of(word) for word in split_words(tag_text(tag[0]))]
            if len(keys) <= _MAX_WORDS:
                endings += [("".join(keys[start:]), number) for start in range(len(keys))]
            documents += self._documents[tag]
            starts.append(len(documents))
        return TagIndex(
            names=pack_table([name for name, _ in tags]),
            fields=np.array([field for _, field in tags], np.int32),
            endings=KeyIndex.of(endings),
            starts=np.array(starts, np.int64),
            documents=np.array(documents, np.int32),
        )


@kernel
def _count(tag: int, starts: Rows, documents: Array, allowed: Mask) -> tuple[int, int]:
    count = 0
    first = -1
    for entry in range(starts[tag + 1] - 1, starts[tag] - 1, -1):
        if allowed[documents[entry]]:
            count += 1
            first = documents[entry]
    return count, first


@kernel
def _commonest(
    tags: Array,
    field_of: Array,
    starts: Rows,
    documents: Array,
    fields: Mask,
    allowed: Mask,
    count: int,
) -> Rows:
    """Keep the best in order by insertion. Of equally common tags, the first by name is better."""
    best = np.zeros((count + 1, 4), np.int64)
    ranked = best[:, 0]
    counts = best[:, 2]
    size = 0
    for tag in tags:
        could_enter = starts[tag + 1] - starts[tag] >= counts[count - 1]
        if not (could_enter and fields[field_of[tag]]):
            continue
        items, first = _count(int(tag), starts, documents, allowed)
        is_new = items > 0
        for at in range(size):
            is_new &= ranked[at] != tag
        if not is_new:
            continue
        at = size
        while at and (items > counts[at - 1] or (items == counts[at - 1] and tag < ranked[at - 1])):
            for column in range(4):
                best[at, column] = best[at - 1, column]
            at -= 1
        best[at, 0] = tag
        best[at, 1] = field_of[tag]
        best[at, 2] = items
        best[at, 3] = first
        size = min(size + 1, count)
    return best[:size]
