"""Start the servers that are timed, and talk to them. All listen on the loopback address."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

from scripts.benchmark.timing import SUCHLIKE

HOST = "127.0.0.1"
WORKERS = 2
SECRET_KEY = secrets.token_hex(16)
PUBLIC_KEY = secrets.token_hex(16)
BROWSER_KEY = secrets.token_hex(16)
_PUBLIC_FIELDS = "title,brand,category,price,in_stock"
# How long a server may take to start or to answer.
_PATIENCE_SECONDS = 180
_POLL_SECONDS = 0.05


class Server(NamedTuple):
    """A server that is running."""

    port: int
    pid: int
    start_seconds: float


class Client:
    """Sends JSON to a server over one connection."""

    def __init__(self, port: int, key: str | None = None) -> None:
        self._connection = HTTPConnection(HOST, port, timeout=_PATIENCE_SECONDS)
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"

    def send(self, path: str, body: Any = None, method: str = "POST") -> Any:
        """Return the answer to a request, and raise if it was refused."""
        content = None if body is None else json.dumps(body).encode()
        self._connection.request(method, path, content, self._headers)
        response = self._connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path} failed: {answer!r}")
        return json.loads(answer)

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()


def free_port() -> int:
    """Return a port that nothing listens on."""
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running(
    command: list[str], port: int, ready_path: str, environment: dict[str, str]
) -> Iterator[Server]:
    """Run a server, from when `ready_path` answers until the block ends."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=os.environ | environment, stdout=log, stderr=log)
        try:
            while not _answers(port, ready_path):
                if process.poll() is not None or time.perf_counter() - start > _PATIENCE_SECONDS:
                    log.seek(0)
                    raise RuntimeError(f"{' '.join(command)} did not start:\n{log.read()}")
                time.sleep(_POLL_SECONDS)
            yield Server(port, process.pid, time.perf_counter() - start)
        finally:
            process.terminate()
            process.wait()


def _answers(port: int, path: str) -> bool:
    try:
        with closing(Client(port)) as client:
            client.send(path, method="GET")
    except (OSError, RuntimeError):
        return False
    return True


@contextmanager
def serving(folder: Path) -> Iterator[Server]:
    """Serve a copy of an index, with one key of each kind."""
    port = free_port()
    environment = {
        "SUCHLIKE_SECRET_KEYS": SECRET_KEY,
        "SUCHLIKE_PUBLIC_KEYS": PUBLIC_KEY,
        "SUCHLIKE_BROWSER_KEYS": BROWSER_KEY,
        "SUCHLIKE_PUBLIC_FIELDS": _PUBLIC_FIELDS,
    }
    with writable_copy(folder) as copy:
        command = [*SUCHLIKE, "serve", str(copy), "--port", str(port), "--workers", str(WORKERS)]
        with running(command, port, "/readyz", environment) as server:
            yield server


@contextmanager
def writable_copy(folder: Path) -> Iterator[Path]:
    """Copy an index for the length of a block. Generations never change, so it links to them."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as parent:
        copy = Path(parent) / folder.name
        shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("generations"))
        (copy / "generations").symlink_to(folder.absolute() / "generations")
        yield copy


def memory_gb(pid: int) -> float:
    """Return the memory of a process and its descendants, counting shared pages once. Linux only."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    kilobytes = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    children = [
        int(child)
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    return kilobytes / 2**20 + sum(map(memory_gb, children))
