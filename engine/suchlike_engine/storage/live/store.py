"""The live store: three append-only streams of events, item changes and forgotten users.

Every write takes the next position in its stream, and writes become visible in order of position. So a reader that
has seen everything up to a mark only ever needs what is after it.

A database that fails over or is restored may lose its last writes, and give their positions to new ones. So a store's
identity is its name followed by each fork, a point at which that may have happened:
`NAME/TOKEN@EVENTS,ITEMS,FORGOTTEN`. Compare marks with `covers`, never by their identities.
"""

import os
import secrets
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Protocol

from suchlike_schemas import limits
from suchlike_schemas.errors import StoreUnavailable
from suchlike_schemas.manifest import Offsets
from suchlike_schemas.writes import ItemChange, StoredEvent

FORMAT = 2


class Store(Protocol):
    """Safe to share among threads and to carry over a fork. A failure raises StoreUnavailable."""

    is_local: bool  # it is the index folder's own file, which the first build made and nothing else stands in for

    def offsets(self) -> Offsets:
        """Cheap enough to call on every request."""

    def catch_up(self) -> None:
        """See now what other replicas have written, rather than within a second."""

    def add_events(self, events: Sequence[StoredEvent]) -> int:
        """All or none, synced. Returns how many were new, as an `event_id` counts once for each item."""

    def add_changes(self, changes: Sequence[ItemChange]) -> None: ...

    def forget(self, user: str) -> None:
        """Erase the user's events. Only `user_key(user)`, the time and each `event_key` are kept."""

    def expire(self, before: float, upto: int) -> int:
        """Remove the events up to position `upto` whose time is before `before`, and return how many."""

    def changes(self, after: int, upto: int) -> list[ItemChange]: ...

    def user_events(
        self, user: str, after: int, upto: int | None = None, limit: int = limits.HISTORY
    ) -> list[StoredEvent]:
        """The latest `limit` that are not impressions, in order."""

    def events(self, upto: int, after: int = 0) -> Iterator[list[StoredEvent]]:
        """Everything in the range, in order and in chunks."""

    def forgotten(self, after: int = 0) -> dict[str, float]:
        """When each user was last forgotten, by `user_key`, among the forgets after that position."""

    def copy_to(self, target: Path) -> None:
        """Write a consistent copy as a SQLite store, while others write."""

    def close(self) -> None: ...


def check_built_from(store: Store, built: Offsets) -> None:
    """Refuse a store that lacks the writes that a generation took in, or that has replaced the folder's own."""
    if not covers(store.offsets(), built):
        store.catch_up()
    offsets = store.offsets()
    is_another = common_offsets(offsets, built) is None
    if store.is_local and built.store and is_another:
        raise StoreUnavailable(
            "This index's live.sqlite is not the one it was built from: it was lost, emptied or replaced, or the "
            "build had a --store. Restore it from a backup, or pass that --store. To do without the writes that it "
            "held, build again with --force."
        )
    if not covers(offsets, built):
        fault = "is not the one it was built from" if is_another else "is older than the generation"
        raise StoreUnavailable(
            f"This index holds live writes, but the live store {fault}. Pass the --store that the build had, "
            "or restore the store from a backup. To do without those writes, build again with --force."
        )


def covers(offsets: Offsets, earlier: Offsets) -> bool:
    """Whether a store at `marks` holds every write that one at `earlier` held."""
    return positions(common_offsets(offsets, earlier) or Offsets()) == positions(earlier)


def common_offsets(one: Offsets, other: Offsets) -> Offsets | None:
    """The marks up to which both hold the same writes, or None if they are of different stores."""
    lineages = [one.store.split("/"), other.store.split("/")]
    shared = os.path.commonprefix(lineages)
    if not shared:
        return None
    ends: list[Sequence[int]] = [positions(one), positions(other)]
    for lineage in lineages:
        if len(lineage) > len(shared):
            fork = lineage[len(shared)]
            ends.append([int(position) for position in fork.partition("@")[2].split(",")])
    events, items, forgotten = map(min, *ends)
    return Offsets(events, items, forgotten, "/".join(shared))


def has_diverged(offsets: Offsets, earlier: Offsets) -> bool:
    """Whether the store has lost writes that it held at `earlier` for good, as opposed to lagging behind."""
    common = common_offsets(offsets, earlier)
    return common is not None and common.store != offsets.store and not covers(offsets, earlier)


def forked_identity(offsets: Offsets) -> str:
    """The identity under which a store at `marks` goes on when it may have lost later writes."""
    return f"{offsets.store}/{secrets.token_hex(4)}@{offsets.events},{offsets.items},{offsets.forgotten}"


def positions(offsets: Offsets) -> tuple[int, int, int]:
    return offsets.events, offsets.items, offsets.forgotten


def user_key(user: str) -> str:
    return digest(user).hex()


def event_key(event_id: str | None, item: str) -> bytes | None:
    """What makes an event count once. It outlives a forget, so that a retry does not bring the event back."""
    if event_id is None:
        return None
    return blake2b(digest(event_id) + digest(item), digest_size=16).digest()


def digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
