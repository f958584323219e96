"""Starting, stopping, metrics and logs."""

import json
import os
import signal
import socket
import subprocess
from contextlib import closing, suppress
from http.client import HTTPResponse

import pytest
from prometheus_client.parser import text_string_to_metric_families

from serving import SUCHLIKE, eventually, serving
from suchlike_engine.index import Engine
from suchlike_service.logs import JsonFormatter

KEY = "secret-0123456789abcdefghij"


def suchlike(*arguments):
    return subprocess.run(
        [*SUCHLIKE, *map(str, arguments)], capture_output=True, text=True, timeout=120
    )


def sample(server, name, **labels):
    families = text_string_to_metric_families(server.get("/metrics").body.decode())
    return sum(
        s.value
        for f in families
        for s in f.samples
        if s.name == name and s.labels.items() >= labels.items()
    )


def records(text):
    return [json.loads(line) for line in text.splitlines() if not line.startswith("Serving")]


def refuses_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


def test_metrics_are_summed_over_the_workers(server):
    counted = {"name": "suchlike_requests_total", "route": "/v1/suggest", "status": "200"}
    before = sample(server, **counted)
    ids = [server.get("/v1/suggest", q="a").headers["X-Request-Id"] for _ in range(30)]
    assert len(set(ids)) == 30
    assert (
        len({record["pid"] for record in records(server.log) if record.get("request_id") in ids})
        == 2
    )
    assert sample(server, **counted) == before + 30
    assert sample(server, "suchlike_items") == 5


def test_unknown_paths_share_one_label(server):
    server.get("/some/private/path")
    assert b"private" not in server.get("/metrics").body


@pytest.mark.parametrize(
    ("sent", "kept"), [("trace-1.a", True), ('a "b"', False), ("x" * 200, False)]
)
def test_a_plain_request_id_is_kept(server, sent, kept):
    assert (
        server.request("GET", "/readyz", headers={"X-Request-Id": sent}).headers["X-Request-Id"]
        == sent
    ) == kept


def test_logs_hold_no_keys_and_no_users(server):
    server.post("/v1/events", {"events": [{"user_id": "private-person", "item_id": "A"}]})
    server.get("/v1/users/private-person")
    server.request("GET", "/v1/status", headers={"Authorization": f"Bearer {KEY}"})
    request_id = server.get("/v1/recommend", user="private-person").headers["X-Request-Id"]
    [record] = [record for record in records(server.log) if record.get("request_id") == request_id]
    assert (record["method"], record["route"], record["status"]) == ("GET", "/v1/recommend", 200)
    assert "private-person" not in server.log
    assert KEY not in server.log


def test_a_bug_is_logged_and_not_shown(client, monkeypatch, caplog):
    caplog.handler.setFormatter(JsonFormatter())
    monkeypatch.setattr(Engine, "ask_json", lambda index, query, visible: {}[query.user])
    answer = client().get("/v1/recommend?user=private-person")
    logged = caplog.text
    assert (answer.status_code, answer.json["code"]) == (500, "internal")
    assert (records(logged)[0]["exception"], records(logged)[0]["request_id"]) == (
        "KeyError",
        answer.json["request_id"],
    )
    assert "private-person" not in logged + answer.text


def test_flask_hooks_see_queries_too(client):
    app = client()
    app.application.before_request(lambda: ("closed", 418))
    assert app.get("/v1/similar?item=A").status_code == 418


def test_a_dead_worker_respawns_and_shutdown_finishes_requests(folder):
    with serving(folder, workers=1, env={"SUCHLIKE_SECRET_KEYS": KEY}) as server:
        server.key = KEY
        server.put("/v1/scenarios/home", {})
        server.get("/v1/similar", item="A")
        os.kill(server.workers()[0], signal.SIGKILL)
        eventually(lambda: len(server.workers()) == 2 and not refuses_connections(server))
        assert sample(server, "suchlike_requests_total", route="/v1/similar") == 1

        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
            head = f"POST /v1/similar HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {KEY}\r\nContent-Length: 30\r\n"
            connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            assert b"100 Continue" in connection.recv(100)
            server.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.process.wait(0.5)
            connection.sendall(b'{"item":"A","scenario":"home"}')
            with HTTPResponse(connection) as response:
                response.begin()
                assert json.load(response)["results"][0]["id"] == "B"
        assert server.process.wait(60) == 0
    with closing(Engine(folder)) as index:
        assert index.results("home").variants["default"].lists == 1


def test_workers_do_not_outlive_the_server(folder):
    with serving(folder, workers=1) as server:
        server.process.kill()
        eventually(lambda: refuses_connections(server), 60)


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="there is no /dev/shm")
def test_the_server_starts_with_no_home_and_no_temporary_folder(folder, monkeypatch):
    no_tmp = "import tempfile; tempfile.tempdir = '/dev/null'; "
    monkeypatch.setattr("serving.SUCHLIKE", [*SUCHLIKE[:-1], no_tmp + SUCHLIKE[-1]])
    with serving(folder, workers=1, env={"HOME": os.devnull}) as server:
        assert server.get("/v1/similar", item="A").ids[0] == "B"
        assert sample(server, "suchlike_requests_total", route="/v1/similar") == 1


def test_a_port_in_use(server, folder):
    done = suchlike("serve", folder, "--port", server.port)
    assert done.returncode == 2
    assert f"Port {server.port} is in use" in done.stderr


def test_a_folder_that_is_no_index(tmp_path):
    done = suchlike("serve", tmp_path, "--port", 0, "--workers", 2)
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert "is not an index" in line
