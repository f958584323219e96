"""The errors that only HTTP has, and RFC 9457 problem details for all errors."""

from http import HTTPStatus
from typing import Annotated

from msgspec import Meta, Struct

from suchlike_schemas.errors import Error, Forbidden, InvalidRequest, OverLimit

PROBLEM_JSON = "application/problem+json"


class InvalidJson(InvalidRequest):
    code = "invalid_json"


class BodyTooLarge(OverLimit):
    status = 413


class BodyTooSlow(Error):
    code = "body_too_slow"
    status = 408


class KeyRequired(Error):
    code = "key_required"
    status = 401


class InvalidKey(Error):
    code = "invalid_key"
    status = 401


class CrossSite(Forbidden):
    code = "cross_site"


class NoSuchRoute(Error):
    code = "no_such_route"
    status = 404


class WrongMethod(Error):
    code = "wrong_method"
    status = 405


class DamagedKeys(Error):
    code = "damaged_keys"
    status = 503


class NoEvaluation(Error):
    code = "no_evaluation"
    status = 404


class JobFailed(Error):
    code = "job_failed"
    status = 503


class Internal(Error):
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
    # A message may quote a file name, and those can hold bytes that are not UTF-8.
    detail = str(error).encode(errors="backslashreplace").decode()
    return Problem(
        "about:blank", HTTPStatus(error.status).phrase, error.status, error.code, detail, request_id
    )
