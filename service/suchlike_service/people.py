"""The routes about people: their tokens, their events, and merging and forgetting them."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.values.cells import parse_id
from suchlike_schemas.errors import Error, Forbidden, InvalidRequest, at_record, shown
from suchlike_schemas.results import Written
from suchlike_schemas.visitor_ids import is_visitor_id
from suchlike_schemas.writes import Event, Events, Merged
from suchlike_service import browser_events, tokens
from suchlike_service.browser_limits import BrowserLimits, check_disk_space
from suchlike_service.messages import MergeRequest, Token, TokenRequest, UserId
from suchlike_service.route import Call, Route


def people_routes(limits: BrowserLimits) -> list[Route]:
    """Return the routes. `limits` apply to those that are called with a browser key."""
    return [
        Route(
            "POST",
            "/v1/tokens",
            "browser",
            partial(_issue_token, limits),
            TokenRequest,
            Token,
            "A token for a new visitor, or for a user",
        ),
        Route(
            "POST",
            "/v1/events",
            "browser",
            partial(_add_events, limits),
            Events,
            Written,
            "Record what users did",
            thread="writes",
        ),
        Route(
            "POST",
            "/v1/users/merge",
            "secret",
            _merge,
            MergeRequest,
            Merged,
            "Join a visitor to a customer, for good",
            thread="writes",
        ),
        Route(
            "DELETE",
            "/v1/users",
            "secret",
            _forget,
            UserId,
            Written,
            "Forget a person",
            thread="writes",
        ),
    ]


def _issue_token(limits: BrowserLimits, call: Call, asked: TokenRequest) -> Token:
    is_browser = call.caller.kind == "browser"
    if asked.user_id is None:
        claims = tokens.new_visitor()
    elif is_browser:
        raise Forbidden("A user's token needs a secret key. Send {} to get a new visitor's.")
    else:
        claims = tokens.Claims("user", parse_id(asked.user_id), time.time())
    if is_browser:
        # A token is not stored, but each person who is shown a scenario is.
        limits.admit(call, [claims])
    expires = datetime.fromtimestamp(claims.expires, UTC).isoformat(timespec="seconds")
    return Token(tokens.sign(call.index, claims), claims.user, expires)


def _add_events(limits: BrowserLimits, call: Call, sent: Events) -> Written:
    if call.caller.kind == "browser":
        return _add_browser_events(limits, call, sent.events)
    events = [
        event if claims is None else replace(event, user_id=claims.user, token=None)
        for event, claims in zip(sent.events, _senders(call, sent.events), strict=True)
    ]
    return call.index.add_events(events)


def _senders(call: Call, events: Sequence[Event]) -> list[tokens.Claims | None]:
    """Check that the caller may send these events, and return the claims of each one's token."""
    verified: dict[str | None, tokens.Claims | None] = {None: None}
    for position, event in enumerate(events):
        try:
            if call.caller.kind == "browser":
                browser_events.check_event(event)
            tokens.check_naming(call.caller, event.user_id, event.token)
            if event.token is not None and event.token not in verified:
                verified[event.token] = tokens.verify(call.index, event.token)
        except Error as problem:
            raise at_record(problem, f"events[{position}]") from None
    return [verified[event.token] for event in events]


def _add_browser_events(limits: BrowserLimits, call: Call, events: Sequence[Event]) -> Written:
    """Store a page's events on the items that its key can see, and list the others as unknown."""
    browser_events.check_count(events)
    # Every event of a page has a token.
    senders = [claims for claims in _senders(call, events) if claims is not None]
    limits.admit(call, senders)
    visibility = Visibility(call.index.snapshot().catalog, call.public_fields)
    kept = []
    unknown = []
    for event, claims in zip(events, senders, strict=True):
        item_id = parse_id(event.item_id)
        if visibility.find(item_id) < 0:
            unknown.append(item_id)
        else:
            kept.append(browser_events.confined(event, claims.user))
    accepted = 0
    if kept:
        check_disk_space(call.index.folder.path)
        accepted = call.index.add_events(kept).accepted
    return Written(accepted, list(dict.fromkeys(unknown)))


def _merge(call: Call, asked: MergeRequest) -> Merged:
    target = parse_id(asked.to)
    if asked.token is None:
        source = parse_id(asked.source)
        if tokens.read(call.index, source):
            raise InvalidRequest("`from` takes an id, and this is a token. Send it as `token`.")
    else:
        source = _visitor_to_merge(call, asked.token)
    if is_visitor_id(target) and not is_visitor_id(source):
        raise InvalidRequest(
            f"{shown(target)} is a visitor, whose token would then open that user's history. Swap `from` and `to`."
        )
    return call.index.merge_users(source, target)


def _visitor_to_merge(call: Call, token: str) -> str:
    """Return the id of the visitor whom a token proves its sender to be."""
    claims = tokens.read(call.index, token)
    # A merge ends the token, and yet must be safe to send again. The engine changes nothing for a
    # visitor who is already someone's.
    if claims is None or not tokens.is_merged(call.index.snapshot(), claims):
        claims = tokens.verify(call.index, token)
    if claims.kind != "visitor":
        # The customer before may have left it in a shared browser.
        raise InvalidRequest("That is a user's token, and only a visitor's can be merged.")
    return claims.user


def _forget(call: Call, asked: UserId) -> Written:
    call.index.forget(str(asked.id))
    return Written(accepted=1)
