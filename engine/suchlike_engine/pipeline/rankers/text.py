"""Rank for a text, by its words and its meaning together. docs/search.md has the formula."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.positions import positions_in, take_or_zeros
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.compute.top_k import distinct
from suchlike_engine.content.space import QueryVector
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.search_reasons import search_reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_engine.search.matching import WordMatches
from suchlike_engine.search.places import documents_of
from suchlike_engine.search.signals import CODE, MEANING, SIGNALS, TITLE, WITHOUT, word_signals
from suchlike_schemas.results import Why

# With no more matches than this beyond those that are wanted, all are scored. Of more, this many
# to spare are taken by their words.
_SPARE = 250

_EXACT_TITLE_BONUS = 3.0  # enough to come first
_CODE_BONUS = 10.0  # enough to come before an exact title
# "without": an item that says it has no X, one with X in its title, and one with X elsewhere.
_DENIED_BONUS = 0.15
_UNWANTED_IN_TITLE = -0.3
_UNWANTED_ELSEWHERE = -0.1

# A product with this adds up each item's signals, several times as quickly as `sum` does.
_EACH_ONCE = np.ones(len(SIGNALS), np.float32)


class _Evidence(NamedTuple):
    """The terms of the scores that one call worked out."""

    rows: Rows  # sorted
    signals: Floats  # (rows, signals)


class Meaning(NamedTuple):
    """A query's embedding, and the items that it finds."""

    vector: QueryVector
    close: list[int]  # the visible items that match by meaning alone
    close_cosine: float  # from this on, a reason calls an item close
    cosines: dict[int, float]  # by row, those that are known already


class TextRanker:
    """A hybrid of BM25 and dense retrieval. Without the query's `meaning`, it has words alone."""

    def __init__(
        self, catalog: Catalog, matches: WordMatches, meaning: Meaning | None, popularity: Floats
    ) -> None:
        """`popularity` is (rows,)."""
        self._catalog = catalog
        self._matches = matches
        self._meaning = meaning
        self._found = word_signals(matches, popularity)  # (items that the scan found, signals)
        self._without = _without_scores(matches)

    def similarities(self, rows: Rows) -> Floats:
        """Return the model's cosines or, with no model, BM25 as a share of the highest possible."""
        if not self._meaning:
            return self._matches.bm25(rows)
        known = self._meaning.cosines
        if len(rows) <= len(known) and all(row in known for row in rows.tolist()):
            return np.array([known[row] for row in rows.tolist()], np.float32)
        return self._catalog.content.cosines(self._meaning.vector, rows)

    def retrieve(self, scope: Scope, count: int) -> Rows:
        wanted = count + len(scope.skip) + _SPARE
        if scope.allowed.count <= wanted:
            return scope.rows()
        matches = self._matches
        by_words = self._found @ _EACH_ONCE
        if self._without is not None:
            by_words += self._without[matches.rows]
        is_allowed = scope.allowed.mask[matches.rows]
        best = matches.rows[top_allowed(by_words, is_allowed, wanted, -np.inf)]
        close = self._meaning.close if self._meaning else []
        also = np.array([*matches.titled, *islice(matches.codes, wanted), *close], np.int64)
        found = scope.keep(distinct(np.concatenate([best, also])))
        if len(best) == wanted:
            return found
        # A low `min_score`, or a query that only excludes, lets in items with none of the words.
        others = scope.rows()[:count]
        if self._meaning:
            others = self._catalog.content.nearest(self._meaning.vector, scope, count).rows
        return distinct(np.concatenate([found, others]))

    def score(self, rows: Rows) -> Scored:
        rows = np.sort(rows)
        signals = self._signals(rows)
        return Scored(rows, signals.sum(axis=1), _Evidence(rows, signals))

    def scores(self, rows: Rows) -> Floats:
        scores: Floats = self._signals(rows).sum(axis=1)
        return scores

    def _signals(self, rows: Rows) -> Floats:
        """Return all terms of the score: (rows, signals)."""
        matches = self._matches
        signals = take_or_zeros(self._found, matches.positions(rows))
        if self._without is not None:
            signals[:, WITHOUT] = self._without[rows]
        if matches.titled:
            is_titled = [row in matches.titled for row in rows.tolist()]
            signals[is_titled, TITLE] += _EXACT_TITLE_BONUS
        if matches.codes:
            signals[:, CODE] = code_bonuses(matches, rows)
        if self._meaning:
            signals[:, MEANING] = self.similarities(rows)
        return signals

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        if isinstance(evidence, _Evidence):
            amounts = take_or_zeros(evidence.signals, positions_in(evidence.rows, rows))
        else:
            amounts = self._signals(rows)
        close_cosine = self._meaning.close_cosine if self._meaning else np.inf
        is_close = (amounts[:, MEANING] >= close_cosine).tolist()
        signals = [
            {name: amount for name, amount in zip(SIGNALS, row, strict=True) if amount}
            for row in amounts.astype(np.float64).round(4).tolist()
        ]
        return search_reasons(self._catalog, self._matches, rows, signals, is_close)


def _without_scores(matches: WordMatches) -> Floats | None:
    """Return what a "without X" in the query adds to each item: (rows,)."""
    unwanted = matches.meant.unwanted
    if unwanted is None:
        return None
    scores = np.zeros(len(matches.permitted), np.float32)
    scores[documents_of(unwanted.anywhere)] = _UNWANTED_ELSEWHERE
    scores[documents_of(unwanted.in_title)] = _UNWANTED_IN_TITLE
    scores[documents_of(unwanted.denied)] = _DENIED_BONUS
    return scores


def code_bonuses(matches: WordMatches, rows: Rows) -> Floats:
    """Return what each row gains because the query is its code."""
    sureness = [matches.codes.get(row, 0.0) for row in rows.tolist()]
    return _CODE_BONUS * np.array(sureness, np.float32)
