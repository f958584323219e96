"""Unpack WooCommerce exports that have one row for an order, with its lines in cells."""

import json
import re
from dataclasses import replace

from suchlike_indexer.reading.logs.column_names import spelling
from suchlike_indexer.reading.logs.samples import profile_of
from suchlike_indexer.reading.table import TextTable, as_texts

# Either "line_item_1", "line_item_2" and so on, or one "line_items" with semicolons between the
# lines.
_COLUMN = re.compile(r"lineitem(?:s|\d+)")
_FIRST_FIELD = re.compile(r"(\w+):")
# Only these are read, since the others may hold what the customer typed.
_FIELDS = ("name", "product_id", "sku", "quantity", "total")


def with_packed_lines_listed(table: TextTable) -> TextTable:
    """Turn cells like "name:Mug|sku:M1|quantity:2" into one column of lists in JSON."""
    names = [name for name in table.columns if _COLUMN.fullmatch(spelling(name))]
    if not names or profile_of(table, names[0]).share(_FIRST_FIELD.match) < 0.5:
        return table
    orders = zip(*(table.columns[name].to_pylist() for name in names), strict=True)
    listed = []
    for cells in orders:
        lines = [line for cell in cells for line in _lines(cell)]
        listed.append(json.dumps(lines))
    others = {name: texts for name, texts in table.columns.items() if name not in names}
    return replace(table, columns=others | {"line_items": as_texts(listed)})


def _lines(cell: str) -> list[dict[str, str]]:
    """Return the fields of each line in a cell.

    Every line begins with the same field, which tells a semicolon between lines from one in a name.
    """
    first = _FIRST_FIELD.match(cell)
    if first is None:
        return []
    return [_fields(line) for line in re.split(f";(?={first[1]}:)", cell)]


def _fields(line: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    for pair in line.split("|"):
        field, _, value = pair.partition(":")
        if field in _FIELDS:
            fields.setdefault(field, value.strip())
    return fields
