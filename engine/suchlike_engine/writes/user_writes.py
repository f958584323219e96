"""Merge two users, and forget a person."""

from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.visitors import Visitors
from suchlike_engine.values.cells import parse_id
from suchlike_schemas import limits
from suchlike_schemas.errors import OverLimit, shown
from suchlike_schemas.parsing import Id
from suchlike_schemas.writes import Merged


def merge_users(snapshot: Snapshot, source: Id, target: Id) -> Merged:
    """Make the source's events the target's, for good.

    A source that is already someone's stays theirs. That is a shared computer, on which a second
    customer has logged in, and to merge again would make one person of the two.
    """
    assert snapshot.store is not None
    source = parse_id(source)
    target = parse_id(target)
    source_ids = snapshot.visitors.all_ids(source)
    target_ids = snapshot.visitors.all_ids(target)
    user = target_ids[0]
    if source == user or source_ids[0] not in (source, user):
        return Merged(merged=source == user, user_id=user)
    if len({*source_ids, *target_ids}) > limits.IDS_PER_PERSON:
        raise OverLimit(
            f"{shown(target)} would have over {limits.IDS_PER_PERSON:,} ids, which is the limit for one person. "
            "Check that it is one customer's id, and not a stand-in for all guests."
        )
    # This is written even if the log has joined the two, since the next log may not.
    snapshot.store.add_merge(source, user)
    # Another worker may have merged the source in the meantime.
    person = Visitors(snapshot.arrays.users.visitors, snapshot.store).all_ids(target)
    return Merged(merged=source in person, user_id=person[0])


def forget(snapshot: Snapshot, user: Id) -> None:
    """Forget a person under each of their ids."""
    assert snapshot.store is not None
    snapshot.store.forget(*snapshot.visitors.all_ids(parse_id(user)))
