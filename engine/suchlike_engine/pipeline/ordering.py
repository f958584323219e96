"""Resolve the options that arrange results: `boost`, `pin`, `sort` and `distinct`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.catalog.sort_keys import check_sortable, sort_keys
from suchlike_engine.filtering.fields import Field, find_column
from suchlike_engine.pipeline.boosts import BoostRule
from suchlike_engine.pipeline.conditions import Seeds, blaming_scenario, passing
from suchlike_engine.pipeline.context import NO_OPTIONS, RequestContext
from suchlike_schemas.columns import Column
from suchlike_schemas.queries import Query, Search
from suchlike_schemas.scenarios import ScenarioOptions


class Ordering(NamedTuple):
    """How one request's results are arranged, beyond their scores."""

    boosts: Sequence[BoostRule]
    pins: Mapping[int, int]  # by row, the position from 0
    sort_keys: Array | None  # (rows,), the lowest first
    distinct: Field | None


_BY_SCORE = Ordering((), {}, None, None)


def resolve_ordering(context: RequestContext, query: Query, seeds: Seeds | None) -> Ordering:
    """Return the request's rules with its scenario's. Its own `sort` and `distinct` win."""
    is_search = isinstance(query, Search)
    sort = query.sort if isinstance(query, Search) else None
    own = _resolved(context, query, sort, seeds)
    if context.saved is NO_OPTIONS:
        return own
    with blaming_scenario(context):
        saved_sort = context.saved.sort if is_search and sort is None else None
        saved = _resolved(context, context.saved, saved_sort, seeds)
    return Ordering(
        boosts=[*saved.boosts, *own.boosts],
        pins={**saved.pins, **own.pins},
        sort_keys=saved.sort_keys if sort is None else own.sort_keys,
        distinct=saved.distinct if query.distinct is None else own.distinct,
    )


def _resolved(
    context: RequestContext, options: Query | ScenarioOptions, sort: str | None, seeds: Seeds | None
) -> Ordering:
    if not (options.boost or options.pin or sort or options.distinct):
        return _BY_SCORE
    catalog = context.catalog
    is_saved = isinstance(options, ScenarioOptions)
    columns = catalog.columns if is_saved else context.visibility.columns

    boosts = [
        BoostRule(passing(context, boost.filter, seeds, is_saved).mask, float(np.log(boost.by)))
        for boost in options.boost
    ]
    pins: dict[int, int] = {}
    unknown = [] if is_saved else context.unknown
    for pin in options.pin:
        for row in context.visibility.find_all([pin.id], unknown):
            pins.setdefault(row, pin.at - 1)
    keys = sort_keys(catalog, *sorted_column(sort, columns)) if sort else None
    distinct = None
    if options.distinct:
        distinct = catalog.field(find_column(options.distinct, columns).name)
    return Ordering(boosts, pins, keys, distinct)


def sorted_column(sort: str, columns: Mapping[str, Column]) -> tuple[Column, bool]:
    """Return the column that `sort` names, and whether its values are to fall."""
    descending = sort.startswith("-") and sort not in columns
    column = find_column(sort[1:] if descending else sort, columns)
    check_sortable(column)
    return column, descending
