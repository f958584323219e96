"""Answer `similar` for every item of a small catalog at build time, as a request would."""

from dataclasses import replace

from suchlike_engine.compute.strings import pack_bytes
from suchlike_engine.pipeline.answer import run_stages
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.prepared import can_prepare, query_to_prepare, to_stored
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.stored import GenerationArrays
from suchlike_indexer.content.vector_indexes import EXACT_UP_TO
from suchlike_indexer.progress import bar
from suchlike_schemas.manifest import Manifest


def with_prepared_answers(manifest: Manifest, arrays: GenerationArrays) -> GenerationArrays:
    """Return the generation with a page for each item.

    A larger catalog gets none, since its index is quick and its pages would fill gigabytes.
    """
    if manifest.items > EXACT_UP_TO:
        return arrays
    snapshot = Snapshot(manifest, arrays)
    if not can_prepare(snapshot):
        return arrays
    pages = []
    with bar("Finding neighbours", snapshot.catalog.size) as progress:
        for row in range(snapshot.catalog.size):
            query = query_to_prepare(snapshot.catalog.id(row))
            pages.append(to_stored(run_stages(RequestContext(snapshot), query)))
            progress.update()
    return replace(arrays, prepared=pack_bytes(pages))
