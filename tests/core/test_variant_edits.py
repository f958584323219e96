"""Writes to a product's variants, by their codes and as the rows of a shop's own export."""

import csv
import io

import pytest

import suchlike
from catalogs import ids

WOO = """ID,Type,SKU,Name,Regular price,Stock,Parent,Published
10,variable,jumper,Jumper,,,,1
11,variation,jumper-red,Jumper - Red,45,{red},jumper,1
12,variation,jumper-blue,Jumper - Blue,40,{blue},jumper,1
13,variation,jumper-pink,Jumper - Pink,,,jumper,1
20,simple,scarf,Scarf,15,7,,1
"""
SHOPIFY = """\
Handle,Title,Vendor,Published,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,Image Src
tee,Blue tee,Acme,TRUE,Size,S,TEE-S,5,10,https://shop.example/1.jpg
tee,,,,,M,TEE-M,7,12,https://shop.example/2.jpg
tee,,,,,,,,,https://shop.example/3.jpg
bag,Tote bag,Bolt,FALSE,Size,S,BAG-S,6,20,
bag,,,,,M,BAG-M,1,22,
cap,Red cap,Acme,TRUE,Title,Default Title,CAP,3,8,
sock,Long sock,Bolt,TRUE,Size,S,,2,4,
sock,,,,,M,,4,5,
"""
MERCHANT = """id,item_group_id,title,description,price,availability,color
T1,TEE,Tee Red,A cotton tee for summer,10.00 USD,in stock,Red
T2,TEE,Tee Blue,A cotton tee for summer,12.00 USD,out of stock,Blue
C1,,Wool Cap,A wool cap for winter,8.00 USD,in stock,Grey
M1,,Tin Mug,A tin mug for the camp,6.00 USD,in stock,White
"""
MORE_TEES = "".join(
    f"T{n},TEE,Tee {n},A cotton tee for summer,10.00 USD,in stock,Red\n" for n in range(3, 9)
)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def everything(index):
    return {item: index.item(item) for item in index.ids()}, set(ids(index.recommend()))


def tee(index):
    return [
        index.item("tee")[name]
        for name in ("Variant Price", "Variant Inventory Qty", "Option1 Value")
    ]


def jumper(index):
    return [index.item("10")[name] for name in ("Regular price", "Stock")]


def test_a_variants_stock_and_price_change_its_products(build):
    index = build(WOO.format(red=2, blue=3))
    assert (
        index.upsert([{"id": "jumper-blue", "Stock": 0}, {"id": 12, "Regular price": 50}]).unknown
        == []
    )
    assert jumper(index) == jumper(build(WOO.format(red=2, blue=3))) == [45, 2]
    assert ids(index.recommend(filter="`Regular price` < 42")) == ["20"]
    assert jumper(build(WOO.format(red=9, blue=3))) == [45, 9]
    index.upsert({"id": "jumper-red", "Stock": 1})
    assert jumper(index) == [45, 1]
    assert jumper(build(WOO.format(red=9, blue=4))) == [45, 5]


def test_the_latest_of_a_products_and_a_variants_change_decides(build):
    index = build(WOO.format(red=2, blue=3))
    index.upsert(
        [
            {"id": "jumper-red", "Stock": 0},
            {"id": "jumper", "Stock": 5},
            {"id": "scarf", "Name": "Shawl"},
        ]
    )
    assert jumper(index) == jumper(build(WOO.format(red=2, blue=3))) == [40, 5]
    assert index.item("20")["Name"] == "Shawl"
    index.upsert({"id": "jumper-blue", "Stock": 1})
    assert jumper(index) == jumper(build(WOO.format(red=2, blue=3))) == [40, 1]


def test_a_write_to_one_variant_never_takes_the_whole_product(build):
    index = build(WOO.format(red=2, blue=3))
    with pytest.raises(suchlike.InvalidRequest, match="one variant of '10'.*'Name'"):
        index.upsert({"id": "jumper-red", "Name": "Jumper - Red"})
    index.upsert({"id": "jumper-pink", "Stock": 0})
    index.delete(["jumper-blue", "jumper-pink", "scarf"])
    assert (jumper(index), index.ids()) == ([45, 2], ["10"])
    index.delete("jumper")
    assert index.upsert({"id": "jumper-red", "Stock": 5}).unknown == ["jumper-red"]


def test_writes_follow_items_that_become_variants(build):
    index = build(WOO.format(red=2, blue=3), drop="Parent")
    index.upsert({"id": "11", "Stock": 7})
    index.delete("12")
    assert jumper(build(WOO.format(red=2, blue=3), force=True)) == [45, 7]
    assert jumper(build(WOO.format(red=1, blue=3))) == [45, 1]


def test_an_unpublished_variants_price_and_stock_are_not_the_products(build):
    index = build(WOO.format(red=2, blue=3).replace("3,jumper,1", "3,jumper,0"))
    index.upsert({"id": "jumper-blue", "Regular price": 1, "Stock": 50})
    assert jumper(index) == [45, 2]


@pytest.mark.parametrize(
    ("before", "changes", "unknown"),
    [
        (SHOPIFY, {"TEE-M,7,12": "TEE-M,0,9", "Blue tee": "Navy tee", "CAP,3": "CAP,1"}, ["sock"]),
        (
            WOO.format(red=2, blue=3),
            {"45,2": "30,8", "3,jumper,1": "3,jumper,0", ",Jumper,,": ",Sweater,,"},
            [],
        ),
        (
            MERCHANT,
            {"10.00 USD,in stock": "15.00 USD,out of stock", "for summer": "for spring"},
            [],
        ),
    ],
    ids=["Shopify", "WooCommerce", "Merchant"],
)
def test_to_upsert_the_rows_of_an_export_does_what_a_build_of_it_does(
    build, tmp_path, before, changes, unknown
):
    after = before
    for old, new in changes.items():
        after = after.replace(old, new)
    (tmp_path / "after.csv").write_text(after)
    expected = everything(
        suchlike.build(tmp_path / "after.csv", out=tmp_path / "other", encoder="tfidf")
    )
    index = build(before)
    assert everything(index) != expected
    assert index.upsert(rows(after)).unknown == unknown
    assert everything(index) == everything(build(before)) == everything(build(after)) == expected


def test_a_record_may_have_the_products_id_and_the_variants_code(build):
    index = build(SHOPIFY)
    index.upsert({"Handle": "tee", "Variant SKU": "TEE-M", "Variant Inventory Qty": 0})
    assert tee(index) == [10, 5, ["S", "M"]]
    index.upsert({"id": "TEE-S", "Handle": "tee", "Variant Price": 20})
    assert tee(index) == [12, 5, ["S", "M"]]


def test_an_item_that_is_read_and_sent_back_is_the_whole_product(build):
    index = build(SHOPIFY)
    index.upsert(index.item("tee") | {"Variant Price": 11})
    assert tee(index) == [11, 12, ["S", "M"]]


def test_a_deleted_variant_stays_deleted_until_its_row_is_sent(build):
    index = build(SHOPIFY)
    index.delete("TEE-M")
    assert index.upsert({"id": "TEE-M", "Variant Inventory Qty": 50}).unknown == ["TEE-M"]
    changed = SHOPIFY.replace("TEE-M,7,12", "TEE-M,6,9")
    assert (
        tee(index) == tee(build(changed)) == tee(build(changed, prefer_file=True)) == [10, 5, ["S"]]
    )
    index.upsert(rows(changed)[1])
    assert tee(index) == tee(build(changed)) == [9, 11, ["S", "M"]]


def test_a_product_goes_with_its_last_variant(build):
    index = build(MERCHANT)
    index.delete(["T1", "T2"])
    assert index.upsert({"id": "T1", "availability": "in stock"}).unknown == ["T1"]
    assert sorted(index.ids()) == sorted(build(MERCHANT).ids()) == ["C1", "M1"]
    index.upsert(rows(MERCHANT)[0])
    assert build(MERCHANT).item("T1")["price"] == 10


def test_a_feed_of_availability_brings_back_no_deleted_item(build):
    index = build(MERCHANT)
    index.delete("C1")
    assert index.upsert({"id": "C1", "availability": "in stock", "price": 7}).unknown == ["C1"]


def test_a_product_is_deleted_if_all_the_items_that_became_its_variants_were(build):
    build(MERCHANT, drop="item_group_id").delete(["T1", "T2"])
    assert sorted(build(MERCHANT).ids()) == ["C1", "M1"]


def test_a_catalog_has_not_shrunk_when_its_items_become_variants(build):
    assert len(build(MERCHANT + MORE_TEES, drop="item_group_id")) == 10
    assert len(build(MERCHANT + MORE_TEES)) == 3


def test_a_variant_is_published_and_unpublished_by_its_code(build):
    woo = WOO.format(red=2, blue=3).replace("3,jumper,1", "3,jumper,0")
    index = build(woo)
    index.upsert([{"id": "jumper-blue", "Published": 1}, {"id": "jumper-red", "Published": 0}])
    assert jumper(index) == jumper(build(woo)) == [40, 3]
    assert "10" in ids(index.recommend())


def test_a_draft_stays_one_when_its_mark_turns_from_flags_into_numbers_and_back(build):
    flags = WOO.format(red=2, blue=3) + "30,simple,hat,Hat,9,1,,1\n"
    numbers = flags.replace("9,1,,1", "9,1,,-1")
    build(flags).upsert({"id": "20", "Published": -1})
    index = build(numbers)
    assert ids(index.recommend()) == ["10"]
    index.upsert({"id": "10", "Published": False})
    assert ids(build(flags).recommend()) == ["30"]
