"""Rank by the plain cosine with a query: a vector, or a text under a classic encoder."""

from collections import Counter

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.top_k import rounded
from suchlike_engine.content.space import Content, QueryVector
from suchlike_engine.content.vocabulary import frequencies
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.phrases import matched_words
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_engine.search.analyser import plain_words
from suchlike_schemas.results import Why


class VectorRanker:
    """Ranks by the cosine with one vector."""

    def __init__(self, content: Content, query_vector: QueryVector, signal: str) -> None:
        """`signal` is what a reason calls the query's vector: "vector" or "meaning"."""
        self._content = content
        self._query_vector = query_vector
        self._signal = signal

    def similarities(self, rows: Rows) -> Floats:
        return self._content.cosines(self._query_vector, rows)

    def scores(self, rows: Rows) -> Floats:
        return self.similarities(rows)

    def retrieve(self, scope: Scope, count: int) -> Rows:
        return self._content.candidates(self._query_vector, scope, count)

    def score(self, rows: Rows) -> Scored:
        return Scored(rows, self.scores(rows))

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        return [
            Why(
                f"Has a cosine of {cosine:.2f} with the query's {self._signal}",
                [],
                {self._signal: round(cosine, 4)},
            )
            for cosine in self.similarities(rows).tolist()
        ]


class PlainWordsRanker(VectorRanker):
    """Ranks a text under the encoders `counts` and `tfidf`.

    An item with none of its words is no result.
    """

    def __init__(self, content: Content, text: str) -> None:
        counts = Counter(plain_words(text))
        namespace = content.config.blocks[0].namespace
        columns = np.array([content.vocabulary.find(namespace, word) for word in counts], np.int64)
        weights = np.array(list(counts.values()), np.float64)
        if content.config.encoder == "tfidf":
            known = columns >= 0
            weights[~known] = 0  # a word that no item has has no IDF
            weights[known] *= np.log10(
                content.config.items / frequencies(content.frequencies, columns[known])
            )
        super().__init__(content, content.sparse_query_vector(columns, weights), "words")
        self._words = list(counts)
        self._columns = columns  # (words,), or -1
        self._weights = weights  # (words,)

    def score(self, rows: Rows) -> Scored:
        scores = self.scores(rows)
        matches = rounded(scores) > 0
        return Scored(rows[matches], scores[matches])

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        amounts = np.zeros((len(rows), len(self._words)))
        for word in np.flatnonzero(self._columns >= 0):
            alone = self._content.sparse_query_vector(self._columns[word : word + 1], np.ones(1))
            amounts[:, word] = self._weights[word] * self._content.cosines(alone, rows)
        return [
            Why(f"Has {matched_words(self._words, by_word)}", [], {"words": round(cosine, 4)})
            for by_word, cosine in zip(
                amounts.tolist(), self.similarities(rows).tolist(), strict=True
            )
        ]
