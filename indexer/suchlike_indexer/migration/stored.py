"""What a generation holds that cannot be worked out again."""

from typing import NamedTuple

import msgspec
import numpy as np

from suchlike_engine.arrays import Arrays, Floats, load, under
from suchlike_engine.catalog.variants import Variants
from suchlike_engine.compute.strings import Strings
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.columns import Value
from suchlike_schemas.manifest import Manifest


class Stored(NamedTuple):
    """A migration step takes this in one format, and returns it in the next."""

    manifest: Manifest
    catalog: ParsedCatalog
    vectors: Floats | None  # (items, width), if they are the user's own
    arrays: Arrays


def stored_catalog(manifest: Manifest, arrays: Arrays) -> ParsedCatalog:
    """The items of a generation of any format."""
    ids = list(load(Strings, under("ids", arrays)))
    stored = load(Strings, under("items", arrays))
    values: dict[str, list[Value]] = {column.name: [] for column in manifest.columns}
    for row in range(len(ids)):
        for name, value in msgspec.json.decode(stored.raw(row)).items():
            values[name].append(value)
    by_id = {}
    if packed := under("variants", arrays):
        variants = Variants(packed)
        by_id = {item_id: listed for row, item_id in enumerate(ids) if (listed := variants.of(row))}
    return ParsedCatalog(
        manifest.columns, ids, values, np.arange(len(ids)), len(ids), variants=by_id
    )
