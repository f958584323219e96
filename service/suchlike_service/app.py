"""The Flask application."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from suchlike_schemas.errors import Error, shown, suggest
from suchlike_service import api, openapi
from suchlike_service.deferred import deferred_routes
from suchlike_service.explorer import add_explorer
from suchlike_service.metrics import Metrics
from suchlike_service.pipeline import Pipeline
from suchlike_service.problems import NoSuchRoute, WrongMethod
from suchlike_service.route import Call, Reply, Route
from suchlike_service.settings import ServiceSettings

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}
_QUERY_ROUTES = {(route.method, route.path): route for route in api.QUERY_ROUTES}
_PREFLIGHT = Route("OPTIONS", "other", "open", lambda call, _: Reply(b"", 204))


class Service(Flask):
    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__(__name__, static_folder=None)
        self.pipeline = pipeline
        self._routes: dict[tuple[str, str], Route] = {}

    def find_route(self, environ: WSGIEnvironment) -> Route | None:
        """Return the API route that a request is for, if there is one."""
        return self._routes.get((environ["REQUEST_METHOD"], environ["PATH_INFO"]))

    def wsgi_app(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Queries skip Flask's request context, which costs as much as a query, unless a hook needs it."""
        route = _QUERY_ROUTES.get((environ["REQUEST_METHOD"], environ.get("PATH_INFO", "")))
        if (
            route is None
            or self.before_request_funcs
            or self.after_request_funcs
            or self.teardown_request_funcs
        ):
            return super().wsgi_app(environ, start_response)
        body, status, headers = self.pipeline.handle(route, environ)
        start_response(_STATUS_LINES[status], headers)
        return [body]

    def add_route(self, route: Route) -> None:
        self._routes[route.method, route.path] = route
        snapshot = partial(self.respond, route)
        name = f"{route.method} {route.path}"
        self.add_url_rule(
            route.path, name, snapshot, methods=[route.method], provide_automatic_options=False
        )

    def respond(self, route: Route) -> Response:
        return Response(*self.pipeline.handle(route, request.environ))

    def respond_unrouted(self, miss: HTTPException) -> Response:
        if not isinstance(miss, MethodNotAllowed):
            paths = [rule.rule for rule in self.url_map.iter_rules() if not rule.arguments]
            return self._refuse(
                NoSuchRoute(f"There is no {shown(request.path)}. {suggest(request.path, paths)}")
            )
        allowed = ", ".join(sorted(miss.valid_methods or ()))
        wrong = WrongMethod(f"{shown(request.path)} takes {allowed}, not {shown(request.method)}.")
        response = self.respond(_PREFLIGHT) if request.method == "OPTIONS" else self._refuse(wrong)
        response.headers["Allow"] = allowed
        return response

    def _refuse(self, error: Error) -> Response:
        def refuse(call: Call, _: None) -> None:
            raise error

        return self.respond(Route("other", "other", "public", refuse))


def create_app(
    index: "Engine", settings: ServiceSettings, evaluate: Sequence[str] | None = None
) -> Service:
    """`evaluate` is a command that, given the folder, writes its evaluation. The service cannot train by itself."""
    metrics = Metrics()
    document = cache(lambda: openapi.document(routes))
    routes: list[Route] = [
        *api.ROUTES,
        *deferred_routes(settings.store, evaluate),
        Route(
            "GET",
            "/metrics",
            "secret",
            metrics.answer,
            None,
            str,
            "Prometheus metrics, summed over the workers",
        ),
        Route(
            "GET",
            "/openapi.json",
            "public",
            lambda call, _: document(),
            None,
            dict[str, Any],
            "This document",
        ),
    ]
    app = Service(Pipeline(index, settings, metrics))
    for route in routes:
        app.add_route(route)
    add_explorer(app)
    for status in (404, 405):
        app.register_error_handler(status, app.respond_unrouted)
    return app
