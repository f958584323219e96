"""What every store must do. tests/scale_out runs the same class on PostgreSQL."""

import os
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from msgspec.structs import replace

from serving import eventually
from storage.samples import all_events, event, on_disk
from suchlike_engine.storage.live import sqlite_store, streams
from suchlike_engine.storage.live.store import positions, user_key
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidRequest
from suchlike_schemas.writes import ItemChange


@pytest.fixture
def open_store(place):
    place.mkdir()
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(sqlite_store.SqliteStore(place / "live.sqlite")))


class TestContract:
    def test_values_come_back_as_they_went_in(self, open_store):
        store = open_store()
        events = [
            event(
                "007",
                "7",
                "view",
                4.5,
                1712345678.123456,
                "1e3",
                session="01",
                order="02",
                quantity=-2.0,
                value=0.1,
            ),
            event("nul\0here", "目\\N\t'\n", "", -1e30, -0.5, "", list_id="03"),
            event("007", "NULL"),
        ]
        changes = [
            ItemChange("7", b'{"a": 1}', b"\0\xff", "key", "04"),
            ItemChange("a\0b", None),
            ItemChange("7", b""),
        ]
        assert store.add_events(events) == 3
        store.add_changes(changes)
        assert all_events(open_store()) == events
        assert store.changes(0, 3) == changes
        assert store.changes(1, 2) == changes[1:2]
        assert store.user_events("007", 1) == events[2:]
        assert store.user_events("7", 0) == []

    def test_an_event_id_counts_once_for_each_item(self, open_store):
        store = open_store()
        order = [event(item=item, event_id="x") for item in "abb"]
        assert store.add_events([*order, event(), event()]) == 4
        offsets = store.offsets()
        assert open_store().add_events(order) == 0
        assert store.add_events([]) == 0
        assert store.offsets() == offsets
        assert (
            store.add_events([event(item="bc", event_id="a"), event(item="c", event_id="ab")]) == 2
        )

    def test_a_retry_does_not_bring_back_a_forgotten_event(self, open_store):
        store = open_store()
        store.add_events([event(event_id="x")])
        store.forget("u")
        store.expire(99.0, 1)
        assert store.add_events([event(event_id="x")]) == 0
        assert all_events(store) == []

    def test_impressions_neither_crowd_nor_slow_a_history(self, open_store):
        def read():
            steps = []
            store.file._reader.set_progress_handler(lambda: steps.append(1), 1)
            assert store.user_events("u", 0, limit=1) == [event()]
            store.file._reader.set_progress_handler(None, 0)
            return len(steps)

        store = open_store()
        store.add_events([event()])
        alone = read()
        store.add_events([event(impression=True)] * 1_000)
        assert read() < 2 * alone
        assert all_events(store)[-1].impression is True

    def test_a_forget_does_not_wait_for_a_reader(self, open_store):
        store, other_worker = open_store(), open_store()
        store.add_events([event("alice")])
        with closing(sqlite3.connect(store.file.path)) as backup_tool:
            backup_tool.execute("BEGIN")
            backup_tool.execute("SELECT * FROM events").fetchall()
            store.forget("alice")
            store.close()
            assert (
                other_worker.offsets().forgotten == 1 and other_worker.user_events("alice", 0) == []
            )
            assert other_worker.add_events([event("bob")]) == 1
            assert backup_tool.execute("SELECT user_id FROM events").fetchall() == [("alice",)]
        eventually(lambda: not store.file.path.with_suffix(".scrub").exists())
        assert b"alice" not in on_disk(other_worker)

    def test_expiring_shrinks_the_file_and_keeps_positions(self, open_store, tmp_path):
        store = open_store()
        store.add_events([event(item="x" * 200, time=float(time)) for time in range(2_000)])
        size, offsets = len(on_disk(store)), store.offsets()
        assert store.expire(1_900.0, 1_950) == 1_900
        assert len(on_disk(store)) < size / 4
        assert store.expire(5_000.0, 9_999) == 100
        store.copy_to(tmp_path / "copy.sqlite")
        with closing(sqlite_store.SqliteStore(tmp_path / "copy.sqlite")) as copy:
            for each in (open_store(), copy):
                assert each.offsets() == offsets
                each.add_events([event()])
                assert list(each.events(2_001, after=2_000)) == [[event()]]

    def test_a_batch_applies_whole_or_not_at_all(self, open_store):
        store = open_store()
        with pytest.raises(InvalidRequest):
            store.add_events([event(), event(item="\ud800")])
        with pytest.raises(InvalidRequest):
            store.add_changes([ItemChange("a", None), ItemChange("\ud800", None)])
        assert not any(positions(store.offsets()))
        assert store.add_events([event()]) == 1

    def test_a_history_is_cut_to_its_latest_events(self, open_store):
        store = open_store()
        store.add_events([event(time=float(time)) for time in range(limits.HISTORY + 5)])
        assert [found.time for found in store.user_events("u", 0)] == list(
            range(5, limits.HISTORY + 5)
        )

    def test_forgetting_leaves_no_trace_in_any_file(self, open_store):
        store, other_worker = open_store(), open_store()
        rng = random.Random(0)
        for batch in range(30):
            users = [f"person-{rng.randrange(40):02}" for _ in range(100)]
            for_each = [
                dict.fromkeys(("user", "session", "order", "list_id"), user) for user in users
            ]
            store.add_events(
                [
                    event(**e, time=rng.random(), event_id=f"{e['user']}/{batch}/{n}")
                    for n, e in enumerate(for_each)
                ]
            )
        assert store.expire(0.6, 2_500) > 1_000  # deleting rows moves the others
        before = other_worker.offsets()
        for person in range(39):
            store.forget(f"person-{person:02}")
        content = on_disk(store)
        assert [person for person in range(40) if f"person-{person:02}".encode() in content] == [39]
        assert other_worker.offsets() == replace(before, forgotten=39)

    def test_it_agrees_with_a_list(self, open_store, monkeypatch):
        monkeypatch.setattr(streams, "CHUNK", 7)
        rng, stores, model, forgotten = random.Random(1), [open_store(), open_store()], [], []
        for step in range(60):
            writer, reader = rng.sample(stores, 2)
            user = rng.choice("uvw")
            if rng.random() < 0.15:
                writer.forget(user)
                forgotten.append(user_key(user))
                model = [None if old and old.user == user else old for old in model]
            elif rng.random() < 0.15:
                before, upto = rng.random(), rng.randrange(len(model) + 3)
                expired = [
                    place for place, old in enumerate(model[:upto]) if old and old.time < before
                ]
                assert writer.expire(before, upto) == len(expired)
                model = [None if place in expired else old for place, old in enumerate(model)]
            else:
                batch = [
                    event(user, rng.choice("abc"), time=rng.random(), impression=rng.random() < 0.3)
                    for _ in range(rng.randrange(4))
                ]
                writer.add_events(batch)
                model += batch
            after = rng.randrange(len(model) + 1)
            assert reader.offsets().events == len(model)
            assert all_events(reader) == list(filter(None, model))
            upto = rng.randrange(len(model) + 1)
            ranged = list(filter(None, model[after:upto]))
            history = [old for old in ranged if old.user == user and not old.impression]
            assert [old for chunk in reader.events(upto, after) for old in chunk] == ranged
            assert reader.user_events(user, after, upto, 2) == history[-2:]
            assert set(reader.forgotten(step // 10)) == set(forgotten[step // 10 :])

    def test_a_reader_that_follows_the_marks_misses_nothing(self, open_store):
        def write(name, store):
            for number in range(25):
                store.add_changes([ItemChange(f"{name}{number}", None)])

        reader, shared, seen = open_store(), open_store(), []
        with ThreadPoolExecutor(4) as pool:
            writers = [
                pool.submit(write, *pair)
                for pair in zip("abcd", [shared, shared, open_store(), open_store()], strict=True)
            ]
            while not all(writer.done() for writer in writers):
                seen += reader.changes(len(seen), reader.offsets().items)
        seen += reader.changes(len(seen), reader.offsets().items)
        assert sorted(change.id for change in seen) == sorted(
            f"{name}{n}" for name in "abcd" for n in range(25)
        )

    @pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
    @pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
    def test_a_forked_child_keeps_its_writes_when_the_parent_closes(self, open_store):
        store = open_store()
        store.add_events([event(item="parent")])
        (wrote, says_wrote), (closed, says_closed) = os.pipe(), os.pipe()
        if (child := os.fork()) == 0:
            try:
                store.add_events([event(item="first")])
                os.write(says_wrote, b".")
                os.read(closed, 1)
                store.add_events([event(item="second")])
            finally:
                os._exit(0)
        os.close(says_wrote)
        os.read(wrote, 1)
        store.offsets()
        store.close()
        os.write(says_closed, b".")
        os.waitpid(child, 0)
        for descriptor in (wrote, closed, says_closed):
            os.close(descriptor)
        assert [found.item for found in all_events(open_store())] == ["parent", "first", "second"]
