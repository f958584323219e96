"""The kinds of link from one item to another. To add one, add a line to COUNTED or PATHS."""

from typing import NamedTuple

# The groups that a reason tells apart.
REASONS = BEHAVIOUR, LENT, CONTENT, POPULARITY = "behaviour", "lent", "content", "popularity"


class Counted(NamedTuple):
    """Counted over the pairs of events in one history. A pair counts for less the more events lie between."""

    name: str
    mirror: str  # the same link, seen from its other end
    pull: float  # its say in which items become candidates
    reach: float  # in events
    after: bool = True
    before: bool = True
    timed: float = 0.0  # the share of a pair's count that fades with the time between
    people: bool = False  # instead count the people who have such a pair


class Path(NamedTuple):
    """One link, then another."""

    name: str
    mirror: str
    pull: float
    first: str
    then: str
    group: str


COUNTED = (
    Counted("people after", "people before", 0.0, reach=8, before=False, people=True),
    Counted("people before", "people after", 0.0, reach=8, after=False, people=True),
    Counted("people", "people", 0.0, reach=8, people=True),
    Counted("next", "previous", 1.0, reach=1, before=False),
    Counted("previous", "next", 0.5, reach=1, after=False),
    Counted("later", "earlier", 2.0, reach=8, before=False),
    Counted("earlier", "later", 0.2, reach=8, after=False),
    Counted("sitting", "sitting", 1.0, reach=8, timed=1.0),
    Counted("together", "together", 0.5, reach=8, timed=0.5),
)
ALIKE, ALIKE_PULL, ALIKE_POWER, ALIKE_COUNT = (
    "alike",
    4.0,
    4,
    50,
)  # the nearest items by content, by cosine to a power
# The lent paths give behaviour to items that have none.
PATHS = (
    Path("two steps", "two steps", 0.7, "together", "together", BEHAVIOUR),
    Path("lent from", "lent to", 0.3, ALIKE, "together", LENT),
    Path("lent to", "lent from", 0.7, "together", ALIKE, LENT),
    Path("lent next", "lent previous", 0.5, "next", ALIKE, LENT),
    Path("lent previous", "lent next", 0.0, ALIKE, "previous", LENT),
)
PATH_WIDTH = 32  # a path follows this many links at each step

NAMES = (*(link.name for link in COUNTED), ALIKE, *(link.name for link in PATHS))
GROUPS = (*(BEHAVIOUR for _ in COUNTED), CONTENT, *(link.group for link in PATHS))
MIRRORS = (*(link.mirror for link in COUNTED), ALIKE, *(link.mirror for link in PATHS))
PULLS = (*(link.pull for link in COUNTED), ALIKE_PULL, *(link.pull for link in PATHS))
UNWEIGHED = 2  # the first channels serve only the wording of reasons
MOST_PEOPLE = 100  # a link counts no further
