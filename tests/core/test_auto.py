"""The default encoder, with the real model, on the demo films."""

import pandas as pd
import pytest

import suchlike
from catalogs import films, ids, log
from suchlike_schemas.errors import Forbidden
from suchlike_schemas.queries import Recommend, Search, Similar


def test_sequels_lead(cinema):
    assert cinema.similar("alien")[0].id in ("aliens", "alien-3")
    assert cinema.similar("golmaal")[0].item["title"].startswith("Golmaal")


def test_search_by_meaning_words_and_title(cinema):
    assert {"et", "pk"} <= set(ids(cinema.search("a stranded alien", k=5)))
    assert "jaws" in ids(cinema.search("huge predatory fish attacks swimmers", k=3))
    assert all(
        "Christopher Nolan" in hit.item["director"]
        for hit in cinema.search("christopher nolan", k=4)
    )
    for title, item in (
        ("war", "war"),
        ("KOI MIL GAYA", "koi-mil-gaya"),
        ("dark knight", "the-dark-knight"),
    ):
        hit = cinema.search(title)[0]
        assert (hit.id, hit.why.text) == (item, "Has this title")


def test_a_query_that_the_model_cannot_read_finds_nothing(cinema):
    assert cinema.search("🙂🙂") == []


def test_prepared_answers_are_those_of_a_request(cinema):
    for item in cinema.ids()[::25]:
        prepared, ranked = cinema.similar(item), cinema.similar(item, filter="id EXISTS")
        assert (prepared, prepared.next) == (ranked, ranked.next)


def test_reasons_are_true(cinema):
    checked = 0
    for seed in cinema.ids()[::5]:
        liked = cinema.item(seed)
        for hit in cinema.similar(seed):
            assert hit.why.because == [seed]
            assert sum(hit.why.signals.values()) == pytest.approx(hit.score, abs=1e-3)
            for field in ("director", "cast", "genres"):
                named = {
                    tag
                    for tag in hit.item[field]
                    if tag in hit.why.text.replace(liked["title"], "")
                }
                assert (
                    named <= {*liked["director"], *liked["cast"], *liked["genres"]}
                    or "“" in hit.why.text
                )
                checked += len(named)
    assert checked > 100


def test_the_named_like_is_the_one_that_earned_the_place(cinema):
    hits = {hit.id: hit for hit in cinema.recommend(likes=["alien", "golmaal"])}
    assert hits["aliens"].why.because[0] == "alien"
    assert hits["golmaal-3"].why.because[0] == "golmaal"


def test_a_name_in_the_text_counts_and_words_are_spelled_as_the_seed_has_them():
    texts = [
        "Orbit is a film by Mira Okonkwo about Titanic dreams.",
        "Harvest is a film by Mira Okonkwo about titans who dream.",
        "Lantern is a film by Pavel Novak about bees.",
        "Thaw is a film by Pavel Novak about snow.",
    ]
    catalog = pd.DataFrame(
        {"id": list("abcd"), "title": [text.split()[0] for text in texts], "synopsis": texts}
    )
    hit = suchlike.build(catalog).similar("a")[0]
    assert (hit.id, hit.why.signals["mentions"] > 0.1) == ("b", True)
    assert hit.why.text.startswith("Mentions Mira Okonkwo") and "titans" not in hit.why.text


def test_browsing(cinema):
    assert [s.id for s in cinema.suggest("ALIE")][0] == "alien"
    assert cinema.profile(likes=["war", "pathaan"]).text.startswith("mostly Action")
    assert {field.name: field for field in cinema.fields()}["year"].high >= 2023


def test_a_user_reorders_search_without_adding_the_irrelevant():
    index = suchlike.build(films(), log(("u", "koi-mil-gaya"), ("v", "war")), encoder="onehot")
    assert ids(index.search("comedy", user="u")) == ["pk", "golmaal"]
    assert ids(index.search("comedy", user="v")) == ["golmaal", "pk"]


PUBLIC = frozenset({"title", "genres"})


def test_a_public_key_is_told_nothing_of_other_fields(cinema):
    engine = cinema._engine
    for query in Similar(item="inception", k=30), Recommend(likes=["inception", "war"], k=30):
        body = engine.ask_json(query, PUBLIC).decode()
        assert "Nolan" in engine.ask_json(query).decode()
        assert not [
            word
            for word in ("Nolan", "director", "cast", "year", "synopsis", "the word")
            if word in body
        ]
    assert engine.ask(Search(q="christopher nolan"), PUBLIC).results == []
    assert engine.item("war", PUBLIC).keys() == {"id", "title", "genres"}
    assert {field.name for field in engine.fields(PUBLIC)} == {"id", "title", "genres"}


@pytest.mark.parametrize(
    "options",
    [{"filter": "year > 1"}, {"distinct": "year"}, {"fields": ["year"]}, {"filter": "yeer > 1"}],
)
def test_a_public_key_cannot_use_other_fields(cinema, options):
    with pytest.raises(suchlike.UnknownField, match="Choose from: id, title, genres"):
        cinema._engine.ask(Similar(item="war", **options), PUBLIC)


def test_a_public_key_reaches_no_private_vector(cinema):
    with pytest.raises(Forbidden):
        cinema._engine.ask(Search(vector=[1.0] * 384), PUBLIC)
