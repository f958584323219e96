import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import suchlike
from catalogs import build_five, films, five, ids, log
from suchlike.commands.demo import FILES
from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.storage.generations import generation
from suchlike_indexer.embedding import encode as embedding


def test_a_rebuild_remembers_and_encodes_only_what_changed(tmp_path, monkeypatch):
    catalog = pd.read_csv(FILES / "films.csv").head(30)
    catalog.to_csv(tmp_path / "films.csv", index=False)
    monkeypatch.chdir(tmp_path)
    before = suchlike.build("films.csv", out="index", filter="year > 2000").vectors()
    catalog.loc[3, "synopsis"], catalog.loc[5, "year"] = "Bees open a bakery.", 1900
    catalog[::-1].to_csv(tmp_path / "films.csv", index=False)
    encoded, encode = [], TextModel.encode
    monkeypatch.setattr(
        TextModel,
        "encode",
        lambda self, texts, *rest: encoded.extend(texts) or encode(self, texts, *rest),
    )
    monkeypatch.setattr(
        embedding, "prepare_model", lambda _: pytest.fail("the model was fetched again")
    )
    monkeypatch.chdir("/")
    index = suchlike.rebuild(tmp_path / "index")
    assert encoded == [f"Bees open a bakery. {catalog.title[3]}"]
    assert np.flatnonzero((index.vectors()[::-1] != before).any(axis=1)).tolist() == [3]
    assert all(hit.item["year"] > 2000 for hit in index.recommend(k=30))


def test_a_copied_folder_serves(cinema, tmp_path, monkeypatch):
    shutil.copytree(cinema.path, tmp_path / "cöpy")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    assert suchlike.open(tmp_path / "cöpy").search("a stranded alien") == cinema.search(
        "a stranded alien"
    )


def test_a_cut_off_export_or_a_lost_log_is_refused_unless_forced(tmp_path):
    out = tmp_path / "index"
    index = build_five(events=log(("u", "A")), out=out)
    with pytest.raises(suchlike.BuildRefused, match="from 5 items to 2.*--force"):
        build_five(catalog=five().head(2), events=log(("u", "A")), out=out)
    with pytest.raises(suchlike.BuildRefused, match="--events"):
        build_five(out=out)
    assert len(index) == 5
    build_five(catalog=five().head(2), out=out, force=True)
    assert index.ids() == ["A", "B"]


def test_settings_come_from_a_file_and_a_keyword_beats_it(tmp_path):
    (tmp_path / "my.toml").write_text('encoder = "onehot"\nuse = ["tags"]\n')
    assert suchlike.build(five(), config=tmp_path / "my.toml").similar("A")[1].id == "C"
    assert (
        suchlike.build(five(), config=tmp_path / "my.toml", use="category").similar("A")[1].id
        == "E"
    )


def test_field_weights_can_be_set():
    assert (
        suchlike.build(five(), use="tags,category", weights={"tags": 1, "category": 0})
        .similar("A")[1]
        .id
        == "C"
    )
    assert (
        suchlike.build(five(), use="tags,category", weights="tags=1,category=9").similar("A")[1].id
        == "E"
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encodr": "onehot"}, "Did you mean 'encoder'"),
        ({"encoder": "bert"}, "encoder is 'bert'"),
        ({"encoder": "onehot", "filter": "genre = x"}, "Did you mean 'genres'"),
        ({"encoder": "onehot", "use": "nope"}, "nope"),
        ({"encoder": "tfidf", "model": "x"}, "uses no model"),
        ({"weights": {"genre": 1}}, "Did you mean 'genres'"),
        ({"vectors": np.eye(4)}, "4 vectors for 6 items"),
        ({"vectors": np.full((6, 2), np.nan)}, "'war' holds NaN"),
        ({"vectors": "missing.npy"}, "missing.npy cannot be read"),
        ({"config": "missing.toml"}, "missing.toml"),
    ],
)
def test_bad_settings_name_the_value(settings, message):
    with pytest.raises(suchlike.Error, match=message):
        suchlike.build(films(), **settings)


def test_a_query_leaves_the_programs_thread_counts_as_they_were(shop):
    with threadpool_limits(2):
        shop.recommend(likes=["A"])
        assert {pool["num_threads"] for pool in threadpool_info()} == {2}


def test_one_item_is_a_catalog():
    index = suchlike.build(films().head(1))
    assert (ids(index.similar("war")), ids(index.search("war"))) == ([], ["war"])


def test_a_temporary_index_goes_with_its_object():
    index = build_five()
    path = index.path
    assert path.exists()
    del index
    assert not path.exists()


@pytest.mark.skipif(
    sys.platform != "linux", reason="other systems set no memory aside for a mapping"
)
def test_a_part_larger_than_memory_is_mapped(tmp_path):
    length = 64 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with (tmp_path / "huge.npy").open("wb") as file:  # sparse, so it takes no room
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": (length,)}
        )
        file.truncate(file.tell() + length)
    name, array = generation._read_array(tmp_path / "huge.npy")
    assert (name, len(array), array[-1]) == ("huge", length, 0)
