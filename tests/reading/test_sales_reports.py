"""The reports of marketplaces, tills and analytics tools, each with the columns that its maker gives it."""

import json
import random
import tomllib

import pytest

from suchlike_engine.values.dates import to_iso, to_seconds
from suchlike_indexer.reading import describe

CATALOG = "id,sku,title\n1,JUG,Jug\n2,TIN,Tin\n3,MUG,Mug\n"
AMAZON = """\
amazon-order-id,purchase-date,order-status,product-name,sku,item-status,quantity,item-price,ship-city
111-1,2024-01-20T09:00:00Z,Shipped,Mug,MUG,Shipped,3,27.00,Lima
111-1,2024-01-20T09:00:00Z,Shipped,Tin,TIN,Cancelled,1,5.00,Lima
111-2,2024-01-21T09:00:00Z,Shipped,Jug,JUG,Shipped,2,8.00,Oslo
"""
WOOCOMMERCE = """\
Order Number,Email (Billing),Item #,SKU,Item Name,Quantity,Quantity (- Refund),Item Cost
70,a@example.com,1,TIN,Tin,1,0,5
70,,2,MUG,Mug,3,2,9
71,b@example.com,1,MUG,Mug,1,1,9
71,,2,JUG,Jug,1,1,4
"""


def test_amazons_item_price_is_the_lines_total(load):
    dataset = load(AMAZON)
    assert dataset.catalog.values == {
        "sku": ["MUG", "TIN", "JUG"],
        "product-name": ["Mug", "Tin", "Jug"],
        "price": [9, 5, 4],
    }
    assert dataset.log["value"].tolist() == [27, 5, 8]
    assert load(AMAZON, **tomllib.loads(describe(dataset).to_toml())).log.equals(dataset.log)


def test_another_shops_item_price_is_for_one_unit(load):
    assert load(CATALOG, "order_id,sku,quantity,item_price\n1,MUG,3,9\n").log["value"].tolist() == [
        27
    ]


def test_one_line_of_a_shipped_order_may_be_cancelled(load):
    assert load(CATALOG, AMAZON).log["type"].tolist() == ["purchase", "cancel", "purchase"]


@pytest.mark.parametrize("catalog", [CATALOG, None])
def test_line_numbers_are_no_items_and_refunded_units_are_not_bought(load, catalog):
    dataset = load(catalog, WOOCOMMERCE) if catalog else load(WOOCOMMERCE)
    assert dataset.log[["user", "item", "quantity", "value"]].values.tolist() == [
        ["a@example.com", "MUG", 2, 18],
        ["b@example.com", "MUG", 1, 9],
        ["b@example.com", "JUG", 1, 4],
    ]
    assert "left out 1 line with a quantity of 0, at line 2" in " ".join(dataset.notes)


def test_an_item_number_that_is_the_products_stays_the_item(load):
    lines = "Order Number,Item Number,Item Title,Quantity,Sold For,Buyer\n7,52,Mug,2,$9.00,u\n8,40,Tin,1,$5.00,v\n"
    assert load(lines).log[["item", "value"]].values.tolist() == [["52", 18], ["40", 5]]


def test_a_tills_payments_and_refunds_name_their_products(load):
    dataset = load(
        "Date,Item,Qty,SKU,Net Sales,Transaction ID,Event Type,Customer ID\n"
        "2024-01-20,Mug,2,MUG,$18.00,T1,Payment,C1\n"
        "2024-01-20,Scone,1,,$3.00,T1,Payment,C1\n"
        "2024-01-21,Custom Amount,1,,$7.00,T2,Payment,\n"
        "2024-01-22,Mug,-1,MUG,-$9.00,T3,Refund,C1\n"
    )
    assert dataset.catalog.values == {
        "SKU": ["MUG", "Scone"],
        "Item": ["Mug", "Scone"],
        "price": [9, 3],
    }


@pytest.mark.parametrize("person", ["visitorid", "user_id", "session_id"])
def test_a_log_of_events_alone_is_not_stored_as_a_catalog(load, person):
    dataset = load(
        f"timestamp,{person},event,itemid\n1705744800,a,view,51\n1705744900,b,addtocart,62\n"
    )
    assert dataset.catalog.values == {"itemid": ["51", "62"]}
    assert dataset.log["type"].tolist() == ["view", "addtocart"]


def test_a_theatres_listings_are_a_catalog(load):
    listings = "show_id,title,event_type,date,user_id\n1,Hamlet,play,2024-01-20,u\n2,Circus,show,2024-01-21,u\n"
    assert load(listings).log is None


def test_a_remark_in_brackets_does_not_hide_a_name(load):
    log = load(CATALOG, "order_id,sku,Qty [units],Price (USD)\n1,MUG,2,9\n").log
    assert log[["quantity", "value"]].values.tolist() == [[2, 18]]
    assert load(CATALOG, "user,sku,hours (played)\nu,MUG,27\n").log["quantity"].tolist() == [27]


@pytest.mark.parametrize(
    ("text", "iso"), [("Jul-13-23", "2023-07-13"), ("Feb-03-04 10:20:30", "2004-02-03T10:20:30Z")]
)
def test_a_month_and_day_before_a_short_year(text, iso):
    assert to_iso(to_seconds(text)) == iso


def test_trailing_commas_in_json_lines_lose_no_row_and_change_no_text(load):
    chance = random.Random(0)
    titles = ["a" + "".join(chance.choices(',}]"\\x', k=8)) + "z" for _ in range(200)]
    lines = [
        f'{{"id": {n}, "title": {json.dumps(title)}, "tags": ["a", ], }},'
        for n, title in enumerate(titles)
    ]
    assert load("\n".join(lines), name="items.jsonl").catalog.values["title"] == titles


def test_ga4_events_alone_give_the_products_of_their_lists(load):
    item = {"item_id": "MUG", "item_name": "Mug", "promotion_name": "Spring"}
    event = {"event_timestamp": 1705744800000000, "user_pseudo_id": "1.2", "items": [item]}
    lines = [json.dumps(event | {"event_name": name}) for name in ("view_item", "purchase")]
    assert load("\n".join(lines), name="events.jsonl").catalog.ids == ["MUG"]


@pytest.mark.parametrize(("second", "quantities"), [(3, [40, 3]), (40, [])])
def test_a_duration_counts_where_it_is_not_the_items_own_length(load, second, quantities):
    log = load(CATALOG, f"user,sku,behavior,duration\nu,MUG,play,40\nv,MUG,play,{second}\n").log
    assert log["quantity"].dropna().tolist() == quantities
