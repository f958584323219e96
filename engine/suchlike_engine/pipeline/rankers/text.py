"""Rank for a text query: by BM25 and meaning together, with an exact title first."""

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Floats, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.compute.sparse import top_allowed
from suchlike_engine.compute.top_k import Ranked, distinct, top_k
from suchlike_engine.content.space import QueryVector
from suchlike_engine.content.vocabulary import TERMS
from suchlike_engine.explain.phrases import listed
from suchlike_engine.filtering.scope import Scope
from suchlike_schemas.results import Why

_POOL = 30  # from each of the two, beyond what is wanted
_WORDS_SHARE = 0.5
_FAIR_MATCH = 0.3  # of the highest BM25 possible; a best match below this is not scaled up to 1
_TITLE_BONUS = 2.0
_CLOSE = 0.35  # the cosine from which a text is called close to a query


class TextRanker:
    """Without a `meaning`, BM25 alone."""

    def __init__(self, visibility: Visibility, text: str, meaning: QueryVector | None) -> None:
        catalog = visibility.catalog
        content = self._content = catalog.content
        self._meaning = meaning if meaning and meaning.length else None
        spellings = content.analyser.spellings(text)
        self._words = list(spellings.values())
        self._keywords = visibility.keywords()
        self._terms = np.array([content.vocabulary.find(TERMS, term) for term in spellings], np.int64)
        self._idf = self._keywords.idf(self._terms)
        self._bm25 = self._keywords.scores(self._terms, self._idf)
        self._possible = float(self._idf.sum()) or 1.0
        highest = max(float(self._bm25.max()), _FAIR_MATCH * self._possible)
        self._words_weight = (_WORDS_SHARE if self._meaning else 1) / highest
        self._titled = catalog.titled(text) if visibility.sees_titles else NO_ROWS

    def similarities(self, rows: Rows) -> Floats:
        """The cosine in the model's space; with no model, BM25 as a share of the highest possible."""
        return self._content.cosines(self._meaning, rows) if self._meaning else self._bm25[rows] / self._possible

    def top(self, scope: Scope, count: int) -> Ranked:
        wanted = count + _POOL
        found = [top_allowed(self._bm25, scope.allowed.mask, wanted + len(scope.skip), 0.0), self._titled]
        if self._meaning:
            found.append(self._content.roughly_nearest(self._meaning, scope, count + _POOL // 3))
        rows = scope.keep(distinct(np.concatenate(found)))
        return top_k(rows, self.scores(rows), count)

    def scores(self, rows: Rows) -> Floats:
        scores: Floats = np.sum(list(self._signals(rows).values()), axis=0)
        return scores

    def _signals(self, rows: Rows) -> dict[str, Floats]:
        signals = {"words": self._bm25[rows] * self._words_weight}
        if self._meaning:
            signals["meaning"] = self.similarities(rows)
        if len(self._titled):
            signals["title"] = np.isin(rows, self._titled) * np.float32(_TITLE_BONUS)
        return signals

    def explain(self, rows: Rows) -> list[Why]:
        signals = {name: amounts.tolist() for name, amounts in self._signals(rows).items()}
        whys = []
        added = self._keywords.weights(self._terms, rows) * self._idf  # (rows, terms)
        for at, by_term in enumerate(added.tolist()):
            amounts = {name: round(amounts[at], 4) for name, amounts in signals.items() if amounts[at]}
            whys.append(Why(_sentence(matched_words(self._words, by_term), amounts), [], amounts))
        return whys


def matched_words(words: list[str], amounts: list[float]) -> str:
    """The few that add most, in the query's order."""
    least = max(sorted(amounts)[-4:][0], 1e-9) if amounts else 0
    found = [word for word, amount in zip(words, amounts, strict=True) if amount >= least][:4]
    return f"the word{'s' * (len(found) > 1)} {listed(found)}" if found else ""


def _sentence(words: str, signals: dict[str, float]) -> str:
    close = signals.get("meaning", 0) >= _CLOSE
    if "title" in signals:
        return "Has this title"
    if words:
        return f"Has {words}, and is close in meaning" if close else f"Has {words}"
    return "Close in meaning to the query" if close else "Has none of the words, and is only loosely related"
