"""The codes that stand for each item: its variants' own ids, SKUs and barcodes."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, MutableMapping, Sequence

import msgspec
import numpy as np

from suchlike_engine.values.cells import MISSING
from suchlike_indexer.reading.inference.ids import id_cells, looks_rounded
from suchlike_indexer.reading.names import mentions
from suchlike_indexer.reading.table import Cells, TextTable
from suchlike_indexer.reading.variants.names import BARCODE_WORDS
from suchlike_schemas import limits
from suchlike_schemas.columns import Variant
from suchlike_schemas.errors import shown

_GROUPED_DIGITS = re.compile(r"\d{1,3}(?:[ ,.']\d{3})+")
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(list[Variant]).decode


class PackedVariants(MutableMapping[str, list[Variant]]):
    """Each item's variants, by its id.

    They are kept as JSON, which takes a fraction of the memory of objects.
    """

    def __init__(self, variants: Iterable[tuple[str, list[Variant]]]) -> None:
        self._packed = {item_id: _encode(listed) for item_id, listed in variants}

    def __getitem__(self, item_id: str) -> list[Variant]:
        return _decode(self._packed[item_id])

    def __setitem__(self, item_id: str, variants: list[Variant]) -> None:
        self._packed[item_id] = _encode(variants)

    def __delitem__(self, item_id: str) -> None:
        del self._packed[item_id]

    def __contains__(self, item_id: object) -> bool:
        return item_id in self._packed

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)


class Codes:
    """The codes in each row. One that two items share, or that is an item's id, is left out."""

    def __init__(
        self, columns: Mapping[str, Cells], row_ids: Sequence[str], left_out: Collection[int]
    ) -> None:
        """`row_ids` holds the id of each row's item, or "".

        The rows in `left_out` give no codes.
        """
        self._columns = columns
        self.item_of: dict[str, str] = {}
        ambiguous = set(row_ids)
        for cells in self._columns.values():
            for row in np.flatnonzero(cells.filled).tolist():
                code = cells.at(row)
                item_id = row_ids[row]
                if code in ambiguous or not item_id or row in left_out:
                    continue
                if self.item_of.setdefault(code, item_id) != item_id:
                    ambiguous.add(code)
                    del self.item_of[code]

    def of(self, row: int) -> dict[str, str]:
        """Return the row's codes that stand for its item, each with the name of its column."""
        codes: dict[str, str] = {}
        for name, cells in self._columns.items():
            if cells.at(row) in self.item_of:
                codes.setdefault(cells.at(row), name)
        return codes


def code_cells(table: TextTable, name: str, cells: Cells, notes: list[str]) -> Cells:
    """Return a column's codes, with "" where a cell holds none that can be used."""
    cells = id_cells(cells)
    codes = [_as_code(text) for text in cells.texts]
    if mentions(name, BARCODE_WORDS):
        codes = [_plain_digits(code) for code in codes]
    rounded = [looks_rounded(code) for code in codes]
    if any(rounded):
        rows = np.flatnonzero(cells.rows_where(rounded))
        notes.append(
            f"{table.name}, {table.where(rows)}: codes such as {shown(cells.at(rows[0]))} look rounded by a "
            f"spreadsheet, so they stand for no item. Export {shown(name)} as text."
        )
        for position in np.flatnonzero(rounded):
            codes[position] = ""
    return Cells(codes, cells.codes)


def _as_code(text: str) -> str:
    """Return the code in a cell, or "" if it holds none that can be used."""
    # Shopify puts an apostrophe before a code of digits, so that spreadsheets keep its zeros.
    code = text.removeprefix("'")
    if len(code) > limits.ID_LENGTH or code.casefold() in MISSING:
        return ""
    return code


def _plain_digits(barcode: str) -> str:
    """Return a barcode that a spreadsheet took for a number, without its thousands marks."""
    plain = unicodedata.normalize("NFKC", barcode)
    return re.sub(r"\D", "", plain) if _GROUPED_DIGITS.fullmatch(plain) else plain
