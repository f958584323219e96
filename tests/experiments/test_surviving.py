"""What is saved outlasts kills, builds, backups and expiry. tests/scale_out runs it on PostgreSQL."""

import multiprocessing
import os
import signal
import time
from types import SimpleNamespace

import pytest

import suchlike
from experiments.shop import DAY, VARIANTS, build_shop, buy, click, event, shown, totals
from storage.samples import on_disk
from suchlike_engine.storage.live import list_buffer
from suchlike_engine.storage.live.store import digest
from suchlike_indexer.maintenance import backup, rollback


@pytest.fixture
def store():
    return None


def trade_and_be_killed(path, store):
    index = suchlike.open(path, store=store)
    index.set_scenario("page", k=3, variants=VARIANTS)
    index.set_synonyms([["sofa", "couch"]])
    for number in range(8):
        index.add_events([click(f"v{number}", "i7", shown(index, f"v{number}"))])
    index.merge_users("v0", "ada")
    index.add_events([buy("ada", "i8", "o1", 1), buy("ada", "i7", "o1", 5)])
    index.results("page")  # which writes the counts of lists, as the next second would
    os.kill(os.getpid(), signal.SIGKILL)


def state(index):
    likes = sorted(like.id for like in index.profile("v0").likes)
    secret = index._engine.token_secret()
    return index.scenarios(), index.synonyms(), likes, index.results(), secret


class TestSurviving:
    @pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
    @pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
    def test_a_kill_a_rebuild_a_rollback_and_a_backup(self, store, tmp_path):
        with build_shop(tmp_path, store) as index:
            path = index.path
            # The child then has nothing to import or compile.
            index.set_scenario("page")
            index.similar("i0")
            index.results()
        child = multiprocessing.get_context("fork").Process(
            target=trade_and_be_killed, args=(path, store)
        )
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL

        with suchlike.open(path, store=store) as index:
            expected = state(index)
            saved = ({"page": {"k": 3, "variants": VARIANTS}}, [["sofa", "couch"]], ["i7", "i8"])
            assert expected[:3] == saved and totals(index) == (8, 8, 8, 1, 5)
            suchlike.rebuild(path, store=store).close()
            assert state(index) == expected and index.status().live_events == 0
            backup(path, tmp_path / "copy", store)
            rollback(path)
            assert state(index) == expected and index.status().live_events == 10
            hits = shown(index, "v1")
        with suchlike.open(tmp_path / "copy") as copy:
            assert state(copy) == expected
            copy.add_events([click("v1", "i9", hits)])
            assert totals(copy) == (8, 8, 9, 1, 5) and shown(copy, "v1").variant == hits.variant

    def test_an_expiry_keeps_the_sums_and_drops_the_people(self, store, tmp_path, monkeypatch):
        with build_shop(tmp_path, store, expire_events=30) as index:
            index.set_scenario("page", variants=VARIANTS)
            with monkeypatch.context() as patch:
                patch.setattr(
                    list_buffer, "time", SimpleNamespace(time=lambda: time.time() - 40 * DAY)
                )
                users = ("left", "visitor", "regular", "straddler", "looker")
                lists = {user: shown(index, user) for user in users}
            index.merge_users("visitor", "left")
            recent = shown(index, "regular")
            index.add_events(
                [
                    click("visitor", "i7", lists["visitor"], 40),
                    buy("left", "i7", "expired-order", 1, 39),
                    click("regular", "i7", lists["regular"], 40),
                    buy("regular", "i7", "o2", 20, 39),
                    click("regular", "i8", recent, 2),
                    buy("regular", "i8", "o3", 300, 1),
                    click("straddler", "i7", lists["straddler"], 31),
                    buy("straddler", "i7", "o4", 4_000, 29),
                    click("looker", "i7", lists["looker"], 3),
                ]
            )
            before = index.results("page")
            assert totals(index) == (4, 6, 5, 4, 4_321)
            for _ in range(2):
                suchlike.rebuild(index.path, store=store).close()
                index._engine.store.catch_up()
                assert index.results("page") == before

            live = index._engine.store
            keys = {key for (key,) in live.file.read("SELECT user_key FROM lists")}
            assert [user for user in users if digest(user) in keys] == ["regular", "looker"]
            assert b"expired-order" not in on_disk(live)
            index.add_events([event("regular", "i8", "refund")])
            assert totals(index) == (4, 6, 5, 3, 4_021)
            index.forget("regular")
            assert totals(index) == (3, 4, 3, 2, 4_001)
