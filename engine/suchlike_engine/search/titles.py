"""The ways in which people type a whole title."""

import re

import regex

from suchlike_engine.values.folding import fold

_YEAR = re.compile(r"(?<=\S)\s*\(\d{4}\)\s*$")
_ARTICLE_LAST = re.compile(r"(.+), (the|an?)")
_ARTICLE_FIRST = re.compile(r"^(the|an?) ")
_PUNCTUATION = regex.compile(r"[^\p{L}\p{M}\p{N}+#]+")
_ASCII_PUNCTUATION = re.compile(r"[^a-z0-9+#]+")  # the same, and several times as quick


def title_key(title: str) -> str:
    """Return a title without case, accents or punctuation, unless punctuation is all it has."""
    folded = fold(title)
    punctuation = _ASCII_PUNCTUATION if folded.isascii() else _PUNCTUATION
    return punctuation.sub(" ", folded.replace("'", "")).strip() or folded


def title_keys(title: str) -> set[str]:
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
