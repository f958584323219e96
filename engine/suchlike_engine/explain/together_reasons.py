"""Say why an item goes with a cart."""

from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.together.model import BasketKind
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_schemas.results import Why

# By kind of basket: the reason's kind, its sentence for a few people, and that for a crowd.
_SHARED_BASKET = {
    "orders": ("bought_together", "Bought together with {}", "Often bought together with {}"),
    "sessions": (
        "same_visit",
        "Seen in the same visit as {}",
        "Often seen in the same visit as {}",
    ),
    "histories": ("also_chosen", "Also chosen with {}", "People who chose {} also chose this"),
}


def linked_reason(reasons: Reasons, kind: BasketKind, source: int, people: int) -> Why:
    """Return the reason for an item that so many people had in one basket with the cart's row."""
    is_often = people >= MIN_PEOPLE
    if not people or (reasons.visibility.is_public and not is_often):
        return _naming(reasons, source, "may_go_with", "May go with {}")
    reason_kind, by_few, by_crowd = _SHARED_BASKET[kind]
    why = _naming(reasons, source, reason_kind, by_crowd if is_often else by_few)
    why.args["often"] = is_often
    return why


def borrowed_reason(reasons: Reasons, source: int) -> Why:
    """Return the reason for an item that is linked to the content neighbours of the cart's row."""
    return _naming(reasons, source, "goes_with_similar", "Goes with items like {}")


def _naming(reasons: Reasons, source: int, kind: str, sentence: str) -> Why:
    title = reasons.name(source)
    because = list(reasons.visibility.ids_by_row([source]).values())
    titles = [title] if because else []
    return Why(sentence.format(title), because, {}, kind, {"titles": titles})
