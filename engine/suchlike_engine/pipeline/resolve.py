"""The resolve stage: turn a query's ids, user, filter and cursor into rows that it may see."""

from functools import partial
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Rows
from suchlike_engine.compute.top_k import distinct
from suchlike_engine.filtering.fields import find_column
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.conditions import Seeds, blaming_scenario, passing
from suchlike_engine.pipeline.context import NO_OPTIONS, RequestContext
from suchlike_engine.pipeline.cursor import read_cursor
from suchlike_engine.users.histories import History
from suchlike_engine.values.event_types import DISLIKE, LIKE
from suchlike_schemas.errors import InvalidRequest
from suchlike_schemas.queries import Query, Recommend, Similar, Together
from suchlike_schemas.scenarios import ScenarioOptions

# `seed(…)` reads this many of a cart's or a request's items.
MAX_SEEDS = 100


class Resolved(NamedTuple):
    """A query in terms of rows."""

    seed: int | None  # the item that `similar` starts from
    history: History  # the user's events, then the request's likes and dislikes
    scope: Scope  # the rows that may be results
    served: Rows  # the results of the earlier pages
    cart: Rows  # the items that `together` starts from, sorted and each once
    seeds: Seeds | None  # a search has none


def resolve(context: RequestContext, query: Query) -> Resolved:
    """Look up all that the query names.

    Ids that the caller cannot find go into `context.unknown`.
    """
    visibility = context.visibility
    served = visibility.find_served(read_cursor(query.cursor)) if query.cursor else NO_ROWS
    history = resolve_history(context, query)
    seed = None
    cart = NO_ROWS
    seeds: Seeds | None = None
    if isinstance(query, Similar):
        seed = visibility.require(query.item)
        seeds = partial(np.array, [seed], np.int64)
    elif isinstance(query, Together):
        cart = distinct(np.array(visibility.find_all(query.items, context.unknown), np.int64))
        seeds = partial(np.array, cart[:MAX_SEEDS])
    elif isinstance(query, Recommend):
        seeds = partial(_latest_liked, context, history, len(query.likes))
    return Resolved(seed, history, _scope(context, query, seeds), served, cart, seeds)


def _latest_liked(context: RequestContext, history: History, likes: int) -> Rows:
    """Return the request's likes, which come last in the history, or else the user's latest item."""
    liked = history.rows[(history.weights > 0) & context.visibility.may_name(history.rows)]
    seeds: Rows = liked[-min(likes or 1, MAX_SEEDS) :]
    return seeds


def resolve_history(context: RequestContext, query: Query) -> History:
    """Return the user's events, followed by the request's likes and dislikes."""
    visibility = context.visibility
    history = History()
    if query.token is not None:
        raise InvalidRequest("A `token` is for requests over HTTP. Give the `user` here.")
    if query.user is not None:
        history = context.snapshot.history(str(query.user))
    if isinstance(query, Recommend):
        for ids, weight in ((query.likes, LIKE), (query.dislikes, DISLIKE)):
            if ids:
                history = history.then(
                    History.of(visibility.find_all(ids, context.unknown), weight)
                )
    return history


def resolve_fields(context: RequestContext, names: list[str] | None) -> list[str] | None:
    """Return the exact names of the fields to show with each result.

    None stands for all of them.
    """
    visibility = context.visibility
    if names is None:
        return list(visibility.columns) if visibility.is_public else None
    exact_names = (find_column(name, visibility.columns).name for name in dict.fromkeys(names))
    return list(dict.fromkeys(exact_names))


def _scope(context: RequestContext, query: Query, seeds: Seeds | None) -> Scope:
    """Return the visible items that pass `filter`, `among` and `exclude`, the scenario's too."""
    saved = context.saved
    allowed = passing(context, query.filter, seeds)
    if saved.filter:
        with blaming_scenario(context):
            by_scenario = passing(context, saved.filter, seeds, is_saved=True)
        allowed = allowed.narrowed(by_scenario.mask) if query.filter else by_scenario
    scope = _listed(context, Scope(allowed), query, context.unknown)
    if saved is NO_OPTIONS:
        return scope
    # The caller did not send the scenario's ids, and is not told of those that are unknown.
    return _listed(context, scope, saved, [])


def _listed(
    context: RequestContext, scope: Scope, options: Query | ScenarioOptions, unknown: list[str]
) -> Scope:
    """Narrow a scope by `among` and `exclude`."""
    visibility = context.visibility
    if options.among is not None:
        scope = scope.only(np.array(visibility.find_all(options.among, unknown), np.int64))
    if options.exclude:
        scope = scope.without(np.array(visibility.find_all(options.exclude, unknown), np.int64))
    return scope
