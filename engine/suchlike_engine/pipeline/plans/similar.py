"""The plan of `similar`."""

import numpy as np

from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan, Rankers
from suchlike_engine.pipeline.plans.recommend import behaviour_query
from suchlike_engine.pipeline.rankers.alpha import alpha_rankers
from suchlike_engine.pipeline.rankers.graph import GraphRanker
from suchlike_engine.pipeline.rankers.similar import SimilarRanker
from suchlike_engine.users.histories import History


def plan_similar(context: RequestContext, seed: int, alpha: float | None) -> Plan:
    """Return the plan that ranks alternatives to an item, or else the mix that `alpha` asks for."""
    catalog = context.catalog
    seen = np.array([seed])
    if alpha is not None:
        profile = ContentProfile.of_set(catalog.content, seen)
        rankers = alpha_rankers(context, profile, alpha)
        return Plan(rankers, profile.similarities, profile.similarities, seen)
    ranker = SimilarRanker(context.snapshot.similar, catalog, seed)
    rankers = (ranker, *_backfill(context, seed))
    return Plan(rankers, ranker.similarities, ranker.similarities, seen)


def _backfill(context: RequestContext, seed: int) -> Rankers:
    """Return the item graph for a seed with no content. It has rare items and live events too."""
    content = context.catalog.content
    snapshot = context.snapshot
    if snapshot.behaviour is None or snapshot.similar.refinements is None or content.has(seed):
        return ()
    history = History.of([seed], 1.0)
    profile = ContentProfile.of_set(content, history.rows)
    return (GraphRanker(behaviour_query(context, history, profile)),)
