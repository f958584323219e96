"""What is in a table but is not data: padding, empty rows, repeated headers and footers."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from suchlike_indexer.reading.table import Mask, Table, Texts, equal
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput, shown

_FOOTER_ROWS = 5
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|totale|合計):?", re.IGNORECASE)
_REMARK = re.compile(
    r"\W+|[#*©] .*|\(?\d+ (?:row|record|item)s?\b.*|(?:total|source|note)s?:.*|(?:generated|exported) (?:on|at|by).*",
    re.IGNORECASE,
)


def cleaned(table: Table, notes: list[str]) -> Table:
    table = replace(table, columns={name: _trimmed(texts) for name, texts in table.columns.items()})
    filled = np.zeros(len(table), bool)
    for name in table.columns:
        filled |= _filled(table, name)
    table = table.keep(filled)
    for find, what in (
        (_repeated_headers, "a repeat of the header"),
        (_footer, "a total or remark below the table"),
    ):
        if (found := find(table)).any():
            notes.append(f"{table.name}: skipped {what}, at {table.where(np.flatnonzero(found))}.")
            table = table.keep(~found)
    return table


def _trimmed(texts: Texts) -> Texts:
    texts = pc.utf8_trim_whitespace(texts)
    # Exports write ="007" or '007 to keep a spreadsheet from eating the zeros.
    if any(pc.any(pc.starts_with(texts, guard)).as_py() for guard in ('="', "'")):
        return pc.replace_substring_regex(texts, r"""^="([^"]*)"$|^'(\d{3,})$""", r"\1\2")
    return texts


def _filled(table: Table, name: str) -> Mask:
    lengths = np.asarray(pc.utf8_length(table.columns[name]))
    if len(too_long := np.flatnonzero(lengths > limits.CELL_LENGTH)):
        raise InvalidInput(
            f"{table.name}, {table.where(too_long)}: {shown(name)} is over the limit of {limits.CELL_LENGTH:,} "
            "characters. Shorten it, or leave the column out with --drop."
        )
    return lengths > 0


def _repeated_headers(table: Table) -> Mask:
    """Files that were joined end to end have them."""
    found = np.full(len(table), len(table.columns) > 1)
    for name, texts in table.columns.items():
        if found.any():
            found &= equal(texts, name) | equal(texts, "\ufeff" + name)
    return found


def _footer(table: Table) -> Mask:
    found = np.zeros(len(table), bool)
    for row in range(len(table) - 1, max(0, len(table) - 1 - _FOOTER_ROWS), -1):
        label, *rest = filter(None, (texts[row].as_py() for texts in table.columns.values()))
        totals = _TOTAL.fullmatch(label) and not any(letter.isalpha() for letter in "".join(rest))
        if len(table.columns) == 1 or not (totals or (not rest and _REMARK.fullmatch(label))):
            break
        found[row] = True
    return found
