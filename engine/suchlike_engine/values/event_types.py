"""Event types: what each name means, what it weighs and what it undoes."""

import re
from collections.abc import Mapping
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Mask

# The weights of a like and a dislike, where a view weighs 1.
LIKE = 2.0
DISLIKE = -2.0


class Action(IntEnum):
    """What the person did. Generations store these numbers, so none ever changes its meaning."""

    UNKNOWN = 0
    VIEW = 1
    IMPRESSION = 2
    PLAY = 3
    SHARE = 4
    WISHLIST = 5
    CART = 6
    CHECKOUT = 7
    PURCHASE = 8
    LIKE = 9
    DISLIKE = 10
    SKIP = 11
    RETURN = 12
    CANCEL = 13
    REMOVE_FROM_CART = 14
    REMOVE_FROM_WISHLIST = 15
    UNLIKE = 16
    UNDISLIKE = 17


# What an event adds to a history, unless the owner's `event_weights` say otherwise.
DEFAULT_WEIGHTS = {
    Action.UNKNOWN: 1.0,
    Action.VIEW: 1.0,
    Action.IMPRESSION: 0.0,
    Action.PLAY: 1.0,
    Action.SHARE: 2.0,
    Action.WISHLIST: 2.0,
    Action.CART: 2.0,
    Action.CHECKOUT: 2.0,
    Action.PURCHASE: 3.0,
    Action.LIKE: LIKE,
    Action.DISLIKE: DISLIKE,
    Action.SKIP: -0.5,
    # Below 0, so that the item is neither cited nor recommended again. Only just, because people
    # send back a wrong size as often as a wrong kind of thing.
    Action.RETURN: -0.1,
    Action.CANCEL: 0.0,
    Action.REMOVE_FROM_CART: 0.0,
    Action.REMOVE_FROM_WISHLIST: 0.0,
    Action.UNLIKE: 0.0,
    Action.UNDISLIKE: 0.0,
}

# The earlier events of the same user and item that each action takes back.
UNDOES = {
    Action.RETURN: (Action.PURCHASE,),
    Action.CANCEL: (Action.PURCHASE, Action.CHECKOUT, Action.CART),
    Action.REMOVE_FROM_CART: (Action.CART, Action.CHECKOUT),
    Action.REMOVE_FROM_WISHLIST: (Action.WISHLIST,),
    Action.UNLIKE: (Action.LIKE,),
    Action.UNDISLIKE: (Action.DISLIKE,),
    Action.PURCHASE: (Action.RETURN,),
}

# An opinion overrules the events before it, where otherwise the strongest event on an item decides.
_OPINIONS = {Action.LIKE, Action.DISLIKE, Action.RETURN}

# Pieces that several of the patterns below share.
_REMOVAL = r"(?:remov|delet|clear|empt)"
_CART = r"(?:cart|basket|bag\b|trolley|panier|warenkorb)"
_WISHLIST = r"(?:wish|watchlist|bookmark|\bsave|readinglist|playlist|queue)"
_LIKE = r"(?:like|\blove|favou?rit|\bfave?\b|thumbs?up|upvot|\bfollow|\bstar(?:red)?\b|\bheart(?:ed)?\b)"

# Searched for in a name without its case, spaces and punctuation, so `\b` is its start or end. The
# first match decides: what takes back comes before what it takes back, and a list of products
# before a product. They cover the e-commerce events of GA4, Segment, Shopify and Meta.
_PATTERNS = [
    (
        Action.IMPRESSION,
        r"coupon|orderupdated|sortorder|view(?:ed)?order|order(?:status|history|page)?view|policy",
    ),
    (Action.IMPRESSION, r"(?:refund|return)(?:request)?(?:denied|declined|rejected)"),
    (Action.UNDISLIKE, rf"\bun(?:dislike|hid|block|mute)|{_REMOVAL}.*dislike|dislike.*{_REMOVAL}"),
    (
        Action.REMOVE_FROM_WISHLIST,
        rf"{_REMOVAL}.*{_WISHLIST}|{_WISHLIST}.*{_REMOVAL}|\bun(?:save|bookmark|wish)",
    ),
    (Action.UNLIKE, rf"{_REMOVAL}.*{_LIKE}|{_LIKE}.*{_REMOVAL}|un(?:like|love|fav|follow|star)"),
    (Action.RETURN, r"refund|return(?!ing|visit)|chargeback|creditnote|retour|\brma\b"),
    (
        Action.CANCEL,
        r"cancel|\bvoid|voided|unsubscrib|storn|(?:order|payment)(?:failed|declined|deleted)",
    ),
    (Action.REMOVE_FROM_CART, rf"{_REMOVAL}|\buncart"),
    (
        Action.DISLIKE,
        r"dislike|thumbs?down|downvot|\bhid(?:e|den)|hidden\b|notinterested|\bblock|blocked\b|\bhated?\b",
    ),
    (Action.DISLIKE, r"notliked?|negative|\bdown\b|\bbad\b|notrecommend|\bnope\b|swipeleft"),
    (Action.SKIP, r"skip|dismiss"),
    (Action.VIEW, r"click|select|\btap|quickview"),
    (
        Action.IMPRESSION,
        r"impression|\bshown?\b|exposure|itemlist|productlist|listview|viewlist|promotion|search",
    ),
    (
        Action.IMPRESSION,
        rf"view{_CART}|{_CART}(?:page)?view|abandon|(?:collection|category|home)(?:page)?view",
    ),
    (Action.IMPRESSION, r"viewcategory|viewcollection"),
    (Action.SHARE, r"share"),
    (Action.PURCHASE, r"\bcheckout\b|checkoutcomplete|completecheckout|completepayment"),
    (Action.CHECKOUT, r"checkout|paymentinfo|shippinginfo"),
    # These follow a purchase, and must not count as a second one that a refund would leave
    # standing.
    (Action.CHECKOUT, r"order(?:fulfill?ed|shipped|delivered|dispatched)"),
    (
        Action.PURCHASE,
        r"purchas|\bbuy|bought|(?<![bc])order|transaction|\bsales?\b|\bsold\b|\bpaid\b|conversion",
    ),
    (Action.PURCHASE, r"\b(?:payment|invoice|completed)\b"),
    (Action.CART, rf"addedto{_CART}|addto{_CART}"),
    (Action.WISHLIST, _WISHLIST),
    (Action.CART, rf"{_CART}|(?:product|item)added\b|added(?:product|item)\b|\badd\b|\batc\b"),
    (Action.LIKE, rf"{_LIKE}|positive|\bup\b|\bgood\b|swiperight"),
    (Action.PLAY, r"(?<!dis)play|listen|watch|stream|scrobble"),
    (
        Action.VIEW,
        r"view|visit|detail|\bpv\b|\bread\b|\bopen|\bseen\b|\brat(?:e|ed|ing)\b|download",
    ),
]


def is_any_of(*actions: Action) -> Mask:
    """Return a lookup table (actions,) that is true for these actions.

    On a short history, to index it by an array of actions is far quicker than `np.isin`.
    """
    table = np.zeros(len(Action), bool)
    table[list(actions)] = True
    return table


class EventType(NamedTuple):
    """What the events of one type name mean."""

    action: Action
    weight: float
    stated: bool  # it is an opinion

    @property
    def has_no_effect(self) -> bool:
        """Whether it neither weighs anything nor undoes anything, like an impression."""
        return self.weight == 0 and self.action not in UNDOES


def event_type(name: str | None, custom: Mapping[str, float]) -> EventType:
    """Return what events of this name mean.

    `custom` holds the owner's weights, by the same name or by the action's.
    """
    return _event_type(name, tuple(custom.items()))


@lru_cache(4_096)
def _event_type(name: str | None, custom: tuple[tuple[str, float], ...]) -> EventType:
    key = _key(name or "view")
    action = _action_of(key)
    weights = {_key(named): weight for named, weight in custom}
    weight = weights.get(key, weights.get(_key(action.name)))
    if weight is None:
        return EventType(action, DEFAULT_WEIGHTS[action], action in _OPINIONS)
    if weight > 0 and DEFAULT_WEIGHTS[action] <= 0:
        # The owner says that it shows interest, as when a library's "return" ends a loan, so it
        # undoes nothing.
        return EventType(Action.VIEW, weight, False)
    if action is Action.UNKNOWN:
        action = Action.VIEW
    return EventType(action, weight, weight < 0 or action in _OPINIONS)


def _action_of(key: str) -> Action:
    for action, pattern in _PATTERNS:
        if re.search(pattern, key):
            return action
    return Action.UNKNOWN


def describe_type(name: str | None, custom: Mapping[str, float]) -> str:
    """Say in a few words what events of this name do, such as "purchase, weight 3"."""
    action, weight, _ = event_type(name, custom)
    words = f"{_label(action)}, weight {weight:g}"
    if action in UNDOES and action is not Action.PURCHASE:
        words += f", undoes a {_label(UNDOES[action][0])}"
    return words


def _label(action: Action) -> str:
    return action.name.lower().replace("_", " ")


def _key(name: str) -> str:
    """Return a name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))
