"""A table into a log of events."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from suchlike_engine.values.cells import MISSING, tag_key
from suchlike_indexer.reading.catalog import Catalog
from suchlike_indexer.reading.conventions import decimal_marks
from suchlike_indexer.reading.ids import id_cells
from suchlike_indexer.reading.log_columns import Parts
from suchlike_indexer.reading.table import TEXT, Cells, Table, Texts, as_texts, count, equal
from suchlike_indexer.reading.times import Floats, read_times
from suchlike_indexer.reading.values import parse_distinct
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.settings import Settings

_NOBODY = frozenset({"", "anonymous", "anon", "guest", "(not set)", "\\n", "<na>", "#n/a"})
_MAYBE_NOBODY = MISSING | {"0", "-1"}
_CROWD = 20


def read_log(table: Table, parts: Parts, settings: Settings, notes: list[str]) -> Any:
    table = _with_items(table, parts["item"], notes)
    items = id_cells(Cells.of(table.columns[parts["item"]]))
    nothing = np.full(len(table), np.nan)
    users = _users(table, parts, notes)
    columns = {
        "user": users,
        "item": _categorical(items.texts, items.codes),
        "type": _types(table, parts),
        "session": _labels(table, parts.get("session")),
        "order": _labels(table, parts.get("order")),
        "anonymous": _anonymous(id_cells(Cells.of(table.columns[parts["user"]]))),
        "rating": _numbers(table, parts.get("rating"), settings, notes),
        "time": _times(table, parts, settings, notes) if "time" in parts else nothing,
        "quantity": _numbers(table, parts.get("quantity"), settings, notes),
        "value": _numbers(table, parts.get("value"), settings, notes),
        "event_id": _event_ids(table, parts, settings, notes),
    }
    return pd.DataFrame(columns, copy=False)


def concatenated(logs: list[Any]) -> Any:
    """Joins logs end to end."""
    if len(logs) == 1:
        return logs[0]
    log = pd.concat(logs, ignore_index=True)
    return log.astype(dict.fromkeys(["user", "item", "type", "session", "order"], "category"))


def events_by_item(log: Any) -> dict[str, int]:
    return dict(zip(log["item"].cat.categories.tolist(), np.bincount(log["item"].cat.codes).tolist(), strict=True))


def match_log(log: Any, wanted: Mapping[str, int], catalog: Catalog, name: str, notes: list[str]) -> None:
    """Points events at items in place of variants, and says how many events match an item."""
    known = set(catalog.ids)
    if catalog.aliases:
        log["item"] = _categorical([catalog.aliases.get(item, item) for item in wanted], log["item"].cat.codes)
    unknown = [item for item in wanted if catalog.aliases.get(item, item) not in known]
    matched = len(log) - sum(wanted[item] for item in unknown)
    examples = ", ".join(map(shown, unknown[:3]))
    if not matched:
        raise InvalidInput(
            f"No event in {name} names an item of the catalog. The log has ids like {examples}; the catalog has ids "
            f"like {', '.join(map(shown, catalog.ids[:3]))}. Name the matching columns with --id and --log-item."
        )
    share = int(matched / len(log) * 1000) / 10  # never rounded up to 100
    rest = (
        f" The other {len(log) - matched:,} name {count(len(unknown), 'unknown item')}, such as {examples}."
        if unknown
        else ""
    )
    notes.append(f"{name}: {matched:,} of {count(len(log), 'event')} ({share:g}%) match an item.{rest}")


def _with_items(table: Table, name: str, notes: list[str]) -> Table:
    blank = equal(table.columns[name], "")
    if blank.all():
        raise InvalidInput(f"{table.name} has no events with an item in {shown(name)}. Check it, or pass --log-item.")
    if len(rows := np.flatnonzero(blank)):
        notes.append(f"{table.name}: left out {count(len(rows), 'row')} with no item, at {table.where(rows)}.")
    return table.keep(~blank)


def _categorical(labels: Any, codes: Any) -> Any:
    """Labels may repeat or be None."""
    merged, categories = pd.factorize(pd.array(labels, dtype="str"))
    return pd.Categorical.from_codes(merged.astype(np.int32)[codes], categories, validate=False)


def _users(table: Table, parts: Parts, notes: list[str]) -> Any:
    """An anonymous event belongs to its session, or else stands alone. Strangers are never made one person."""
    users = id_cells(Cells.of(table.columns[parts["user"]]))
    rows = np.flatnonzero(_anonymous(users))
    if not len(rows):
        return _categorical(users.texts, users.codes)
    visitors = _prefixed("anonymous:", pa.chunked_array([table.places[rows]]).cast(TEXT))
    if "session" in parts:
        sessions = table.columns[parts["session"]].take(rows)
        nameless = Cells.of(sessions)
        blank = nameless.rows_where(text.casefold() in _NOBODY | _MAYBE_NOBODY - {"0"} for text in nameless.texts)
        visitors = pc.if_else(blank, visitors, _prefixed("session:", sessions))
    notes.append(
        f"{table.name}: {count(len(rows), 'event')} with no user, at {table.where(rows)}. Each "
        f"{'session' if 'session' in parts else 'one'} counts as a separate visitor."
    )
    codes = users.codes.copy()
    codes[rows] = np.arange(len(rows)) + len(users.texts)
    labels = pa.chunked_array([*as_texts(users.texts).chunks, *visitors.chunks])
    return _categorical(labels.to_pandas(), codes).remove_unused_categories()


def _prefixed(prefix: str, texts: Texts) -> Texts:
    return pc.utf8_replace_slice(texts, 0, 0, prefix)


def _anonymous(users: Cells) -> Any:
    """ "NA", "null" and "0" may be somebody's id. They stand for nobody once they are far busier than anybody."""
    words = [text.casefold() for text in users.texts]
    doubtful = np.array([word in _MAYBE_NOBODY or word in _NOBODY for word in words])
    crowd = max(_CROWD, 3 * users.counts[~doubtful].max(initial=0))
    nobody = np.array([word in _NOBODY for word in words]) | (doubtful & (users.counts >= crowd))
    # Among many ids that are all numbers, a word is no id.
    if (~doubtful).sum() >= _CROWD and all(
        word.isdecimal() or word in _MAYBE_NOBODY | _NOBODY for word in words[:10_000]
    ):
        nobody |= doubtful & np.array([word != "0" for word in words])
    return nobody[users.codes]


def _types(table: Table, parts: Parts) -> Any:
    if "type" not in parts:
        return _categorical([None], np.zeros(len(table), np.int8))
    cells = Cells.of(table.columns[parts["type"]])
    return _categorical([None if tag_key(text) in MISSING else tag_key(text) for text in cells.texts], cells.codes)


def _labels(table: Table, name: str | None) -> Any:
    if name is None:
        return _categorical([None], np.zeros(len(table), np.int8))
    cells = id_cells(Cells.of(table.columns[name]))
    return _categorical([text or None for text in cells.texts], cells.codes)


def _numbers(table: Table, name: str | None, settings: Settings, notes: list[str]) -> Floats:
    if name is None:
        return np.full(len(table), np.nan)
    cells = Cells.of(table.columns[name])
    column = Column(name, "number", decimal=decimal_marks(table, {name: cells}, settings.decimal, notes)[name])
    return np.asarray(np.array(parse_distinct(table, column, cells, notes), float)[cells.codes])


def _times(table: Table, parts: Parts, settings: Settings, notes: list[str]) -> Floats:
    texts = table.columns[parts["time"]]
    if "day" in parts:
        texts = pc.utf8_trim_whitespace(
            pc.binary_join_element_wise(table.columns[parts["day"]], texts, pa.scalar(" ", TEXT))
        )
    return read_times(table, parts["time"], texts, settings.day_first, notes)


def _event_ids(table: Table, parts: Parts, settings: Settings, notes: list[str]) -> Any:
    none = pa.nulls(len(table), TEXT)
    texts = table.columns[parts["id"]] if "id" in parts else none
    ids = pc.if_else(pc.equal(texts, ""), None, texts)
    head = ids[:100_000].drop_null()
    if not settings.log_id and pc.count_distinct(head).as_py() * 2 < len(head):  # it numbers kinds of event, say
        notes.append(
            f"{table.name}: {shown(parts['id'])} repeats too often to identify events. Pass --log-id if it does."
        )
        ids = none
    return pd.array(ids, dtype="str")
