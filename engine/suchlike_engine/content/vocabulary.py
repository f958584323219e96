"""The sparse columns: one for each word, tag, name, and stretch of a number's range."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.compute.strings import Strings, StringTable, pack_strings, pack_table


class VocabularyArrays(NamedTuple):
    """The sparse columns of a build. Both are (columns,)."""

    keys: StringTable  # a namespace and a token, with a null character between them
    labels: Strings  # how a reason shows the token


class Vocabulary:
    """The build's columns, and after them those that live items bring. It only ever grows."""

    def __init__(self, stored: VocabularyArrays | None = None) -> None:
        """A build starts with nothing stored, and adds every column."""
        if stored is None:
            stored = VocabularyArrays(pack_table([]), pack_strings([]))
        self._keys = stored.keys
        self._labels = stored.labels
        self._built = len(stored.keys)
        self._added: dict[str, int] = {}
        self._added_labels: list[str] = []

    def __len__(self) -> int:
        return self._built + len(self._added_labels)

    def find(self, namespace: str, token: str) -> int:
        """Return a token's column, or -1."""
        key = f"{namespace}\0{token}"
        if self._built:
            column = self._keys.find(key)
            if column >= 0:
                return column
        return self._added.get(key, -1)

    def add(self, namespace: str, token: str, label: str) -> int:
        """Give a new token the next column, and return it."""
        column = len(self)
        # The label goes in first, since other threads may find the column at once.
        self._added_labels.append(label)
        self._added[f"{namespace}\0{token}"] = column
        return column

    def label(self, column: int) -> str:
        """Return a tag or name as the catalog first wrote it, or a word as it is counted."""
        if column < self._built:
            return self._labels[column]
        return self._added_labels[column - self._built]

    def pack(self) -> VocabularyArrays:
        """Return the columns that were added, for a build to store."""
        return VocabularyArrays(pack_table(list(self._added)), pack_strings(self._added_labels))


def frequencies(built_frequencies: Array, columns: Array) -> Array:
    """Return the columns' document frequencies. One that the build never saw gets 1."""
    found = np.ones(len(columns))
    is_built = columns < len(built_frequencies)
    found[is_built] = np.maximum(built_frequencies[columns[is_built]], 1)
    return found
