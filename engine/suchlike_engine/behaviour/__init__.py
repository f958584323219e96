"""Rank by what was learned from a log."""

from typing import TYPE_CHECKING

from suchlike_engine.content.space import Content
from suchlike_engine.history import Taste
from suchlike_engine.parts import Floats, Parts, Rows
from suchlike_engine.ranking.by_content import ContentRanker
from suchlike_engine.ranking.ranker import Ranker
from suchlike_engine.ranking.reasons import Reasons

if TYPE_CHECKING:
    from suchlike_engine.view import View


class Behaviour:
    def __init__(self, parts: Parts, content: Content) -> None:
        self.parts = parts

    def ranker(
        self, view: "View", taste: Taste, content: ContentRanker, reasons: Reasons, alpha: float | None, alone: bool
    ) -> Ranker | None:
        """None leaves the ranking to content. `alone` is for `similar`."""
        return None

    def affinity(self, view: "View", taste: Taste, content: ContentRanker, rows: Rows) -> Floats:
        """How well each row suits the taste, on any scale."""
        return content.similarities(rows)

    def follows_live_events(self, row: int) -> bool:
        """Whether live events can change what is similar to this built row."""
        return False
