"""Learn from a log: fit without the ends of the histories, train and check the blend on those, then fit on all."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from threadpoolctl import threadpool_limits

from suchlike_engine.behaviour.learned import Methods
from suchlike_engine.parts import Array, prefixed, to_json_part, under
from suchlike_engine.view import View
from suchlike_indexer.behaviour.alike import find_alike
from suchlike_indexer.behaviour.blending import learn_blends
from suchlike_indexer.behaviour.field_weights import learn_field_weights
from suchlike_indexer.behaviour.fitting import fit
from suchlike_indexer.behaviour.linking import list_width
from suchlike_indexer.behaviour.sequences import liked_sequences, without_false_order
from suchlike_indexer.vector_indexes import build_vector_index

__all__ = ["learn", "learn_field_weights"]

_SMALL = 3_000_000  # up to this much work, there is memory for two fits at once


def learn(view: View) -> tuple[dict[str, Array], str]:
    """The behaviour parts, and what the index ranks by, in words."""
    settings, catalog = view.manifest.settings, view.catalog
    events = without_false_order(liked_sequences(view.histories, catalog.size, settings.repeat), catalog.id)
    alike = find_alike(under("content", view.parts), catalog.size, list_width(catalog.size), settings.cluster)
    fit_to = partial(fit, dense=catalog.content.index.vectors, alike=alike, method=settings.behaviour)
    # With one thread to a task, results do not depend on how many cores there are.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as helper:
        early = helper.submit(fit_to, events) if len(events.rows) + 40 * catalog.size <= _SMALL else None
        if settings.encoder == "auto":
            blends, methods, ranking = learn_blends(view, events, fit_to, helper)
        else:
            blends, methods, ranking = {}, Methods(), "content"
        parts = (early.result() if early else fit_to(events)) | blends | {"methods.json": to_json_part(methods)}
    return parts | prefixed("vectors", build_vector_index(parts["vectors.vectors"])), ranking
