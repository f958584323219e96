"""What a build learned about each item from the log."""

from typing import Literal

import numpy as np
from msgspec import Struct

from suchlike_engine.arrays import Array, Arrays, Floats, Mask, from_json_array, under
from suchlike_engine.behaviour.item_graph import ItemGraph
from suchlike_engine.content.sketch import normalise

Method = Literal["blend", "links", "popular", "content"]

# The columns of `traits`. Counts are logarithms. The network sees the first FEATURES of them.
_SEEN = (
    "count",
    "recent",
    "trending",
    "hot",
    "unseen",
    "arrival",
    "place",
    "depth",
    "fellows",
    "neighbours",
)
TRAITS = (*_SEEN, "lift", "live")
FEATURES, COUNTS = len(_SEEN), slice(0, 4)
UNSEEN, ARRIVAL, NEIGHBOURS, LIFT, LIVE = map(
    TRAITS.index, ("unseen", "arrival", "neighbours", "lift", "live")
)


class Scales(Struct):
    gap: float  # the usual seconds between a user's events; 0 if the log has no times
    weight: float  # of the usual event
    channels: list[float]  # the value that each channel's highest code stands for


class Methods(Struct):
    """What won on held-out events."""

    recommend: Method = "content"
    similar: Method = "content"


class BehaviourModel:
    """Arrays by built row. `traits` has one more row, at -1, for an item that the log has never seen."""

    def __init__(self, arrays: Arrays, is_public: bool = False) -> None:
        self.is_public = is_public
        self.scales = from_json_array(arrays["scales.json"], Scales)
        self.links = ItemGraph.load(under("links", arrays))
        self.vectors: Floats = arrays["vectors.vectors"]
        self.map: Floats = arrays["map"]  # from a dense content vector to a behaviour vector
        self.counts: Array = arrays["counts"]
        self.priors: Floats = arrays["priors"]  # a mild lift for popular candidates
        self.traits: Floats = arrays["traits"]
        self.usual: Floats = arrays["usual"]  # the traits of an item of middling popularity
        self.popular: Array = arrays["popular"]
        self.head_of: Array = arrays["head_of"]  # each item's place in `head`, or -1
        self.head: Array = arrays["head"]
        # What live events may link an item to: (items + 1,), and the last is for -1. A public fit has counted events
        # only for the items that enough people had.
        self.linkable: Mask = np.append(
            self.counts > 0 if is_public else np.ones(len(self.counts), bool), False
        )


def guessed(mapped: Floats, of_neighbours: Floats) -> Floats:
    """Where content alone puts items among the behaviour vectors."""
    return normalise(normalise(mapped) + normalise(of_neighbours))


def settled(own: Floats, guess: Floats, counts: Array) -> Floats:
    """An item moves from the guess to its own behaviour as its events add up."""
    trust = (counts / (counts + 2)).astype(np.float32)[:, None]
    return normalise(trust * own + (1 - trust) * guess)
