"""Channels, and the table of those that the item graph has.

A channel is one way in which a history item can relate to a candidate: one number for each pair.
To add a kind of link to the graph, add an entry to COUNTED or PATHS.
"""

from typing import NamedTuple

# The groups of channels that a reason tells apart, by their names in `why.signals`.
BEHAVIOUR = "behaviour"
# Behaviour that is propagated to an item from others with like content. The manual calls it "lent".
PROPAGATED = "lent"
CONTENT = "content"
POPULARITY = "popularity"
REASON_GROUPS = (BEHAVIOUR, PROPAGATED, CONTENT, POPULARITY)


class Channel(NamedTuple):
    """One output of a signal."""

    name: str
    group: str  # one of REASON_GROUPS
    is_cubed: bool = False  # before pooling. It suits cosines, of which only the high say much
    is_rooted: bool = False  # before pooling, in a log for which `roots_links` is set
    is_input: bool = True  # of the blend. A channel that is not serves only to word reasons


class CountedChannel(NamedTuple):
    """Links that are counted over the pairs of events in one history.

    The lines of an order are one step. They have no sequence, so only a channel that runs both
    forward and backward links them to each other.
    """

    name: str
    mirror: str  # the channel that has the same link, seen from its other end
    weight: float  # its say in which items become candidates
    decay: float  # a pair with n steps between counts exp(-n / decay)
    forward: bool = True  # it links an item to later ones
    backward: bool = True  # it links an item to earlier ones
    timed_share: float = 0.0  # the share of a pair's count that fades with the time between
    counts_people: bool = False  # it counts the people who have such a pair, and not the pairs
    links_one_order: bool = True  # if not, the lines of one order are no pair
    within_order: bool = False  # it links only the lines of one order
    is_input: bool = True  # as in `Channel`
    group: str = BEHAVIOUR


class ContentChannel(NamedTuple):
    """Links to the nearest items by content."""

    name: str
    mirror: str
    weight: float
    is_input: bool = True
    group: str = CONTENT


class PathChannel(NamedTuple):
    """Links that follow one channel and then another: the product of their matrices."""

    name: str
    mirror: str
    weight: float
    first: str
    second: str
    is_input: bool = True
    group: str = PROPAGATED


# The channels that code refers to.
PEOPLE_AFTER = "people after"
PEOPLE = "people"
PEOPLE_IN_ONE_ORDER = "people in one order"
LATER = "later"
TOGETHER = "together"
ALIKE = "alike"
TWO_STEPS = "two steps"
PROPAGATED_TO = "propagated to"

COUNTED = (
    CountedChannel(
        PEOPLE_AFTER,
        mirror="people before",
        weight=0.0,
        decay=8,
        backward=False,
        counts_people=True,
        is_input=False,
    ),
    CountedChannel(
        "people before",
        mirror=PEOPLE_AFTER,
        weight=0.0,
        decay=8,
        forward=False,
        counts_people=True,
        is_input=False,
    ),
    CountedChannel(
        PEOPLE_IN_ONE_ORDER,
        mirror=PEOPLE_IN_ONE_ORDER,
        weight=0.0,
        decay=1,
        counts_people=True,
        within_order=True,
        is_input=False,
    ),
    CountedChannel(PEOPLE, mirror=PEOPLE, weight=0.0, decay=8, counts_people=True),
    CountedChannel("next", mirror="previous", weight=1.0, decay=1, backward=False),
    CountedChannel("previous", mirror="next", weight=0.5, decay=1, forward=False),
    CountedChannel(LATER, mirror="earlier", weight=2.0, decay=8, backward=False),
    CountedChannel("earlier", mirror=LATER, weight=0.2, decay=8, forward=False),
    CountedChannel("session", mirror="session", weight=1.0, decay=8, timed_share=1.0),
    CountedChannel(TOGETHER, mirror=TOGETHER, weight=0.5, decay=8, timed_share=0.5),
)

# A path through ALIKE propagates behaviour to items that have none of their own.
PATHS = (
    PathChannel(
        TWO_STEPS, mirror=TWO_STEPS, weight=0.7, first=TOGETHER, second=TOGETHER, group=BEHAVIOUR
    ),
    PathChannel("propagated from", mirror=PROPAGATED_TO, weight=0.3, first=ALIKE, second=TOGETHER),
    PathChannel(PROPAGATED_TO, mirror="propagated from", weight=0.7, first=TOGETHER, second=ALIKE),
    PathChannel(
        "propagated next", mirror="propagated previous", weight=0.5, first="next", second=ALIKE
    ),
    PathChannel(
        "propagated previous", mirror="propagated next", weight=0.0, first=ALIKE, second="previous"
    ),
)

# In the order of the bits of `ItemGraph.channels`.
GRAPH_CHANNELS: tuple[CountedChannel | ContentChannel | PathChannel, ...] = (
    *COUNTED,
    ContentChannel(ALIKE, mirror=ALIKE, weight=4.0),
    *PATHS,
)
GRAPH_COLUMN = {channel.name: column for column, channel in enumerate(GRAPH_CHANNELS)}
GRAPH_WEIGHTS = tuple(channel.weight for channel in GRAPH_CHANNELS)

# In a channel that counts people, the highest code stands for this many.
MAX_PEOPLE = 100
