"""Run a real `suchlike serve` on a free loopback port.

with serving(folder) as server:
    server.get("/v1/similar", item="war").json["results"]
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from urllib.parse import urlencode

SUCHLIKE = [sys.executable, "-c", "import sys; from suchlike.cli import main; sys.exit(main())"]
PATIENCE = 180


@dataclass
class Answer:
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def ids(self):
        assert self.status == 200, self.body
        return [hit["id"] for hit in self.json["results"]]


@dataclass
class RunningServer:
    """Each request has a connection of its own, so that requests spread over the workers."""

    process: subprocess.Popen
    log_file: Path
    port: int = 0
    key: str | None = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_file.read_text()

    def request(self, method, target, body=None, headers=None):
        """`body` is bytes, or anything else to be sent as JSON."""
        sent = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
            sent["Content-Type"] = "application/json"
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, target, body, sent | (headers or {}))
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def get(self, path, **parameters):
        return self.request("GET", _target(path, parameters))

    def delete(self, path, **parameters):
        return self.request("DELETE", _target(path, parameters))

    def post(self, path, body):
        return self.request("POST", path, body)

    def put(self, path, body):
        return self.request("PUT", path, body)

    def workers(self):
        """The process id of every worker that has started, oldest first, the dead included."""
        return [
            json.loads(line)["pid"] for line in self.log.splitlines() if '"worker ready"' in line
        ]

    def kill(self):
        """kill -9 for the server and all its workers."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def _target(path, parameters):
    return f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path


def eventually(condition, seconds=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Gave up waiting"
        time.sleep(0.05)
    return value


@contextmanager
def serving(folder, *flags, workers=2, env=None, port=0):
    command = [
        *SUCHLIKE,
        "serve",
        str(folder),
        "--port",
        str(port),
        "--workers",
        str(workers),
        *map(str, flags),
    ]
    with tempfile.TemporaryDirectory() as scratch, (Path(scratch) / "log").open("ab") as log:
        environment = os.environ | {"TMPDIR": scratch} | (env or {})
        process = subprocess.Popen(
            command, stdout=log, stderr=log, env=environment, start_new_session=True
        )
        server = RunningServer(process, Path(log.name))
        try:
            server.port = eventually(lambda: _announced_port(server))
            yield server
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            server.kill()


def _announced_port(server):
    assert server.process.poll() is None, f"The server stopped:\n{server.log}"
    announced = re.search(r"Serving .* at http://\S+:(\d+)\s", server.log)
    return announced and int(announced[1])
