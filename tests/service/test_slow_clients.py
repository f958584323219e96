"""One client, or one long request, holds up nobody else."""

import os
import shutil
import signal
import socket
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

import serving as harness
from serving import serving
from suchlike_engine.reload import _LOOK_SECONDS
from suchlike_schemas import limits
from suchlike_service.server import IDLE_SECONDS

SECRET = "secret-0123456789abcdefghij"
PUBLIC = "public-0123456789abcdefghij"
EVENTS = {"events": [{"user_id": "ann", "item_id": "A"}]}


@pytest.fixture(scope="module")
def served(pristine, tmp_path_factory):
    """One worker that never times a body out, so whatever waits for a stalled client waits for good."""
    folder = shutil.copytree(pristine, tmp_path_factory.mktemp("slow") / "shop.idx")
    keys = {"SUCHLIKE_SECRET_KEYS": SECRET, "SUCHLIKE_PUBLIC_KEYS": PUBLIC}
    with serving(folder, "--body-seconds", 3600, workers=1, env=keys) as server:
        server.key = SECRET
        server.folder = folder
        yield server


@pytest.fixture
def send(served):
    """Sends bytes on a new connection, which stays open until the test ends."""
    with ExitStack() as connections:

        def send(data):
            connection = connections.enter_context(
                socket.create_connection(("127.0.0.1", served.port), timeout=60)
            )
            connection.sendall(data)
            return connection

        yield send


def post_head(key, length, path="/v1/similar"):
    headers = f"Host: a\r\nAuthorization: Bearer {key}\r\nContent-Length: {length}\r\n"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n".encode()


def assert_queries_are_answered(server):
    assert server.get("/healthz").json == {"status": "alive"}
    assert server.get("/v1/similar", item="A").ids[0] == "B"
    assert (
        server.request(
            "POST", "/v1/similar", {"item": "A"}, {"Authorization": f"Bearer {PUBLIC}"}
        ).ids[0]
        == "B"
    )


@pytest.mark.parametrize(
    "stalled",
    [
        post_head(PUBLIC, 50) + b"{",
        post_head(SECRET, 50, "/v1/events") + b"{",
        post_head(PUBLIC, 50)[:30],
        b"",
        b"GET /static/js/main.js HTTP/1.1\r\nHost: a\r\n\r\n" * 200,
    ],
    ids=["a query's body", "a write's body", "headers", "nothing sent", "responses not read"],
)
def test_stalled_clients_delay_nobody(served, send, stalled):
    for _ in range(5):
        send(stalled)
    assert_queries_are_answered(served)
    assert served.post("/v1/events", EVENTS).status == 200


def test_a_reader_that_fills_the_sockets_buffers_delays_nobody(served, send):
    served.post("/v1/items", {"items": [{"id": "long", "title": "x" * 500_000}]})
    reader = send(
        f"GET /v1/items?id=long HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {SECRET}\r\n\r\n".encode()
        * 50
    )
    assert reader.recv(12) == b"HTTP/1.1 200"
    assert_queries_are_answered(served)
    served.delete("/v1/items", id="long")


@pytest.mark.parametrize(
    ("key", "path", "status"), [("wrong", "/v1/similar", 401), (PUBLIC, "/v1/events", 403)]
)
def test_a_caller_is_refused_before_its_body_is_read(send, key, path, status):
    assert send(post_head(key, 1000, path)).recv(12) == b"HTTP/1.1 %d" % status


def test_past_the_memory_budget_the_oldest_upload_gives_way(served, send):
    write = send(post_head(SECRET, 14, "/v1/events") + b"{")
    unfinished = post_head(PUBLIC, limits.PUBLIC_BODY_BYTES) + b'{"item": "A"'.ljust(
        limits.PUBLIC_BODY_BYTES - 1
    )
    uploads = [send(unfinished) for _ in range(130)]
    assert uploads[0].recv(12) == b"HTTP/1.1 408"
    assert_queries_are_answered(served)
    uploads[-1].sendall(b"}")
    assert uploads[-1].recv(12) == b"HTTP/1.1 200"
    write.sendall(b'"events": []}')
    assert write.recv(12) == b"HTTP/1.1 200"


def test_answered_bodies_give_their_memory_back(served):
    body = b'{"item": "A"}'.ljust(limits.BODY_BYTES)
    assert [served.post("/v1/similar", body).status for _ in range(9)] == [200] * 9


def test_a_write_that_waits_delays_no_query(served, send):
    body = b'{"events": [{"user_id": "bob", "item_id": "A"}]}'
    with closing(sqlite3.connect(served.folder / "live.sqlite")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        write = send(post_head(SECRET, len(body), "/v1/events") + body)
        for _ in range(10):
            assert_queries_are_answered(served)
    assert write.recv(12) == b"HTTP/1.1 200"


def test_health_is_answered_while_a_query_is_stuck(served):
    """A query reads the name of the current generation, and here has to wait for it to come down a pipe."""
    pointer = served.folder / "current"
    name = pointer.read_bytes()
    kept = pointer.rename(pointer.with_name("kept"))
    os.mkfifo(pointer)
    time.sleep(2 * _LOOK_SECONDS)  # a query that comes sooner after the last does not look
    with ThreadPoolExecutor(1) as client:
        query = client.submit(served.get, "/v1/similar", item="A")
        with pointer.open("wb") as pipe:  # opens once the query is reading
            kept.replace(pointer)
            assert served.get("/healthz").status == 200
            assert not query.done()
            pipe.write(name)
        assert query.result().ids[0] == "B"


def test_sighup_drops_no_request(served):
    workers = served.workers()
    with closing(HTTPConnection("127.0.0.1", served.port, timeout=60)) as kept_alive:
        for _ in range(100):
            os.killpg(served.process.pid, signal.SIGHUP)
            kept_alive.request("GET", "/readyz")
            assert kept_alive.getresponse().read() == b'{"status":"ready"}'
            assert_queries_are_answered(served)
    assert served.workers() == workers


def test_idle_connections_outlast_those_of_load_balancers(folder, monkeypatch):
    assert IDLE_SECONDS > 60
    # Nobody waits a minute for a test, so this shows that the constant is what decides.
    shortened = (
        "from suchlike_service import server; server.IDLE_SECONDS = 1; " + harness.SUCHLIKE[-1]
    )
    monkeypatch.setattr(harness, "SUCHLIKE", [sys.executable, "-c", shortened])
    with (
        serving(folder, workers=1) as server,
        closing(HTTPConnection("127.0.0.1", server.port, timeout=20)) as idle,
    ):
        idle.request("GET", "/readyz")
        idle.getresponse().read()
        assert idle.sock.recv(1) == b""
