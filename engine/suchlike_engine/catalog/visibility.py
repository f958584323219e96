"""Which items and fields a caller may see. Every route asks here, and nothing else decides it.

|                                        | a result | named in a reason or a summary | found by id |
|----------------------------------------|----------|--------------------------------|-------------|
| an item that the standing filter hides | no       | secret key                     | secret key  |
| a draft                                | no       | no                             | secret key  |

So for a public key, either kind is exactly like an item that does not exist.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Floats, Mask, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.content.config import Block
from suchlike_engine.filtering.scope import Allowed
from suchlike_engine.search.corpus import Corpus
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import UnknownItem, shown
from suchlike_schemas.parsing import Id

# The fields that a public key may use. None stands for a secret key.
PublicFields = frozenset[str] | None

_UNNAMED = "an unpublished item"


class VisibleFields(NamedTuple):
    """The fields that one kind of key sees, and what follows from them."""

    columns: Mapping[str, Column]  # the id is always one
    sees_blocks: Mask  # (blocks,), whether all that went into each block of the vectors is visible
    has_hidden_block: bool

    @classmethod
    def of(cls, catalog: Catalog, public_fields: PublicFields) -> "VisibleFields":
        """Return them. No write changes them, so the generation keeps them."""
        kept = catalog.built.by_public_fields
        fields: VisibleFields | None = kept.get(public_fields)
        if fields is None:
            columns = {
                name: column
                for name, column in catalog.columns.items()
                if public_fields is None or name in public_fields or column.role == "id"
            }
            blocks = catalog.content.config.blocks
            sees_blocks = np.array([block.is_within(public_fields) for block in blocks], bool)
            fields = cls(columns, sees_blocks, not sees_blocks.all())
            kept[public_fields] = fields
        return fields


class Visibility:
    """What one caller may see of one catalog. It is made for each request."""

    def __init__(self, catalog: Catalog, public_fields: PublicFields = None) -> None:
        self.catalog = catalog
        self.is_public = public_fields is not None
        self._public_fields = public_fields
        # The items that may be named.
        self.items: Allowed = catalog.allowed() if self.is_public else catalog.published()
        self.fields = VisibleFields.of(catalog, public_fields)
        # The columns that may be read, searched and filtered on.
        self.columns = self.fields.columns
        # Whether the catalog has titles, and the caller may read them.
        self.sees_titles = catalog.built.title_column in self.columns

    def sees_block(self, block: Block) -> bool:
        """Return whether every field that went into this block of the item vectors is visible."""
        return block.is_within(self._public_fields)

    def find(self, item_id: Id) -> int:
        """Return the row that an id or a variant's code stands for, or -1."""
        row = self.catalog.find(str(item_id))
        if self.is_public and row >= 0 and not self.items.mask[row]:
            return -1
        return row

    def require(self, item_id: Id) -> int:
        """Return the row of an item that must exist."""
        row = self.find(item_id)
        if row < 0:
            raise UnknownItem(
                f"No item has the id {shown(str(item_id))}. Search for its title to find its id."
            )
        return row

    def find_all(self, ids: Sequence[Id], unknown: list[str]) -> list[int]:
        """Return the rows of those ids that exist, and add the others to `unknown`."""
        rows = self.catalog.find_all(list(map(str, ids)))
        if self.is_public:
            rows = [row if row >= 0 and self.items.mask[row] else -1 for row in rows]
        if -1 not in rows:
            return rows
        unknown += (str(item_id) for item_id, row in zip(ids, rows, strict=True) if row < 0)
        return [row for row in rows if row >= 0]

    def find_served(self, hashes: Sequence[int]) -> Rows:
        """Return the rows that a cursor names.

        Anyone can write a cursor, so it finds no more than an id does.
        """
        rows = np.array(
            [row for hashed in hashes for row in self.catalog.find_hashed(hashed)], np.int64
        )
        return rows[self.items.mask[rows]] if self.is_public else rows

    def results(self, filter_text: str | None) -> Allowed:
        """Return the items that may be results and that pass the request's filter."""
        return self.catalog.allowed(filter_text, self.columns if self.is_public else None)

    def may_name(self, rows: Rows) -> Mask:
        """Return which of these rows may be named in a reason or a summary."""
        return self.items.mask[rows]

    def ids_by_row(self, rows: Iterable[int]) -> dict[int, str]:
        """Return the ids of those rows that may be named. A row of -1 is left out."""
        mask = self.items.mask
        named = [row for row in rows if row >= 0 and mask[row]]
        return dict(zip(named, self.catalog.layout.ids(named), strict=True))

    def name(self, row: int) -> str:
        """Return what to call an item in a sentence."""
        if not self.items.mask[row]:
            return _UNNAMED
        return self.catalog.name(row) if self.sees_titles else self.catalog.id(row)

    def popularity(self, of_all: Floats) -> Floats:
        """Return the popularity (rows,) with 0 for each item that a public key cannot see.

        Scores are shares of the highest, which must not be a hidden item's.
        """
        if not self.is_public or self.items.count == len(of_all):
            return of_all
        return np.where(self.items.mask, of_all, np.float32(0))

    def corpus(self) -> Corpus:
        """Return the text that this caller searches: the visible fields of the possible results."""
        return self.catalog.derived(("corpus", self._public_fields), self._corpus)

    def _corpus(self) -> Corpus:
        catalog = self.catalog
        return Corpus(catalog.text, catalog.allowed().mask, self.columns)
