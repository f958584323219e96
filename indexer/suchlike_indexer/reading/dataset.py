"""A catalog and its log, read together, since each helps to make sense of the other."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from suchlike_indexer.reading import movielens
from suchlike_indexer.reading.catalog import Catalog, read_catalog
from suchlike_indexer.reading.files import File, files_in, read_table
from suchlike_indexer.reading.log import concatenated, events_by_item, match_log, read_log
from suchlike_indexer.reading.log_columns import Parts, find_parts
from suchlike_indexer.reading.ratings import rating_scale
from suchlike_indexer.reading.table import Options, Table
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.settings import Settings

Source: TypeAlias = Path | str | pd.DataFrame


@dataclass(frozen=True)
class Dataset:
    """What the files hold.

    The log has a row for each event, in file order, and always these columns:

    - user, item, type, session, order: categoricals of str, missing where there is none
    - anonymous: whether the user is only a visitor id, a session, an order or a lone row
    - rating, time, quantity, value: floats, NaN where there is none. A value is the line's total.
    - event_id: str, missing where there is none
    """

    catalog: Catalog
    log: pd.DataFrame | None
    notes: list[str]  # what the user should be told
    log_columns: Parts
    settings: Settings
    rating_scale: RatingScale
    visitors: dict[str, str] = field(default_factory=dict)  # the user whom each visitor id turned out to be


def read(catalog: Source, events: Source | Sequence[Source] | None, settings: Settings) -> Dataset:
    notes: list[str] = []
    items_source, ratings = _locate(catalog, "catalog")
    given = list(events) if isinstance(events, list | tuple) else [] if events is None else [events]
    sources = [_locate(source, "log")[0] for source in given] or ([] if ratings is None else [ratings])
    options = Options(
        notes, "--", settings.encoding, settings.separator, settings.header, settings.sheet, settings.drop
    )
    items = movielens.with_year(_open(items_source, "The catalog", options))
    if not sources:
        return Dataset(
            read_catalog(items, settings, {}, notes), None, notes, {}, settings, rating_scale(None, settings)
        )
    log_notes: list[str] = []
    logs, all_parts, names = zip(*(_read_events(source, items, settings, log_notes) for source in sources), strict=True)
    log, parts, name = concatenated(list(logs)), all_parts[0], " and ".join(names)
    pa.default_memory_pool().release_unused()
    wanted = events_by_item(log)
    found = read_catalog(items, settings, wanted, notes)
    match_log(log, wanted, found, name, log_notes)
    return Dataset(found, log, notes + log_notes, parts, settings, rating_scale(log, settings))


def _read_events(source: Any, catalog: Table, settings: Settings, notes: list[str]) -> tuple[Any, Parts, str]:
    options = Options(
        notes, "--log-", settings.log_encoding, settings.log_separator, settings.log_header, settings.log_sheet
    )
    table = _open(source, "The log", options)
    if not len(table):
        raise InvalidInput(f"{table.name} has no events. Leave out --events to build without a log.")
    parts = find_parts(table, catalog, settings, notes)
    return read_log(table, parts, settings, notes), parts, table.name


def _open(source: Any, label: str, options: Options) -> Table:
    return read_table(
        source, label, options if isinstance(source, pd.DataFrame) else movielens.with_layout(source, options)
    )


def _locate(source: object, what: str) -> tuple[Any, File | None]:
    """The file or DataFrame to read, and the ratings that came with it if it is a MovieLens download."""
    if isinstance(source, pd.DataFrame):
        return source, None
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput(f"The {what} is {shown(source)}. Give a path or a pandas DataFrame.")
    path = Path(source)
    files = files_in(path)
    if files is None:
        return path, None
    for films, ratings in movielens.RATINGS_OF.items():
        if films in files and (what == "catalog" or ratings in files):
            return (files[films], files.get(ratings)) if what == "catalog" else (files[ratings], None)
    if len(files) != 1:
        listed = f", such as {shown(next(iter(files)))}" if files else ""
        raise InvalidInput(
            f"{shown(str(path))} holds {len(files)} files and is not MovieLens. Name the {what}'s file{listed}."
        )
    return next(iter(files.values())), None
