"""The routes whose answers take too long for a request: they say 202 until a job has written the file."""

import sys
from collections.abc import Sequence

import msgspec

from suchlike_engine.storage.generations.derived import EVALUATION, derived_path
from suchlike_schemas.evaluation import Evaluation
from suchlike_schemas.maps import Map, MapQuery, map_file
from suchlike_service.jobs import Jobs
from suchlike_service.messages import Nothing, Pending
from suchlike_service.problems import NoEvaluation
from suchlike_service.route import Call, Reply, Route


def deferred_routes(store: str | None, evaluate: Sequence[str] | None) -> list[Route]:
    jobs = Jobs({"SUCHLIKE_STORE": store or ""})  # not a flag, as `ps` would show its password

    def maps(call: Call, query: MapQuery) -> bytes | Reply:
        folder, snapshot = call.index.folder, call.index.snapshot()
        file = derived_path(
            folder.path,
            snapshot.manifest.generation,
            map_file(query.method, snapshot.catalog.drafts_digest()),
        )
        command = [
            sys.executable,
            "-P",
            "-m",
            "suchlike_explorer.maps",
            folder.location,
            query.method,
        ]
        return jobs.result(file, command) or _pending(
            "Drawing the maps. This is done once for each build."
        )

    def evaluation(call: Call, _: Nothing) -> bytes | Reply:
        folder, manifest = call.index.folder, call.index.snapshot().manifest
        file = derived_path(folder.path, manifest.generation, EVALUATION)
        if not manifest.events:
            raise NoEvaluation("This index has no log to measure against. Build it with --events.")
        if not evaluate and not file.exists():
            raise NoEvaluation("This build has not been evaluated. Run `suchlike evaluate DIR`.")
        waiting = "Training again without part of the log, and measuring. This is done once for each build."
        return jobs.result(file, [*(evaluate or ()), folder.location]) or _pending(waiting)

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


def _pending(detail: str) -> Reply:
    return Reply(msgspec.json.encode(Pending(detail)), 202, headers=(("Retry-After", "1"),))
