"""Give a request under a scenario its variant and its `list_id`, and count the list."""

from typing import NamedTuple

from suchlike_engine.experiments.list_ids import new_list_id
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.live.store import Store, digest
from suchlike_engine.storage.saved import Round

# The variant under which the lists with no user are counted, where there are several to compare.
NO_VARIANT = ""


class Serving(NamedTuple):
    """What an answer under a scenario carries, and where its list is counted."""

    variant: str | None  # None if the scenario has no variants
    list_id: str
    round_id: str
    counted_under: str  # a variant, or NO_VARIANT
    user: str | None


def serve(snapshot: Snapshot, name: str, user: str | None) -> Serving:
    """Pick the variant for one query, or raise UnknownScenario."""
    assert snapshot.store is not None
    saved = snapshot.saved.require(name)
    round_ = saved.rounds[0]
    user = (user or "").strip() or None
    if user is None:
        variant = round_.variants[0]
        counted_under = variant_without_user(round_)
    else:
        ids = snapshot.visitors.all_ids(user)
        user = ids[0]
        variant = _variant_of(snapshot.store, round_, ids)
        counted_under = variant
    list_id = new_list_id(snapshot.secret, round_, variant, user)
    named = variant if saved.scenario.variants else None
    return Serving(named, list_id, round_.id, counted_under, user)


def count_list(snapshot: Snapshot, serving: Serving) -> None:
    """Count a list once it is made. A query that fails showed nothing that could be clicked."""
    assert snapshot.store is not None
    snapshot.store.count_list(serving.round_id, serving.counted_under, serving.user)


def variant_without_user(round_: Round) -> str:
    """Return where a list with no user counts. All of them get the first variant, so not there."""
    return NO_VARIANT if len(round_.variants) > 1 else round_.variants[0]


def _variant_of(store: Store, round_: Round, ids: list[str]) -> str:
    """Return the variant of the person with these ids: the first that they saw under any of them."""
    if len(round_.variants) == 1:
        return round_.variants[0]
    if len(ids) > 1 and (seen := store.first_variant(round_.id, round_.variants, ids)):
        return seen
    # The last id is that of the visitor who logged in last, whose lists another worker may not have
    # written yet. The round is in the hash so that each one splits people afresh.
    number = int.from_bytes(digest(f"{round_.id} {ids[-1]}"))
    return sorted(round_.variants)[number % len(round_.variants)]
