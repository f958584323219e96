"""Opening a SQLite store of an earlier format. tests/scale_out has the same for PostgreSQL."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from storage import format_1
from storage.samples import all_events, build, event
from storage.test_faults import posix_only, start
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.storage.live import sqlite_file
from suchlike_engine.storage.live.sqlite_store import SqliteStore
from suchlike_schemas.errors import StoreUnavailable
from suchlike_schemas.manifest import Offsets


@pytest.fixture
def old_file(place):
    build(place, 1)
    return format_1.write_sqlite(place / "live.sqlite")


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump()), connection.execute("PRAGMA user_version").fetchone()


def test_several_processes_open_an_old_store_at_once(old_file, place):
    code = "print(flush=True); input(); attempt(lambda: len(all_events(folder.open_store())))"
    openers = [start(code, place) for _ in range(3)]
    for opener in openers:
        opener.stdout.readline()
    for opener in openers:
        print(file=opener.stdin, flush=True)
    assert [opener.communicate()[0] for opener in openers] == ["3\n"] * 3
    with closing(SqliteStore(old_file)) as store:
        format_1.check_migrated(store)


@posix_only
def test_a_kill_before_any_statement_leaves_the_old_store(old_file, place):
    code = """
import itertools
from suchlike_engine.storage.live import migrations
step = migrations.STEPS[1]
for fatal in itertools.count():
    if os.fork() == 0:
        def traced(connection):
            statements = itertools.count()
            def before(sql):
                if sql == "COMMIT":
                    os._exit(1)
                if next(statements) == fatal:
                    os._exit(0)
            connection.set_trace_callback(before)
            step.sqlite(connection)
        migrations.STEPS[1] = step._replace(sqlite=traced)
        folder.open_store()
        os._exit(2)
    if status := os.waitstatus_to_exitcode(os.wait()[1]):
        print(status, fatal)
        break
"""
    before = dump(old_file)
    status, kills = map(int, start(code, place).communicate()[0].split())
    assert status == 1 and kills > 5
    assert dump(old_file) == before
    with closing(SqliteStore(old_file)) as store:
        format_1.check_migrated(store)


def test_a_read_only_old_store_names_the_command(old_file, monkeypatch):
    before = dump(old_file)
    monkeypatch.setattr(sqlite_file.os, "access", lambda *_: False)  # permissions do not bind root
    with pytest.raises(StoreUnavailable) as refusal:
        SqliteStore(old_file)
    assert f"`suchlike migrate {old_file.parent}` as a user who can write" in str(refusal.value)
    assert dump(old_file) == before


def test_a_migrated_store_shrinks(old_file):
    with closing(SqliteStore(old_file)) as store:
        size = old_file.stat().st_size
        store.add_events([event(item="x" * 100)] * 2_000)
        assert store.expire(99.0, store.offsets().events) == 2_003
        assert (
            sum(
                file.stat().st_size
                for file in old_file.parent.glob("live.sqlite*")
                if "shm" not in file.name
            )
            == size
        )


def test_an_old_backup_is_not_taken_for_a_swapped_store(old_file, tmp_path):
    """Its generation was built before the index had the store that was backed up."""
    built = Offsets(store="an earlier one")
    for name in ("backup", "swapped"):
        build(tmp_path / name, 1, offsets=built)
    with closing(sqlite_file.SqliteFile(old_file)) as file:
        file.copy_to(tmp_path / "backup" / "live.sqlite")
    shutil.copy(old_file, tmp_path / "swapped")
    for _ in range(2):
        with closing(open_folder(tmp_path / "backup").own_store()) as store:
            assert len(all_events(store)) == 3
        with pytest.raises(StoreUnavailable, match="lost, emptied or replaced"):
            open_folder(tmp_path / "swapped").own_store()
