"""GA4's and Segment's events, which hold lists of items."""

import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike_indexer.reading import read
from suchlike_schemas.errors import InvalidInput
from suchlike_schemas.settings import Settings

CATALOG = "id,title\nA,Mug\nB,Cup\nC,Jug\n"
FIELDS = ["user", "item", "type", "order", "quantity", "value"]


def ga4(name, items, order="(not set)"):
    return {
        "event_date": "20240101",
        "event_timestamp": 1704100000000000,
        "event_name": name,
        "event_params": [
            {"key": "page_title", "value": {"string_value": "Shop", "int_value": None}},
            {"key": "ga_session_id", "value": {"string_value": None, "int_value": 1704099999}},
        ],
        "user_pseudo_id": "1.2",
        "user_ltv": {"revenue": 500.0},
        "session_traffic_source_last_click": {"google_ads_campaign": {"customer_id": "77"}},
        "ecommerce": {"total_item_quantity": 9, "transaction_id": order},
        "items": [
            {"item_id": id, "item_name": title, "price": 2.5, "quantity": units}
            for id, title, units in items
        ],
    }


GA4 = [
    ga4("page_view", []),
    ga4("view_item", [("(not set)", "Jug", 1)]),
    ga4("purchase", [("A", "Mug", 2), ("B", "Cup", 1)], "T1"),
    ga4("refund", [], "T1"),
]
FLAT = pd.json_normalize(GA4)
SAVED = {
    "events.json": json.dumps(GA4),
    "events.jsonl": "\n".join(map(json.dumps, GA4)),
    "events.parquet": pd.DataFrame(GA4).to_parquet(),
    "python.csv": FLAT.to_csv(index=False),
    "json.csv": pd.DataFrame(GA4)
    .map(lambda cell: json.dumps(cell) if isinstance(cell, list | dict) else cell)
    .to_csv(index=False),
    "frame": pd.DataFrame(GA4),
}


def rows(dataset):
    return dataset.log[FIELDS].astype(object).fillna("").values.tolist()


@pytest.mark.parametrize("name", SAVED)
def test_ga4_gives_an_event_for_each_item(load, name):
    dataset = load(CATALOG, SAVED[name], log_name=name)
    assert rows(dataset) == [
        ["1.2", "C", "view_item", "", 1, 2.5],
        ["1.2", "A", "purchase", "T1", 2, 5],
        ["1.2", "B", "purchase", "T1", 1, 2.5],
        ["1.2", "A", "refund", "T1", 2, 5],
        ["1.2", "B", "refund", "T1", 1, 2.5],
    ]
    assert dataset.log[["session", "time"]].drop_duplicates().values.tolist() == [
        ["1704099999", 1704100000]
    ]
    assert any(
        "left out 1 row with no item" in note and "'page_view' 1" in note for note in dataset.notes
    )


def test_segment_has_single_items_and_lists(load):
    products = [{"product_id": item, "price": 3, "quantity": 2} for item in "ABC"]
    events = [
        {"type": "track", "event": "Product Viewed", "properties": {"product_id": "C", "price": 4}},
        {"type": "identify", "userId": "u"},
        {
            "type": "track",
            "event": "Order Completed",
            "properties": {"order_id": 5, "total": 18, "products": products},
        },
    ]
    lines = [
        json.dumps(event | {"anonymousId": "v", "messageId": f"m{n}"})
        for n, event in enumerate(events)
    ]
    dataset = load(CATALOG, "\n".join(lines), log_name="events.jsonl")
    assert rows(dataset) == [
        ["u", "C", "product viewed", "", "", 4],
        *(["u", item, "order completed", "5", 2, 6] for item in "ABC"),
    ]
    assert dataset.log["event_id"].tolist() == ["m0", "m2", "m2", "m2"]


def test_an_events_total_is_not_each_items(load):
    event = {"user_id": "u", "event": "purchase", "value": 30, "items": ["A", "B"]}
    assert rows(load(CATALOG, json.dumps([event]), log_name="log.json")) == [
        ["u", item, "purchase", "", "", ""] for item in "AB"
    ]


def test_a_broken_list_is_reported(load):
    dataset = load(CATALOG, 'user,items\nu,"[""A""]"\nv,"[""B""]"\nw,"[{""item_id"\n')
    assert "log.csv: could not read 1 list of items, at line 4." in dataset.notes


def test_orders_in_json_are_both_catalog_and_log(load):
    lines = [
        {"id": 9, "sku": "A", "name": "Mug", "quantity": 1},
        {"id": 8, "sku": "B", "name": "Cup", "quantity": 1},
    ]
    orders = [
        {"id": n, "name": f"#{n}", "email": f"{n}@example.com", "line_items": lines} for n in (1, 2)
    ]
    dataset = load(json.dumps({"orders": orders}), name="orders.json")
    assert dataset.catalog.values == {
        "line_items.sku": ["A", "B"],
        "line_items.name": ["Mug", "Cup"],
    }
    assert dataset.log["order"].tolist() == ["#1", "#1", "#2", "#2"]


KEYS = st.sampled_from(["item_id", "key", "value", "quantity", "price"])
JSON = st.recursive(
    st.sampled_from([None, True, 2, -1.5, "", "A", "ga_session_id"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(JSON, JSON)
def test_any_json_is_read_or_refused(items, parameters):
    cells = {
        "items": [json.dumps([{"item_id": "A"}])] * 2 + [json.dumps(items)],
        "event_params": json.dumps(parameters),
    }
    try:
        log = read(
            pd.DataFrame({"id": ["A"], "title": ["Mug"]}),
            pd.DataFrame(cells).assign(user="u"),
            Settings(),
        ).log
    except InvalidInput:
        return
    assert log["item"].tolist()[:2] == ["A", "A"]


SHEET = """\
event_timestamp,event_name,event_params.key,user_pseudo_id,ecommerce.transaction_id,items.item_id,items.price,items.quantity
1704100000000000,purchase,page_title,1.2,T1,A,2.5,2
,,currency,,,B,2.5,1
,,,,,C,4,1
1704200000000000,view_item_list,page_title,3.4,(not set),B,2.5,1
,,,,,A,2.5,1
1704300000000000,refund,page_title,1.2,T1,B,2.5,1
,,currency,,,,,
"""


@pytest.mark.parametrize("prefix", ["items.", ""])
def test_later_items_on_rows_of_their_own_belong_to_the_event_above(load, prefix):
    dataset = load(CATALOG, SHEET.replace("items.", prefix))
    assert rows(dataset) == [
        ["1.2", "A", "purchase", "T1", 2, 5],
        ["1.2", "B", "purchase", "T1", 1, 2.5],
        ["1.2", "C", "purchase", "T1", 1, 4],
        ["3.4", "B", "view_item_list", "", 1, 2.5],
        ["3.4", "A", "view_item_list", "", 1, 2.5],
        ["1.2", "B", "refund", "T1", 1, 2.5],
    ]
    assert dataset.log["time"].tolist() == [1704100000] * 3 + [1704200000] * 2 + [1704300000]


@pytest.mark.parametrize(
    "log",
    [
        "user_id,item_id,event,timestamp\nann,A,view,1704100000\n,B,,1704100001\n",
        "user_id,item_id,event\nann,A,view\n,B,\n",
    ],
)
def test_a_strangers_event_does_not_continue_the_one_above(load, log):
    assert load(CATALOG, log).log["user"].tolist() == ["ann", "anonymous:3"]
