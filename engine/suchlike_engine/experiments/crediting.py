"""Credit clicks, and the purchases that follow them, to the lists that they name."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS
from suchlike_engine.experiments.list_ids import ListId
from suchlike_engine.experiments.serving import variant_without_user
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.saved import Round
from suchlike_engine.users.undoing import settle
from suchlike_engine.users.weighing import weigh_stored
from suchlike_engine.values.event_types import DEFAULT_WEIGHTS, Action, event_type
from suchlike_schemas.writes import StoredEvent

# A purchase is credited to a click of up to this long before.
WINDOW_SECONDS = 7 * 86_400

_REVERSALS = (Action.RETURN, Action.CANCEL)
_SALES = (Action.PURCHASE, *_REVERSALS)
# Any sign of interest that names a list is a click on it, such as adding to the cart from the list.
_CLICKS = {action for action in Action if DEFAULT_WEIGHTS[action] > 0} - {Action.PURCHASE}


@dataclass(slots=True)
class Credit:
    """What one person's lists of one variant are credited with."""

    # The distinct (list, item), so that a click that is sent again counts once.
    clicks: set[tuple[str, str]] = field(default_factory=set)
    orders: set[str | float] = field(default_factory=set)
    value: float = 0.0


class Credits(NamedTuple):
    """All that is credited."""

    by_round: dict[str, dict[tuple[str, str], Credit]]  # and then by (user, variant)
    has_sales: bool  # someone who clicked has bought something, credited or not


class _Step(NamedTuple):
    """An event that names a list or is part of a sale, under its person's and product's ids."""

    event: StoredEvent
    action: Action
    listed: tuple[str, str] | None  # the round and the variant of a genuine list that it names


class Ledger:
    """The events that can be credited to some rounds. `joined` is `Visitors.everyone_joined`."""

    def __init__(
        self, snapshot: Snapshot, rounds: Iterable[Round], joined: Mapping[str, list[str]]
    ) -> None:
        assert snapshot.store is not None
        self._snapshot = snapshot
        self._rounds = {round_.id: round_ for round_ in rounds}
        self._joined = joined
        self._secret = snapshot.store.secret()
        self._steps = self._read() if self._rounds else []

    def credits(self, since: float = -math.inf) -> Credits:
        """Credit the events from that time on.

        A purchase goes to the last click on its item in each round. So one scenario's comparison
        never depends on another's.
        """
        steps = [step for step in self._steps if step.event.time >= since]
        kept = self._kept_shares([step.event for step in steps if step.action in _SALES])
        shares = iter(kept)
        by_round: dict[str, dict[tuple[str, str], Credit]] = defaultdict(
            lambda: defaultdict(Credit)
        )
        # By (user, item) and then by round, the time and the variant of the last click.
        last_clicks: dict[tuple[str, str], dict[str, tuple[float, str]]] = defaultdict(dict)
        for event, action, listed in steps:
            clicked = last_clicks[event.user, event.item]
            if listed and action in _CLICKS:
                round_id, variant = listed
                clicked[round_id] = (event.time, variant)
                by_round[round_id][event.user, variant].clicks.add((str(event.list_id), event.item))
            if action not in _SALES:
                continue
            share = next(shares)
            if listed and action == Action.PURCHASE:
                # It names the list itself, and so needs no click.
                clicked.setdefault(listed[0], (event.time, listed[1]))
            for round_id, (when, variant) in clicked.items():
                if share and event.time - when <= WINDOW_SECONDS:
                    credit = by_round[round_id][event.user, variant]
                    # With no order id, what is bought at one moment is one order.
                    credit.orders.add(event.order or event.time)
                    credit.value += share * (event.value or 0.0)
        return Credits(by_round, has_sales=bool(kept))

    def _read(self) -> list[_Step]:
        """Return the clicks, and the sales to the people who clicked, oldest first."""
        snapshot = self._snapshot
        assert snapshot.store is not None
        upto = snapshot.offsets.events
        weights = snapshot.manifest.settings.event_weights
        names = snapshot.store.event_types(upto)
        sales = [name for name in names if event_type(name, weights).action in _SALES]
        product_of = cache(self._product_of)
        steps = []
        for chunk in snapshot.store.events_to_credit(upto, sales):
            actions = weigh_stored(chunk, NO_ROWS, snapshot.manifest).actions.tolist()
            for event, action in zip(chunk, actions, strict=True):
                ids = self._joined.get(event.user, [event.user])
                listed = self._listed(event.list_id, ids) if event.list_id else None
                if action in _SALES or (listed and action in _CLICKS):
                    item = product_of(event.item)
                    if (ids[0], item) != (event.user, event.item):
                        code = event.variant or (None if item == event.item else event.item)
                        event = event._replace(user=ids[0], item=item, variant=code)
                    steps.append(_Step(event, action, listed))
        clickers = {step.event.user for step in steps if step.listed}
        steps = _without_retries([step for step in steps if step.event.user in clickers])
        # A shop's own timestamps often lack the fraction of a second. Within one, arrival decides.
        return sorted(steps, key=lambda step: math.floor(step.event.time))

    def _listed(self, text: str, ids: list[str]) -> tuple[str, str] | None:
        """Return the round and the variant of a list, if it was served to this person."""
        list_id = ListId.parse(text)
        round_ = self._rounds.get(list_id.round_id) if list_id else None
        if list_id is None or round_ is None or not list_id.is_genuine(self._secret, ids):
            return None
        if list_id.has_user:
            return round_.id, list_id.variant(round_)
        return round_.id, variant_without_user(round_)

    def _product_of(self, item_id: str) -> str:
        """Return the product of a code, which the catalog may have lacked when the event came."""
        catalog = self._snapshot.catalog
        row = catalog.find(item_id)
        return catalog.id(row) if row >= 0 else item_id

    def _kept_shares(self, sales: list[StoredEvent]) -> list[float]:
        """Return the share of each purchase that was not taken back, and 0 for other events."""
        pairs: dict[tuple[str, str], int] = {}
        keys = [pairs.setdefault((event.user, event.item), len(pairs)) for event in sales]
        events = weigh_stored(sales, np.array(keys, np.int64), self._snapshot.manifest)
        is_purchase = (events.actions == Action.PURCHASE) & (events.quantities != 0)
        # Whatever a purchase weighs in a history, it counts here. Settling scales `values`.
        ones = np.ones(len(sales), np.float32)
        settled = settle(events._replace(weights=ones * is_purchase, values=ones), events.rows)
        shares: list[float] = np.where(settled.weights != 0, settled.values, 0).tolist()
        return shares


def _without_retries(steps: list[_Step]) -> list[_Step]:
    """Drop each line of an order that repeats an earlier one, as when a receipt is loaded again."""
    seen = set()
    kept = []
    for step in steps:
        event = step.event
        if event.order is not None and step.action in _SALES:
            line = (event._replace(time=0, type=None, session=None), step.action)
            if line in seen:
                continue
            seen.add(line)
        kept.append(step)
    return kept
