"""Scenarios, merges and results in PostgreSQL."""

import pytest

import suchlike
from experiments.shop import VARIANTS, build_shop, buy, click, shown, totals
from experiments.test_surviving import TestSurviving  # noqa: F401
from serving import eventually
from storage.samples import on_disk


@pytest.fixture
def store(database, machine):
    return database


def test_replicas_share_them(store, machine, tmp_path):
    with build_shop(tmp_path, store) as here:
        machine("there")
        with suchlike.open(here.path, store=store) as there:
            assert here._engine.token_secret() == there._engine.token_secret()
            here.set_scenario("page", variants=VARIANTS)
            here.set_synonyms([["sofa", "couch"]])
            eventually(there.synonyms)
            hits = shown(here, "a-visitor")
            assert shown(there, "a-visitor").variant == hits.variant
            there.add_events([click("a-visitor", "i7", hits)])
            assert here.merge_users("a-visitor", "ada").merged
            assert not there.merge_users("a-visitor", "bob").merged
            there.add_events([buy("ada", "i7", "o1", 5)])
            eventually(lambda: totals(here) == totals(there) == (1, 2, 1, 1, 5))

            here.forget("ada")
            eventually(lambda: totals(here) == totals(there) == (0, 0, 0, 0, 0))
            eventually(lambda: b"a-visitor" not in on_disk(there._engine.store))
