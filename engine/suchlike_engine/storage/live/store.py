"""The live store: streams of events, item changes, forgets, merges, settings and counts of lists.

Every write takes the next position in its stream, and writes become visible in order of position.
`Offsets` holds the last position of each stream. So a reader that has seen everything up to some
offsets only ever needs what is after them.

A database that fails over or is restored may lose its last writes, and give their positions to new
ones. So a store's identity is its name followed by each fork, a point at which that may have
happened: `NAME/TOKEN@POSITIONS`. Compare offsets with `covers`, never by their identities.
"""

import operator
import os
import secrets
from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Protocol

from msgspec.structs import astuple, replace

from suchlike_schemas import limits
from suchlike_schemas.errors import StoreUnavailable
from suchlike_schemas.manifest import Offsets
from suchlike_schemas.writes import ItemChange, ListCount, Merge, StoredEvent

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

    def add_merge(self, source: str, target: str) -> None:
        """Append a merge, durably, unless the source has been merged before."""

    def add_setting(self, name: str, value: bytes | None) -> None:
        """Append a setting's new value, durably. None deletes it."""

    def count_list(self, round_id: str, variant: str, user: str | None) -> None:
        """Count a served list in memory. It is written within a second or so, or on closing."""

    def flush_lists(self) -> None:
        """Write now the lists that this process has counted. A failure is only logged."""

    def forget(self, *users: str) -> None:
        """Erase the users' events, merges and counts of lists, all or none.

        Only each `user_key`, the time and each `event_key` stay.
        """

    def expire(self, before: float, upto: int, carried: Sequence[ListCount] = ()) -> int:
        """Remove the events up to position `upto` from before that time, and count them.

        In the same transaction, `carried` is added to the counts of lists, and those whose last
        time is then before that time are removed.
        """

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

    def forgotten_at(self, user: str) -> float | None:
        """Return when a user was last forgotten, if ever."""

    def merges(self, after: int = 0) -> list[Merge]:
        """Return the merges after that position, in order."""

    def merges_of(self, users: Collection[str]) -> list[Merge]:
        """Return the merges that have any of these users as their source or their target."""

    def settings(self, after: int, upto: int) -> dict[str, bytes | None]:
        """Return the last value in the range of each setting that has one there."""

    def list_counts(self, round_id: str) -> list[ListCount]:
        """Return the counts of lists that have been written for a round."""

    def first_variant(
        self, round_id: str, variants: Collection[str], users: Collection[str]
    ) -> str | None:
        """Return which of its variants had the first list that any of these users was served in a round."""

    def event_types(self, upto: int) -> set[str]:
        """Return the name of every type of event up to that position."""

    def events_to_credit(self, upto: int, types: Collection[str]) -> Iterator[list[StoredEvent]]:
        """Yield, as `events` does, those that have one of these types, a list, an order or a quantity."""

    def secret(self) -> bytes:
        """Return the random bytes that the store was made with. Its copies have the same."""

    def copy_to(self, target: Path) -> None:
        """Write a consistent copy as a SQLite store, while others write."""

    def close(self) -> None:
        """Flush the counts of lists, and release the store's connections and threads."""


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
    if offsets.store == earlier.store:
        return all(map(operator.ge, positions(offsets), positions(earlier)))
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
    return offsets_at(list(map(min, *ends)), "/".join(shared))


def has_diverged(offsets: Offsets, earlier: Offsets) -> bool:
    """Return whether the store has lost writes that it held at `earlier`, and not just lags."""
    common = common_offsets(offsets, earlier)
    return common is not None and common.store != offsets.store and not covers(offsets, earlier)


def forked_identity(offsets: Offsets) -> str:
    """Return the identity under which a store at `offsets` goes on, if it may have lost writes."""
    forked_at = ",".join(map(str, positions(offsets)))
    return f"{offsets.store}/{secrets.token_hex(4)}@{forked_at}"


def positions(offsets: Offsets) -> tuple[int, ...]:
    """Return the last position of each stream, without the store's identity."""
    return astuple(offsets)[:-1]


def offsets_at(last: Sequence[int], identity: str) -> Offsets:
    """Return the offsets that have these `positions`."""
    return replace(Offsets(*last), store=identity)  # type: ignore[arg-type]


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
