"""Maps of the content space and the behaviour space.

`python -m suchlike_explorer.maps DIR METHOD` makes one and stores it, as the service's job does.
"""

import os
import sys
from collections import Counter
from contextlib import closing, suppress

import msgspec
import numpy as np
from scipy import sparse

from suchlike_engine.arrays import Rows
from suchlike_engine.content.config import cell_tags
from suchlike_engine.index import Engine
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.generations.derived import derived_path, write_derived
from suchlike_explorer.projection import lay_out
from suchlike_explorer.stored_maps import served_rows, still_served
from suchlike_schemas.maps import MAP_ITEMS, Colouring, Map, MapMethod, map_file

# How many of a tag field's values get a colour, and how many fields a map can be coloured by.
_COLOURS = 10
_COLOURINGS = 12


def cached_map(index: Engine, method: MapMethod) -> Map:
    """Return the map of the items that are served now. It is made and stored on first use."""
    snapshot = index.snapshot()
    name = map_file(method, snapshot.catalog.drafts_digest())
    stored = derived_path(index.folder.path, snapshot.manifest.generation, name)
    with suppress(OSError, msgspec.DecodeError):
        return still_served(snapshot, stored.read_bytes())
    new_map = make_map(snapshot, method)
    # A read-only folder still gets its map.
    with suppress(OSError):
        write_derived(index.folder.path, new_map.generation, name, msgspec.json.encode(new_map))
    return new_map


def make_map(snapshot: Snapshot, method: MapMethod) -> Map:
    """Map the built items that are served. An item added since is drawn after the next build."""
    catalog = snapshot.catalog
    served = served_rows(catalog)
    sample = np.random.default_rng(0).permutation(served)[:MAP_ITEMS]
    built_rows = sample[np.argsort(-snapshot.popularity[catalog.current[sample]], kind="stable")]
    rows = catalog.current[built_rows].tolist()
    behaviour = None
    estimated = np.zeros(len(rows), bool)
    learned = snapshot.arrays.behaviour
    if learned is not None:
        behaviour = lay_out(learned.vectors.vectors[built_rows], method)
        estimated = learned.items.counts[built_rows] == 0
    return Map(
        generation=snapshot.manifest.generation,
        method=method,
        items=len(served),
        ids=[catalog.id(row) for row in rows],
        titles=[catalog.name(row) for row in rows],
        content=lay_out(_content_vectors(snapshot, built_rows), method),
        behaviour=behaviour,
        estimated=estimated.tolist(),
        tags=_colourings(snapshot, rows),
    )


def _content_vectors(snapshot: Snapshot, built_rows: Rows) -> sparse.csr_array:
    """Return (items, dimensions) content vectors, with their dense and sparse parts side by side.

    This is the space in which `similarity` is the cosine.
    """
    content = snapshot.catalog.content
    vectors = content.built.vectors
    starts, columns, values = vectors.sparse
    shape = (len(starts) - 1, int(columns.max(initial=0)) + 1)
    sparse_part = sparse.csr_array((values, columns, starts), shape)[built_rows]
    dense = content.index.vectors[built_rows]
    dense_part = sparse.csr_array(dense * vectors.scale[built_rows, None])
    return sparse.hstack([dense_part, sparse_part], format="csr")


def _colourings(snapshot: Snapshot, rows: list[int]) -> list[Colouring]:
    """Return a colouring for each tag field. Those that tell the most points apart come first."""
    items = [snapshot.catalog.item(row) for row in rows]
    colourings = []
    for column in snapshot.catalog.columns.values():
        if column.role != "tags":
            continue
        colouring = _colouring(
            column.name, [cell_tags(column, item[column.name]) for item in items]
        )
        if colouring.values:
            colourings.append(colouring)
    colourings.sort(key=_points_told_apart, reverse=True)
    return colourings[:_COLOURINGS]


def _points_told_apart(colouring: Colouring) -> int:
    """Count the items that have a coloured value other than the commonest, which is bit 0."""
    return int(np.count_nonzero(np.array(colouring.bits) > 1))


def _colouring(field: str, item_tags: list[list[str]]) -> Colouring:
    """Give each of a field's commonest tags a bit, and each item the bits of its tags."""
    counts = Counter(tag for tags in item_tags for tag in tags)
    commonest = [tag for tag, _ in counts.most_common(_COLOURS)]
    bit_of = {tag: 1 << place for place, tag in enumerate(commonest)}
    bits = []
    for tags in item_tags:
        bits.append(sum(bit_of.get(tag, 0) for tag in set(tags)))
    return Colouring(field, commonest, bits)


if __name__ == "__main__":
    _, folder, method_name = sys.argv
    with closing(Engine(folder, os.environ.get("SUCHLIKE_STORE") or None)) as opened:
        cached_map(opened, msgspec.convert(method_name, MapMethod))
