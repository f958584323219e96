"""Settle what one person's events on one item do to each other: returns, removals and repeated plays."""

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.users.event_table import NO_ID, EventTable, sortable
from suchlike_engine.users.event_types import UNDOES, Action, is_any_of
from suchlike_engine.users.weighing import quantity_factor

# An event takes back only from this many of the latest that it could, which keeps the work linear.
_LOOK_BACK = 100

_REVERSALS = (Action.RETURN, Action.CANCEL)
_UNDOABLE = {target for targets in UNDOES.values() for target in targets}
_IS_REVERSAL = is_any_of(*_REVERSALS)
_IS_UNDOER = is_any_of(*(action for action in UNDOES if action is not Action.PURCHASE))


def settle(events: EventTable, keys: Rows) -> EventTable:
    """The same events, with a weight of 0 for each that is undone, and less for each that is undone in part.

    `keys` (events,) are equal for events of one user on one item, and each user's events are oldest first. Settling
    again changes nothing, so later events can be settled together with those that already are.
    """
    events = _with_plays_summed(events, keys)
    undoers = _IS_UNDOER[events.actions]
    if not undoers.any():
        return events
    events = events._replace(
        weights=events.weights.copy(),
        quantities=events.quantities.copy(),
        values=events.values.copy(),
    )
    places = np.flatnonzero(np.isin(keys, keys[undoers]))
    # A log with only dates may list a return above the purchase of the same day.
    last = _IS_REVERSAL[events.actions[places]] & ~np.isnan(events.times[places])
    places = places[np.lexsort((last, sortable(events.times[places]), keys[places]))]
    ledger = _Ledger(events)
    latest_key = None
    for place, key, action in zip(
        places.tolist(), keys[places].tolist(), events.actions[places].tolist(), strict=True
    ):
        if key != latest_key:
            ledger.clear()
            latest_key = key
        ledger.record(place, action)
    return events


def _with_plays_summed(events: EventTable, keys: Rows) -> EventTable:
    """Weigh each play by the total so far, so that ten plays count the same in one event as in ten."""
    places = np.flatnonzero((events.actions == Action.PLAY) & ~events.stated & (events.weights > 0))
    if len(places) < 2:
        return events
    places = places[np.argsort(keys[places], kind="stable")]
    counts = np.fmax(events.quantities[places], 1).astype(np.float64)
    is_first = np.append(True, np.diff(keys[places]) != 0)
    first = np.maximum.accumulate(np.where(is_first, np.arange(len(places)), 0))
    totals = np.cumsum(counts)
    totals -= totals[first] - counts[first]
    single = events.weights[places[first]] / quantity_factor(counts[first])
    weights = events.weights.copy()
    weights[places] = single * quantity_factor(totals)
    return events._replace(weights=weights)


class _Ledger:
    """The events of one user on one item that still stand, by action. It changes the table's arrays in place."""

    def __init__(self, events: EventTable) -> None:
        self._events = events
        self._standing: dict[int, list[int]] = {}

    def clear(self) -> None:
        self._standing.clear()

    def record(self, place: int, action: int) -> None:
        if action in _REVERSALS:
            self._reverse(place, action)
        elif action == Action.REMOVE_FROM_CART and self._events.quantities[place] != 0:
            carts = self._of_same_variant(self._latest(Action.CART), place)
            self._take(carts, abs(float(self._events.quantities[place])))
            if not self._latest(Action.CART):
                self._undo_all(Action.CHECKOUT)
        elif action in UNDOES:
            self._undo_all(*UNDOES[Action(action)])
        if action in _UNDOABLE and self._events.weights[place] != 0:
            self._standing.setdefault(action, []).append(place)

    def _of_same_variant(self, places: list[int], place: int) -> list[int]:
        """Those that name the same size or colour as this event, or all of them if none does."""
        variants = self._events.variants
        return [other for other in places if variants[other] == variants[place] != NO_ID] or places

    def _reverse(self, place: int, action: int) -> None:
        """Take a return or a cancellation off the purchases that it refers to."""
        quantity = float(self._events.quantities[place])
        orders: Array = self._events.orders
        purchases = self._latest(Action.PURCHASE)
        same_order = [bought for bought in purchases if orders[bought] == orders[place] != NO_ID]
        if same_order:
            purchases = same_order
        elif orders[place] != NO_ID and not quantity < 0:
            # It names an order that is not here, so other orders stand. A credit note, which has a negative
            # quantity, has a number of its own, and may refer to any.
            purchases = [bought for bought in purchases if orders[bought] == NO_ID]
        purchases = self._of_same_variant(purchases, place)
        if not abs(quantity) > 0:
            quantity = np.nan
            purchases = purchases if same_order else purchases[:1]
        self._take(purchases, abs(quantity))
        if self._latest(Action.PURCHASE):
            self._events.weights[place] = 0  # they kept some, so it says nothing against the item
        elif action == Action.CANCEL:
            self._undo_all(*UNDOES[Action.CANCEL])

    def _take(self, places: list[int], quantity: float) -> None:
        """Take this quantity off those events in turn. NaN takes everything."""
        events = self._events
        for place in places:
            had = float(np.fmax(events.quantities[place], 0)) or 1.0
            if quantity < had:
                left = had - quantity
                if not events.stated[place]:
                    factors = quantity_factor(np.array([left, had]))
                    events.weights[place] *= factors[0] / factors[1]
                events.quantities[place] = left
                events.values[place] *= left / had
                return
            events.weights[place] = 0
            self._standing[int(events.actions[place])].remove(place)
            quantity -= had

    def _undo_all(self, *actions: Action) -> None:
        for action in actions:
            self._events.weights[self._standing.pop(action, [])] = 0

    def _latest(self, action: Action) -> list[int]:
        """Latest first."""
        return self._standing.get(action, [])[: -_LOOK_BACK - 1 : -1]
