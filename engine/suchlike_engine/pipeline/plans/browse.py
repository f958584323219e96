"""The plan of a search with no text and no vector, such as a category page."""

from suchlike_engine.arrays import NO_ROWS
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan
from suchlike_engine.pipeline.plans.recommend import plan_recommend, popular_ranker
from suchlike_engine.users.histories import History


def plan_browse(context: RequestContext, history: History, alpha: float | None) -> Plan:
    """Return a plan that ranks every item as `recommend` would, and hides none of the user's."""
    plan = plan_recommend(context, history, alpha, "include")
    rankers = (*plan.rankers, popular_ranker(context))
    return plan._replace(rankers=rankers, seen=NO_ROWS, fallback=None)
