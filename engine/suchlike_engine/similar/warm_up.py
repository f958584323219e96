"""Compile the loops of `similar` that a request with a prepared list does not reach."""

import numpy as np

from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.similar_reasons import similar_reasons
from suchlike_engine.similar.prepared import LATE_DEPTH, SimilarModel, find_neighbours
from suchlike_engine.similar.scoring import SimilarScorer


def compile_similar(model: SimilarModel, catalog: Catalog) -> None:
    """Search for one item's alternatives, as is done once it or its neighbours have changed."""
    for seed in catalog.allowed().rows[:1].tolist():
        scorer = SimilarScorer(catalog, model.refinements, seed)
        rows = find_neighbours(scorer, LATE_DEPTH).best.rows.astype(np.int64)
        similar_reasons(scorer, Reasons(Visibility(catalog)), rows)
        scorer.live_contenders(0.0)
