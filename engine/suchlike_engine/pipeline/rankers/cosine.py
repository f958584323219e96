"""Rank by the plain cosine with a query: a vector, or a text under a classic encoder."""

from collections import Counter

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.top_k import distinct
from suchlike_engine.content.space import Content, QueryVector
from suchlike_engine.content.vocabulary import frequencies
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.search_reasons import search_reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_engine.pipeline.rankers.text import code_bonuses
from suchlike_engine.search.analyser import plain_words
from suchlike_engine.search.matching import WordMatches
from suchlike_engine.search.words import split_words
from suchlike_schemas.results import Why


class VectorRanker:
    """Ranks by the cosine with one vector."""

    def __init__(self, content: Content, query_vector: QueryVector) -> None:
        self._content = content
        self._query_vector = query_vector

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
                f"Has a cosine of {cosine:.2f} with the query's vector",
                [],
                {"vector": round(cosine, 4)},
                "near_vector",
                {"cosine": round(cosine, 2)},
            )
            for cosine in self.similarities(rows).tolist()
        ]


class ClassicTextRanker(VectorRanker):
    """Ranks a text's matches under `counts`, `tfidf` and `sbert`. Only a code adds to the cosine."""

    def __init__(
        self,
        catalog: Catalog,
        matches: WordMatches,
        vector: QueryVector,
        close_cosine: float | None,
    ) -> None:
        """A `close_cosine` says that the vector is an embedding, and from when an item is close."""
        super().__init__(catalog.content, vector)
        self._catalog = catalog
        self._matches = matches
        self._close_cosine = close_cosine

    def scores(self, rows: Rows) -> Floats:
        if not self._matches.codes:
            return self.similarities(rows)
        return self.similarities(rows) + code_bonuses(self._matches, rows)

    def retrieve(self, scope: Scope, count: int) -> Rows:
        # A match may have a cosine of 0, such as one by its stem, so there must be enough of those.
        others = scope.keep(scope.allowed.rows[: count + len(scope.skip)])
        coded = scope.keep(np.fromiter(self._matches.codes, np.int64))
        return distinct(np.concatenate([super().retrieve(scope, count), others, coded]))

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        cosines = self.similarities(rows).tolist()
        bonuses = code_bonuses(self._matches, rows).tolist()
        name = "words" if self._close_cosine is None else "meaning"
        signals = [
            {name: round(cosine, 4)} | ({"code": bonus} if bonus else {})
            for cosine, bonus in zip(cosines, bonuses, strict=True)
        ]
        least = np.inf if self._close_cosine is None else self._close_cosine
        is_close = [cosine >= least for cosine in cosines]
        return search_reasons(self._catalog, self._matches, rows, signals, is_close)


def plain_words_vector(content: Content, matches: WordMatches) -> QueryVector:
    """Return the vector of a query's words under `counts` or `tfidf`.

    Their synonyms and other spacings join them, where an item has those.
    """
    meant = matches.meant
    counts = Counter(plain_words(meant.text))
    for reading in meant.readings:
        if reading.weight and len(reading.places) and not reading.label.endswith("…"):
            counts.update(word for word in plain_words(reading.label) if word not in counts)
    namespace = content.config.blocks[0].namespace
    columns = np.array([content.vocabulary.find(namespace, word) for word in counts], np.int64)
    weights = np.array(list(counts.values()), np.float64)
    if content.config.encoder == "tfidf":
        # A word that no item has has no IDF, and one that only a draft has is no different.
        is_visible = [
            len(matches.corpus.phrase(split_words(word) or [word])) > 0 for word in counts
        ]
        known = (columns >= 0) & np.array(is_visible, bool)
        weights[~known] = 0
        built_frequencies = frequencies(content.frequencies, columns[known])
        weights[known] *= np.log10(content.config.items / built_frequencies)
    return content.sparse_query_vector(columns, weights)
