"""Try each way of ranking on held-out events, and leave content only for one that is clearly better."""

from collections.abc import Mapping

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.model import TRAITS, Method
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.pipeline import plan
from suchlike_engine.pipeline.rankers.popular import PopularRanker
from suchlike_engine.pipeline.ranking import retrieve_and_score
from suchlike_indexer.behaviour.sampling import everything, history_of
from suchlike_indexer.behaviour.sequences import HeldOut

_DEPTH = 20
_ROUND = 300
_SURELY, _CLEARLY, _PROBABLY, _LIKELY = 3.0, 2.4, 1.7, 1.0  # in standard errors

Gains = Mapping[Method, Array]


def check(
    space: BehaviourSpace,
    network: BlendNetwork | None,
    typical: Floats,
    events: Sequences,
    held: HeldOut,
    alone: bool,
) -> tuple[Method, Gains]:
    """The choice, and each method's NDCG on each event. It stops early once the blend's lead is beyond doubt."""
    # The index's own popularity has counted the held-out events.
    counts = np.expm1(space.learned.traits[:-1, TRAITS.index("recent")])
    popular, lists = (
        None if alone else PopularRanker(counts, typical, None),
        dict[Method, list[Rows]](),
    )
    for start in range(0, len(held.targets), _ROUND):
        _rank(space, network, popular, events, held.take(slice(start, start + _ROUND)), lists)
        targets = events.rows[held.targets[: start + _ROUND]]
        gains = {method: _gains(found, targets) for method, found in lists.items()}
        blind = {
            method: _gains(found, np.roll(targets, len(targets) // 2))
            for method, found in lists.items()
        }
        method = choose(gains, blind if alone else None)
        if method == "blend" and _is_sure(gains):
            break
    return method, gains


def _rank(
    space: BehaviourSpace,
    network: BlendNetwork | None,
    popular: PopularRanker | None,
    events: Sequences,
    held: HeldOut,
    lists: dict[Method, list[Rows]],
) -> None:
    """Add each method's list for each event. Without `popular`, it is `similar` that is tried."""
    whole = everything(space)
    for target, start in zip(held.targets.tolist(), held.starts.tolist(), strict=True):
        history = history_of(events, start, target, alone=popular is None)
        merged = history.merged()
        profile = ContentProfile(space.catalog.content, merged.rows, merged.weights)
        query = BehaviourQuery(space, history, profile)
        methods: dict[Method, plan.Rankers] = {"content": plan.content_rankers(profile)}
        if popular:
            methods["popular"] = plan.popular_rankers(popular, profile)
        methods["links"] = plan.graph_rankers(query)
        if network:
            methods["blend"] = plan.blend_rankers(query, network)
        scope = whole if space.repeat and popular else whole.without(history.rows)
        for method, rankers in methods.items():
            lists.setdefault(method, []).append(retrieve_and_score(rankers, scope, _DEPTH).rows)


def _gains(lists: list[Rows], targets: Array) -> Array:
    ranks = (np.flatnonzero(rows == target) for rows, target in zip(lists, targets, strict=True))
    return np.array([(1 / np.log2(2 + rank)).sum() for rank in ranks])


def choose(gains: Gains, blind: Gains | None) -> Method:
    """`blind` is how the same lists do on other people's events. If that is as well, they only show what is popular."""
    passed = [method for method in gains if _lead(gains[method], gains["content"]) > _CLEARLY]
    if blind:
        passed = [method for method in passed if _lead(gains[method], blind[method]) > _CLEARLY]
    if not passed:
        return "content"
    winner = max(passed, key=lambda method: gains[method].sum())
    # Each method draws on those before it, so a narrow loss to one of them is most likely chance.
    return next(
        method for method in reversed(passed) if _lead(gains[winner], gains[method]) < _PROBABLY
    )


def _is_sure(gains: Gains) -> bool:
    rivals = (method for method in gains if method != "blend")
    return all(
        _lead(gains["blend"], gains[rival]) > (_SURELY if rival == "content" else _LIKELY)
        for rival in rivals
    )


def _lead(gains: Array, others: Array) -> float:
    """One win and one loss are imagined, so that a handful of events proves nothing."""
    leads = np.append(gains - others, [0.5, -0.5])
    return float(leads.mean() / leads.std(ddof=1) * len(leads) ** 0.5)
