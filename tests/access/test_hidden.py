"""What is hidden changes no public response, other than through the similarity that docs/access.md describes."""

import json

import numpy as np
import pandas as pd
import pytest

import suchlike
from access import shop
from access.shop import (
    BY_SIMILARITY,
    HIDDEN,
    IDS,
    SECRETS,
    VISIBLE,
    WITHOUT_SIMILARITY,
    public_client,
    responses,
)

EVERYTHING = ["title", "blurb", "notes", "tags", "supplier"]
PUBLIC_ONLY = ["title", "blurb", "tags"]
OWN_VECTORS = "own vectors"
ENCODERS = ["onehot", "counts", "tfidf", OWN_VECTORS]


def build(items, out, encoder, use):
    if encoder != OWN_VECTORS:
        tags = [name for name in use if name in ("tags", "supplier")]
        return shop.build(items, out, encoder=encoder, use=tags if encoder == "onehot" else use)
    vectors = np.array(
        [np.random.default_rng(IDS.index(item)).normal(size=8) for item in items.id], np.float32
    )
    return shop.build(items, out, vectors=vectors, use=use)


def without_sentences(answers):
    """Of equally telling words, a sentence names those that come first in the whole catalog."""
    for answer in answers.values():
        for hit in answer["results"]:
            del hit["why"]["text"], hit["why"]["args"]
    return answers


def assert_same(left, right, targets):
    found, expected = responses(left, targets), responses(right, targets)
    assert sum(bool(answer.get("results")) for answer in expected.values()) > 10
    for target in targets:
        assert found[target] == expected[target], target


@pytest.mark.parametrize(
    "use", [EVERYTHING, PUBLIC_ONLY], ids=["hidden fields encoded", "public fields encoded"]
)
@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_rebuild_with_other_hidden_things_changes_nothing(tmp_path, encoder, use):
    other = shop.catalog(2)
    catalogs = {"first": shop.catalog(1), "other": other, "absent": other[~other.id.isin(HIDDEN)]}
    for name, items in catalogs.items():
        build(items, tmp_path / name, encoder, use).close()
    for name in "other", "absent":
        assert_same(tmp_path / "first", tmp_path / name, WITHOUT_SIMILARITY)
    # These two encoders weigh nothing by the rest of the catalog, so even their similarity stays the same.
    if encoder in ("onehot", "counts") and use == PUBLIC_ONLY:
        first, other, absent = (
            without_sentences(responses(tmp_path / name, BY_SIMILARITY)) for name in catalogs
        )
        assert first == other == absent
    said = json.dumps(list(responses(tmp_path / "first", BY_SIMILARITY).values())).lower()
    assert [word for word in (*SECRETS, "notes", "supplier") if word in said] == []


@pytest.mark.parametrize("encoder", ENCODERS)
def test_writes_to_hidden_items_change_nothing(tmp_path, encoder):
    build(shop.catalog(1), tmp_path / "before", encoder, EVERYTHING).close()
    rng = np.random.default_rng(3)
    with build(shop.catalog(1), tmp_path / "after", encoder, EVERYTHING) as index:
        vector = {"vector": [1.0] * 8} if encoder == OWN_VECTORS else {}
        index.upsert([{"id": item, **shop.secret_item(rng)} for item in HIDDEN[1:]])
        index.upsert(
            [{"id": "new", **shop.secret_item(rng), "published": False, "stock": True, **vector}]
        )
        index.delete(HIDDEN[0])
        index.add_events([{"user_id": f"fan{number}", "item_id": HIDDEN[1]} for number in range(9)])
    assert_same(
        tmp_path / "before", tmp_path / "after", [*WITHOUT_SIMILARITY, *BY_SIMILARITY, "recommend"]
    )


@pytest.mark.parametrize(
    "use", [EVERYTHING, PUBLIC_ONLY], ids=["hidden fields encoded", "public fields encoded"]
)
@pytest.mark.parametrize("encoder", ENCODERS)
def test_what_an_upsert_puts_in_a_hidden_field_changes_nothing(tmp_path, encoder, use):
    for seed in 1, 2:
        rng = np.random.default_rng(seed)
        with build(shop.catalog(1), tmp_path / str(seed), encoder, use) as index:
            for items in VISIBLE[::2], VISIBLE[::3]:
                index.upsert([{"id": item, **shop.hidden_cells(rng)} for item in items])
                len(index)  # takes in this write by itself, so that the next is joined to it
    targets = WITHOUT_SIMILARITY + BY_SIMILARITY if use == PUBLIC_ONLY else WITHOUT_SIMILARITY
    assert_same(tmp_path / "1", tmp_path / "2", targets)


def test_hidden_things_change_no_search_with_the_model(tmp_path):
    use = [*PUBLIC_ONLY, "supplier"]
    shop.build(shop.catalog(1), tmp_path / "first", use=use).close()
    with shop.build(shop.catalog(2), tmp_path / "other", use=use) as index:
        index.upsert([{"id": HIDDEN[0], **shop.secret_item(np.random.default_rng(3))}])
    # The model read the blurb, so a key that cannot see it searches by words alone.
    for fields, by_meaning in (shop.PUBLIC_FIELDS, True), (["title", "tags", "price"], False):
        first, other = (
            responses(tmp_path / name, WITHOUT_SIMILARITY, fields) for name in ("first", "other")
        )
        assert first == other
        assert (
            "meaning" in first["search?q=gift&k=30"]["results"][0]["why"]["signals"]
        ) == by_meaning


def test_a_public_search_is_bm25_over_what_is_public(tmp_path):
    items = shop.catalog(1)
    build(items, tmp_path / "whole", OWN_VECTORS, EVERYTHING).close()
    bare = items[items.id.isin(VISIBLE)][["id", *PUBLIC_ONLY]]
    with public_client(tmp_path / "whole") as client:
        found = client.get("/v1/search?q=star+silver+gift+zorblax&k=30&min_score=0.01").json[
            "results"
        ]
    with suchlike.build(
        bare, vectors=np.eye(len(bare)), text="blurb", tags="tags", use=PUBLIC_ONLY
    ) as index:
        expected = index.search("star silver gift zorblax", k=30, min_score=0.01)
    assert len(found) > 5
    assert {hit["id"]: hit["score"] for hit in found} == pytest.approx(
        {h.id: h.score for h in expected}, abs=2e-6
    )


def test_a_word_in_a_hidden_field_is_like_a_word_that_is_nowhere(tmp_path):
    notes = [
        "The supplier Zorblax is in a dispute with us.",
        "Reorder in the spring.",
        "Ask for a better price.",
    ]
    items = pd.DataFrame(
        {"id": list("ABC"), "title": ["Star Mug", "Bread Tin", "Wool Cap"], "notes": notes}
    )
    suchlike.build(items, out=tmp_path / "index", encoder="tfidf", text="notes").close()
    with public_client(tmp_path / "index", ["title"]) as client:
        there, absent = (
            client.get(f"/v1/search?q=mug+{word}").json["results"]
            for word in ("zorblax", "qwertyx")
        )
    assert [hit["id"] for hit in there] == ["A"]
    assert there == absent


def test_a_hidden_item_does_not_scale_popularity(tmp_path):
    with build(shop.catalog(1), tmp_path / "index", "tfidf", EVERYTHING) as index:
        events = [(number, HIDDEN[0]) for number in range(9)] + [
            (number, VISIBLE[0]) for number in range(6)
        ]
        index.add_events([{"user_id": f"fan{number}", "item_id": item} for number, item in events])
    [answer] = responses(tmp_path / "index", ["recommend?k=1"]).values()
    assert [(hit["id"], hit["score"]) for hit in answer["results"]] == [(VISIBLE[0], 1.0)]


@pytest.mark.parametrize(("encoder", "status"), [("tfidf", 403), (OWN_VECTORS, 200)])
def test_a_public_key_searches_only_vectors_that_are_each_items_own(tmp_path, encoder, status):
    with build(shop.catalog(1), tmp_path / "index", encoder, PUBLIC_ONLY) as index:
        vector = index.vectors()[0].tolist()
    with public_client(tmp_path / "index") as client:
        assert client.post("/v1/search", json={"vector": vector}).status_code == status
