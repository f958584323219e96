"""Drafts are served to no key, though a secret key can still ask about one."""

import numpy as np
import pandas as pd
import pytest

import suchlike
from access.shop import public_client
from behaviour import planted
from catalogs import ids
from suchlike_explorer.report import gather

ROWS = [
    ("mug", "Star Mug", "space, kitchen", 10, True),
    ("launch", "Secret Launch", "space, unannounced", 999, False),
    ("tin", "Bread Tin", "cook, kitchen", 20, True),
    ("cap", "Wool Cap", "space, wool", 30, True),
]


@pytest.fixture
def index(tmp_path):
    items = pd.DataFrame(ROWS, columns=["id", "title", "tags", "price", "published"])
    with suchlike.build(items, out=tmp_path / "index", encoder="tfidf") as built:
        yield built


def tag_counts(fields):
    return {
        value.value: value.count
        for field in fields
        if field.name == "tags"
        for value in field.values
    }


def price_range(fields):
    return next((field.low, field.high) for field in fields if field.name == "price")


def test_a_draft_is_never_a_result(index):
    assert sorted(ids(index.similar("mug"))) == ["cap", "tin"]
    assert sorted(ids(index.recommend())) == ["cap", "mug", "tin"]
    assert ids(index.search("secret launch")) == []
    assert ids(index.similar("mug", among=["launch"])) == []
    assert ids(index.similar("mug", filter="published = false")) == []
    assert index.suggest("sec") == []


def test_a_draft_is_in_no_summary_profile_map_or_report(index):
    assert tag_counts(index.fields()) == {"space": 2, "kitchen": 2, "cook": 1, "wool": 1}
    assert price_range(index.fields()) == (10, 30)
    assert index.profile(likes=["launch", "tin"]) == index.profile(likes=["tin"])
    assert sorted(index.map("pca").ids) == ["cap", "mug", "tin"]
    report = repr(gather(index._engine, "There is no log.")).lower()
    assert "star mug" in report
    assert "launch" not in report and "unannounced" not in report


def test_a_program_can_still_loop_over_its_own_ids(index):
    assert (len(index), "launch" in index, index.ids()) == (
        4,
        True,
        ["mug", "launch", "tin", "cap"],
    )
    assert index.item("launch")["title"] == "Secret Launch"
    index.add_events([{"user_id": "tester", "item_id": "launch"}])
    for hits in (
        index.similar("launch"),
        index.recommend(likes=["launch"]),
        index.recommend(user="tester"),
    ):
        assert sorted(ids(hits)[:2]) == ["cap", "mug"]
        assert hits[0].why.text == "Mentions “space”, like an unpublished item"
        assert not any(hit.why.because or "Launch" in hit.why.text for hit in hits)


def test_an_upsert_publishes_and_unpublishes_at_once(index):
    with public_client(index.path, ["title", "tags", "price"]) as client:
        assert "unannounced" not in client.get("/v1/fields").text
        index.upsert([{"id": "launch", "published": True}, {"id": "tin", "published": False}])
        assert "unannounced" in client.get("/v1/fields").text
        assert [client.get(f"/v1/items?id={item}").status_code for item in ("launch", "tin")] == [
            200,
            404,
        ]
    assert sorted(ids(index.similar("mug"))) == ["cap", "launch"]
    assert index.similar("launch")[0].why.because == ["launch"]
    assert tag_counts(index.fields()) == {"space": 3, "kitchen": 1, "unannounced": 1, "wool": 1}
    assert price_range(index.fields()) == (10, 999)


def test_a_map_loses_an_item_that_is_unpublished(index):
    assert "tin" in index.map("pca").ids
    index.upsert([{"id": "tin", "published": False}])
    assert sorted(index.map("pca").ids) == ["cap", "mug"]


def test_summaries_follow_edits_and_deletes(index):
    index.fields().clear()
    index.upsert([{"id": "cap", "tags": ["SPACE", "felt"], "price": 2.5}])
    index.delete("tin")
    assert tag_counts(index.fields()) == {"space": 2, "kitchen": 1, "felt": 1}
    assert price_range(index.fields()) == (2.5, 10)


def test_a_variants_code_finds_its_product_and_tells_nothing_more(tmp_path):
    (tmp_path / "export.csv").write_text(
        "Handle,Title,Tags,Published,Option1 Name,Option1 Value,Variant SKU,Variant Price\n"
        'mug,Star Mug,"space, kitchen",true,Size,Small,SKU-MUG-1,10\n'
        "mug,,,,,Large,SKU-MUG-2,12\n"
        'launch,Secret Launch,"space, unannounced",false,Size,Small,SKU-LAUNCH,99\n'
        'tin,Bread Tin,"cook, kitchen",true,Size,Small,SKU-TIN,20\n'
    )
    with suchlike.build(tmp_path / "export.csv", out=tmp_path / "index", encoder="tfidf") as index:
        assert index.item("SKU-LAUNCH")["Handle"] == "launch"
    with public_client(tmp_path / "index", ["Title"]) as client:
        assert client.get("/v1/items?id=SKU-MUG-2").json == {"Handle": "mug", "Title": "Star Mug"}
        assert (
            client.get("/v1/similar?item=SKU-MUG-2").json == client.get("/v1/similar?item=mug").json
        )
        assert client.get("/v1/items?id=SKU-LAUNCH").status_code == 404
        assert client.get("/v1/recommend?likes=SKU-LAUNCH").json["unknown"] == ["SKU-LAUNCH"]
        there, absent = (client.get(f"/v1/search?q=SKU-MUG-{size}").json for size in (2, 3))
        assert there["results"] == absent["results"]


def test_no_reason_from_behaviour_names_a_draft():
    drafts = planted.SEEN[:3]
    titles = [f"Secret {item}" if item in drafts else f"Item {item}" for item in planted.IDS]
    items = pd.DataFrame(
        {"id": planted.IDS, "title": titles, "published": ~np.isin(planted.IDS, drafts)}
    )
    with suchlike.build(items, planted.walks(), vectors=planted.VECTORS) as index:
        assert index.recommend(likes=drafts[:1])[0].id == planted.follower(drafts[0])
        for alpha in None, 0.5, 1:
            hits = [
                hit
                for draft in drafts
                for hit in index.recommend(likes=["5-5", draft], alpha=alpha, k=30)
            ]
            assert any("an unpublished item" in hit.why.text for hit in hits)
            assert {item for hit in hits for item in hit.why.because} <= {"5-5"}
            assert not any("Secret" in hit.why.text or hit.id in drafts for hit in hits)
