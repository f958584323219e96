"""Cross-origin headers: for the listed origins, or for any page that has a browser key."""

from wsgiref.types import WSGIEnvironment

Headers = list[tuple[str, str]]

_EXPOSED = ("Access-Control-Expose-Headers", "X-Request-Id, Retry-After")
# What the answer to a preflight (OPTIONS) request adds, besides the methods.
_PREFLIGHT: Headers = [
    ("Access-Control-Allow-Headers", "Authorization, Content-Type, X-Request-Id"),
    ("Access-Control-Max-Age", "7200"),
]


def listed_origin_headers(environ: WSGIEnvironment, origins: list[str]) -> Headers:
    """Return the headers that let a page read the answer, if its origin is among `origins`."""
    headers = [("Vary", "Origin")]
    origin = environ.get("HTTP_ORIGIN", "")
    if origin in origins or "*" in origins:
        allowed = origin if origin in origins else "*"
        headers += _allow(environ, allowed, "GET, POST, PUT, DELETE")
    return headers


def any_origin_headers(environ: WSGIEnvironment) -> Headers:
    """Return the headers that let any page read the answer.

    For a browser key that gives nothing away: it is published, and a browser attaches no key or token by itself.
    """
    return _allow(environ, "*", "GET, POST")


def _allow(environ: WSGIEnvironment, origin: str, methods: str) -> Headers:
    headers = [("Access-Control-Allow-Origin", origin), _EXPOSED]
    if environ["REQUEST_METHOD"] == "OPTIONS":
        headers += [("Access-Control-Allow-Methods", methods), *_PREFLIGHT]
    return headers
