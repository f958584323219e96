"""Decide whose each event is.

A visitor who signs in becomes that user, and strangers are never made one person.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from suchlike_engine.values.cells import MISSING
from suchlike_indexer.reading.logs.labels import Labels, labelled, prefixed, replaced, rows_with
from suchlike_indexer.reading.table import TEXT, Cells, Ints, Mask, count
from suchlike_schemas.errors import shown

# What exports write for a user who is not known, and then what may also be a real id.
NOBODY = frozenset({
    "", "anonymous", "anon", "guest", "guest customer", "guest user", "walk-in", "walk in", "walk-in customer",
    "walk in customer", "cash customer", "(not set)", "\\n", "<na>", "#n/a",
})  # fmt: skip
_MAYBE_NOBODY = MISSING | {"0", "-1"}
_MIN_CROWD_EVENTS = 20  # events; with fewer, "NA" may as well be one person
_MAX_USERS_PER_DEVICE = 2  # users; a device with more is a till or a kiosk
# A doubtful id stands for nobody once it has this many times the events of the busiest user.
_CROWD_RATIO = 3
# This many ids are examined to see whether they are all numbers.
_IDS_EXAMINED = 10_000


class People(NamedTuple):
    """Each event's user, and whether that is only a stand-in for someone unknown."""

    users: Labels  # (rows,), none missing
    anonymous: Mask  # (rows,)
    visitors: dict[str, str]  # the user whom each visitor id turned out to be


class _Owners(NamedTuple):
    """Who is seen with each visitor id, session or order.

    Both arrays have a place for each of those ids.
    """

    number: Ints  # of different users
    user: Ints  # the code of the only one, or else -1


def stand_for_nobody(users: Cells, has_guests: bool) -> Mask:
    """Mark the distinct texts that are no user's id.

    "NA", "null" and "0" may be somebody's. They stand for nobody once they are far busier than
    anybody, or where the log is known to have guests.
    """
    words = [text.casefold() for text in users.texts]
    doubtful = np.array([word in _MAYBE_NOBODY or word in NOBODY for word in words])
    if has_guests:
        return doubtful
    crowd = max(_MIN_CROWD_EVENTS, _CROWD_RATIO * users.counts[~doubtful].max(initial=0))
    nobody: Mask = np.array([word in NOBODY for word in words])
    nobody |= doubtful & (users.counts >= crowd)
    # Among many ids that are all numbers, a word is no id.
    placeholders = _MAYBE_NOBODY | NOBODY
    are_numbers = all(word.isdecimal() or word in placeholders for word in words[:_IDS_EXAMINED])
    if are_numbers and (~doubtful).sum() >= _MIN_CROWD_EVENTS:
        nobody |= doubtful & np.array([word != "0" for word in words])
    return nobody


def find_people(
    rows: Any, places: Ints, files: Ints, bare_sessions: bool, notes: list[str]
) -> People:
    """Give every row a user: its own, its order's, visitor's or session's, or an anonymous one.

    `places` and `files`, of shape (rows,), hold each row's line and the number of its file. With
    `bare_sessions`, the log knows people only by their sessions, so these keep their own ids.
    """
    users = rows["user"].array
    orders = _unshared(rows["order"].array, users, most=1)
    users = _filled_from(orders, users)
    visitors = _unshared(rows["visitor"].array, users, _MAX_USERS_PER_DEVICE)
    _report_shared(rows["visitor"].array, visitors, notes)
    signed_in = _signed_in(visitors, users)
    users = _filled_from(visitors, users)
    # GA4 numbers a session by the second that it began, so only a row with no visitor goes by its
    # session.
    sessions = _unshared(rows["session"].array, users, _MAX_USERS_PER_DEVICE)
    users = _filled_from(sessions, users, visitors.isna())
    anonymous = users.isna()
    if not anonymous.any():
        return People(users, anonymous, signed_in)
    stand_ins = (
        ("", _apart_from(users, visitors)),
        ("" if bare_sessions else "session:", sessions),
        ("order:", orders),
    )
    for prefix, ids in stand_ins:
        unnamed = users.isna() & ids.notna()
        users = replaced(users, unnamed, prefixed(prefix, ids[unnamed]))
    alone = users.isna()
    return People(
        replaced(users, alone, _lone_rows(places[alone], files[alone])), anonymous, signed_in
    )


def _owners(ids: Labels, users: Labels) -> _Owners:
    """Count the users who are seen with each id, and find the only one where there is one."""
    both = (ids.codes >= 0) & (users.codes >= 0)
    width = max(len(users.categories), 1)
    # Each (id, user) pair is packed into one number, which is far quicker to deduplicate.
    pairs = pd.unique(ids.codes[both].astype(np.int64) * width + users.codes[both])
    id_codes, user_codes = np.divmod(pairs, width)
    number = np.bincount(id_codes, minlength=len(ids.categories))
    user = np.full(len(ids.categories), -1, np.int32)
    user[id_codes] = user_codes
    return _Owners(number, np.where(number == 1, user, -1))


def _unshared(ids: Labels, users: Labels, most: int) -> Labels:
    """Blank the ids that are seen with more than `most` users."""
    shared = _owners(ids, users).number > most
    return labelled(ids.categories.where(~shared), ids.codes) if shared.any() else ids


def _report_shared(visitors: Labels, unshared: Labels, notes: list[str]) -> None:
    if len(unshared.categories) < len(visitors.categories):
        shared = visitors.categories.difference(unshared.categories)
        notes.append(
            f"Took {count(len(shared), 'visitor id')}, such as {shown(shared[0])}, for a shared device: "
            f"each is seen with over {_MAX_USERS_PER_DEVICE} users."
        )


def _filled_from(ids: Labels, users: Labels, allowed: Mask | bool = True) -> Labels:
    """Give a row with no user the only user who is seen with its id."""
    blank = users.isna() & ids.notna() & allowed
    if not blank.any():
        return users
    codes = users.codes.copy()
    codes[blank] = _owners(ids, users).user[ids.codes[blank]]
    return pd.Categorical.from_codes(codes, dtype=users.dtype, validate=False)


def _signed_in(visitors: Labels, users: Labels) -> dict[str, str]:
    """Map each visitor id that is seen with just one user to that user."""
    owners = _owners(visitors, users).user
    joined = (owners >= 0) & ~_are_users(visitors, users)
    return dict(
        zip(
            visitors.categories[joined].tolist(),
            users.categories[owners[joined]].tolist(),
            strict=True,
        )
    )


def _apart_from(users: Labels, visitors: Labels) -> Labels:
    """Prefix the visitor ids that some user has too.

    The others stay as they are, so that they can be asked for.
    """
    clashing = rows_with(visitors, _are_users(visitors, users))
    return replaced(visitors, clashing, prefixed("visitor:", visitors[clashing]))


def _are_users(visitors: Labels, users: Labels) -> Mask:
    """Mark the visitor ids that are also a user's id. Shape (visitor ids,)."""
    return np.asarray(
        pc.is_in(pa.array(visitors.categories, TEXT), pa.array(users.categories, TEXT)), bool
    )


def _lone_rows(places: Ints, files: Ints) -> Labels:
    """Make a user of each line: "anonymous:5" in the first file, "anonymous:5@2" in the second."""
    labels = "anonymous:" + pd.Series(places).astype("str")
    later = files > 0
    labels[later] += "@" + pd.Series(files + 1)[later].astype("str")
    return labelled(labels, np.arange(len(labels)))
