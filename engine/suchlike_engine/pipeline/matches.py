"""The set of a search's matches, and what its results page says of them all."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS
from suchlike_engine.catalog.facets import check_facet, facet
from suchlike_engine.filtering.fields import find_column
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.ordering import Ordering
from suchlike_engine.pipeline.plans.base import Plan, reaching
from suchlike_schemas.queries import Query, Search
from suchlike_schemas.results import Facet


class Overview(NamedTuple):
    """How many items match, and the facets by the names that the request gave them."""

    total: int
    facets: dict[str, Facet]


def matching(query: Query, plan: Plan, ordering: Ordering, scope: Scope) -> Scope:
    """Return the items in scope that can be results, on any page."""
    scope = scope.without(plan.seen)
    matches = plan.matches
    if isinstance(query, Search):
        if matches is None and query.min_score is not None:
            matches = reaching(plan.similarity, scope.allowed.mask, query.min_score)
        if matches is not None and ordering.pins:
            # A pin is the site's own answer to the search.
            matches = np.concatenate([matches, list(ordering.pins)])
    return scope if matches is None else scope.only(matches)


def overview(context: RequestContext, query: Search, ordering: Ordering, scope: Scope) -> Overview:
    """Count the matches, which `scope` holds, and work out the facets that the query names."""
    if not (len(scope.skip) or ordering.distinct or query.facets):
        return Overview(scope.allowed.count, {})
    rows = scope.rows() if len(scope.skip) else scope.allowed.rows
    total = len(rows)
    if ordering.distinct:
        total = len(ordering.distinct.one_each(rows, NO_ROWS, total))
    facets = {}
    for name in dict.fromkeys(query.facets or ()):
        column = find_column(name, context.visibility.columns)
        check_facet(column)
        facets[name] = facet(context.catalog, column, rows)
    return Overview(total, facets)
