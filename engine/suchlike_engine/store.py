"""The live store: three append-only streams of events, item changes and forgotten users.

Every write takes the next position in its stream, and writes become visible in order of position. So a reader that
has seen everything up to a mark only ever needs what is after it.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Protocol

from suchlike_schemas.manifest import Marks
from suchlike_schemas.writes import ItemChange, StoredEvent

FORMAT = 1


class Store(Protocol):
    """Safe to share among threads and to carry over a fork. A failure raises StoreUnavailable."""

    def marks(self) -> Marks:
        """Cheap enough to call on every request."""

    def add_events(self, events: Sequence[StoredEvent]) -> int:
        """All or none, synced. Returns how many were new, as a repeated `event_id` counts once."""

    def add_changes(self, changes: Sequence[ItemChange]) -> None: ...

    def forget(self, user: str) -> None:
        """Erase the user's events, and keep only `user_key(user)` and the time."""

    def changes(self, after: int, upto: int) -> list[ItemChange]: ...

    def user_events(self, user: str, after: int) -> list[StoredEvent]:
        """In order; at most the latest `limits.HISTORY`."""

    def item_events(self, item: str, after: int, limit: int) -> list[StoredEvent]:
        """Latest first."""

    def events(self, upto: int) -> Iterator[list[StoredEvent]]:
        """Everything, in order and in chunks."""

    def item_counts(self, after: int, upto: int) -> dict[str, int]:
        """Events per item, dislikes aside."""

    def forgotten(self) -> dict[str, float]:
        """When each user was last forgotten, by `user_key`."""

    def close(self) -> None: ...


def user_key(user: str) -> str:
    return digest(user).hex()


def digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
