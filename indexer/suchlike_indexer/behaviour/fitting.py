"""All that is learned about items from some events: the parts of a `Learned`."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, prefixed, to_json_array
from suchlike_engine.behaviour.cooccurrence import Lists, Sequences
from suchlike_engine.behaviour.model import Scales
from suchlike_engine.users.audience import CROWD
from suchlike_indexer.behaviour import svd as vectors
from suchlike_indexer.behaviour.cooccurrence import count_lists, merge
from suchlike_indexer.behaviour.ease import regressions
from suchlike_indexer.behaviour.item_features import item_traits
from suchlike_indexer.behaviour.sequences import usual_gap
from suchlike_indexer.content.vector_indexes import build_vector_index

_POPULAR_POWER = 0.4


def fit(
    events: Sequences, dense: Floats, alike: Lists, method: str, for_serving: bool = True
) -> dict[str, Array]:
    """Learn from the events. `dense` holds the items' content vectors; `method` is how behaviour vectors are made.

    The links of an item that few people had are their histories. They also reach other items, through paths and
    vectors, so they cannot be masked afterwards. A fit that is to be served therefore comes with a second, under
    "public", that never saw those items' events. Where there are no such items, the one fit serves every key.
    """
    arrays = _fit(events, dense, alike, method)
    if not for_serving:
        return arrays
    is_common = _people(events, len(dense))[events.rows] >= CROWD  # (events,)
    if is_common.all():
        return arrays
    public = _fit(events.take(is_common), dense, alike, method)
    public |= prefixed("vectors", build_vector_index(public["vectors.vectors"]))
    return arrays | prefixed("public", public)


def _people(events: Sequences, items: int) -> Array:
    """Count the different people who had each item: (items,)."""
    pairs = np.unique(events.users.astype(np.int64) * items + events.rows)
    return np.bincount(pairs % items, minlength=items)


def _fit(events: Sequences, dense: Floats, alike: Lists, method: str) -> dict[str, Array]:
    counts = np.bincount(events.rows, minlength=len(dense))
    gap, weight = usual_gap(events), float(events.weights.mean()) if len(events.rows) else 1.0
    lists = count_lists(events, counts, alike, gap, weight)
    together = lists["together"]
    links, scales = merge(lists)
    del lists
    own = (
        vectors.by_item2vec(events, len(dense))
        if method == "item2vec"
        else vectors.by_svd(together, len(events.rows))
    )
    return {
        "scales.json": to_json_array(Scales(gap, weight, scales)),
        "counts": counts.astype(np.int32),
        "priors": ((counts + 3) ** _POPULAR_POWER).astype(np.float32),
        **prefixed("links", links._asdict()),
        **vectors.with_content(own, counts, dense, alike),
        **item_traits(events, counts, alike),
        **regressions(events, counts),
    }
