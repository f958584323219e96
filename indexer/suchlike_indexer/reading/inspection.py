"""How the files were read, for a person to check and to correct."""

import json
from itertools import islice
from typing import Any, get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import fields, replace

from suchlike_engine.users.event_types import Action, describe_type, event_type
from suchlike_engine.values.cells import as_text
from suchlike_engine.values.markup import tidy
from suchlike_indexer.reading.dataset import Dataset
from suchlike_indexer.reading.layout import LISTED_ROLES
from suchlike_indexer.reading.logs.ratings import describe_scale
from suchlike_indexer.reading.table import count
from suchlike_schemas.columns import Column, Role, Value
from suchlike_schemas.errors import shown
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.settings import Settings

_EXAMPLES = 3
_EXAMPLE_LENGTH = 40
_TYPES = 40  # shown at most; a column with more was wrongly taken for the type


class ColumnReport(Struct):
    name: str
    role: Role
    encoded: bool
    filled: int  # items that have a value
    examples: list[str]
    placeholders: list[str]


class LogReport(Struct):
    events: int
    users: int  # without anonymous visitors
    matched: int  # events that name an item of the catalog
    columns: dict[str, str]  # the first file's column for the user, the item and so on
    types: dict[str, int]


class FileReport(Struct):
    name: str
    columns: dict[str, str]


class TypeReport(Struct):
    name: str | None  # None for the events that have no type
    events: int
    meaning: str
    known: bool


class EventReport(Struct):
    """What the events of a log will count for."""

    files: list[FileReport]
    visitors: int  # anonymous ones
    types: list[TypeReport]  # the commonest first
    returns: int  # events with a negative quantity
    rating_scale: RatingScale | None  # None if no event has a rating


class Inspection(Struct):
    rows: int
    items: int
    columns: list[ColumnReport]
    log: LogReport | None
    events: EventReport | None
    notes: list[str]
    settings: Settings  # those that read the files this way

    def to_text(self) -> str:
        lines = [
            f"{count(self.items, 'item')} from {count(self.rows, 'row')}",
            "",
            *_column_table(self),
        ]
        if self.log and self.events:
            lines += ["", *_log_lines(self.log, self.events)]
        if self.notes:
            lines += ["", *(f"- {note}" for note in self.notes)]
        return "\n".join(lines)

    def to_toml(self) -> str:
        lines = ["# Edit this, then pass it to suchlike build with --config."]
        for field in fields(Settings):
            if (value := getattr(self.settings, field.name)) != getattr(Settings(), field.name):
                lines += [
                    "",
                    f"# {get_args(field.type)[1].description}",
                    f"{field.name} = {_toml(value)}",
                ]
        return "\n".join(lines) + "\n"


def describe(dataset: Dataset) -> Inspection:
    catalog = dataset.catalog
    columns = [_column_report(column, catalog.values[column.name]) for column in catalog.columns]
    log = None if dataset.log is None else _log_report(dataset, dataset.log)
    events = None if dataset.log is None else _event_report(dataset, dataset.log)
    return Inspection(
        catalog.rows_read, len(catalog.ids), columns, log, events, dataset.notes, _settings(dataset)
    )


def _column_report(column: Column, values: list[Value]) -> ColumnReport:
    present = islice((value for value in values if value is not None), 200)
    examples = list(dict.fromkeys(map(_example, present)))[:_EXAMPLES]
    placeholders = list(map(_example, column.placeholders))
    return ColumnReport(
        column.name,
        column.role,
        column.encoded,
        len(values) - values.count(None),
        examples,
        placeholders,
    )


def _example(value: Value) -> str:
    text = tidy(f"[{', '.join(value)}]" if isinstance(value, list) else as_text(value))
    return text if len(text) <= _EXAMPLE_LENGTH else text[: _EXAMPLE_LENGTH - 1] + "…"


def _log_report(dataset: Dataset, log: Any) -> LogReport:
    return LogReport(
        events=len(log),
        users=_people(log, ~log["anonymous"]),
        matched=int(log["item"].isin(dataset.catalog.ids).sum()),
        columns={str(part): name for part, name in dataset.log_files[0][1].items()},
        types=log["type"].value_counts().head(_TYPES).to_dict(),
    )


def _event_report(dataset: Dataset, log: Any) -> EventReport:
    weights = dataset.settings.event_weights
    types = []
    for label, events in log["type"].value_counts(dropna=False).items():
        name = label if isinstance(label, str) else None
        known = event_type(name, weights).action is not Action.UNKNOWN
        meaning = describe_type(name, weights)
        if name is None and (log["rating"].notna() & log["type"].isna()).any():
            meaning = f"its rating, or else {meaning}"
        types.append(TypeReport(name, int(events), meaning, known))
    files = [
        FileReport(name, {str(part): parts[part] for part in parts})
        for name, parts in dataset.log_files
    ]
    return EventReport(
        files=files,
        visitors=_people(log, log["anonymous"]),
        types=types,
        returns=int((log["quantity"] < 0).sum()),
        rating_scale=dataset.rating_scale if log["rating"].notna().any() else None,
    )


def _people(log: Any, rows: Any) -> int:
    return int(np.count_nonzero(np.bincount(log["user"].array.codes[rows.to_numpy()])))


def _log_lines(log: LogReport, events: EventReport) -> list[str]:
    people = [count(log.users, "user")] if log.users else []
    if events.visitors:
        people.append(count(events.visitors, "anonymous visitor"))
    lines = [f"{count(log.events, 'event')} by {' and '.join(people)}"]
    for file in events.files:
        if len(events.files) > 1:
            lines.append(tidy(file.name))
        width = max(len("quantity "), *map(len, file.columns))
        lines += [f"  {part:<{width}} {name}" for part, name in file.columns.items()]
    lines += ["", *_type_table(events)]
    if events.returns:
        lines.append(f"A negative quantity, as in {count(events.returns, 'event')}, is a return.")
    if events.rating_scale:
        lines.append(f"Ratings are {describe_scale(events.rating_scale)}.")
    return lines


def _type_table(events: EventReport) -> list[str]:
    rows = [("type", "events", "counts as")]
    rows += [
        (_example(kind.name or "(none)"), f"{kind.events:,}", kind.meaning)
        for kind in events.types[:_TYPES]
    ]
    width = max(len(row[0]) for row in rows)
    lines = [f"{name:<{width}}  {number:>10}  {meaning}" for name, number, meaning in rows]
    if len(events.types) > _TYPES:
        lines.append(f"and {count(len(events.types) - _TYPES, 'rarer type')}")
    if unknown := [kind.name for kind in events.types if not kind.known]:
        more = f" and {len(unknown) - _TYPES:,} more" if len(unknown) > _TYPES else ""
        names = ", ".join(map(shown, unknown[:_TYPES]))
        lines.append(f"Not known: {names}{more}. Say what each is worth with --event-weights.")
    return lines


def _settings(dataset: Dataset) -> Settings:
    """The settings that were given, with every role that was inferred written in."""
    catalog = dataset.catalog
    roles: dict[str, object] = {
        role: [column.name for column in catalog.columns if column.role == role]
        for role in LISTED_ROLES
    }
    if len(dataset.log_files) == 1:  # each of several files has columns of its own
        parts = dataset.log_files[0][1]
        roles |= {
            f"log_{part}": name
            for part, name in parts.items()
            if hasattr(dataset.settings, f"log_{part}")
        }
    title = next((column.name for column in catalog.columns if column.role == "title"), None)
    use = [column.name for column in catalog.columns if column.encoded]
    return replace(dataset.settings, id=catalog.id_source, title=title, use=use, **roles)


def _column_table(inspection: Inspection) -> list[str]:
    rows = [("column", "role", "encoded", "filled", "examples")]
    for column in inspection.columns:
        ignored = (
            f"  (ignoring {' | '.join(column.placeholders[:2])})"
            if column.placeholders and column.encoded
            else ""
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
        return (
            "{"
            + ", ".join(f"{_toml(name)} = {_toml(weight)}" for name, weight in value.items())
            + "}"
        )
    return json.dumps(
        value, ensure_ascii=False
    )  # TOML spells strings, numbers, booleans and lists as JSON does
