"""The rows of the live store's streams, and the statements that SQLite and PostgreSQL share."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from suchlike_engine.storage.live.store import digest, event_key
from suchlike_schemas.writes import StoredEvent

CHUNK = 20_000  # positions per statement, so that a long scan holds up no other read


class Stream(NamedTuple):
    """One append-only table. Its first column is the position."""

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
STREAMS = (EVENTS, CHANGES, FORGOTTEN)  # in the order of `positions`

# Where the keys are in an event's row. The two keys lie side by side among the fields of a
# StoredEvent.
USER_KEY = list(EVENTS.columns).index("user_key")
EVENT_KEY = list(EVENTS.columns).index("event_key")
EVENT_FIELDS = [name for name in EVENTS.columns if name not in ("user_key", "event_key")]


def event_row(event: StoredEvent) -> tuple[object, ...]:
    """Return an event's row, without its position."""
    key = event_key(event.event_id, event.variant or event.item)
    return *event[:USER_KEY], digest(event.user), key, *event[USER_KEY:]


def erase_sql(table: str, condition: str) -> str:
    """Return the statement that blanks events in place, all but the key that tells a retry."""
    blanks = ", ".join(f"{name} = NULL" for name in EVENTS.columns if name != "event_key")
    return f"UPDATE {table} SET {blanks} WHERE {condition}"


def expire_events(connection: Any, table: str, placeholder: str, before: float, upto: int) -> int:
    """Delete old events, and return how many.

    Erased events have no time, and stay to keep retries out. `placeholder` is the one that the
    database's driver takes.
    """
    (last,) = connection.execute(f"SELECT coalesce(max(position), 0) FROM {table}").fetchone()
    sql = f"DELETE FROM {table} WHERE position <= {placeholder} AND time < {placeholder}"
    removed: int = connection.execute(sql, [upto, before]).rowcount
    hold_position(connection, table, last)
    return removed


def hold_position(connection: Any, table: str, last: int) -> None:
    """Put a blank row at the last position if its own is gone, so that no position repeats."""
    if last:
        connection.execute(
            f"INSERT INTO {table} (position) VALUES ({last:d}) ON CONFLICT DO NOTHING"
        )


def spans(after: int, upto: int) -> Iterator[tuple[int, int]]:
    """Split a range of positions into the (after, upto) of each chunk."""
    for start in range(after, upto, CHUNK):
        yield start, min(start + CHUNK, upto)
