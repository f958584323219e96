"""How the files were read, for a person to check and to correct."""

import json
from itertools import islice
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import fields, replace

from suchlike_engine.values.cells import as_text
from suchlike_engine.values.markup import tidy
from suchlike_indexer.reading.dataset import Dataset
from suchlike_indexer.reading.layout import LISTED_ROLES
from suchlike_indexer.reading.table import count
from suchlike_schemas.columns import Column, Role, Value
from suchlike_schemas.settings import Settings

_EXAMPLES = 3
_EXAMPLE_LENGTH = 40


class ColumnReport(Struct):
    name: str
    role: Role
    encoded: bool
    filled: int  # items that have a value
    examples: list[str]
    placeholders: list[str]


class LogReport(Struct):
    events: int
    users: int
    matched: int  # events that name an item of the catalog
    columns: dict[str, str]  # the file's column for the user, the item and so on
    types: dict[str, int]


class Inspection(Struct):
    rows: int
    items: int
    columns: list[ColumnReport]
    log: LogReport | None
    notes: list[str]
    settings: Settings  # those that read the files this way

    def to_text(self) -> str:
        lines = [f"{count(self.items, 'item')} from {count(self.rows, 'row')}", "", *_column_table(self)]
        if self.log:
            lines += ["", f"{count(self.log.events, 'event')} by {count(self.log.users, 'user')}"]
            lines += [f"  {part:<8} {name}" for part, name in self.log.columns.items()]
            if self.log.types:
                lines.append(
                    "  types    " + ", ".join(f"{tidy(name)} {events:,}" for name, events in self.log.types.items())
                )
        if self.notes:
            lines += ["", *(f"- {note}" for note in self.notes)]
        return "\n".join(lines)

    def to_toml(self) -> str:
        lines = ["# Edit this, then pass it to suchlike build with --config."]
        for field in fields(Settings):
            if (value := getattr(self.settings, field.name)) != getattr(Settings(), field.name):
                lines += ["", f"# {get_args(field.type)[1].description}", f"{field.name} = {_toml(value)}"]
        return "\n".join(lines) + "\n"


def describe(dataset: Dataset) -> Inspection:
    catalog = dataset.catalog
    columns = [_column_report(column, catalog.values[column.name]) for column in catalog.columns]
    log = None if dataset.log is None else _log_report(dataset, dataset.log)
    return Inspection(catalog.rows_read, len(catalog.ids), columns, log, dataset.notes, _settings(dataset))


def _column_report(column: Column, values: list[Value]) -> ColumnReport:
    present = islice((value for value in values if value is not None), 200)
    examples = list(dict.fromkeys(map(_example, present)))[:_EXAMPLES]
    placeholders = list(map(_example, column.placeholders))
    return ColumnReport(
        column.name, column.role, column.encoded, len(values) - values.count(None), examples, placeholders
    )


def _example(value: Value) -> str:
    text = tidy(f"[{', '.join(value)}]" if isinstance(value, list) else as_text(value))
    return text if len(text) <= _EXAMPLE_LENGTH else text[: _EXAMPLE_LENGTH - 1] + "…"


def _log_report(dataset: Dataset, log: Any) -> LogReport:
    return LogReport(
        events=len(log),
        users=len(log["user"].cat.categories),
        matched=int(log["item"].isin(dataset.catalog.ids).sum()),
        columns={str(part): name for part, name in dataset.log_columns.items()},
        types=log["type"].value_counts().head(20).to_dict(),
    )


def _settings(dataset: Dataset) -> Settings:
    """The settings that were given, with every role that was inferred written in."""
    catalog = dataset.catalog
    roles: dict[str, object] = {
        role: [column.name for column in catalog.columns if column.role == role] for role in LISTED_ROLES
    }
    roles |= {
        f"log_{part}": name for part, name in dataset.log_columns.items() if hasattr(dataset.settings, f"log_{part}")
    }
    title = next((column.name for column in catalog.columns if column.role == "title"), None)
    use = [column.name for column in catalog.columns if column.encoded]
    return replace(dataset.settings, id=catalog.id_source, title=title, use=use, **roles)


def _column_table(inspection: Inspection) -> list[str]:
    rows = [("column", "role", "encoded", "filled", "examples")]
    for column in inspection.columns:
        ignored = (
            f"  (ignoring {' | '.join(column.placeholders[:2])})" if column.placeholders and column.encoded else ""
        )
        share = f"{column.filled / inspection.items:.0%}"
        rows.append(
            (
                column.name,
                column.role,
                "yes" if column.encoded else "",
                share,
                " | ".join(column.examples[:2]) + ignored,
            )
        )
    width = max(len(row[0]) for row in rows)
    return [
        f"{name:<{width}}  {role:<6}  {used:<7}  {filled:>6}  {examples}".rstrip()
        for name, role, used, filled, examples in rows
    ]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(name)} = {_toml(weight)}" for name, weight in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)  # TOML spells strings, numbers, booleans and lists as JSON does
