"""What a page may say of its own visitor. Anyone can write it, so only what is listed passes."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from suchlike_engine.storage.live.store import digest
from suchlike_engine.values.cells import parse_id
from suchlike_schemas.errors import Forbidden, OverLimit, shown
from suchlike_schemas.parsing import Id
from suchlike_schemas.writes import Event

# The engine reads many other names as purchases or opinions, and the owner may weigh any name.
_CART_TYPES = ("cart", "add_to_cart", "remove_from_cart")
_TYPES = ("view", "click", *_CART_TYPES)
_FIELDS = ("token", "item_id", "type", "quantity", "list_id", "session_id", "event_id")

_MOST_EVENTS = 20  # in one request
_MOST_QUANTITY = 100
# It is stored as it was sent, so it bounds the size of an event.
_LONGEST_LIST_ID_BYTES = 200


def check_count(events: Sequence[Event]) -> None:
    """Raise if there are more events than a page may send at once."""
    if len(events) > _MOST_EVENTS:
        raise OverLimit(
            f"A browser key may send {_MOST_EVENTS} events at once, not {len(events):,}."
        )


def check_event(event: Event) -> None:
    """Raise unless a page may send this event."""
    for name, value in asdict(event).items():
        if value is not None and name not in _FIELDS:
            raise Forbidden(
                f"`{name}` needs a secret key. A browser key may send: {', '.join(_FIELDS)}."
            )
    if event.token is None:
        raise Forbidden("A browser key must send a `token`. Get one from POST /v1/tokens.")
    kind = _type(event)
    if kind not in _TYPES:
        raise Forbidden(
            f"The type {shown(event.type)} needs a secret key. A browser key may send: {', '.join(_TYPES)}."
        )
    # With no type a quantity would make it a purchase, and below 0 a return.
    if event.quantity is not None and not (
        kind in _CART_TYPES and 0 < event.quantity <= _MOST_QUANTITY
    ):
        raise Forbidden(
            f"With a browser key, `quantity` is only for a cart, above 0 and up to {_MOST_QUANTITY}."
        )
    if len(str(event.list_id).encode()) > _LONGEST_LIST_ID_BYTES:
        raise OverLimit(f"{shown(event.list_id)} is too long to be a `list_id`.")


def confined(event: Event, user: str) -> Event:
    """Return a page's event as this user's, with ids that cannot be those of anyone else."""
    return replace(
        event,
        user_id=user,
        token=None,
        type=_type(event),
        event_id=_own_id(user, event.event_id),
        session_id=_own_id(user, event.session_id),
    )


def _type(event: Event) -> str:
    return (event.type or "").strip().lower() or "view"


def _own_id(user: str, chosen: Id | None) -> str | None:
    """Return a short id that stands for the one that this user's page chose."""
    if chosen is None:
        return None
    return digest(repr((user, parse_id(chosen)))).hex()
