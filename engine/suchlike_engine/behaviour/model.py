"""All that a build learns from a log, as a generation stores it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from suchlike_engine.arrays import Array, FaissFile, Floats, Mask
from suchlike_engine.behaviour.channels import GRAPH_COLUMN
from suchlike_engine.behaviour.config import BehaviourConfig, VectorConfig
from suchlike_engine.behaviour.features import AgeWeights
from suchlike_engine.behaviour.item_graph import Links, channel_values
from suchlike_engine.behaviour.network import Network
from suchlike_engine.behaviour.signals import Signals
from suchlike_engine.compute.bundles import bundle
from suchlike_engine.compute.unit_length import normalise
from suchlike_engine.content.vector_index import Tuning

RankingMethod = Literal["blend", "links", "popular", "content"]


class LogScales(Struct):
    """What is usual in a log."""

    usual_gap: float  # the median seconds between a user's events; 0 if the log has no times
    mean_weight: float  # of an event
    repeat_odds: float  # that an event is on an item which its user has had


class Choice(Struct):
    """How the items that are new to a user are ranked."""

    method: RankingMethod  # the one that won on the validation set


class BlendInputs(Struct):
    """The features that the networks were trained on."""

    names: list[str]  # in order


class ItemStatistics(NamedTuple):
    """What the log says of each item by itself, by built row."""

    counts: Array  # (items,) int32, of the people who liked it
    priors: Floats  # (items,), a mild preference for popular items among the linked candidates
    features: Floats  # (items + 1, ITEM_FEATURES); the last is for an item that the build never had
    median_features: Floats  # (ITEM_FEATURES,), over the items that have events
    popular: Array  # the rows that are always candidates


class Blend(NamedTuple):
    """The networks that score the items which are new to a user. They have the same inputs."""

    of_many: Network  # for a history of several items
    of_one: Network  # for a single item, of which a log of long histories teaches `of_many` little

    def network(self, items: int) -> Network:
        """Return the network for a history with so many liked items."""
        return self.of_one if items == 1 else self.of_many


class ShortlistTuning(Struct):
    """How many candidates a request takes from the shortlists, as chosen at the build."""

    candidates: int  # the fewest whose recall@10 matches that of the graph's candidates


class Shortlists(NamedTuple):
    """Each item's links that the blend scores highest, with strengths that go by those scores."""

    links: Links
    tuning: ShortlistTuning


@dataclass(frozen=True)
class BehaviourVectors:
    """A unit vector for each item, such that items of the same histories lie close together."""

    vectors: Floats  # (items, rank)
    projection: Floats  # (content dimensions, rank), from a dense content vector to one of these
    # The rest of a `VectorIndex`. A fit that serves only to train the blend has none.
    index: FaissFile | None = None
    tuning: Tuning | None = None


@dataclass(frozen=True)
class FittedArrays:
    """What one fit learns about the items, from one set of events."""

    scales: LogScales
    items: ItemStatistics
    vectors: BehaviourVectors
    signals: Signals
    repeat_statistics: Floats | None  # (items + 1, REPEAT_STATISTICS); None if nobody came back
    shortlists: Shortlists | None  # None until there is a blend, and where they would gain nothing


@dataclass(frozen=True)
class BehaviourArrays(FittedArrays):
    """The fit on the whole log, and all else that was learned."""

    config: BehaviourConfig
    # The fit for public keys, without the events of items that few people had. It is None where
    # there are no such items, and the one fit serves every key.
    public: FittedArrays | None
    choice: Choice
    inputs: BlendInputs
    blend: Blend | None  # None if the log is too small to train one
    repeats: Network | None  # None if too few people came back


class BehaviourModel:
    """One fit, with the config that it was made under and what follows from the two."""

    def __init__(self, fit: FittedArrays, config: BehaviourConfig, is_public: bool = False) -> None:
        self.config = config
        self.is_public = is_public
        self.scales = fit.scales
        self.items = fit.items
        self.vectors = fit.vectors.vectors
        self.projection = fit.vectors.projection
        self.signals = fit.signals
        self.graph = fit.signals.graph.links
        self.shortlists = fit.shortlists
        self.age_weights = bundle(AgeWeights.of(config))
        # The built rows that live events may link an item to: (items + 1,), with the last for -1.
        self.is_linkable: Mask = np.ones(len(fit.items.counts) + 1, bool)
        self.is_linkable[-1] = False
        if is_public:
            # A public fit has counted events only for the items that enough people had.
            self.is_linkable[:-1] = fit.items.counts > 0
        self._by_channel: dict[str, Links] = {}

    def links_of(self, channel: str) -> Links:
        """Return the graph's links with one channel's values as their strengths, for evaluations."""
        if channel not in self._by_channel:
            values = channel_values(self.graph, GRAPH_COLUMN[channel], 0, len(self.items.counts))
            self._by_channel[channel] = self.graph.links._replace(strengths=values)
        return self._by_channel[channel]


def vectors_from_content(projected: Floats, of_neighbours: Floats) -> Floats:
    """Return the behaviour vectors that content alone suggests. All are (items, rank).

    They lie midway between the projection of the items' content and their content neighbours' own.
    """
    return normalise(normalise(projected) + normalise(of_neighbours))


def shrink_vectors(own: Floats, prior: Floats, counts: Array, config: VectorConfig) -> Floats:
    """Return unit vectors that move from `prior` to `own` as the items' events add up."""
    trust = (counts / (counts + config.shrinkage_events)).astype(np.float32)[:, None]
    return normalise(trust * own + (1 - trust) * prior)
