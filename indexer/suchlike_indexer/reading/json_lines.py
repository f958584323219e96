"""JSON Lines."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from suchlike_engine.values import lists
from suchlike_indexer.reading.records import Record, table_of
from suchlike_indexer.reading.table import (
    CHUNK,
    Options,
    Table,
    report_broken,
)


def read_json_lines(data: bytes, name: str, options: Options) -> Table:
    places: list[Any] = []
    broken: list[int] = []
    table = table_of(_chunks_of_lines(data, places, broken), name, options.drop, options.keep_objects)
    report_broken(name, broken, len(table), "not a JSON object. Write one object on each line.", options.notes)
    return replace(table, places=np.concatenate([np.zeros(0, int), *places]), unit="line")


def starts_with_record_line(data: bytes) -> bool:
    return _record_on(data.lstrip().partition(b"\n")[0]) is not None


def _chunks_of_lines(data: bytes, places: list[Any], broken: list[int]) -> Iterator[list[Record]]:
    source, first = io.BytesIO(data if b"\n" in data else data.replace(b"\r", b"\n")), 1
    while lines := list(islice(source, CHUNK)):
        records = _records_on(lines)
        whole = np.array([record is not None for record in records])
        broken += [first + int(place) for place in np.flatnonzero(~whole) if lines[place].strip()]
        places.append(np.flatnonzero(whole) + first)
        first += len(lines)
        yield [record for record in records if record is not None]


def _records_on(lines: list[bytes]) -> list[Record | None]:
    with suppress(ValueError):  # one call for all the lines is several times faster
        records: list[Record | None] = json.loads(b"[%b]" % b",".join(lines))
        if len(records) == len(lines) and set(map(type, records)) == {dict}:
            return records
    return list(map(_record_on, lines))


def _record_on(line: bytes) -> Record | None:
    record = lists.decode(line.decode().strip().removesuffix(","))
    return {str(field): value for field, value in record.items()} if isinstance(record, dict) else None
