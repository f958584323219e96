"""Read a JSON document, wherever in it the items are."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from suchlike_engine.values.cells import as_text
from suchlike_indexer.reading.formats.records import Record, in_chunks, table_of
from suchlike_indexer.reading.names import hint, is_known
from suchlike_indexer.reading.table import (
    FileOptions,
    TextTable,
    report_broken,
    unique_names,
)
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput, shown, suggest

# A document is an object if it opens with a brace within this many bytes.
_OPENING_BYTES = 100
# An object is judged by this many of its members.
_EXAMINED = 100
# Objects are items if fewer than this share of all their fields are distinct.
_DISTINCT_FIELD_SHARE = 0.8


def read_json(data: bytes, name: str, options: FileOptions) -> TextTable:
    """Read the longest collection of records in a document, or the one that `sheet` names."""
    # The hook is slow, and only an object can be keyed by id.
    is_object = data[:_OPENING_BYTES].lstrip().startswith(b"{")
    hook = _keeping_repeats if is_object else None
    try:
        document = json.loads(data, strict=False, object_pairs_hook=hook)
    except json.JSONDecodeError as problem:
        raise InvalidInput(
            f"{name} is not valid JSON at line {problem.lineno}, column {problem.colno}: {problem.msg}. Mend it there."
        ) from None
    except ValueError:
        raise InvalidInput(
            f"{name} holds a number with thousands of digits. Write it as text."
        ) from None
    records = _records(document, name, options)
    return table_of(in_chunks(records), name, options.drop, options.keep_objects)


class _Repeated(str):
    """A key that its object already has.

    It equals no other, so that a repeated id is reported and not lost.
    """

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> Record:
    """Make an object, and keep its repeated keys if it may be items keyed by id."""
    fields = dict(pairs)
    if len(fields) == len(pairs) or not all(isinstance(value, dict) for value in fields.values()):
        return fields
    fields = {}
    for field, value in pairs:
        fields[_Repeated(field) if field in fields else field] = value
    return fields


def _records(document: Any, name: str, options: FileOptions) -> list[Record]:
    """Choose the collection to read, and report its members that are no objects."""
    found = dict(_collections(document, "", 0))
    path = options.sheet or max(found, key=lambda path: len(found[path]), default=None)
    if path is None:
        raise InvalidInput(
            f"{name} holds no items. Give a list of objects, or an object keyed by id."
        )
    if path not in found:
        raise InvalidInput(
            f"{options.flags}sheet: {name} has no list under {shown(path)}. {suggest(path, found)}"
        )
    if len(found) > 1 and not options.sheet:
        options.notes.append(
            f"{name} has several lists. Read the longest, {shown(path)}; {options.flags}sheet picks another."
        )
    broken = [
        place for place, record in enumerate(found[path], 1) if not isinstance(record, dict | None)
    ]
    report_broken(name, broken, len(found[path]), "not a JSON object.", options.notes, "record")
    return [record if isinstance(record, dict) else {} for record in found[path]]


def _collections(node: Any, path: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Yield each part of a document that may be its items, with its path."""
    if depth > limits.NESTING or not isinstance(node, list | dict):
        return
    records = _from_list(node, depth) if isinstance(node, list) else _from_object(node, depth)
    if records:
        yield path, records
    elif isinstance(node, dict):
        for field, value in node.items():
            yield from _collections(value, f"{path}.{field}" if path else field, depth + 1)


def _from_list(node: list[Any], depth: int) -> list[Any]:
    """Return the records in a list of objects, of rows under a header, or of bare titles."""
    if any(isinstance(member, dict) for member in node):
        return node
    if len(node) > 1 and all(isinstance(row, list) for row in node):
        header, *rows = node
        if any(is_known(str(cell)) for cell in header):
            return _from_rows(header, rows)
    if depth == 0 and all(isinstance(title, str) for title in node):
        return [{"title": title} for title in node]
    return []


def _from_rows(names: list[Any], rows: list[Any]) -> list[Any]:
    """Make a record of each row. One of another length stays as it is, to be reported as broken."""
    columns = unique_names(map(str, names))
    records = []
    for row in rows:
        if isinstance(row, list) and len(row) == len(columns):
            records.append(dict(zip(columns, row, strict=True)))
        else:
            records.append(row)
    return records


def _from_object(node: Record, depth: int) -> list[Any]:
    """Return the records in an object that is keyed by column or by id."""
    # This is what pandas writes with orient="split".
    is_split = isinstance(node.get("columns"), list) and isinstance(node.get("data"), list)
    if is_split and not _from_list(node["data"], depth=1):
        return _from_rows(node["columns"], node["data"])

    keys = list(islice(node, _EXAMINED))
    by_column = sum(map(is_known, keys)) >= len(keys) / 2
    if by_column and len(node) > 1:
        records = _transposed(node)
        if records:
            return records

    values = list(node.values())
    if values and all(isinstance(value, dict) for value in values) and _are_items(values):
        return [_with_id(str(field), record) for field, record in node.items()]
    if depth == 0 and not by_column and all(isinstance(value, str) for value in values):
        return [{"id": field, "title": title} for field, title in node.items()]
    return []


def _transposed(node: Record) -> list[Record]:
    """Return the records in an object of columns, each a list or an object keyed by row."""
    if not any(hint(field) in ("id", "title", "user") for field in node):
        return []
    columns = list(node.values())
    first = columns[0]
    if all(isinstance(column, list) and len(column) == len(first) for column in columns):
        if _from_list(first, depth=1):
            return []  # each list is a collection of its own
        return [dict(zip(node, row, strict=True)) for row in zip(*columns, strict=True)]

    records = []
    if all(isinstance(column, dict) and column.keys() == first.keys() for column in columns):
        if all(map(is_known, first)):
            return []  # the inner keys are names of fields, and not of rows
        for row in first:
            fields = {field: column[row] for field, column in node.items()}
            records.append({"index": row} | fields)
    return records


def _are_items(values: list[Record]) -> bool:
    """Return whether the objects share their fields, as a wrapper's "meta" and "data" do not."""
    if len(values) == 1:
        return any(
            hint(field) in ("title", "text") and isinstance(value, str)
            for field, value in values[0].items()
        )
    fields = list(chain.from_iterable(values[:_EXAMINED]))
    return len(set(fields)) < len(fields) * _DISTINCT_FIELD_SHARE


def _with_id(record_key: str, record: Record) -> Record:
    """Add a record's key to it: as its id, or as "key" if it has a different id."""
    if "id" not in record:
        return {"id": record_key} | record
    if as_text(record["id"]) == record_key:
        return record
    return {"key": record_key} | record
