"""Remove what is in a table but is not data: padding, empty rows, repeated headers and footers."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from suchlike_indexer.reading.table import Mask, Texts, TextTable, equal
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput, shown

# Totals and remarks are looked for in this many rows at the end.
_FOOTER_ROWS = 5
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|totale|合計):?", re.IGNORECASE)
_REMARK = re.compile(
    r"\W+|[#*©] .*|\(?\d+ (?:row|record|item)s?\b.*|(?:total|source|note)s?:.*|(?:generated|exported) (?:on|at|by).*",
    re.IGNORECASE,
)


def cleaned(table: TextTable, notes: list[str]) -> TextTable:
    """Trim the cells, and leave out the rows that are not data."""
    table = replace(table, columns={name: _trimmed(texts) for name, texts in table.columns.items()})
    filled = np.zeros(len(table), bool)
    for name in table.columns:
        filled |= _filled(table, name)
    table = table.keep(filled)
    for find, what in (
        (_repeated_headers, "a repeat of the header"),
        (_footer, "a total or remark below the table"),
    ):
        found = find(table)
        if found.any():
            notes.append(f"{table.name}: skipped {what}, at {table.where(np.flatnonzero(found))}.")
            table = table.keep(~found)
    return table


def _trimmed(texts: Texts) -> Texts:
    """Remove the spaces around each cell, and the guards that exports put around codes."""
    texts = pc.utf8_trim_whitespace(texts)
    # Exports write ="007" or '007 to keep a spreadsheet from eating the zeros.
    if any(pc.any(pc.starts_with(texts, guard)).as_py() for guard in ('="', "'")):
        # With one anchor around both forms, RE2 gives up on a long text at its first character.
        return pc.replace_substring_regex(texts, r"""^(?:="([^"]*)"|'(\d{3,}))$""", r"\1\2")
    return texts


def _filled(table: TextTable, name: str) -> Mask:
    """Mark the rows that fill a column, and refuse a cell that is over the limit."""
    lengths = np.asarray(pc.utf8_length(table.columns[name]))
    too_long = np.flatnonzero(lengths > limits.CELL_LENGTH)
    if len(too_long):
        raise InvalidInput(
            f"{table.name}, {table.where(too_long)}: {shown(name)} is over the limit of {limits.CELL_LENGTH:,} "
            "characters. Shorten it, or leave the column out with --drop."
        )
    return lengths > 0


def _repeated_headers(table: TextTable) -> Mask:
    """Mark the rows that repeat the header, as in files that were joined end to end."""
    found = np.full(len(table), len(table.columns) > 1)
    for name, texts in table.columns.items():
        if found.any():
            found &= equal(texts, name) | equal(texts, "\ufeff" + name)
    return found


def _footer(table: TextTable) -> Mask:
    """Mark the totals and remarks at the end of a table. The first row is never one."""
    found = np.zeros(len(table), bool)
    if len(table.columns) == 1:
        return found
    last = len(table) - 1
    for row in range(last, max(0, last - _FOOTER_ROWS), -1):
        cells = [texts[row].as_py() for texts in table.columns.values()]
        label, *rest = filter(None, cells)
        is_total = _TOTAL.fullmatch(label) and not any(map(str.isalpha, "".join(rest)))
        is_remark = not rest and _REMARK.fullmatch(label)
        if not is_total and not is_remark:
            break
        found[row] = True
    return found
