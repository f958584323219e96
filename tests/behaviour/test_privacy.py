"""Visitors that anyone can mint are no cover for a known person's history."""

import numpy as np
import pandas as pd
import pytest

from behaviour.planted import build, log_of
from suchlike_engine.behaviour.channels import GRAPH_COLUMN, PEOPLE
from suchlike_engine.behaviour.item_graph import channel_values
from suchlike_indexer.behaviour.crowds import may_be_public
from suchlike_schemas.visitor_ids import new_visitor_id


@pytest.mark.parametrize(
    ("known", "minted", "expected"),
    [
        (5, 0, {False}),
        (4, 0, set()),
        (0, 5, {True}),
        (0, 4, set()),
        (1, 9, {True}),
        (5, 1, {False, True}),
    ],
)
def test_whose_events_on_an_item_are_public(known, minted, expected):
    is_minted = np.array([False] * known + [True] * minted)
    users = np.tile(np.arange(len(is_minted)), 3)  # to have it again makes no one two people
    is_public = may_be_public(users, np.full(len(users), 2), 3, is_minted)
    assert set(is_minted[users[is_public]].tolist()) == expected


def test_minted_visitors_do_not_open_a_customers_history():
    rare = "9-9"
    known = log_of([["0-0", "1-1"]] * 6 + [["0-0", rare]])
    minted = log_of([[rare, "2-2"]] * 6)
    visitor_ids = {user: new_visitor_id() for user in minted.user_id}
    index = build(pd.concat([known, minted.assign(user_id=minted.user_id.map(visitor_ids))]))
    snapshot = index._engine.snapshot()

    def had_with_it(is_public):
        graph = snapshot.behaviour_space(is_public).model.graph
        row = snapshot.catalog.find(rare)
        links = slice(graph.starts[row], graph.starts[row + 1])
        is_counted = channel_values(graph, GRAPH_COLUMN[PEOPLE], row, row + 1) > 0
        return {snapshot.catalog.id(row) for row in graph.targets[links][is_counted].tolist()}

    assert had_with_it(is_public=False) == {"0-0", "2-2"}
    assert had_with_it(is_public=True) == {"2-2"}
