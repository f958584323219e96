"""The live store: three append-only streams of events, item changes and forgotten users.

Every write takes the next position in its stream, and writes become visible in order of position.
`Offsets` holds the last position of each stream. So a reader that has seen everything up to some
offsets only ever needs what is after them.

A database that fails over or is restored may lose its last writes, and give their positions to new
ones. So a store's identity is its name followed by each fork, a point at which that may have
happened: `NAME/TOKEN@EVENTS,ITEMS,FORGOTTEN`. Compare offsets with `covers`, never by their
identities.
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

FORMAT = 2  # of the store's tables; `migrations` has a step from each earlier one

_DIGEST_BYTES = 16  # stores hold keys of this size, so it cannot change


class Store(Protocol):
    """A live store. It is safe to share among threads and to carry over a fork.

    A failure raises StoreUnavailable. A range of positions leaves out `after`, and takes in `upto`.
    """

    # It is the index folder's own file, which the first build made and nothing else stands in for.
    is_local: bool

    def offsets(self) -> Offsets:
        """Return the last position of each stream. It is cheap enough for every request."""

    def catch_up(self) -> None:
        """See now what other replicas have written, rather than within a second."""

    def add_events(self, events: Sequence[StoredEvent]) -> int:
        """Append all of the events or none, durably, and return how many were new.

        An `event_id` counts once for each item.
        """

    def add_changes(self, changes: Sequence[ItemChange]) -> None:
        """Append all of the item changes or none, durably."""

    def forget(self, user: str) -> None:
        """Erase a user's events. Only `user_key(user)`, the time and each `event_key` stay."""

    def expire(self, before: float, upto: int) -> int:
        """Remove the events up to position `upto` from before that time, and count them."""

    def changes(self, after: int, upto: int) -> list[ItemChange]:
        """Return the item changes in the range, in order."""

    def user_events(
        self, user: str, after: int, upto: int | None = None, limit: int = limits.HISTORY
    ) -> list[StoredEvent]:
        """Return a user's latest `limit` events in the range, in order, without impressions."""

    def events(self, upto: int, after: int = 0) -> Iterator[list[StoredEvent]]:
        """Yield the events in the range, in order and in chunks."""

    def forgotten(self, after: int = 0) -> dict[str, float]:
        """Return when each user was last forgotten after that position, by `user_key`."""

    def copy_to(self, target: Path) -> None:
        """Write a consistent copy as a SQLite store, while others write."""

    def close(self) -> None:
        """Release the store's connections and threads."""


def check_built_from(store: Store, built: Offsets) -> None:
    """Refuse a store that lacks a generation's writes, or that has replaced the folder's own."""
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
    """Return whether a store at `offsets` holds every write that one at `earlier` held."""
    return positions(common_offsets(offsets, earlier) or Offsets()) == positions(earlier)


def common_offsets(one: Offsets, other: Offsets) -> Offsets | None:
    """Return the offsets up to which both hold the same writes, or None for two stores."""
    lineages = [one.store.split("/"), other.store.split("/")]
    shared = os.path.commonprefix(lineages)
    if not shared:
        return None
    ends: list[Sequence[int]] = [positions(one), positions(other)]
    for lineage in lineages:
        if len(lineage) > len(shared):
            # Whatever came after its first fork that the other lacks is its own.
            fork = lineage[len(shared)]
            _, _, forked_at = fork.partition("@")
            ends.append([int(position) for position in forked_at.split(",")])
    events, items, forgotten = map(min, *ends)
    return Offsets(events, items, forgotten, "/".join(shared))


def has_diverged(offsets: Offsets, earlier: Offsets) -> bool:
    """Return whether the store has lost writes that it held at `earlier`, and not just lags."""
    common = common_offsets(offsets, earlier)
    return common is not None and common.store != offsets.store and not covers(offsets, earlier)


def forked_identity(offsets: Offsets) -> str:
    """Return the identity under which a store at `offsets` goes on, if it may have lost writes."""
    return f"{offsets.store}/{secrets.token_hex(4)}@{offsets.events},{offsets.items},{offsets.forgotten}"


def positions(offsets: Offsets) -> tuple[int, int, int]:
    """Return the last position of each stream, without the store's identity."""
    return offsets.events, offsets.items, offsets.forgotten


def user_key(user: str) -> str:
    """Return the hash by which the store knows a user, even a forgotten one."""
    return digest(user).hex()


def event_key(event_id: str | None, item: str) -> bytes | None:
    """Return the key by which an event counts once, or None if it has no id.

    It outlives a forget, so that a retry does not bring the event back.
    """
    if event_id is None:
        return None
    return blake2b(digest(event_id) + digest(item), digest_size=_DIGEST_BYTES).digest()


def digest(text: str) -> bytes:
    """Return a hash of a text, from which the text cannot be read back."""
    return blake2b(text.encode(errors="surrogatepass"), digest_size=_DIGEST_BYTES).digest()
