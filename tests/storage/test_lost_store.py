"""A live.sqlite that is lost, emptied or swapped before any build has taken in its writes."""

import shutil
from contextlib import closing

import pytest

import suchlike
from storage.samples import event
from storage.traffic import ONE_HOT, write_catalog
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.storage.live.sqlite_store import SqliteStore
from suchlike_indexer.maintenance import backup, rollback


def delete(file):
    for path in file.parent.glob("live.sqlite*"):
        path.unlink()


def empty(file):
    file.write_bytes(b"")


def swap(file):
    other = file.parents[1] / "other.sqlite"
    with closing(SqliteStore(other)) as store:
        store.add_events([event(item="i5")])
    delete(file)
    shutil.copy(other, file)


@pytest.fixture
def index(tmp_path):
    with suchlike.build(
        write_catalog(tmp_path / "catalog.csv", 20), out=tmp_path / "index", **ONE_HOT
    ) as built:
        built.delete(["i1"])
    return tmp_path / "index"


@pytest.mark.parametrize("spoil", [delete, empty, swap])
def test_it_is_refused_until_a_forced_build(index, spoil, tmp_path):
    spoil(index / "live.sqlite")
    for action in (
        suchlike.open,
        suchlike.open,
        suchlike.rebuild,
        lambda path: backup(path, tmp_path / "copy"),
        lambda path: open_folder(path).own_store(),
    ):
        with pytest.raises(suchlike.StoreUnavailable, match="lost, emptied or replaced.*--force"):
            action(index)
    with suchlike.rebuild(index, force=True) as rebuilt:
        rebuilt.delete(["i2"])
    rollback(index)
    with suchlike.open(index) as opened:
        assert opened.ids()[:3] == ["i0", "i1", "i3"]


@pytest.mark.parametrize("spoil", [delete, empty, swap])
def test_an_open_index_acknowledges_no_write_that_would_be_lost(index, spoil):
    with suchlike.open(index) as opened:
        opened.delete(["i2"])
        spoil(index / "live.sqlite")
        with pytest.raises(
            suchlike.StoreUnavailable, match="while it was open|Restore it from a backup"
        ):
            opened.delete(["i3"])


def test_putting_the_file_back_mends_it(index, tmp_path):
    (index / "live.sqlite").rename(tmp_path / "aside")
    with pytest.raises(suchlike.StoreUnavailable):
        suchlike.open(index)
    (tmp_path / "aside").replace(index / "live.sqlite")
    with suchlike.open(index) as opened:
        assert len(opened) == 19
