"""Learn from a log: fit without the ends of the histories, train and check the blend on those, then fit on all."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from threadpoolctl import threadpool_limits

from suchlike_engine.arrays import Array, prefixed, to_json_array, under
from suchlike_engine.behaviour.model import Methods
from suchlike_engine.snapshot import Snapshot
from suchlike_indexer.behaviour.blending import learn_blends
from suchlike_indexer.behaviour.content_neighbours import find_alike
from suchlike_indexer.behaviour.cooccurrence import list_width
from suchlike_indexer.behaviour.field_weights import learn_field_weights
from suchlike_indexer.behaviour.fitting import fit
from suchlike_indexer.behaviour.sequences import liked_sequences, without_false_order
from suchlike_indexer.content.vector_indexes import build_vector_index

__all__ = ["learn", "learn_field_weights"]

_SMALL = 3_000_000  # up to this much work, there is memory for two fits at once


def learn(snapshot: Snapshot) -> tuple[dict[str, Array], str]:
    """The behaviour parts, and what the index ranks by, in words."""
    settings, catalog = snapshot.manifest.settings, snapshot.catalog
    events = without_false_order(
        liked_sequences(snapshot.histories, catalog.size, settings.repeat), catalog.id
    )
    alike = find_alike(
        under("content", snapshot.arrays), catalog.size, list_width(catalog.size), settings.cluster
    )
    fit_to = partial(
        fit, dense=catalog.content.index.vectors, alike=alike, method=settings.behaviour
    )
    # With one thread to a task, results do not depend on how many cores there are.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as helper:
        early = (
            helper.submit(fit_to, events)
            if len(events.rows) + 40 * catalog.size <= _SMALL
            else None
        )
        if settings.encoder == "auto":
            blends, methods, ranking = learn_blends(snapshot, events, fit_to, helper)
        else:
            blends, methods, ranking = {}, Methods(), "content"
        arrays = (
            (early.result() if early else fit_to(events))
            | blends
            | {"methods.json": to_json_array(methods)}
        )
    return arrays | prefixed("vectors", build_vector_index(arrays["vectors.vectors"])), ranking
