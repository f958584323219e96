"""`pin`: put items at fixed positions, counted over all the pages of a query."""

from collections.abc import Mapping

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.candidates import Candidates
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_schemas.results import Why


class PinRanker:
    """Ranks the pinned items by their positions, which `pins` has by row."""

    def __init__(self, pins: Mapping[int, int]) -> None:
        self._pins = pins

    def retrieve(self, scope: Scope, count: int) -> Rows:
        return scope.keep(np.fromiter(self._pins, np.int64, len(self._pins)))

    def score(self, rows: Rows) -> Scored:
        return Scored(rows, np.array([-self._pins[row] for row in rows.tolist()], np.float64))

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        return [
            Why("Pinned here by this site", kind="pinned", args={"at": self._pins[row] + 1})
            for row in rows.tolist()
        ]


def with_pins(ranked: Candidates, pinned: Candidates, served: int) -> Candidates:
    """Insert what a `PinRanker` scored, in a list that starts after `served` results.

    Pins that want one position follow each other, and those past the end of the list close up. Each
    takes the score of the result that it precedes, so that scores do not rise down the page.
    """
    order = list(range(ranked.size))
    scores = ranked.scores.tolist()
    place = -1
    for pin, score in enumerate(pinned.scores.tolist()):
        place = min(max(int(-score) - served, place + 1), len(order))
        order.insert(place, ranked.size + pin)
        scores.insert(place, scores[min(place, len(scores) - 1)] if scores else 0.0)
    return ranked.then(pinned).take(np.array(order))._replace(scores=np.array(scores))
