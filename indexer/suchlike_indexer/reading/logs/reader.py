"""Read the files of a log one by one, with the settings that apply to each."""

from typing import Any, get_args

import msgspec

from suchlike_indexer.reading.formats.sources import open_table
from suchlike_indexer.reading.inference.reshaping import without_columns
from suchlike_indexer.reading.layout import role_settings
from suchlike_indexer.reading.logs.column_names import EventField, LogColumns
from suchlike_indexer.reading.logs.columns import find_columns, guess_columns
from suchlike_indexer.reading.logs.events import LogFile, read_events
from suchlike_indexer.reading.logs.item_lists import unpacked, with_continued_events
from suchlike_indexer.reading.logs.joining import type_in_file_name
from suchlike_indexer.reading.logs.order_lines import are_order_lines
from suchlike_indexer.reading.logs.orders import without_emptied_lines
from suchlike_indexer.reading.logs.phones import with_phones_as_users
from suchlike_indexer.reading.logs.products import products_of
from suchlike_indexer.reading.names import key
from suchlike_indexer.reading.table import Cells, FileOptions, TextTable
from suchlike_schemas.errors import InvalidInput, shown, suggest
from suchlike_schemas.settings import Settings


class LogReader:
    """Collects the files of a log.

    A flag such as --log-user applies to each file that has the column.
    """

    def __init__(self, settings: Settings, files: int) -> None:
        """`files` is how many will be given to `read`."""
        self.notes: list[str] = []
        self._settings = settings
        self._files = files
        self._logs: list[LogFile] = []
        self._columns: list[str] = []  # of all files so far
        flags = {field: getattr(settings, f"log_{field}", None) for field in get_args(EventField)}
        self._flags: dict[EventField, str] = {field: name for field, name in flags.items() if name}

    def read(self, source: Any, catalog: TextTable) -> None:
        """Read one file of events. The catalog's table helps to find its column of items."""
        settings = self._settings
        options = FileOptions(
            self.notes,
            flags="--log-",
            encoding=settings.log_encoding,
            separator=settings.log_separator,
            header=settings.log_header,
            sheet=settings.log_sheet,
            keep_objects=True,
        )
        table = open_table(source, "The log", options)
        if not len(table):
            raise InvalidInput(f"{table.name} has no events. Leave it out of --events.")
        table = unpacked(table, self.notes)
        flags = self._flags if self._files == 1 else self._flags_for(table)
        column_of = find_columns(table, catalog, flags, self.notes)
        table = self._mended(table, column_of)
        self._logs.append(self._events(table, column_of))

    def read_as_catalog(self, table: TextTable, is_log: bool) -> tuple[TextTable, Settings] | None:
        """Read a table of order lines, and return its products with the settings to read them by.

        Return None for a true catalog, unless `is_log` says that the table was given as a log too.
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
        column_of = find_columns(table, None, flags, [])
        table = self._mended(table, column_of)
        log = self._events(table, column_of)
        asked = [name for name, _ in role_settings(settings)] + settings.use
        products = products_of(table, log, asked, self.notes)
        self._logs.append(products.log)
        title = settings.title or products.title
        return products.table, msgspec.structs.replace(
            settings, id=products.id, title=title, drop=[]
        )

    def finish(self) -> list[LogFile]:
        """Hand over the files that were read, and refuse a flag that named a column of none."""
        for field, name in self._flags.items():
            if self._logs and name != "none" and key(name) not in map(key, self._columns):
                raise InvalidInput(
                    f"--log-{field}: no log has a column {shown(name)}. {suggest(name, self._columns)}"
                )
        logs = self._logs
        self._logs = []
        return logs

    def _flags_for(self, table: TextTable) -> dict[EventField, str]:
        """Return the flags that name a column of this table, or that turn a guess off."""
        return {
            field: name
            for field, name in self._flags.items()
            if name == "none" or _has(table, name)
        }

    def _holds_orders(self, table: TextTable, flags: dict[EventField, str]) -> bool:
        """Return whether a table that was given only as the catalog is really a log."""
        given_id = self._settings.id
        if given_id and _has(table, given_id):
            ids = Cells.of(table.columns[table.find(given_id, "--id")])
            if ids.counts.max() == 1:
                # The owner says that each row is an item, unless this is what the products go by
                # anyway.
                usual = guess_columns(table, None, {})
                return key(usual.get("item", "")) == key(given_id) and are_order_lines(table, usual)
        return are_order_lines(table, guess_columns(table, None, flags))

    def _mended(self, table: TextTable, column_of: LogColumns) -> TextTable:
        """Fill in what the export leaves blank on some rows, and leave out emptied order lines."""
        table = with_continued_events(table, column_of)
        table = with_phones_as_users(table, column_of, self.notes)
        return without_emptied_lines(table, column_of, self.notes)

    def _events(self, table: TextTable, column_of: LogColumns) -> LogFile:
        self._columns += table.columns
        default_type = type_in_file_name(table.name) if self._files > 1 else None
        return read_events(table, column_of, default_type, self._settings, self.notes)


def _has(table: TextTable, name: str) -> bool:
    return key(name) in map(key, table.columns)
