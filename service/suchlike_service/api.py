"""The routes of queries, items and health. `ROUTES`, at the end, says what each is for."""

import msgspec

from suchlike_schemas.columns import Item
from suchlike_schemas.errors import Error
from suchlike_schemas.queries import Query, Recommend, Search, Similar, Suggest, Together
from suchlike_schemas.results import Profile, Results, Suggestions, Written
from suchlike_schemas.writes import Items
from suchlike_service import tokens
from suchlike_service.messages import (
    Batch,
    BatchAnswers,
    Fields,
    Health,
    ItemId,
    ItemIds,
    Nothing,
)
from suchlike_service.problems import problem
from suchlike_service.route import Call, Route


def _identify(call: Call, query: Query) -> None:
    """Swap a query's token for its user, and refuse a user that the caller may not name.

    The engine trusts any user that it is given, so every route that takes a query must call this.
    """
    tokens.check_naming(call.caller, query.user, query.token)
    if query.token is not None:
        query.user = tokens.verify(call.index, query.token).user
        query.token = None


def _ask(call: Call, query: Query) -> bytes:
    _identify(call, query)
    return call.index.ask_json(query, call.public_fields)


def _batch(call: Call, asked: Batch) -> BatchAnswers:
    """Answer each query, or give its own problem."""
    queries = []
    refusals: dict[int, Error] = {}
    for position, entry in enumerate(asked.queries):
        try:
            _identify(call, entry.query)
        except Error as refusal:
            refusals[position] = refusal
        else:
            queries.append(entry.query)
    answered = iter(call.index.ask_batch_json(queries, call.public_fields))
    answers: list[object] = []
    for position in range(len(asked.queries)):
        answer = refusals.get(position) or next(answered)
        if isinstance(answer, Error):
            answers.append(problem(answer, call.request_id))
        else:
            answers.append(msgspec.Raw(answer))
    return BatchAnswers(answers)


def _suggest(call: Call, query: Suggest) -> Suggestions:
    return call.index.suggest(query, call.public_fields)


def _fields(call: Call, _: Nothing) -> Fields:
    has_behaviour = call.index.snapshot().behaviour is not None
    return Fields(call.index.fields(call.public_fields), has_behaviour, call.caller.kind)


def _profile(call: Call, query: Recommend) -> Profile:
    _identify(call, query)
    return call.index.profile(query, call.public_fields)


def _item(call: Call, asked: ItemId) -> Item:
    return call.index.item(str(asked.id), call.public_fields)


def _upsert(call: Call, sent: Items) -> Written:
    return call.index.upsert(sent.items)


def _delete(call: Call, asked: ItemIds) -> Written:
    return call.index.delete([str(item_id) for item_id in asked.id])


def _alive(call: Call, _: None) -> Health:
    return Health("alive")


def _ready(call: Call, _: None) -> Health:
    try:
        len(call.index)
    except Error as error:
        # This route needs no key, and the message may name a path or a database.
        raise type(error)("The index cannot answer. /v1/status says why.") from None
    return Health("ready")


_QUERIES = [
    ("/v1/similar", Similar, "Items like one item"),
    ("/v1/together", Together, "What goes with some items, such as those in a cart"),
    ("/v1/recommend", Recommend, "Recommendations for a user, or from likes and dislikes"),
    ("/v1/search", Search, "Search by text or by vector"),
]

QUERY_ROUTES = [
    Route(method, path, "public", _ask, schema, Results, summary)
    for path, schema, summary in _QUERIES
    for method in ("GET", "POST")
]
QUERY_ROUTES += [
    Route(
        method,
        "/v1/suggest",
        "public",
        _suggest,
        Suggest,
        Suggestions,
        "Items, brands and categories for what is being typed",
    )
    for method in ("GET", "POST")
]

ROUTES = [
    *QUERY_ROUTES,
    Route(
        "POST", "/v1/batch", "public", _batch, Batch, BatchAnswers, "Several queries in one request"
    ),
    Route(
        "GET",
        "/v1/fields",
        "public",
        _fields,
        Nothing,
        Fields,
        "The fields to filter on, and their values",
    ),
    Route("GET", "/v1/profile", "public", _profile, Recommend, Profile, "A taste in words"),
    Route("GET", "/v1/items", "public", _item, ItemId, Item, "One item"),
    Route(
        "POST",
        "/v1/items",
        "secret",
        _upsert,
        Items,
        Written,
        "Add or change items",
        thread="writes",
    ),
    Route(
        "DELETE", "/v1/items", "secret", _delete, ItemIds, Written, "Delete items", thread="writes"
    ),
    Route("GET", "/healthz", "open", _alive, None, Health, "Whether the worker is alive"),
    Route("GET", "/readyz", "open", _ready, None, Health, "Whether the index can answer"),
]
