"""Find every item's list at once. One matrix product serves many items, and is far quicker."""

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.top_k import Ranked, top_k
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.similar.prepared import Neighbours, find_neighbours
from suchlike_engine.similar.scoring import SimilarScorer
from suchlike_engine.similar.stored import Refinements
from suchlike_indexer.progress import bar

# The items in one matrix product.
_CHUNK = 256
# How far two float32 computations of one cosine may differ.
_TOLERANCE = 1e-5


class _ScannedScorer(SimilarScorer):
    """Searches as a request does, but is given the dense part of every cosine."""

    def __init__(
        self, catalog: Catalog, refinements: Refinements | None, seed: int, dense_parts: Floats
    ) -> None:
        super().__init__(catalog, refinements, seed)
        self._dense_parts = dense_parts  # (items,)

    def nearest(self, scope: Scope, count: int) -> Ranked:
        rough = self._dense_parts + self.catalog.content.built.sparse_scores(
            self.query_vector.table
        )
        wanted = min(count + len(scope.skip), len(rough))
        floor = np.partition(rough, -wanted)[-wanted] - _TOLERANCE
        rows = scope.keep(np.flatnonzero(rough >= floor))
        return top_k(rows, self.cosines(rows), count)


def find_all_lists(
    catalog: Catalog, refinements: Refinements | None, depth: int
) -> list[Neighbours]:
    """Return each item's `depth` best alternatives, in a catalog with no live changes."""
    vectors = catalog.content.built.vectors
    # Without embeddings, the dense vectors are only sketches, and add nothing to a cosine.
    dense = vectors.dense if catalog.content.config.has_meaning else vectors.dense[:, :0]
    scaled = dense * vectors.scale[:, None]
    lists = []
    with bar("Finding similar items", catalog.size) as progress:
        for start in range(0, catalog.size, _CHUNK):
            products = scaled[start : start + _CHUNK] @ scaled.T  # (chunk, items)
            for seed, dense_parts in enumerate(products, start):
                scorer = _ScannedScorer(catalog, refinements, seed, dense_parts)
                lists.append(find_neighbours(scorer, depth))
            progress.update(len(products))
    return lists
