"""JSON, with its items wherever they are."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from suchlike_engine.values.cells import as_text
from suchlike_indexer.reading.formats.records import Record, in_chunks, table_of
from suchlike_indexer.reading.names import hint, is_known
from suchlike_indexer.reading.table import (
    Options,
    Table,
    report_broken,
    unique_names,
)
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput, shown, suggest


def read_json(data: bytes, name: str, options: Options) -> Table:
    try:
        document = json.loads(
            data,
            strict=False,
            object_pairs_hook=_keeping_repeats if data[:100].lstrip().startswith(b"{") else None,
        )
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
    """A key that its object already has. It equals no other, so that a repeated id is reported and not lost."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> Record:
    fields = dict(pairs)
    if len(fields) == len(pairs) or not all(isinstance(value, dict) for value in fields.values()):
        return fields
    fields = {}
    for field, value in pairs:
        fields[_Repeated(field) if field in fields else field] = value
    return fields


def _records(document: Any, name: str, options: Options) -> list[Record]:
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
    """Each part of a document that may be its items, by its path."""
    if depth > limits.NESTING or not isinstance(node, list | dict):
        return
    if records := _from_list(node, depth) if isinstance(node, list) else _from_object(node, depth):
        yield path, records
    elif isinstance(node, dict):
        for field, value in node.items():
            yield from _collections(value, f"{path}.{field}" if path else field, depth + 1)


def _from_list(node: list[Any], depth: int) -> list[Any]:
    if any(isinstance(member, dict) for member in node):
        return node
    if (
        len(node) > 1
        and all(isinstance(row, list) for row in node)
        and any(is_known(str(cell)) for cell in node[0])
    ):
        return _from_rows(node[0], node[1:])
    return (
        [{"title": title} for title in node]
        if depth == 0 and all(isinstance(title, str) for title in node)
        else []
    )


def _from_rows(names: list[Any], rows: list[Any]) -> list[Any]:
    columns = unique_names(map(str, names))
    return [
        dict(zip(columns, row, strict=True))
        if isinstance(row, list) and len(row) == len(columns)
        else row
        for row in rows
    ]


def _from_object(node: Record, depth: int) -> list[Any]:
    values = list(node.values())
    by_column = sum(map(is_known, islice(node, 100))) * 2 >= min(len(node), 100)
    if (
        isinstance(node.get("columns"), list)
        and isinstance(node.get("data"), list)
        and not _from_list(node["data"], 1)
    ):
        return _from_rows(node["columns"], node["data"])
    if by_column and len(node) > 1 and (rows := _transposed(node)):
        return rows
    if values and all(isinstance(value, dict) for value in values) and _are_items(values):
        return [_with_id(str(field), record) for field, record in node.items()]
    if depth == 0 and not by_column and all(isinstance(value, str) for value in values):
        return [{"id": field, "title": title} for field, title in node.items()]
    return []


def _transposed(node: Record) -> list[Record]:
    """A DataFrame as pandas writes it: an object of columns, each a list or an object keyed by row."""
    if not any(hint(field) in ("id", "title", "user") for field in node):
        return []
    first = next(iter(node.values()))
    if all(isinstance(column, list) and len(column) == len(first) for column in node.values()):
        rows = [] if _from_list(first, 1) else zip(*node.values(), strict=True)
        return [dict(zip(node, row, strict=True)) for row in rows]
    if all(isinstance(column, dict) and column.keys() == first.keys() for column in node.values()):
        rows = [] if all(map(is_known, first)) else first
        return [
            {"index": row} | {field: column[row] for field, column in node.items()} for row in rows
        ]
    return []


def _are_items(values: list[Record]) -> bool:
    """Items share their fields. The parts of a wrapper, such as "meta" and "data", do not."""
    if len(values) == 1:
        return any(
            hint(field) in ("title", "text") and isinstance(value, str)
            for field, value in values[0].items()
        )
    sample = values[:100]
    return len(set(chain.from_iterable(sample))) < sum(map(len, sample)) * 0.8


def _with_id(id: str, record: Record) -> Record:
    if "id" not in record:
        return {"id": id} | record
    return record if as_text(record["id"]) == id else {"key": id} | record
