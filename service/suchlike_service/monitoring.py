"""The routes that say how the server is doing."""

from pathlib import Path

from msgspec.structs import asdict

from suchlike_service.messages import Nothing, ServerStatus
from suchlike_service.metrics import Metrics
from suchlike_service.rebuilds import read_state
from suchlike_service.route import Call, Route


def monitoring_routes(metrics: Metrics, shared: Path | None) -> list[Route]:
    """Return the routes of the status and the metrics. `shared` is as for `create_app`."""

    def status(call: Call, _: Nothing | None) -> ServerStatus:
        of_index = call.index.status()
        return ServerStatus(**asdict(of_index), rebuild=read_state(shared, of_index.built))

    return [
        Route("GET", "/v1/status", "secret", status, Nothing, ServerStatus, "What is being served"),
        Route(
            "GET",
            "/metrics",
            "secret",
            lambda call, _: metrics.answer(status(call, None)),
            returns=str,
            summary="Prometheus metrics, summed over the workers",
            media_type="text/plain",
        ),
    ]
