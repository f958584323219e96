"""Maps of the content space and the behaviour space. `python -m suchlike_service.maps DIR METHOD` makes one."""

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
from suchlike_schemas.maps import MAP_ITEMS, Colouring, Map, MapMethod, map_file
from suchlike_service.projection_process import lay_out_apart

_COLOURS = 10
_COLOURINGS = 12


def cached_map(index: Engine, method: MapMethod) -> Map:
    snapshot, folder = index.snapshot(), index.folder.path
    name = map_file(method, snapshot.catalog.drafts_digest())
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(
            derived_path(folder, snapshot.manifest.generation, name).read_bytes(), type=Map
        )
    made = make_map(snapshot, method)
    with suppress(OSError):  # a read-only folder still gets its map
        write_derived(folder, made.generation, name, msgspec.json.encode(made))
    return made


def make_map(snapshot: Snapshot, method: MapMethod) -> Map:
    """Of built items only: a new one has no behaviour, and is drawn after the next build."""
    catalog = snapshot.catalog
    every = np.flatnonzero((catalog.current >= 0) & catalog.allowed().mask[catalog.current])
    sample = np.random.default_rng(0).permutation(every)[:MAP_ITEMS]
    built = sample[np.argsort(-snapshot.popularity[catalog.current[sample]], kind="stable")]
    rows = catalog.current[built].tolist()
    vectors = [_content_vectors(snapshot, built)]
    if (behaviour := snapshot.arrays.get("behaviour.vectors.vectors")) is not None:
        vectors.append(behaviour[built])
    spaces = lay_out_apart(vectors, method)
    return Map(
        generation=snapshot.manifest.generation,
        method=method,
        items=len(every),
        ids=[catalog.id(row) for row in rows],
        titles=[catalog.name(row) for row in rows],
        content=spaces[0],
        behaviour=None if behaviour is None else spaces[1],
        tags=_colourings(snapshot, rows),
    )


def _content_vectors(snapshot: Snapshot, built: Rows) -> sparse.csr_array:
    """Whole, with their tags and words: the space in which `similarity` is the cosine."""
    vectors = snapshot.catalog.content.built.vectors
    starts, columns, values = vectors.sparse
    blocks = sparse.csr_array(
        (values, columns, starts), (len(starts) - 1, int(columns.max(initial=0)) + 1)
    )
    meaning = sparse.csr_array(vectors.dense[built] * vectors.scale[built, None])
    return sparse.hstack([meaning, blocks[built]], format="csr")


def _colourings(snapshot: Snapshot, rows: list[int]) -> list[Colouring]:
    """Those that tell the most points apart come first: genres before cast."""
    columns = [column for column in snapshot.catalog.columns.values() if column.role == "tags"]
    items = [snapshot.catalog.item(row) for row in rows]
    made = [
        _colouring(column.name, [cell_tags(column, item[column.name]) for item in items])
        for column in columns
    ]
    made.sort(key=lambda colouring: -sum(bits > 1 for bits in colouring.bits))
    return [colouring for colouring in made if colouring.values][:_COLOURINGS]


def _colouring(field: str, cells: list[list[str]]) -> Colouring:
    commonest = Counter(tag for cell in cells for tag in cell).most_common(_COLOURS)
    bit = {tag: 1 << place for place, (tag, _) in enumerate(commonest)}
    return Colouring(
        field, list(bit), [sum(bit.get(tag, 0) for tag in set(cell)) for cell in cells]
    )


if __name__ == "__main__":
    with closing(Engine(sys.argv[1], os.environ.get("SUCHLIKE_STORE") or None)) as opened:
        cached_map(opened, msgspec.convert(sys.argv[2], MapMethod))
