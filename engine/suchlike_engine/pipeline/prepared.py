"""Pages for plain `similar` queries that the build worked out ahead, as a request would."""

import msgspec

from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.page import Page
from suchlike_engine.snapshot import Snapshot
from suchlike_schemas.queries import Query, Similar

# The largest `k` that a prepared page serves.
PREPARED_DEPTH = 20

_read_entries = msgspec.json.Decoder(list[tuple[int, float, float, msgspec.Raw]]).decode


def can_prepare(snapshot: Snapshot) -> bool:
    """Return whether answers stand until an item changes, as they do unless a filter has `now`."""
    return not snapshot.catalog.built.moves_with_time


def query_to_prepare(item_id: str) -> Similar:
    """Return the query whose answer is stored. Its last result only shows if more follow."""
    return Similar(item=item_id, k=PREPARED_DEPTH + 1)


def to_stored(page: Page) -> bytes:
    """Return a page in the form that `prepared_page` reads."""
    return msgspec.json.encode(page.entries)


def prepared_page(context: RequestContext, query: Query) -> Page | None:
    """Return the build's answer, or None if it has none or something since may have changed it."""
    snapshot = context.snapshot
    if (
        snapshot.arrays.prepared is None
        or context.visibility.is_public
        or context.catalog.is_changed
    ):
        return None
    if not isinstance(query, Similar) or query.k > PREPARED_DEPTH:
        return None
    # Any other option, and so any that is added later, sends the query through the stages.
    if query != Similar(item=query.item, k=query.k, fields=query.fields):
        return None
    row = context.visibility.require(query.item)
    if _live_events_matter(snapshot):
        return None
    entries = _read_entries(snapshot.arrays.prepared.raw(row))
    return Page(entries[: query.k], len(entries) > query.k)


def _live_events_matter(snapshot: Snapshot) -> bool:
    """Return whether the live events so far can have changed what is similar to any item."""
    if not snapshot.has_live_events or snapshot.behaviour is None:
        return False
    return snapshot.behaviour.method != "content" and bool(snapshot.behaviour_space().cold_start)
