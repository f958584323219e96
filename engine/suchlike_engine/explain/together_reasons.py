"""Say why an item goes with a cart.

No reason has a count. Under a public key, a link that fewer than MIN_PEOPLE made is worded just as
one that no basket made, so that it does not tell what somebody bought.
"""

from typing import NamedTuple

from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.together.model import BasketKind
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_schemas.results import Why


class _Wording(NamedTuple):
    """The reason for two items that have shared a basket."""

    kind: str
    by_few: str
    by_crowd: str


_SHARED_BASKET = {
    "orders": _Wording(
        "bought_together", "Bought together with {}", "Often bought together with {}"
    ),
    "sessions": _Wording(
        "same_visit", "Seen in the same visit as {}", "Often seen in the same visit as {}"
    ),
    "histories": _Wording("chosen_together", "Chosen along with {}", "Often chosen along with {}"),
}


def linked_reason(reasons: Reasons, basket: BasketKind, source: int, people: int) -> Why:
    """Return the reason for an item that so many people had in one basket with the cart's row."""
    is_often = people >= MIN_PEOPLE
    if not people or (reasons.visibility.is_public and not is_often):
        return _guess(reasons, source)
    wording = _SHARED_BASKET[basket]
    why = _naming(reasons, source, wording.kind, wording.by_crowd if is_often else wording.by_few)
    why.args["often"] = is_often
    return why


def borrowed_reason(reasons: Reasons, source: int) -> Why:
    """Return the reason for an item that has shared a basket with one like the cart's row."""
    if reasons.visibility.is_public:
        return _guess(reasons, source)
    return _naming(reasons, source, "goes_with_similar", "Goes with items like {}")


def _guess(reasons: Reasons, source: int) -> Why:
    return _naming(reasons, source, "may_go_with", "May go with {}")


def _naming(reasons: Reasons, source: int, kind: str, sentence: str) -> Why:
    title = reasons.name(source)
    because = reasons.because(source)
    titles = [title] if because else []
    return Why(sentence.format(title), because, {}, kind, {"titles": titles})
