"""The resolve stage: turn a query's ids, user, filter and cursor into rows that it may see."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Rows
from suchlike_engine.filtering.fields import find_column
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.cursor import read_cursor
from suchlike_engine.users.histories import History
from suchlike_engine.values.event_types import DISLIKE, LIKE
from suchlike_schemas.errors import Forbidden
from suchlike_schemas.queries import Query, Recommend, Similar, Together


class Resolved(NamedTuple):
    """A query in terms of rows."""

    seed: int | None  # the item that `similar` starts from
    history: History  # the user's events, then the request's likes and dislikes
    scope: Scope  # the rows that may be results
    served: Rows  # the results of the earlier pages
    cart: Rows = NO_ROWS  # the items that `together` starts from, distinct and rising


def resolve(context: RequestContext, query: Query) -> Resolved:
    """Look up all that the query names.

    Ids that the caller cannot find go into `context.unknown`.
    """
    visibility = context.visibility
    served = visibility.find_served(read_cursor(query.cursor))
    seed = visibility.require(query.item) if isinstance(query, Similar) else None
    history = resolve_history(context, query)
    cart = NO_ROWS
    if isinstance(query, Together):
        cart = np.array(sorted(set(visibility.find_all(query.items, context.unknown))), np.int64)
    return Resolved(seed, history, _scope(context, query), served, cart)


def resolve_history(context: RequestContext, query: Query) -> History:
    """Return the user's events, followed by the request's likes and dislikes."""
    visibility = context.visibility
    history = History()
    if query.user is not None:
        if visibility.is_public:
            raise Forbidden(
                "A public key cannot name a user. Send the items as `likes`, or use a secret key."
            )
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


def _scope(context: RequestContext, query: Query) -> Scope:
    """Return the visible items that pass `filter`, `among` and `exclude`."""
    visibility = context.visibility
    scope = Scope(visibility.results(query.filter))
    if query.among is not None:
        among = np.zeros(context.catalog.size, bool)
        among[visibility.find_all(query.among, context.unknown)] = True
        scope = scope.narrowed(among)
    if query.exclude:
        excluded = visibility.find_all(query.exclude, context.unknown)
        scope = scope.without(np.array(excluded, np.int64))
    return scope
