"""Try each ranking method on the validation set. Content ranks unless one is clearly better."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.config import SelectionConfig
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.items import RECENT
from suchlike_engine.behaviour.model import Blend, RankingMethod
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.pipeline.plans import recommend as plan
from suchlike_engine.pipeline.plans.base import Rankers
from suchlike_engine.pipeline.rankers.popular import PopularRanker
from suchlike_engine.pipeline.ranking import retrieve_and_score
from suchlike_engine.users.histories import History
from suchlike_indexer.behaviour.folds import Fold
from suchlike_indexer.behaviour.sampling import whole_catalog
from suchlike_indexer.behaviour.sequences import history_between
from suchlike_indexer.evaluation import metrics

# Each method's NDCG on each event, from the simplest method to the richest.
Ndcgs = Mapping[RankingMethod, Array]


def select_method(
    validation: Fold,
    events: Sequences,
    blend: Blend | None,
    typicality: Floats,
) -> tuple[RankingMethod, Ndcgs]:
    """Return the method, and the figures that it was chosen by.

    It stops before the end of the validation set once the blend's lead is beyond doubt.
    """
    space, held = validation
    config = space.model.config.selection
    everything = whole_catalog(space)
    # The index's own popularity has counted the held-out events, so the fit's is used.
    popular = PopularRanker(np.expm1(space.model.items.features[:-1, RECENT]), typicality)

    lists: dict[RankingMethod, list[Rows]] = defaultdict(list)
    for first in range(0, len(held.targets), config.round_size):
        batch = held.take(slice(first, first + config.round_size))
        for start, cut in zip(batch.starts.tolist(), batch.cuts.tolist(), strict=True):
            history = history_between(events, start, cut).merged()
            scope = everything.without(history.rows)
            for method, rankers in _rankers(space, history, popular, blend).items():
                lists[method].append(retrieve_and_score(rankers, scope, config.k).rows)

        targets = events.rows[held.targets[: first + config.round_size]]
        ndcgs = _ndcgs(lists, targets, config.k)
        chosen = choose(ndcgs, config)
        if chosen == "blend" and _is_blend_sure(ndcgs, config):
            break
    return chosen, ndcgs


def _rankers(
    space: BehaviourSpace,
    history: History,
    popular: PopularRanker,
    blend: Blend | None,
) -> dict[RankingMethod, Rankers]:
    """Return the rankers of each method that can be tried, from the simplest to the richest."""
    profile = ContentProfile(space.catalog.content, history.rows, history.weights)
    query = BehaviourQuery(space, history, profile)
    rankers: dict[RankingMethod, Rankers] = {"content": plan.content_rankers(profile)}
    rankers["popular"] = plan.popular_rankers(popular, profile)
    rankers["links"] = plan.graph_rankers(query)
    if blend:
        rankers["blend"] = plan.blend_rankers(query, blend)
    return rankers


def _ndcgs(lists: Mapping[RankingMethod, list[Rows]], targets: Array, k: int) -> Ndcgs:
    return {
        method: metrics.ndcg(metrics.ranks_of(metrics.padded_lists(found, k), targets))
        for method, found in lists.items()
    }


def choose(ndcgs: Ndcgs, config: SelectionConfig) -> RankingMethod:
    """Return the richest method that clearly beats content, unless a simpler one clearly beats it."""
    passed = [
        method
        for method, values in ndcgs.items()
        if metrics.lead(values, ndcgs["content"]) > config.lead_over_content
    ]
    if not passed:
        return "content"
    best = max(passed, key=lambda method: ndcgs[method].sum())
    # Each method draws on the simpler ones, so a narrow loss to one of them is most likely chance.
    for method in reversed(passed):
        if metrics.lead(ndcgs[best], ndcgs[method]) < config.lead_over_richer:
            return method
    return best


def _is_blend_sure(ndcgs: Ndcgs, config: SelectionConfig) -> bool:
    """Return whether the blend leads every other method by enough to stop early."""
    blend = ndcgs["blend"]
    others = [values for method, values in ndcgs.items() if method not in ("blend", "content")]
    if metrics.lead(blend, ndcgs["content"]) <= config.stop_lead_over_content:
        return False
    return all(metrics.lead(blend, values) > config.stop_lead_over_others for values in others)
