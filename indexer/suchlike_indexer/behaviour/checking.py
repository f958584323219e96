"""Try each way of ranking on held-out events, and keep the simplest that the evidence allows."""

from collections.abc import Mapping

import numpy as np

from suchlike_engine.behaviour import leaning
from suchlike_engine.behaviour.by_blend import BlendRanker
from suchlike_engine.behaviour.by_links import LinksRanker
from suchlike_engine.behaviour.counting import Sequences
from suchlike_engine.behaviour.learned import TRAITS, Method
from suchlike_engine.behaviour.network import Network
from suchlike_engine.behaviour.request import Request
from suchlike_engine.behaviour.space import Space
from suchlike_engine.ranking.by_content import ContentRanker
from suchlike_engine.ranking.by_popularity import PopularRanker
from suchlike_engine.ranking.combined import Continued
from suchlike_engine.ranking.ranker import Ranker
from suchlike_engine.ranking.reasons import Reasons
from suchlike_engine.view import View
from suchlike_indexer.behaviour.examples import everything, history_of
from suchlike_indexer.behaviour.sequences import HeldOut

_DEPTH = 20
_ROUND = 300
_SURELY, _CLEARLY, _PROBABLY, _LIKELY = 3.0, 2.4, 1.7, 1.0  # in standard errors

Gains = Mapping[Method, list[float]]


def measure(view: View, space: Space, network: Network | None, events: Sequences, held: HeldOut, alone: bool) -> Gains:
    """Each method's NDCG on each held-out event. It stops early once the choice is beyond doubt."""
    found: dict[Method, list[float]] = {}
    # The view's own popularity has counted the held-out events.
    popular = PopularRanker(np.expm1(space.learned.traits[:-1, TRAITS.index("recent")]), view.parts["typical"], None)
    reasons, whole = Reasons(view.catalog, None), everything(space)
    for done, (target, start) in enumerate(zip(held.targets.tolist(), held.starts.tolist(), strict=True), 1):
        taste = history_of(events, start, target, alone)
        content = ContentRanker(view.catalog.content, taste.merged(), reasons)
        request = Request(space, taste, content, reasons)
        scope = whole if space.repeat and not alone else whole.without(taste.rows)
        for method, ranker in _rankers(request, popular, network).items():
            ranks = np.flatnonzero(Continued(ranker, content).top(scope, _DEPTH).rows == events.rows[target])
            found.setdefault(method, []).append((1 / np.log2(2 + ranks)).sum())
        if done % _ROUND == 0 and network and _blend_leads(found):
            break
    return found


def _rankers(request: Request, popular: PopularRanker, network: Network | None) -> dict[Method, Ranker]:
    simple: dict[Method, Ranker] = {
        "content": request.content,
        "popular": leaning(popular, request.content),
        "links": LinksRanker(request),
    }
    return simple | {"blend": BlendRanker(request, network)} if network else simple


def _blend_leads(gains: Gains) -> bool:
    needed: dict[Method, float] = {"content": _SURELY, "popular": _SURELY, "links": _LIKELY}
    return all(_lead(gains["blend"], gains[method]) > lead for method, lead in needed.items())


def choose(gains: Gains, alone: bool) -> Method:
    """Content, unless another method clearly beats it. What is similar must also beat what is merely popular."""
    passed = [method for method in gains if _lead(gains[method], gains["content"]) > _CLEARLY]
    if alone:
        passed = [method for method in passed if _lead(gains[method], gains["popular"]) > _PROBABLY]
    if not passed:
        return "content"
    winner = max(passed, key=lambda method: sum(gains[method]))
    # Each method draws on those before it, so a narrow loss to one of them is most likely chance.
    return next(method for method in reversed(passed) if _lead(gains[winner], gains[method]) < _LIKELY)


def _lead(gains: list[float], others: list[float]) -> float:
    """One win and one loss are imagined, so that a handful of events proves nothing."""
    leads = np.append(np.subtract(gains, others), [0.5, -0.5])
    return float(leads.mean() / leads.std(ddof=1) * len(leads) ** 0.5)
