"""The Flask application."""

from collections.abc import Iterable, Sequence
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from suchlike_schemas.errors import Error, shown, suggest
from suchlike_service import api, openapi
from suchlike_service.browser_limits import BrowserLimits
from suchlike_service.deferred import deferred_routes
from suchlike_service.explorer import add_explorer
from suchlike_service.handler import RequestHandler
from suchlike_service.metrics import Metrics
from suchlike_service.monitoring import monitoring_routes
from suchlike_service.people import people_routes
from suchlike_service.preview import PREVIEW_ROUTE
from suchlike_service.problems import NoSuchRoute, WrongMethod
from suchlike_service.route import NAME, Call, Reply, Route
from suchlike_service.rules import RULE_ROUTES
from suchlike_service.script import SCRIPT_ROUTE
from suchlike_service.settings import ServiceSettings

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}
# Stands for the path or method of a request with no route, so that callers cannot add metrics.
_OTHER = "other"
_PREFLIGHT = Route("OPTIONS", _OTHER, "open", lambda call, _: Reply(b"", 204))


class Service(Flask):
    """A Flask app whose API routes are all answered by one `RequestHandler`."""

    def __init__(self, handler: RequestHandler) -> None:
        super().__init__(__name__, static_folder=None)
        # Flask would redirect a path with a doubled slash, and so answer without the handler.
        self.url_map.merge_slashes = False
        self.handler = handler
        self._routes: dict[tuple[str, str], Route] = {}
        self._direct_routes: dict[tuple[str, str], Route] = {}  # the frequent ones

    def find_route(self, environ: WSGIEnvironment) -> Route | None:
        """Return the API route that a request is for, if there is one."""
        method = environ["REQUEST_METHOD"]
        path = environ["PATH_INFO"]
        route = self._routes.get((method, path))
        if route is None:
            parent, _, _ = path.rpartition("/")
            route = self._routes.get((method, f"{parent}/{NAME}"))
        return route

    def wsgi_app(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Dispatch a request. A query or a write goes straight to the handler, if Flask has no hook.

        Flask's request context costs more than a prepared answer does. docs/deployment.md has the
        figures.
        """
        route = self._direct_routes.get((environ["REQUEST_METHOD"], environ.get("PATH_INFO", "")))
        has_hooks = (
            self.before_request_funcs or self.after_request_funcs or self.teardown_request_funcs
        )
        if route is None or has_hooks:
            return super().wsgi_app(environ, start_response)
        body, status, headers = self.handler.handle(route, environ)
        start_response(_STATUS_LINES[status], headers)
        return [body]

    def add_route(self, route: Route) -> None:
        """Register an API route with Flask."""
        self._routes[route.method, route.path] = route
        if route in api.QUERY_ROUTES or route.thread == "writes":
            self._direct_routes[route.method, route.path] = route
        self.add_url_rule(
            route.path.replace(NAME, "<name>"),
            endpoint=f"{route.method} {route.path}",
            view_func=lambda **_: self._respond(route),
            methods=[route.method],
            provide_automatic_options=False,
        )

    def respond_unrouted(self, miss: HTTPException) -> Response:
        """Answer an unknown path, a wrong method or a CORS preflight."""
        path = shown(request.path)
        if not isinstance(miss, MethodNotAllowed):
            paths = [rule.rule for rule in self.url_map.iter_rules() if not rule.arguments]
            return self._refuse(NoSuchRoute(f"There is no {path}. {suggest(request.path, paths)}"))
        allowed = ", ".join(sorted(miss.valid_methods or ()))
        if request.method == "OPTIONS":
            response = self._respond(_PREFLIGHT)
        else:
            response = self._refuse(
                WrongMethod(f"{path} takes {allowed}, not {shown(request.method)}.")
            )
        response.headers["Allow"] = allowed
        return response

    def _respond(self, route: Route) -> Response:
        body, status, headers = self.handler.handle(route, request.environ)
        return Response(body, status, headers)

    def _refuse(self, error: Error) -> Response:
        """Send an error through the handler, which checks the key first, and counts and logs it."""

        def refuse(call: Call, _: None) -> None:
            raise error

        return self._respond(Route(_OTHER, _OTHER, "public", refuse))


def create_app(
    index: "Engine",
    settings: ServiceSettings,
    evaluate: Sequence[str] | None = None,
    shared: Path | None = None,
) -> Service:
    """Return the app that serves an open index.

    `evaluate` is a command that, given the folder, writes its evaluation. The service cannot train
    by itself. `shared` is a folder through which the workers of one server share their rate limits
    and the state of rebuilds.
    """
    metrics = Metrics()
    document = cache(lambda: openapi.document(routes))
    routes: list[Route] = [
        *api.ROUTES,
        *people_routes(BrowserLimits(settings, shared)),
        *RULE_ROUTES,
        PREVIEW_ROUTE,
        SCRIPT_ROUTE,
        *deferred_routes(settings.store, evaluate),
        *monitoring_routes(metrics, shared),
        Route(
            "GET",
            "/openapi.json",
            "public",
            lambda call, _: document(),
            returns=dict[str, Any],
            summary="This document",
        ),
    ]
    app = Service(RequestHandler(index, settings, metrics))
    for route in routes:
        app.add_route(route)
    add_explorer(app)
    app.register_error_handler(HTTPStatus.NOT_FOUND, app.respond_unrouted)
    app.register_error_handler(HTTPStatus.METHOD_NOT_ALLOWED, app.respond_unrouted)
    return app
