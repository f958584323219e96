"""Measure how many requests a second a server answers, with `wrk`."""

import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from scripts.benchmark.servers import HOST, Client
from scripts.benchmark.workloads import Query

_CONNECTIONS = 8
_ROUND_SECONDS = 1
# How many rounds count, after the one that warms up.
_ROUNDS = 5
# No server here answers more than this many requests a second.
_MAX_RATE = 25_000
# So this many queries last for all the rounds.
QUERIES = _MAX_RATE * _ROUND_SECONDS * (_ROUNDS + 1)


class Rate(NamedTuple):
    """How fast a server answered."""

    per_second: float  # the mean of the rounds
    has_repeats: bool  # it outran its queries, as it can on a small catalog

    @property
    def note(self) -> str:
        """What a reader of the figure should know."""
        return "some requests were repeated" if self.has_repeats else ""


def as_paths(route: str, queries: list[Query]) -> list[str]:
    """Return the queries as the paths of GET requests."""
    return [f"{route}?{urlencode(query, doseq=True)}" for query in queries]


def with_parameters(paths: list[str], options: Query) -> list[str]:
    """Return the paths, each with these options too."""
    parameters = urlencode(options, doseq=True)
    return [f"{path}&{parameters}" for path in paths]


@dataclass
class Load:
    """Requests for one server. Each round goes on from where the last stopped."""

    port: int
    paths: list[str]
    key: str | None = None
    # What else happens during each round, such as a stream of writes.
    meanwhile: Callable[[], AbstractContextManager[object]] = nullcontext
    sent: int = 0

    def warm_up(self) -> None:
        """Run a round that does not count."""
        self.run_round()
        # A first use may compile a kernel for longer than a round lasts, so wait for that.
        with closing(Client(self.port, self.key)) as client:
            client.send(self.paths[0], method="GET")

    def run_round(self) -> float:
        """Return the requests a second of one more round."""
        start = self.sent % len(self.paths)
        ahead = (self.paths[start:] + self.paths[:start])[: _MAX_RATE * _ROUND_SECONDS]
        with self.meanwhile():
            answered, per_second = _round(self.port, ahead, self.key)
        # One request on each connection was under way at the end.
        self.sent += answered + _CONNECTIONS
        return per_second


def rates(*loads: Load) -> list[Rate]:
    """Return the rate of each load. They take turns, since a shared machine's speed drifts."""
    for load in loads:
        load.warm_up()
    rounds = [[load.run_round() for load in loads] for _ in range(_ROUNDS)]
    return [
        Rate(statistics.fmean(own_rounds), load.sent > len(load.paths))
        for load, own_rounds in zip(loads, zip(*rounds, strict=True), strict=True)
    ]


def _round(port: int, paths: list[str], key: str | None) -> tuple[int, float]:
    """Run `wrk` once, and return how many requests were answered, in all and in a second."""
    command = ["wrk", "-t1", f"-c{_CONNECTIONS}", f"-d{_ROUND_SECONDS}s"]
    command += ["-s", str(Path(__file__).with_name("requests.lua"))]
    if key:
        command += ["-H", f"Authorization: Bearer {key}"]
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("\n".join(paths))
        file.flush()
        command += [f"http://{HOST}:{port}", "--", file.name]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report:
        raise RuntimeError(f"Some requests like {paths[0]} failed:\n{report}")
    answered = int(re.findall(r"(\d+) requests in", report)[0])
    return answered, float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0])
