"""Damage, full disks, read-only folders and stores that do not belong."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from storage.samples import all_events, build, event
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.storage.live.store import check_built_from
from suchlike_indexer.maintenance import backup, rollback
from suchlike_schemas.errors import (
    BuildRefused,
    DamagedIndex,
    FormatTooNew,
    InvalidInput,
    StoreUnavailable,
)
from suchlike_schemas.manifest import Offsets

posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="needs POSIX limits, locks and permissions"
)

PRELUDE = """
import os, resource, sys, filelock
from storage.samples import *
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_schemas.errors import Error
def attempt(action):
    try:
        print(action(), flush=True)
    except Error as error:
        print(error.code, error, flush=True)
folder = open_folder(sys.argv[1])
"""


def start(code, place):
    command = [sys.executable, "-c", PRELUDE + code, place]
    return subprocess.Popen(command, cwd=Path(__file__).parents[1], text=True, stdin=-1, stdout=-1)


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").write_text("12345678")
    return tmp_path / "model"


def test_any_damaged_file_is_refused_and_the_one_before_serves(place, model, caplog):
    good, bad = build(place, 1, model=model), build(place, 2, model=model)
    files = [file for file in (place / "generations" / bad).rglob("*") if file.is_file()]
    assert len(files) == 5
    for file in files:
        content = file.read_bytes()
        for damaged in (
            content[:-1],
            b"",
            content[:-3] + bytes([content[-3] ^ 1]) + content[-2:],
            None,
        ):
            file.unlink() if damaged is None else file.write_bytes(damaged)
            with pytest.raises(DamagedIndex, match=f"{bad} is damaged.*suchlike rollback"):
                open_folder(place).load()
            assert open_folder(place).load_servable().manifest.generation == good
        file.write_bytes(content)
    assert f"Using generation {good}" in caplog.text


@pytest.mark.parametrize("content", [b"", b"\xff\0", b"../..", b"0001-00000000", None])
def test_a_damaged_pointer_stops_nothing(place, content):
    first, second = build(place, 1), build(place, 2)
    rollback(place)
    running = open_folder(place)
    assert running.current() == first
    (place / "current").unlink() if content is None else (place / "current").write_bytes(content)
    assert running.current() == first
    assert open_folder(place).current() == second
    assert build(place, 3) == running.current()


def test_newer_formats_have_their_own_message(place):
    manifest = place / "generations" / build(place, 1) / "manifest.json"
    manifest.write_text(json.dumps({"format": 99, "anything": "else"}))
    with pytest.raises(FormatTooNew, match="Generation .* has format 99.*Upgrade"):
        open_folder(place).load_servable()
    with closing(sqlite3.connect(place / "live.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(FormatTooNew, match="live store"):
        open_folder(place).open_store()
    (place / "suchlike-index.json").write_text('{"format": 99}')
    with pytest.raises(FormatTooNew, match="The index"):
        build(place, 2)


def test_a_damaged_store_says_to_restore(place):
    build(place, 1)
    (place / "live.sqlite").write_bytes(b"no database" * 500)
    with pytest.raises(StoreUnavailable, match="Restore it from a backup"):
        open_folder(place).open_store()


def test_nothing_is_written_where_other_files_are(tmp_path):
    (tmp_path / ".notes").write_text("mine")
    for target in (tmp_path, tmp_path / ".notes"):
        with pytest.raises(BuildRefused, match="not an index"):
            build(target, 1)
    assert os.listdir(tmp_path) == [".notes"]  # noqa: PTH208


def test_a_name_is_not_reused_when_the_folder_is_made_again(place):
    first = build(place, 1)
    shutil.rmtree(place)
    assert build(place, 1) != first


@posix_only
def test_pruning_spares_a_model_until_its_generation_is_dropped(place, model):
    build(place, 1, keep=1, model=model)
    generation = open_folder(place).load()
    path, second = generation.path, build(place, 2, keep=1, model=model)
    assert open_folder(place).names() == [second]
    assert (generation.model_folder / "weights").read_text() == "12345678"
    del generation
    build(place, 3, keep=1, model=model)
    assert not path.exists()


@posix_only
def test_a_full_disk_fails_the_write_and_spoils_nothing(place):
    good = build(place, 1)
    open_folder(place).open_store().close()
    code = """
resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1))
store = folder.open_store()
attempt(lambda: store.offsets().events)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, -1))
attempt(lambda: build(folder.path, 2))
attempt(lambda: store.add_events([event(item="x" * 900)] * 1000))
attempt(lambda: store.offsets().events)
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
attempt(lambda: store.add_events([event()]))
attempt(lambda: store.offsets().events)
"""
    opened, built, written, *after = start(code, place).communicate()[0].splitlines()
    assert built.startswith("build_refused") and "free space" in built
    assert written.startswith("store_unavailable") and "space" in written
    assert [opened, *after] == ["0", "0", "1", "1"]
    assert open_folder(place).load().manifest.generation == good
    assert not (place / "staging").exists()


@posix_only
def test_a_read_only_folder_is_read_and_followed():
    code = """
if os.getuid() == 0:
    folder.load()  # the other user may be unable to import what this needs
    os.setuid(65534)
store = folder.open_store()
attempt(lambda: (folder.load().manifest.items, len(all_events(store))))
attempt(lambda: store.add_events([event()]))
input()
attempt(lambda: len(all_events(store)))
"""
    with tempfile.TemporaryDirectory() as place:  # pytest's own folders are closed to other users
        build(place, 7)
        with closing(open_folder(place).open_store()) as store:
            store.add_events([event()])
        Path(place).chmod(0o555)
        with start(code, place) as reader:
            assert reader.stdout.readline() == "(7, 1)\n"
            assert "is read-only" in reader.stdout.readline()
            Path(place).chmod(0o755)
            with closing(open_folder(place).open_store()) as store:
                store.add_events([event()])
                assert reader.communicate("\n")[0] == "2\n"


def test_marks_count_only_in_the_store_that_gave_them(place):
    build(place, 1)
    with closing(open_folder(place).open_store()) as store:
        store.add_events([event()])
        identity = store.offsets().store
        check_built_from(store, store.offsets())
        with pytest.raises(StoreUnavailable, match="not the one it was built from"):
            check_built_from(store, Offsets(events=1, store="another"))
        with pytest.raises(StoreUnavailable, match="older than the generation"):
            check_built_from(store, Offsets(events=2, store=identity))


def test_a_backup_of_an_open_index_has_its_writes_and_keys(place, tmp_path):
    build(place, 1)
    (place / "keys.json").touch(0o600)
    (place / "keys.json").write_text("[1]")
    with closing(open_folder(place).open_store()) as store:
        store.add_events([event(item="still in the write-ahead log")])
        backup(place, tmp_path / "copy")
        with closing(open_folder(tmp_path / "copy").open_store()) as copy:
            assert (copy.offsets(), all_events(copy)) == (store.offsets(), all_events(store))
            assert copy.add_events([event()]) == 1
    assert (tmp_path / "copy" / "keys.json").read_text() == "[1]"
    assert (tmp_path / "copy" / "keys.json").stat().st_mode == (place / "keys.json").stat().st_mode
    for taken in (place, tmp_path / "copy"):
        with pytest.raises(InvalidInput, match="new or empty folder"):
            backup(place, taken)
