"""Variants fold into their product, however the export links them."""

import random
import tomllib

import pandas as pd
import pytest

from suchlike_engine.catalog.variants import merge_values
from suchlike_indexer.reading import describe
from suchlike_indexer.reading.variants.titles import product_title
from suchlike_schemas.columns import Variant
from suchlike_schemas.errors import InvalidInput

WOO = """\
ID,Type,SKU,Name,Published,In stock?,Stock,Low stock amount,Regular price,Categories,Parent,Attribute 1 value(s)
10,variable,jumper,Jumper,1,1,,,,Knitwear,,"Red, Blue, Gold"
11,variation,jumper-red,Jumper - Red,1,0,0,2,45,,jumper,Red
12,variation,jumper-blue,Jumper - Blue,1,1,3,2,40,,id:10,Blue
13,variation,jumper-gold,Jumper - Gold,0,1,9,2,5,,jumper,Gold
20,simple,scarf,Scarf,1,1,7,,15,Knitwear,,
"""
MERCHANT = """\
id,title,price,availability,color,size,gtin,brand,item_group_id
t1,Trail Tee - Red / 38,12.00 USD,out of stock,Red,38,4006381333931,Acme,TEE
m1,Star Mug,8.00 USD,in stock,,,,Bolt,
t2,Trail Tee - Dark Blue / 40,11.00 USD,in stock,Dark Blue,40,4006381333948,Acme,TEE
"""
SHOPIFY = """\
Handle,Title,Option1 Value,Variant SKU,Variant Barcode,Variant Price,Image Src
bell,Bell,Gold,B-1,'0012,12,https://x.test/1.jpg
bell,,Black,B-2,999,9,
bell,,,,,,https://x.test/2.jpg
pump,Pump,Default Title,bell,999,30,https://x.test/3.jpg
"""
# Each holds a tee in two variants, of which the cheaper is T-2 at 9, and a mug.
EXPORTS = {
    "parent_sku": "sku,name,price,parent_sku\nT-1,Red,12,T\nT-2,Blue,9,T\nT,Tee,,\nM,Mug,5,\n",
    "parent_sku with no parent row": "sku,name,price,parent_sku\nT-1,Tee Red,12,T\nT-2,Tee Blue,9,T\nM,Mug,5,\n",
    "parent_id": "id,name,price,parent_id\nT,Tee,,0\nT-1,Tee (Red),12,T\nT-2,Tee (Blue),9,T\nM,Mug,5,0\n",
    "variant_id": "variant_id,product_id,name,price\nT-1,T,Tee S,12\nT-2,T,Tee M,9\nM-1,M,Mug,5\n",
    "product_id": "sku,product_id,name,price\nT-1,T,Tee S,12\nT-2,T,Tee M,9\nM-1,M,Mug,5\n",
    "Magento": (
        "sku,name,product_online,visibility,price,configurable_variations\n"
        "T-1,Tee-S,1,Not Visible Individually,12,\nT-2,Tee-M,1,Not Visible Individually,9,\n"
        "T-3,Tee-L,2,Not Visible Individually,1,\n"
        'T,Tee,1,"Catalog, Search",3,"sku=T-1,size=S|sku=T-2,size=M|sku=T-3,size=L"\nM,Mug,1,"Catalog, Search",5,\n'
    ),
    "BigCommerce": (
        "Item,ID,Name,SKU,Price\nProduct,T,Tee,TEE,12\nVariant,M,,T-1,\nVariant,8,,T-2,9\nImage,3,,,\n"
        "Product,M,Mug,MUG,5\n"
    ),
    "Squarespace": (
        "Product ID [Non Editable],Variant ID [Non Editable],Title,SKU,Option Value 1,Price\n"
        "T,v1,Tee,T-1,S,12\n,v2,,T-2,M,9\n,v3,,T-3,L,14\nM,v4,Mug,M-1,,5\n"
    ),
}


def item(catalog, item_id):
    return {name: values[catalog.ids.index(item_id)] for name, values in catalog.values.items()}


def rules(catalog):
    return {column.name: column.merge for column in catalog.columns if column.merge}


def test_woocommerce(load):
    catalog = load(WOO).catalog
    assert catalog.ids == ["10", "20"]
    assert item(catalog, "10") == {
        "ID": "10",
        "Type": "variable",
        "SKU": "jumper",
        "Name": "Jumper",
        "Published": True,
        "In stock?": True,
        "Stock": 3,
        "Low stock amount": 2,
        "Regular price": 40,
        "Categories": ["Knitwear"],
        "Parent": None,
        "Attribute 1 value(s)": ["Red", "Blue"],
    }
    assert rules(catalog) == {
        "In stock?": "any",
        "Stock": "sum",
        "Regular price": "min",
        "Attribute 1 value(s)": "union",
    }
    parent, red, blue, gold = catalog.variants["10"]
    assert parent == Variant(["jumper"], {}, "parent", ["SKU"])
    assert (gold.codes, gold.kind, gold.values["Regular price"]) == (
        ["13", "jumper-gold"],
        "unpublished",
        5,
    )
    assert (red.codes, red.values["Regular price"], blue.values["Stock"]) == (
        ["11", "jumper-red"],
        45,
        3,
    )
    assert item(load(WOO, drafts=True).catalog, "10")["Regular price"] == 5


def test_a_merchant_group_has_the_groups_id_and_a_title_of_no_one_colour(load):
    catalog = load(MERCHANT).catalog
    tee = item(catalog, "TEE")
    assert catalog.ids == ["TEE", "m1"]
    assert (tee["title"], tee["price"], tee["brand"]) == ("Trail Tee", 11, "Acme")
    assert (tee["color"], tee["size"]) == (["Red", "Dark Blue"], ["38", "40"])
    assert catalog.aliases == dict.fromkeys(["t1", "t2", "4006381333931", "4006381333948"], "TEE")
    assert load(MERCHANT, drop=["item_group_id"]).catalog.ids == ["t1", "m1", "t2"]


def test_a_group_does_not_swallow_an_item_that_has_its_number(load):
    catalog = load("id,title,item_group_id\n1,Mug,\n2,Tee S,1\n3,Tee M,1\n").catalog
    assert dict(zip(catalog.ids, catalog.values["title"], strict=True)) == {
        "1": "Mug",
        "group-1": "Tee",
    }


def test_what_a_spreadsheet_does_to_long_numbers(load):
    with pytest.raises(InvalidInput, match="lines 2, 3.*rounded.*'item_group_id' as text"):
        load("id,title,item_group_id\na,Mug,1.57729E+13\nb,Tee,1.57729E+13\n")
    dataset = load('id,title,gtin\na,Mug,4.00638E+12\nb,Tee,"4,006,381,333,948"\n')
    assert dataset.catalog.aliases == {"4006381333948": "b"}
    assert "line 2: codes such as '4.00638E+12' look rounded" in dataset.notes[0]


def test_pictures_are_no_variants_and_ambiguous_codes_are_left_out(load):
    assert dict(load(SHOPIFY).catalog.variants) == {
        "bell": [
            Variant(
                ["B-1", "0012"],
                {"Option1 Value": ["Gold"], "Variant Price": 12},
                columns=["Variant SKU", "Variant Barcode"],
            ),
            Variant(
                ["B-2"], {"Option1 Value": ["Black"], "Variant Price": 9}, columns=["Variant SKU"]
            ),
        ]
    }


@pytest.mark.parametrize("export", EXPORTS)
def test_other_ways_of_linking(load, export):
    catalog = load(EXPORTS[export]).catalog
    tee = {name.lower(): value for name, value in item(catalog, "T").items()}
    assert catalog.ids == ["T", "M"]
    assert (tee.get("name") or tee["title"], tee["price"]) == ("Tee", 9)
    assert catalog.aliases["T-1"] == catalog.aliases["T-2"] == "T"
    assert "M" not in catalog.aliases


@pytest.mark.parametrize("export", [WOO, MERCHANT, SHOPIFY, *EXPORTS.values()])
def test_neither_a_log_nor_the_toml_changes_the_items(load, export):
    alone = load(export)
    code, product = list(alone.catalog.aliases.items())[-1]
    logged = load(export, f"user,item\nu,{code}\n")
    again = load(export, **tomllib.loads(describe(alone).to_toml()))
    assert alone.catalog.values == logged.catalog.values == again.catalog.values
    assert logged.log["item"].tolist() == [product]


@pytest.mark.parametrize(
    "catalog",
    [
        "id,title,parent\n1,Bread,\n2,Bread rolls,1\n3,Bread tins,1\n",
        "id,name,parent_id,price\n1,Kitchen,,\n2,Star Mug,1,8\n3,Bread Tin,1,9\n",
        "id,name,group_id,price\n1,Star Mug,7,8\n2,Bread Tin,7,9\n3,Wool Cap,8,4\n",
    ],
)
def test_a_tree_of_pages_or_categories_is_not_folded(load, catalog):
    assert load(catalog).catalog.ids == ["1", "2", "3"]


def test_an_item_with_one_row_has_its_codes_and_nothing_to_merge(load):
    catalog = load("id,sku,brand_id,title,price\n1,K-1,8,Mug,5\n2,,9,Cup,6\n").catalog
    assert (dict(catalog.variants), rules(catalog)) == (
        {"1": [Variant(["K-1"], {}, columns=["sku"])]},
        {},
    )


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("available", ["no", "yes"], True),
        ("sold_out", ["yes", "no"], False),
        ("In stock?", ["0", "backorder"], True),
        ("quantity", ["0", "4"], 4),
        ("Stock", ["0", "Unlimited"], 999_999),
        ("stock_status", ["outofstock", "instock"], "instock"),
        ("availability", ["out of stock", "preorder"], "preorder"),
        ("quantity", ["-3", "2"], 2),
    ],
)
def test_a_product_is_in_stock_if_any_variant_is(load, name, cells, expected):
    frame = pd.DataFrame(
        {"id": ["a", "b"], "title": ["Tee S", "Tee M"], "item_group_id": "T", name: cells}
    )
    assert repr(load(frame).catalog.values[name]) == repr([expected])


@pytest.mark.parametrize(
    ("titles", "options", "expected"),
    [
        (["Red Wing Boot - Red", "Red Wing Boot - Tan"], [["Red"], ["Tan"]], "Red Wing Boot"),
        (
            ["Tee (Light Blue, S)", "Tee (Dark Blue, M)"],
            [["Light Blue", "S"], ["Dark Blue", "M"]],
            "Tee",
        ),
        (["Black Men's Polo, Size S", "Green Men's Polo, Size M"], [[], []], "Men's Polo"),
        (["T-Shirt - Red - Acme", "T-Shirt - Blue - Acme"], [[], []], "T-Shirt - Acme"),
        (["Red", "Blue"], [["Red"], ["Blue"]], "Red"),
    ],
)
def test_product_titles(titles, options, expected):
    assert product_title(titles, options) == expected


@pytest.mark.parametrize("seed", range(10))
def test_merging_the_variants_again_gives_the_product(load, seed):
    """A live change merges the stored variants again, so they must hold exactly what the file was folded from."""
    rng = random.Random(seed)
    rows = []
    for product in range(8):
        for variant in range(rng.randrange(1, 5)):
            rows.append(
                {
                    "sku": f"P{product}-{variant}",
                    "parent_sku": f"P{product}-0" if variant else None,
                    "name": f"Thing {product}",
                    "published": product == 0 or rng.random() < 0.7,
                    "price": rng.choice([None, 5, 7.5, 20]),
                    "stock": rng.choice([None, 0, 3]),
                    "colour": rng.choice([None, "red", "blue"]),
                }
            )
    rng.shuffle(rows)
    catalog = load(pd.DataFrame(rows)).catalog
    assert sorted(catalog.ids) == [f"P{product}-0" for product in range(8)]
    assert catalog.aliases == {
        code: item_id
        for item_id, variants in catalog.variants.items()
        for variant in variants
        for code in variant.codes
    }
    for item_id, variants in catalog.variants.items():
        published = [variant for variant in variants if variant.kind != "unpublished"]
        for column in filter(lambda column: column.merge, catalog.columns):
            merged = merge_values(
                column, [variant.values.get(column.name) for variant in published]
            )
            assert merged == item(catalog, item_id)[column.name]
