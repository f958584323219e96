"""Cross-origin headers, for the listed origins only."""

from wsgiref.types import WSGIEnvironment

Headers = list[tuple[str, str]]

# What the answer to a preflight (OPTIONS) request adds.
_PREFLIGHT: Headers = [
    ("Access-Control-Allow-Methods", "GET, POST, DELETE"),
    ("Access-Control-Allow-Headers", "Authorization, Content-Type, X-Request-Id"),
    ("Access-Control-Max-Age", "7200"),
]


def cors_headers(environ: WSGIEnvironment, origins: list[str]) -> Headers:
    """Return the headers that let a page read the answer, if its origin is among `origins`."""
    headers = [("Vary", "Origin")]
    origin = environ.get("HTTP_ORIGIN", "")
    if origin in origins or "*" in origins:
        headers.append(("Access-Control-Allow-Origin", origin if origin in origins else "*"))
        headers.append(("Access-Control-Expose-Headers", "X-Request-Id"))
        if environ["REQUEST_METHOD"] == "OPTIONS":
            headers += _PREFLIGHT
    return headers
