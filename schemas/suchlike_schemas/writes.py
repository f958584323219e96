"""Live writes: as they are sent, and as they are stored."""

from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from suchlike_schemas import limits
from suchlike_schemas.parsing import Finite, Id

# A token holds an id, escaped and in base64, and a signature.
_TOKEN_LENGTH = 20 * limits.ID_LENGTH


class Event(Struct, kw_only=True, forbid_unknown_fields=True):
    """Something that a user did with an item."""

    user_id: Annotated[Id | None, Meta(description="Required, unless there is a token")] = None
    token: Annotated[
        Annotated[str, Meta(max_length=_TOKEN_LENGTH)] | None,
        Meta(description="From /v1/tokens; with a browser key it stands for user_id"),
    ] = None
    item_id: Id
    type: Annotated[str, Meta(max_length=100)] | None = None
    rating: Annotated[
        Finite | bool | None,
        Meta(description="On the scale of the log; true and false are its ends"),
    ] = None
    timestamp: Annotated[
        Finite | Annotated[str, Meta(max_length=100)] | None,
        Meta(description="ISO 8601, or epoch seconds or milliseconds; now by default"),
    ] = None
    event_id: Annotated[
        Id | None, Meta(description="With the same item, it counts once however often it is sent")
    ] = None
    session_id: Id | None = None
    order_id: Annotated[
        Id | None, Meta(description="With no type, it makes the event a purchase")
    ] = None
    quantity: Annotated[Finite | None, Meta(description="Units or plays; below 0, a return")] = None
    value: Annotated[
        Finite | None, Meta(description="What the event was worth in money, for the whole quantity")
    ] = None
    list_id: Annotated[Id | None, Meta(description="The list in which the item was shown")] = None


class Events(Struct, forbid_unknown_fields=True):
    """A batch of events."""

    events: Annotated[list[Event], Meta(max_length=limits.BATCH_EVENTS)]


class Items(Struct, forbid_unknown_fields=True):
    """A batch of items to add or change."""

    items: Annotated[list[dict[str, Any]], Meta(max_length=limits.BATCH_ITEMS)]


class Merged(Struct):
    """What came of merging one user into another."""

    merged: bool  # false if the source belongs to someone else, in which case nothing changed
    user_id: str  # the id under which the target is known


class StoredEvent(NamedTuple):
    """An event as the live store keeps it, with its ids as text and its time parsed."""

    user: str
    item: str
    type: str | None
    rating: float | None
    time: float  # epoch seconds
    event_id: str | None
    session: str | None = None
    order: str | None = None
    quantity: float | None = None
    value: float | None = None
    list_id: str | None = None
    variant: str | None = None  # the code under which it was sent, if that is not the item's id
    impression: bool = False  # it has no effect on a history, so reading one passes it over


class ItemChange(NamedTuple):
    """An upsert or a deletion as the live store keeps it."""

    id: str
    fields: bytes | None  # a JSON object to merge into the item; None deletes it
    vector: bytes | None = None  # float32, so that each worker need not encode the text again
    vector_key: str | None = None  # what the vector was made from
    variant: str | None = None  # the code of the one variant that the change is about


class Merge(NamedTuple):
    """A merge of two users as the live store keeps it."""

    position: int
    source: str
    target: str


class ListCount(NamedTuple):
    """How many lists one user was served under one variant, as the live store keeps it.

    Two counts with the same first three fields add up.
    """

    user_key: bytes
    round_id: str
    variant: str
    first_time: float  # epoch seconds
    last_time: float  # it expires like an event of this time
    lists: int
    # What had been credited to those lists by events that have since expired.
    clicks: int = 0
    orders: int = 0
    value: float = 0.0
