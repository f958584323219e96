"""CSV and its relatives."""

import csv
import io
import re
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from suchlike_indexer.reading.header import HEAD_ROWS, Header, find_header
from suchlike_indexer.reading.table import (
    CHUNK,
    TEXT,
    Options,
    Table,
    Texts,
    as_texts,
    check_shape,
    joined,
    places_in_words,
    report_broken,
)
from suchlike_schemas.errors import InvalidInput, shown

_SEPARATORS = [",", ";", "\t", "|", "~", "^", "\x01"]
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_STAND_IN = "\x1f"  # for a separator that the parsers cannot take, such as "::"
_SAMPLE = 64_000
_EXCEL_HINT = re.compile(rb'\A"?sep=(.)"?[ ,;\t]*(?=[\r\n])')

csv.field_size_limit(2**31 - 1)  # suchlike has its own limit, with its own message


def read_delimited(data: bytes, name: str, options: Options) -> Table:
    data, separator = _with_separator(data, options)
    head = list(islice(_Rows(data, separator, name), HEAD_ROWS))
    header = find_header([row for _, row in head], name, options)
    if len(header.names) == 1 and not options.separator and set(header.names[0]) & set(",;\t|"):
        raise InvalidInput(f"Cannot tell what separates the fields of {name}. Pass {options.flags}separator.")
    first_line = head[header.start][0] if header.start < len(head) else head[-1][0] + 1
    if _has_plain_quotes(data, separator):
        with suppress(pa.ArrowInvalid):  # uneven rows are left to the parser that can name them
            return _read_plain(data, separator, name, header, first_line)
    return _read_with_care(_Rows(data, separator, name), name, header, options)


def _with_separator(data: bytes, options: Options) -> tuple[bytes, str]:
    separator = _SPELLED.get(options.separator or "", options.separator)
    if hint := _EXCEL_HINT.match(data):
        data, separator = data[hint.end() :], separator or hint[1].decode(errors="replace")
    separator = separator or _sniffed(data)
    if set(separator) & set('"\r\n'):
        raise InvalidInput(f"{options.flags}separator: {shown(separator)} cannot separate fields. Try , or ; or tab.")
    if len(separator.encode()) > 1:
        return data.replace(separator.encode(), _STAND_IN.encode()), _STAND_IN
    return data, separator


def _sniffed(data: bytes) -> str:
    sample = data[:_SAMPLE].decode(errors="ignore")
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else _STAND_IN


class _Rows:
    """Each row with the line that it starts on. A stray quote is read as text, so it cannot swallow the rows below."""

    def __init__(self, data: bytes, separator: str, name: str) -> None:
        self.separator = separator
        self.stray_quotes: list[int] = []
        self.swallowing: list[int] = []
        self._name = name
        self._source = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline=None)
        self._taken: list[str] = []  # the lines of the row in hand
        self._put_back: deque[str] = deque()
        self._patience = 4 * len(data) + 1_000_000  # characters that may be read again

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        line = 1
        while True:
            try:
                for row in csv.reader(self._lines(), delimiter=self.separator, strict=True, skipinitialspace=True):
                    if len(self._taken) > 1 and self._each_looks_whole(len(row)):
                        self.swallowing.append(line)
                    yield line, row
                    line += len(self._taken)
                    self._taken.clear()
                return
            except csv.Error:
                yield line, self._first_line_alone(line)
                line += 1

    def _lines(self) -> Iterator[str]:
        while line := self._put_back.popleft() if self._put_back else self._source.readline():
            self._taken.append(line)
            yield line

    def _each_looks_whole(self, width: int) -> bool:
        return width > 1 and all(line.count(self.separator) == width - 1 for line in self._taken)

    def _first_line_alone(self, line: int) -> list[str]:
        first, *rest = self._taken
        self._taken.clear()
        self._put_back.extendleft(reversed(rest))
        self._patience -= sum(map(len, rest))
        if self._patience < 0:
            raise InvalidInput(f"{self._name} has unbalanced quotes from line {self.stray_quotes[0]} on. Mend them.")
        self.stray_quotes.append(line)
        mark = re.escape(self.separator)
        fields = re.findall(rf' *"((?:\\"|[^"]|"")*+)" *{mark}|([^{mark}]*){mark}', first.rstrip("\n") + self.separator)
        return [bare or quoted.replace('\\"', '"').replace('""', '"') for quoted, bare in fields]


def _has_plain_quotes(data: bytes, separator: str) -> bool:
    """Whether every quote belongs to a whole field that stays on its line."""
    mark = f"\\x{ord(separator):02x}"
    fields = rf'''\A(?:(?:"(?:[^"\r\n]|"")*"|[^"{mark}\r\n]*)(?:[{mark}\r\n]|\z))*\z'''
    return b'"' not in data or bool(pc.match_substring_regex(pa.scalar(data, pa.large_binary()), fields).as_py())


def _read_plain(data: bytes, separator: str, name: str, header: Header, first_line: int) -> Table:
    """Each line is a row, and Arrow reads those many times faster."""
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(skip_rows=first_line - 1, column_names=header.names, block_size=2**24),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(header.names, TEXT)),
    )
    columns = dict(zip(header.names, table.columns, strict=True))
    return Table(name, columns, np.arange(len(table)) + first_line, named=header.named)


def _read_with_care(rows: _Rows, name: str, header: Header, options: Options) -> Table:
    width, filled = len(header.names), 0
    parts: list[list[Texts]] = [[] for _ in header.names]
    places = array("q")
    long: list[int] = []
    short: list[int] = []
    for chunk in _chunks(_evened(islice(rows, header.start, None), width, long, short), CHUNK * 10 // (width + 10)):
        lines, cells = zip(*chunk, strict=True)
        places.extend(lines)
        for part, column in zip(parts, zip(*cells, strict=True), strict=True):
            part.append(as_texts(column))
            filled += len(column) - column.count("")
        check_shape(name, width, len(places), filled)
    fix = f"more fields than the header's {width}. Quote fields with separators, or pass {options.flags}separator."
    report_broken(name, long, len(places), fix, options.notes)
    _report_doubts(name, rows, short, options)
    columns = dict(zip(header.names, map(joined, parts), strict=True))
    return Table(name, columns, np.asarray(places), named=header.named)


def _chunks(rows: Iterator[tuple[int, list[str]]], size: int) -> Iterator[list[tuple[int, list[str]]]]:
    return iter(lambda: list(islice(rows, size)), [])


def _evened(
    rows: Iterator[tuple[int, list[str]]], width: int, long: list[int], short: list[int]
) -> Iterator[tuple[int, list[str]]]:
    for line, row in rows:
        if len(row) == width:
            yield line, row
        elif "".join(row[width:]).strip():
            long.append(line)
        elif "".join(row).strip():
            if len(row) < width:
                short.append(line)
            yield line, row[:width] + [""] * (width - len(row))


def _report_doubts(name: str, rows: _Rows, short: list[int], options: Options) -> None:
    doubts = {
        "fewer fields than the header; the last ones were taken to be empty": short,
        "a quote that does not pair up was read as text": rows.stray_quotes,
        "a quoted field runs over lines that look like rows; check for a stray quote": rows.swallowing,
    }
    options.notes.extend(
        f"{name}, {places_in_words('line', lines)}: {doubt}." for doubt, lines in doubts.items() if lines
    )
