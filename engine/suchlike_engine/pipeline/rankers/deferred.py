"""Put off making a ranker that most requests never reach."""

from collections.abc import Callable
from functools import cached_property

from suchlike_engine.arrays import Rows
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Ranker, Scored
from suchlike_schemas.results import Why


class Deferred:
    """Stands for the ranker that `make` returns, which is called when it is first needed."""

    def __init__(self, make: Callable[[], Ranker]) -> None:
        self._make = make

    @cached_property
    def _ranker(self) -> Ranker:
        return self._make()

    def retrieve(self, scope: Scope, count: int) -> Rows:
        return self._ranker.retrieve(scope, count)

    def score(self, rows: Rows) -> Scored:
        return self._ranker.score(rows)

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        return self._ranker.explain(rows, reasons, evidence)
