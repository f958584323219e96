"""The plan of `together`."""

from suchlike_engine.arrays import Rows
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan
from suchlike_engine.pipeline.plans.recommend import affinity, content_profile, popular_ranker
from suchlike_engine.pipeline.rankers.content import ContentRanker
from suchlike_engine.pipeline.rankers.together import TogetherRanker
from suchlike_engine.users.histories import History


def plan_together(
    context: RequestContext, cart: Rows, history: History, alpha: float | None
) -> Plan:
    """Return the plan for a cart, whose rows are distinct and rising."""
    profile = content_profile(context, History.of(cart.tolist(), 1.0))
    learned = context.snapshot.arrays.together
    models = learned.models if learned else []
    rankers = [TogetherRanker(context.visibility, model, cart) for model in models]
    popular = popular_ranker(context)
    fallback = None
    if not any(len(ranker.pooled.targets) for ranker in rankers):
        fallback = popular.name if profile.is_empty else "content"
    return Plan(
        (*rankers, ContentRanker(profile), popular),
        profile.similarities,
        profile.similarities,
        cart,
        fallback,
        affinity(context, history) if len(history.rows) else None,
    )
