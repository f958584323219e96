"""What the caller gave as a catalog or a log, into a table."""

import filecmp
import os
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from suchlike_indexer.reading.formats import movielens
from suchlike_indexer.reading.formats.files import File, files_in, read_table
from suchlike_indexer.reading.table import Options, Table
from suchlike_schemas.errors import InvalidInput, shown

Source: TypeAlias = Path | str | pd.DataFrame


def listed(events: object) -> list[Any]:
    if events is None:
        return []
    return list(events) if isinstance(events, list | tuple) else [events]


def is_same(one: Any, other: Any) -> bool:
    """Whether two located sources are one DataFrame, or files with the same content."""
    if isinstance(one, Path) and isinstance(other, Path):
        return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)
    return one is other


def open_table(source: Any, label: str, options: Options) -> Table:
    if not isinstance(source, pd.DataFrame):
        options = movielens.with_layout(source, options)
    return read_table(source, label, options)


def locate(source: object, what: str) -> tuple[Any, File | None]:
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
            return (
                (files[films], files.get(ratings)) if what == "catalog" else (files[ratings], None)
            )
    if len(files) != 1:
        listed = f", such as {shown(next(iter(files)))}" if files else ""
        raise InvalidInput(
            f"{shown(str(path))} holds {len(files)} files and is not MovieLens. Name the {what}'s file{listed}."
        )
    return next(iter(files.values())), None
