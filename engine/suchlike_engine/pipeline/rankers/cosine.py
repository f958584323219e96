"""Rank by the plain cosine with a query: a vector, or a text under a classic encoder."""

from collections import Counter

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.top_k import Ranked
from suchlike_engine.content.space import Content, QueryVector
from suchlike_engine.content.vocabulary import frequencies
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.text import matched_words
from suchlike_engine.search.analyser import plain_words
from suchlike_schemas.results import Why


class VectorRanker:
    """`signal` is "vector" or "meaning"."""

    def __init__(self, content: Content, query_vector: QueryVector, signal: str) -> None:
        self._content, self._query_vector, self._signal = content, query_vector, signal

    def similarities(self, rows: Rows) -> Floats:
        return self._content.cosines(self._query_vector, rows)

    def top(self, scope: Scope, count: int) -> Ranked:
        return self._content.nearest(self._query_vector, scope, count) if self._query_vector.length else Ranked()

    def explain(self, rows: Rows) -> list[Why]:
        return [
            Why(f"Has a cosine of {cosine:.2f} with the query's {self._signal}", [], {self._signal: round(cosine, 4)})
            for cosine in self.similarities(rows).tolist()
        ]


class PlainWordsRanker(VectorRanker):
    """For `counts` and `tfidf`. An item with none of the words is no result."""

    def __init__(self, content: Content, text: str) -> None:
        counts = Counter(plain_words(text))
        namespace = content.config.blocks[0].namespace
        self._words = list(counts)
        self._columns = np.array([content.vocabulary.find(namespace, word) for word in counts], np.int64)
        self._weights = np.array(list(counts.values()), np.float64)
        if content.config.encoder == "tfidf":
            known = self._columns >= 0
            self._weights[~known] = 0  # a word that no item has has no IDF
            self._weights[known] *= np.log10(
                content.config.items / frequencies(content.frequencies, self._columns[known])
            )
        super().__init__(content, content.sparse_query_vector(self._columns, self._weights), "words")

    def top(self, scope: Scope, count: int) -> Ranked:
        ranked = super().top(scope, count)
        return ranked.take(ranked.scores > 0)

    def explain(self, rows: Rows) -> list[Why]:
        amounts = np.zeros((len(rows), len(self._words)))
        for at in np.flatnonzero(self._columns >= 0):
            word = self._content.sparse_query_vector(self._columns[at : at + 1], np.ones(1))
            amounts[:, at] = self._weights[at] * self._content.cosines(word, rows)
        return [
            Why(f"Has {matched_words(self._words, by_word)}", [], {"words": round(cosine, 4)})
            for by_word, cosine in zip(amounts.tolist(), self.similarities(rows).tolist(), strict=True)
        ]
