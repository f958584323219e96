"""Give events their actions and weights, from their types, ratings and quantities."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.strings import hash_text
from suchlike_engine.users.event_table import NO_ID, EventTable
from suchlike_engine.values.event_types import LIKE, Action, event_type, is_any_of
from suchlike_schemas.manifest import Manifest, RatingScale
from suchlike_schemas.writes import StoredEvent

# The weight of the lowest rating on a scale of opinions. The highest is a like, so the middle of
# the scale is a faint yes.
_LOWEST_OPINION = -1.2
# The same on a scale where every rating shows some liking.
_LOWEST_LIKING = 0.5

# The types that an event's other fields can imply.
_IMPLIED_NAMES = ("play", "purchase", "return", "remove from cart", "remove from wishlist")

# No quantity counts for more than this one, so that a single event cannot outweigh a history.
LARGEST_QUANTITY = 1_000.0

# The actions that a quantity says more about. Analytics tools also put one on views, where it means
# nothing.
_IS_COUNTABLE = is_any_of(Action.PLAY, Action.CART, Action.CHECKOUT, Action.PURCHASE)


class RawEvents(NamedTuple):
    """Events as a log or a live write gives them.

    The arrays have the shape (events,), and NaN for no number.
    """

    rows: Array
    type_names: Sequence[str | None]
    types: Array  # positions in `type_names`
    ratings: Array
    times: Array
    quantities: Array
    values: Array
    sessions: Rows  # from `hash_ids`
    orders: Rows
    variants: Rows


def hash_ids(ids: Iterable[str | None]) -> Rows:
    """Return each id's hash, or NO_ID for None."""
    return np.array([NO_ID if text is None else hash_text(text) for text in ids], np.int64)


def weigh_stored(events: Sequence[StoredEvent], rows: Array, manifest: Manifest) -> EventTable:
    """Weigh live events, whose items have these rows (events,)."""
    types: dict[str | None, int] = {}
    codes = np.array([types.setdefault(event.type, len(types)) for event in events], np.int64)
    numbers = [(event.rating, event.time, event.quantity, event.value) for event in events]
    ratings, times, quantities, values = np.array(numbers, np.float64).reshape(-1, 4).T
    raw = RawEvents(
        rows=rows,
        type_names=list(types),
        types=codes,
        ratings=ratings,
        times=times,
        quantities=quantities,
        values=values,
        sessions=hash_ids(event.session for event in events),
        orders=hash_ids(event.order for event in events),
        variants=hash_ids(event.variant for event in events),
    )
    return weigh(raw, manifest)


def weigh(raw: RawEvents, manifest: Manifest) -> EventTable:
    """Weigh each event by itself. `settle` then settles what they do to each other."""
    scale = manifest.rating_scale
    quantities = raw.quantities.astype(np.float32)
    if scale.meaning == "counts":
        is_count = np.isnan(quantities) & (raw.ratings > 0)
        quantities = np.where(is_count, raw.ratings, quantities).astype(np.float32)

    names = [*raw.type_names, *_IMPLIED_NAMES]
    kinds = [event_type(name, manifest.settings.event_weights) for name in names]
    actions_by_type = np.array([kind.action for kind in kinds], np.uint8)
    types = _with_implied_types(raw, quantities, actions_by_type)
    actions = actions_by_type[types]
    weights = np.array([kind.weight for kind in kinds], np.float32)[types]
    stated = np.array([kind.stated for kind in kinds], bool)[types]

    counted = (quantities > 1) & _IS_COUNTABLE[actions]
    if counted.any():
        weights[counted] *= quantity_factor(quantities[counted])
    # A purchase of nothing is a line that was taken off its order.
    weights[(quantities == 0) & (actions == Action.PURCHASE)] = 0

    rated = _is_rated(raw.ratings, scale)
    if rated.any():
        weights[rated] = _rating_weights(raw.ratings[rated], scale)
    values = raw.values.astype(np.float32)
    return EventTable(
        raw.rows,
        weights,
        raw.times,
        stated | rated,
        actions,
        quantities,
        values,
        raw.sessions,
        raw.orders,
        raw.variants,
    )


def quantity_factor(quantities: Array) -> Array:
    """Return how much more an event weighs for its quantity: 2 for ten, and 3 for a hundred."""
    factors: Array = 1 + np.log10(np.minimum(np.maximum(quantities, 1.0), LARGEST_QUANTITY))
    return factors


def _with_implied_types(raw: RawEvents, quantities: Floats, actions_by_type: Array) -> Array:
    """Return each event's type (events,), once its quantity and its order have had a say.

    A type is a position in the type names followed by `_IMPLIED_NAMES`.
    """
    types = raw.types.astype(np.int32)

    def imply(name: str, events: Mask) -> None:
        types[events] = len(raw.type_names) + _IMPLIED_NAMES.index(name)

    untyped = np.array([name is None for name in raw.type_names], bool)[raw.types]
    # A count in the place of a rating is of plays. An order or a quantity makes it a purchase.
    imply("play", untyped & ~np.isnan(quantities))
    imply("purchase", untyped & ((raw.orders != NO_ID) | ~np.isnan(raw.quantities)))
    negative = quantities < 0
    if negative.any():
        actions = actions_by_type[types]
        imply("return", negative & np.isin(actions, [Action.UNKNOWN, Action.PURCHASE]))
        imply("remove from cart", negative & np.isin(actions, [Action.CART, Action.CHECKOUT]))
        imply("remove from wishlist", negative & (actions == Action.WISHLIST))
    return types


def _is_rated(ratings: Array, scale: RatingScale) -> Mask:
    """Return which events have a rating.

    On a scale that starts above 0, a 0 says that there is none. So does a value off the scale.
    """
    if scale.meaning == "counts":
        return np.zeros(len(ratings), bool)
    rated: Mask = ((ratings >= scale.low) | (ratings > 0)) & (ratings <= scale.high)
    return rated


def _rating_weights(ratings: Array, scale: RatingScale) -> Array:
    """Map ratings linearly onto weights, up to that of a like."""
    lowest = _LOWEST_OPINION if scale.meaning == "opinions" else _LOWEST_LIKING
    weights: Array = np.interp(ratings, [scale.low, scale.high], [lowest, LIKE])
    return weights
