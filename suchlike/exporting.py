"""Similar items for every item, or recommendations for every user, as one table in a file."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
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
from suchlike_schemas.queries import QUERIES, Query
from suchlike_schemas.results import Results

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_PARQUET_ROWS = 50_000

Header = dict[str, Any]  # each column's name, and its type or its catalog column
Table = Iterator[tuple[Any, ...]]


def export(
    snapshot: Snapshot, kind: str, options: Query, path: Path, users: Sequence[object] | None = None
) -> int:
    """Returns the number of rows. The file appears whole or not at all."""
    if kind not in ("similar", "recommend"):
        raise InvalidRequest(f"{shown(kind)} cannot be exported. Choose similar or recommend.")
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise InvalidRequest(
            f"{shown(path.name)} has no known format. End it in {', '.join(_WRITERS)}."
        )
    subjects = _subjects(snapshot, kind, users)
    fields = resolve_fields(RequestContext(snapshot), options.fields or []) or []
    own = {"item" if kind == "similar" else "user": str, "rank": int, "id": str, "score": float}
    header: Header = own | {"similarity": float, "why": str}
    header |= {
        f"item.{name}" if name in header else name: snapshot.catalog.columns[name]
        for name in fields
    }
    counted = [0]
    try:
        with drafting(path) as draft:
            write(
                draft,
                header,
                _rows(
                    snapshot,
                    kind,
                    subjects,
                    msgspec.structs.asdict(options) | {"fields": fields},
                    counted,
                ),
            )
    except OSError as problem:
        raise InvalidRequest(f"Cannot write {path}: {problem.strerror or problem}.") from None
    return counted[0]


def _subjects(snapshot: Snapshot, kind: str, users: Sequence[object] | None) -> list[str]:
    """The items or users to write results for."""
    if kind == "similar":
        if users is not None:
            raise InvalidRequest(
                "A list of users goes with `recommend`. Leave it out to export `similar`."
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


def _rows(
    snapshot: Snapshot, kind: str, subjects: list[str], options: dict[str, Any], counted: list[int]
) -> Table:
    decode = msgspec.json.Decoder(Results).decode
    with bar("Exporting", len(subjects)) as progress:
        for subject in subjects:
            options["item" if kind == "similar" else "user"] = subject
            query = QUERIES[kind](**options)
            for rank, hit in enumerate(decode(answer(snapshot, query)).results, 1):
                counted[0] += 1
                yield (
                    subject,
                    rank,
                    hit.id,
                    hit.score,
                    hit.similarity,
                    hit.why.text,
                    *hit.item.values(),
                )
            progress.update()


def _write_csv(path: Path, header: Header, rows: Table) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_csv_cell, header))
        writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    value = "|".join(value) if isinstance(value, list) else value
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value


def _write_json_lines(path: Path, header: Header, rows: Table) -> None:
    with path.open("wb") as file:
        file.writelines(
            msgspec.json.encode(dict(zip(header, row, strict=True))) + b"\n" for row in rows
        )


def _write_parquet(path: Path, header: Header, rows: Table) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def arrow_type(kind: Any) -> Any:
        if isinstance(kind, Column):
            kind = list if kind.many else {"number": float, "flag": bool}.get(kind.role, str)
        return {
            str: pa.string(),
            int: pa.int32(),
            float: pa.float64(),
            bool: pa.bool_(),
            list: pa.list_(pa.string()),
        }[kind]

    schema = pa.schema({name: arrow_type(kind) for name, kind in header.items()})
    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(islice(rows, _PARQUET_ROWS)):
            columns = zip(zip(*batch, strict=True), schema.types, strict=True)
            writer.write_table(
                pa.table(
                    [pa.array(cells).cast(kind, safe=False) for cells, kind in columns],
                    schema=schema,
                )
            )


_WRITERS: dict[str, Callable[[Path, Header, Table], None]] = {
    ".csv": _write_csv,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": _write_parquet,
}
