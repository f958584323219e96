"""Check live events against the index, and store them."""

import time
from collections.abc import Sequence

from suchlike_engine.values.cells import parse_id, to_seconds
from suchlike_engine.view import View
from suchlike_schemas.errors import Error, InvalidRequest, at_record
from suchlike_schemas.results import Written
from suchlike_schemas.writes import Event, StoredEvent


def add_events(view: View, events: Sequence[Event]) -> Written:
    """An event on an unknown item is kept, and counts once the item is there."""
    assert view.store is not None
    now = time.time()
    stored = []
    for position, event in enumerate(events):
        try:
            stored.append(_stored_event(view, event, now))
        except Error as problem:
            raise at_record(problem, f"events[{position}]") from None
    unknown = [item for item in dict.fromkeys(event.item for event in stored) if view.catalog.find(item) < 0]
    return Written(view.store.add_events(stored), unknown)


def _stored_event(view: View, event: Event, now: float) -> StoredEvent:
    low, high = view.manifest.rating_scale.low, view.manifest.rating_scale.high
    if event.rating is not None and not min(low, 0) <= event.rating <= high:
        raise InvalidRequest(
            f"The rating {event.rating:g} is outside this index's scale of {low:g} to {high:g}. "
            "Build with --rating-scale to change the scale."
        )
    return StoredEvent(
        parse_id(event.user_id),
        parse_id(event.item_id),
        (event.type or "").strip().lower() or None,
        event.rating,
        now if event.timestamp is None else to_seconds(event.timestamp, view.manifest.settings.day_first),
        None if event.event_id is None else parse_id(event.event_id),
    )
