"""One fit: all that is learned about the items from one set of events."""

from dataclasses import dataclass, replace

import numpy as np

from suchlike_engine.arrays import Floats, Mask
from suchlike_engine.behaviour.channels import TOGETHER
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.cooccurrence import Neighbours, Sequences
from suchlike_engine.behaviour.model import FittedArrays
from suchlike_engine.behaviour.signals import GraphSignal
from suchlike_indexer.behaviour.cooccurrence import count_channels, merge_channels
from suchlike_indexer.behaviour.crowds import may_be_public
from suchlike_indexer.behaviour.item_features import item_statistics
from suchlike_indexer.behaviour.repeats import repeat_statistics
from suchlike_indexer.behaviour.sequences import log_scales
from suchlike_indexer.behaviour.signal_fits import FitInputs, fit_signals
from suchlike_indexer.behaviour.svd import item2vec_vectors, shrink_toward_content, svd_vectors
from suchlike_indexer.content.vector_indexes import fit_vector_index


@dataclass(frozen=True)
class Fitter:
    """Holds what every fit of one build has in common."""

    content_vectors: Floats  # (items, content dimensions)
    content_neighbours: Neighbours
    vector_method: str  # "svd" or "item2vec"
    config: BehaviourConfig

    def fit(self, events: Sequences) -> FittedArrays:
        """Learn from these events."""
        config = self.config
        items = len(self.content_vectors)
        counts = np.bincount(events.rows[events.repeats == 0], minlength=items)
        scales = log_scales(events, config)

        links = count_channels(events, counts, self.content_neighbours, scales, config.graph)
        graph = GraphSignal(*merge_channels(links, config.graph))
        together = links[TOGETHER]
        del links  # they are large, and so is what follows

        has_repeats = events.repeats.any()
        firsts = events.take(events.repeats == 0) if has_repeats else events
        if self.vector_method == "item2vec":
            own_vectors = item2vec_vectors(firsts, items)
        else:
            own_vectors = svd_vectors(together, len(firsts.rows), config.vectors)
        vectors = shrink_toward_content(
            own_vectors, counts, self.content_vectors, self.content_neighbours, config.vectors
        )
        return FittedArrays(
            scales=scales,
            items=item_statistics(firsts, counts, self.content_neighbours, config),
            vectors=vectors,
            signals=fit_signals(FitInputs(firsts, counts, graph, config)),
            repeat_statistics=repeat_statistics(events, items, config) if has_repeats else None,
            shortlists=None,
        )

    def fit_for_serving(
        self, events: Sequences, is_minted: Mask
    ) -> tuple[FittedArrays, FittedArrays | None]:
        """Return the fit on all these events, and one for public keys if that would differ.

        The links of an item that few people had are their histories. They also reach other items,
        through paths and vectors, so they cannot be masked afterwards. The public fit therefore
        never sees those items' events. `is_minted` is (users,).
        """
        whole = self.fit(events)
        is_common = may_be_public(events.users, events.rows, len(self.content_vectors), is_minted)
        if is_common.all():
            return whole, None
        return whole, with_index(self.fit(events.take(is_common)))


def with_index(fit: FittedArrays) -> FittedArrays:
    """Return a fit with the FAISS index of its vectors, which serving needs."""
    indexed = fit_vector_index(fit.vectors.vectors)
    return replace(fit, vectors=replace(fit.vectors, index=indexed.index, tuning=indexed.tuning))
