"""Make a catalog from a log: a row for each product, with nothing about who bought it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from suchlike_indexer.reading.formats.records import texts_of
from suchlike_indexer.reading.logs.charges import find_charges
from suchlike_indexer.reading.logs.column_names import LogColumns
from suchlike_indexer.reading.logs.events import LogFile, has_item
from suchlike_indexer.reading.logs.labels import Labels, labelled, replaced, without_unused
from suchlike_indexer.reading.names import key, mentions, vocabulary
from suchlike_indexer.reading.table import Cells, Mask, TextTable, count, free_name
from suchlike_schemas.errors import InvalidInput, shown

# A column gets into the catalog only if its name has one of these words and none of the next.
_OF_A_PRODUCT = vocabulary("""
    product productline category categories subcategory brand vendor manufacturer department aisle collection genre
    genres author artist publisher color colour size material style image description title year kategorie marke
    categorie marque
""")
_OF_A_SALE = vocabulary("""
    customer client buyer user member billing bill shipping ship delivery order invoice note notes message gift
    personalization personalisation custom engraving meta properties payment card store device tax discount coupon
    price cost total amount revenue quantity qty status date time id job review campaign list promotion
""")
# A column describes the products if this share of the lines have their product's usual value.
_MIN_CONSTANT_SHARE = 0.9
# A note names at most this many of the charges that are left out.
_CHARGES_NAMED = 8
# A unit price is rounded to this many decimals, so that equal prices compare as equal.
_PRICE_DECIMALS = 4


@dataclass(frozen=True)
class Products:
    """The catalog that order lines give, and the log that is left of them."""

    table: TextTable
    id: str  # the table's column of ids
    title: str | None
    # Its rows name these products, and those of charges and stock corrections are gone.
    log: LogFile


def products_of(
    table: TextTable, log: LogFile, asked: Collection[str], notes: list[str]
) -> Products:
    """Make the catalog from order lines.

    `log` holds the events of `table`, and `asked` the columns that the settings name.
    """
    column_of = log.column_of
    lines = _lines(log)
    rows = log.rows.assign(item=lines["product"])
    corrections = _stock_corrections(log.rows, lines)
    lines = lines[has_item(log.rows) & ~corrections]
    products = _summary(lines)
    charges = np.zeros(len(products), bool)
    if len(products) and ("order" in column_of or "price" in column_of):
        charges = find_charges(products)
    charged = np.zeros(len(table), bool)
    charged[lines.index] = lines["product"].isin(products.index[charges])
    _report(table, products[charges], corrections, notes)
    products = products[~charges]
    lines = lines[~charged[lines.index]]
    if not len(products):
        raise InvalidInput(
            f"{table.name} has order lines, but none for a product. Give a catalog of the products."
        )

    columns = {column_of["item"]: products.index.tolist()}
    if "name" in column_of:
        columns[column_of["name"]] = products["name"].tolist()
    typed = set()
    if products["price"].notna().any():
        price = column_of.get("price") or free_name("price", table.columns)
        columns[price] = products["price"].tolist()
        typed.add(price)
    for name, values in _descriptions(table, column_of, lines, asked).items():
        columns[name] = values.reindex(products.index).tolist()
    notes.append(
        f"{table.name} is a log, so the catalog was made from it: {count(len(products), 'product')}, with "
        f"{', '.join(map(shown, columns))}."
    )
    texts = {name: texts_of(values) for name, values in columns.items()}
    catalog = TextTable(
        table.name, texts, table.places[products["first_row"].to_numpy()], table.unit, typed
    )
    wanted = ~(corrections | charged)
    log = replace(log, rows=rows[wanted].reset_index(drop=True), places=log.places[wanted])
    return Products(catalog, column_of["item"], column_of.get("name"), log)


def _lines(log: LogFile) -> Any:
    """Return each row's product, code, name, price for one, and whether it was sent back."""
    rows = log.rows
    names = rows["name"].array
    codes = _in_one_case(rows["item"].array, names)
    quantities = rows["quantity"].fillna(1.0)
    lines = {
        "product": without_unused(_codes_or_names(codes, names)),
        "code": codes,
        "name": names if "name" in log.column_of else codes,
        "price": (rows["value"] / quantities.where(quantities != 0)).round(_PRICE_DECIMALS),
        "returned": quantities < 0,
    }
    return pd.DataFrame(lines)


def _in_one_case(codes: Labels, names: Labels) -> Labels:
    """Give one spelling to codes that differ only by case and go with one name."""
    name_of_code = _usual(pd.Series(codes), pd.Series(names)).to_dict()
    spellings: dict[tuple[str, str], str] = {}
    for code in pd.Series(codes).value_counts().index:  # the commonest first
        spellings.setdefault((code.casefold(), name_of_code.get(code, code)), code)
    return labelled(
        [spellings[code.casefold(), name_of_code.get(code, code)] for code in codes.categories],
        codes.codes,
    )


def _codes_or_names(codes: Labels, names: Labels) -> Labels:
    """Give a line with no code that of other lines with its name, or else the name itself."""
    code_of_name = _usual(pd.Series(names), pd.Series(codes)).to_dict()
    stand_ins = labelled([code_of_name.get(name, name) for name in names.categories], names.codes)
    return replaced(codes, codes.isna(), stand_ins[codes.isna()])


def _stock_corrections(rows: Any, lines: Any) -> Mask:
    """Mark the lines with no customer and no price, in a file whose other lines have both."""
    free = (lines["price"] == 0).to_numpy()
    nobodys = (rows["user"].isna() & rows["visitor"].isna()).to_numpy()
    if free.mean() > 0.5:
        return np.zeros(len(rows), bool)
    if nobodys.all():
        # Where no line has a customer, only a negative quantity tells a correction from a free
        # gift.
        return np.asarray(free & lines["returned"].to_numpy())
    return np.asarray(free & nobodys)


def _summary(lines: Any) -> Any:
    """Return a row for each product, indexed by its id, in order of first appearance.

    It has the columns that `find_charges` takes, the product's usual `price` and its `first_row`.
    """
    priced = lines["price"] > 0
    prices = _usual(lines["product"], lines["price"].where(priced))
    usual_price = lines["product"].map(prices).astype(float)
    facts = {
        "first_row": lines.index,
        "priced": priced | lines["price"].isna(),
        "sold": priced & ~lines["returned"],
        "at_usual_price": lines["price"].isna() | (lines["price"] == usual_price),
    }
    grouped = pd.DataFrame(facts, index=lines.index).groupby(
        lines["product"], observed=True, sort=False
    )
    products = grouped.agg(
        {"first_row": "min", "priced": "sum", "sold": "sum", "at_usual_price": "sum"}
    )
    products["lines"] = grouped.size()
    products.index = products.index.astype("str")
    products["price"] = prices
    for column in ("code", "name"):
        products[column] = (
            _usual(lines["product"], lines[column]).astype("str").reindex(products.index).fillna("")
        )
    return products


def _usual(groups: Any, values: Any) -> Any:
    """Return the commonest value in each group, by the group's label.

    Between equals, the first in the file.
    """
    pairs = pd.DataFrame({"group": groups, "value": values})
    sizes = (
        pairs.groupby(["group", "value"], observed=True, sort=False).size().reset_index(name="size")
    )
    usual = sizes.sort_values("size", ascending=False, kind="stable").drop_duplicates("group")
    return pd.Series(usual["value"].to_numpy(), index=usual["group"].astype("str"))


def _descriptions(
    table: TextTable, column_of: LogColumns, lines: Any, asked: Collection[str]
) -> dict[str, Any]:
    """Return each product's usual value in the other columns that describe it."""
    parent = column_of["item"].rpartition(".")[0]
    asked_keys = set(map(key, asked))
    found = {}
    for name, texts in table.columns.items():
        is_asked = key(name) in asked_keys
        own_parent, _, field = name.rpartition(".")
        describes = (
            own_parent == parent
            and mentions(field, _OF_A_PRODUCT)
            and not mentions(field, _OF_A_SALE)
        )
        if name in column_of.values() or not (describes or is_asked):
            continue
        cells = Cells.of(texts)
        labels = labelled([text or None for text in cells.texts], cells.codes)
        values = pd.Series(labels)[lines.index]
        usual = _usual(lines["product"], values)
        agreeing = values.astype("str") == lines["product"].map(usual).astype("str")
        if is_asked or (len(usual) and agreeing[values.notna()].mean() >= _MIN_CONSTANT_SHARE):
            found[name] = usual
    return found


def _report(table: TextTable, charges: Any, corrections: Mask, notes: list[str]) -> None:
    """Note the charges and the stock corrections that were left out."""
    if len(charges):
        busiest = charges.sort_values("lines", ascending=False, kind="stable").head(_CHARGES_NAMED)
        names = ", ".join(shown(name or code) for code, name in busiest["name"].items())
        more = (
            f" and {len(charges) - _CHARGES_NAMED:,} more" if len(charges) > _CHARGES_NAMED else ""
        )
        notes.append(
            f"{table.name}: left out {count(int(charges['lines'].sum()), 'line')} for postage, fees, adjustments or "
            f"what is never paid for: {names}{more}."
        )
    rows = np.flatnonzero(corrections)
    if len(rows):
        notes.append(
            f"{table.name}: left out {count(len(rows), 'stock correction')}, with no customer and no price, at "
            f"{table.where(rows)}."
        )
