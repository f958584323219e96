"""All that is learned about items from some events: the parts of a `Learned`."""

import numpy as np

from suchlike_engine.behaviour.counting import Lists, Sequences
from suchlike_engine.behaviour.learned import Scales
from suchlike_engine.parts import Array, Floats, prefixed, to_json_part
from suchlike_indexer.behaviour import vectors
from suchlike_indexer.behaviour.linking import count_lists, merge
from suchlike_indexer.behaviour.regressions import regressions
from suchlike_indexer.behaviour.sequences import usual_gap
from suchlike_indexer.behaviour.traits import item_traits

_POPULAR_POWER = 0.4


def fit(events: Sequences, dense: Floats, alike: Lists, method: str) -> dict[str, Array]:
    """`dense` holds the items' content vectors; `method` is how behaviour vectors are made."""
    counts = np.bincount(events.rows, minlength=len(dense))
    gap, weight = usual_gap(events), float(events.weights.mean()) if len(events.rows) else 1.0
    lists = count_lists(events, counts, alike, gap, weight)
    together = lists["together"]
    links, scales = merge(lists)
    del lists
    own = (
        vectors.by_item2vec(events, len(dense)) if method == "item2vec" else vectors.by_svd(together, len(events.rows))
    )
    return {
        "scales.json": to_json_part(Scales(gap, weight, scales)),
        "counts": counts.astype(np.int32),
        "priors": ((counts + 3) ** _POPULAR_POWER).astype(np.float32),
        **prefixed("links", links._asdict()),
        **vectors.with_content(own, counts, dense, alike),
        **item_traits(events, counts, alike),
        **regressions(events, counts),
    }
