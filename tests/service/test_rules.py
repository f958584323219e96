"""Scenarios, synonyms, results and the rules in an address, on a real server."""

import json
import socket

import pytest

from serving import eventually
from suchlike_schemas import limits

FILMS = {"filter": "category = film", "k": 2}


def test_a_scenario_is_saved_used_measured_and_deleted(server):
    assert server.put("/v1/scenarios/films", FILMS).json == FILMS
    assert server.get("/v1/scenarios/films").json == FILMS
    assert server.get("/v1/scenarios").json == {"scenarios": {"films": FILMS}}

    shown = server.get("/v1/similar", item="A", scenario="films", user="rules-1")
    assert shown.ids[0] == "B"
    assert set(shown.ids) <= {"B", "E"}
    click = {
        "user_id": "rules-1",
        "item_id": "B",
        "type": "click",
        "list_id": shown.json["list_id"],
    }
    server.post("/v1/events", {"events": [click]})

    def counted():
        results = server.get("/v1/results", scenario="films").json["variants"]["default"]
        return (results["people"], results["lists"], results["clicks"]) == (1, 1, 1)

    eventually(counted, 30)  # another worker may not have written its lists yet
    assert list(server.get("/v1/results").json["scenarios"]) == ["films"]

    assert server.delete("/v1/scenarios/films").status == 200
    assert server.get("/v1/scenarios/films").status == 404
    metrics = server.get("/metrics").body.decode()
    assert 'route="/v1/scenarios/{name}"' in metrics
    assert "films" not in metrics


@pytest.mark.parametrize(
    ("target", "body", "status"),
    [
        ("/v1/scenarios/bad", {"filter": "prise < 3"}, 400),
        ("/v1/scenarios/bad", {"filtr": ""}, 400),
        ("/v1/scenarios/bad?k=1", {}, 400),
        ("/v1/scenarios/%FF%00", {}, 400),
        ("/v1/scenarios/", {}, 404),
        ("/v1/scenarios//bad", {}, 404),
        ("/v1/scenarios/bad/more", {}, 404),
        ("/v1/scenarios", {}, 405),
    ],
)
def test_a_bad_scenario_is_not_saved(server, target, body, status):
    assert server.put(target, body).status == status
    assert "bad" not in server.get("/v1/scenarios").json["scenarios"]


def test_synonyms_are_replaced_whole(server):
    for groups in ([["alpha", "first"]], []):
        assert server.put("/v1/synonyms", {"synonyms": groups}).json == {"synonyms": groups}
        assert server.get("/v1/synonyms").json == {"synonyms": groups}


@pytest.mark.parametrize("path", ["/v1/scenarios/guarded", "/v1/synonyms"])
@pytest.mark.parametrize(("length", "status"), [(limits.BODY_BYTES + 1, b"413"), (9, b"408")])
def test_a_put_that_is_too_large_or_stalls(server, path, length, status):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        head = f"PUT {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n{{"
        connection.sendall(head.encode())
        assert connection.recv(12) == b"HTTP/1.1 " + status


def test_another_sites_page_can_change_nothing_on_a_keyless_server(server):
    paths = server.get("/openapi.json").json["paths"]
    edits = [(method.upper(), path) for path in paths for method in paths[path] if method != "get"]
    assert ("PUT", "/v1/scenarios/{name}") in edits
    page = {"Origin": "https://other.example"}
    for method, path in edits:
        target = path.format(name="home")
        assert server.request(method, target, {}, page).json["code"] == "cross_site"
        preflight = server.request("OPTIONS", target, headers=page)
        assert "Access-Control-Allow-Origin" not in preflight.headers


def test_rules_in_an_address_are_json(server):
    boost = [{"filter": "category = book", "by": 1000}, {"filter": "price > 35", "by": 0.5}]
    pin = [{"id": "E", "at": 1}]
    posted = server.post("/v1/similar", {"item": "A", "boost": boost, "pin": pin})
    assert posted.ids[:2] == ["E", "C"]
    for written in (json.dumps(boost), [json.dumps(rule) for rule in boost]):
        assert (
            server.get("/v1/similar", item="A", boost=written, pin=json.dumps(pin)).json
            == posted.json
        )
    for written in ("E", "[" * 9_000, "[1]", '{"id": "E", "on": 1}', "null"):
        assert server.get("/v1/similar", item="A", pin=written).status == 400


def test_together_answers_the_same_in_an_address_a_body_and_a_batch(server):
    query = {"items": ["A", "D"]}
    answer = server.get("/v1/together", **query)
    assert answer.ids
    assert server.post("/v1/together", query).json == answer.json
    batch = server.post("/v1/batch", {"queries": [{"together": query}]})
    assert batch.json["answers"] == [answer.json]
