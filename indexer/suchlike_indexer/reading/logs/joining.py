"""Join the rows of one or more files into one log."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from suchlike_engine.values.event_types import Action, event_type
from suchlike_indexer.reading.logs.events import LogFile, has_item, undoes_an_order
from suchlike_indexer.reading.logs.labels import Labels, replaced, rows_with, without_unused
from suchlike_indexer.reading.logs.orders import is_action
from suchlike_indexer.reading.logs.people import find_people
from suchlike_indexer.reading.table import Ints, Mask, count
from suchlike_schemas.errors import InvalidInput

# Seconds; a session or an order begins within a day in every file that has it.
_MAX_START_GAP = 86_400
# Among several files, one that is called so and has no column of types holds events of this type.
_TYPE_OF_FILE = {
    "views": "view",
    "clicks": "click",
    "impressions": "impression",
    "carts": "cart",
    "wishlists": "wishlist",
    "favorites": "like",
    "favourites": "like",
    "likes": "like",
    "dislikes": "dislike",
    "orders": "purchase",
    "purchases": "purchase",
    "sales": "purchase",
    "returns": "return",
    "refunds": "refund",
    "cancellations": "cancel",
}


class Joined(NamedTuple):
    """The events of all files, and the user whom each visitor id turned out to be."""

    # The columns of `Dataset.log` and the item's `name`, with `file`, the number of each row's
    # file.
    rows: Any
    visitors: dict[str, str]


def type_in_file_name(name: str) -> str | None:
    """Return the type of event in a file such as "views.csv", if its name leaves no doubt."""
    words = re.findall(r"[a-z]+", name.casefold().partition(".")[0])
    if {"and", "with", "without", "no"} & set(words):
        return None
    # In "order_returns", the singular word only qualifies the other.
    plurals = [*words, "".join(words) + "s"]
    types = {_TYPE_OF_FILE[word] for word in plurals if word in _TYPE_OF_FILE}
    return types.pop() if len(types) == 1 else None


def join_files(logs: Sequence[LogFile], notes: list[str]) -> Joined:
    """Put the files end to end, give each event its user, and leave out rows that are no events."""
    rows = _concatenated([log.rows for log in logs])
    files = np.repeat(np.arange(len(logs), dtype=np.int16), [len(log.rows) for log in logs])
    if len(logs) > 1:
        rows["session"] = _kept_apart(rows, "session", files)
        rows["order"] = _kept_apart(rows, "order", files)
    places = np.concatenate([log.places for log in logs]) if len(logs) > 1 else logs[0].places
    bare_sessions = not any("user" in log.column_of or "visitor" in log.column_of for log in logs)
    people = find_people(rows, places, files, bare_sessions, notes)
    rows = rows.drop(columns="visitor").assign(
        user=people.users, anonymous=people.anonymous, file=files
    )
    rows = _with_whole_orders_undone(rows, notes)
    if not has_item(rows).any():
        raise InvalidInput(
            f"{logs[0].name} only undoes orders that no log has. Give those too, with another --events."
        )
    return Joined(kept(rows, has_item(rows)), people.visitors)


def kept(rows: Any, wanted: Mask) -> Any:
    """Keep the wanted rows, and only the labels that they use."""
    if not wanted.all():
        rows = rows[wanted].reset_index(drop=True)
    return rows.assign(
        **{name: without_unused(rows[name].array) for name in rows.select_dtypes("category")}
    )


def without_repeated_orders(rows: Any, notes: list[str]) -> Any:
    """Leave out the order lines that an earlier file has too.

    That happens when GA4 and the shop both saw a purchase.
    """
    if rows["file"].iloc[0] == rows["file"].iloc[-1]:
        return rows
    lines = rows.loc[rows["order"].notna(), ["order", "user", "item", "file"]]
    types = rows["type"].array
    actions = np.array([event_type(name, {}).action for name in [*types.categories, None]])
    lines["action"] = actions[types.codes[lines.index]]
    lines["returned"] = rows["quantity"][lines.index] < 0
    same_line = lines.groupby(["order", "user", "item", "action", "returned"], observed=True)
    first_file = same_line["file"].transform("min")
    repeated = rows.index.isin(lines.index[lines["file"] > first_file])
    if repeated.any():
        notes.append(
            f"Left out {count(int(repeated.sum()), 'order line')} that an earlier file has too."
        )
    return kept(rows, ~repeated)


def _concatenated(frames: list[Any]) -> Any:
    """Put DataFrames end to end, keeping categoricals as such."""
    if len(frames) == 1:
        return frames[0]
    columns = {}
    for name, kind in frames[0].dtypes.items():
        pieces = [frame[name] for frame in frames]
        if isinstance(kind, pd.CategoricalDtype):
            columns[name] = union_categoricals(pieces)
        else:
            columns[name] = pd.concat(pieces, ignore_index=True)
    return pd.DataFrame(columns, copy=False)


def _kept_apart(rows: Any, column: str, files: Ints) -> Labels:
    """Rename a session or an order where a later file uses its number for another.

    In the second file, 1001 becomes "1001@2".
    """
    ids = rows[column].array
    # A refund follows its order by weeks, so it says nothing of when that began.
    undoes = (
        is_action(rows["type"].array, Action.RETURN, Action.CANCEL)
        | (rows["quantity"] < 0).to_numpy()
    )
    begins = ids.notna() & ~undoes
    seen = pd.DataFrame(
        {"id": ids.codes[begins], "file": files[begins], "time": rows["time"].to_numpy()[begins]}
    )
    start_in_file = seen.groupby(["id", "file"])["time"].min()
    starts = start_in_file.groupby(level="id").agg(
        files="size", timed_files="count", earliest="min", latest="max"
    )
    starts = starts[starts["files"] > 1]
    # With no times to go by, a plain number is taken to have been counted out anew for each file.
    is_counter = np.asarray(ids.categories[starts.index].str.fullmatch(r"#?\d{1,9}"), bool)
    lacks_times = starts["timed_files"] < starts["files"]
    are_far_apart = starts["latest"] - starts["earliest"] > _MAX_START_GAP
    is_reused = are_far_apart | (lacks_times & is_counter)
    reused = rows_with(ids, np.isin(np.arange(len(ids.categories)), starts.index[is_reused]))
    for file in range(1, int(files[-1]) + 1):
        renamed = reused & (files == file)
        ids = replaced(
            ids, renamed, ids[renamed].rename_categories(ids.categories + f"@{file + 1}")
        )
    return ids


def _with_whole_orders_undone(rows: Any, notes: list[str]) -> Any:
    """Give a refund or a cancellation that lists no items a row for each item of its order."""
    whole = undoes_an_order(rows)
    if not whole.any():
        return rows
    of_the_line = ["user", "anonymous", "item", "name", "quantity", "value"]
    bought = rows.loc[
        is_action(rows["type"].array, Action.PURCHASE) & has_item(rows), ["order", *of_the_line]
    ]
    undoing = rows[whole].drop(columns=of_the_line)
    unknown = int((~undoing["order"].isin(bought["order"])).sum())
    if unknown:
        notes.append(
            f"Left out {count(unknown, 'event')} undoing an order that the log does not have."
        )
    undone = undoing.reset_index().merge(bought, on="order").set_index("index")
    return pd.concat([rows[~whole], undone]).sort_index(kind="stable").reset_index(drop=True)
