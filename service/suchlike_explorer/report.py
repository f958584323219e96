"""Gather what a report holds. All of it is about items, or is a mean over users."""

from pathlib import PurePath
from typing import get_args

import numpy as np
from msgspec import Struct

from suchlike_engine.arrays import Rows
from suchlike_engine.index import Engine
from suchlike_explorer.maps import cached_map
from suchlike_schemas.evaluation import Evaluation
from suchlike_schemas.maps import Map, MapMethod
from suchlike_schemas.queries import Query, Similar, Together
from suchlike_schemas.results import FieldSummary, Results, Status

# How many items have their neighbours listed, and how many neighbours each list has.
_SAMPLES = 8
_SAMPLE_NEIGHBOURS = 5
# How many of the most popular items can have neighbours marked on the maps, and how many each.
_MARKABLE_ITEMS = 2_000
_MARKED_NEIGHBOURS = 8
# The roles of the fields that a report shows.
_SHOWN_ROLES = ("title", "tags", "number", "date")


class SampleItem(Struct):
    """An item, and its lists: "similar" and, with a log, "together" and "content"."""

    id: str
    title: str
    lists: dict[str, Results]


class Report(Struct):
    """The data that static/js/report.js draws."""

    name: str
    status: Status
    fields: list[FieldSummary]
    evaluation: Evaluation | str  # or why there is none
    maps: dict[str, Map]  # by method
    # Of the most popular items, to mark on the maps: by id, then by the name of the space.
    neighbours: dict[str, dict[str, list[str]]]
    samples: list[SampleItem]


def gather(index: Engine, evaluation: Evaluation | str) -> Report:
    """Return the report on an index, and make its maps if they are not stored yet."""
    snapshot = index.snapshot()
    allowed = snapshot.catalog.allowed().rows
    by_popularity = allowed[np.argsort(-snapshot.popularity[allowed], kind="stable")]
    markable = [snapshot.catalog.id(row) for row in by_popularity[:_MARKABLE_ITEMS].tolist()]
    fields = [field for field in index.fields() if field.role in _SHOWN_ROLES]
    field_names = [field.name for field in fields]
    return Report(
        name=PurePath(index.folder.location).name,
        status=index.status(),
        fields=fields,
        evaluation=evaluation,
        maps={method: cached_map(index, method) for method in get_args(MapMethod)},
        neighbours={item: _neighbour_ids(index, item) for item in markable},
        samples=[_sample_item(index, row, field_names) for row in _sample_rows(by_popularity)],
    )


def _sample_rows(by_popularity: Rows) -> list[int]:
    """Pick rows from the most popular down to the long tail, where recommenders differ most."""
    if len(by_popularity) == 0:
        return []
    ranks = np.unique(np.geomspace(1, len(by_popularity), _SAMPLES).astype(int))
    rows: list[int] = by_popularity[ranks - 1].tolist()
    return rows


def _neighbour_ids(index: Engine, item: str) -> dict[str, list[str]]:
    """Return an item's nearest items in each space that has a map."""
    alphas = {"content": 0.0}
    if index.snapshot().behaviour:
        alphas["behaviour"] = 1.0
    neighbours = {}
    for space, alpha in alphas.items():
        query = Similar(item=item, k=_MARKED_NEIGHBOURS, alpha=alpha, fields=[])
        neighbours[space] = [hit.id for hit in index.ask(query).results]
    return neighbours


def _sample_item(index: Engine, row: int, fields: list[str]) -> SampleItem:
    snapshot = index.snapshot()
    item = snapshot.catalog.id(row)
    queries: dict[str, Query] = {"similar": Similar(item=item, k=_SAMPLE_NEIGHBOURS, fields=fields)}
    if snapshot.behaviour:
        queries["together"] = Together(items=[item], k=_SAMPLE_NEIGHBOURS, fields=fields)
        queries["content"] = Similar(item=item, k=_SAMPLE_NEIGHBOURS, alpha=0.0, fields=fields)
    lists = {name: index.ask(query) for name, query in queries.items()}
    return SampleItem(item, snapshot.catalog.name(row), lists)
