"""Read JSON Lines."""

import io
import json
import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from suchlike_engine.values import lists
from suchlike_indexer.reading.formats.records import Record, table_of
from suchlike_indexer.reading.table import CHUNK, FileOptions, TextTable, report_broken

# Some data sets were written by printing Python's dicts, which puts single quotes around the keys.
_PYTHON_DICT = re.compile(rb"\s*\{\s*'")
# Someone who deletes an object's last field by hand leaves its comma. Strings are matched so that
# they stay whole.
_MAY_HAVE_TRAILING_COMMA = re.compile(r",\s*[}\]]")
_STRING_OR_TRAILING_COMMA = re.compile(r"""("(?:[^"\\]|\\.)*+"?)|,(?=\s*[}\]])""")
_JSON = json.JSONDecoder(strict=False)


def read_json_lines(data: bytes, name: str, options: FileOptions) -> TextTable:
    """Read a record from each line. A few lines that hold none are left out and named."""
    decode = _python_record if _PYTHON_DICT.match(data) else _json_record
    places = array("q")
    broken: list[int] = []
    records = _records(data, decode, places, broken)
    chunks = iter(lambda: list(islice(records, CHUNK)), [])
    table = table_of(chunks, name, options.drop, options.keep_objects)
    report_broken(
        name, broken, len(table), "not a JSON object. Write one object on each line.", options.notes
    )
    return replace(table, places=np.asarray(places), unit="line")


def _records(
    data: bytes, decode: Callable[[str], object], places: "array[int]", broken: list[int]
) -> Iterator[Record]:
    """Yield each line's record.

    The line's number is added to `places`, or to `broken` if it holds none.
    """
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"), 1):
        line = line.strip()
        if not line:
            continue
        try:
            record = decode(line.removesuffix(","))
        except ValueError:
            record = None
        if isinstance(record, dict):
            places.append(number)
            yield record
        else:
            broken.append(number)


def _json_record(line: str) -> object:
    """Decode a line of JSON, or return None if something follows its value."""
    if _MAY_HAVE_TRAILING_COMMA.search(line):
        line = _STRING_OR_TRAILING_COMMA.sub(lambda found: found[1] or "", line)
    record, end = _JSON.raw_decode(line)  # `decode` would spend as long again on looking for spaces
    return record if end == len(line) else None


def _python_record(line: str) -> Record | None:
    """Decode a line that holds a printed dict, or return None if it holds none."""
    record = lists.decode(line)
    if not isinstance(record, dict):
        return None
    return {str(field): value for field, value in record.items()}
