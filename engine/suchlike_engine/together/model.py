"""What a generation stores about the items that go together."""

from typing import Literal, NamedTuple

from msgspec import Struct

from suchlike_engine.arrays import Array, Floats, Rows

# What a basket is: an order, a session, or what one person had at about one time.
BasketKind = Literal["orders", "sessions", "histories"]

# The numbers that a link holds.
CHANNELS = ("strength",)
STRENGTH = CHANNELS.index("strength")


class Links(NamedTuple):
    """Each built item's links. Those of item i are from starts[i] up to starts[i + 1]."""

    starts: Rows  # (items + 1,)
    targets: Array  # (links,) int32
    values: Floats  # (links, CHANNELS)
    people: Array  # (links,) uint8, who had both in one basket, counted up to MIN_PEOPLE


class BasketFacts(Struct):
    """What a model was learned from."""

    kind: BasketKind


class BasketModel(NamedTuple):
    """All that is learned from one kind of basket."""

    facts: BasketFacts
    links: Links
    is_common: Array  # (items,) bool, enough people had it for a public key to use its links


class TogetherArrays(NamedTuple):
    """A model for each kind of basket that the log has, the most telling first."""

    models: list[BasketModel]
