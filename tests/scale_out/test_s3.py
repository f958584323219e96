from contextlib import closing

import pytest

import suchlike
from serving import eventually
from storage.samples import arrays, build, event, manifest
from storage.test_folder_contract import TestContract  # noqa: F401
from storage.traffic import ONE_HOT, write_catalog
from suchlike_engine.storage.generations.bucket import Bucket
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_indexer.maintenance import backup, rollback
from suchlike_indexer.publish import building, publish
from suchlike_schemas.errors import BuildRefused, InvalidInput, StoreUnavailable


def test_a_replica_downloads_each_generation_and_keeps_two(place, machine):
    build(place, 1)
    machine("replica")
    replica = open_folder(place)
    assert replica.load().arrays["large"][0] == 1
    machine("builder")
    names = []
    for value in (2, 3):
        names.append(build(place, value))
        eventually(lambda: replica.current() == names[-1])
        assert replica.load().arrays["large"][0] == value
    eventually(lambda: replica.names_on_disk() == names)


def test_a_half_uploaded_generation_is_never_served_and_is_cleared(place, machine, s3):
    good = build(place, 1)
    half = f"{place}/generations/0002-0000aaaa/parts/large.npy"
    s3.files.pipe_file(half, b"half")
    synced = f"{place}/derived/0002-0000aaaa/map.json"
    s3.files.pipe_file(synced, b"{}")
    s3.files.rm_file(f"{place}/current")
    machine("replica")
    assert open_folder(place).current() == good
    build(place, 2)
    assert not s3.files.exists(half) and not s3.files.exists(synced)


def test_a_damaged_upload_is_not_adopted(place, machine, s3, caplog):
    good = build(place, 1)
    machine("running")
    with_copy = open_folder(place)
    with_copy.load()
    del with_copy
    machine("builder")
    s3.files.pipe_file(f"{place}/generations/{build(place, 2)}/parts/notes.json", b'{"value":9}')
    for name in ("running", "new"):
        machine(name)
        assert open_folder(place).load().manifest.generation == good
    assert "is damaged" in caplog.text


def test_a_damaged_local_copy_is_downloaded_again(place):
    build(place, 1)
    (open_folder(place).load().path / "parts" / "notes.json").write_text("?")
    assert open_folder(place).load().arrays["notes.json"].tobytes() == b'{"value":1}'


def test_a_build_that_lost_its_lock_publishes_nothing(place, s3):
    with building(place) as stalled:
        s3.files.pipe_file(f"{place}/locks/build/1", b'{"expires": 1}')
        winner = build(place, 2)
        with pytest.raises(BuildRefused, match="took over"):
            publish(stalled, manifest(1), arrays(1), None, lambda generation: None)
    assert open_folder(place).current() == winner


def test_a_folder_copied_into_the_bucket_is_an_index_there(place, s3, tmp_path):
    name = build(tmp_path / "local", 1)
    s3.files.put(f"{tmp_path}/local/", place, recursive=True)
    assert open_folder(place).load().manifest.generation == name
    assert build(place, 2).startswith("0002-")


def test_only_one_writer_creates_a_file(place):
    bucket = Bucket(place)
    assert [bucket.create("file", b"first"), bucket.create("file", b"second")] == [True, False]
    assert bucket.read("file") == b"first"
    bucket.write("empty", b"")
    assert [bucket.read("empty"), bucket.read("absent")] == [b"", None]
    with pytest.raises(BuildRefused, match="not an index"):
        build(place, 1)


def test_without_postgres_it_takes_no_writes(place):
    build(place, 1)
    with (
        closing(open_folder(place).open_store()) as store,
        pytest.raises(StoreUnavailable, match="--store"),
    ):
        store.add_events([event()])


def test_a_backup_from_another_machine_opens(place, machine, tmp_path):
    suchlike.build(write_catalog(tmp_path / "catalog.csv", 20), out=place, **ONE_HOT).close()
    machine("replica")
    backup(place, tmp_path / "copy")
    for index in (place, tmp_path / "copy"):
        with suchlike.open(index) as opened:
            assert len(opened) == 20


def test_mistakes_in_the_address_are_named(place):
    with pytest.raises(StoreUnavailable, match="bucket exists"):
        build("s3://no-such-bucket/index", 1)
    with pytest.raises(InvalidInput, match="AWS_ACCESS_KEY_ID") as refusal:
        open_folder("s3://key:hush@shop/index")
    assert "hush" not in str(refusal.value)


def test_a_replica_serves_and_restarts_through_an_outage(place, machine, s3, caplog):
    first, second = build(place, 1), build(place, 2)
    machine("replica")
    replica = open_folder(place)
    replica.load()
    s3.stop()
    try:
        assert open_folder(place).load_servable().manifest.generation == replica.current() == second
        eventually(lambda: "local copy" in caplog.text)
    finally:
        s3.start()
    machine("builder")
    rollback(place)
    eventually(lambda: replica.current() == first)
