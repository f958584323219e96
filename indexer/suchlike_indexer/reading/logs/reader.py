"""Reads the files of a log one by one, with the settings that apply to each."""

from dataclasses import replace
from typing import Any, get_args

import msgspec

from suchlike_indexer.reading.inference.reshaping import without_columns
from suchlike_indexer.reading.layout import role_settings
from suchlike_indexer.reading.logs.column_names import Part, Parts
from suchlike_indexer.reading.logs.columns import find_parts, guess_parts
from suchlike_indexer.reading.logs.events import LogFile, read_events
from suchlike_indexer.reading.logs.item_lists import unpacked
from suchlike_indexer.reading.logs.joining import type_in_file_name
from suchlike_indexer.reading.logs.order_lines import are_order_lines
from suchlike_indexer.reading.logs.orders import without_emptied_lines
from suchlike_indexer.reading.logs.products import products_of
from suchlike_indexer.reading.names import key
from suchlike_indexer.reading.sources import open_table
from suchlike_indexer.reading.table import Cells, Options, Table
from suchlike_schemas.errors import InvalidInput, shown, suggest
from suchlike_schemas.settings import Settings


class LogReader:
    """Collects the files of a log. A flag such as --log-user applies to each file that has the column."""

    def __init__(self, settings: Settings, files: int) -> None:
        """`files` is how many will be given to `read`."""
        self.notes: list[str] = []
        self._settings = settings
        self._files = files
        self._logs: list[LogFile] = []
        self._columns: list[str] = []  # of all files so far
        flags = {part: getattr(settings, f"log_{part}", None) for part in get_args(Part)}
        self._flags: dict[Part, str] = {part: name for part, name in flags.items() if name}

    def read(self, source: Any, catalog: Table) -> None:
        settings = self._settings
        options = Options(
            self.notes,
            "--log-",
            settings.log_encoding,
            settings.log_separator,
            settings.log_header,
            settings.log_sheet,
        )
        table = open_table(source, "The log", replace(options, keep_objects=True))
        if not len(table):
            raise InvalidInput(f"{table.name} has no events. Leave it out of --events.")
        table = unpacked(table, self.notes)
        flags = self._flags if self._files == 1 else self._flags_for(table)
        parts = find_parts(table, catalog, flags, self.notes)
        self._logs.append(self._events(without_emptied_lines(table, parts, self.notes), parts))

    def read_as_catalog(self, table: Table, is_log: bool) -> tuple[Table, Settings] | None:
        """Reads a table of order lines, and returns its products with the settings to read those by.

        Returns None for a true catalog, unless `is_log` says that the table was given as a log too.
        """
        settings = self._settings
        notes: list[str] = []
        table = unpacked(table, notes)
        flags = self._flags_for(table)
        if settings.id and _has(table, settings.id):
            flags.setdefault("item", settings.id)
        if not is_log and not self._holds_orders(table, flags):
            return None
        table = without_columns(table, settings.drop)
        self.notes += notes
        self._files += 1
        parts = find_parts(table, None, flags, [])
        table = without_emptied_lines(table, parts, self.notes)
        log = self._events(table, parts)
        asked = [name for name, _ in role_settings(settings)] + settings.use
        products = products_of(table, log, asked, self.notes)
        self._logs.append(products.log)
        title = settings.title or products.title
        return products.table, msgspec.structs.replace(
            settings, id=products.id, title=title, drop=[]
        )

    def finish(self) -> list[LogFile]:
        """Hands over the files that were read, and refuses a flag that named a column of none."""
        for part, name in self._flags.items():
            if self._logs and name != "none" and key(name) not in map(key, self._columns):
                raise InvalidInput(
                    f"--log-{part}: no log has a column {shown(name)}. {suggest(name, self._columns)}"
                )
        logs = self._logs
        self._logs = []
        return logs

    def _flags_for(self, table: Table) -> dict[Part, str]:
        return {
            part: name for part, name in self._flags.items() if name == "none" or _has(table, name)
        }

    def _holds_orders(self, table: Table, flags: dict[Part, str]) -> bool:
        own_id = self._settings.id
        if (
            own_id
            and _has(table, own_id)
            and Cells.of(table.columns[table.find(own_id, "--id")]).counts.max() == 1
        ):
            # The owner says that each row is an item, unless this is what the products go by anyway.
            usual = guess_parts(table, None, {})
            return key(usual.get("item", "")) == key(own_id) and are_order_lines(table, usual)
        return are_order_lines(table, guess_parts(table, None, flags))

    def _events(self, table: Table, parts: Parts) -> LogFile:
        self._columns += table.columns
        default_type = type_in_file_name(table.name) if self._files > 1 else None
        return read_events(table, parts, default_type, self._settings, self.notes)


def _has(table: Table, name: str) -> bool:
    return key(name) in map(key, table.columns)
