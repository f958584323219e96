import json
import tomllib

import msgspec
import pandas as pd
import pytest

from suchlike.cli import main
from suchlike_indexer.reading import describe
from suchlike_schemas.errors import InvalidInput

SMALL = """id,category,price,tags
A,film,10,"space, robot"
B,film,20,"space, robot"
C,book,30,"space, war"
F,book,5,
"""
FLAGS = "id,title,in_stock,Action,Comedy,Sci-Fi\n1,A,1,1,0,0\n2,B,0,1,1,0\n3,C,1,0,0,0\n"
FEATURES = "id,title,vegan,spicy,raw,local\n1,A,1,0,0,1\n2,B,0,1,1,0\n"


def roles(dataset):
    return {column.name: column.role + "*" * column.encoded for column in dataset.catalog.columns}


def column(dataset, name):
    return next(column for column in dataset.catalog.columns if column.name == name)


@pytest.mark.parametrize(
    ("catalog", "expected"),
    [
        (SMALL, {"id": "id", "category": "tags*", "price": "number*", "tags": "tags*"}),
        (
            'film,genres\nWar,Action\nPK,"Comedy, Sci-Fi"\n',
            {"id": "id", "film": "title*", "genres": "tags*"},
        ),
        ("id,content\na,I like cats.\nb,I love dogs.\n", {"id": "id", "content": "text*"}),
        ("item,colour\nA,red\nB,blue\n", {"id": "id", "item": "title*", "colour": "tags*"}),
        (
            "ASIN,PRODUCTNAME,Brand Name\nB1,Mug,Acme\nB2,Cup,Bolt\n",
            {"ASIN": "id", "PRODUCTNAME": "title*", "Brand Name": "tags*"},
        ),
        (
            "商品ID,商品名,価格\n1,抹茶,800円\n2,番茶,500円\n",
            {"商品ID": "id", "商品名": "title*", "価格": "number*"},
        ),
        (
            "id,name,tempo,votes\n1,A,90,5\n2,B,120,7\n",
            {"id": "id", "name": "title*", "tempo": "number*", "votes": "number"},
        ),
    ],
)
def test_small_catalogs(load, catalog, expected):
    assert roles(load(catalog)) == expected


def test_only_what_says_what_an_item_is_gets_encoded(load):
    columns = {
        "id": ("id", lambda n: n),
        "original_title": ("text", lambda n: f"Lamp no. {n}"),
        "title": ("title*", lambda n: f"Lamp no. {n}"),
        "f1": (
            "text*",
            lambda n: f"A warm light for a desk, a shelf or a bedside, in style number {n}.",
        ),
        "f2": ("tags*", lambda n: ["oak|brass", "steel", "oak|glass"][n % 3]),
        "f3": ("code", lambda n: 4006381333900 + n),
        "f4": ("link", lambda n: f"https://shop.test/lamp/{n}"),
        "f5": ("image", lambda n: f"img/{n}.jpg"),
        "f6": ("code", lambda n: f"warm-desk-lamp-{n}"),
        "f7": ("tags", lambda n: "shop"),
        "supplier_id": ("code", lambda n: n % 3),
        "image_width": ("number", lambda n: 200 + n),
        "stock": ("number", lambda n: n % 2),
        "vote_count": ("number", lambda n: n * 7),
        "updated_at": ("date", lambda n: 1700000000 + n),
        "release_date": ("date*", lambda n: f"{1990 + n}-05-01"),
        "delivery": ("tags", lambda n: f"{n % 4} days"),
        "sale_price": ("number", lambda n: n if n < 3 else None),
        "price": ("number*", lambda n: n + 0.5),
    }
    frame = pd.DataFrame(
        {name: [cell(n) for n in range(30)] for name, (_, cell) in columns.items()}
    )
    assert roles(load(frame)) == {name: role for name, (role, _) in columns.items()}


def test_placeholders_and_boilerplate(load):
    plots = (
        ["Ask our staff about this film."] * 40
        + ["No overview found."]
        + [f"Plot {n // 2} unfolds." for n in range(59)]
    )
    frame = pd.DataFrame(
        {"id": range(100), "director": ["Unknown", "Ann Lee", "N/A", "Bo Kim"] * 25, "plot": plots}
    )
    assert column(load(frame), "director").placeholders == ("n/a", "unknown")
    assert column(load(frame), "plot").placeholders == (
        "ask our staff about this film.",
        "no overview found.",
    )
    assert column(load(frame, encoder="onehot"), "director").placeholders == ()


def test_texts_that_all_recur_are_not_boilerplate(load):
    frame = pd.DataFrame(
        {"id": range(100), "plot": ["Robots go to war.", "Cooks bake bread."] * 50}
    )
    assert column(load(frame), "plot").placeholders == ()


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("author", ["Austen, Jane", "Eliot, George"], ["Austen, Jane", "Eliot, George"]),
        ("authors", ["Ann Lee/Bo Kim", "N/A"], [["Ann Lee", "Bo Kim"], ["N/A"]]),
        ("cast", ["Lee, Ann; Kim, Bo", "Lee, Ann"], [["Lee, Ann", "Kim, Bo"], ["Lee, Ann"]]),
        ("publisher", ["Marsh, Lowe and Company", "Kite"], ["Marsh, Lowe and Company", "Kite"]),
        ("publisher", ["Heron, Kite", "Kite"], [["Heron", "Kite"], ["Kite"]]),
        ("artist", ["Salt, Smoke & Rain", "Ann Lee"], ["Salt, Smoke & Rain", "Ann Lee"]),
        ("brand", ["Acme, Inc.", "Bolt"], ["Acme, Inc.", "Bolt"]),
        ("director", ["Ann Lee, Bo Kim", "Cy Roe"], [["Ann Lee", "Bo Kim"], ["Cy Roe"]]),
        ("city", ["San Jose, Costa Rica", "Salem, OR"], ["San Jose, Costa Rica", "Salem, OR"]),
        ("category", ["Home, Garden & Tools", "Toys"], ["Home, Garden & Tools", "Toys"]),
        ("colour", ["Red, Blue", "Green"], [["Red", "Blue"], ["Green"]]),
        ("google_product_category", [209, 212], ["209", "212"]),
        ("category", ["Home > Cups", "Home"], [["Home", "Cups"], ["Home"]]),
        ("colour", ["dark  RED", "Dark Red."], ["dark RED", "dark RED"]),
        ("image", ["http://x.test/1.jpg, http://x.test/2.jpg", ""], ["http://x.test/1.jpg", None]),
        ("language", ["ja", "no"], ["ja", "no"]),
        ("released", [70243200000, 1099353600000], ["1972-03-24", "2004-11-02"]),
        ("zip", ["01234", "98765"], ["01234", "98765"]),
    ],
)
def test_cells_are_read_in_the_light_of_their_column(load, name, cells, values):
    assert load(pd.DataFrame({"id": [1, 2], name: cells})).catalog.values[name] == values


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("Download limit", ["1", ""], "number"),
        ("max_guests", ["1", "0"], "number"),
        ("bedrooms", ["1", "1"], "number"),
        ("vegan", ["1", ""], "flag"),
        ("kids", ["1", "0"], "flag"),
        ("Allow customer reviews?", ["1", "1"], "flag"),
        ("Published", ["1", "1"], "flag"),
    ],
)
def test_a_count_of_one_is_not_true(load, name, cells, role):
    assert column(load(pd.DataFrame({"id": [1, 2], name: cells})), name).role == role


@pytest.mark.parametrize(
    ("name", "real", "placeholders"),
    [
        ("year", [1999], [0, -1, 9999]),
        ("built", [1931, 1975, 2004], [0]),
        ("budget", [5_000_000, 200], [0]),
        ("rating", [3.5, 4.25], [0, -1]),
        ("rank", [1, 7, 250], [99999]),
        ("price", [0, 5, 12, 30, 999], [-1, 99999.99]),
        ("price", [400, 800, 950, 9999], []),
        ("stock", [0, -1, 4, 7, 9, 9999], []),
        ("revenue", [0, 250, 900], []),
        ("temperature", [-1, 0, 1, 5, 20], []),
        ("temperature", [-1, -1, -1, -4, *range(2, 20)], []),
        ("level", list(range(1, 20)), [-1, -1, -1]),
    ],
)
def test_placeholder_numbers_are_left_empty(load, name, real, placeholders):
    cells = real + placeholders
    dataset = load(pd.DataFrame({"id": range(len(cells)), name: cells}))
    assert dataset.catalog.values[name] == real + [None] * len(placeholders)
    assert any("stands for unknown" in note for note in dataset.notes) == bool(placeholders)


def test_a_sale_price_of_zero_is_no_sale_unless_the_item_is_free(load):
    assert load("id,price,sale_price\n1,9,0\n2,8,6\n").catalog.values["sale_price"] == [None, 6]
    assert load("id,price,sale_price\n1,0,0\n2,8,6\n").catalog.values["sale_price"] == [0, 6]


def test_how_a_thing_is_sold_is_not_encoded(load):
    catalog = "id,title,Type,Cross-sells,custom_label_0\n1,Mug,simple,cup,winter\n2,Cup,variable,mug,summer\n"
    assert [name for name, role in roles(load(catalog)).items() if "*" in role] == ["title"]


def test_a_column_for_each_genre_becomes_tags(load):
    dataset = load(FLAGS)
    assert roles(dataset) == {"id": "id", "title": "title*", "in_stock": "flag", "genres": "tags*"}
    assert dataset.catalog.values["genres"] == [["Action"], ["Action", "Comedy"], None]
    assert load(FLAGS, use=["Comedy", "Sci-Fi"]).catalog.values["genres"] == [
        None,
        ["Comedy"],
        None,
    ]
    assert load("id,color_red,color_blue\n1,True,False\n2,False,True\n").catalog.values[
        "color"
    ] == [["red"], ["blue"]]


def test_flags_of_no_evident_family_stay_filterable(load):
    values = load(FEATURES).catalog.values
    assert (values["vegan"], values["tags"]) == (
        [True, False],
        [["vegan", "local"], ["spicy", "raw"]],
    )


def test_settings_override_roles(load):
    assert roles(load(SMALL, use=["TAGS"])) == {
        "id": "id",
        "category": "tags",
        "price": "number",
        "tags": "tags*",
    }
    assert roles(load(SMALL, use=["price"], encoder="onehot"))["price"] == "tags*"
    assert roles(load(SMALL, title="tags", code=["price"], drop=["category"])) == {
        "id": "id",
        "price": "code",
        "tags": "title*",
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"use": ["tgs"]}, "--use.*Did you mean 'tags'"),
        ({"drop": ["prize"]}, "--drop.*Did you mean 'price'"),
        ({"number": ["category"]}, "cannot read 4 values of 'category', at lines 2, 3, 4, 5"),
        ({"text": ["tags"], "code": ["tags"]}, "both --text and --code"),
        ({"encoding": "klingon"}, "'klingon' is not known"),
        ({"separator": '"'}, "cannot separate"),
    ],
)
def test_wrong_settings(load, settings, message):
    with pytest.raises(InvalidInput, match=message):
        load(SMALL, **settings)


def test_ambiguous_dates(load):
    catalog = "id,released\n1,01/02/2024\n2,03/04/2024\n"
    with pytest.raises(InvalidInput, match="line 2.*01/02/2024.*--day-first"):
        load(catalog)
    with pytest.raises(InvalidInput, match="mixes.*line 4.*line 5"):
        load(catalog + "3,25/04/2024\n4,04/25/2024\n")
    assert load(catalog, day_first=True).catalog.values["released"] == ["2024-02-01", "2024-04-03"]
    assert load("id,released,added\n1,01/02/2024,04/25/2024\n").catalog.values["released"] == [
        "2024-01-02"
    ]


def test_ambiguous_numbers(load):
    catalog = "id;price\n1;1.234\n2;7\n"
    assert "line 2" in load(catalog).notes[0] and "--decimal" in load(catalog).notes[0]
    assert load(catalog, decimal=",").catalog.values["price"] == [1234, 7]
    assert load("id;price;weight\n1;1.234;0,5\n").catalog.values["price"] == [1234]
    assert load('[{"id": 1, "price": 1.234, "weight": "0,5"}]').catalog.values["price"] == [1.234]


def test_a_value_that_cannot_be_read_is_named(load):
    dataset = load("id,price\n1,5\n2,ask\n3,7\n")
    assert dataset.catalog.values["price"] == [5, None, 7] and "line 3. 'ask'" in dataset.notes[0]


@pytest.mark.parametrize(
    "catalog", [SMALL, FLAGS, FEATURES, 'name,"a ""b"""\nMug,x\nCup,y\n', "1,Heat\n2,Orbit\n"]
)
def test_the_toml_reads_the_file_the_same_way(load, catalog):
    first = load(catalog, weights={"title": 2.0})
    again = load(catalog, **tomllib.loads(describe(first).to_toml()))
    assert (again.catalog.columns, again.catalog.values) == (
        first.catalog.columns,
        first.catalog.values,
    )


def test_describe(load):
    inspection = describe(load(SMALL, "user,item,event\nu,A,View\nv,ghost,view\n"))
    report = msgspec.to_builtins(inspection)
    assert (report["rows"], report["items"], report["columns"][3]["filled"]) == (4, 4, 3)
    assert report["log"] | {"columns": None} == {
        "events": 2,
        "users": 2,
        "matched": 1,
        "columns": None,
        "types": {"view": 2},
    }
    assert (
        "tags      tags    yes         75%  [space, robot] | [space, war]" in inspection.to_text()
    )


def test_inspect_command(save, tmp_path, capsys):
    arguments = [
        "inspect",
        str(save(SMALL)),
        "--json",
        "--use",
        "tags",
        "--toml",
        str(tmp_path / "roles.toml"),
    ]
    assert not main(arguments)
    assert json.loads(capsys.readouterr().out)["items"] == 4
    assert tomllib.loads((tmp_path / "roles.toml").read_text())["use"] == ["tags"]
    assert main(arguments) == 2 and "a new file" in capsys.readouterr().err
