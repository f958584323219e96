"""Find the column of a log that identifies the item, and the one that names it."""

import pyarrow.compute as pc

from suchlike_indexer.reading.inference.ids import id_cells
from suchlike_indexer.reading.inference.profiles import NEARLY_ALL
from suchlike_indexer.reading.logs.column_names import (
    ITEM_IDS,
    ITEM_TITLES,
    LINE_TITLES,
    LogColumns,
    named,
    spelling,
)
from suchlike_indexer.reading.logs.samples import has_values, head, profile_of
from suchlike_indexer.reading.names import hint
from suchlike_indexer.reading.table import TextTable, as_texts

# Ids and names agree less than wholly, since products get renamed and variants share a name.
_MIN_AGREEMENT = 0.6
# Some of an order's lines may have been filtered out of the export, which leaves gaps in their
# numbers.
_MIN_SEQUENTIAL_SHARE = 0.8


def find_item(table: TextTable, free: list[str], catalog: TextTable | None) -> str | None:
    """Return the column of item ids: one with a usual name, or the only one in the catalog."""
    usual = named(free, ITEM_IDS)
    if len(usual) > 1:
        usual = [name for name in usual if not _numbers_lines(table, name)] or usual
    if usual:
        return best_match(table, _likely_ids(table, usual, free), catalog)
    if catalog is None or named(free, ITEM_TITLES):
        return None
    unmeasured = [name for name in free if hint(name) in ("id", "title", None)]
    matching = [name for name in unmeasured if _in_catalog(table, name, catalog) > 0.5]
    return matching[0] if len(matching) == 1 else None


def find_item_name(
    table: TextTable, free: list[str], column_of: LogColumns, is_order_lines: bool
) -> str | None:
    """Return the column of the items' names."""
    found = named(free, ITEM_TITLES + LINE_TITLES if is_order_lines else ITEM_TITLES)
    if "item" in column_of:
        beside = [
            name
            for name in _names_beside(table, column_of["item"])
            if is_order_lines or "." in name
        ]
        found += [name for name in beside if name in free]
    if "item" in column_of and "order" in column_of:
        found = [name for name in found if not _is_the_orders(table, name, column_of)]
    for name in found:
        if has_values(table, name) and profile_of(table, name).numeric < NEARLY_ALL:
            return name
    return None


def best_match(table: TextTable, names: list[str], catalog: TextTable | None) -> str:
    """Return the first column, unless another matches the catalog over twice as well.

    Small numbers often match by chance.
    """
    if catalog is None or len(names) == 1:
        return names[0]
    shares = [_in_catalog(table, name, catalog) for name in names]
    return next(name for name, share in zip(names, shares, strict=True) if share * 2 >= max(shares))


def _likely_ids(table: TextTable, usual: list[str], free: list[str]) -> list[str]:
    """Leave out empty columns, names where there are ids, and ids that disagree with the names."""
    filled = [name for name in usual if has_values(table, name)] or usual
    titles = named(free, ITEM_TITLES + LINE_TITLES)
    ids = [name for name in filled if name not in titles]
    if not ids:
        return filled
    titles += [title for name in ids for title in _names_beside(table, name)]
    if not titles:
        return ids
    # A name is still matched where the id is not, but only if it is known for the name of an item.
    other_titles = [name for name in filled if name in titles and not named([name], ITEM_TITLES)]
    agreeing = [name for name in ids if _agreement(table, name, titles[0]) >= _MIN_AGREEMENT]
    return (agreeing or ids) + other_titles


def _numbers_lines(table: TextTable, name: str) -> bool:
    """Return whether a column such as "Item #" only counts each order's lines.

    In such a column, every value is 1, or 1 more than the last.
    """
    if not spelling(name).endswith(("itemno", "itemnumber", "orderitemid")):
        return False
    texts = head(table, [name])[name]
    if not len(texts) or not texts.str.fullmatch(r"[0-9]{1,4}").all():
        return False
    numbers = texts.astype(int)
    return bool(((numbers == 1) | (numbers.diff() == 1)).mean() >= _MIN_SEQUENTIAL_SHARE)


def _names_beside(table: TextTable, item: str) -> list[str]:
    """Return the columns called only "name" that are the item's, and not the customer's.

    Such a column stands by the item's id, and changes with it.
    """
    columns = list(table.columns)
    place = columns.index(item)
    parent = item.rpartition(".")[0]
    if parent:
        near = [name for name in columns if name == f"{parent}.name"]
    else:
        near = [name for name in columns[max(place - 1, 0) : place + 2] if spelling(name) == "name"]
    return [name for name in near if _agreement(table, item, name) >= _MIN_AGREEMENT]


def _is_the_orders(table: TextTable, name: str, column_of: LogColumns) -> bool:
    """Return whether a vaguely named column is the order's, as a customer's name is.

    It is then the same for the different items of an order.
    """
    if named([name], ITEM_TITLES):
        return False
    orders = (
        head(table, [column_of["order"], column_of["item"], name])
        .groupby(column_of["order"])
        .nunique()
    )
    several = orders[orders[column_of["item"]] > 1]
    return bool(len(several) and (several[name] == 1).mean() > NEARLY_ALL)


def _agreement(table: TextTable, ids: str, names: str) -> float:
    """Return 1 if each id has one name and each name one id, and less the more either has."""
    pairs = head(table, [ids, names]).drop_duplicates()
    return float(pairs.nunique().min() / len(pairs)) if len(pairs) else 0.0


def _in_catalog(table: TextTable, name: str, catalog: TextTable) -> float:
    """Return the largest share of a column's first values that one column of the catalog holds."""
    values = as_texts(id_cells(profile_of(table, name).cells).texts)
    found = (
        pc.count_distinct(texts.filter(pc.is_in(texts, values))).as_py()
        for texts in catalog.columns.values()
    )
    return float(max(found, default=0) / max(len(values), 1))
