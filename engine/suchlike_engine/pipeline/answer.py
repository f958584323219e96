"""Answer one query from one snapshot.

This is the whole way of a request; each stage has a module of its own.
"""

from suchlike_engine.catalog.visibility import PublicFields
from suchlike_engine.compute.one_thread import one_thread
from suchlike_engine.compute.top_k import rounded
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.explanation import explain
from suchlike_engine.pipeline.matches import matching, overview
from suchlike_engine.pipeline.ordering import resolve_ordering
from suchlike_engine.pipeline.page import Page, page_json
from suchlike_engine.pipeline.plan import make_plan
from suchlike_engine.pipeline.rerank import Reranker
from suchlike_engine.pipeline.resolve import resolve, resolve_fields
from suchlike_engine.pipeline.scenarios import apply_scenario
from suchlike_engine.snapshot import Snapshot
from suchlike_schemas.queries import Query, Search


def answer(
    snapshot: Snapshot,
    query: Query,
    public_fields: PublicFields = None,
    max_bytes: int | None = None,
) -> bytes:
    """Return the JSON of a query's results.

    With `max_bytes`, it is refused if their fields take more than that.
    """
    context = RequestContext(snapshot, public_fields)
    return answer_in(context, apply_scenario(context, query), max_bytes)


def answer_in(context: RequestContext, query: Query, max_bytes: int | None = None) -> bytes:
    """Return the JSON of a query's results, once any scenario is in the context."""
    fields = resolve_fields(context, query.fields)
    page = run_stages(context, query)
    return page_json(context, page, query.cursor, fields, max_bytes)


@one_thread()
def run_stages(context: RequestContext, query: Query) -> Page:
    """Resolve, plan, retrieve, score, rerank and explain."""
    resolved = resolve(context, query)
    plan = make_plan(context, query, resolved)
    ordering = resolve_ordering(context, query, resolved.seeds)
    scope = matching(query, plan, ordering, resolved.scope)
    page = Page([], has_more=False, fallback=plan.fallback, corrected=plan.corrected)
    start = 0
    if isinstance(query, Search):
        page = page._replace(overview=overview(context, query, ordering, scope))
        start = query.offset
    end = start + query.page_size

    # One more than the page holds tells whether there is a next page.
    reranker = Reranker(context, query, plan, ordering)
    candidates = reranker.select(scope.without(resolved.served), resolved.served, end + 1)
    results = candidates.take(slice(start, end))
    if not results.size:
        return page

    similarities = rounded(plan.similarity(results.rows))
    whys = explain(context, results)
    entries = zip(
        results.rows.tolist(), results.scores.tolist(), similarities.tolist(), whys, strict=True
    )
    return page._replace(entries=list(entries), has_more=candidates.size > end)
