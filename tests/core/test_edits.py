"""Item changes across rebuilds."""

import shutil
import time
from types import SimpleNamespace

import numpy as np
import pytest

import suchlike
from catalogs import five
from suchlike.cli import main
from suchlike_engine.writes import item_writes
from suchlike_indexer.catalog import standing_edits


@pytest.fixture
def shop(build):
    def shop(price=10, stock=5, header="id,title,price,stock", mug=True, extra="", **settings):
        lines = [f"mug,Red mug,{price},{stock}"] if mug else []
        lines += [f"p{n},Tin number {n},{20 + n},{n + 2}" for n in range(9)]
        return build("".join(f"{line}{extra}\n" for line in [header, *lines]), **settings)

    return shop


@pytest.fixture
def days_later(monkeypatch):
    def set_clock(days):
        monkeypatch.setattr(
            standing_edits, "time", SimpleNamespace(time=lambda: time.time() + days * 86_400)
        )

    return set_clock


def mug(index):
    return list(index.item("mug").values())[2:4]


def test_an_edit_outlives_changes_to_other_fields_and_columns(shop):
    shop().upsert({"id": "mug", "price": 99})
    assert mug(shop(stock=4)) == [99, 4]
    assert mug(shop(extra=",new")) == [99, 5]
    assert mug(shop(header="ID,Title,PRICE,Stock")) == [99, 5]
    assert "price" not in shop(drop="price").item("mug")
    assert mug(shop()) == [99, 5]
    assert shop(tags="price").item("mug")["price"] == "99"


def test_a_new_value_in_the_file_wins_for_its_field_alone(shop):
    shop().upsert({"id": "mug", "price": 99, "stock": 0})
    assert mug(shop(price=12)) == [12, 0]
    assert mug(shop(price=10)) == [10, 0]


def test_an_export_made_between_two_edits_does_not_undo_the_second(shop):
    index = shop()
    index.upsert({"id": "mug", "price": 1})
    shop()
    index.upsert({"id": "mug", "price": 2})
    assert mug(shop(price=1)) == mug(shop(price=1)) == [2, 5]


def test_once_the_file_has_caught_up_it_decides_again(shop):
    shop().upsert([{"id": "mug", "price": 1}, {"id": "mug", "price": 2}])
    shop(price=2)
    assert mug(shop(price=1)) == [1, 5]


def test_the_build_counts_what_it_overrode_and_prefer_file_drops_it(shop, capsys):
    index = shop()
    index.upsert([{"id": "mug", "price": 99, "stock": 0}, {"id": "new", "title": "Jug"}])
    index.delete("p1")
    shop()
    assert "Kept 2 fields of 1 item" in capsys.readouterr().err
    assert main(["rebuild", str(index.path), "--prefer-file"]) == 0
    assert mug(index) == mug(shop()) == [10, 5]
    assert "new" in index and "p1" not in index


def test_a_stock_feed_brings_back_no_deleted_item(shop):
    index = shop()
    index.delete("mug")
    written = index.upsert(
        [{"id": "mug", "stock": 3}, {"id": "tpyo", "price": 3}, {"id": "p1", "stock": 0}]
    )
    assert (written.accepted, written.unknown) == (1, ["mug", "tpyo"])
    assert (len(index), index.item("p1")["stock"], len(shop())) == (9, 0, 9)


def test_nor_does_a_stock_change_that_raced_the_delete(shop):
    index = shop()
    stale = index._engine.snapshot()
    index.delete("mug")
    item_writes.upsert(stale, [{"id": "mug", "stock": 3}])
    assert "mug" not in index and "mug" not in shop()


def test_an_item_made_again_after_a_delete_starts_empty(shop):
    index = shop()
    index.delete("mug")
    shop()
    index.upsert({"id": "mug", "title": "Blue mug"})
    assert mug(index) == mug(shop()) == [None, None]
    assert mug(shop(stock=6)) == [None, 6]


def test_edits_and_deletes_outlive_a_short_export(shop, days_later):
    shop().upsert({"id": "mug", "price": 99})
    assert "mug" not in shop(mug=False)
    index = shop()
    assert mug(index) == [99, 5]
    index.delete("mug")
    shop(mug=False)
    days_later(29)
    shop(mug=False)
    assert "mug" not in shop()


def test_a_delete_ends_once_the_row_has_been_out_for_thirty_days(shop, days_later):
    shop().delete("mug")
    shop(mug=False)
    days_later(31)
    shop(mug=False)
    assert mug(shop()) == [10, 5]


def test_an_item_that_the_api_made_stays_until_a_file_has_had_it_and_dropped_it(shop, days_later):
    shop(mug=False).upsert({"id": "mug", "title": "Red mug", "price": 7})
    shop(mug=False)
    days_later(400)
    assert mug(shop(mug=False)) == [7, None]
    assert mug(shop(price="")) == [7, 5]
    assert "mug" not in shop(mug=False)


def test_writes_outlive_the_loss_of_every_generation(shop, tmp_path):
    index = shop()
    index.upsert([{"id": "mug", "price": 99}, {"id": "new", "title": "Jug"}])
    index.delete("p1")
    shutil.rmtree(tmp_path / "index" / "generations")
    index = shop()
    assert (mug(index), "new" in index, "p1" in index) == ([99, 5], True, False)


def test_a_write_made_after_a_build_outlives_its_rollback_and_the_same_build_again(shop, tmp_path):
    shop(mug=False)
    shop(price=20).upsert({"id": "mug", "price": 15})
    assert main(["rollback", str(tmp_path / "index")]) == 0
    assert mug(shop(price=20)) == [15, 5]
    shop(price=20, stock=6).upsert({"id": "mug", "stock": 0})
    assert main(["rollback", str(tmp_path / "index")]) == 0
    assert mug(shop(price=20, stock=6)) == [15, 0]


def test_creating_an_item_whose_row_is_missing_keeps_its_waiting_edits(shop):
    shop().upsert({"id": "mug", "price": 99})
    shop(mug=False).upsert({"id": "mug", "title": "Blue mug"})
    index = shop()
    assert (index.item("mug")["title"], mug(index)) == ("Blue mug", [99, 5])


def test_a_vector_stands_until_the_files_changes(tmp_path):
    def build(vectors, **changes):
        return suchlike.build(five().replace(changes), vectors=vectors, out=tmp_path / "index")

    build(np.eye(5)).upsert({"id": "B", "vector": [1, 0, 0, 0, 0]})
    assert build(np.eye(5), film="movie").similar("A")[0].score == 1
    assert build(np.eye(5)[[0, 2, 1, 3, 4]]).similar("A")[0].score == 0


def test_writes_follow_items_to_another_column_of_ids(build):
    catalog = "id,sku,title,price\n1,MUG,Red mug,10\n2,TIN,Tin,5\n3,CAP,Cap,7\n"
    index = build(catalog, id="sku")
    index.upsert({"sku": "MUG", "price": 99})
    index.delete("TIN")
    index = build(catalog)
    assert (index.item("1")["price"], sorted(index.ids())) == (99, ["1", "3"])
