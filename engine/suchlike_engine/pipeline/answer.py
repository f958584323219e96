"""Answer one query from one snapshot.

This is the whole way of a request; each stage has a module of its own.
"""

from suchlike_engine.catalog.visibility import PublicFields
from suchlike_engine.compute.one_thread import on_one_thread
from suchlike_engine.compute.top_k import rounded
from suchlike_engine.experiments.serving import count_list
from suchlike_engine.pipeline.allowance import Allowance
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.explanation import explain, no_reasons
from suchlike_engine.pipeline.matches import matching, overview
from suchlike_engine.pipeline.ordering import resolve_ordering
from suchlike_engine.pipeline.page import Answer, Entry, Page, make_answer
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
    allowance: Allowance | None = None,
) -> Answer:
    """Return a query's results. With an `allowance`, it is refused if it needs more than that."""
    context = RequestContext(snapshot, public_fields, allowance)
    answered = answer_in(context, apply_scenario(context, query))
    if context.serving:
        count_list(snapshot, context.serving)
    return answered


def answer_in(context: RequestContext, query: Query) -> Answer:
    """Return a query's results, once any scenario is in the context."""
    fields = resolve_fields(context, query.fields)
    page = run_stages(context, query)
    return make_answer(context, page, query.cursor, fields)


@on_one_thread
def run_stages(context: RequestContext, query: Query) -> Page:
    """Resolve, plan, retrieve, score, rerank and explain."""
    resolved = resolve(context, query)
    plan = make_plan(context, query, resolved)
    ordering = resolve_ordering(context, query, resolved.seeds)
    scope = matching(query, plan, ordering, resolved.scope)
    start = 0
    of_all = None
    if isinstance(query, Search):
        start = query.offset
        of_all = overview(context, query, ordering, scope)
    end = start + query.page_size

    # One more than the page holds tells whether there is a next page.
    reranker = Reranker(context, query, plan, ordering)
    candidates = reranker.select(scope.without(resolved.served), resolved.served, end + 1)
    results = candidates.take(slice(start, end))

    entries: list[Entry] = []
    if results.size:
        similarities = rounded(plan.similarity(results.rows)).tolist()
        whys = no_reasons(results) if query.reasons is False else explain(context, results)
        entries += zip(
            results.rows.tolist(), results.scores.tolist(), similarities, whys, strict=True
        )
    return Page(entries, candidates.size > end, plan.fallback, plan.corrected, of_all)
