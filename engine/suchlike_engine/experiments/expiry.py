"""Erase old events, and keep what they were credited with in the results.

No item, list or order is kept: only each person's sums. Those stay under the person's key while
they are active, so that a forget still finds them. After that they belong to nobody.
"""

import math
import os
from collections.abc import Iterator
from operator import attrgetter

from suchlike_engine.experiments.crediting import Ledger
from suchlike_engine.experiments.people import as_counts, by_person, person_keys
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.live.list_buffer import NOBODY
from suchlike_schemas.writes import ListCount

_RANDOM_KEY_BYTES = 16


def expire(snapshot: Snapshot, before: float) -> int:
    """Erase the snapshot's events from before that time, and return how many they were."""
    store = snapshot.store
    assert store is not None
    rounds = [each for saved in snapshot.saved.by_name.values() for each in saved.rounds]
    carried: list[ListCount] = []
    if rounds:
        joined = snapshot.visitors.everyone_joined()
        keys = person_keys(joined)
        ledger = Ledger(snapshot, rounds, joined)
        credited = ledger.credits().by_round
        remaining = ledger.credits(since=before).by_round
        for round_ in rounds:
            stored = by_person(store.list_counts(round_.id), keys)
            now = by_person(as_counts(round_.id, credited[round_.id]), keys)
            later = by_person(as_counts(round_.id, remaining[round_.id]), keys)
            for key in stored.keys() | now.keys():
                carried += _carried(stored[key], now[key], later[key], before)
    return store.expire(before, snapshot.offsets.events, carried)


def _carried(
    stored: list[ListCount], now: list[ListCount], later: list[ListCount], before: float
) -> Iterator[ListCount]:
    """Yield what to add to the store so that one person's results stay the same.

    `now` is what their events are credited with, and `later` what those that stay will be.
    """
    if not later and all(count.last_time < before for count in stored):
        # The store is about to remove their counts. Copies stand in, under a key that is nobody's.
        key = os.urandom(_RANDOM_KEY_BYTES) if stored else NOBODY
        # Of the times, which could tell who it was, only their order stays.
        for order, count in enumerate(sorted(stored + now, key=attrgetter("first_time"))):
            yield count._replace(user_key=key, first_time=order, last_time=math.inf)
        return
    for count in stored:
        if count.last_time < before:
            # It adds nothing, and only keeps this count for as long as the person is active.
            yield count._replace(last_time=before, lists=0, clicks=0, orders=0, value=0.0)
    staying = {count.variant: count for count in later}
    for count in now:
        if rest := staying.get(count.variant):
            count = count._replace(
                clicks=count.clicks - rest.clicks,
                orders=count.orders - rest.orders,
                value=count.value - rest.value,
            )
        if count.clicks or count.orders or count.value:
            yield count._replace(last_time=before)
