"""The routes whose answers take too long for a request. They say 202 until a job has finished."""

import sys
from collections.abc import Sequence

import msgspec

from suchlike_engine.storage.generations.derived import EVALUATION, derived_path
from suchlike_explorer.stored_maps import still_served
from suchlike_schemas.evaluation import Evaluation
from suchlike_schemas.maps import Map, MapQuery, map_file
from suchlike_service.jobs import Jobs
from suchlike_service.messages import Nothing, Pending
from suchlike_service.problems import NoEvaluation
from suchlike_service.route import Call, Reply, Route

_MAP_COMMAND = [sys.executable, "-P", "-m", "suchlike_explorer.maps"]


def deferred_routes(store: str | None, evaluate: Sequence[str] | None) -> list[Route]:
    """Return the routes of the maps and of the evaluation. `evaluate` is as for `create_app`."""
    # As a flag, the store's password would show in `ps`.
    jobs = Jobs({"SUCHLIKE_STORE": store or ""})

    def maps(call: Call, query: MapQuery) -> Map | Reply:
        folder = call.index.folder
        snapshot = call.index.snapshot()
        name = map_file(query.method, snapshot.catalog.drafts_digest())
        file = derived_path(folder.path, snapshot.manifest.generation, name)
        command = [*_MAP_COMMAND, folder.location, query.method]
        stored = jobs.result(file, command)
        if stored is None:
            return _pending("Drawing the maps.")
        return still_served(snapshot, stored)

    def evaluation(call: Call, _: Nothing) -> bytes | Reply:
        folder = call.index.folder
        manifest = call.index.snapshot().manifest
        file = derived_path(folder.path, manifest.generation, EVALUATION)
        if not manifest.events:
            raise NoEvaluation("This index has no log to measure against. Build it with --events.")
        if not evaluate and not file.exists():
            raise NoEvaluation("This build has not been evaluated. Run `suchlike evaluate DIR`.")
        command = [*(evaluate or ()), folder.location]
        doing = "Training again without part of the log, and measuring."
        return jobs.result(file, command) or _pending(doing)

    return [
        Route(
            "GET",
            "/v1/map",
            "secret",
            maps,
            MapQuery,
            Map,
            "Maps of content and behaviour",
            deferred=True,
            thread="reports",
        ),
        Route(
            "GET",
            "/v1/evaluation",
            "secret",
            evaluation,
            Nothing,
            Evaluation,
            "Quality on the log",
            deferred=True,
        ),
    ]


def _pending(doing: str) -> Reply:
    """Return the 202 that tells a client to ask again."""
    detail = f"{doing} This is done once for each build."
    return Reply(msgspec.json.encode(Pending(detail)), 202, headers=(("Retry-After", "1"),))
