"""Find and open what the caller gave as a catalog or a log."""

import filecmp
import os
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from suchlike_indexer.reading.formats import movielens
from suchlike_indexer.reading.formats.files import File, files_in, read_table
from suchlike_indexer.reading.table import FileOptions, TextTable
from suchlike_schemas.errors import InvalidInput, shown

Source: TypeAlias = Path | str | pd.DataFrame


def listed(events: object) -> list[Any]:
    """Return none, one or several sources as a list."""
    if events is None:
        return []
    return list(events) if isinstance(events, list | tuple) else [events]


def is_same(one: Any, other: Any) -> bool:
    """Return whether two located sources are one DataFrame, or files with the same content."""
    if isinstance(one, Path) and isinstance(other, Path):
        return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)
    return one is other


def open_table(source: Any, label: str, options: FileOptions) -> TextTable:
    """Read a located source, with MovieLens's headers if it is one of those files."""
    if not isinstance(source, pd.DataFrame):
        options = movielens.with_layout(source, options)
    return read_table(source, label, options)


def locate(source: object, what: str) -> tuple[Any, File | None]:
    """Return the file or DataFrame to read, and the ratings beside it in a MovieLens download.

    `what` is "catalog" or "log".
    """
    if isinstance(source, pd.DataFrame):
        return source, None
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput(f"The {what} is {shown(source)}. Give a path or a pandas DataFrame.")
    path = Path(source)
    files = files_in(path)
    if files is None:
        return path, None
    for films, ratings in movielens.RATINGS_OF.items():
        if films in files and what == "catalog":
            return files[films], files.get(ratings)
        if films in files and ratings in files:
            return files[ratings], None
    if len(files) != 1:
        example = f", such as {shown(next(iter(files)))}" if files else ""
        raise InvalidInput(
            f"{shown(str(path))} holds {len(files)} files and is not MovieLens. Name the {what}'s file{example}."
        )
    return next(iter(files.values())), None
