"""What every way of ranking provides. tests/pipeline holds each ranker to it."""

from typing import NamedTuple, Protocol

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_schemas.results import Why


class Scored(NamedTuple):
    """What a ranker makes of some candidates. The arrays are (candidates,), in no order."""

    rows: Rows  # those that it was given, less any that it finds are no results at all
    scores: Array  # higher is better
    evidence: object = (
        None  # what it worked out on the way, which `explain` then need not work out again
    )
    boosts: Array | None = None  # the part of each score that personalisation added


class Ranker(Protocol):
    """Ranks for the one query that it was made with. No call changes what a later one returns."""

    def retrieve(self, scope: Scope, count: int) -> Rows:
        """Return distinct rows in scope, in any order, that are likely to hold the `count` best."""

    def score(self, rows: Rows) -> Scored:
        """Score one or more rows."""

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        """Return the reason for each row.

        `evidence`, if given, is from a call of `score` that had all of them.
        """
