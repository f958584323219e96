"""Run queries only for what they load: the text model and the compiled loops."""

import numpy as np

from suchlike_engine.arrays import NO_ROWS
from suchlike_engine.behaviour.fold_in import compile_fold_in
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.visibility import PublicFields, Visibility
from suchlike_engine.content.filtered_codes import compile_copying
from suchlike_engine.content.user_vectors import unit_vector
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.similar_reasons import similar_reasons
from suchlike_engine.pipeline.answer import run_stages
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.search.warm_up import compile_search
from suchlike_engine.similar.prepared import LATE_DEPTH, SimilarModel, find_neighbours
from suchlike_engine.similar.scoring import SimilarScorer
from suchlike_engine.snapshot import Snapshot
from suchlike_schemas import limits
from suchlike_schemas.queries import Recommend, Search, Similar, Together


def run_each_kind_of_query(snapshot: Snapshot, public_fields: PublicFields = None) -> None:
    """Run similar, together, recommend and search once.

    A build does so to check a generation before it is published.
    """
    context = RequestContext(snapshot, public_fields)
    for row in snapshot.catalog.allowed().rows[:1].tolist():
        item_id = snapshot.catalog.id(row)
        for query in (
            Similar(item=item_id),
            Together(items=[item_id]),
            Recommend(likes=[item_id]),
            Recommend(),
            Search(q="warm up"),
        ):
            run_stages(context, query)


def warm_up(snapshot: Snapshot) -> None:
    """Load all that a server needs, so that no request has to compile a loop."""
    catalog = snapshot.catalog
    id_column = catalog.built.id_column
    if snapshot.model:
        snapshot.model.warm_up()
    compile_search()
    compile_copying()
    unit_vector([1.0], 1)  # compiles `normalise`, for a vector that a user sends
    _compile_similar(snapshot.similar, catalog)
    run_each_kind_of_query(snapshot)
    run_each_kind_of_query(snapshot, frozenset(catalog.columns))
    run_stages(RequestContext(snapshot), Recommend(diversity=0.5, distinct=id_column))
    # A best seller has links, and a long list also reaches the rankers that fill it up.
    best_seller = catalog.built.ids[int(snapshot.arrays.popularity.argmax())]
    run_stages(RequestContext(snapshot), Together(items=[best_seller], k=limits.K))
    run_stages(RequestContext(snapshot), Recommend(likes=[best_seller] * 2, history="include"))
    if snapshot.behaviour:
        compile_fold_in(snapshot, snapshot.behaviour_space().model, 0)
    catalog.field(id_column).sharing(NO_ROWS, catalog.size)
    catalog.field(id_column).tally(NO_ROWS)
    catalog.field(id_column).mask(np.zeros(len(catalog.field(id_column).keys), bool), catalog.size)


def _compile_similar(model: SimilarModel, catalog: Catalog) -> None:
    """Search for one item's alternatives, as is done once it or its neighbours have changed."""
    for seed in catalog.allowed().rows[:1].tolist():
        scorer = SimilarScorer(catalog, model.refinements, seed)
        rows = find_neighbours(scorer, LATE_DEPTH).best.rows.astype(np.int64)
        similar_reasons(scorer, Reasons(Visibility(catalog)), rows)
        scorer.live_contenders(0.0)
