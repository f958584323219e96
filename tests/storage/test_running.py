"""Crashes, swaps and the commands, with real builds and real worker processes."""

import json
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import suchlike
from serving import eventually, serving
from storage.traffic import ONE_HOT, Traffic, write_catalog
from suchlike.cli import main
from suchlike_engine import reload
from suchlike_engine.index import Engine
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_indexer.publish import building, publish
from suchlike_schemas.writes import ItemChange

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs SIGKILL and /proc")


@linux_only
def test_a_few_rounds_of_the_crash_script():
    script = Path(__file__).parents[2] / "scripts" / "crash_test.py"
    run = subprocess.run([sys.executable, script, "--rounds", "2"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "none lost" in run.stdout and "all refused" in run.stdout


def open_files(process):
    """The median of some counts. One may catch a write's lock, or miss a file that is reopened."""
    counts = []
    for _ in range(9):
        counts.append(sum(each.is_file() or each.is_dir() for each in (process / "fd").iterdir()))
        time.sleep(0.003)
    return statistics.median(counts)


def held_by(pid):
    """A worker's memory in bytes, its open files, and the generations that it has mapped."""
    process = Path(f"/proc/{pid}")
    memory = int((process / "status").read_text().partition("VmRSS:")[2].split()[0]) * 1024
    files = open_files(process)
    lines = (process / "maps").read_text().splitlines()
    return (
        memory,
        files,
        {line.partition("/generations/")[2].partition("/")[0] for line in lines} - {""},
    )


@linux_only
def test_ten_swaps_under_load_fail_nothing_and_leak_nothing(tmp_path):
    """The same build is published ten times, so that any growth is a leak."""
    catalog, index, traffic = (
        write_catalog(tmp_path / "catalog.csv", 400),
        tmp_path / "index",
        Traffic(tags="space", vector=[1] * 1024),
    )
    log = pd.DataFrame(
        {
            "user_id": [f"u{n % 50}" for n in range(300)],
            "item_id": [f"i{n % 77}" for n in range(300)],
        }
    )
    vectors = np.random.default_rng(0).normal(size=(400, 1024)).astype(np.float32)
    suchlike.build(catalog, log, index, vectors=vectors, tags=["tags"], keep=1).close()
    built = open_folder(index).load()

    def swap():
        with building(index) as folder:
            name = publish(
                folder, built.manifest, built.arrays, None, lambda generation: None
            ).generation
        eventually(lambda: all(held_by(pid)[2] == {name} for pid in server.workers()))
        return np.array([held_by(pid)[:2] for pid in server.workers()])

    with serving(index) as server, traffic.on(server, pause=0.03):
        # By now each kind of request has loaded its code.
        eventually(lambda: traffic.writes[200] > 50)
        held = [swap() for _ in range(10)]
    memory, files = np.max(np.min(held[-3:], axis=0) - np.min(held[1:4], axis=0), axis=0)
    assert files == 0
    # Six swaps lie between the two.
    assert memory < 3 * sum(array.nbytes for array in built.arrays.values())
    assert set(traffic.reads) == set(traffic.writes) == {200}
    with closing(Engine(index)) as opened:
        traffic.check(opened)


def test_a_lost_store_is_noticed_and_a_forced_build_takes_in_all_of_the_new_one(tmp_path):
    catalog, index = write_catalog(tmp_path / "catalog.csv", 20), tmp_path / "index"
    with suchlike.build(catalog, out=index, **ONE_HOT) as built:
        built.delete(["i1", "i2"])
    suchlike.rebuild(index).close()
    (index / "live.sqlite").unlink()
    for action in (suchlike.open, suchlike.rebuild):
        with pytest.raises(suchlike.Error, match="not the one it was built from"):
            action(index)
    with closing(open_folder(index).open_store()) as store:
        # At a position that the generation has passed in the old store.
        store.add_changes([ItemChange("i3", None)])
    with suchlike.rebuild(index, force=True) as rebuilt:
        assert rebuilt.ids()[:2] == ["i0", "i4"]


def test_a_generation_that_is_ahead_of_the_store_waits_for_it(tmp_path, monkeypatch):
    monkeypatch.setattr(reload, "_RETRY_SECONDS", 0)
    with suchlike.build(write_catalog(tmp_path / "catalog.csv", 20), **ONE_HOT) as index:
        with building(index.path) as folder:
            old = folder.load()
            ahead = replace(old.manifest, offsets=replace(old.manifest.offsets, events=1))
            new = publish(folder, ahead, old.arrays, None, lambda generation: None)
        assert index.status().generation == old.manifest.generation
        index.add_events([{"user_id": "u", "item_id": "i1"}])
        assert index.status().generation == new.generation


def test_a_live_dislike_makes_nothing_popular(tmp_path):
    with suchlike.build(write_catalog(tmp_path / "catalog.csv", 20), **ONE_HOT) as index:
        sour = [
            {"user_id": user, "item_id": "i1"} | how
            for user in "ab"
            for how in ({"rating": 1}, {"type": "hide"})
        ]
        index.add_events([*sour, {"user_id": "c", "item_id": "i2"}])
        assert index.recommend()[0].id == "i2"


def test_the_commands_list_roll_back_and_back_up(tmp_path, capsys):
    index = tmp_path / "index"
    for size in (20, 30):
        built = suchlike.build(write_catalog(tmp_path / "catalog.csv", size), out=index, **ONE_HOT)
        built.delete([f"i{size - 11}"])
        built.close()
    main(["rollback", str(index)])
    main(["backup", str(index), str(tmp_path / "copy")])
    with closing(Engine(tmp_path / "copy")) as copy:
        assert len(copy) == 18
    capsys.readouterr()
    main(["generations", str(index), "--json"])
    listed = json.loads(capsys.readouterr().out)
    assert [row["current"] for row in listed] == [True, False]
    (index / "generations" / listed[1]["generation"] / "manifest.json").write_text("")
    main(["generations", str(index)])
    first, second = capsys.readouterr().out.splitlines()
    assert first.startswith(f"* {listed[0]['generation']}") and "20 items" in first
    assert "is damaged" in second
