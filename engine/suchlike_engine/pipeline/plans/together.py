"""The plan of `together`: a cart's own links, then borrowed ones, then what is popular."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Rows
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan, Rankers
from suchlike_engine.pipeline.plans.recommend import (
    affinity,
    plan_recommend,
    popular_ranker,
    seen_rows,
)
from suchlike_engine.pipeline.rankers.content import ContentRanker
from suchlike_engine.pipeline.rankers.deferred import Deferred
from suchlike_engine.pipeline.rankers.together import BorrowedLinksRanker, Lenders, TogetherRanker
from suchlike_engine.together.features import Past, without_cart
from suchlike_engine.together.model import BasketFacts, BasketModel
from suchlike_engine.together.siblings import find_siblings
from suchlike_engine.users.event_table import NO_ID
from suchlike_engine.users.histories import History
from suchlike_engine.values.event_types import LIKE


def plan_together(
    context: RequestContext, cart: Rows, history: History, alpha: float | None
) -> Plan:
    """Return the plan for a cart, whose rows are distinct and rising."""
    if not len(cart):
        plan = plan_recommend(context, history, alpha)
        return plan._replace(fallback=plan.fallback or "recommend")

    learned = context.snapshot.arrays.together
    assert learned is not None
    facts = learned.models[0].facts if learned.models else None
    orders = learned.models[0].links if facts and facts.kind == "orders" else None
    siblings = find_siblings(context.catalog, learned.families, cart, orders)
    seen = np.concatenate([cart, siblings, _unwanted(context, history, facts)])
    history = without_cart(history, cart)

    is_personalised = False
    if alpha is not None:
        plan = plan_recommend(context, History.of(cart.tolist(), LIKE), alpha)
    else:
        profile = ContentProfile.of_set(context.catalog.content, cart)
        if learned.models:
            rankers, fallback = _Choice(context, learned.models, cart, history).rankers()
            is_personalised = fallback is None and learned.models[0].facts.is_personal
        else:
            rankers = (ContentRanker(profile),)
            fallback = popular_ranker(context).name if profile.is_empty else "content"
        rankers = (*rankers, Deferred(partial(popular_ranker, context)))
        plan = Plan(rankers, profile.similarities, profile.similarities, fallback=fallback)

    if len(history.rows) and not is_personalised:
        return plan._replace(seen=seen, affinity=affinity(context, history))
    return plan._replace(seen=seen)


def _unwanted(context: RequestContext, history: History, facts: BasketFacts | None) -> Rows:
    """Return what a user dislikes and, unless people come back for more, what they have."""
    if not len(history.rows):
        return NO_ROWS
    merged = history.merged()
    if facts and facts.has_repeats:
        return seen_rows(context, merged, "include")
    if facts and facts.kind == "orders":
        # What they have only looked at is just what they may add.
        was_bought = np.isin(merged.rows, history.rows[history.orders != NO_ID])
        merged = merged.take(was_bought | (merged.weights < 0))
    return seen_rows(context, merged)


class _Choice:
    """Picks a cart's rankers. It makes no more of them than it needs to name the fallback."""

    def __init__(
        self, context: RequestContext, models: list[BasketModel], cart: Rows, history: History
    ) -> None:
        self._context = context
        self._models = models
        self._cart = cart
        self._past = Past.of(history, context.catalog.origin)

    def rankers(self) -> tuple[Rankers, str | None]:
        """Return the rankers from the first that has links on, and what to call that one."""
        steps: list[Callable[[], TogetherRanker | BorrowedLinksRanker]] = []
        fallbacks: list[str | None] = []
        # What is bought with similar items comes before sessions, in which people compare.
        for model in self._models:
            fallbacks += [model.facts.kind if steps else None, "neighbours"]
            steps += [partial(self._own, model), partial(self._borrowed, model)]
        for at, make in enumerate(steps):
            ranker = make()
            if ranker.has_links:
                return (ranker, *map(Deferred, steps[at + 1 :])), fallbacks[at]
        return (), popular_ranker(self._context).name

    def _own(self, model: BasketModel) -> TogetherRanker:
        return TogetherRanker(self._context.visibility, model, self._cart, self._past)

    def _borrowed(self, model: BasketModel) -> BorrowedLinksRanker:
        return BorrowedLinksRanker(self._context.visibility, model, self._lenders)

    @cached_property
    def _lenders(self) -> Lenders:
        return Lenders.of(self._context.visibility, self._context.snapshot.similar, self._cart)
