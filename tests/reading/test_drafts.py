"""What an export marks as not published."""

import pandas as pd
import pytest

import suchlike
from suchlike_engine.values.cells import parse_cell
from suchlike_indexer.reading.inference.drafts import find_draft_markers
from suchlike_schemas.errors import InvalidInput


def catalog_with(name, cells):
    rows = range(len(cells))
    return pd.DataFrame(
        {
            "id": [f"p{row}" for row in rows],
            "title": [f"Mug {row}" for row in rows],
            "price": 5,
            name: cells,
        }
    )


def hidden_rows(catalog):
    marks = find_draft_markers(catalog.columns, catalog.values)
    return [
        row
        for row in range(len(catalog.ids))
        if any(mark.hides(catalog.values[mark.column][row]) for mark in marks)
    ]


@pytest.mark.parametrize(
    ("name", "served", "hidden"),
    [
        ("Published", ["TRUE", ""], ["FALSE"]),
        ("Published", ["1"], ["0", "-1"]),
        ("Status", ["active"], ["Draft", "archived", "unlisted"]),
        ("Status", ["Active", "Pending", "Sold"], ["Deleted"]),
        ("Visibility in catalog", ["visible", "search", "catalog"], ["hidden"]),
        ("wp:status", ["publish"], ["private", "trash", "future", "pending", "auto-draft"]),
        ("post_password", [""], ["sesame"]),
        ("draft", ["", "false"], ["true"]),
        ("product_online", ["1"], ["2"]),
        ("visibility", ["Catalog, Search"], ["Not Visible Individually"]),
        ("visibility", ["4", "2"], ["1"]),
        ("status", ["Enabled"], ["Disabled"]),
        ("isActive", ["1"], ["0"]),
        ("Product Visible?", ["Y"], ["N"]),
        ("deleted_at", [""], ["2024-03-01"]),
    ],
)
def test_marks(load, name, served, hidden):
    dataset = load(catalog_with(name, served + hidden))
    assert hidden_rows(dataset.catalog) == list(range(len(served), len(served + hidden)))
    assert f"({len(hidden)} by '{name}'). --drafts serves them." in dataset.notes[-1]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("status", ["Released", "Rumored", "Post Production"]),
        ("status", ["Ended", "Running"]),
        ("status", ["Public", "Private"]),
        ("published", ["1999", "0"]),
        ("published", ["2024-01-05", ""]),
        ("in_stock", ["true", "false"]),
        ("available", ["true", "false"]),
        ("stock_status", ["active", "disabled"]),
        ("Attribute 1 visible", ["1", "0"]),
        ("Private", ["Yes", "No"]),
    ],
)
def test_lookalikes_hide_nothing(load, name, cells):
    assert load(catalog_with(name, cells)).catalog.published is None


@pytest.mark.parametrize(
    ("name", "now", "later"),
    [("Published", "1", 0), ("Status", "active", "draft"), ("draft", "0", True)],
)
def test_the_rule_stands_where_everything_is_published(load, name, now, later):
    dataset = load(catalog_with(name, [now, now]))
    (mark,) = find_draft_markers(dataset.catalog.columns, dataset.catalog.values)
    assert dataset.catalog.published and not dataset.notes
    assert mark.hides(parse_cell(dataset.catalog.columns[-1], later))


def test_a_catalog_that_would_serve_nothing_is_refused(load):
    with pytest.raises(InvalidInput, match="every item.*2 by 'Status'.*--drafts"):
        load(catalog_with("Status", ["draft", "draft"]))
    assert load(catalog_with("Status", ["draft", "draft"]), drafts=True).catalog.published is None


def test_the_rule_is_a_filter_that_follows_upserts(load, tmp_path):
    frame = catalog_with("Status", ["active", "Draft", "active", "active", "active", ""])
    frame["Visible"] = ["yes", "yes", "no", "yes", "yes", ""]
    frame["Published"] = ["1", "1", "1", "-1", "1", ""]
    frame["deleted_at"] = ["", "", "", "", "2024-03-01", ""]
    rule = load(frame).catalog.published
    index = suchlike.build(frame, out=tmp_path / "index", encoder="tfidf", drafts=True)
    assert sorted(hit.id for hit in index.recommend(filter=rule)) == ["p0", "p5"]
    index.upsert(
        [
            {"id": "p1", "Status": "active"},
            {"id": "p3", "Published": 1},
            {"id": "p0", "Visible": False},
        ]
    )
    assert sorted(hit.id for hit in index.recommend(filter=rule)) == ["p1", "p3", "p5"]
