"""Settle what one person's events on one item do to each other: returns, removals and replays."""

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.users.event_table import NO_ID, EventTable, sortable
from suchlike_engine.users.weighing import quantity_factor
from suchlike_engine.values.event_types import UNDOES, Action, is_any_of

# An event takes back only from this many of the latest that it could, which keeps the work linear.
_LOOK_BACK = 100

# The actions that take back a purchase.
_REVERSALS = (Action.RETURN, Action.CANCEL)
_UNDOABLE = {target for targets in UNDOES.values() for target in targets}
_IS_REVERSAL = is_any_of(*_REVERSALS)
_IS_UNDOER = is_any_of(*(action for action in UNDOES if action is not Action.PURCHASE))


def settle(events: EventTable, keys: Rows) -> EventTable:
    """Return the events with a weight of 0 for each that is undone, and less if only in part.

    `keys` (events,) are equal for events of one user on one item, and each user's events are oldest
    first. Settling again changes nothing, so later events can be settled together with those that
    already are.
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
    positions = np.flatnonzero(np.isin(keys, keys[undoers]))
    # A log with only dates may list a return above the purchase of the same day.
    goes_last = _IS_REVERSAL[events.actions[positions]] & ~np.isnan(events.times[positions])
    positions = positions[
        np.lexsort((goes_last, sortable(events.times[positions]), keys[positions]))
    ]
    ledger = _Ledger(events)
    latest_key = None
    for position, key, action in zip(
        positions.tolist(),
        keys[positions].tolist(),
        events.actions[positions].tolist(),
        strict=True,
    ):
        if key != latest_key:
            ledger.clear()
            latest_key = key
        ledger.record(position, action)
    return events


def _with_plays_summed(events: EventTable, keys: Rows) -> EventTable:
    """Weigh each play by the total so far, so that ten count the same in one event as in ten."""
    positions = np.flatnonzero(
        (events.actions == Action.PLAY) & ~events.stated & (events.weights > 0)
    )
    if len(positions) < 2:
        return events
    positions = positions[np.argsort(keys[positions], kind="stable")]
    counts = np.fmax(events.quantities[positions], 1).astype(np.float64)
    is_first = np.append(True, np.diff(keys[positions]) != 0)
    first = np.maximum.accumulate(np.where(is_first, np.arange(len(positions)), 0))
    # A running total that starts again with each key, whose first play is at `first`.
    totals = np.cumsum(counts)
    totals -= totals[first] - counts[first]
    single = events.weights[positions[first]] / quantity_factor(counts[first])
    weights = events.weights.copy()
    weights[positions] = single * quantity_factor(totals)
    return events._replace(weights=weights)


class _Ledger:
    """The events of one user on one item that still stand, by action.

    It names events by their positions in the table, whose arrays it changes in place.
    """

    def __init__(self, events: EventTable) -> None:
        self._events = events
        self._standing: dict[int, list[int]] = {}

    def clear(self) -> None:
        self._standing.clear()

    def record(self, position: int, action: int) -> None:
        """Take in the next event, and undo the earlier ones that it takes back."""
        if action in _REVERSALS:
            self._reverse(position, action)
        elif action == Action.REMOVE_FROM_CART and self._events.quantities[position] != 0:
            carts = self._of_same_variant(self._latest(Action.CART), position)
            self._take(carts, abs(float(self._events.quantities[position])))
            if not self._latest(Action.CART):
                self._undo_all(Action.CHECKOUT)
        elif action in UNDOES:
            self._undo_all(*UNDOES[Action(action)])
        if action in _UNDOABLE and self._events.weights[position] != 0:
            self._standing.setdefault(action, []).append(position)

    def _of_same_variant(self, positions: list[int], position: int) -> list[int]:
        """Return those that name the same size or colour as this event, or all if none does."""
        variants = self._events.variants
        return [
            other for other in positions if variants[other] == variants[position] != NO_ID
        ] or positions

    def _reverse(self, position: int, action: int) -> None:
        """Take a return or a cancellation off the purchases that it refers to."""
        quantity = float(self._events.quantities[position])
        orders: Array = self._events.orders
        purchases = self._latest(Action.PURCHASE)
        same_order = [bought for bought in purchases if orders[bought] == orders[position] != NO_ID]
        if same_order:
            purchases = same_order
        elif orders[position] != NO_ID and not quantity < 0:
            # It names an order that is not here, so other orders stand. A credit note, which has a
            # negative quantity, has a number of its own, and may refer to any.
            purchases = [bought for bought in purchases if orders[bought] == NO_ID]
        purchases = self._of_same_variant(purchases, position)
        if not abs(quantity) > 0:
            # With no quantity, it takes back all of the order's purchases, or else the latest one.
            quantity = np.nan
            if not same_order:
                purchases = purchases[:1]
        self._take(purchases, abs(quantity))
        if self._latest(Action.PURCHASE):
            # They kept some, so it says nothing against the item.
            self._events.weights[position] = 0
        elif action == Action.CANCEL:
            self._undo_all(*UNDOES[Action.CANCEL])

    def _take(self, positions: list[int], quantity: float) -> None:
        """Take this quantity off those events in turn. NaN takes everything."""
        events = self._events
        for position in positions:
            had = float(np.fmax(events.quantities[position], 0)) or 1.0
            if quantity < had:
                left = had - quantity
                if not events.stated[position]:
                    factors = quantity_factor(np.array([left, had]))
                    events.weights[position] *= factors[0] / factors[1]
                events.quantities[position] = left
                events.values[position] *= left / had
                return
            events.weights[position] = 0
            self._standing[int(events.actions[position])].remove(position)
            quantity -= had

    def _undo_all(self, *actions: Action) -> None:
        for action in actions:
            self._events.weights[self._standing.pop(action, [])] = 0

    def _latest(self, action: Action) -> list[int]:
        """Return the last few events of an action that still stand, latest first."""
        return self._standing.get(action, [])[: -_LOOK_BACK - 1 : -1]
