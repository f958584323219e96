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

# The parts of a score, as a reason names them. The cosine counts for 1.
_SIGNALS = ("words", "title", "name", "without", "popularity", "code", "meaning")
_WORDS, _TITLE, _NAME, _WITHOUT, _POPULARITY, _CODE, _MEANING = range(len(_SIGNALS))

# "words". BM25 and coverage are scaled by those of the best match.
_BM25_WEIGHT = 0.5
_FAIR_MATCH = (
    0.3  # a best match below this share of the highest BM25 possible is not scaled up to 1
)
_COVERAGE_WEIGHT = 0.15
_IN_TITLE_WEIGHT = 0.2
_ADJACENT_WEIGHT = 0.2
# "title". That a title starts with the words says little, as a "Helmet mirror" is no helmet. It
# says more where they include stop words, which people type only when they mean a title.
_START_WEIGHT = 0.1
_START_WITH_STOP_WORDS_WEIGHT = 1.0
_WHOLE_TITLE_WEIGHT = 0.7
# A title that starts with the query only once its last word is completed gets this in place of
# what that word would have added.
_UNFINISHED_WEIGHT = 1.3
_EXACT_TITLE_BONUS = 3.0  # enough to come first
_NAME_WEIGHT = 0.9  # enough to put a person's films before one with those words by chance
# "without": an item that says it has no X, one with X in its title, and one with X elsewhere.
_DENIED_BONUS = 0.15
_UNWANTED_IN_TITLE = -0.3
_UNWANTED_ELSEWHERE = -0.1
# "popularity": what the most popular of the best matches gains. For other items it fades with this
# power of their share of the best "words", so that a poor match gains next to nothing.
_POPULARITY_WEIGHT = 0.3
_POPULARITY_FADING = 4
_POPULARITY_PRIOR = 5.0  # people added to the most that a match has, so the first few lift little
_CODE_BONUS = 10.0  # enough to come before an exact title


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
        self._weights = _feature_weights(matches)
        words = matches.scan.features @ self._weights[:, _WORDS]
        self._best_words = float(words.max(initial=0)) or 1.0
        gains = popularity[matches.rows] * (words / self._best_words) ** (2 * _POPULARITY_FADING)
        self._most_popular = float(gains.max(initial=0)) + _POPULARITY_PRIOR
        self._without = _without_scores(matches)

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
        # One word is taken as the start of a longer one only where that is all of the title.
        start = scan.TITLE_START if len(self._matches.meant.terms) > 1 else scan.WHOLE_TITLE
        lacking = 1 - features[:, scan.COVERAGE]
        signals[:, _TITLE] += _UNFINISHED_WEIGHT * features[:, start] * lacking
        fading = (signals[:, _WORDS] / self._best_words) ** _POPULARITY_FADING
        shares = self._popularity[rows] / self._most_popular
        signals[:, _POPULARITY] = _POPULARITY_WEIGHT * fading * np.sqrt(shares)
        if self._without is not None:
            signals[:, _WITHOUT] = self._without[rows]
        return signals

    def _signals(self, rows: Rows) -> Floats:
        """Return all terms of the score: (rows, signals)."""
        matches = self._matches
        signals = self._word_signals(rows, matches.features(rows))
        if len(matches.titled):
            signals[np.isin(rows, matches.titled), _TITLE] += _EXACT_TITLE_BONUS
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
            {name: amount for name, amount in zip(_SIGNALS, row, strict=True) if amount}
            for row in amounts.astype(np.float64).round(4).tolist()
        ]
        return search_reasons(self._catalog, self._matches, rows, signals, is_close)


def _feature_weights(matches: WordMatches) -> Floats:
    """Return what each of the scan's features adds to each signal: (features, signals)."""
    best = matches.scan.features[:, [scan.BM25, scan.COVERAGE]].max(axis=0, initial=0)
    best_bm25, best_coverage = best.tolist()
    has_stop_words = any(term.is_stop_word for term in matches.meant.terms)
    weights = np.zeros((scan.FEATURES, len(_SIGNALS)), np.float32)
    weights[scan.BM25, _WORDS] = _BM25_WEIGHT / max(best_bm25, _FAIR_MATCH)
    weights[scan.COVERAGE, _WORDS] = _COVERAGE_WEIGHT / (best_coverage or 1)
    weights[scan.IN_TITLE, _WORDS] = _IN_TITLE_WEIGHT
    weights[scan.ADJACENT, _WORDS] = _ADJACENT_WEIGHT
    weights[scan.TITLE_START, _TITLE] = (
        _START_WITH_STOP_WORDS_WEIGHT if has_stop_words else _START_WEIGHT
    )
    weights[scan.WHOLE_TITLE, _TITLE] = _WHOLE_TITLE_WEIGHT
    weights[scan.NAME, _NAME] = _NAME_WEIGHT
    return weights


def _without_scores(matches: WordMatches) -> Floats | None:
    """Return what a "without X" in the query adds to each item: (rows,)."""
    unwanted = matches.meant.unwanted
    if unwanted is None:
        return None
    corpus = matches.corpus
    scores = np.zeros(len(corpus.allowed), np.float32)
    scores[corpus.rows_at(unwanted.anywhere)] = _UNWANTED_ELSEWHERE
    scores[corpus.rows_at(unwanted.in_title)] = _UNWANTED_IN_TITLE
    scores[corpus.rows_at(unwanted.denied)] = _DENIED_BONUS
    return scores


def code_bonuses(matches: WordMatches, rows: Rows) -> Floats:
    """Return what each row gains because the query is its code."""
    sureness = [matches.codes.get(row, 0.0) for row in rows.tolist()]
    return _CODE_BONUS * np.array(sureness, np.float32)
