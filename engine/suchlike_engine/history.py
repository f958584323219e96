"""Who did what: the weight of an event, the built histories, and one request's taste."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from suchlike_engine.jit import kernel
from suchlike_engine.parts import NO_FLOATS, NO_ROWS, Array, Floats, Mask, Parts, Rows, prefixed, under
from suchlike_engine.strings import StringTable, pack_table
from suchlike_schemas.manifest import RatingScale

LIKE, DISLIKE = 2.0, -2.0
_OPINIONS = dict.fromkeys(("like", "liked", "love", "favorite", "favourite", "thumbsup", "upvote"), LIKE) | (
    dict.fromkeys(("dislike", "disliked", "thumbsdown", "downvote", "hide", "notinterested"), DISLIKE)
    | dict.fromkeys(("return", "returned", "refund", "refunded"), -1.0)
)
_ACTIONS = {
    **dict.fromkeys(("purchase", "purchased", "buy", "bought", "order", "transaction", "checkout"), 3.0),
    **dict.fromkeys(("cart", "addtocart", "basket", "addtobasket", "wishlist", "addtowishlist"), 2.0),
    **dict.fromkeys(("save", "bookmark", "share"), 2.0),
    **dict.fromkeys(("skip", "skipped"), -0.5),
    **dict.fromkeys(("impression", "removefromcart", "unlike"), 0.0),
}


def weigh_type(name: str | None, custom: Mapping[str, float]) -> tuple[float, bool]:
    """An event's weight, and whether it states an opinion. A view, or any unknown type, weighs 1."""
    key = _plain(name or "view")
    for known, weight in custom.items():
        if _plain(known) == key:
            return weight, weight < 0 or key in _OPINIONS
    return _OPINIONS.get(key, _ACTIONS.get(key, 1.0)), key in _OPINIONS


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def weigh_events(by_type: Array, ratings: Array, scale: RatingScale) -> tuple[Floats, Mask]:
    """`by_type` holds what `weigh_type` gives for each event. A rating, where there is one, overrules it.

    The top of the scale is a like, the middle a faint yes, and the lower part pushes away.
    """
    low, high = scale.low, scale.high
    rated, by_rating = ~np.isnan(ratings), 3.2 * np.clip((ratings - low) / (high - low), 0, 1) - 1.2
    return np.where(rated, by_rating, by_type[:, 0]).astype(np.float32), rated | (by_type[:, 1] > 0)


class Taste(NamedTuple):
    """Events, oldest first. A weight below 0 pushes away. An unknown time is NaN."""

    rows: Rows = NO_ROWS
    weights: Floats = NO_FLOATS
    times: Array = np.zeros(0)
    stated: Mask = np.zeros(0, bool)  # a rating, a like or a dislike

    @classmethod
    def of(cls, rows: list[int], weight: float) -> "Taste":
        size = len(rows)
        return cls(
            np.array(rows, np.int64), np.full(size, weight, np.float32), np.full(size, np.nan), np.ones(size, bool)
        )

    def then(self, later: "Taste") -> "Taste":
        if not len(self.rows) or not len(later.rows):
            return self if len(self.rows) else later
        pairs: Iterable[tuple[Array, Array]] = zip(self._asdict().values(), later._asdict().values(), strict=True)
        return Taste(*map(np.concatenate, pairs))

    def take(self, places: Array | slice) -> "Taste":
        return Taste(self.rows[places], self.weights[places], self.times[places], self.stated[places])

    def merged(self) -> "Taste":
        """Each item once, where it last appears: with the latest stated opinion, or else its strongest event."""
        if len(set(self.rows.tolist())) == len(self.rows):
            return self
        weights, stated, last = self.weights.copy(), self.stated.copy(), np.ones(len(self.rows), bool)
        merge_repeats(self.rows, weights, stated, np.argsort(self.rows, kind="stable"), last)
        return Taste(self.rows[last], weights[last], self.times[last], stated[last])


@kernel
def merge_repeats(keys: Rows, weights: Floats, stated: Mask, order: Rows, last: Mask) -> None:
    """`order` sorts `keys` stably. Each key's last event takes the merged weight; the others are unmarked in `last`."""
    for at in range(1, len(order)):
        earlier, later = order[at - 1], order[at]
        if keys[earlier] == keys[later]:
            last[earlier] = False
            if stated[earlier] and not stated[later]:
                weights[later], stated[later] = weights[earlier], True
            elif not stated[later]:
                weights[later] = max(weights[earlier], weights[later])


class Histories(NamedTuple):
    """Every user's events, repeats included: those of user u are events[starts[u]:starts[u + 1]]."""

    users: StringTable
    starts: Rows
    events: Taste

    @classmethod
    def load(cls, parts: Parts) -> "Histories":
        return cls(StringTable(under("users", parts)), parts["starts"], Taste(*(parts[name] for name in Taste._fields)))

    @staticmethod
    def pack(users: list[str], starts: Rows, events: Taste) -> dict[str, Array]:
        return prefixed("users", pack_table(users)) | {"starts": starts} | events._asdict()

    def owners(self) -> Rows:
        """The user of each event."""
        return np.repeat(np.arange(len(self.users)), np.diff(self.starts))

    def of(self, user: str) -> Taste:
        at = self.users.find(user)
        return self.events.take(slice(self.starts[at], self.starts[at + 1])) if at >= 0 else Taste()
