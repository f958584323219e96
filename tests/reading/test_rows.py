"""Ids, repeated rows and broken rows."""

import pytest

from suchlike_schemas.errors import InvalidInput

SHOPIFY = """\
Handle,Title,Body (HTML),Vendor,Tags,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,Image Src
bell,Brass Bell,"<p>A loud bell.</p>
<p>Fits any bar.</p>",Ding,"Bells, Sale",Gold,B-1,0,12.00,https://x.test/1.jpg
bell,,,,,Black,B-2,4,9.50,
bell,,,,,,,,,https://x.test/2.jpg
pump,Floor Pump,<p>Fills tyres fast.</p>,Puff,Tools,Default Title,P-1,2,30.00,https://x.test/3.jpg
"""


def ids_by_plot(dataset):
    return dict(zip(dataset.catalog.values["plot"], dataset.catalog.ids, strict=True))


def test_derived_ids_survive_reordering_and_growth(load):
    rows = [
        "Koi... Mil Gaya,2003,a\n",
        "Heat,1995,b\n",
        "Heat,1995,c\n",
        "猫の話,2001,d\n",
        ",1990,e\n",
    ]
    before = ids_by_plot(load("title,year,plot\n" + "".join(rows)))
    after = ids_by_plot(
        load("title,year,plot\nKoi... Mil Gaya,2030,f\nHeat,1995,g\n" + "".join(rows[::-1]))
    )
    assert before.items() < after.items() and len(set(after.values())) == 7
    assert (before["a"], before["d"]) == ("koi-mil-gaya-2003", "猫の話-2001")


def test_a_saved_index_is_no_id(load):
    assert load(",title\n0,Heat\n1,Orbit\n2,Fall\n").catalog.ids == ["heat", "orbit", "fall"]


@pytest.mark.parametrize("item", ["2", "K-2", "Orbit"])
def test_the_id_is_the_column_that_the_log_matches(load, item):
    dataset = load(
        "brand_id,product_id,sku,title\n8,1,K-1,Heat\n9,2,K-2,Orbit\n", f"user,item\nu,{item}\n"
    )
    assert dataset.catalog.ids[1] == item
    assert dataset.log["item"].tolist() == [item]
    roles = [column.role for column in dataset.catalog.columns]
    assert roles.count("id") == roles.count("title") == 1


def test_the_logs_column_is_the_id_where_a_value_would_mean_two_items(load):
    dataset = load(
        "id,film_id,title\n1,2,Heat\n2,7,Orbit\n3,8,Fall\n", "user,item\nu,2\nu,7\nu,8\n"
    )
    assert dataset.catalog.ids == ["2", "7", "8"]


def test_row_numbers_do_not_outbid_a_real_id(load):
    dataset = load(",id,title\n0,1,A\n1,2,B\n2,9,C\n", "user,item\nu,1\nu,2\nu,0\n")
    assert dataset.catalog.ids == ["1", "2", "9"]


def test_ids_that_pandas_wrote_as_floats(load):
    dataset = load("id,title\n7.0,Heat\n,Orbit\n8.0,Fall\n", "user,item\n1.0,7\n")
    assert dataset.catalog.ids == ["7", "orbit", "8"] and "line 3" in dataset.notes[0]
    assert dataset.log["user"].tolist() == ["1"]


def test_shopify_variants_fold_into_their_product(load):
    catalog = load(SHOPIFY).catalog
    assert (catalog.ids, catalog.source_rows.tolist(), catalog.rows_read) == (
        ["bell", "pump"],
        [0, 3],
        4,
    )
    assert catalog.values["Body (HTML)"][0] == "A loud bell. Fits any bar."
    assert catalog.values["Option1 Value"] == [["Gold", "Black"], ["Default Title"]]
    assert (catalog.values["Variant Price"], catalog.values["Variant Inventory Qty"]) == (
        [9.5, 30],
        [4, 2],
    )
    encoded = [column.name for column in catalog.columns if column.encoded]
    assert encoded == ["Title", "Body (HTML)", "Vendor", "Tags", "Variant Price"]


def test_a_log_of_variants_counts_for_their_products(load):
    dataset = load(SHOPIFY, "customer_id,sku\nu,B-2\nu,P-1\nv,B-1\n")
    assert dataset.catalog.ids == ["bell", "pump"]
    assert dataset.log["item"].tolist() == ["bell", "pump", "bell"]


def test_different_rows_with_one_id_are_named(load):
    dataset = load('id,title\n1,"Two\nlines"\n2,Orbit\n\n1,Other\n')
    assert dataset.catalog.values["title"] == ["Two lines", "Orbit"]
    assert "'1' is at lines 2, 6" in dataset.notes[-1]
    with pytest.raises(InvalidInput, match="lines 4, 5.*--id"):
        load("id,title\n1,A\n2,B\n1,C\n2,D\n")


def test_a_key_that_json_repeats_is_named(load):
    dataset = load('{"a": {"title": "A"}, "b": {"title": "B"}, "a": {"title": "C"}}')
    assert "'a' is at records 1, 3" in dataset.notes[0]


@pytest.mark.parametrize(
    ("row", "titles", "note"),
    [
        ("2,Too,many,fields", ["A", "C, c", "D"], "1 broken row, at line 3"),
        ("2,Short", ["A", "Short", "C, c", "D"], "line 3: fewer fields"),
        ('2,"Stray,2001', ["A", '"Stray', "C, c", "D"], "line 3: a quote"),
        ('2,"Odd" Al,2001', ["A", '"Odd" Al', "C, c", "D"], "line 3: a quote"),
        ('2,"Say \\"hi\\", Al",2001', ["A", 'Say "hi", Al', "C, c", "D"], "line 3: a quote"),
        (",,2001", ["A", "C, c", "D"], "no id or title, at line 3"),
    ],
)
def test_a_broken_row_is_named_and_harms_no_other(load, row, titles, note):
    dataset = load(f'id,title,year\n1,A,2000\n{row}\n3,"C, c",2002\n4,D,2003\n')
    assert dataset.catalog.values["title"] == titles and note in dataset.notes[0]


def test_two_stray_quotes_that_pair_up_are_named(load):
    assert (
        "line 2: a quoted field runs over"
        in load('id,title,year\n1,"A,2000\n2,Ruler 12",2001\n3,C,2002\n').notes[0]
    )


def test_many_broken_rows_are_refused(load):
    with pytest.raises(InvalidInput, match="2 broken rows, at lines 3, 4"):
        load("id,title\n1,A\n2,B,b\n3,C,c\n4,D\n5,E\n6,F\n")
    with pytest.raises(InvalidInput, match="unbalanced quotes"):
        load("id,title\n" + 'a","b\n' * 5_000, separator=",")


def test_a_broken_json_line_is_named(load):
    dataset = load('{"id": 1}\n\n{"id": \n{"id": 3}\n', name="items.jsonl")
    assert dataset.catalog.ids == ["1", "3"] and "line 3" in dataset.notes[0]
