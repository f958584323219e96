"""The rows of the live store's streams, and how they are laid out in both databases."""

from collections.abc import Iterator
from typing import NamedTuple

from suchlike_engine.storage.live.store import digest, event_key
from suchlike_schemas.writes import StoredEvent

CHUNK = 20_000  # positions per statement, so that a long scan holds up no other read


class Stream(NamedTuple):
    """One table of the store. Its first column is the position."""

    table: str
    columns: dict[str, str]  # those after the position, in order, with their types in SQLite

    @property
    def placeholders(self) -> str:
        """The values of a row, for SQLite. The casts turn PostgreSQL's bytes back into text."""
        return ", ".join(f"CAST(? AS {kind})" for kind in self.columns.values())


EVENTS = Stream(
    "events",
    {
        "user_id": "TEXT",
        "item_id": "TEXT",
        "type": "TEXT",
        "rating": "REAL",
        "time": "REAL",
        "event_id": "TEXT",
        "user_key": "BLOB",
        "event_key": "BLOB",
        "session_id": "TEXT",
        "order_id": "TEXT",
        "quantity": "REAL",
        "value": "REAL",
        "list_id": "TEXT",
        "variant": "TEXT",
        "impression": "INTEGER",
    },
)
CHANGES = Stream(
    "changes",
    {
        "item_id": "TEXT",
        "fields": "BLOB",
        "vector": "BLOB",
        "vector_key": "TEXT",
        "variant": "TEXT",
    },
)
FORGOTTEN = Stream("forgotten", {"user_key": "BLOB", "time": "REAL"})
MERGES = Stream(
    "merges", {"source": "TEXT", "target": "TEXT", "source_key": "BLOB", "target_key": "BLOB"}
)
SETTINGS = Stream("settings", {"name": "TEXT", "value": "BLOB"})
# The one stream that is not only appended to. A count that grows moves to the next position, so the
# table holds a row for each person and not for each list.
LISTS = Stream(
    "lists",
    {
        "user_key": "BLOB",
        "round_id": "TEXT",
        "variant": "TEXT",
        "first_time": "REAL",
        "last_time": "REAL",
        "lists": "INTEGER",
        "clicks": "INTEGER",
        "orders": "INTEGER",
        "value": "REAL",
    },
)
STREAMS = (EVENTS, CHANGES, FORGOTTEN, MERGES, SETTINGS, LISTS)  # in the order of `positions`

# Where the keys are in an event's row. The two keys lie side by side among the fields of a
# StoredEvent.
USER_KEY = list(EVENTS.columns).index("user_key")
EVENT_KEY = list(EVENTS.columns).index("event_key")
EVENT_FIELDS = [name for name in EVENTS.columns if name not in ("user_key", "event_key")]


def event_row(event: StoredEvent) -> tuple[object, ...]:
    """Return an event's row, without its position."""
    key = event_key(event.event_id, event.variant or event.item)
    return *event[:USER_KEY], digest(event.user), key, *event[USER_KEY:]


def spans(after: int, upto: int) -> Iterator[tuple[int, int]]:
    """Split a range of positions into the (after, upto) of each chunk."""
    for start in range(after, upto, CHUNK):
        yield start, min(start + CHUNK, upto)
