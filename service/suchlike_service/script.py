"""Serve the script that a shop's pages load."""

import hashlib
from functools import cache
from http import HTTPStatus
from pathlib import Path

from werkzeug.http import parse_etags, quote_etag

from suchlike_service.route import Call, Reply, Route

_FILE = Path(__file__).with_name("static") / "suchlike.js"
_JAVASCRIPT = "text/javascript"
# An upgrade reaches browsers within the hour, and no page waits for the check.
_CACHING = "public, max-age=3600, stale-while-revalidate=86400"


@cache
def _script() -> tuple[bytes, str]:
    """Return the script and its entity tag, which is the same on every replica."""
    content = _FILE.read_bytes()
    return content, hashlib.blake2b(content, digest_size=8).hexdigest()


def _answer(call: Call, _: None) -> Reply:
    content, tag = _script()
    # The second lets a page that isolates itself from other origins load it.
    headers = (("ETag", quote_etag(tag)), ("Cross-Origin-Resource-Policy", "cross-origin"))
    reply = Reply(content, HTTPStatus.OK, f"{_JAVASCRIPT}; charset=utf-8", headers, _CACHING)
    # A proxy that compresses the script makes the tag a weak one.
    if parse_etags(call.environ.get("HTTP_IF_NONE_MATCH")).contains_weak(tag):
        return reply._replace(body=b"", status=HTTPStatus.NOT_MODIFIED)
    return reply


SCRIPT_ROUTE = Route(
    "GET",
    "/v1/suchlike.js",
    "open",
    _answer,
    returns=str,
    summary="The script for a shop's pages",
    media_type=_JAVASCRIPT,
    any_origin=True,
)
