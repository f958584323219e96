"""Check live events against the index and store them."""

import time
from collections.abc import Sequence

from suchlike_engine.snapshot import Snapshot
from suchlike_engine.values.cells import parse_id, to_seconds
from suchlike_engine.values.event_types import event_type
from suchlike_schemas.errors import Error, InvalidRequest, at_record
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.parsing import Id
from suchlike_schemas.results import Written
from suchlike_schemas.writes import Event, StoredEvent


def add_events(snapshot: Snapshot, events: Sequence[Event]) -> Written:
    """Store all of the events, or none if one is invalid.

    An event on an unknown item is kept, and counts once the item is there.
    """
    assert snapshot.store is not None
    now = time.time()
    stored = []
    for position, event in enumerate(events):
        try:
            stored.append(_stored_event(snapshot, event, now))
        except Error as problem:
            raise at_record(problem, f"events[{position}]") from None
    item_ids = dict.fromkeys(event.item for event in stored)
    unknown = [item_id for item_id in item_ids if snapshot.catalog.find(item_id) < 0]
    return Written(snapshot.store.add_events(stored), unknown)


def _stored_event(snapshot: Snapshot, event: Event, now: float) -> StoredEvent:
    """Check an event, and return it as the store keeps it."""
    if event.token is not None:
        raise InvalidRequest("Only the HTTP service can read a token. Pass user_id instead.")
    if event.user_id is None:
        raise InvalidRequest("'user_id' is required.")
    settings = snapshot.manifest.settings
    code = parse_id(event.item_id)
    row = snapshot.catalog.find(code)
    # A variant's code stands for its product.
    item_id = snapshot.catalog.id(row) if row >= 0 else code
    name = (event.type or "").strip().lower() or None
    when = now if event.timestamp is None else to_seconds(event.timestamp, settings.day_first)
    rating = _rating(event.rating, snapshot.manifest.rating_scale)
    return StoredEvent(
        user=snapshot.visitors.user(parse_id(event.user_id)),
        item=item_id,
        type=name,
        rating=rating,
        time=min(when, now),  # or one wrong clock would keep an event the latest for years
        event_id=_optional_id(event.event_id),
        session=_optional_id(event.session_id),
        order=_optional_id(event.order_id),
        quantity=event.quantity,
        value=event.value,
        list_id=_optional_id(event.list_id),
        variant=None if code == item_id else code,
        impression=rating is None and event_type(name, settings.event_weights).has_no_effect,
    )


def _rating(rating: float | bool | None, scale: RatingScale) -> float | None:
    """Check a rating against the scale. True and false stand for its two ends."""
    if rating is None or scale.meaning == "counts":
        return rating
    if isinstance(rating, bool):
        return scale.high if rating else scale.low
    if min(scale.low, 0) <= rating <= scale.high:
        return rating
    raise InvalidRequest(
        f"The rating {rating:g} is outside this index's scale of {scale.low:g} to {scale.high:g}. "
        "Build with --rating-scale to change the scale."
    )


def _optional_id(raw: Id | None) -> str | None:
    return None if raw is None else parse_id(raw)
