"""`serve --rebuild-every`: when a check rebuilds, and what a real server does about it."""

import os
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

import suchlike
from serving import eventually, serving
from suchlike import scheduled_rebuild
from suchlike.cli import main
from suchlike_engine.storage import disk
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_indexer.source_digest import source_digest
from suchlike_schemas.manifest import Sources
from suchlike_service import rebuilds
from suchlike_service.messages import Rebuilds

CATALOG = "id,title,tags\nA,Alpha,space|robot\nB,Bravo,space|robot\nC,Charlie,space|war\n"
MORE = "D,Delta,cook|war\n"


@pytest.fixture
def catalog(tmp_path):
    file = tmp_path / "items.csv"
    upload(file, CATALOG)
    suchlike.build(file, out=tmp_path / "shop.idx", encoder="onehot", tags=["tags"]).close()
    return file


@pytest.fixture
def index(catalog):
    return IndexFolder(catalog.with_name("shop.idx"))


def upload(file, text):
    """Replace a file, and give it an old time, as `rsync -t` would."""
    draft = file.with_suffix(".part")
    draft.write_text(text)
    os.utime(draft, (1e9, 1e9))
    draft.replace(file)


def check(index, every_seconds=1e-3):
    """Run one check in this process, and return the state that it leaves."""
    shared = index.path.parent
    rebuilds.write_state(shared, Rebuilds(every_seconds, datetime.now(UTC)))
    scheduled_rebuild.check(index.location, None, shared)
    return rebuilds.read_state(shared)


def test_it_rebuilds_for_new_content_or_live_writes_and_not_otherwise(index, catalog):
    def rebuilt():
        before = index.current()
        assert check(index).error is None
        return index.current() != before

    catalog.write_text(CATALOG)
    assert not rebuilt()
    upload(catalog, CATALOG + MORE)
    assert [rebuilt(), rebuilt()] == [True, False]
    with suchlike.open(index.path) as opened:
        for write in (
            lambda: opened.add_events([{"user_id": "u", "item_id": "A"}]),
            lambda: opened.upsert({"id": "A", "title": "Alfa"}),
        ):
            write()
            assert [rebuilt(), rebuilt()] == [True, False]
        opened.set_scenario("home", k=2)
        opened.similar("A", scenario="home", user="u")
    assert not rebuilt()


def test_it_waits_for_the_interval_for_an_upload_and_for_another_replica(
    index, catalog, monkeypatch
):
    first = index.current()
    catalog.write_text(CATALOG + MORE)
    recent = check(index, 3_600)
    assert "recent" in recent.detail
    built = datetime.fromisoformat(index.manifest(first).built)
    assert (recent.next_check - built).total_seconds() == pytest.approx(3_600, abs=5)

    # Two hours on, the catalog has only just been written.
    later = time.time() + 7_200
    os.utime(catalog, (later, later))
    monkeypatch.setattr(time, "time", lambda: later)
    assert "still being written" in check(index, 3_600).detail
    monkeypatch.undo()

    upload(catalog, CATALOG + MORE)
    for lock in ("rebuild.lock", "build.lock"):
        with disk.locked(index.path / lock, patience=0):
            state = check(index)
        assert (state.detail, state.error) == ("Another build was running.", None)
    assert index.current() == first


def test_it_does_not_undo_a_rollback(index, catalog):
    good = index.current()
    upload(catalog, CATALOG.replace("Alpha", "Oops"))
    check(index)
    main(["rollback", index.location])
    assert "rolled back" in check(index).error
    assert index.current() == good
    upload(catalog, CATALOG + MORE)
    assert "Published" in check(index).detail


def test_the_digest_of_a_folder_is_that_of_its_posts(tmp_path):
    (tmp_path / "posts").mkdir()
    (tmp_path / "posts" / "one.md").write_text("# One")
    (tmp_path / "posts" / "two.md").write_text("# Two")
    sources = Sources(str(tmp_path))
    before = source_digest(sources)
    (tmp_path / "server.log").write_text("noise")
    assert source_digest(sources) == before
    (tmp_path / "posts" / "two.md").rename(tmp_path / "posts" / "zwei.md")
    assert source_digest(sources) != before


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_server_shows_a_refusal_publishes_the_mended_file_and_stops_its_build(index, catalog):
    def states():
        return [server.get("/v1/status").json["rebuild"] for _ in range(10)]

    def metrics():
        return server.get("/metrics").body.decode()

    upload(catalog, "id,title,tags\nA,Alpha,space|robot\n")
    with serving(index.path, env={"SUCHLIKE_REBUILD_EVERY": "1s"}) as server:
        eventually(lambda: server.get("/v1/status").json["rebuild"]["error"])
        assert all("--force" in state["error"] and state["failures"] for state in states())
        assert "suchlike_rebuild_failing 1.0" in metrics()
        assert server.get("/v1/similar", item="A").ids[0] == "B"
        eventually(lambda: '"rebuild failed"' in server.log)

        upload(catalog, CATALOG + MORE)
        eventually(lambda: server.get("/v1/items", id="D").status == 200)
        eventually(lambda: "suchlike_rebuild_failing 0.0" in metrics())
        assert len(index.names()) == 2

        stall_builds(catalog)
        eventually(lambda: "suchlike_rebuild_running 1.0" in metrics())
        build = build_process(server)
        assert os.getpriority(os.PRIO_PROCESS, build) == 19
        server.process.terminate()
        assert server.process.wait(60) == 0
        assert not Path(f"/proc/{build}").exists()


def stall_builds(catalog):
    """Make the catalog a pipe, from which a build waits to read for ever."""
    os.mkfifo(catalog.with_suffix(".pipe"))
    catalog.with_suffix(".pipe").replace(catalog)


def build_process(server):
    tasks = Path(f"/proc/{server.process.pid}/task")
    children = [pid for file in tasks.glob("*/children") for pid in file.read_text().split()]
    [build] = [
        pid for pid in children if b"scheduled_rebuild" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]
    return int(build)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a named pipe")
def test_a_build_stops_when_its_server_is_killed(index, catalog, tmp_path):
    stall_builds(catalog)
    rebuilds.write_state(tmp_path, Rebuilds(1e-3, datetime.now(UTC)))
    command = [sys.executable, "-m", scheduled_rebuild.__name__, index.location, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as build:
        try:
            eventually(lambda: rebuilds.read_state(tmp_path).running)
            build.stdin.close()  # as the system does for a process that has died
            assert build.wait(60) == 1
        finally:
            build.kill()


def test_a_build_that_dies_is_a_failure(tmp_path):
    command = [sys.executable, "-c", "raise MemoryError('no room')"]
    scheduler = rebuilds.Scheduler(command, os.environ, 3_600, tmp_path)
    scheduler.start()
    assert "no room" in eventually(lambda: rebuilds.read_state(tmp_path).error)
    scheduler.stop()
    assert rebuilds.read_state(tmp_path).failures == 1


def test_an_index_from_dataframes_is_refused_at_the_start(catalog, tmp_path, capsys):
    out = tmp_path / "frames.idx"
    suchlike.build(pd.read_csv(catalog), out=out, encoder="onehot", tags=["tags"]).close()
    assert main(["serve", str(out), "--port", "0", "--rebuild-every", "6h"]) == 2
    assert "catalog came from memory" in capsys.readouterr().err
