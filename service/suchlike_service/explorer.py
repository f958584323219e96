"""Serve the explorer's static files. They hold no data, so they need no key."""

from flask import Flask, Response, send_from_directory

from suchlike_explorer import STATIC

# A catalog's images may be anywhere. Everything else comes from this server, and nothing is inline.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' https: http:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def add_explorer(app: Flask) -> None:
    """Add the routes of the page and of its files."""
    app.add_url_rule("/", "explorer", lambda: _send("index.html"), provide_automatic_options=False)
    app.add_url_rule("/static/<path:name>", "static", _send, provide_automatic_options=False)


def _send(name: str) -> Response:
    # The system's table of types can be wrong about .js, and browsers refuse such a module.
    mimetype = "text/javascript" if name.endswith(".js") else None
    response = send_from_directory(STATIC, name, mimetype=mimetype)
    response.headers.update(_HEADERS)
    return response
