"""An index of format 1 whose live store is in PostgreSQL, or whose folder is in a bucket."""

import shutil

import suchlike
from released import FILES, assert_whole, unpack
from suchlike_engine.storage.generations.bucket import Bucket


def test_it_opens_whole_from_a_bucket_and_postgresql(postgres, database, place, machine, tmp_path):
    postgres.execute((FILES / "shop.sql").read_text(), database.rpartition("/")[2])
    shop = unpack("shop", tmp_path)
    for file in shop.glob("live.*"):
        file.unlink()
    shutil.rmtree(min(shop.glob("generations/*")))
    for file in filter(lambda file: file.is_file(), shop.rglob("*")):
        Bucket(place).upload(file, file.relative_to(shop).as_posix())
    with suchlike.open(place, store=database) as index:
        assert_whole(index, "shop")
        assert (
            index.add_events({"user_id": "cat", "item_id": "cap", "event_id": "e2"}).accepted == 0
        )
        generation = index.status().generation
    machine("second")
    with suchlike.open(place, store=database) as index:
        assert_whole(index, "shop")
        assert index.status().generation == generation
    with suchlike.open(shop, store=database) as index:
        assert_whole(index, "shop")
    shutil.rmtree(tmp_path)
