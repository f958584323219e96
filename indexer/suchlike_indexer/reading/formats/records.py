"""Turn Python values and records into columns of text."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from suchlike_engine.values import lists
from suchlike_engine.values.cells import as_text, flatten
from suchlike_indexer.reading.names import hint, key
from suchlike_indexer.reading.table import (
    CHUNK,
    TEXT,
    Texts,
    TextTable,
    as_texts,
    check_shape,
    joined,
    unique_names,
)

Record = dict[str, Any]


def table_of(
    chunks: Iterable[Sequence[Record]],
    name: str,
    drop: Sequence[str] = (),
    keep_objects: bool = False,
) -> TextTable:
    """Make a table of records, a chunk at a time, with nested objects flattened.

    Keys that differ only by case are one column.
    """
    parts: dict[str, list[Texts]] = defaultdict(list)  # each column's chunks
    names: dict[str, str] = {}  # the first spelling of each case-folded key
    typed: set[str] = set()
    rows = 0
    filled = 0
    for chunk in chunks:
        records = _flattened(chunk, drop)
        for spelling in dict.fromkeys(chain.from_iterable(records)):
            names.setdefault(spelling.strip().casefold(), spelling)
            check_shape(name, len(names))
        filled += sum(map(len, records))
        check_shape(name, len(names), rows + len(records), filled)
        for column, values in _columns(records, names).items():
            if column not in parts:
                # A column that first appears in this chunk is blank in all the rows before.
                parts[column].append(as_texts([""] * rows))
            parts[column].append(texts_of(values, keep_objects))
            if has_real_numbers(values):
                typed.add(column)
        rows += len(records)
    renamed = dict(zip(parts, unique_names(parts), strict=True))
    columns = {renamed[column]: joined(texts) for column, texts in parts.items()}
    return TextTable(
        name, columns, np.arange(rows) + 1, "record", {renamed[column] for column in typed}
    )


def in_chunks(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    """Split records into the chunks that `table_of` takes."""
    return (records[start : start + CHUNK] for start in range(0, len(records), CHUNK))


def has_real_numbers(values: Sequence[object]) -> bool:
    """Return whether every decimal mark in the column is a typed number's, and so a point."""
    return float in map(type, values) and not any(
        isinstance(value, str) and {".", ","} & set(value) for value in values
    )


def texts_of(values: Sequence[object], keep_objects: bool = False) -> Texts:
    """Write Python values as a clean CSV file would hold them, with lists in JSON."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int}:
        with suppress(OverflowError):
            return pa.chunked_array([pa.array(values, pa.int64()).cast(TEXT).fill_null("")])
    if kinds <= {str}:
        return as_texts(values)  # type: ignore[arg-type]
    return as_texts([_text_of(value, keep_objects) for value in values])


def _text_of(value: object, keep_objects: bool = False) -> str:
    """Write one value as text. In a list, an object stands for its name unless `keep_objects`."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if (
        keep_objects
        and isinstance(value, list | tuple)
        and any(isinstance(member, dict) for member in value)
    ):
        return _as_json(value)
    if isinstance(value, list | tuple | dict):
        members = [_text_of(member) for member in lists.members(value)]
        return json.dumps(members, ensure_ascii=False) if any(members) else ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return as_text(value)


def _as_json(objects: Sequence[object]) -> str:
    """Write a list of objects as JSON, with null for NaN."""
    try:
        return _JSON_ENCODER.encode(objects).decode()
    except (UnicodeEncodeError, TypeError):
        # There is half of a surrogate pair, or a key that is no string or number.
        return json.dumps(objects, default=_plain, skipkeys=True)


def _plain(value: object) -> object:
    """Convert a NumPy or pandas value to one that JSON has."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return None if value is pd.NA or value is pd.NaT else as_text(value)


_JSON_ENCODER = msgspec.json.Encoder(enc_hook=_plain, decimal_format="number")


def _flattened(records: Sequence[Record], drop: Sequence[str]) -> Sequence[Record]:
    """Give each field of a nested object a key like "a.b". A dropped object is not entered."""
    values = chain.from_iterable(map(dict.values, records))
    if dict not in set(map(type, values)):
        return records
    dropped = set(map(key, drop))
    flat = []
    for record in records:
        fields = {
            field: None if dropped and key(field) in dropped else _unkeyed(field, value)
            for field, value in record.items()
        }
        flat.append(flatten(fields))
    return flat


def _unkeyed(field: str, value: object) -> object:
    """Make a list of tags that are the keys of an object, each with a count or a flag."""
    if (
        isinstance(value, dict)
        and all(isinstance(mark, int | float) for mark in value.values())
        and hint(field) == "list"
    ):
        return [tag for tag, mark in value.items() if mark]
    return value


def _columns(records: Sequence[Record], names: dict[str, str]) -> dict[str, list[object]]:
    """Transpose records into columns. Other spellings of a key fill the gaps in its column."""
    columns = {name: [record.get(name) for record in records] for name in names.values()}
    for spelling in set(chain.from_iterable(records)) - set(columns):
        name = names[spelling.strip().casefold()]
        pairs = zip(records, columns[name], strict=True)
        columns[name] = [
            record.get(spelling) if value is None else value for record, value in pairs
        ]
    return columns
