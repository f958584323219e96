"""What every way of ranking provides."""

from typing import Protocol

from suchlike_engine.arrays import Rows
from suchlike_engine.compute.top_k import Ranked
from suchlike_engine.filtering.scope import Scope
from suchlike_schemas.results import Why


class Ranker(Protocol):
    """Made for one request."""

    def top(self, scope: Scope, count: int) -> Ranked:
        """The best rows in scope, best first. Fewer than `count` means that it has no more."""

    def explain(self, rows: Rows) -> list[Why]:
        """For rows that `top` returned."""
