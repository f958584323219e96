"""The signals: the sources of evidence that the blend weighs.

To add one:

1. Subclass `Signal` here, under `@dataclass(frozen=True)`, with `channels`, `score` and, if it
   knows good candidates, `propose`.
2. If it learns from the log, give it a field for each learned array, and write the function that
   makes it, under `@fits(YourSignal)`, in suchlike_indexer/behaviour/signal_fits.py. Arrays and
   msgspec Structs are saved and loaded for you. A plain number goes into one of those.
3. Add a field for it to `Signals`, at the end of this file.
4. Build your indexes again. If today's `FORMAT` (suchlike_schemas/manifest.py) has been released,
   raise it, so that users' indexes migrate.

A signal affects ranking where the build chose the blend, which `index.status().ranking` shows.
Reasons count it under its channel's `group`. `propose` is called only where over 1,000 items are
allowed.

tests/behaviour/test_signals.py has a whole example.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, get_type_hints

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Floats, Rows
from suchlike_engine.behaviour.channels import (
    BEHAVIOUR,
    CONTENT,
    GRAPH_CHANNELS,
    GRAPH_COLUMN,
    PROPAGATED,
    Channel,
)
from suchlike_engine.behaviour.features import RecentHistory
from suchlike_engine.behaviour.item_graph import ONLY_SOURCE, ItemGraph, link_values, scratch
from suchlike_engine.behaviour.items import ItemBatch
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.prefetch import prefetch
from suchlike_engine.content.pairs import block_cosines

# For each column of the graph, the column that has the same link from its other end.
_MIRROR_COLUMNS = [GRAPH_COLUMN[channel.mirror] for channel in GRAPH_CHANNELS]
# Content blocks past this many share the last channel.
_MAX_CONTENT_CHANNELS = 10
# The code of the largest weight of a regression.
MAX_WEIGHT_CODE = 127


class SignalContext(NamedTuple):
    """What a signal may know beside its own arrays."""

    catalog: Catalog


@dataclass(frozen=True)
class Signal(ABC):
    """Says how each item of a history relates to each candidate. Its fields are what it learned.

    Learned arrays go by built row, which is `ItemBatch.origins`. An item that is new since the
    build has -1 there, and folding it in changes no signal's arrays. So give an array one more
    entry at its end, which scores 0 for all such items. To cover them too, score from the
    `vectors` or `features` of an `ItemBatch`, or from the catalog by its `rows`.
    """

    @classmethod
    @abstractmethod
    def channels(cls, context: SignalContext) -> list[Channel]:
        """Return the channels that `score` fills. With none, the signal is switched off."""

    def propose(self, context: SignalContext, history: RecentHistory) -> Rows:
        """Return a few more rows to be scored. The caller drops those that are not allowed."""
        return NO_ROWS

    @abstractmethod
    def score(
        self, context: SignalContext, history: ItemBatch, candidates: ItemBatch, out: Floats
    ) -> None:
        """Fill the zeros `out`, (its channels, history items, candidates). 0 is no relation."""


@dataclass(frozen=True)
class GraphSignal(Signal):
    """The links of the item graph.

    The graph is also the main source of candidates. Those are ranked, and depend on the request's
    filter, so they come from `BehaviourSpace.linked` and not from `propose`.
    """

    links: ItemGraph
    scales: Array  # (graph channels,), the value that each channel's highest code stands for

    @classmethod
    def channels(cls, context: SignalContext) -> list[Channel]:
        return [
            Channel(
                channel.name,
                channel.group,
                is_rooted=channel.group != PROPAGATED,
                is_input=channel.is_input,
            )
            for channel in GRAPH_CHANNELS
        ]

    def score(
        self, context: SignalContext, history: ItemBatch, candidates: ItemBatch, out: Floats
    ) -> None:
        places = scratch(len(self.links.starts) - 1)
        link_values(self.links, history.origins, candidates.origins, places, out)
        for age, links in history.live_links:
            found = np.zeros((len(out), 1, len(candidates.rows)), np.float32)
            link_values(links, ONLY_SOURCE, candidates.origins, places, found)
            out[:, age] = np.maximum(out[:, age], found[:, 0])
        # No built link leads to a folded-in candidate, so its own links are read backwards.
        for at, links in candidates.live_links:
            found = np.zeros((len(out), 1, len(history.rows)), np.float32)
            link_values(links, ONLY_SOURCE, history.origins, places, found)
            out[:, :, at] = np.maximum(out[:, :, at], found[_MIRROR_COLUMNS, 0])


@dataclass(frozen=True)
class EaseSignal(Signal):
    """Among the most popular items, what one predicts of another once the rest are accounted for.

    Unlike a link, that may be below 0. suchlike_indexer/behaviour/ease.py has the two regressions.
    """

    places: Array  # (built items + 1,) int32, each item's place in `weights`, or -1
    weights: Array  # (popular items, popular items, channels) int8, the signed roots of the weights

    @classmethod
    def channels(cls, context: SignalContext) -> list[Channel]:
        return [Channel("ease", BEHAVIOUR), Channel("next-item regression", BEHAVIOUR)]

    def score(
        self, context: SignalContext, history: ItemBatch, candidates: ItemBatch, out: Floats
    ) -> None:
        _look_up_weights(self.weights, self.places, history.origins, candidates.origins, out)


@kernel
def _look_up_weights(
    weights: Array, places: Array, sources: Array, rows: Array, out: Floats
) -> None:
    step = np.float32(1 / MAX_WEIGHT_CODE)
    rights = places[rows]
    popular = np.flatnonzero(rights >= 0)
    for source in sources:
        if places[source] >= 0:
            for at in popular:
                prefetch(weights[places[source]], rights[at], rights[at] + 1)
    for age, source in enumerate(sources):
        left = places[source]
        if left < 0:
            continue
        for at in popular:
            for channel in range(len(out)):
                root = np.float32(weights[left, rights[at], channel]) * step
                out[channel, age, at] = root * abs(root)


@dataclass(frozen=True)
class VectorSignal(Signal):
    """The cosine of behaviour vectors. The model holds those, since `alpha` ranks by them too."""

    @classmethod
    def channels(cls, context: SignalContext) -> list[Channel]:
        return [Channel("behaviour cosine", BEHAVIOUR, is_cubed=True)]

    def score(
        self, context: SignalContext, history: ItemBatch, candidates: ItemBatch, out: Floats
    ) -> None:
        # BLAS is quickest this way round.
        out[0] = candidates.vectors.dot(history.vectors.T.copy()).T


@dataclass(frozen=True)
class ContentSignal(Signal):
    """What each block of the content vector adds to the content cosine."""

    @classmethod
    def channels(cls, context: SignalContext) -> list[Channel]:
        blocks = context.catalog.content.config.blocks[:_MAX_CONTENT_CHANNELS]
        return [Channel(f"content: {block.name}", CONTENT, is_cubed=True) for block in blocks]

    def score(
        self, context: SignalContext, history: ItemBatch, candidates: ItemBatch, out: Floats
    ) -> None:
        block_cosines(context.catalog.content, history.rows, candidates.rows, out)


@dataclass(frozen=True)
class Signals:
    """The list of signals. Each one's arrays are stored under the name of its field."""

    graph: GraphSignal
    ease: EaseSignal
    vectors: VectorSignal
    content: ContentSignal


def signal_classes() -> dict[str, type[Signal]]:
    """Return the class of each signal by its name, in the order of the blend's inputs."""
    return get_type_hints(Signals)


def all_channels(context: SignalContext) -> list[Channel]:
    """Return the channels of every signal, in order."""
    channels = []
    for signal_class in signal_classes().values():
        channels += signal_class.channels(context)
    return channels
