"""The rankings and reasons of the demo and of planted logs are those that were recorded."""

import json

import pytest

from golden.record import INDEXES, RECORDED

# The text model and the blend's training round differently on another processor, which moves the items that are nearly
# tied. So these must keep this share of each list's items, on average. To compare them exactly on one machine, record
# them before and after a change.
LEAST_OVERLAP = {"demo": 0.8, "planted_log": 0.8, "small_planted_log": 0.9}


@pytest.fixture(scope="module")
def recorded():
    return json.loads(RECORDED.read_text(encoding="utf-8"))


def ids(lines):
    return {line.split(" | ")[0] for line in lines}


def test_rankings_with_no_model_are_as_recorded(recorded):
    assert INDEXES["films_by_tfidf"]() == recorded["films_by_tfidf"]


@pytest.mark.parametrize("name", LEAST_OVERLAP)
def test_learned_rankings_are_as_recorded(recorded, name):
    expected = recorded[name]
    found = INDEXES[name]()
    assert found.keys() == expected.keys()
    kept = sum(len(ids(found[query]) & ids(lines)) for query, lines in expected.items())
    assert kept >= LEAST_OVERLAP[name] * sum(map(len, expected.values()))
