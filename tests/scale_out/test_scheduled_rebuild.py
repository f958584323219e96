"""Replicas that share a bucket and a database make one scheduled rebuild between them."""

from datetime import UTC, datetime

import suchlike
from suchlike import scheduled_rebuild
from suchlike_engine.storage.generations.bucket import Bucket
from suchlike_engine.storage.generations.bucket_lock import BucketLock
from suchlike_service import rebuilds
from suchlike_service.messages import Rebuilds


def test_only_one_replica_rebuilds(place, database, machine, tmp_path):
    def check(replica):
        machine(replica)
        rebuilds.write_state(tmp_path, Rebuilds(1e-3, datetime.now(UTC)))
        scheduled_rebuild.check(place, database, tmp_path)
        return rebuilds.read_state(tmp_path).detail

    catalog = tmp_path / "items.csv"
    catalog.write_text("id,title,tags\nA,Alpha,space|robot\nB,Bravo,space|war\n")
    with suchlike.build(
        catalog, out=place, store=database, encoder="onehot", tags=["tags"]
    ) as index:
        assert check("one") == "Nothing has changed."
        index.add_events([{"user_id": "u", "item_id": "A"}])
    with BucketLock(Bucket(place), "scheduled rebuild"):
        assert check("one") == "Another build was running."
    assert check("two").startswith("Published generation 0002")
    assert check("one") == "Nothing has changed."
