"""Rank by the cosine with a profile of liked and disliked items."""

from functools import cached_property

import numpy as np

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.compute.top_k import Ranked
from suchlike_engine.content.space import Content, QueryVector
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.users.histories import History
from suchlike_schemas.results import Why

_PUSH = 0.5  # a dislike says less about what is wanted than a like does
_HALF_LIFE = 20  # items, under `auto`
_REMEMBERED = 10 * _HALF_LIFE


class ContentRanker:
    """`taste` has each item once."""

    def __init__(self, content: Content, history: History, reasons: Reasons) -> None:
        self._content, self._reasons = content, reasons
        self.rows, self.weights = history.rows, history.weights
        if len(history.rows) > 1:
            self.weights = np.where(history.weights < 0, _PUSH * history.weights, history.weights)
            if content.config.encoder == "auto":
                self.rows = self.rows[-_REMEMBERED:]
                ages = np.arange(len(self.rows), dtype=np.float32)[::-1]
                self.weights = self.weights[-_REMEMBERED:] * np.exp2(-ages / _HALF_LIFE)

    @cached_property
    def query_vector(self) -> QueryVector:
        return self._content.query_vector(self.rows, self.weights)

    def similarities(self, rows: Rows) -> Floats:
        return self._content.cosines(self.query_vector, rows)

    def top(self, scope: Scope, count: int) -> Ranked:
        return self._content.nearest(self.query_vector, scope, count) if self.query_vector.length else Ranked()

    def explain(self, rows: Rows) -> list[Why]:
        return self._reasons.by_content(self.query_vector, self.rows, self.weights, rows)
