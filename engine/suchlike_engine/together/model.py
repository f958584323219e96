"""What a generation stores about the items that go together."""

from typing import Literal, NamedTuple

from msgspec import Struct

from suchlike_engine.arrays import Floats, Rows
from suchlike_engine.behaviour.network import Network
from suchlike_engine.together.links import Links
from suchlike_engine.together.nearest_baskets import BasketIndex
from suchlike_engine.together.siblings import Families

# What a basket is: an order, a session, or what one person had at about one time.
BasketKind = Literal["orders", "sessions", "histories"]
# A pause this long ends a session, as in most analytics tools.
SESSION_GAP_SECONDS = 30 * 60

# What the network is told about a link. Each is stored as its square root.
CHANNELS = (
    "cosine",  # of the two items' baskets
    "recent cosine",  # the same, over the latest baskets
    "forward",  # the target's share of what is in the source's baskets
    "backward",  # the source's share of what is in the target's
    "alike",  # their content cosine to a power, if they are content neighbours
    "lent",  # the cosine of the target with the source's content neighbours
)

# What it is told about an item. All are logarithms.
ITEM_FEATURES = (
    "share of the last few baskets",
    "share of recent baskets",
    "share of the season's baskets",
    "share of all baskets",
    "baskets",
    "usual basket size",
)


class Evidence(NamedTuple):
    """What the network's features are made from, beside the links."""

    channels: Floats  # (links, CHANNELS)
    items: Floats  # (items, ITEM_FEATURES)
    baskets: BasketIndex
    best_sellers: Rows  # candidates for every cart


class BasketFacts(Struct):
    """What the build found out about one kind of basket."""

    kind: BasketKind
    # Whether people often have an item again. If not, what a user has had is left out.
    has_repeats: bool = False
    # Whether the network was trained on enough people with a history to make use of one.
    is_personal: bool = False


class BasketModel(NamedTuple):
    """All that is learned from one kind of basket. It has both of the last two, or neither."""

    facts: BasketFacts
    links: Links
    evidence: Evidence | None = None
    network: Network | None = None


class TogetherArrays(NamedTuple):
    """All that `together` ranks by, beside content and popularity."""

    families: Families
    models: list[BasketModel]  # one for each kind of basket in the log, the most telling first
