"""Write results for every item or for every user, as one table in a file."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from suchlike_engine.pipeline.answer import answer
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.resolve import resolve_fields
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.disk import drafting
from suchlike_engine.values.cells import parse_id
from suchlike_indexer.progress import bar, logger
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import InvalidRequest, shown
from suchlike_schemas.parsing import parse
from suchlike_schemas.queries import QUERIES, Query, Similar, Together

# How a cell starts if a spreadsheet would run it as a formula, unless it is just a number.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
# How many rows are held in memory, and make one row group of a Parquet file.
_PARQUET_ROWS = 50_000
# What each kind of export has results for, which names the first column.
_SUBJECTS = {"similar": "item", "together": "item", "recommend": "user"}

# Each column's name and its Python type.
Header = dict[str, type]
Row = tuple[Any, ...]


def export(
    snapshot: Snapshot,
    kind: str,
    options: Mapping[str, Any],
    path: Path,
    users: Sequence[object] | None = None,
) -> int:
    """Write the file, whole or not at all, and return its number of rows."""
    if kind not in _SUBJECTS:
        raise InvalidRequest(
            f"{shown(kind)} cannot be exported. Choose similar, together or recommend."
        )
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise InvalidRequest(
            f"{shown(path.name)} has no known format. End it in {', '.join(_WRITERS)}."
        )
    query = _template(kind, options)
    subjects = _subjects(snapshot, kind, users)
    fields = resolve_fields(RequestContext(snapshot), query.fields or []) or []
    columns = {name: snapshot.catalog.columns[name] for name in fields}
    header = _header(kind, columns, has_lists=query.scenario is not None)
    rows = _ResultRows(snapshot, subjects, msgspec.structs.replace(query, fields=fields))
    try:
        with drafting(path) as draft:
            write(draft, header, rows)
    except OSError as problem:
        raise InvalidRequest(f"Cannot write {path}: {problem.strerror or problem}.") from None
    return rows.count


def _template(kind: str, options: Mapping[str, Any]) -> Query:
    """Check the options, and return the query that each item or user will be put into."""
    blanks: dict[str, dict[str, Any]] = {"similar": {"item": 0}, "together": {"items": []}}
    return parse(QUERIES[kind], {**options, **blanks.get(kind, {})})


def _for_subject(query: Query, subject: str) -> Query:
    if isinstance(query, Similar):
        return msgspec.structs.replace(query, item=subject)
    if isinstance(query, Together):
        return msgspec.structs.replace(query, items=[subject])
    return msgspec.structs.replace(query, user=subject)


def _subjects(snapshot: Snapshot, kind: str, users: Sequence[object] | None) -> list[str]:
    """Return the ids of the items or users to write results for."""
    if _SUBJECTS[kind] == "item":
        if users is not None:
            raise InvalidRequest(
                f"A list of users goes with `recommend`. Leave it out to export `{kind}`."
            )
        return [snapshot.catalog.id(row) for row in snapshot.catalog.published().rows.tolist()]
    if users is not None:
        return list(dict.fromkeys(map(parse_id, users)))
    known = snapshot.users()
    if not known and snapshot.manifest.users:
        logger.info(
            "Everyone in the log is an anonymous visitor, and those are exported only when --users lists them."
        )
    return known


def _header(kind: str, fields: dict[str, Column], has_lists: bool) -> Header:
    """Return the table's columns: its own, and then the catalog's `fields`."""
    own: Header = {
        _SUBJECTS[kind]: str,
        "rank": int,
        "id": str,
        "score": float,
        "similarity": float,
        "why": str,
    }
    if has_lists:
        own |= {"variant": str, "list_id": str}
    header = dict(own)
    for name, column in fields.items():
        heading = f"item.{name}" if name in own else name
        if column.many:
            header[heading] = list
        else:
            header[heading] = {"number": float, "flag": bool}.get(column.role, str)
    return header


class _ResultRows:
    """The table's rows, made and counted as they are read, so that few are in memory at once."""

    def __init__(self, snapshot: Snapshot, subjects: list[str], query: Query) -> None:
        self._snapshot = snapshot
        self._subjects = subjects
        self._query = query
        self.count = 0

    def __iter__(self) -> Iterator[Row]:
        with bar("Exporting", len(self._subjects)) as progress:
            for subject in self._subjects:
                results = answer(self._snapshot, _for_subject(self._query, subject)).as_results()
                of_list = () if self._query.scenario is None else (results.variant, results.list_id)
                self.count += len(results.results)
                for rank, hit in enumerate(results.results, start=1):
                    own = (subject, rank, hit.id, hit.score, hit.similarity, hit.why.text)
                    yield (*own, *of_list, *hit.item.values())
                progress.update()


def _write_csv(path: Path, header: Header, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_csv_cell, header))
        writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: object) -> object:
    """Join a list with bars, and put an apostrophe before text that would run as a formula."""
    if isinstance(value, list):
        value = "|".join(value)
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def _write_json_lines(path: Path, header: Header, rows: Iterable[Row]) -> None:
    with path.open("wb") as file:
        for row in rows:
            record = dict(zip(header, row, strict=True))
            file.write(msgspec.json.encode(record) + b"\n")


def _write_parquet(path: Path, header: Header, rows: Iterable[Row]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrow_types = {
        str: pa.string(),
        int: pa.int32(),
        float: pa.float64(),
        bool: pa.bool_(),
        list: pa.list_(pa.string()),
    }
    schema = pa.schema({name: arrow_types[kind] for name, kind in header.items()})
    remaining = iter(rows)
    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(islice(remaining, _PARQUET_ROWS)):
            columns = zip(*batch, strict=True)
            arrays = [
                pa.array(cells).cast(arrow_type, safe=False)
                for cells, arrow_type in zip(columns, schema.types, strict=True)
            ]
            writer.write_table(pa.table(arrays, schema=schema))


_WRITERS: dict[str, Callable[[Path, Header, Iterable[Row]], None]] = {
    ".csv": _write_csv,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": _write_parquet,
}
