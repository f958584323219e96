"""The cart's other colours and sizes stay out."""

import pandas as pd
import pytest

import suchlike
from suchlike_engine.together.siblings import title_keys
from together.shops import build, ids, orders, sessions


@pytest.mark.parametrize(
    ("title", "other", "is_family", "is_product"),
    [
        ("Tee - Red / M", "Tee - Light Blue / XL", True, True),
        ("Tee (Red)", "Tee", True, True),
        ("Trail shoe size 10.5", "Trail Shoe, size 9", True, True),
        ("Shampoo, 250ml", "Shampoo, 1 l", True, True),
        ("Red clock", "Green clock", True, False),
        ("Small box", "Large box", True, False),
        ("Tee - Men's", "Tee - Women's", False, False),
        ("Tent 2", "Tent 3", False, False),
        ("Red", "Blue", False, False),
        ("Red Wing boot", "Red Wing laces", False, False),
    ],
)
def test_titles_tell_siblings(title, other, is_family, is_product):
    keys = title_keys(title)
    others = title_keys(other)
    assert (keys.family == others.family, keys.product == others.product) == (is_family, is_product)


TITLES = {
    "m": "Tee - Red / M",
    "l": "Tee - Red / L",
    "red": "Red clock",
    "green": "Green clock",
    "blue": "Blue clock",
    "cap": "Cap",
}


def test_only_orders_show_that_two_colours_go_together_and_nothing_does_for_variants():
    bought = orders(*["m l cap", "red green"] * 5, "red blue")
    index = build(TITLES, bought, sessions(*["red blue"] * 9))
    assert set(ids(index.together("m"))) == {"cap", "red", "green", "blue"}
    assert ids(index.together("red"))[0] == "green"
    assert "blue" not in ids(index.together("red"))


def test_siblings_that_come_by_upsert_stay_out_too():
    catalog = pd.DataFrame({"id": list(TITLES), "title": TITLES.values()})
    index = suchlike.build(catalog, encoder="tfidf")
    index.upsert([{"id": "s", "title": "Tee - Red / S"}, {"id": "xl", "title": "Tee - Red / XL"}])
    for item in ("m", "s"):
        assert set(ids(index.together(item))) == {"cap", "red", "green", "blue"}


def test_a_sku_names_its_product():
    catalog = pd.DataFrame(
        {
            "Handle": ["tee", "tee", "cap", "mug"],
            "Title": ["Tee", None, "Cap", "Mug"],
            "Option1 Value": ["M", "L", "One", "One"],
            "Variant SKU": ["TEE-M", "TEE-L", "CAP-1", "MUG-1"],
        }
    )
    index = suchlike.build(catalog, orders(*["TEE-M TEE-L CAP-1"] * 3), encoder="tfidf")
    assert ids(index.together("TEE-L")) == ["cap", "mug"]
    assert list(index.together(["TEE-M", "tee"])) == list(index.together("TEE-L"))
