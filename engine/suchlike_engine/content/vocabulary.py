"""The sparse columns: one for each word, tag and stretch of a number's range."""

import numpy as np

from suchlike_engine.arrays import Array, Arrays, load, prefixed, save, under
from suchlike_engine.compute.strings import Strings, StringTable, pack_strings, pack_table

TERMS = "term"  # the namespace of stemmed words, which search and the words block share


class Vocabulary:
    """The build's columns, and after them those that live items bring. It only ever grows."""

    def __init__(self, arrays: Arrays | None = None) -> None:
        self._keys = load(StringTable, under("keys", arrays) if arrays else save(pack_table([])))
        self._labels = load(Strings, under("labels", arrays) if arrays else save(pack_strings([])))
        self._built = len(self._keys)
        self._added: dict[str, int] = {}
        self._added_labels: list[str] = []

    def __len__(self) -> int:
        return self._built + len(self._added_labels)

    def find(self, namespace: str, token: str) -> int:
        key = f"{namespace}\0{token}"
        column = self._keys.find(key) if self._built else -1
        return column if column >= 0 else self._added.get(key, -1)

    def add(self, namespace: str, token: str, label: str) -> int:
        self._added_labels.append(label)
        self._added[f"{namespace}\0{token}"] = column = len(self) - 1
        return column

    def label(self, column: int) -> str:
        """A tag or name as the catalog first wrote it; a word as it is counted."""
        return (
            self._labels[column]
            if column < self._built
            else self._added_labels[column - self._built]
        )

    def arrays(self) -> dict[str, Array]:
        return prefixed("keys", save(pack_table(list(self._added)))) | prefixed(
            "labels", save(pack_strings(self._added_labels))
        )


def frequencies(known: Array, columns: Array) -> Array:
    """How many built items have each column. One that the build never saw counts as rare."""
    found = np.ones(len(columns))
    built = columns < len(known)
    found[built] = np.maximum(known[columns[built]], 1)
    return found
