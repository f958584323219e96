"""Infer a file's decimal mark, and its order of day and month.

A column's own values decide. Where they leave it open, the other columns do.
"""

from collections.abc import Iterable

from suchlike_engine.values.dates import proves_day_first
from suchlike_engine.values.numerals import read_number
from suchlike_indexer.reading.table import Cells, TextTable
from suchlike_schemas.errors import InvalidInput, shown

# At most this many of a column's distinct numbers are examined.
_EXAMINED = 20_000


def decimal_marks(
    table: TextTable, columns: dict[str, Cells], given: str | None, notes: list[str]
) -> dict[str, str]:
    """Return each column's decimal mark, and note where a point was only assumed."""
    proofs = {
        name: _decimal_proofs(cells.texts)
        for name, cells in columns.items()
        if name not in table.typed
    }
    proved_in_file = list({mark for examples in proofs.values() for mark in examples if mark})
    marks = dict.fromkeys(columns, ".")
    for name, examples in proofs.items():
        proved = [mark for mark in examples if mark] or proved_in_file
        if given:
            marks[name] = given
        elif len(proved) == 1:
            marks[name] = proved[0]
        elif None in examples:
            text = examples[None]
            where = table.where([_first_row(columns[name], text)])
            notes.append(
                f"{table.name}, {where}: read {shown(text)} in {shown(name)} "
                f"as {read_number(text, '.')}. If the file has decimal commas, pass --decimal ','."
            )
    return marks


def _decimal_proofs(texts: list[str]) -> dict[str | None, str]:
    """Return, for each mark, a value that can be read only with it.

    Under None is a value that reads as two different numbers, such as 1,234.
    """
    found: dict[str | None, str] = {}
    marked = [text for text in texts if "," in text or "." in text]
    for text in marked[:: len(marked) // _EXAMINED + 1]:
        with_point = read_number(text, ".")
        with_comma = read_number(text, ",")
        if with_point == with_comma:
            continue
        if with_point is None:
            found.setdefault(",", text)
        elif with_comma is None:
            found.setdefault(".", text)
        else:
            found.setdefault(None, text)
    return found


def day_orders(
    table: TextTable, columns: dict[str, Cells], given: bool | None
) -> dict[str, bool | None]:
    """Return whether each column's dates put the day first, or None where nothing shows it."""
    if given is not None:
        return dict.fromkeys(columns, given)
    own = {name: _day_order(table, name, cells) for name, cells in columns.items()}
    proved = set(own.values()) - {None}
    overall = proved.pop() if len(proved) == 1 else None
    return {name: overall if order is None else order for name, order in own.items()}


def _day_order(table: TextTable, name: str, cells: Cells) -> bool | None:
    """Return whether a column's own dates put the day first, and refuse one that has both orders."""
    proofs = _examples(cells.texts)
    if len(proofs) > 1:
        both = " and ".join(
            f"{shown(text)} at {table.where([_first_row(cells, text)])}" for text in proofs.values()
        )
        raise InvalidInput(
            f"{table.name}: {shown(name)} mixes day-first and month-first dates: {both}. Write them one way, "
            "or pass --day-first or --no-day-first."
        )
    return next(iter(proofs), None)


def _examples(texts: Iterable[str]) -> dict[bool, str]:
    """Return a date that proves each order, by whether it puts the day first."""
    examples = {}
    for text in texts:
        day_first = proves_day_first(text)
        if day_first is not None:
            examples[day_first] = text
    return examples


def _first_row(cells: Cells, text: str) -> int:
    return int((cells.codes == cells.texts.index(text)).argmax())
