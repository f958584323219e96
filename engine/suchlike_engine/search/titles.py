"""Find items by title: exactly, or by how the title starts."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.compute.strings import Strings, pack_strings
from suchlike_engine.values.folding import fold

_YEAR = re.compile(r"(?<=\S)\s*\(\d{4}\)\s*$")
_ARTICLE_LAST = re.compile(r"(.+), (the|an?)")
_ARTICLE_FIRST = re.compile(r"^(the|an?) ")
_PUNCTUATION = regex.compile(r"[^\p{L}\p{M}\p{N}+#]+")
_LOWEST_CHARACTER = "\0"
_HIGHEST_CHARACTER = "\U0010ffff"


class TitleArrays(NamedTuple):
    """Every title, and a sorted list of the ways in which people type them."""

    text: Strings  # (items,)
    keys: Strings  # (keys,), sorted
    rows: Array  # (keys,) int32, the item that each key belongs to


class Titles:
    """The titles of a run of items, which can be looked up by binary search."""

    def __init__(self, stored: TitleArrays) -> None:
        self.text = stored.text
        self._keys = stored.keys
        self._rows = stored.rows

    def matching(self, key: str, prefix: bool) -> Rows:
        """Return the rows whose title has this key, or starts with it. A row may come twice."""
        start = bisect_left(self._keys, key)
        if start == len(self._keys) or not self._keys[start].startswith(key):
            return np.zeros(0, np.int64)
        upper_bound = key + (_HIGHEST_CHARACTER if prefix else _LOWEST_CHARACTER)
        end = bisect_left(self._keys, upper_bound, start)
        return self._rows[start:end].astype(np.int64)


def title_key(title: str) -> str:
    """Return a title without case, accents or punctuation, unless punctuation is all it has."""
    folded = fold(title)
    return _PUNCTUATION.sub(" ", folded.replace("'", "")).strip() or folded


def pack_titles(titles: Sequence[str]) -> TitleArrays:
    """Index the titles of a run of items."""
    entries: list[tuple[str, int]] = []
    for row, title in enumerate(titles):
        if title:
            entries += [(key, row) for key in _keys_of(title)]
    entries.sort()
    return TitleArrays(
        text=pack_strings(titles),
        keys=pack_strings(key for key, _ in entries),
        rows=np.array([row for _, row in entries], np.int32),
    )


def _keys_of(title: str) -> set[str]:
    """Return the keys of a title: "Matrix, The (1999)" is also "the matrix" and "matrix"."""
    bare = fold(_YEAR.sub("", title))
    inverted = _ARTICLE_LAST.fullmatch(bare)
    if inverted:
        name, article = inverted.groups()
        bare = f"{article} {name}"
    key = title_key(bare)
    keys = {key, _ARTICLE_FIRST.sub("", key)}
    if inverted or title.endswith(")"):
        keys.add(title_key(title))
    return keys
