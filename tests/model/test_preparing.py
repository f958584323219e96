from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

from suchlike_engine.embedding.model_card import ModelCard
from suchlike_engine.embedding.text_model import TextModel
from suchlike_indexer.embedding import models
from suchlike_indexer.embedding.model_files import choose_prompts
from suchlike_indexer.embedding.models import DEFAULT_MODEL, MULTILINGUAL_MODEL, prepare_model
from suchlike_schemas.errors import ModelUnavailable


@pytest.fixture
def no_hub(default_folder, monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse)


@pytest.fixture
def no_extra(monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda _: None)


def test_a_cached_model_needs_no_network(default_folder, no_hub):
    assert prepare_model("all-MiniLM-L6-v2") == default_folder
    assert prepare_model(str(default_folder)) == default_folder.resolve()


def test_with_no_network_the_message_offers_ways_out(cache, no_hub):
    with pytest.raises(ModelUnavailable, match="all-MiniLM-L6-v2.*no route.*--encoder tfidf"):
        prepare_model("all-MiniLM-L6-v2")
    assert not any(path.is_dir() for path in cache.iterdir())


def test_a_hub_model_with_an_onnx_file_needs_no_extra(ready_model, no_extra, model, monkeypatch):
    hub = {MULTILINGUAL_MODEL: ready_model()}
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda name, **_: hub[name])
    folder = prepare_model(MULTILINGUAL_MODEL)
    assert all(path.is_file() and not path.is_symlink() for path in folder.iterdir())
    np.testing.assert_allclose(
        TextModel(folder).encode_query("tea"), model.encode_query("tea"), atol=1e-6
    )


@pytest.mark.parametrize("name", [DEFAULT_MODEL, MULTILINGUAL_MODEL])
def test_the_default_models_are_fetched_at_a_commit(ready_model, name, monkeypatch):
    revisions = []

    def download(_, revision, allow_patterns):
        revisions.append(revision)
        return ready_model()

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    prepare_model(name)
    assert [len(revision) for revision in revisions] == [40, 40]


def test_the_pinned_model_is_the_one_that_earlier_indexes_hold(cache):
    """Stored vectors are keyed by the fingerprint. With another, all would be encoded again."""
    assert (
        ModelCard.read(prepare_model(DEFAULT_MODEL)).fingerprint
        == "fd8acf6b08e1212a499b1412391190c7"
    )


def test_a_model_not_measured_in_bfloat16_runs_in_float32(ready_model, default_folder):
    assert ModelCard.read(default_folder).bfloat16
    assert TextModel(prepare_model(ready_model())).runtime.endswith("float32")


def test_prompts_go_before_queries_and_items(ready_model, model, monkeypatch):
    monkeypatch.setenv("SUCHLIKE_PRECISION", "bfloat16")
    prompted = TextModel(
        prepare_model(ready_model(prompts={"query": "find: ", "document": "item: "}))
    )
    np.testing.assert_allclose(
        prompted.encode_query("tea"), model.encode(["find: tea"])[0], atol=1e-6
    )
    np.testing.assert_allclose(
        prompted.encode(["tea", "😀"]), model.encode(["item: tea", ""]), atol=1e-6
    )


@pytest.mark.parametrize(
    ("source", "prompts", "default", "expected"),
    [
        ("intfloat/e5-small-v2", {}, None, ("query: ", "passage: ")),
        (
            "intfloat/multilingual-e5-base",
            {"query": "", "document": ""},
            None,
            ("query: ", "passage: "),
        ),
        ("/hub/models--intfloat--e5-small-v2/snapshots/ab12", {}, None, ("query: ", "passage: ")),
        ("intfloat/multilingual-e5-large-instruct", {}, None, ("", "")),
        ("/e5-small/other", {}, None, ("", "")),
        ("intfloat/e5-small-v2", {"query": "q ", "passage": "p "}, None, ("q ", "p ")),
        ("some/model", {"topic": "about: "}, "topic", ("about: ", "about: ")),
    ],
)
def test_prompts_are_the_models_own_or_e5s(source, prompts, default, expected):
    assert choose_prompts(source, prompts, default) == expected


def test_a_changed_folder_is_prepared_again_with_another_fingerprint(ready_model):
    by_mean = TextModel(prepare_model(ready_model()))
    by_first_token = TextModel(prepare_model(ready_model(pooling="cls_token")))
    assert by_mean.fingerprint != by_first_token.fingerprint
    assert 0 < by_mean.encode_query("green tea") @ by_first_token.encode_query("green tea") < 0.9
    assert TextModel(prepare_model(ready_model("copy"))).fingerprint == by_mean.fingerprint


@pytest.mark.parametrize(
    "layout", [{"steps": ("Transformer", "Pooling", "Dense")}, {"pooling": "max_tokens"}]
)
def test_an_onnx_file_that_lacks_a_step_is_not_used(ready_model, no_extra, layout):
    with pytest.raises(ModelUnavailable, match=r"suchlike\[sbert\]"):
        prepare_model(ready_model(**layout))


@pytest.mark.parametrize(
    "name", ["", "./missing", "/no/such/folder", "two words", "-flag", "a/b/c", "x" * 999, "\0"]
)
def test_a_bad_name_is_refused(name, no_hub):
    with pytest.raises(ModelUnavailable, match="neither a folder nor a name"):
        prepare_model(name)


def test_a_folder_that_holds_no_model_is_refused(cache, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(ModelUnavailable, match="holds no sentence-transformers model"):
        prepare_model(str(tmp_path / "empty"))


def test_a_cache_that_cannot_be_written_is_named(ready_model, cache):
    folder = ready_model()
    Path(cache.parent).write_text("a file is in the way")
    with pytest.raises(ModelUnavailable, match="SUCHLIKE_CACHE"):
        prepare_model(folder)
