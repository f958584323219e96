"""A file's decimal mark and order of day and month. A column's own values decide, else the other columns do."""

from collections.abc import Iterable

from suchlike_engine.values.dates import proves_day_first
from suchlike_engine.values.numerals import read_number
from suchlike_indexer.reading.table import Cells, Table
from suchlike_schemas.errors import InvalidInput, shown

_EXAMINED = 20_000


def decimal_marks(
    table: Table, columns: dict[str, Cells], given: str | None, notes: list[str]
) -> dict[str, str]:
    proofs = {
        name: _decimal_proofs(cells.texts)
        for name, cells in columns.items()
        if name not in table.typed
    }
    overall = list({mark for found in proofs.values() for mark in found if mark})
    marks = dict.fromkeys(columns, ".")
    for name, found in proofs.items():
        own = [mark for mark in found if mark] or overall
        marks[name] = given or (own[0] if len(own) == 1 else None) or "."
        if None in found and len(own) != 1 and not given:
            text = found[None]
            notes.append(
                f"{table.name}, {table.where([_first_row(columns[name], text)])}: read {shown(text)} in {shown(name)} "
                f"as {read_number(text, '.')}. If the file has decimal commas, pass --decimal ','."
            )
    return marks


def _decimal_proofs(texts: list[str]) -> dict[str | None, str]:
    """An example of each mark that some value can only be read with, and under None one that has two readings."""
    found: dict[str | None, str] = {}
    marked = [text for text in texts if "," in text or "." in text]
    for text in marked[:: len(marked) // _EXAMINED + 1]:
        point, comma = read_number(text, "."), read_number(text, ",")
        if point != comma:
            found.setdefault("," if point is None else "." if comma is None else None, text)
    return found


def day_orders(
    table: Table, columns: dict[str, Cells], given: bool | None
) -> dict[str, bool | None]:
    if given is not None:
        return dict.fromkeys(columns, given)
    own = {name: _day_order(table, name, cells) for name, cells in columns.items()}
    proved = set(own.values()) - {None}
    overall = proved.pop() if len(proved) == 1 else None
    return {name: overall if order is None else order for name, order in own.items()}


def _day_order(table: Table, name: str, cells: Cells) -> bool | None:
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
    return {order: text for text in texts if (order := proves_day_first(text)) is not None}


def _first_row(cells: Cells, text: str) -> int:
    return int((cells.codes == cells.texts.index(text)).argmax())
