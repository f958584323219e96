"""A real standby that is promoted while it lacks the primary's last writes."""

from contextlib import ExitStack, closing

import pytest

import suchlike
from experiments.shop import shown, totals
from scale_out.servers import PASSWORD, Postgres
from serving import eventually
from storage.samples import all_events, event
from storage.traffic import ONE_HOT, write_catalog
from suchlike_engine.storage.live.postgres_store import PostgresStore
from suchlike_engine.storage.live.store import user_key


def missing(index):
    return sorted({f"i{n}" for n in range(20)} - set(index.ids()))


def test_no_write_after_a_fail_over_is_skipped(start_server, machine, tmp_path, caplog):
    primary = start_server(Postgres)
    standby = start_server(Postgres, primary)
    url = f"postgresql://shop:{PASSWORD}@127.0.0.1:{standby.port},127.0.0.1:{primary.port}/postgres"
    catalog = write_catalog(tmp_path / "catalog.csv", 20)
    with ExitStack() as stack:

        def replica(name, folder):
            machine(name)
            return stack.enter_context(suchlike.open(tmp_path / folder, store=url))

        for folder in ("early", "late"):
            suchlike.build(catalog, out=tmp_path / folder, store=url, **ONE_HOT).close()
        writer, idle = replica("writer", "early"), replica("idle", "early")
        writer.delete(["i1"])
        writer.add_events([{"user_id": "alice", "item_id": "i5"}])
        writer.set_scenario("page")
        shown(writer, "bob")
        assert totals(writer) == (1, 1, 0, 0, 0)
        eventually(lambda: standby.execute("SELECT lists FROM suchlike_store") == [(1,)])
        standby.stop()

        # The standby never gets these, and the generation of "late" takes them in.
        writer.delete(["i2"])
        writer.forget("alice")
        writer.set_scenario("page", k=1)
        shown(writer, "bob")
        assert totals(writer) == (1, 2, 0, 0, 0)
        suchlike.rebuild(tmp_path / "late", store=url).close()
        ahead = replica("ahead", "late")
        eventually(lambda: missing(idle) == ["i1", "i2"])
        replica("away", "early").close()
        primary.stop()
        standby.start()
        standby.execute("SELECT pg_promote()")

        eventually(lambda: "lost its last 0 events and 1 item changes" in caplog.text)
        writer.delete(["i3"])  # at the position of the lost delete
        assert missing(writer) == ["i1", "i3"]
        assert writer.scenario("page") == {} and totals(writer) == (1, 1, 0, 0, 0)
        eventually(lambda: missing(idle) == ["i1", "i3"])
        assert missing(replica("away", "early")) == ["i1", "i3"]
        eventually(lambda: missing(ahead) == ["i1", "i2", "i3"])
        assert missing(replica("new", "late")) == ["i1", "i2", "i3"]
        assert "holds writes that the live store has lost" in caplog.text

        with closing(PostgresStore(url)) as store:  # the replicas have repeated the forget, once
            assert (all_events(store), list(store.forgotten())) == ([], [user_key("alice")])
            assert store.offsets().forgotten == 1
        with pytest.raises(suchlike.StoreUnavailable, match="--force"):
            suchlike.rebuild(tmp_path / "late", store=url)
        with suchlike.rebuild(tmp_path / "late", store=url, force=True) as rebuilt:
            assert {"i1", "i3"} <= set(missing(rebuilt))


def test_a_restart_loses_nothing(postgres, database, machine, tmp_path, caplog):
    catalog = write_catalog(tmp_path / "catalog.csv", 20)
    with suchlike.build(catalog, out=tmp_path / "index", store=database, **ONE_HOT) as index:
        index.delete(["i1"])
        suchlike.rebuild(index.path, store=database).close()
        postgres.stop()
        postgres.start()
        index.delete(["i2"])
        suchlike.rebuild(index.path, store=database).close()
        assert missing(index) == ["i1", "i2"]
    assert "lost" not in caplog.text


def test_a_standby_that_lags_takes_nothing_back(start_server, postgres, database, machine):
    name = database.rpartition("/")[2]
    with closing(PostgresStore(database)) as store:
        store.add_events([event(item="a")])
        standby = start_server(Postgres, postgres)
        standby.execute("SELECT pg_wal_replay_pause()")
        store.add_events([event(item="b")])
        with closing(PostgresStore(standby.url(name))) as reader:
            assert all_events(reader) == [event(item="a")]
            mirror = reader.file.path
        store.copy_to(mirror)  # as if the address had led to the primary until now
        with closing(PostgresStore(standby.url(name))) as reader:
            assert all_events(reader) == all_events(store)
