"""The routes of the JSON API. `ROUTES`, at the end, says what each function is for."""

import msgspec

from suchlike_schemas.columns import Item
from suchlike_schemas.errors import Error, Forbidden
from suchlike_schemas.queries import Query, Recommend, Search, Similar, Together
from suchlike_schemas.results import Profile, Results, Status, Written
from suchlike_schemas.writes import Events, Items
from suchlike_service.messages import (
    Batch,
    BatchAnswers,
    Fields,
    Health,
    ItemId,
    ItemIds,
    Nothing,
    Prefix,
    Suggestions,
    UserId,
)
from suchlike_service.problems import problem
from suchlike_service.route import Call, Route


def _identify(call: Call, query: Query) -> None:
    """Refuse a `user` that the caller may not name. The engine trusts any that it is given."""
    if query.user is not None and call.public_fields is not None:
        raise Forbidden(
            "A public key cannot name a user. Send the items as `likes`, or use a secret key."
        )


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


def _suggest(call: Call, prefix: Prefix) -> Suggestions:
    return Suggestions(call.index.suggest(prefix.q, prefix.k, call.public_fields))


def _fields(call: Call, _: Nothing) -> Fields:
    return Fields(call.index.fields(call.public_fields))


def _profile(call: Call, query: Recommend) -> Profile:
    _identify(call, query)
    return call.index.profile(query, call.public_fields)


def _item(call: Call, asked: ItemId) -> Item:
    return call.index.item(str(asked.id), call.public_fields)


def _upsert(call: Call, sent: Items) -> Written:
    return call.index.upsert(sent.items)


def _delete(call: Call, asked: ItemIds) -> Written:
    return call.index.delete([str(item_id) for item_id in asked.id])


def _add_events(call: Call, sent: Events) -> Written:
    return call.index.add_events(sent.events)


def _forget(call: Call, asked: UserId) -> Written:
    call.index.forget(str(asked.id))
    return Written(accepted=1)


def _status(call: Call, _: Nothing) -> Status:
    return call.index.status()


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

ROUTES = [
    *QUERY_ROUTES,
    Route(
        "POST", "/v1/batch", "public", _batch, Batch, BatchAnswers, "Several queries in one request"
    ),
    Route("GET", "/v1/suggest", "public", _suggest, Prefix, Suggestions, "Titles by prefix"),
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
    Route("POST", "/v1/items", "secret", _upsert, Items, Written, "Add or change items"),
    Route("DELETE", "/v1/items", "secret", _delete, ItemIds, Written, "Delete items"),
    Route("POST", "/v1/events", "secret", _add_events, Events, Written, "Record what users did"),
    Route("DELETE", "/v1/users", "secret", _forget, UserId, Written, "Forget a person"),
    Route("GET", "/v1/status", "secret", _status, Nothing, Status, "What is being served"),
    Route("GET", "/healthz", "open", _alive, None, Health, "Whether the worker is alive"),
    Route("GET", "/readyz", "open", _ready, None, Health, "Whether the index can answer"),
]
