"""Give one item what a build would: links, traits and a behaviour vector, from its content and its live events."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_FLOATS, NO_ROWS, Array, Floats, Rows
from suchlike_engine.behaviour import channels
from suchlike_engine.behaviour.channels import (
    ALIKE,
    ALIKE_COUNT,
    ALIKE_POWER,
    COUNTED,
    NAMES,
    PATH_WIDTH,
    PATHS,
)
from suchlike_engine.behaviour.cooccurrence import Sequences, count_links, damped
from suchlike_engine.behaviour.item_graph import DECODED, ItemGraph, coded
from suchlike_engine.behaviour.model import (
    ARRIVAL,
    COUNTS,
    LIFT,
    LIVE,
    NEIGHBOURS,
    UNSEEN,
    BehaviourModel,
    guessed,
    settled,
)
from suchlike_engine.content.sketch import normalise
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.users.histories import History

if TYPE_CHECKING:
    from suchlike_engine.snapshot import Snapshot

_PEOPLE = 50  # the latest, whose histories are read
_WIDTH = 100  # links of each channel


class Placed(NamedTuple):
    vector: Floats
    traits: Floats
    links: ItemGraph


class _List(NamedTuple):
    rows: Array = NO_ROWS  # built rows
    values: Array = NO_FLOATS

    def strongest(self, width: int) -> "_List":
        places = np.argsort(-self.values, kind="stable")[
            : min(width, np.count_nonzero(self.values))
        ]
        return _List(self.rows[places], self.values[places])


def place(snapshot: "Snapshot", learned: BehaviourModel, row: int, people: int) -> Placed:
    """`people` is the size of the item's live audience. With 0, only its content places it."""
    tastes = _tastes(snapshot, row) if people else []
    origin = int(snapshot.catalog.origin[row])
    fresh = float(people)
    # A built item keeps the links that its content gave it.
    lists = _counted(snapshot, learned, row, tastes) | {
        ALIKE: _alike(snapshot, row) if origin < 0 else _List()
    }
    for path in PATHS:
        lists[path.name] = _followed(learned, lists[path.first].strongest(PATH_WIDTH), path.then)
    vector = _vector(snapshot, learned, row, lists, fresh)
    return Placed(vector, _traits(learned, origin, lists[ALIKE], fresh), _table(learned, lists))


def _tastes(snapshot: "Snapshot", row: int) -> list[History]:
    """The liked events of the latest people to take to the item."""
    tastes = (
        snapshot.history(user).merged()
        for user in snapshot.audience.latest(snapshot.catalog.id(row), _PEOPLE)
    )
    liked = (history.take(history.weights > 0) for history in tastes)
    return [history for history in liked if row in history.rows]


def _counted(
    snapshot: "Snapshot", learned: BehaviourModel, row: int, tastes: list[History]
) -> dict[str, _List]:
    if not tastes:
        return {link.name: _List() for link in COUNTED}
    rows, weights, times, _ = map(np.concatenate, zip(*tastes, strict=True))
    users = np.repeat(
        np.arange(len(tastes), dtype=np.int32), [len(history.rows) for history in tastes]
    )
    distinct, local = np.unique(rows, return_inverse=True)
    origins = snapshot.catalog.origin[distinct]
    counts = np.where(origins >= 0, learned.counts[origins], 0) + np.bincount(local)
    events = Sequences(users, local.astype(np.int32), weights, times)
    shares, places = (
        damped(weights / learned.scales.weight, counts[local]),
        np.flatnonzero(rows == row),
    )
    lists = {}
    for link in COUNTED:
        found = count_links(
            link, events, shares, np.array([0, len(places)]), places, learned.scales.gap, _WIDTH
        )
        targets = origins[found.rows[0]]
        lists[link.name] = _List(targets, found.values[0] * learned.linkable[targets]).strongest(
            _WIDTH
        )
    return lists


def _alike(snapshot: "Snapshot", row: int) -> _List:
    catalog = snapshot.catalog
    rows: Rows = np.array([row])
    query_vector = catalog.content.query_vector(rows, np.ones(1, np.float32))
    if not query_vector.length:
        return _List()
    near = catalog.content.nearest(query_vector, Scope(catalog.allowed(), rows), ALIKE_COUNT)
    origins = catalog.origin[near.rows]
    return _List(origins, np.maximum(near.scores, 0) ** ALIKE_POWER * (origins >= 0)).strongest(
        ALIKE_COUNT
    )


def _followed(learned: BehaviourModel, first: _List, then: str) -> _List:
    links, channel = learned.links, NAMES.index(then)
    steps = [_List()]
    for source, value in zip(first.rows.tolist(), first.values.tolist(), strict=True):
        span = slice(links.starts[source], links.starts[source + 1])
        values = value * learned.scales.channels[channel] * DECODED[links.values[span, channel]]
        steps.append(_List(links.targets[span], values).strongest(PATH_WIDTH))
    rows, values = map(np.concatenate, zip(*steps, strict=True))
    distinct, local = np.unique(rows, return_inverse=True)
    return _List(distinct, np.bincount(local, values)).strongest(_WIDTH)


def _table(learned: BehaviourModel, lists: dict[str, _List]) -> ItemGraph:
    targets = np.unique(np.concatenate([found.rows for found in lists.values()]))
    shares = np.zeros((len(targets), len(NAMES)))
    for channel, name in enumerate(NAMES):
        shares[np.searchsorted(targets, lists[name].rows), channel] = lists[name].values
    shares /= learned.scales.channels
    strengths = np.maximum(coded(np.sqrt(shares) @ channels.PULLS / sum(channels.PULLS)), 1)
    order = np.argsort(~strengths, kind="stable")
    return ItemGraph(
        np.array([0, len(order)]),
        targets[order].astype(np.int32),
        strengths[order],
        coded(shares[order]),
    )


def _vector(
    snapshot: "Snapshot", learned: BehaviourModel, row: int, lists: dict[str, _List], fresh: float
) -> Floats:
    def mean(found: _List) -> Floats:
        return normalise((found.values @ learned.vectors[found.rows]).astype(np.float32)[None])

    origin = snapshot.catalog.origin[row]
    if origin >= 0:
        start, fresh = learned.vectors[origin][None], fresh / (1 + learned.counts[origin] / 2)
    else:
        start = guessed(
            (snapshot.catalog.content.dense(row) @ learned.map)[None], mean(lists[ALIKE])
        )
    vector: Floats = settled(mean(lists["together"]), start, np.array([fresh]))[0]
    return vector


def _traits(learned: BehaviourModel, origin: int, alike: _List, fresh: float) -> Floats:
    traits: Floats = learned.traits[origin].copy()
    if origin < 0 and len(alike.rows):
        traits[NEIGHBOURS] = np.log1p(np.average(learned.counts[alike.rows], weights=alike.values))
    if fresh:
        traits[COUNTS], traits[LIVE] = np.log1p(np.expm1(traits[COUNTS]) + fresh), 1
        if traits[UNSEEN]:
            traits[UNSEEN], traits[ARRIVAL], traits[LIFT] = 0, 1, 0
    return traits
