"""Where the rows of a CSV file start.

Arrow splits the fields, but does not say which line a row came from, and lets a stray quote swallow
the rows below it.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from suchlike_indexer.reading.table import Ints, Mask

_NEWLINE = ord("\n")
_QUOTE = ord('"')


@dataclass(frozen=True)
class CsvRows:
    """A CSV file's rows, the blank ones included.

    A quoted field may carry a row over several lines.
    """

    data: bytes  # with quotes as in RFC 4180, and "\n" after every row
    separator: str
    bounds: Ints  # (rows + 1,) the offset at which each row starts, and then the end of the data
    lines: Ints  # (rows + 1,) the line at each of those offsets, counted from 1
    stray_quotes: list[int]  # the lines on which a quote was read as text

    @classmethod
    def of(cls, data: bytes, separator: str) -> "CsvRows":
        """Find the rows of UTF-8 text, after making its line ends and quotes standard."""
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not data.endswith(b"\n"):
            data += b"\n"
        has_quotes = b'"' in data
        stray_quotes: list[int] = []
        if has_quotes and not _has_standard_quotes(data, separator):
            data, stray_quotes = _with_standard_quotes(data, separator)
        codes = np.frombuffer(data, np.uint8)
        line_ends = np.flatnonzero(codes == _NEWLINE)
        last_lines = np.arange(len(line_ends))
        if has_quotes:
            in_quotes = codes == _QUOTE
            np.logical_xor.accumulate(in_quotes, out=in_quotes)
            last_lines = last_lines[~in_quotes[line_ends]]
        bounds = np.concatenate([[0], line_ends[last_lines] + 1])
        lines = np.concatenate([[1], last_lines + 2])
        return cls(data, separator, bounds, lines, stray_quotes)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def longest(self) -> int:
        """The size of the longest row, in bytes."""
        return int(np.diff(self.bounds).max())

    def filled(self, start: int, stop: int) -> Mask:
        """Mark the rows of the range that are more than a line end. Shape (stop - start,)."""
        return np.diff(self.bounds[start : stop + 1]) > 1

    def buffer(self, start: int, stop: int) -> pa.Buffer:
        """Return the bytes of a range of rows, without a copy."""
        return pa.py_buffer(self.data)[int(self.bounds[start]) : int(self.bounds[stop])]

    def swallowing(self, width: int) -> list[int]:
        """Return the first line of each row that may have swallowed others.

        Such a row runs over several lines, each of which would be a whole row by itself.
        """
        found = []
        for row in np.flatnonzero(np.diff(self.lines) > 1):
            lines = self.data[self.bounds[row] : self.bounds[row + 1]].splitlines()
            separators = {line.count(self.separator.encode()) for line in lines}
            if width > 1 and separators == {width - 1}:
                found.append(int(self.lines[row]))
        return found


def _has_standard_quotes(data: bytes, separator: str) -> bool:
    """Return whether every field is either bare or quoted as in RFC 4180."""
    mark = f"\\x{ord(separator):02x}"
    fields = rf'\A(?:(?:"(?:[^"]|"")*"|[^"{mark}\n]*)[{mark}\n])*\z'
    return bool(pc.match_substring_regex(pa.scalar(data, pa.large_binary()), fields).as_py())


def _with_standard_quotes(data: bytes, separator: str) -> tuple[bytes, list[int]]:
    """Rewrite each field that has a quote in it.

    Also return the lines on which a quote did not pair up.
    """
    mark = f"\\x{ord(separator):02x}"
    padding = "" if separator == " " else "[ ]*+"
    field_with_quote = re.compile(
        rf"""(?<![^{mark}\n]) (?:
            {padding} (?P<standard> "(?:[^"]++|"")*+" ) {padding}
            | {padding} "(?P<backslashed> (?:\\"|[^"\n]|"")*+ )" {padding}
            | (?P<bare> [^"{mark}\n]*+ " [^{mark}\n]*+ )
        ) (?=[{mark}\n])""".encode(),
        re.VERBOSE,
    )
    stray_offsets = []

    def requoted(field: re.Match[bytes]) -> bytes:
        if field["standard"]:
            return field["standard"]
        # A quote further on, as in 12" ruler, is plainly text.
        if field[0].lstrip().startswith(b'"'):
            stray_offsets.append(field.start())
        text = field["bare"] or field["backslashed"].replace(b'\\"', b'"').replace(b'""', b'"')
        return b'"%b"' % text.replace(b'"', b'""')

    mended = field_with_quote.sub(requoted, data)
    line_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == _NEWLINE)
    return mended, np.unique(line_ends.searchsorted(stray_offsets) + 1).tolist()
