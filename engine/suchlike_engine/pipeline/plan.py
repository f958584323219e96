"""The plan stage: pick the rankers for a query."""

from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan
from suchlike_engine.pipeline.plans.browse import plan_browse
from suchlike_engine.pipeline.plans.recommend import affinity, plan_recommend
from suchlike_engine.pipeline.plans.search import plan_search
from suchlike_engine.pipeline.plans.similar import plan_similar
from suchlike_engine.pipeline.plans.together import plan_together
from suchlike_engine.pipeline.resolve import Resolved
from suchlike_schemas.queries import Query, Recommend, Search, Together


def make_plan(context: RequestContext, query: Query, resolved: Resolved) -> Plan:
    """Return the plan for a query of any kind."""
    if isinstance(query, Recommend):
        return plan_recommend(context, resolved.history, query.alpha, query.history)
    if isinstance(query, Together):
        return plan_together(context, resolved.cart, resolved.history, query.alpha)
    if isinstance(query, Search):
        if query.vector is None and not (query.q or "").strip():
            return plan_browse(context, resolved.history, query.alpha)
        plan = plan_search(context, query)
    else:
        assert resolved.seed is not None
        plan = plan_similar(context, resolved.seed, query.alpha)
    history = resolved.history
    if resolved.seed is not None and len(history.rows):
        # A visitor has usually just viewed the seed, which says nothing more of their taste.
        history = history.take(history.rows != resolved.seed)
    if len(history.rows):
        return plan._replace(affinity=affinity(context, history))
    return plan
