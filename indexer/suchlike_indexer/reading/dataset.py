"""A catalog and its logs, read together, since each helps to make sense of the other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from suchlike_indexer.reading.catalog import ParsedCatalog, read_catalog
from suchlike_indexer.reading.formats import movielens
from suchlike_indexer.reading.logs.column_names import Parts
from suchlike_indexer.reading.logs.item_lists import item_list_columns
from suchlike_indexer.reading.logs.joining import join_files, without_repeated_orders
from suchlike_indexer.reading.logs.matching import (
    events_by_item,
    matched_items,
    report_matches,
    variant_codes,
)
from suchlike_indexer.reading.logs.order_lines import may_be_order_lines
from suchlike_indexer.reading.logs.ratings import rating_scale
from suchlike_indexer.reading.logs.reader import LogReader
from suchlike_indexer.reading.sources import Source, is_same, listed, locate, open_table
from suchlike_indexer.reading.table import Options, Table
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.settings import Settings

_LABELS = ("user", "item", "type", "session", "order", "variant")
_NUMBERS = ("rating", "time", "quantity", "value")


@dataclass(frozen=True)
class Dataset:
    """What the files hold.

    The log has a row for each event, in file order, and always these columns:

    - user, item, type, session, order: categoricals of str, missing where there is none
    - variant: the same, with the code under which the event named its item, if that was not the item's id
    - anonymous: whether the user is only a visitor id, a session, an order or a lone row
    - rating, time, quantity, value: floats, NaN where there is none. A value is the line's total.
    - event_id: str, missing where there is none
    """

    catalog: ParsedCatalog
    log: pd.DataFrame | None
    notes: list[str]  # what the user should be told
    log_files: list[
        tuple[str, Parts]
    ]  # each file's name, and its column for the user, the item and so on
    settings: Settings
    rating_scale: RatingScale
    visitors: dict[str, str] = field(
        default_factory=dict
    )  # the user whom each visitor id turned out to be


def read(catalog: Source, events: Source | Sequence[Source] | None, settings: Settings) -> Dataset:
    """Reads a catalog and any logs. A file of order lines that is given as the catalog serves as both."""
    source, ratings = locate(catalog, "catalog")
    sources = _distinct([locate(log, "log")[0] for log in listed(events)] or listed(ratings))
    # Two sheets of one workbook, or two keys of one JSON file, are two tables.
    others = [
        log for log in sources if settings.log_sheet != settings.sheet or not is_same(log, source)
    ]
    notes: list[str] = []
    reader = LogReader(settings, len(others))
    items, catalog_settings = _open_catalog(
        source, len(others) < len(sources), reader, settings, notes
    )
    for log in others:
        reader.read(log, items)
    logs = reader.finish()
    if not logs:
        found = read_catalog(items, settings, {}, notes)
        return Dataset(found, None, notes, [], settings, rating_scale([], settings, notes))

    pa.default_memory_pool().release_unused()
    files = [(log.name, log.parts) for log in logs]
    scale = rating_scale([log.rows["rating"].to_numpy() for log in logs], settings, reader.notes)
    rows, visitors = join_files(logs, reader.notes)
    del logs
    found = read_catalog(items, catalog_settings, events_by_item(rows["item"].array), notes)
    rows["variant"] = variant_codes(rows["item"].array, found)
    rows["item"] = matched_items(rows["item"].array, rows["name"].array, found)
    rows = without_repeated_orders(rows, reader.notes)
    report_matches(rows, [name for name, _ in files], found, reader.notes)
    return Dataset(found, _as_log(rows), notes + reader.notes, files, settings, scale, visitors)


def _distinct(sources: list[Any]) -> list[Any]:
    return [
        log
        for place, log in enumerate(sources)
        if not any(is_same(log, seen) for seen in sources[:place])
    ]


def _open_catalog(
    source: Any, is_also_log: bool, reader: LogReader, settings: Settings, notes: list[str]
) -> tuple[Table, Settings]:
    """The table of items, and the settings to read it with. Order lines go to `reader`, and give their products."""
    options = Options(
        notes,
        "--",
        settings.encoding,
        settings.separator,
        settings.header,
        settings.sheet,
        settings.drop,
    )
    table = movielens.with_year(open_table(source, "The catalog", options))
    if not len(table) or not (is_also_log or may_be_order_lines(table)):
        return table, settings
    lines = table
    if is_also_log or item_list_columns(
        table
    ):  # a catalog keeps only the names in a list of objects
        lines = open_table(source, "The catalog", replace(options, notes=[], keep_objects=True))
    return reader.read_as_catalog(lines, is_also_log) or (table, settings)


def _as_log(rows: Any) -> Any:
    columns = {name: rows[name] for name in (*_LABELS, "anonymous")}
    # A column with no values has so far been a read-only view of one NaN.
    columns |= {name: rows[name].copy() for name in _NUMBERS}
    return pd.DataFrame(columns | {"event_id": rows["event_id"]}, copy=False)
