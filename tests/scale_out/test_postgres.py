import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

import suchlike
from scale_out.servers import PASSWORD, PgBouncer
from serving import eventually
from storage import format_1
from storage.samples import all_events, build, event, on_disk
from storage.test_store_contract import TestContract  # noqa: F401
from storage.traffic import ONE_HOT, write_catalog
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.storage.live import postgres_connection
from suchlike_engine.storage.live.postgres_store import PostgresStore
from suchlike_engine.storage.live.store import check_built_from, user_key
from suchlike_indexer.maintenance import backup
from suchlike_schemas.errors import FormatTooNew, InvalidInput, StoreUnavailable
from suchlike_schemas.writes import ItemChange


@pytest.fixture
def open_store(database, machine):
    with ExitStack() as stack:

        def open_on(name="first"):
            machine(name)
            return stack.enter_context(closing(PostgresStore(database)))

        yield open_on


def test_another_machine_sees_writes_and_erasures_by_itself(open_store, postgres, database):
    here, there = open_store("here"), open_store("there")
    here.add_events([event("alice", "old"), event("bob", "b")])
    eventually(lambda: there.offsets() == here.offsets())
    here.forget("alice")
    here.add_events([event("alice", "new")])
    here.forget("bob")
    eventually(lambda: there.offsets() == here.offsets())
    assert all_events(there) == [event("alice", "new")]
    assert set(there.forgotten()) == {user_key("alice"), user_key("bob")}
    eventually(lambda: b"bob" not in on_disk(there))
    users = postgres.execute(
        "SELECT user_id FROM suchlike_events ORDER BY position", database.rpartition("/")[2]
    )
    assert users == [(None,), (None,), (b"alice",)]


def test_a_forget_empties_the_log_though_another_worker_erased_the_mirror_first(
    open_store, monkeypatch
):
    store, other_worker = open_store(), open_store()
    store.add_events([event("alice")])
    # The other worker sees the forget first, and has not got to the log when it is acknowledged.
    monkeypatch.setattr(other_worker._scrubber, "scrub", lambda: None)
    monkeypatch.setattr(store, "_catch_up", other_worker._catch_up)
    store.forget("alice")
    assert b"alice" not in on_disk(store)


def test_reads_go_on_through_an_outage_and_writes_recover(open_store, postgres, caplog):
    store = open_store()
    store.add_events([event(item="before")])
    postgres.stop()
    try:
        with pytest.raises(StoreUnavailable, match="postgresql://shop@127.0.0.1") as refusal:
            store.add_events([event(item="refused")])
        assert all_events(store) == all_events(open_store()) == [event(item="before")]
        with pytest.raises(StoreUnavailable):
            open_store("a machine that has never seen it")
    finally:
        postgres.start()
    store.add_events([event(item="after")])
    assert [found.item for found in all_events(open_store("another"))] == ["before", "after"]
    assert "local copy" in caplog.text and PASSWORD not in caplog.text + str(refusal.value)


def test_a_server_that_stops_answering_is_cut_off(database, postgres):
    connection = postgres_connection.PostgresConnection(database)
    with connection.transaction("BEGIN") as session:
        backend = session.info.backend_pid
    os.kill(backend, signal.SIGSTOP)
    try:
        with (
            pytest.raises(StoreUnavailable, match="does not answer"),
            connection.transaction("BEGIN", patience=0.2),
        ):
            pass
    finally:
        os.kill(backend, signal.SIGCONT)
    with closing(connection), connection.transaction("BEGIN") as session:
        assert session.execute("SELECT 7").fetchone() == (7,)
    assert not connection.stalled


def test_a_mirror_drops_what_a_restored_database_has_lost(open_store, postgres, database):
    stale = open_store("stale")
    stale.add_events([event(item="kept"), event(item="lost")])
    stale.close()
    undo = "DELETE FROM suchlike_events WHERE position = 2; UPDATE suchlike_store SET events = 1"
    postgres.execute(undo, database.rpartition("/")[2])
    open_store("fresh").add_events([event(item="new"), event(item="newer")])
    assert [found.item for found in all_events(open_store("stale"))] == ["kept", "new", "newer"]


def test_every_mirror_shrinks_when_events_expire(open_store):
    here, there, away = open_store("here"), open_store("there"), open_store("away")
    here.add_events([event(item="x" * 200, time=float(time)) for time in range(2_000)])
    away.catch_up()
    away.close()
    size = len(on_disk(here))
    eventually(lambda: there.offsets() == here.offsets())
    assert (here.expire(9_999.0, 1_900), here.expire(1_950.0, 9_999)) == (1_900, 50)
    here.add_events([event(time=0.0)])
    for store in (there, open_store("away"), open_store("new")):
        eventually(
            lambda store=store: store.offsets() == here.offsets() and len(on_disk(store)) < size / 4
        )
        assert [found.time for found in all_events(store)] == [*range(1_950, 2_000), 0]


def test_an_old_database_is_migrated_by_whoever_may(open_store, postgres, database):
    with postgres.psycopg.connect(database) as connection:
        format_1.write_postgres(connection)
        connection.execute(f"CREATE ROLE clerk LOGIN PASSWORD '{PASSWORD}'")
        connection.execute(
            "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO clerk"
        )
    as_clerk = database.replace("//shop:", "//clerk:")
    with pytest.raises(
        StoreUnavailable, match="`suchlike migrate shop.idx --store URL` as a user who can write"
    ):
        PostgresStore(as_clerk, "shop.idx")
    with ThreadPoolExecutor(3) as pool:
        assert [len(all_events(store)) for store in pool.map(open_store, ["first"] * 3)] == [3] * 3
    with closing(PostgresStore(as_clerk)) as store:
        format_1.check_migrated(store)


@pytest.mark.parametrize("ignored", ["options", "extra_float_digits"])
def test_schemas_stay_apart_behind_pgbouncer(start_server, postgres, database, machine, ignored):
    name = database.rpartition("/")[2]
    postgres.execute('CREATE SCHEMA one; CREATE SCHEMA "t wo"', name)
    pooled = start_server(PgBouncer, postgres, ignored).url(name)
    schemas = {
        "one": "-csearch_path%3Done",
        '"t wo"': "-c%20search_path%3D%22t%5C%20wo%22",
        "public": "",
    }
    with ExitStack() as stack:
        stores = {
            schema: stack.enter_context(closing(PostgresStore(f"{pooled}?options={options}")))
            for schema, options in schemas.items()
        }
        for schema, store in stores.items():
            store.add_events([event(item=schema)])
            store.add_merge("visitor", schema)
        for schema, store in stores.items():
            store.catch_up()
            assert all_events(store) == [event(item=schema)]
            assert store.merges() == [(1, "visitor", schema)]
            assert postgres.execute(f"SELECT item_id FROM {schema}.suchlike_events", name) == [
                (schema.encode(),)
            ]
    with pytest.raises(StoreUnavailable, match="no schema"):
        PostgresStore(f"{pooled}?options=-csearch_path%3Dmistyped")


def test_a_newer_format_is_refused(open_store, postgres, database):
    open_store().close()
    postgres.execute("UPDATE suchlike_store SET format = 99", database.rpartition("/")[2])
    with pytest.raises(FormatTooNew):
        open_store()


def test_a_store_moves_over_whole(open_store, database, tmp_path):
    build(tmp_path / "index", 1)
    folder, attached = open_folder(tmp_path / "index"), open_store("attached early")
    with closing(folder.open_store()) as old:
        old.add_events(
            [event("a", event_id="x"), event("gone"), event("b", rating=2.0), event("gone")]
        )
        old.add_events([event(time=0.0), event("b", order="o", impression=True), event(time=0.0)])
        assert old.expire(0.5, 7) == 2
        old.add_changes([ItemChange("i", b"{}", b"\1", "k"), ItemChange("j", None)])
        old.add_merge("gone", "also gone")
        old.add_merge("a", "b")
        old.add_setting("name", b"value")
        for user in ("a", "gone", "a"):
            old.count_list("round", "variant", user)
            old.flush_lists()
        old.forget("gone")
        build(folder.path, 2, offsets=old.offsets())
        new = open_store()
        assert new.take_over(old) == new.take_over(old) == old.offsets()
        for store in (new, attached):
            check_built_from(store, folder.load().manifest.offsets)
            assert store.offsets() == old.offsets()
            assert (all_events(store), store.changes(0, 2)) == (all_events(old), old.changes(0, 2))
            assert store.forgotten() == old.forgotten()
            assert (store.merges(), store.secret()) == ([(2, "a", "b")], old.secret())
            assert store.settings(0, 1) == {"name": b"value"}
            assert store.list_counts("round") == old.list_counts("round") != []
        assert new.add_events([event("a", event_id="x"), event("c")]) == 1
        for use in (lambda: old.add_events([event()]), folder.open_store):
            with pytest.raises(StoreUnavailable, match="has moved to postgresql://shop@"):
                use()
    backup(folder.path, tmp_path / "copy", database)
    with closing(open_folder(tmp_path / "copy").open_store()) as copy:
        assert [found.user for found in all_events(copy)] == ["a", "b", "b", "c"]
    assert not any(
        PASSWORD.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()
    )


def test_two_stores_with_writes_are_never_mixed(open_store, database, tmp_path):
    build(tmp_path / "index", 1)
    target = open_store()
    target.add_events([event()])
    with closing(open_folder(tmp_path / "index").open_store()) as source:
        with pytest.raises(InvalidInput, match="already holds"):
            target.take_over(source)
        assert source.add_events([event()]) == 1
    with pytest.raises(StoreUnavailable, match="suchlike move-store"):
        open_folder(tmp_path / "index").open_store(database)


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:hush@127.0.0.1/x",
        "postgresql://me:hu%sh@127.0.0.1/x",
        "postgresql://me:a@hush@127.0.0.1/x",
        "postgresql://me:hush/a@127.0.0.1/x",
    ],
)
def test_a_mistyped_address_is_refused_unquoted(url):
    pytest.importorskip("psycopg")
    with pytest.raises(InvalidInput, match="must look like") as refusal:
        postgres_connection.PostgresConnection(url)
    assert "me:" not in str(refusal.value) and "hush" not in str(refusal.value)


def test_an_index_can_start_to_use_postgres_and_be_backed_up(database, machine, tmp_path):
    index = tmp_path / "index"
    suchlike.build(write_catalog(tmp_path / "catalog.csv", 20), out=index, **ONE_HOT).close()
    with suchlike.open(index, store=database) as opened:
        opened.delete(["i1"])
    backup(index, tmp_path / "copy", database)
    with suchlike.open(tmp_path / "copy") as copy:
        assert len(copy) == 19
