"""Try each way of ranking on held-out events, and keep the simplest that the evidence allows."""

from collections.abc import Mapping

import numpy as np

from suchlike_engine.behaviour import by_method
from suchlike_engine.behaviour.counting import Sequences
from suchlike_engine.behaviour.learned import Method
from suchlike_engine.behaviour.network import Network
from suchlike_engine.behaviour.request import Request
from suchlike_engine.behaviour.space import Space
from suchlike_engine.ranking.by_content import ContentRanker
from suchlike_engine.ranking.combined import Continued
from suchlike_engine.ranking.reasons import Reasons
from suchlike_engine.view import View
from suchlike_indexer.behaviour.examples import everything, history_of
from suchlike_indexer.behaviour.sequences import HeldOut

_DEPTH = 20
_ROUND = 300
_SURELY, _CLEARLY, _LIKELY = 3.0, 2.0, 1.0  # in standard errors

Gains = Mapping[Method, list[float]]


def measure(view: View, space: Space, network: Network | None, events: Sequences, held: HeldOut, alone: bool) -> Gains:
    """Each method's NDCG on each held-out event. It stops early once the choice is beyond doubt."""
    methods: list[Method] = ["content", "popular", "links", "blend"]
    found: dict[Method, list[float]] = {method: [] for method in methods if network or method != "blend"}
    reasons, whole = Reasons(view.catalog, None), everything(space)
    for done, (target, start) in enumerate(zip(held.targets.tolist(), held.starts.tolist(), strict=True), 1):
        taste = history_of(events, start, target, alone)
        content = ContentRanker(view.catalog.content, taste.merged(), reasons)
        request = Request(space, taste, content, reasons)
        scope = whole if space.repeat and not alone else whole.without(taste.rows)
        for method, gains in found.items():
            rows = Continued(by_method(method, view, request, network), content).top(scope, _DEPTH).rows
            gains.append((1 / np.log2(2 + np.flatnonzero(rows == events.rows[target]))).sum())
        if done % _ROUND == 0 and network and _blend_leads(found):
            break
    return found


def _blend_leads(gains: Gains) -> bool:
    needed: dict[Method, float] = {"content": _SURELY, "popular": _SURELY, "links": _LIKELY}
    return all(_lead(gains["blend"], gains[method]) > lead for method, lead in needed.items())


def choose(gains: Gains, alone: bool) -> Method:
    """Content, unless another method clearly beats it. What is similar must also beat what is merely popular."""
    floors: list[Method] = ["content", "popular"] if alone else ["content"]
    passed = [method for method in gains if all(_lead(gains[method], gains[floor]) > _CLEARLY for floor in floors)]
    if not passed:
        return "content"
    winner = max(passed, key=lambda method: sum(gains[method]))
    # The blend draws on the others, so a narrow loss to one of them is most likely chance.
    return "blend" if "blend" in passed and _lead(gains[winner], gains["blend"]) < _LIKELY else winner


def _lead(gains: list[float], others: list[float]) -> float:
    """One win and one loss are imagined, so that a handful of events proves nothing."""
    leads = np.append(np.subtract(gains, others), [0.5, -0.5])
    return float(leads.mean() / leads.std(ddof=1) * len(leads) ** 0.5)
