"""Measure `similar`, `together` and "buy again" on the events that a split hides.

suchlike's lists come from whole queries, as a request's do. The baselines are what a shop would
work out for itself from the same training events.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np
from scipy import sparse

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.compute.top_k import top_k
from suchlike_engine.pipeline.answer import run_stages
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import Histories
from suchlike_engine.values.event_types import Action, is_any_of
from suchlike_indexer.evaluation.metrics import K
from suchlike_indexer.evaluation.splits import is_ordered, step_starts, training_histories
from suchlike_indexer.evaluation.verdicts import judge
from suchlike_indexer.together.baskets import BASKET_NAMES, Baskets, baskets_by_kind
from suchlike_indexer.together.carts import draw_carts
from suchlike_schemas.evaluation import PageQuality
from suchlike_schemas.queries import Query, Recommend, Similar, Together

# So many items of a hidden basket are shown, or else all but one.
_CART_SIZE = 5
# These say that an item is wanted as well as the one before, and not instead of it.
_IS_SHOPPING = is_any_of(Action.CART, Action.CHECKOUT)


def measure_pages(
    histories: Histories, training: Mask, retrained: Snapshot, most_cases: int
) -> list[PageQuality]:
    """Return the pages that the hidden events can measure.

    `training` (events,) picks those of the whole log's `histories` that `retrained` was built on.
    """
    pages = _Pages(histories, training, retrained, most_cases)
    measured = (pages.similar(), pages.together(), pages.buy_again())
    return [page for page in measured if page]


class _Pages:
    """Each public method returns one page's quality, or None if it has no case."""

    def __init__(
        self, histories: Histories, training: Mask, retrained: Snapshot, most_cases: int
    ) -> None:
        self._histories = histories
        self._events = histories.events
        self._users = histories.owners()
        self._training = training
        self._snapshot = retrained
        self._catalog = retrained.catalog
        self._is_allowed = retrained.catalog.allowed().mask
        self._most_cases = most_cases

    def similar(self) -> PageQuality | None:
        """From an item that a person looked at, find the next; each person's first hidden one."""
        events = self._events
        is_look = (events.weights > 0) & ~is_ordered(events) & ~_IS_SHOPPING[events.actions]
        follows_look = is_look[:-1] & (np.diff(self._users) == 0) & (np.diff(events.rows) != 0)
        targets = self._first_hidden(np.append(False, follows_look) & is_look)[: self._most_cases]
        if not len(targets):
            return None
        hits = []
        by_content = []
        for seed, hidden in zip(events.rows[targets - 1], events.rows[targets], strict=True):
            item = self._catalog.id(seed)
            hits.append(hidden in self._ask(Similar(item=item, k=K)))
            by_content.append(hidden in self._ask(Similar(item=item, k=K, alpha=0.0)))
        return judge("similar", "people", np.array(hits), {"content alone": np.array(by_content)})

    def together(self) -> PageQuality | None:
        """From some items of a hidden basket, find another. It is of the kind that is learned."""
        items = self._catalog.size
        learned = next(baskets_by_kind(self._snapshot.histories, items), None)
        if learned is None:
            return None
        kind, earlier = learned
        hidden_part = training_histories(self._histories, ~self._training)
        later = dict(baskets_by_kind(hidden_part, items)).get(kind)
        if later is None:
            return None

        counts = _PairCounts(earlier, self._is_allowed)
        hits = []
        by_pairs = []
        by_popularity = []
        chosen = _shuffled(np.flatnonzero(later.sizes > 1))[: self._most_cases]
        for cart in draw_carts(later, chosen, each=1, sizes=[_CART_SIZE]):
            ids = [self._catalog.id(row) for row in cart.shown.tolist()]
            hidden = cart.hidden[0]
            hits.append(hidden in self._ask(Together(items=[*ids], k=K)))
            by_pairs.append(hidden in counts.most_often_with(cart.shown))
            by_popularity.append(hidden in counts.most_often_besides(cart.shown))
        baselines = {"pair counts": np.array(by_pairs), "best sellers": np.array(by_popularity)}
        return judge("together", BASKET_NAMES[kind], np.array(hits), baselines)

    def buy_again(self) -> PageQuality | None:
        """Of a person's first hidden order, find the items that they had before.

        In a log without orders, any event stands for one.
        """
        events = self._events
        is_had = events.weights > 0
        if is_ordered(events).any():
            is_had &= is_ordered(events)
        steps = step_starts(self._histories)
        hits = []
        by_habit = []
        for first in self._first_hidden(is_had).tolist():
            user = self._users[first]
            span = slice(self._histories.starts[user], self._histories.starts[user + 1])
            rows = events.rows[span]
            # Counted from the newest, so that the most recent of equals comes first.
            habit = Counter(rows[is_had[span] & self._training[span]][::-1].tolist())
            again = habit.keys() & rows[is_had[span] & (steps[span] == steps[first])].tolist()
            if not again:
                continue
            query = Recommend(user=self._histories.users[user], history="only", k=K)
            hits.append(_share_found(again, self._ask(query)))
            most_bought = (row for row, _ in habit.most_common() if self._is_allowed[row])
            by_habit.append(_share_found(again, islice(most_bought, K)))
            if len(hits) == self._most_cases:
                break
        if not hits:
            return None
        baselines = {"their own most bought": np.array(by_habit)}
        return judge("buy_again", "people", np.array(hits), baselines)

    def _first_hidden(self, events: Mask) -> Rows:
        """Return each user's first hidden one of these events, with the users in random order."""
        places = np.flatnonzero(events & ~self._training)
        _, firsts = np.unique(self._users[places], return_index=True)
        return _shuffled(places[firsts])

    def _ask(self, query: Query) -> list[int]:
        return [entry[0] for entry in run_stages(RequestContext(self._snapshot), query).entries]


class _PairCounts:
    """Ranks by plain counts of baskets, as a shop's own SQL would."""

    def __init__(self, baskets: Baskets, is_allowed: Mask) -> None:
        items = len(is_allowed)
        allowed = np.flatnonzero(is_allowed)
        lines = (np.ones(len(baskets.rows), np.float32), baskets.rows, baskets.starts)
        self._by_basket = sparse.csr_array(lines, shape=(len(baskets.users), items))
        self._by_item = self._by_basket.T.tocsr()
        self._counts = np.bincount(baskets.rows, minlength=items)
        self._is_allowed = is_allowed
        self._best_sellers = top_k(allowed, self._counts[allowed], K + _CART_SIZE).rows

    def most_often_besides(self, cart: Rows) -> Rows:
        """Return the items that are in the most baskets, but for the cart's."""
        return self._best_sellers[~np.isin(self._best_sellers, cart)][:K]

    def most_often_with(self, cart: Rows) -> Rows:
        """Return the items that shared the most baskets with the cart's, then the best sellers."""
        shared = sparse.csr_array(np.ones((1, len(cart)))) @ self._by_item[cart] @ self._by_basket
        rows = shared.indices.astype(np.int64)
        is_kept = self._is_allowed[rows] & ~np.isin(rows, cart)
        ties: Array = self._counts[rows] / (self._counts[rows].max(initial=0) + 1)
        paired = top_k(rows[is_kept], (shared.data + ties)[is_kept], K).rows
        others = self.most_often_besides(cart)
        return np.concatenate([paired, others[~np.isin(others, paired)]])[:K]


def _shuffled(cases: Rows) -> Rows:
    return np.random.default_rng(0).permutation(cases)


def _share_found(wanted: set[int], rows: Iterable[int]) -> float:
    return len(wanted.intersection(rows)) / len(wanted)
