"""Lists and reasons that an editor would accept, with the real model."""

import pandas as pd
import pytest

import suchlike
from catalogs import ids
from suchlike.commands.demo import FILES
from suchlike_engine.explain.citable_words import is_fit_to_cite
from suchlike_engine.similar.age_ratings import ADULT, CHILD, GUIDED, TEEN, UNRATED, band_of
from suchlike_engine.similar.works import named_phrases
from suchlike_schemas.queries import Similar

TROUPE = "Odile Varga|Tomas Brandt|Ines Okafor"
LAB = "Mina runs messy science experiments with slime and rockets."
# id, title, year, cast, audience, synopsis
PLANTED = [
    ("salt", "Salt Harbour", 2008, TROUPE, "TV-MA", "A ferry captain smuggles diamonds."),
    (
        "law",
        "Small Claims",
        2018,
        "Pia Holm",
        "TV-MA",
        'A lawyer rises in this spin on "Salt Harbour."',
    ),
    ("road", "The Long Way", 2019, "Kai Berg", "TV-MA", "A sequel to Salt Harbour about a baker."),
    ("choir", "Evensong", 1999, f"{TROUPE}|Al Moss|Jo Ray", "TV-MA", "Nuns start a choir."),
    ("copy", "SALT HARBOUR", 2008, TROUPE, "NR", "Diamonds cross the sea on a ferry."),
    ("dub", "Salt Harbour (Hindi)", 2008, TROUPE, "TV-MA", "A ferry captain smuggles diamonds."),
    ("remake", "Salt Harbour", 1961, "Vic Dane", "TV-MA", "A ferry captain smuggles diamonds."),
    ("sequel", "Salt Harbour 2", 2008, TROUPE, "TV-MA", "A ferry captain smuggles diamonds."),
    ("lab", "Mina's Lab", 2020, "Mina Roy", "TV-Y", LAB),
    ("lab-late", "Mina After Dark", 2020, "Mina Roy", "TV-MA", LAB),
    ("zoo", "Zoo Time", 2015, "Bo Finch", "TV-Y7", "Puppets meet the animals of a zoo."),
]


@pytest.fixture(scope="module")
def films():
    """The planted titles among some of the demo's. The rating's column has a name of no help."""
    demo = pd.read_csv(FILES / "films.csv")[:100].assign(badge=["TV-14", "TV-MA"] * 50)
    columns = ["id", "title", "year", "cast", "badge", "synopsis"]
    planted = pd.DataFrame(PLANTED, columns=columns)
    with suchlike.build(pd.concat([demo[columns], planted])) as index:
        yield index


def test_named_works_and_a_shared_cast_come_near_the_top(films):
    hits = {hit.id: hit for hit in films.similar("salt", k=5)}
    assert set(hits) == {"sequel", "remake", "law", "road", "choir"}
    assert (hits["law"].why.kind, hits["law"].why.text) == ("names_item", "Refers to Salt Harbour")
    assert hits["choir"].why.kind == "shared_tags"
    assert set(hits["choir"].why.args["tags"]) == set(TROUPE.split("|"))
    assert hits["choir"].why.args["titles"] == ["Salt Harbour"]
    assert films.similar("law", among=["salt"])[0].why.kind == "named_by_item"


def test_a_public_key_hears_nothing_of_a_hidden_cast_text_or_rating(films):
    for seed in "salt", "lab":
        body = films._engine.ask_json(Similar(item=seed), frozenset({"title"})).decode()
        hidden = ["Odile", "Refers", "shared_people", "named_work", "audience_gap", "ferry"]
        assert [word for word in hidden if word in body] == []


def test_duplicates_of_the_seed_stay_out(films):
    assert not {"copy", "dub"} & set(ids(films.similar("salt", k=100)))
    assert {"copy", "dub"} <= set(ids(films.similar("salt", alpha=0)))


def test_a_title_for_children_leads_to_none_for_adults(films):
    assert films.similar("lab", alpha=0)[0].id == "lab-late"
    assert "TV-MA" not in {hit.item["badge"] for hit in films.similar("lab", k=100)}
    assert films.similar("lab")[0].id == "zoo"
    films.upsert([{"id": "lab-late", "badge": "TV-G"}, {"id": "zoo", "badge": "R"}])
    found = ids(films.similar("lab", k=100))
    assert found[0] == "lab-late" and "zoo" not in found


def test_a_sibling_is_no_duplicate_and_no_reason_cites_junk():
    text = "The entire range, part II, is $20.00 for 1 month."
    rows = [
        ("red", "Trail Cap", "Red", 58, 20),
        ("relisted", "Trail cap", "Red", 58, 25),
        ("blue", "Trail Cap", "Blue", 58, 20),
        ("large", "Trail Cap", "Red", 62, 20),
        ("lamp", "Desk Lamp", "White", 10, 90),
    ]
    items = pd.DataFrame(rows, columns=["id", "title", "Farbe", "width", "price"])
    items["description"] = [f"A wool cap. {text}"] * 4 + ["An entire II of light at $5.00 for 1."]
    with suchlike.build(items, text="description") as index:
        hits = index.similar("red")
        assert set(ids(hits)) == {"blue", "large", "lamp"}
        assert "words" not in hits[-1].why.args and hits[-1].why.signals["words"] > 0


@pytest.mark.parametrize("word", ["entire", "1", "ii", "viii", "00", "4mm", "the", "securely"])
def test_junk_is_not_fit_to_cite(word):
    assert not is_fit_to_cite(word, "english")


@pytest.mark.parametrize("word", ["cartel", "usb", "café", "c++", "東京"])
def test_a_real_word_is_fit_to_cite(word):
    assert is_fit_to_cite(word, "english")


BANDS = {
    CHILD: "G; TV-Y; TV-Y7-FV; U; FSK 6; FSK ab 0; PEGI 7; E10+; Everyone; Tous publics; Livre; 3+; "
    "8-12 years; Ages 4 to 8; 18 months; 18-24 months; ab 6 Jahren; kids",
    GUIDED: "PG; TV-PG; Rated PG; PG - Children",
    TEEN: "PG-13; TV-14; 12A; FSK 12; -12; U/A 13+; UA; T; Teen; VM14; 14A; Young Adult",
    ADULT: "R; NC-17; TV-MA; 15; 18; R18+; MA15+; FSK 16; PEGI 18; Mature 17+; -16; A; 18+; adult; "
    "R - 17+ (violence & profanity); Interdit aux moins de 16 ans",
    UNRATED: "NR; Not Rated; 74 min; XL; 1984; Red; ",
}


@pytest.mark.parametrize("band", BANDS)
def test_the_national_schemes(band):
    assert [label for label in BANDS[band].split("; ") if band_of(label) != band] == []


@pytest.mark.parametrize(
    ("name", "values", "is_rating"),
    [
        ("Freigabe", ["FSK 0", "FSK 12", "FSK 18"], True),
        ("minAge", [3, 8, 18], True),
        ("for", ["3+", "8+", "18+"], True),
        ("rating", ["U", "U", "18"], True),
        ("size", ["L", "M", "S"], False),
        ("size", ["L", "M", "M"], False),
        ("size", [6, 12, 18], False),
        ("age", [10, 12, 18], False),  # of a whisky
        ("rating", [2.5, 11, 17.5], False),
        ("warranty", ["2 years", "5 years", "20 years"], False),
        ("voltage", [6, 12, 18], False),
    ],
)
def test_which_columns_are_ratings(name, values, is_rating):
    items = pd.DataFrame({"id": range(12), "price": range(12), name: values * 4})
    vectors = [[1.0, row] for row in range(12)]
    with suchlike.build(items, vectors=vectors, use="price") as index:
        assert (len(index.similar(0, k=20)) < 11) == is_rating


def test_a_childrens_genre_shows_whom_a_milder_rating_is_for():
    rows = [
        ("PG", "Kids' TV"),
        ("PG", "Drama"),
        ("PG-13", "Family"),
        ("PG-13", "Drama"),
        ("R", "Drama"),
    ]
    items = pd.DataFrame(rows * 3, columns=["rating", "genres"]).assign(id=range(15))
    with suchlike.build(items, vectors=[[1.0, row] for row in range(15)], use="genres") as index:
        leads_to_adults = ["4" in ids(index.similar(seed, k=15)) for seed in range(4)]
    assert leads_to_adults == [False, True, False, True]


def test_titles_are_found_in_quotes_and_after_cues():
    text = "It's Jo's \"big\" sequel to Toy Story, like “Up” and 'Iron Man.' Don't miss Al \"Rock\" Lee."
    assert [phrases[-1] for phrases in named_phrases(text)] == ["Up", "Iron Man", "Toy Story"]
