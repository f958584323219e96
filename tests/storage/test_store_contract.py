"""What every store must do. tests/scale_out runs the same class on PostgreSQL."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from storage.samples import all_events, event
from suchlike_engine.storage import sqlite_store
from suchlike_engine.storage.store import positions, user_key
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidRequest
from suchlike_schemas.writes import ItemChange


@pytest.fixture
def open_store(place):
    place.mkdir()
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(sqlite_store.SqliteStore(place / "live.sqlite")))


def weigh(type, rating):
    return rating or {"hide": -1, "impression": 0}.get(type, 1)


class TestContract:
    def test_only_events_with_weight_are_counted(self, open_store):
        store = open_store()
        store.add_events(
            [event(type="hide"), event(type="impression"), event(rating=-1.0), event(item="b", rating=2.0)]
        )
        assert store.item_counts(0, 4, weigh) == {"b": 1}

    def test_values_come_back_as_they_went_in(self, open_store):
        store = open_store()
        events = [
            event("007", "7", "view", 4.5, 1712345678.123456, "1e3"),
            event("nul\0here", "目\\N\t'\n", "", -1e30, -0.5, ""),
            event("007", "NULL"),
        ]
        changes = [ItemChange("7", b'{"a": 1}', b"\0\xff", "key"), ItemChange("a\0b", None), ItemChange("7", b"")]
        assert store.add_events(events) == 3
        store.add_changes(changes)
        assert all_events(open_store()) == events
        assert store.changes(0, 3) == changes
        assert store.changes(1, 2) == changes[1:2]
        assert store.user_events("007", 1) == events[2:]
        assert store.user_events("7", 0) == []
        assert store.item_events(events[1].item, 0, 5) == [events[1]]

    def test_an_event_id_counts_once(self, open_store):
        store = open_store()
        assert store.add_events([event(event_id="x"), event(item="b", event_id="x"), event(), event()]) == 3
        marks = store.marks()
        assert open_store().add_events([event(item="c", event_id="x")]) == 0
        assert store.add_events([]) == 0
        assert store.marks() == marks
        assert store.item_counts(0, marks.events, weigh) == {"a": 3}

    def test_a_batch_applies_whole_or_not_at_all(self, open_store):
        store = open_store()
        with pytest.raises(InvalidRequest):
            store.add_events([event(), event(item="\ud800")])
        with pytest.raises(InvalidRequest):
            store.add_changes([ItemChange("a", None), ItemChange("\ud800", None)])
        assert positions(store.marks()) == (0, 0, 0)
        assert store.add_events([event()]) == 1

    def test_a_history_is_cut_to_its_latest_events(self, open_store):
        store = open_store()
        store.add_events([event(time=float(time)) for time in range(limits.HISTORY + 5)])
        assert [found.time for found in store.user_events("u", 0)] == list(range(5, limits.HISTORY + 5))

    def test_forgetting_leaves_no_trace_in_any_file(self, open_store):
        store, other_worker = open_store(), open_store()
        rng = random.Random(0)
        for batch in range(30):
            users = [f"person-{rng.randrange(40):02}" for _ in range(100)]
            store.add_events([event(user, event_id=f"{user}/{batch}/{n}") for n, user in enumerate(users)])
        before = other_worker.marks()
        for person in range(39):
            store.forget(f"person-{person:02}")
        content = b"".join(file.read_bytes() for file in store.file.path.parent.iterdir())
        assert [person for person in range(40) if f"person-{person:02}".encode() in content] == [39]
        assert positions(other_worker.marks()) == (before.events, 0, 39)

    def test_it_agrees_with_a_list(self, open_store, monkeypatch):
        monkeypatch.setattr(sqlite_store, "CHUNK", 7)
        rng, stores, model, forgotten = random.Random(1), [open_store(), open_store()], [], set()
        for step in range(60):
            writer, reader = rng.sample(stores, 2)
            user, item = rng.choice("uvw"), rng.choice("abc")
            if rng.random() < 0.15:
                writer.forget(user)
                forgotten.add(user_key(user))
                model = [None if old and old.user == user else old for old in model]
            else:
                batch = [event(user, rng.choice("abc"), time=float(step)) for _ in range(rng.randrange(4))]
                writer.add_events(batch)
                model += batch
            after = rng.randrange(len(model) + 1)
            later = list(filter(None, model[after:]))
            assert reader.marks().events == len(model)
            assert all_events(reader) == list(filter(None, model))
            assert reader.user_events(user, after) == [old for old in later if old.user == user]
            assert reader.item_events(item, after, 3) == [old for old in later if old.item == item][::-1][:3]
            assert reader.item_counts(after, len(model), weigh).get(item, 0) == sum(old.item == item for old in later)
            assert set(reader.forgotten()) == forgotten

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
                seen += reader.changes(len(seen), reader.marks().items)
        seen += reader.changes(len(seen), reader.marks().items)
        assert sorted(change.id for change in seen) == sorted(f"{name}{n}" for name in "abcd" for n in range(25))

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
        store.marks()
        store.close()
        os.write(says_closed, b".")
        os.waitpid(child, 0)
        for descriptor in (wrote, closed, says_closed):
            os.close(descriptor)
        assert [found.item for found in all_events(open_store())] == ["parent", "first", "second"]
