"""Answer `similar` for every item of a small catalog at build time, through the same code as a request."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, save
from suchlike_engine.compute.strings import pack_bytes
from suchlike_engine.content.space import Content
from suchlike_engine.pipeline.answer import run_stages
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.prepared import can_prepare, query_to_prepare, to_stored
from suchlike_engine.snapshot import Snapshot
from suchlike_indexer.content.vector_indexes import EXACT_UP_TO
from suchlike_indexer.progress import bar

_TYPICAL_SAMPLE = 2_000


def prepared_answers(snapshot: Snapshot) -> dict[str, Array]:
    """Nothing for a larger catalog, whose index is quick and whose answers would fill gigabytes."""
    if snapshot.catalog.size > EXACT_UP_TO or not can_prepare(snapshot):
        return {}
    answers = []
    with bar("Finding neighbours", snapshot.catalog.size) as progress:
        for row in range(snapshot.catalog.size):
            page = run_stages(RequestContext(snapshot), query_to_prepare(snapshot.catalog.id(row)))
            answers.append(to_stored(page))
            progress.update()
    return save(pack_bytes(answers))


def typicality(content: Content) -> Floats:
    """Each item's cosine with the catalog's mean."""
    rows = np.random.default_rng(0).permutation(content.built.size)[:_TYPICAL_SAMPLE]
    return content.all_cosines(content.query_vector(rows, np.ones(len(rows), np.float32)))
