"""What a report holds. All of it is about items, or is a mean over users."""

from pathlib import PurePath
from typing import get_args

import numpy as np
from msgspec import Struct

from suchlike_engine.index import Engine
from suchlike_schemas.evaluation import Evaluation
from suchlike_schemas.maps import Map, MapMethod
from suchlike_schemas.queries import Similar
from suchlike_schemas.results import FieldSummary, Results, Status
from suchlike_service.maps import cached_map

_SAMPLES = 8
_SAMPLE_NEIGHBOURS = 5
_MARKABLE = 2_000
_MARKED = 8
_SHOWN_ROLES = ("title", "tags", "number", "date")


class Sample(Struct):
    id: str
    title: str
    ways: dict[str, Results]


class Report(Struct):
    name: str
    status: Status
    fields: list[FieldSummary]
    evaluation: Evaluation | str  # or why there is none
    maps: dict[str, Map]
    neighbours: dict[str, list[str]]  # of the most popular items, to mark on the maps
    samples: list[Sample]


def gather(index: Engine, evaluation: Evaluation | str) -> Report:
    snapshot = index.snapshot()
    allowed = snapshot.catalog.allowed().rows
    rows = allowed[np.argsort(-snapshot.popularity[allowed], kind="stable")]
    fields = [field for field in index.fields() if field.role in _SHOWN_ROLES]
    # From the most popular down to the long tail, where recommenders differ most.
    sampled = (
        rows[np.unique(np.geomspace(1, len(rows), _SAMPLES).astype(int) - 1)] if len(rows) else rows
    )
    return Report(
        name=PurePath(index.folder.location).name,
        status=index.status(),
        fields=fields,
        evaluation=evaluation,
        maps={method: cached_map(index, method) for method in get_args(MapMethod)},
        neighbours={
            item: _neighbour_ids(index, item)
            for item in map(snapshot.catalog.id, rows[:_MARKABLE].tolist())
        },
        samples=[_sample(index, row, [field.name for field in fields]) for row in sampled.tolist()],
    )


def _neighbour_ids(index: Engine, item: str) -> list[str]:
    return [hit.id for hit in index.ask(Similar(item=item, k=_MARKED, fields=[])).results]


def _sample(index: Engine, row: int, fields: list[str]) -> Sample:
    snapshot = index.snapshot()
    item = snapshot.catalog.id(row)
    alphas = {"content": 0.0, "blend": None} | ({"behaviour": 1.0} if snapshot.behaviour else {})
    asked = {
        way: Similar(item=item, k=_SAMPLE_NEIGHBOURS, alpha=alpha, fields=fields)
        for way, alpha in alphas.items()
    }
    return Sample(
        item, snapshot.catalog.name(row), {way: index.ask(query) for way, query in asked.items()}
    )
