"""Read a catalog and its logs together, since each helps to make sense of the other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from suchlike_indexer.reading.catalog import ParsedCatalog, read_catalog
from suchlike_indexer.reading.formats import movielens
from suchlike_indexer.reading.formats.sources import Source, is_same, listed, locate, open_table
from suchlike_indexer.reading.logs.column_names import LogColumns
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
from suchlike_indexer.reading.table import FileOptions, TextTable
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.settings import Settings

# The log's categorical columns, and its columns of floats.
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
    # Each file's name, and its column for the user, the item and so on.
    log_files: list[tuple[str, LogColumns]]
    settings: Settings
    rating_scale: RatingScale
    # The user whom each visitor id turned out to be.
    visitors: dict[str, str] = field(default_factory=dict)


def read(catalog: Source, events: Source | Sequence[Source] | None, settings: Settings) -> Dataset:
    """Read a catalog and any logs. Order lines that are given as the catalog serve as both."""
    source, bundled_ratings = locate(catalog, "catalog")
    log_sources = [locate(log, "log")[0] for log in listed(events)]
    log_sources = _distinct(log_sources or listed(bundled_ratings))
    # Two sheets of one workbook, or two keys of one JSON file, are two tables.
    separate_logs = [
        log
        for log in log_sources
        if settings.log_sheet != settings.sheet or not is_same(log, source)
    ]
    is_also_log = len(separate_logs) < len(log_sources)

    notes: list[str] = []
    reader = LogReader(settings, len(separate_logs))
    items, catalog_settings = _open_catalog(source, is_also_log, reader, settings, notes)
    for log in separate_logs:
        reader.read(log, items)
    logs = reader.finish()
    if not logs:
        parsed = read_catalog(items, settings, {}, notes)
        return Dataset(parsed, None, notes, [], settings, rating_scale([], settings, notes))

    # The logs' tables of text are no longer needed, but Arrow keeps their memory until asked.
    pa.default_memory_pool().release_unused()
    files = [(log.name, log.column_of) for log in logs]
    scale = rating_scale([log.rows["rating"].to_numpy() for log in logs], settings, reader.notes)
    rows, visitors = join_files(logs, reader.notes)
    del logs

    parsed = read_catalog(items, catalog_settings, events_by_item(rows["item"].array), notes)
    rows["variant"] = variant_codes(rows["item"].array, parsed)
    rows["item"] = matched_items(rows["item"].array, rows["name"].array, parsed)
    rows = without_repeated_orders(rows, reader.notes)
    report_matches(rows, [name for name, _ in files], parsed, reader.notes)
    return Dataset(parsed, _as_log(rows), notes + reader.notes, files, settings, scale, visitors)


def _distinct(sources: list[Any]) -> list[Any]:
    """Keep the first of any sources that have the same content."""
    distinct: list[Any] = []
    for source in sources:
        if not any(is_same(source, seen) for seen in distinct):
            distinct.append(source)
    return distinct


def _open_catalog(
    source: Any, is_also_log: bool, reader: LogReader, settings: Settings, notes: list[str]
) -> tuple[TextTable, Settings]:
    """Return the table of items, and the settings to read it with.

    If the file holds order lines, `reader` takes them as a log, and the table holds their products.
    """
    options = FileOptions(
        notes,
        encoding=settings.encoding,
        separator=settings.separator,
        header=settings.header,
        sheet=settings.sheet,
        drop=settings.drop,
    )
    table = movielens.with_year(open_table(source, "The catalog", options))
    if not len(table) or not (is_also_log or may_be_order_lines(table)):
        return table, settings
    lines = table
    if is_also_log or item_list_columns(table):
        # The first reading kept only the names in a list of objects, and a log needs them whole.
        lines = open_table(source, "The catalog", replace(options, notes=[], keep_objects=True))
    return reader.read_as_catalog(lines, is_also_log) or (table, settings)


def _as_log(rows: Any) -> Any:
    """Keep only the columns that `Dataset.log` has."""
    columns = {name: rows[name] for name in (*_LABELS, "anonymous")}
    # A column with no values has so far been a read-only view of one NaN.
    columns |= {name: rows[name].copy() for name in _NUMBERS}
    return pd.DataFrame(columns | {"event_id": rows["event_id"]}, copy=False)
