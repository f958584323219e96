"""The errors that only HTTP has, and RFC 9457 problem details for all errors."""

from http import HTTPStatus
from typing import Annotated

from msgspec import Meta, Struct

from suchlike_schemas.errors import Error, Forbidden, InvalidRequest, OverLimit

PROBLEM_JSON = "application/problem+json"


class InvalidJson(InvalidRequest):
    """The body is not JSON in UTF-8."""

    code = "invalid_json"


class BodyTooLarge(OverLimit):
    """The body is over the limit for the caller's key."""

    status = 413


class BodyTooSlow(Error):
    """The body took too long to arrive, or had to make room for newer ones."""

    code = "body_too_slow"
    status = 408


class KeyRequired(Error):
    """The request has no key, and needs one."""

    code = "key_required"
    status = 401


class InvalidKey(Error):
    """The key is unknown or has been revoked."""

    code = "invalid_key"
    status = 401


class InvalidToken(Error):
    """The token is forged or has expired, or its person was merged or forgotten."""

    code = "invalid_token"
    status = 401


class RateLimited(Error):
    """A browser has sent more than it may."""

    code = "rate_limited"
    status = 429

    def __init__(self, limit: str, retry_seconds: int) -> None:
        super().__init__(f"{limit} Try again in {retry_seconds:,} s.")
        self.retry_seconds = retry_seconds


class CrossSite(Forbidden):
    """A page of another site has called a server that has no keys."""

    code = "cross_site"


class NoSuchRoute(Error):
    """No route has this path."""

    code = "no_such_route"
    status = 404


class WrongMethod(Error):
    """The path exists, but not for this method."""

    code = "wrong_method"
    status = 405


class DamagedKeys(Error):
    """keys.json cannot be read."""

    code = "damaged_keys"
    status = 503


class NoEvaluation(Error):
    """There is no evaluation, and none can be made."""

    code = "no_evaluation"
    status = 404


class JobFailed(Error):
    """The background job for a map or an evaluation has failed."""

    code = "job_failed"
    status = 503


class Internal(Error):
    """A bug. The log has the stack, and the caller gets only the request id."""

    code = "internal"
    status = 500


class Problem(Struct):
    """RFC 9457 problem details."""

    type: str
    title: str
    status: int
    code: Annotated[str, Meta(description="A stable name for the kind of error")]
    detail: Annotated[str, Meta(description="The value at fault and the fix")]
    request_id: str


def problem(error: Error, request_id: str) -> Problem:
    """Return the body that reports an error."""
    # A message may quote a file name, and those can hold bytes that are not UTF-8.
    detail = str(error).encode(errors="backslashreplace").decode()
    return Problem(
        "about:blank", HTTPStatus(error.status).phrase, error.status, error.code, detail, request_id
    )
