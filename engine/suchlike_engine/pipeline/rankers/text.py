"""Rank for a text: by BM25 and the text model's cosine together, with an exact title first."""

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Floats, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.compute.top_k import distinct
from suchlike_engine.content.space import QueryVector
from suchlike_engine.content.vocabulary import TERMS
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.phrases import matched_words
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_schemas.results import Why

# Candidates beyond those that are wanted, by BM25 and by meaning.
_SPARE_BY_WORDS = 30
_SPARE_BY_MEANING = 10
# The best BM25 score counts for this much beside the cosine.
_WORDS_WEIGHT = 0.5
# A best match below this share of the highest BM25 possible is not scaled up to 1.
_FAIR_MATCH = 0.3
# More than words and meaning can add up to, so that an exact title comes first.
_TITLE_BONUS = 2.0
# From this cosine on, a reason calls a text close to the query.
_CLOSE_COSINE = 0.35


class TextRanker:
    """A hybrid of BM25 and dense retrieval. Without the query's `meaning`, it is BM25 alone."""

    def __init__(self, visibility: Visibility, text: str, meaning: QueryVector | None) -> None:
        content = visibility.catalog.content
        spellings = content.analyser.spellings(text)
        self._content = content
        self._meaning = meaning if meaning and meaning.length else None
        self._titled = visibility.catalog.titled(text) if visibility.sees_titles else NO_ROWS
        self._words = list(spellings.values())
        self._keywords = visibility.keywords()
        self._terms = np.array(
            [content.vocabulary.find(TERMS, term) for term in spellings], np.int64
        )
        self._idf = self._keywords.idf(self._terms)  # (terms,)
        self._bm25 = self._keywords.scores(self._terms, self._idf)  # (rows of the catalog,)
        self._highest_possible = float(self._idf.sum()) or 1.0
        highest = max(float(self._bm25.max()), _FAIR_MATCH * self._highest_possible)
        self._bm25_scale = (_WORDS_WEIGHT if self._meaning else 1) / highest

    def similarities(self, rows: Rows) -> Floats:
        """Return the model's cosines or, with no model, BM25 as a share of the highest possible."""
        if self._meaning:
            return self._content.cosines(self._meaning, rows)
        return self._bm25[rows] / self._highest_possible

    def retrieve(self, scope: Scope, count: int) -> Rows:
        by_words = top_allowed(
            self._bm25, scope.allowed.mask, count + _SPARE_BY_WORDS + len(scope.skip), 0.0
        )
        found = [by_words, self._titled]
        if self._meaning:
            found.append(
                self._content.roughly_nearest(self._meaning, scope, count + _SPARE_BY_MEANING)
            )
        return scope.keep(distinct(np.concatenate(found)))

    def score(self, rows: Rows) -> Scored:
        return Scored(rows, self.scores(rows))

    def scores(self, rows: Rows) -> Floats:
        scores: Floats = np.sum(list(self._signals(rows).values()), axis=0)
        return scores

    def _signals(self, rows: Rows) -> dict[str, Floats]:
        """Return the terms of the score, each (rows,), by the name that a reason gives them."""
        signals = {"words": self._bm25[rows] * self._bm25_scale}
        if self._meaning:
            signals["meaning"] = self.similarities(rows)
        if len(self._titled):
            signals["title"] = np.where(
                np.isin(rows, self._titled), np.float32(_TITLE_BONUS), np.float32(0)
            )
        return signals

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        signals = {name: amounts.tolist() for name, amounts in self._signals(rows).items()}
        by_term = self._keywords.weights(self._terms, rows) * self._idf  # (rows, terms)
        whys = []
        for place, added in enumerate(by_term.tolist()):
            amounts = {
                name: round(amounts[place], 4)
                for name, amounts in signals.items()
                if amounts[place]
            }
            whys.append(Why(_sentence(matched_words(self._words, added), amounts), [], amounts))
        return whys


def _sentence(words: str, signals: dict[str, float]) -> str:
    is_close = signals.get("meaning", 0) >= _CLOSE_COSINE
    if "title" in signals:
        return "Has this title"
    if words and is_close:
        return f"Has {words}, and is close in meaning"
    if words:
        return f"Has {words}"
    if is_close:
        return "Close in meaning to the query"
    return "Has none of the words, and is only loosely related"
