"""Rank for a text, by its words and its meaning together. docs/search.md has the formula."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Floats, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.compute.top_k import distinct
from suchlike_engine.content.space import QueryVector
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.search_reasons import search_reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_engine.search import scan
from suchlike_engine.search.matching import WordMatches
from suchlike_schemas.results import Why

# With no more matches than this beyond those that are wanted, all are scored. Of more, this many
# to spare are taken by their words.
_SPARE = 250
# The best BM25 score counts for this much beside the cosine.
_BM25_WEIGHT = 0.5
# A best match below this share of the highest BM25 possible is not scaled up to 1.
_FAIR_MATCH = 0.3
# What the scan's other features count for, by the signal that they are part of.
_WEIGHTS = {
    "words": {scan.IN_TITLE: 0.1, scan.ADJACENT: 0.1},
    "title": {scan.TITLE_START: 0.1, scan.TITLE_SHARE: 0.4},
    "name": {scan.NAME: 0.3},
}
# Each is more than all before it can add up to, so that an exact title comes first, after a code.
TITLE_BONUS = 2.5
CODE_BONUS = 5.0
# The most popular item that has all the words gains this much.
_POPULARITY_WEIGHT = 0.15
# So many people are added to the most that any match has, so that the first few lift little.
_POPULARITY_PRIOR = 5.0

SIGNALS = ("words", "title", "name", "popularity", "code", "meaning")
_WORDS, _TITLE, _NAME, _POPULARITY, _CODE, _MEANING = range(len(SIGNALS))


def _weight_matrix() -> Floats:
    """Return `_WEIGHTS` as (features, signals)."""
    matrix = np.zeros((scan.FEATURES, len(SIGNALS)), np.float32)
    for signal, weights in _WEIGHTS.items():
        matrix[list(weights), SIGNALS.index(signal)] = list(weights.values())
    return matrix


_WEIGHT_MATRIX = _weight_matrix()


class Meaning(NamedTuple):
    """A query's embedding, and the items that it finds."""

    vector: QueryVector
    close: Rows  # the visible items that match by meaning alone
    close_cosine: float  # from this on, a reason calls an item close


class TextRanker:
    """A hybrid of BM25 and dense retrieval. Without the query's `meaning`, it has words alone."""

    def __init__(
        self, catalog: Catalog, matches: WordMatches, meaning: Meaning | None, popularity: Floats
    ) -> None:
        """`popularity` is (rows,)."""
        self._catalog = catalog
        self._matches = matches
        self._meaning = meaning
        self._popularity = popularity
        features = matches.scan.features
        self._weights = _WEIGHT_MATRIX.copy()
        highest = max(float(features[:, scan.BM25].max(initial=0)), _FAIR_MATCH)
        self._weights[scan.BM25, _WORDS] = _BM25_WEIGHT / highest
        coverage = features[:, scan.COVERAGE]
        self._best_coverage = float(coverage.max(initial=0)) or 1.0
        most_popular = popularity[matches.rows[coverage == self._best_coverage]].max(initial=0)
        self._most_popular = float(most_popular) + _POPULARITY_PRIOR

    def similarities(self, rows: Rows) -> Floats:
        """Return the model's cosines or, with no model, BM25 as a share of the highest possible."""
        if self._meaning:
            return self._catalog.content.cosines(self._meaning.vector, rows)
        return self._matches.bm25(rows)

    def retrieve(self, scope: Scope, count: int) -> Rows:
        wanted = count + len(scope.skip) + _SPARE
        if scope.allowed.count <= wanted:
            return scope.rows()
        matches = self._matches
        rows = matches.rows[scope.allowed.mask[matches.rows]]
        by_words = self._word_signals(rows, matches.features(rows)).sum(axis=1)
        best = rows[top_allowed(by_words, np.ones(len(rows), bool), wanted, -np.inf)]
        close = self._meaning.close if self._meaning else NO_ROWS
        coded = np.fromiter(matches.codes, np.int64)[:wanted]
        found = scope.keep(distinct(np.concatenate([best, matches.titled, coded, close])))
        if len(best) == wanted:
            return found
        # A low `min_score`, or a query that only excludes, lets in items with none of the words.
        others = scope.rows()[:count]
        if self._meaning:
            others = self._catalog.content.nearest(self._meaning.vector, scope, count).rows
        return distinct(np.concatenate([found, others]))

    def score(self, rows: Rows) -> Scored:
        return Scored(rows, self.scores(rows))

    def scores(self, rows: Rows) -> Floats:
        scores: Floats = self._signals(rows).sum(axis=1)
        return scores

    def _word_signals(self, rows: Rows, features: Floats) -> Floats:
        """Return the terms of the score that come from the scan: (rows, signals)."""
        signals: Floats = features @ self._weights
        # An item gains from its popularity only as far as it has the words, so a poor match cannot.
        completeness = (features[:, scan.COVERAGE] / self._best_coverage) ** 4
        shares = np.minimum(self._popularity[rows] / self._most_popular, 1)
        signals[:, _POPULARITY] = _POPULARITY_WEIGHT * completeness * np.sqrt(shares)
        return signals

    def _signals(self, rows: Rows) -> Floats:
        """Return all terms of the score: (rows, signals)."""
        matches = self._matches
        signals = self._word_signals(rows, matches.features(rows))
        if len(matches.titled):
            signals[np.isin(rows, matches.titled), _TITLE] += TITLE_BONUS
        if matches.codes:
            signals[:, _CODE] = code_bonuses(matches, rows)
        if self._meaning:
            signals[:, _MEANING] = self.similarities(rows)
        return signals

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        amounts = self._signals(rows)
        close_cosine = self._meaning.close_cosine if self._meaning else np.inf
        is_close = (amounts[:, _MEANING] >= close_cosine).tolist()
        signals = [
            {name: amount for name, amount in zip(SIGNALS, row, strict=True) if amount}
            for row in amounts.astype(np.float64).round(4).tolist()
        ]
        return search_reasons(self._catalog, self._matches, rows, signals, is_close)


def code_bonuses(matches: WordMatches, rows: Rows) -> Floats:
    """Return what each row gains because the query is its code."""
    sureness = [matches.codes.get(row, 0.0) for row in rows.tolist()]
    return CODE_BONUS * np.array(sureness, np.float32)
