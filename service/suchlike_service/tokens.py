"""Signed tokens, each of which lets a page act as one person. None is stored."""

import hashlib
import time
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import msgspec
from itsdangerous import BadData, Signer
from itsdangerous.encoding import base64_decode, base64_encode

from suchlike_schemas.errors import Forbidden, InvalidRequest
from suchlike_schemas.parsing import Id
from suchlike_schemas.visitor_ids import new_visitor_id
from suchlike_service.guard import Caller
from suchlike_service.problems import InvalidToken

if TYPE_CHECKING:
    from suchlike_engine.index import Engine
    from suchlike_engine.snapshot import Snapshot

TokenKind = Literal["visitor", "user"]

_DAY = 86_400
_LIFETIME_SECONDS: dict[TokenKind, int] = {
    # It is the only way back to that visitor's history.
    "visitor": 365 * _DAY,
    # It opens a customer's history, and the backend can make another for each page.
    "user": _DAY,
}
_GET_ANOTHER = "Get another from POST /v1/tokens."


class Claims(msgspec.Struct, array_like=True, frozen=True):
    """What a token says. Its holder can read this, but not change it."""

    kind: TokenKind
    user: str
    issued: float  # epoch seconds

    @property
    def expires(self) -> float:
        """When the token stops working, in epoch seconds."""
        return self.issued + _LIFETIME_SECONDS[self.kind]


_decode_claims = msgspec.json.Decoder(Claims).decode


def new_visitor() -> Claims:
    """Return the claims of someone who has not been seen before."""
    return Claims("visitor", new_visitor_id(), time.time())


def sign(index: "Engine", claims: Claims) -> str:
    """Return the token that makes these claims."""
    payload = base64_encode(msgspec.json.encode(claims))
    return _signer(index.token_secret()).sign(payload).decode()


def read(index: "Engine", token: str) -> Claims | None:
    """Return a token's claims, however old, or None if this index did not sign it."""
    with suppress(BadData):
        return _decode_claims(base64_decode(_signer(index.token_secret()).unsign(token)))
    return None


def verify(index: "Engine", token: str) -> Claims:
    """Return the claims of a token that still works, or raise InvalidToken."""
    claims = read(index, token)
    if claims is None:
        raise InvalidToken(f"That is not a token of this index. {_GET_ANOTHER}")
    if claims.expires < time.time():
        raise InvalidToken(f"That token has expired. {_GET_ANOTHER}")
    snapshot = index.snapshot()
    forgotten = snapshot.forgotten_at(claims.user)
    is_forgotten = forgotten is not None and claims.issued <= forgotten
    # The browser keeps a visitor's token after logout, when it would show the customer's history
    # to whoever uses that computer next.
    if is_forgotten or is_merged(snapshot, claims):
        raise InvalidToken(f"That token's person was merged or forgotten. {_GET_ANOTHER}")
    return claims


def is_merged(snapshot: "Snapshot", claims: Claims) -> bool:
    """Tell whether a token is that of a visitor who has since been joined to a user."""
    return claims.kind == "visitor" and snapshot.visitors.user(claims.user) != claims.user


def check_naming(caller: Caller, user: Id | None, token: str | None) -> None:
    """Raise unless this caller may say who a query or an event is for in this way."""
    if user is not None and caller.kind != "secret":
        raise Forbidden(
            "A public key cannot name a user. "
            "Send the items as `likes`, send a `token` with a browser key, or use a secret key."
        )
    if token is None:
        return
    if caller.kind == "public":
        raise Forbidden(
            "A token needs a browser key. Make one with `suchlike keys add DIR --public --events`."
        )
    if user is not None:
        raise InvalidRequest("A token stands for a user. Send one or the other, not both.")


@lru_cache(maxsize=4)
def _signer(secret: bytes) -> Signer:
    return Signer(secret, salt="suchlike.token", digest_method=hashlib.sha256)
