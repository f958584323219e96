import pytest

from search.samples import SHOP, ids, table


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("hero", ["heron"]),
        ("blue h", ["heron"]),
        ("heron bl", ["heron"]),
        ("bl her", ["heron"]),
        ("bluehe", ["heron"]),
        ("step fa", ["father"]),
        ("labir", ["labyrinth"]),
        ("wintr orc", ["orchard59", "orchard14"]),
        ("orchard 195", ["orchard59"]),
        ("tom ba", ["oceanic", "stepfather"]),
        ("thief", []),
        ("zzzz", []),
        ("", []),
    ],
)
def test_the_start_of_any_word_of_a_title_or_tag(films, monkeypatch, text, items):
    monkeypatch.setattr(films._engine.snapshot(), "model", None)
    assert sorted(ids(films.suggest(text))) == sorted(items)


def test_each_start_of_a_word_finds_what_a_scan_does(hardware):
    items = table(SHOP)
    names = (" " + items.title + " " + items.brand).str.lower()
    for start in "b", "de", "wat", "hos", "norvik", "p", "the":
        expected = set(items.sku[names.str.contains(rf"\b{start}")])
        assert set(ids(hardware.suggest(start, k=100))) == expected, start


def test_a_whole_title_comes_first_then_titles_then_tags(hardware):
    assert ids(hardware.suggest("water bottle")) == ["b2", "b1", "b3"]
    assert ids(hardware.suggest("nor")) == ["xm4", "xm5", "NOR.0707-60", "NOR.0707-80"]
    assert ids(hardware.suggest("kx447")) == ["KX4471"]


def test_brands_are_counted_under_the_filter(hardware):
    assert hardware.suggest("nor").values == [{"field": "brand", "value": "Norvik", "count": 4}]
    found = hardware.suggest("norvk", filter="sku != xm4", fields=["brand"])
    assert found.values == [{"field": "brand", "value": "Norvik", "count": 3}]
    assert (found[0].id, found[0].item) == ("xm5", {"brand": "Norvik"})
    assert [value["value"] for value in hardware.suggest("b").values] == ["Birch", "The Beatles"]
