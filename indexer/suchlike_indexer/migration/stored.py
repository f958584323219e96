"""What a generation holds that cannot be worked out again."""

from typing import NamedTuple

import msgspec
import numpy as np

from suchlike_engine.arrays import Floats, JsonFile, from_json_array, load
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.stored import DENSE_VECTORS, SourceArrays
from suchlike_engine.users.stored import UserArrays
from suchlike_indexer.catalog.packing import unpacked_catalog
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.manifest import Manifest


class Kept(NamedTuple):
    """What a migration takes over from an old generation, in today's form."""

    manifest: Manifest
    catalog: ParsedCatalog
    own_vectors: Floats | None  # (items, width)
    users: UserArrays
    edits: JsonFile


def read_kept(old: Generation) -> Kept:
    """Read a generation whose format stores its source as today's does."""
    source = load(SourceArrays, old.arrays)
    stored = source.catalog
    catalog = unpacked_catalog(old.manifest.columns, stored.ids, stored.items, stored.variants)
    manifest = msgspec.structs.replace(old.manifest)
    return Kept(manifest, catalog, own_vectors(old), source.users, source.edits)


def own_vectors(old: Generation) -> Floats | None:
    """Return the vectors that the user gave a generation of any format, if there are any."""
    config = from_json_array(old.arrays["content.recipe.json"], EncoderConfig)
    return np.asarray(old.arrays[DENSE_VECTORS]) if config.own_vectors else None
