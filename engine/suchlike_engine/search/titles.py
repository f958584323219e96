"""Items by title: exactly, or by how the title starts."""

import re
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import regex

from suchlike_engine.arrays import Array, Arrays, Rows, load, prefixed, save, under
from suchlike_engine.compute.strings import Strings, pack_strings
from suchlike_engine.search.analyser import fold

_YEAR = re.compile(r"(?<=\S)\s*\(\d{4}\)\s*$")
_ARTICLE_LAST = re.compile(r"(.+), (the|an?)")
_ARTICLE_FIRST = re.compile(r"^(the|an?) ")
_PUNCTUATION = regex.compile(r"[^\p{L}\p{M}\p{N}+#]+")
_LAST = "\U0010ffff"


def title_key(title: str) -> str:
    """Without case, accents or punctuation. A title that is nothing else keeps its punctuation."""
    folded = fold(title)
    return _PUNCTUATION.sub(" ", folded.replace("'", "")).strip() or folded


def _keys(title: str) -> set[str]:
    """People type "Matrix, The (1999)" as "the matrix" or "matrix"."""
    bare = fold(_YEAR.sub("", title))
    turned = _ARTICLE_LAST.fullmatch(bare)
    key = title_key(f"{turned[2]} {turned[1]}" if turned else bare)
    keys = {key, _ARTICLE_FIRST.sub("", key)}
    return keys | {title_key(title)} if turned or title.endswith(")") else keys


def pack_titles(titles: Sequence[str]) -> dict[str, Array]:
    entries = sorted(
        (key, row) for row, title in enumerate(titles) if title for key in _keys(title)
    )
    return {
        **prefixed("text", save(pack_strings(titles))),
        **prefixed("keys", save(pack_strings(key for key, _ in entries))),
        "rows": np.array([row for _, row in entries], np.int32),
    }


class Titles:
    def __init__(self, arrays: Arrays) -> None:
        self.text = load(Strings, under("text", arrays))
        self._keys = load(Strings, under("keys", arrays))
        self._rows = arrays["rows"]

    def matching(self, key: str, prefix: bool) -> Rows:
        """A row may come twice."""
        start = bisect_left(self._keys, key)
        if start == len(self._keys) or not self._keys[start].startswith(key):
            return np.zeros(0, np.int64)
        return self._rows[
            start : bisect_left(self._keys, key + (_LAST if prefix else "\0"), start)
        ].astype(np.int64)
