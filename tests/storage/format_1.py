"""Live stores as the first release wrote them, and what must hold once they are opened."""

import sqlite3
from contextlib import closing

from storage.samples import all_events, event
from suchlike_engine.storage.live import migrations
from suchlike_engine.storage.live.postgres_tables import encoded
from suchlike_engine.storage.live.store import covers, digest, positions, user_key
from suchlike_schemas.manifest import Offsets
from suchlike_schemas.writes import ItemChange

OFFSETS = Offsets(5, 1, 1, store="0123456789abcdef")
ROWS = {
    "events": [
        (1, "ann", "a", "purchase", 4.0, 1.0, "order-1", digest("ann"), digest("order-1")),
        (2, "ann", "b", "view_item_list", None, 2.0, None, digest("ann"), None),
        (3, *[None] * 8),
        (4, "bob", "é", None, None, 4.0, "", digest("bob"), digest("")),
        (5, *[None] * 8),
    ],
    "changes": [(1, "a", b"{}", b"\1", "key")],
    "forgotten": [(1, digest("gone"), 9.0)],
}


def write_sqlite(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA journal_mode = WAL")
        migrations.STEPS[0].sqlite(connection)
        connection.execute(
            "CREATE INDEX events_by_user ON events (user_key) WHERE user_key IS NOT NULL"
        )
        connection.execute(
            "CREATE INDEX events_by_item ON events (item_id) WHERE item_id IS NOT NULL"
        )
        connection.execute(
            "CREATE UNIQUE INDEX events_once ON events (event_key) WHERE event_key IS NOT NULL"
        )
        connection.execute("UPDATE store SET identity = ?", [OFFSETS.store])
        for table, rows in ROWS.items():
            connection.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows
            )
        connection.execute("PRAGMA user_version = 1")
    return path


def write_postgres(database):
    migrations.STEPS[0].postgres(database)
    sql = "UPDATE suchlike_store SET events = %s, changes = %s, forgotten = %s, identity = %s"
    database.execute(sql, [*positions(OFFSETS)[:3], OFFSETS.store])
    for table, rows in ROWS.items():
        for row in rows:
            database.execute(
                f"INSERT INTO suchlike_{table} VALUES ({', '.join(['%s'] * len(row))})",
                encoded(row),
            )


def check_migrated(store):
    bought = event("ann", "a", "purchase", 4.0, 1.0, "order-1")
    shown = event("ann", "b", "view_item_list", time=2.0, impression=True)
    viewed = event("bob", "é", time=4.0, event_id="")
    assert positions(store.offsets()) == positions(OFFSETS) and covers(store.offsets(), OFFSETS)
    assert all_events(store) == [bought, shown, viewed]
    assert store.user_events("ann", 0) == [bought]
    assert store.changes(0, 1) == [ItemChange("a", b"{}", b"\1", "key")]
    assert store.forgotten() == {user_key("gone"): 9.0}
    assert store.add_events([bought, viewed, bought._replace(item="c")]) == 1
    assert store.offsets().events == 6
    store.add_merge("bob", "ann")
    store.add_setting("name", b"value")
    store.count_list("round", "variant", "ann")
    store.flush_lists()
    assert (store.merges(), store.settings(0, 1)) == ([(1, "bob", "ann")], {"name": b"value"})
    assert [count.lists for count in store.list_counts("round")] == [1]
    assert len(store.secret()) == 32
