import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import suchlike
from catalogs import ids, log
from released import ANSWERS, FILES, assert_whole, unpack
from serving import serving
from suchlike.cli import main
from suchlike_engine import snapshot
from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.storage.generations import generation, manifest_formats
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.values.event_types import Action
from suchlike_indexer.migration import format_1, run
from suchlike_indexer.reading import read
from suchlike_schemas.manifest import FORMAT
from suchlike_schemas.settings import Settings


@pytest.fixture
def shop(tmp_path):
    yield unpack("shop", tmp_path)
    shutil.rmtree(tmp_path)  # each generation has a copy of the model


@pytest.fixture
def frames(tmp_path):
    return unpack("frames", tmp_path)


def formats(path):
    folder = open_folder(path)
    return [(name[:4], folder.manifest(name).format) for name in folder.names()]


def test_an_index_from_files_opens_whole_without_encoding_anything_again(
    shop, monkeypatch, tmp_path
):
    monkeypatch.setattr(TextModel, "encode", lambda *_: pytest.fail("text was encoded again"))
    index = suchlike.open(shop)
    assert_whole(index, "shop")
    assert formats(shop) == [("0001", 1), ("0002", 2)]
    assert index.search("something for a loaf")[0].id == "tin"
    assert "launch" not in ids(index.similar("mug"))
    assert index.add_events({"user_id": "cat", "item_id": "cap", "event_id": "e2"}).accepted == 0
    assert Action.PURCHASE in index._engine.snapshot().histories.events.actions
    index.export("recommend", tmp_path / "users.csv")
    assert set(pd.read_csv(tmp_path / "users.csv")["user"]) == {"ann", "bob", "cat", "dan"}


def test_an_index_from_dataframes_opens_whole_and_its_blend_is_learned_again(frames):
    index = suchlike.open(frames)
    assert_whole(index, "frames")
    assert "blend" in index.status().ranking
    assert [index.recommend(likes=[f"i{n}"])[0].id for n in (3, 20, 30)] == ["i10", "i27", "i37"]
    assert suchlike.open(frames).status().generation == index.status().generation


def test_a_build_keeps_the_old_writes_and_can_be_rolled_back_past_the_upgrade(shop, tmp_path):
    catalog = tmp_path / "catalog.csv"
    catalog.write_text((FILES / "catalog.csv").read_text().replace("MUG-S,10,5", "MUG-S,10,6"))
    index = suchlike.build(catalog, FILES / "log.csv", shop)

    def check_writes():
        assert set(index.ids()) == set(ANSWERS["shop"]["items"])
        assert (index.item("mug")["Variant Price"], index.item("tin")["Variant Inventory Qty"]) == (
            99,
            0,
        )
        assert (ids(index.profile("cat").likes), ids(index.profile("gone").likes)) == (
            ["scarf", "cap"],
            [],
        )

    check_writes()
    assert index.item("mug")["Variant Inventory Qty"] == 8
    for number in ("0002", "0001"):
        assert main(["rollback", str(shop)]) == 0
        assert index.status().generation.startswith(number)
        check_writes()


def test_serve_migrates_and_the_keys_still_work(shop):
    keys = ANSWERS["shop"]["keys"]
    with serving(shop, workers=2) as server:
        assert server.get("/v1/similar", item="cap").status == 401
        server.key = keys["secret"]
        assert server.get("/v1/items", id="mug").json == ANSWERS["shop"]["items"]["mug"]
        server.key = keys["public"]
        assert server.get("/v1/similar", item="cap").ids[0] == "scarf"
        assert server.get("/v1/items", id="launch").status == 404


def test_several_may_open_it_at_once(frames):
    with ThreadPoolExecutor(3) as pool:
        opened = list(pool.map(suchlike.open, [frames] * 3))
    assert len({index.status().generation for index in opened}) == 1
    assert formats(frames) == [("0001", 2)]


KILLED_AT = """
import os, signal, sys
import suchlike
from suchlike_engine.storage.generations import folder
from suchlike_indexer import checks
owner = checks if sys.argv[2] == "check_answers" else folder.IndexFolder
setattr(owner, sys.argv[2], lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
suchlike.open(sys.argv[1])
"""


def test_a_kill_at_each_step_leaves_it_whole(frames):
    for step in ("check_answers", "point_to", "prune"):
        assert subprocess.run([sys.executable, "-c", KILLED_AT, frames, step]).returncode == -9
        folder = open_folder(frames)
        assert folder.load(folder.current()).manifest.format == (2 if step == "prune" else 1)
    assert_whole(suchlike.open(frames), "frames")


def test_where_it_cannot_be_written_the_message_names_the_command(frames, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(IndexFolder, "install", refuse)
        with pytest.raises(
            suchlike.FormatTooOld, match=f"Permission denied.*`suchlike migrate {frames}`"
        ):
            suchlike.open(frames)
    assert main(["migrate", str(frames)]) == 0
    assert formats(frames) == [("0001", 2)]
    assert_whole(suchlike.open(frames), "frames")


def test_a_later_format_that_only_ranks_differently_needs_no_step(tmp_path, monkeypatch):
    catalog = pd.DataFrame(
        {"Handle": ["mug", "mug", "tin"], "Title": ["Mug", "", "Tin"], "Variant SKU": list("SLT")}
    )
    suchlike.build(catalog, log(("u", "L")), tmp_path / "index", encoder="tfidf").close()
    for module in (run, generation, manifest_formats, snapshot):
        monkeypatch.setattr(module, "FORMAT", FORMAT + 1)
    index = suchlike.open(tmp_path / "index")
    assert formats(tmp_path / "index") == [("0001", FORMAT + 1)]
    assert (ids(index.profile("u").likes), index.item("S")["Title"]) == (["mug"], "Mug")


def test_a_backup_of_an_old_index_opens_whole(frames, tmp_path):
    assert main(["backup", str(frames), str(tmp_path / "copy")]) == 0
    assert_whole(suchlike.open(tmp_path / "copy"), "frames")


def upgraded_settings(catalog, **settings):
    items = read(pd.DataFrame(catalog), None, Settings(drafts=True)).catalog
    return format_1.upgraded_settings(Settings(**settings), items)


def test_a_weight_stays_with_a_column_that_is_named_like_a_signal():
    catalog = {"id": list("abcd"), "title": ["Ant", "Bee", "Cow", "Dog"], "series": list("xxyy")}
    weights = upgraded_settings(catalog, weights={"series": 2, "words": 1}).weights
    assert weights == {"column:series": 2, "words": 1}


@pytest.mark.parametrize(("standing", "drafts"), [(None, False), ("active = false", True)])
def test_an_index_that_served_only_drafts_goes_on_serving_them(standing, drafts):
    catalog = {
        "id": list("abcd"),
        "title": ["Ant", "Bee", "Cow", "Dog"],
        "active": [True, False] * 2,
    }
    assert upgraded_settings(catalog, filter=standing).drafts == drafts
