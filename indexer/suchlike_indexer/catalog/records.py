"""The record that a generation keeps of each item that the API has edited."""

import msgspec

from suchlike_engine.arrays import from_json_array, load
from suchlike_engine.catalog.built import Built
from suchlike_engine.catalog.edits import Edit, Product
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.stored import DENSE_VECTORS, SourceArrays
from suchlike_indexer.catalog.digests import Digests, digests


class Standing(msgspec.Struct, omit_defaults=True):
    """An item's edit, with what the next build needs to tell which side has changed since."""

    edit: Edit
    # By cell, hashes of the values that the API has set, oldest first.
    sent: dict[str, list[int]] = {}
    file: Digests | None = None  # the file's row as last seen, or None if it has never had one
    created: bool = False  # the API made the item, and the file has had no row for it since
    absent_since: float | None = None  # when a build first found the row missing


def stored_records(generation: Generation) -> dict[str, Standing]:
    """Return a generation's records by item id, the latest changed last."""
    return from_json_array(load(SourceArrays, generation.arrays).edits, dict[str, Standing])


class Unedited:
    """The items that have no record in a generation, and so are as its file had them."""

    def __init__(self, generation: Generation | None) -> None:
        self._generation = generation
        self._built = None
        if generation:
            self._built = Built(generation.manifest, load(SourceArrays, generation.arrays).catalog)

    def new_record(self, item_id: str) -> Standing:
        """Return a record with an empty edit, for an item that is edited for the first time."""
        if self._generation is None or self._built is None:
            # Nothing is known of what the file held, so the present one is taken to be unchanged.
            return Standing(Edit({}), file={})
        row = self._built.ids.find(item_id)
        if row < 0:
            return Standing(Edit({}))
        product = Product(self._built.item(row), self._built.variants.of(row))
        vector = self._generation.arrays[DENSE_VECTORS][row]
        return Standing(Edit({}), file=digests(product, vector))
