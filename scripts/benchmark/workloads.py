"""The queries that the benchmark asks. No two of one list are the same."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from scripts.benchmark.inputs import BenchmarkInputs

Query = dict[str, Any]

# What a results page adds to its search.
FACETS = ["brand", "category", "price"]
RESULTS_PAGE: Query = {"facets": FACETS, "sort": "price"}

_LIKES = 10
_CART_ITEMS = 3
_SEARCH_WORDS = 4
_MOST_TYPED_WORDS = 3
# Texts are taken from this many titles.
_TITLES = 100_000
# Texts are drawn this many times over, since some come out the same.
_OVERDRAW = 3
# A shorter word is never misspelt.
_MIN_TYPO_LENGTH = 5


class Workloads:
    """Makes queries for the catalog of one size."""

    def __init__(self, inputs: BenchmarkInputs, size: int) -> None:
        self._inputs = inputs
        self._size = size
        self._random = np.random.default_rng(2)

    @cached_property
    def _titles(self) -> list[list[str]]:
        """The words of each title."""
        return [title.split() for title in self._inputs.items(self._size)["title"][:_TITLES]]

    def similar(self, count: int) -> list[Query]:
        """Return queries for the items like one, with one other excluded."""
        return [{"item": item, "exclude": [other]} for item, other in self._item_lists(count, 2)]

    def recommend(self, count: int, likes: int = _LIKES) -> list[Query]:
        """Return queries with some liked items."""
        return [{"likes": items} for items in self._item_lists(count, likes)]

    def together(self, count: int) -> list[Query]:
        """Return queries for what goes with a cart."""
        return [{"items": items} for items in self._item_lists(count, _CART_ITEMS)]

    def users(self, count: int) -> list[str]:
        """Return users of the log."""
        users = self._inputs.users(self._size)
        return [str(user) for user in self._random.permutation(users)[:count]]

    def search(self, count: int) -> list[Query]:
        """Return searches for four words in a row from a title."""
        runs = (
            words[start : start + _SEARCH_WORDS]
            for words, start, _ in self._places(count, _SEARCH_WORDS)
        )
        return _text_queries((" ".join(run) for run in runs), count)

    def misspelt(self, count: int) -> list[Query]:
        """Return searches in which two letters of the longest word have changed places."""
        texts = []
        for query in self.search(count):
            word = max(query["q"].split(), key=len)
            if len(word) >= _MIN_TYPO_LENGTH:
                texts.append(query["q"].replace(word, word[:2] + word[3] + word[2] + word[4:]))
        return _text_queries(texts, count)

    def suggest(self, count: int) -> list[Query]:
        """Return up to three words from within a title, cut anywhere."""
        texts = []
        for words, start, share in self._places(count, 1):
            text = " ".join(words[start : start + _MOST_TYPED_WORDS])
            texts.append(text[: 1 + int(share * len(text))])
        return _text_queries(texts, count)

    def _item_lists(self, count: int, length: int) -> list[list[int]]:
        drawn = self._random.integers(self._size, size=(count, length)).tolist()
        return [list(items) for items in dict.fromkeys(map(tuple, drawn))]

    def _places(self, count: int, min_words: int) -> Iterable[tuple[list[str], int, float]]:
        """Yield a title's words, a place with `min_words` from it on, and a number below 1."""
        titles = [words for words in self._titles if len(words) >= min_words]
        for title, start, share in self._random.random((_OVERDRAW * count, 3)).tolist():
            words = titles[int(title * len(titles))]
            yield words, int(start * (len(words) - min_words + 1)), share


def with_options(queries: list[Query], options: Query) -> list[Query]:
    """Return the queries, each with these options too."""
    return [query | options for query in queries]


def _text_queries(texts: Iterable[str], count: int) -> list[Query]:
    return [{"q": text} for text in list(dict.fromkeys(texts))[:count]]
