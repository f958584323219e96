"""Rank the items that a user has had, alone or among new ones."""

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.behaviour.channels import BEHAVIOUR
from suchlike_engine.behaviour.repeats import RepeatModel, tally_history
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.explain.behaviour_reasons import had_before
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Ranker, Scored
from suchlike_engine.pipeline.rankers.blend import to_scores
from suchlike_engine.users.histories import History
from suchlike_schemas.results import Why


class RepeatRanker:
    """Scores the items of a history from 0 to 1, on the blend's scale. It drops all other rows."""

    def __init__(self, rows: Rows, scores: Array, orders: Array) -> None:
        """The arrays are (items,), by rising row. `orders` counts the user's that had each item."""
        self.rows = rows
        self._scores = scores
        self._orders = orders

    @classmethod
    def of(cls, model: RepeatModel, catalog: Catalog, liked: History) -> "RepeatRanker":
        """Return the ranker for a history of one or more liked events."""
        tally = tally_history(liked)
        scores = to_scores(model.logits(tally, catalog.origin[tally.rows]))
        return cls(tally.rows, scores, tally.orders)

    def bought(self) -> "RepeatRanker":
        """Return a ranker of only those items that the user has bought."""
        return self._take(self._orders > 0)

    def from_score(self, least: float) -> "RepeatRanker":
        """Return a ranker of only those items that score this much or more."""
        return self._take(self._scores >= least)

    def _take(self, is_kept: Mask) -> "RepeatRanker":
        return RepeatRanker(self.rows[is_kept], self._scores[is_kept], self._orders[is_kept])

    def has(self, rows: Rows) -> Mask:
        """Return which of the rows it scores."""
        if not len(self.rows):
            return np.zeros(len(rows), bool)
        is_had: Mask = self.rows.take(np.searchsorted(self.rows, rows), mode="clip") == rows
        return is_had

    def retrieve(self, scope: Scope, count: int) -> Rows:
        return scope.keep(self.rows)

    def score(self, rows: Rows) -> Scored:
        rows = rows[self.has(rows)]
        return Scored(rows, self._scores[np.searchsorted(self.rows, rows)])

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        places = np.searchsorted(self.rows, rows)
        return [
            had_before(reasons, row, int(orders), {BEHAVIOUR: round(score, 4)})
            for row, orders, score in zip(
                rows.tolist(),
                self._orders[places].tolist(),
                self._scores[places].tolist(),
                strict=True,
            )
        ]


class NewOrRepeatRanker:
    """Sorts new items and repeats into one list. Each is scored by the ranker for its kind."""

    def __init__(self, new: Ranker, repeats: RepeatRanker) -> None:
        self._new = new
        self._repeats = repeats

    def retrieve(self, scope: Scope, count: int) -> Rows:
        new = self._new.retrieve(scope.without(self._repeats.rows), count)
        return np.concatenate([new, self._repeats.retrieve(scope, count)])

    def score(self, rows: Rows) -> Scored:
        repeats = self._repeats.score(rows)
        if len(repeats.rows) == len(rows):
            return repeats
        new = self._new.score(rows[~self._repeats.has(rows)])
        scores: Array = np.concatenate([new.scores, repeats.scores])
        return Scored(np.concatenate([new.rows, repeats.rows]), scores, new.evidence)

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        is_repeat = self._repeats.has(rows)
        of_repeats = iter(self._repeats.explain(rows[is_repeat], reasons))
        of_new = iter(self._new.explain(rows[~is_repeat], reasons, evidence))
        return [next(of_repeats if repeat else of_new) for repeat in is_repeat.tolist()]
