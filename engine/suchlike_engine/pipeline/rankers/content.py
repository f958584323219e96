"""Rank by the cosine with a profile of liked and disliked items."""

from suchlike_engine.arrays import Rows
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_schemas.results import Why


class ContentRanker:
    """It needs no log, so it also backfills for every ranker that does."""

    def __init__(self, profile: ContentProfile) -> None:
        self._profile = profile

    def retrieve(self, scope: Scope, count: int) -> Rows:
        return self._profile.content.candidates(self._profile.query_vector, scope, count)

    def score(self, rows: Rows) -> Scored:
        return Scored(rows, self._profile.similarities(rows))

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        profile = self._profile
        return reasons.by_content(profile.query_vector, profile.rows, profile.weights, rows)
