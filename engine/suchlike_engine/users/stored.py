"""What a generation stores about its users."""

from dataclasses import dataclass, fields
from typing import NamedTuple

from suchlike_engine.compute.strings import Strings
from suchlike_engine.users.histories import Histories
from suchlike_engine.users.visitors import VisitorArrays


@dataclass(eq=False, repr=False)
class Strays(Histories):
    """Logged events on items that the catalog lacks. They count once an upsert brings the item."""

    ids: Strings  # of those items; an event's row is a position here

    @classmethod
    def on_items(cls, histories: Histories, ids: Strings) -> "Strays":
        """Return these histories, with the ids that their rows stand for."""
        stored = {field.name: getattr(histories, field.name) for field in fields(histories)}
        return cls(**stored, ids=ids)


class UserArrays(NamedTuple):
    """The logged and live events that a build took in."""

    histories: Histories  # on the catalog's items; an event's row is a built row
    strays: Strays
    visitors: VisitorArrays
