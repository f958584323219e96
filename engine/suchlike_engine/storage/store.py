"""The live store: three append-only streams of events, item changes and forgotten users.

Every write takes the next position in its stream, and writes become visible in order of position. So a reader that
has seen everything up to a mark only ever needs what is after it.
"""

from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Protocol

from suchlike_schemas.errors import StoreUnavailable
from suchlike_schemas.manifest import Marks
from suchlike_schemas.writes import ItemChange, StoredEvent

FORMAT = 1

Weigh = Callable[[str | None, float | None], float]  # from an event's type and rating


class Store(Protocol):
    """Safe to share among threads and to carry over a fork. A failure raises StoreUnavailable."""

    def marks(self) -> Marks:
        """Cheap enough to call on every request."""

    def catch_up(self) -> None:
        """See now what other replicas have written, rather than within a second."""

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

    def item_counts(self, after: int, upto: int, weigh: Weigh) -> dict[str, int]:
        """Per item, how many events weigh more than nothing."""

    def forgotten(self) -> dict[str, float]:
        """When each user was last forgotten, by `user_key`."""

    def copy_to(self, target: Path) -> None:
        """Write a consistent copy as a SQLite store, while others write."""

    def close(self) -> None: ...


def check_built_from(store: Store, built: Marks) -> None:
    """A generation skips the writes up to its marks. In any other store it would skip the wrong ones, silently."""
    if not covers(store.marks(), built):
        store.catch_up()
    if not covers(marks := store.marks(), built):
        fault = "is older than the generation" if marks.store == built.store else "is not the one it was built from"
        raise StoreUnavailable(
            f"This index holds live writes, but the live store {fault}. Pass the --store that the build had, "
            "or restore the store from a backup. To do without those writes, build again with --force."
        )


def covers(marks: Marks, earlier: Marks) -> bool:
    """Whether a store at `marks` holds every write that one at `earlier` held."""
    pairs = list(zip(positions(marks), positions(earlier), strict=True))
    return not any(positions(earlier)) or (marks.store == earlier.store and all(now >= then for now, then in pairs))


def positions(marks: Marks) -> tuple[int, int, int]:
    return marks.events, marks.items, marks.forgotten


def user_key(user: str) -> str:
    return digest(user).hex()


def digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
