"""Search as people type."""

import pandas as pd
import pytest

import suchlike
from search.samples import FILMS, build_shop, by_words, first, ids, table


@pytest.mark.parametrize(
    ("query", "item", "corrected"),
    [
        ("decepton", "deception", "deception"),
        ("circumsteller", "stellar", "circumstellar"),
        ("stepfater", "stepfather", "stepfather"),
        ("labirinthine", "labyrinth", "labyrinthine"),
        ("xeception", "deception", "deception"),
        ("cricumstelar", "stellar", "circumstellar"),
        ("Bleu herron", "heron", "blue heron"),
        ("nite in lisbon", "night", "night in lisbon"),
        ("herr mullr", "mueller", "herr müller's"),
        ("blueheron", "heron", "blue heron"),
        ("thelonghunt", "hunt", "the long hunt"),
        ("decep", "deception", None),
        ("circumst", "stellar", None),
        ("stepfa", "stepfather", None),
        ("labyr", "labyrinth", None),
        ("the long hu", "hunt", None),
        ("step father", "stepfather", None),
        ("agents of spear", "spear", None),
        ("s p e a r", "spear", None),
        ("herr muellers round", "mueller", None),
        ("ＦＥＶＥＲ　ｓｅａｓｏｎ", "fever", None),
        ("winter orchard 1959", "orchard59", None),
        ("winter orchard 2014", "orchard14", None),
        ("Winter Orchard (2014)", "orchard14", None),
        ("winter orchard ١٩٥٩", "orchard59", None),
        ("braking dawn", "breaking", None),
        ("rebel without a hor", "rebel", None),
        ("harbour", "night", "harbor"),
        ("epidemic", "fever", None),
    ],
)
def test_a_film_is_found_as_typed(films, query, item, corrected):
    hits = films.search(query, k=1)
    assert (ids(hits), hits.corrected) == ([item], corrected)


def test_the_model_sees_the_corrected_words(films):
    assert list(films.search("sleping bankr")) == list(films.search("sleeping banker"))


def test_a_real_word_is_not_corrected_into_an_unrelated_one(films):
    hits = films.search("couch")
    assert hits.corrected is None and "coach" not in ids(hits)
    assert films.search("caoch").corrected == "coach"


@pytest.mark.parametrize(
    "query", ["asdfghjkl", "qwrtzp xkcdvb", "zz9999q", "🙂", "the asdfgh", '""']
)
def test_nonsense_finds_nothing(films, query):
    hits = films.search(query)
    assert (ids(hits), hits.total) == ([], 0)


def test_a_full_name_comes_before_chance_words(films):
    hits = films.search("tom banks")
    assert set(ids(hits)[:2]) == {"stepfather", "oceanic"}
    why = hits[0].why
    assert (why.text, why.kind) == ("Listed under Tom Banks", "matched_tag")
    assert why.args == {"field": "cast", "tags": ["Tom Banks"]}
    assert first(films, "will stone") == "stellar"


@pytest.mark.parametrize(
    ("query", "item"),
    [
        ("NOR.0707-60", "NOR.0707-60"),
        ("nor 0707 80", "NOR.0707-80"),
        ("KX4471", "KX4471"),
        ("kx-4417", "KX4417"),
        ("kx447", "KX4471"),
        ("valve KX4417", "KX4417"),
        ("7730051", "7730051"),
        ("773-0051", "7730051"),
        ("A-1", "A-1"),
        ("A1", "A1"),
        ("wh1000xm5", "xm5"),
        ("1000xm4", "xm4"),
        ("tn-2420", "t1"),
        ("tn 2410", "t2"),
        ("tn3430", "t4"),
        ("wfm5799dwf", "p1"),
        ("the who", "l1"),
        ("nife", "k1"),
        ("telefone", "k2"),
        ("desk fsn", "d3"),
    ],
)
def test_a_product_is_found_as_typed(hardware, query, item):
    assert first(hardware, query) == item


@pytest.mark.parametrize("query", ["KX4472", "7730052", "tn2421", "fsn"])
def test_codes_and_lone_short_words_are_not_corrected(hardware, query):
    hits = hardware.search(query)
    assert (ids(hits), hits.corrected) == ([], None)


def test_the_other_words_choose_among_corrections(hardware):
    assert hardware.search("bal valve").corrected == "ball valve"
    assert hardware.search("cocoa bal").corrected == "cocoa bar"


@pytest.mark.parametrize(
    ("query", "items"),
    [
        ('"milk chocolate"', {"bar"}),
        ("“chocolate milk”", {"drink"}),
        ('"milk chocolat"', set()),
        ('"for an office" fan', {"d3"}),
        ("desk -lamp", {"d2", "d3"}),
        ("desk -lamps -swivel", {"d3"}),
        ('chocolate -"milk chocolate"', {"drink"}),
        ("desk-lamp", {"d1"}),
        ('27" desk fan', {"d3"}),
        ("doormat", {"m1", "m3"}),
        ("door mat", {"m1", "m3"}),
        ("pan", {"k3"}),
    ],
)
def test_only_what_matches_comes_back(hardware, query, items):
    hits = hardware.search(query, k=50)
    assert (set(ids(hits)), hits.total) == (items, len(items))


def test_a_query_that_only_excludes_matches_the_rest(hardware):
    hits = hardware.search("-desk", k=100)
    assert set(hardware.ids()) - set(ids(hits)) == {"d1", "d2", "d3"}
    assert hits[0].why.kind == "not_excluded"


def test_what_follows_without_counts_against_an_item(hardware):
    assert ids(hardware.search("bottle without straw")) == ["b3", "b2", "b1"]


def test_synonyms_need_no_rebuild():
    with build_shop() as index:
        assert (
            index.search("couch").corrected == "pouch"
        )  # with no model, nothing says it is a word
        index.set_synonyms(
            [["sofa", "couch"], ["Foot Scraper", "doormat"], ["skillet", "frying pan"]]
        )
        hits = index.search("couches")
        assert (ids(hits), hits.corrected) == (["s1"], None)
        assert hits[0].why.args == {"words": ["sofa"]}
        assert ids(index.search("coir foot scrapers")) == ["m1"]
        assert ids(index.search("skillet")) == ["k3"]
        index.set_synonyms([])
        assert ids(index.search("skillet")) == []


def test_a_misspelling_that_an_item_has_still_finds_the_rest():
    titles = [f"Mattress model {number}" for number in range(25)] + ["Matress cover", "Pillow"]
    with by_words(pd.DataFrame({"title": titles, "id": titles}), title="title") as index:
        hits = index.search("matress")
        assert (hits[0].id, hits.total, hits.corrected) == ("Matress cover", 26, None)


def test_any_variants_code(tmp_path):
    (tmp_path / "export.csv").write_text(
        "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Barcode\n"
        "mug,Star Mug,Colour,White,MG100,012345678905\nmug,,,Teal,MG200,4006381333931\n"
        "tin,Bread Tin,Colour,Grey,TN300,\ncap,Wool Cap,Colour,Red,MG201,\n"
    )
    with suchlike.build(tmp_path / "export.csv", encoder="tfidf") as index:
        for query in "MG100", "mg-200", "4006381333931", "0012345678905", "teal":
            assert ids(index.search(query)) == ["mug"], query
        assert index.search("MG200")[0].why.kind == "code"
        index.delete("MG200")
        assert ids(index.search("MG200")) == []


@pytest.fixture(scope="module")
def worldwide():
    titles = [
        "Große Tasse", "Kaesemesser", "Crème brûlée", "東京タワー", "京都の猫", "ガラス", "Ёлочная игрушка",
        "Ελληνικός καφές", "أحمد", "हिंदी कहानी", "삼성 노트북", "1,000 Piece Puzzle", "C++ Primer", "C# Primer",
    ]  # fmt: skip
    return by_words(pd.DataFrame({"id": range(100, 114), "title": titles}), title="title")


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("grosse", "Große Tasse"),
        ("käsemesser", "Kaesemesser"),
        ("creme brulee", "Crème brûlée"),
        ("東京", "東京タワー"),
        ("たわー", "東京タワー"),
        ("猫", "京都の猫"),
        ("ｶﾞﾗｽ", "ガラス"),
        ("елочная игрушко", "Ёлочная игрушка"),
        ("ΚΑΦΕΣ", "Ελληνικός καφές"),
        ("احمد", "أحمد"),
        ("कहनी", "हिंदी कहानी"),
        ("노트북을", "삼성 노트북"),
        ("1000", "1,000 Piece Puzzle"),
        ("c++", "C++ Primer"),
    ],
)
def test_any_script(worldwide, query, title):
    assert [hit.item["title"] for hit in worldwide.search(query)] == [title]
    assert [found.title for found in worldwide.suggest(query.removesuffix("을"))] == [title]


@pytest.mark.parametrize("encoder", ["onehot", "counts", "tfidf", "sbert"])
def test_every_encoder_understands(encoder):
    with suchlike.build(table(FILMS), tags="cast", text="description", encoder=encoder) as index:
        for query in "blue herron", "blueheron", "blue her", "heron -lisbon":
            assert first(index, query) == "heron", query
        assert ids(index.search("asdfghjkl")) == []
        assert first(index, "orchard14") == "orchard14"
        if encoder != "onehot":
            assert all(hit.score == hit.similarity for hit in index.search("a widow's trees"))


@pytest.fixture(scope="module")
def sequels():
    rows = [
        ("Boxer", "Canada", "Two brothers fight."),
        ("Boxer II", "Canada", "A rematch."),
        ("Boxer III", "Canada", "Another rematch."),
        ("12 Lessons", "Canada", "A school year."),
        ("Harbour Eleven", "Canada", "A heist."),
        ("WWII at Sea", "Canada", "Convoys."),
        ("Last Train", "South Korea", "A zombie is on board, and the doors are locked."),
        ("Zombie Beach", "Canada", "A postcard from Korea."),
        ("Seven Doors Down: Behind the Doors", "Canada", "How it was made."),
        ("Seven Doors Down", "Canada", "How it all began."),
    ]
    items = pd.DataFrame(rows, columns=["title", "country", "plot"])
    return by_words(items.assign(id=items.title), title="title", tags="country", text="plot")


@pytest.mark.parametrize(
    ("query", "item"),
    [
        ("boxer 2", "Boxer II"),
        ("boxer three", "Boxer III"),
        ("twelve lessons", "12 Lessons"),
        ("harbour 11", "Harbour Eleven"),
        ("ww2", "WWII at Sea"),
        ("korean zombie", "Last Train"),
        ("korean", "Last Train"),
        ("seven doors", "Seven Doors Down"),
    ],
)
def test_numbers_countries_and_sequels(sequels, query, item):
    hits = sequels.search(query)
    assert (hits[0].id, hits.corrected) == (item, None)


def test_a_number_or_a_country_out_of_place_is_a_chance_word(sequels):
    assert ids(sequels.search("2")) == ["Boxer II"]
    assert ids(sequels.search("twelve convoys")) == ["WWII at Sea"]
    assert ids(sequels.search("korean")) == ["Last Train"]
    assert ids(sequels.search('"boxer 2"')) == []
