"""The ids that browsers are given. Anyone can ask for as many as they like."""

import re
import secrets

_RANDOM_BYTES = 16
_VISITOR_ID = re.compile(rf"visitor-[0-9a-f]{{{2 * _RANDOM_BYTES}}}")


def new_visitor_id() -> str:
    """Return an id that nobody has had."""
    return f"visitor-{secrets.token_hex(_RANDOM_BYTES)}"


def is_visitor_id(user: str) -> bool:
    """Tell whether an id is of the form that `new_visitor_id` makes."""
    return _VISITOR_ID.fullmatch(user) is not None
