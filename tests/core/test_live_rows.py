"""Live changes, whether patched into a row or given a new one, against a few dicts."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import suchlike
from suchlike_engine.compute.growing import Growing, Runs
from suchlike_engine.index import Engine
from suchlike_engine.storage.live import sqlite_store
from suchlike_indexer.content import vector_indexes

WORDS = ["anchor", "bridge", "candle", "dragon", "engine", "forest", "garden", "harbor"]
VALUES = {
    "price": [None, 5, 12, 20, 75, 300],
    "stock": [None, 0, 1, 8],
    "on_sale": [None, True, False],
    "shelf": [None, "left", "middle", "right"],
}
FILTERS = {
    None: lambda item: True,
    "price < 20": lambda item: item["price"] is not None and item["price"] < 20,
    "on_sale = true OR shelf = left": lambda item: item["on_sale"] or item["shelf"] == "left",
    "shelf != left AND tags = dragon": lambda item: (
        item["shelf"] not in (None, "left") and "dragon" in item["tags"]
    ),
    "price NOT EXISTS": lambda item: item["price"] is None,
}


def some_fields(rng, names):
    fields = {name: rng.choice(VALUES[name]) for name in names if name in VALUES}
    if "tags" in names:
        fields["tags"] = sorted(rng.sample(WORDS, rng.randint(1, 3)))
    return fields


def build_shop(rng, out, size=40):
    items = {f"p{number}": some_fields(rng, [*VALUES, "tags"]) for number in range(size)}
    frame = pd.DataFrame([{"id": name, **item} for name, item in items.items()])
    index = suchlike.build(frame, out=out, encoder="onehot", use="tags", filter="NOT stock = 0")
    return index, items


def change_something(rng, index, items):
    name = f"p{rng.randrange(50)}"
    if name in items and rng.random() < 0.1:
        index.delete([name])
        del items[name]
        return
    names = rng.sample([*VALUES, "tags"], rng.randint(1, 2))
    fields = some_fields(rng, names if name in items else [*VALUES, "tags"])
    index.upsert({"id": name, **fields})
    items[name] = items.get(name, {}) | fields


def check_page(index, served, text):
    passing = {name: item for name, item in served.items() if FILTERS[text](item)}
    page = index.search(filter=text, facets=["tags", "shelf", "price"], sort="-price", k=100)
    assert {hit.id: hit.item for hit in page} == {
        name: {"id": name, **item} for name, item in passing.items()
    }
    prices = sorted(item["price"] for item in passing.values() if item["price"] is not None)
    assert [hit.item["price"] for hit in page][: len(prices)] == prices[::-1]
    assert page.facets["price"] == {
        "min": min(prices, default=None),
        "max": max(prices, default=None),
    }
    counted = {
        "tags": Counter(tag for item in passing.values() for tag in item["tags"]),
        "shelf": Counter(item["shelf"] for item in passing.values() if item["shelf"]),
    }
    for name, counts in counted.items():
        assert {each["value"]: each["count"] for each in page.facets[name]} == counts


def check_similar(index, served, seed):
    own = served[seed]
    hits = index.similar(seed, filter="price EXISTS AND shelf = seed(shelf)", k=100)
    expected = {
        name: len({*item["tags"]} & {*own["tags"]}) / (len(item["tags"]) * len(own["tags"])) ** 0.5
        for name, item in served.items()
        if name != seed and item["price"] and own["shelf"] and item["shelf"] == own["shelf"]
    }
    assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_any_changes_give_the_answers_of_a_few_dicts(tmp_path, seed):
    rng = random.Random(seed)
    index, items = build_shop(rng, tmp_path / "index")
    for _ in range(60):
        for _ in range(rng.randint(1, 4)):
            change_something(rng, index, items)
        served = {name: item for name, item in items.items() if item["stock"] != 0}
        check_page(index, served, rng.choice(list(FILTERS)))
        check_similar(index, served, rng.choice(list(served)))
        word = rng.choice(WORDS)
        having = {name for name, item in served.items() if word in item["tags"]}
        assert {hit.id for hit in index.search(word, k=100)} == having
        shelves = [hit.item["shelf"] for hit in index.search(sort="shelf", k=100)]
        assert shelves == sorted(shelves, key=lambda shelf: (shelf is None, shelf))
    # Another process takes all the changes in at once.
    check_page(suchlike.open(index.path), served, None)


def test_a_new_price_touches_only_what_reads_the_price(tmp_path):
    index, items = build_shop(random.Random(0), tmp_path / "index")
    name = next(name for name, item in items.items() if item["stock"])
    engine = Engine(index.path)
    before = engine.snapshot().catalog
    on_sale = before.allowed("on_sale = true")
    kept = before.derived("anything", object)
    assert before.allowed("price = 1").count == 0

    index.upsert({"id": name, "price": 1, "stock": 99})
    after = engine.snapshot().catalog
    assert after.layout is before.layout
    assert after.allowed("on_sale = true") is on_sale
    assert after.derived("anything", object) is kept
    assert after.allowed("price = 1").rows.tolist() == [after.find(name)]
    # A request that is still running sees nothing of it.
    assert before.allowed("price = 1").count == 0
    assert before.item(before.find(name))["price"] == items[name]["price"]

    index.upsert({"id": name, "stock": 0})
    assert engine.snapshot().catalog.derived("anything", object) is not kept


def test_no_reason_says_that_prices_are_close_once_one_has_changed(tmp_path):
    rows = [(word, word, price) for price, word in enumerate(WORDS, 1)]
    frame = pd.DataFrame(rows, columns=["id", "title", "price"])
    vectors = np.eye(len(WORDS), dtype=np.float32)
    index = suchlike.build(frame, out=tmp_path / "index", vectors=vectors, use="title,price")

    def kind():
        return next(hit.why.kind for hit in index.similar("anchor") if hit.id == "bridge")

    assert kind() == "close_in_field"
    index.upsert({"id": "bridge", "price": 900})
    assert kind() != "close_in_field"


def test_where_numbers_are_all_there_is_a_new_one_moves_the_item(tmp_path):
    frame = pd.DataFrame({"id": WORDS, "price": range(10, 90, 10)})
    index = suchlike.build(frame, out=tmp_path / "index", use="price")
    index.upsert({"id": "harbor", "price": 10})
    assert index.similar("anchor")[0].id == "harbor"


def test_many_live_rows_are_found_through_compressed_codes(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_indexes, "EXACT_UP_TO", 100)
    vectors = np.random.default_rng(0).normal(size=(3_200, 32)).astype(np.float32)
    frame = pd.DataFrame({"id": range(2_500)})
    index = suchlike.build(frame, out=tmp_path / "index", vectors=vectors[:2_500])
    index.upsert([{"id": row, "vector": vectors[row].tolist()} for row in range(2_500, 3_200)])
    index.delete(["3000"])
    for row in range(2_400, 3_200, 50):
        (nearest,) = index.search(vector=vectors[row].tolist(), k=1)
        assert (nearest.id == str(row)) == (row != 3_000)


def test_a_quiet_store_is_not_read_and_a_write_is_seen_at_once(tmp_path, monkeypatch):
    index, _ = build_shop(random.Random(0), tmp_path / "index", size=5)
    engine = Engine(index.path)
    monkeypatch.setattr(sqlite_store, "_TRUSTED_SECONDS", 3_600)
    index.upsert({"id": "p0", "price": 1})
    engine.store._heard = engine.store._heard._replace(until=0.0)
    snapshot = engine.snapshot()
    with monkeypatch.context() as patch:
        patch.setattr(engine.store.file, "read", None)
        assert engine.snapshot() is snapshot
    index.upsert({"id": "p0", "price": 2})
    assert engine.item("p0")["price"] == 2


def test_arrays_that_grow_from_the_same_one_do_not_share_their_ends():
    start = Growing(np.arange(4)).appended(np.array([4]))
    left = start.appended(np.array([5]))
    right = start.appended(np.array([6]))
    assert [each.array[4:].tolist() for each in (start, left, right)] == [[4], [4, 5], [4, 6]]


def test_rows_that_come_one_by_one_are_indexed_only_a_few_times_each():
    indexed = []
    runs = Runs()
    for size in range(1, 2_001):
        runs = runs.extended(size, lambda rows: indexed.append(rows.stop - rows.start))
        spans = [rows for rows, _ in runs]
        assert len(spans) <= 5
        assert [0, *(rows.stop for rows in spans)] == [*(rows.start for rows in spans), size]
    assert sum(indexed) < 20 * 2_000
