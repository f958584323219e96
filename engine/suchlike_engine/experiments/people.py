"""Join a round's counts of lists with what is credited, for each person."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from suchlike_engine.experiments.crediting import Credit
from suchlike_engine.storage.live.store import digest
from suchlike_schemas.writes import ListCount


def person_keys(joined: Mapping[str, list[str]]) -> dict[bytes, bytes]:
    """Return the key of the user behind each joined id's key, from `Visitors.everyone_joined`."""
    return {digest(named): digest(ids[0]) for named, ids in joined.items() if named != ids[0]}


def by_person(
    counts: Iterable[ListCount], keys: Mapping[bytes, bytes]
) -> dict[bytes, list[ListCount]]:
    """Group counts by the key of their person. `keys` are from `person_keys`."""
    people: dict[bytes, list[ListCount]] = defaultdict(list)
    for count in counts:
        people[keys.get(count.user_key, count.user_key)].append(count)
    return people


def as_counts(round_id: str, credits: Mapping[tuple[str, str], Credit]) -> list[ListCount]:
    """Return what is credited as counts of no lists, which add to those in the store."""
    return [
        ListCount(
            user_key=digest(user),
            round_id=round_id,
            variant=variant,
            first_time=float("inf"),
            last_time=float("-inf"),
            lists=0,
            clicks=len(credit.clicks),
            orders=len(credit.orders),
            value=credit.value,
        )
        for (user, variant), credit in credits.items()
    ]
