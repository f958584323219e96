"""The plan of `similar`."""

from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan
from suchlike_engine.pipeline.plans.recommend import (
    behaviour_rankers,
    content_profile,
    content_rankers,
)
from suchlike_engine.users.histories import History


def plan_similar(context: RequestContext, seed: int, alpha: float | None) -> Plan:
    history = History.of([seed], 1.0)
    profile = content_profile(context, history)
    rankers = behaviour_rankers(context, "similar", history, profile, alpha) or content_rankers(
        profile
    )
    return Plan(rankers, profile.similarities, profile.similarities, history.rows)
