"""Rank by the cosine with a profile of liked and disliked items."""

from functools import cached_property

import numpy as np

from suchlike_engine.content.space import Content, Direction
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.history import Taste
from suchlike_engine.parts import Floats, Rows
from suchlike_engine.ranking.ranker import Ranked
from suchlike_engine.ranking.reasons import Reasons
from suchlike_schemas.results import Why

_PUSH = 0.5  # a dislike says less about what is wanted than a like does
_HALF_LIFE = 20  # items, under `auto`
_REMEMBERED = 10 * _HALF_LIFE


class ContentRanker:
    """`taste` has each item once."""

    def __init__(self, content: Content, taste: Taste, reasons: Reasons) -> None:
        self._content, self._reasons = content, reasons
        self.rows, self.weights = taste.rows, taste.weights
        if len(taste.rows) > 1:
            self.weights = np.where(taste.weights < 0, _PUSH * taste.weights, taste.weights)
            if content.recipe.encoder == "auto":
                self.rows = self.rows[-_REMEMBERED:]
                ages = np.arange(len(self.rows), dtype=np.float32)[::-1]
                self.weights = self.weights[-_REMEMBERED:] * np.exp2(-ages / _HALF_LIFE)

    @cached_property
    def direction(self) -> Direction:
        return self._content.direction(self.rows, self.weights)

    def similarities(self, rows: Rows) -> Floats:
        return self._content.cosines(self.direction, rows)

    def top(self, scope: Scope, count: int) -> Ranked:
        return self._content.nearest(self.direction, scope, count) if self.direction.length else Ranked()

    def explain(self, rows: Rows) -> list[Why]:
        return self._reasons.by_content(self.direction, self.rows, self.weights, rows)
