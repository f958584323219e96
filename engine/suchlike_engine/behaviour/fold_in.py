"""Fold one item into a fitted model: give it the links, features and vector that a build would.

They come from its content and its live events. Nothing is fitted again, and no other item changes.
"""

from typing import NamedTuple, Protocol

import numpy as np

from suchlike_engine.arrays import NO_FLOATS, NO_ROWS, Array, Floats, Rows
from suchlike_engine.behaviour.channels import (
    ALIKE,
    COUNTED,
    GRAPH_CHANNELS,
    GRAPH_COLUMN,
    GRAPH_WEIGHTS,
    PATHS,
    TOGETHER,
)
from suchlike_engine.behaviour.config import GraphConfig
from suchlike_engine.behaviour.cooccurrence import Sequences, count_links, damped
from suchlike_engine.behaviour.item_graph import DEQUANTISED, ItemGraph, channel_values, quantise
from suchlike_engine.behaviour.items import (
    ARRIVAL,
    LIFT,
    LIVE,
    NEIGHBOUR_COUNT,
    POPULARITY_COLUMNS,
    UNSEEN,
)
from suchlike_engine.behaviour.model import BehaviourModel, shrink_vectors, vectors_from_content
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.unit_length import normalise
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.users.audience import Audience
from suchlike_engine.users.histories import History


class LiveData(Protocol):
    """What behaviour needs to know of one moment. A snapshot provides it."""

    @property
    def catalog(self) -> Catalog:
        """The items that there are."""

    @property
    def audience(self) -> Audience:
        """Who has had each item since the build."""

    @property
    def has_live_events(self) -> bool:
        """Whether any event has come since the build."""

    def history(self, user: str) -> History:
        """Return a user's built and live events."""

    def without_behaviour(self) -> "LiveData":
        """Return the same data with no reference to the behaviour model, which may then keep it."""


class FoldedItem(NamedTuple):
    """What stands in for an item's built arrays."""

    vector: Floats  # (rank,)
    features: Floats  # (ITEM_FEATURES,)
    links: ItemGraph  # with this item as its only source


class _Links(NamedTuple):
    """One item's links in one channel. Both are (links,)."""

    rows: Array = NO_ROWS  # built rows
    values: Array = NO_FLOATS

    def strongest(self, width: int) -> "_Links":
        """Return up to `width` links that are not 0, strongest first."""
        size = min(width, np.count_nonzero(self.values))
        places = np.argsort(-self.values, kind="stable")[:size]
        return _Links(self.rows[places], self.values[places])


def fold_in(live: LiveData, model: BehaviourModel, row: int, people: int) -> FoldedItem:
    """Fold in an item whose live audience has this many people. With 0, only its content counts."""
    origin = int(live.catalog.origin[row])
    histories = _latest_histories(live, model, row) if people else []
    links = _counted_links(live.catalog, model, row, histories)
    if origin < 0:
        links[ALIKE] = _content_links(live.catalog, row, model.config.graph)
    else:
        links[ALIKE] = _Links()  # the built graph has them already
    for path in PATHS:
        links[path.name] = _follow(model, links[path.first], path.second)
    return FoldedItem(
        _vector(live.catalog, model, row, links, people),
        _features(model, origin, links[ALIKE], people),
        _graph(model, links),
    )


def compile_fold_in(live: LiveData, model: BehaviourModel, row: int) -> None:
    """Run the loops that folding an item in does, on a built row and a history that is made up."""
    _counted_links(live.catalog, model, row, [History.of([row], 1.0)])
    channel_values(model.graph, 0, 0, 0)


def _latest_histories(live: LiveData, model: BehaviourModel, row: int) -> list[History]:
    """Return the liked events of the latest people who had the item."""
    histories = []
    count = model.config.cold_start.people
    for user in live.audience.latest(live.catalog.id(row), count, model.is_public):
        history = live.history(user).merged()
        liked = history.take(history.weights > 0)
        if row in liked.rows:
            histories.append(liked)
    return histories


def _counted_links(
    catalog: Catalog, model: BehaviourModel, row: int, histories: list[History]
) -> dict[str, _Links]:
    """Return the item's links in each counted channel."""
    if not histories:
        return {channel.name: _Links() for channel in COUNTED}
    config = model.config
    rows = np.concatenate([history.rows for history in histories])
    weights = np.concatenate([history.weights for history in histories])
    times = np.concatenate([history.times for history in histories])
    lengths = [len(history.rows) for history in histories]
    users = np.repeat(np.arange(len(histories), dtype=np.int32), lengths)

    # The items are numbered afresh, so that the work does not grow with the catalog.
    distinct, local_rows = np.unique(rows, return_inverse=True)
    origins = catalog.origin[distinct]
    counts = np.where(origins >= 0, model.items.counts[origins], 0) + np.bincount(local_rows)
    events = Sequences.of(users, local_rows.astype(np.int32), weights, times)._replace(
        orders=np.concatenate([history.orders for history in histories]).astype(np.int32),
        sessions=np.concatenate([history.sessions for history in histories]).astype(np.int32),
    )
    events = damped(events, counts, model.scales.mean_weight, config.graph)

    places = np.flatnonzero(rows == row)
    starts = np.array([0, len(places)])
    session_seconds = config.graph.session_gap * model.scales.usual_gap
    width = config.cold_start.links
    links = {}
    for channel in COUNTED:
        found = count_links(channel, events, starts, places, session_seconds, width)
        targets = origins[found.rows[0]]
        values = np.where(model.is_linkable[targets], found.values[0], 0)
        links[channel.name] = _Links(targets, values).strongest(width)
    return links


def _content_links(catalog: Catalog, row: int, config: GraphConfig) -> _Links:
    """Return the item's links to the nearest built items by content."""
    rows: Rows = np.array([row])
    query_vector = catalog.content.query_vector(rows, np.ones(1, np.float32))
    if not query_vector.length:
        return _Links()
    scope = Scope(catalog.allowed(), rows)
    nearest = catalog.content.nearest(query_vector, scope, config.content_neighbours)
    origins = catalog.origin[nearest.rows]
    values = np.where(origins >= 0, np.maximum(nearest.scores, 0) ** config.content_power, 0)
    return _Links(origins, values).strongest(config.content_neighbours)


def _follow(model: BehaviourModel, first: _Links, second: str) -> _Links:
    """Return the paths that take one of these links, and then a built link of a channel."""
    graph = model.graph
    column = GRAPH_COLUMN[second]
    scale = float(model.signals.graph.scales[column])
    width = model.config.graph.path_width
    first = first.strongest(width)
    steps = [_Links()]
    for middle, value in zip(first.rows.tolist(), first.values.tolist(), strict=True):
        span = slice(graph.starts[middle], graph.starts[middle + 1])
        values = value * scale * DEQUANTISED[channel_values(graph, column, middle, middle + 1)]
        steps.append(_Links(graph.targets[span], values).strongest(width))
    targets, places = np.unique(np.concatenate([step.rows for step in steps]), return_inverse=True)
    totals = np.bincount(places, np.concatenate([step.values for step in steps]))
    return _Links(targets, totals).strongest(model.config.cold_start.links)


def _graph(model: BehaviourModel, links: dict[str, _Links]) -> ItemGraph:
    """Merge the channels into a graph of one item, on the scales of the built graph."""
    targets = np.unique(np.concatenate([found.rows for found in links.values()]))
    values = np.zeros((len(targets), len(GRAPH_CHANNELS)))
    for name, found in links.items():
        values[np.searchsorted(targets, found.rows), GRAPH_COLUMN[name]] = found.values
    values /= model.signals.graph.scales
    strengths = np.maximum(quantise(np.sqrt(values) @ GRAPH_WEIGHTS / sum(GRAPH_WEIGHTS)), 1)
    order = np.argsort(~strengths, kind="stable")  # inverting a byte reverses its order
    return ItemGraph.of(
        starts=np.array([0, len(order)]),
        targets=targets[order].astype(np.int32),
        strengths=strengths[order],
        values=quantise(values[order]),
    )


def _vector(
    catalog: Catalog, model: BehaviourModel, row: int, links: dict[str, _Links], people: int
) -> Floats:
    """Return the mean vector of the items had with this one, shrunk toward what was known."""
    config = model.config.vectors
    origin = catalog.origin[row]
    evidence = float(people)
    if origin >= 0:
        prior = model.vectors[origin][None]
        # The more events its built vector rests on, the less the live ones move it.
        evidence /= 1 + model.items.counts[origin] / config.shrinkage_events
    else:
        projected = (catalog.content.dense(row) @ model.projection)[None]
        prior = vectors_from_content(projected, _mean_vector(model, links[ALIKE]))
    own = _mean_vector(model, links[TOGETHER])
    vector: Floats = shrink_vectors(own, prior, np.array([evidence]), config)[0]
    return vector


def _mean_vector(model: BehaviourModel, links: _Links) -> Floats:
    """Return the direction of the linked items' weighted vectors: (1, rank)."""
    return normalise((links.values @ model.vectors[links.rows]).astype(np.float32)[None])


def _features(model: BehaviourModel, origin: int, alike: _Links, people: int) -> Floats:
    """Return the item's built features, or those of an unknown item, brought up to date."""
    features: Floats = model.items.features[origin].copy()
    if origin < 0 and len(alike.rows):
        mean_count = np.average(model.items.counts[alike.rows], weights=alike.values)
        features[NEIGHBOUR_COUNT] = np.log1p(mean_count)
    if people:
        features[POPULARITY_COLUMNS] = np.log1p(np.expm1(features[POPULARITY_COLUMNS]) + people)
        features[LIVE] = 1
        if features[UNSEEN]:
            features[UNSEEN] = 0
            features[ARRIVAL] = 1
            features[LIFT] = 0
    return features
