"""How the files were read, for a person to check and to correct."""

import json
import textwrap
from itertools import islice
from typing import Any, get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import fields, replace

from suchlike_engine.values.cells import as_text
from suchlike_engine.values.event_types import Action, describe_type, event_type
from suchlike_engine.values.markup import tidy
from suchlike_indexer.reading.dataset import Dataset
from suchlike_indexer.reading.layout import LISTED_ROLES
from suchlike_indexer.reading.logs.ratings import describe_scale
from suchlike_indexer.reading.table import count
from suchlike_indexer.text_tables import format_table, shortened
from suchlike_schemas.columns import Column, Role, Value
from suchlike_schemas.errors import shown
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.settings import Settings

# How many different values of a column are reported, and how many of those the table prints.
_EXAMPLES = 3
_PRINTED_EXAMPLES = 2
# Examples come from this many of a column's first values.
_EXAMPLE_POOL = 200
_EXAMPLE_LENGTH = 40
# The most event types that are shown. A column with more was wrongly taken for the type.
_MAX_TYPES = 40


class ColumnReport(Struct):
    """How one column of the catalog was read."""

    name: str
    role: Role
    encoded: bool
    filled: int  # how many items have a value
    examples: list[str]
    placeholders: list[str]  # values that stand for "no value", which the encoder ignores


class LogReport(Struct):
    """The size of a log, and how its first file was read."""

    events: int
    users: int  # without anonymous visitors
    matched: int  # events that name an item of the catalog
    columns: dict[str, str]  # the first file's column for the user, the item and so on
    types: dict[str, int]  # how many events each type has


class FileReport(Struct):
    """One file of a log, with its column for the user, the item and so on."""

    name: str
    columns: dict[str, str]


class TypeReport(Struct):
    """One event type, and what it counts as."""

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
    """All that `suchlike inspect` reports. Without a log, `log` and `events` are None."""

    rows: int
    items: int
    columns: list[ColumnReport]
    log: LogReport | None
    events: EventReport | None
    notes: list[str]
    settings: Settings  # those that read the files this way

    def to_text(self) -> str:
        """Return the report for a terminal."""
        paragraphs = [
            f"{count(self.items, 'item')} from {count(self.rows, 'row')}",
            _column_table(self.columns, self.items),
        ]
        if self.log and self.events:
            paragraphs.append(_log_summary(self.log, self.events))
            paragraphs.append(_event_summary(self.events))
        if self.notes:
            paragraphs.append("\n".join(f"- {note}" for note in self.notes))
        return "\n\n".join(paragraphs)

    def to_toml(self) -> str:
        """Return a settings file with every setting that differs from its default."""
        defaults = Settings()
        paragraphs = ["# Edit this, then pass it to suchlike build with --config."]
        for field in fields(Settings):
            value = getattr(self.settings, field.name)
            if value != getattr(defaults, field.name):
                _, meta = get_args(field.type)
                paragraphs.append(f"# {meta.description}\n{field.name} = {_toml(value)}")
        return "\n\n".join(paragraphs) + "\n"


def describe(dataset: Dataset) -> Inspection:
    """Report how a catalog and its log were read."""
    catalog = dataset.catalog
    log_report = None
    event_report = None
    if dataset.log is not None:
        log_report = _log_report(dataset, dataset.log)
        event_report = _event_report(dataset, dataset.log)
    return Inspection(
        rows=catalog.rows_read,
        items=len(catalog.ids),
        columns=[_column_report(column, catalog.values[column.name]) for column in catalog.columns],
        log=log_report,
        events=event_report,
        notes=dataset.notes,
        settings=_explicit_settings(dataset),
    )


def _column_report(column: Column, values: list[Value]) -> ColumnReport:
    present = (value for value in values if value is not None)
    distinct = dict.fromkeys(map(_example, islice(present, _EXAMPLE_POOL)))
    return ColumnReport(
        name=column.name,
        role=column.role,
        encoded=column.encoded,
        filled=len(values) - values.count(None),
        examples=list(distinct)[:_EXAMPLES],
        placeholders=list(map(_example, column.placeholders)),
    )


def _example(value: Value) -> str:
    """Return a cell as one short line."""
    text = f"[{', '.join(value)}]" if isinstance(value, list) else as_text(value)
    return shortened(tidy(text), _EXAMPLE_LENGTH)


def _log_report(dataset: Dataset, log: Any) -> LogReport:
    _, first_columns = dataset.log_files[0]
    return LogReport(
        events=len(log),
        users=_count_people(log, ~log["anonymous"]),
        matched=int(log["item"].isin(dataset.catalog.ids).sum()),
        columns={str(role): name for role, name in first_columns.items()},
        types=log["type"].value_counts().head(_MAX_TYPES).to_dict(),
    )


def _event_report(dataset: Dataset, log: Any) -> EventReport:
    weights = dataset.settings.event_weights
    is_rated = log["rating"].notna()
    types = []
    for label, events in log["type"].value_counts(dropna=False).items():
        name = label if isinstance(label, str) else None
        known = event_type(name, weights).action is not Action.UNKNOWN
        meaning = describe_type(name, weights)
        if name is None and (is_rated & log["type"].isna()).any():
            meaning = f"its rating, or else {meaning}"
        types.append(TypeReport(name, int(events), meaning, known))
    files = []
    for file_name, columns in dataset.log_files:
        files.append(FileReport(file_name, {str(role): columns[role] for role in columns}))
    return EventReport(
        files=files,
        visitors=_count_people(log, log["anonymous"]),
        types=types,
        returns=int((log["quantity"] < 0).sum()),
        rating_scale=dataset.rating_scale if is_rated.any() else None,
    )


def _count_people(log: Any, selected: Any) -> int:
    """Count the different people among the events that a boolean Series selects."""
    user_codes = log["user"].array.codes[selected.to_numpy()]
    return int(np.count_nonzero(np.bincount(user_codes)))


def _explicit_settings(dataset: Dataset) -> Settings:
    """Return the settings that were given, with every role that was inferred written in."""
    catalog = dataset.catalog
    roles: dict[str, object] = {}
    for role in LISTED_ROLES:
        roles[role] = [column.name for column in catalog.columns if column.role == role]
    # Each of several files has columns of its own, which one setting could not name.
    if len(dataset.log_files) == 1:
        _, log_columns = dataset.log_files[0]
        for log_role, name in log_columns.items():
            if hasattr(dataset.settings, f"log_{log_role}"):
                roles[f"log_{log_role}"] = name
    title = next((column.name for column in catalog.columns if column.role == "title"), None)
    encoded = [column.name for column in catalog.columns if column.encoded]
    return replace(dataset.settings, id=catalog.id_source, title=title, use=encoded, **roles)


def _column_table(columns: list[ColumnReport], items: int) -> str:
    header = ["column", "role", "encoded", "filled", "examples"]
    rows = [header]
    for column in columns:
        examples = " | ".join(column.examples[:_PRINTED_EXAMPLES])
        if column.placeholders and column.encoded:
            examples += f" (ignoring {' | '.join(column.placeholders[:_PRINTED_EXAMPLES])})"
        encoded = "yes" if column.encoded else ""
        rows.append([column.name, column.role, encoded, f"{column.filled / items:.0%}", examples])
    return format_table(rows, {header.index("filled")})


def _log_summary(log: LogReport, events: EventReport) -> str:
    """Say how large the log is, and which column of each file has which role."""
    people = []
    if log.users:
        people.append(count(log.users, "user"))
    if events.visitors:
        people.append(count(events.visitors, "anonymous visitor"))
    lines = [f"{count(log.events, 'event')} by {' and '.join(people)}"]
    for file in events.files:
        if len(events.files) > 1:
            lines.append(tidy(file.name))
        lines.append(textwrap.indent(format_table(list(file.columns.items())), "  "))
    return "\n".join(lines)


def _event_summary(events: EventReport) -> str:
    """Say what each event type counts as, and how returns and ratings are read."""
    header = ["type", "events", "counts as"]
    rows = [header]
    for kind in events.types[:_MAX_TYPES]:
        rows.append([_example(kind.name or "(none)"), f"{kind.events:,}", kind.meaning])
    lines = [format_table(rows, {header.index("events")})]
    if len(events.types) > _MAX_TYPES:
        lines.append(f"and {count(len(events.types) - _MAX_TYPES, 'rarer type')}")
    unknown = [kind.name for kind in events.types if not kind.known]
    if unknown:
        names = ", ".join(map(shown, unknown[:_MAX_TYPES]))
        if len(unknown) > _MAX_TYPES:
            names += f" and {len(unknown) - _MAX_TYPES:,} more"
        lines.append(f"Not known: {names}. Say what each is worth with --event-weights.")
    if events.returns:
        lines.append(f"A negative quantity, as in {count(events.returns, 'event')}, is a return.")
    if events.rating_scale:
        lines.append(f"Ratings are {describe_scale(events.rating_scale)}.")
    return "\n".join(lines)


def _toml(value: object) -> str:
    """Spell a setting's value in TOML."""
    if isinstance(value, dict):
        pairs = [f"{_toml(name)} = {_toml(weight)}" for name, weight in value.items()]
        return "{" + ", ".join(pairs) + "}"
    # TOML spells strings, numbers, booleans and lists as JSON does.
    return json.dumps(value, ensure_ascii=False)
