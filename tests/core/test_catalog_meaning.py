"""What a built index makes of boilerplate, of columns named like signals, and of a catalog of ids alone."""

import pandas as pd
import pytest

import suchlike
from suchlike_engine.content.mentions import mentions
from suchlike_engine.search.analyser import Analyser
from suchlike_indexer.content.vector_indexes import EXACT_UP_TO
from suchlike_indexer.reading import read
from suchlike_schemas.settings import Settings

FOOTER = "<p>Every order ships free from Harbour Lane Depot</p>"
PROSE = {
    "bell": "The brass bell rings loudly.",
    "pump": "The floor pump inflates tyres.",
    "lamp": "This front lamp lights the road.",
    "rack": "This rear rack carries bags.",
    "lock": "Our steel lock deters thieves.",
    "seat": "Our leather saddle softens bumps.",
}


def shop(footer):
    return pd.DataFrame(
        {"id": list(PROSE), "description": [f"{footer}<p>{text}</p>" for text in PROSE.values()]}
    )


def test_boilerplate_is_returned_and_searched_but_makes_nothing_alike(tmp_path):
    plain = suchlike.build(shop(""), out=tmp_path / "plain")
    footed = suchlike.build(shop(FOOTER), out=tmp_path / "footed")
    plain.upsert([{"id": "horn", "description": "<p>The horn honks loudly.</p>"}])
    footed.upsert([{"id": "horn", "description": f"{FOOTER}<p>The horn honks loudly.</p>"}])
    for seed in ("bell", "horn"):
        expected, found = plain.similar(seed), footed.similar(seed)
        assert [(hit.id, hit.why.text) for hit in found] == [
            (hit.id, hit.why.text) for hit in expected
        ]
        assert [hit.score for hit in found] == pytest.approx(
            [hit.score for hit in expected], abs=1e-3
        )
    assert "Harbour Lane Depot" in footed.item("horn")["description"]
    assert footed.search("depot")[0].why.signals["words"] > 0


def boilerplate(texts):
    frame = pd.DataFrame({"id": range(len(texts)), "description": texts})
    return read(frame, None, Settings()).catalog.columns[1].boilerplate


def test_a_sentence_of_one_family_of_products_is_no_boilerplate():
    texts = [
        f"Lamp {n} glows. Returns are always free." + " Carved from old oak." * (n < 5)
        for n in range(60)
    ]
    assert boilerplate(texts) == ("Returns are always free.",)


def test_texts_put_together_from_stock_sentences_have_no_boilerplate():
    sentences = ["Robots go to war.", "Cooks bake some bread.", "Ships cross the sea."]
    assert boilerplate([f"{first} {second}" for first in sentences for second in sentences]) == ()


def test_a_name_ends_where_the_next_sentence_begins():
    text = "Made by Heron Cycles The frame is by Ann B. Lee. When Bo May rides, it sings."
    assert mentions(text, "", Analyser("english")) == ["Heron Cycles", "Ann B. Lee", "Bo May"]


def test_a_column_named_like_a_signal_has_its_own_name_and_weight():
    books = pd.DataFrame(
        {
            "id": list("abcd"),
            "title": ["Tides 1", "Tides 2", "Ash", "Fern"],
            "series": ["Sea", "Sea", "Wood", "Wood"],
        }
    )

    def signals(weights):
        return set(suchlike.build(books, weights=weights).similar("a")[0].why.signals) - {
            "meaning",
            "words",
        }

    assert signals({}) == {"series", "column:series"}
    assert signals({"series": 0}) == {"column:series"}
    assert signals({"column:series": 0}) == {"series"}


IDS = pd.DataFrame({"item_id": list("ABCDEFGHI")})


def baskets(people):
    return [
        {"user_id": f"u{n}", "item_id": item}
        for n in range(people)
        for item in ("ABC", "DEF", "GHI")[n % 3]
    ]


@pytest.mark.parametrize("people", [3, 90])
def test_a_catalog_of_ids_alone_is_ranked_by_behaviour(people):
    index = suchlike.build(IDS, events=pd.DataFrame(baskets(people)))
    assert {hit.id for hit in index.similar("E", k=2)} == {"D", "F"}
    assert {hit.id for hit in index.recommend(likes=["G"], k=2)} == {"H", "I"}


def test_live_events_may_be_the_only_log_of_a_catalog_of_ids(tmp_path, capsys):
    suchlike.build(IDS, out=tmp_path / "index").add_events(baskets(6))
    assert "nothing to compare items by, and there are no events" in capsys.readouterr().err
    assert {hit.id for hit in suchlike.build(IDS, out=tmp_path / "index").similar("E", k=2)} == {
        "D",
        "F",
    }


def test_a_catalog_of_ids_too_large_for_an_exact_index():
    ids = pd.DataFrame({"item_id": [*"ABCDEFGHI", *map(str, range(EXACT_UP_TO))]})
    index = suchlike.build(ids)
    assert len(index) == len(ids)
    assert not index.similar("E")
