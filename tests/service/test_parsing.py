"""Bad input gets a problem that says what is wrong."""

import json
import socket
from contextlib import ExitStack
from http.client import HTTPConnection, HTTPResponse

import pytest

from suchlike_schemas import limits


@pytest.mark.parametrize(
    ("target", "code", "says"),
    [
        ("/v1/similar", "invalid_request", "'item' is required"),
        ("/v1/similar?item=A&k=abc", "invalid_request", "'abc'"),
        ("/v1/similar?item=A&k=0", "invalid_request", ">= 1"),
        (f"/v1/similar?item=A&k={limits.K + 1}", "invalid_request", f"<= {limits.K}"),
        ("/v1/similar?item=A&item=B", "invalid_request", "more than once"),
        ("/v1/recommend?like=A&like=B", "invalid_request", "Did you mean 'likes'?"),
        ("/v1/similar?item=A&min_score=nan", "invalid_request", "min_score"),
        ("/v1/similar?item=A&diversity=inf", "invalid_request", "diversity"),
        ("/v1/similar?item=%ED%A0%80", "invalid_request", "not UTF-8"),
        ("/v1/similar?item=%FF", "invalid_request", "not UTF-8"),
        ("/v1/similar?item=A&cursor=x", "invalid_request", "cursor"),
        ("/v1/similar?item=A&filter=price+%3E", "invalid_filter", "ends too soon"),
        ("/v1/similar?item=caf%C3%A9+%2B", "unknown_item", "'café +'"),
        ("/v1/similar?item=007", "unknown_item", "'007'"),
        (f"/v1/search?q={'a' * (limits.QUERY_LENGTH + 1)}", "over_limit", str(limits.QUERY_LENGTH)),
        ("/v1/status?verbose=1", "invalid_request", "'verbose'"),
        ("/v1/simlar", "no_such_route", "Did you mean '/v1/similar'?"),
        ("/static/../keys.py", "no_such_route", "There is no"),
        ("/v1/events", "wrong_method", "takes POST"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_address(server, target, code, says):
    answer = server.request("GET", target)
    assert answer.headers["Content-Type"] == "application/problem+json"
    assert (answer.json["code"], answer.json["status"]) == (code, answer.status)
    assert says in answer.json["detail"]
    assert answer.json["request_id"] == answer.headers["X-Request-Id"]


@pytest.mark.parametrize(
    ("path", "body", "code"),
    [
        ("/v1/search", b"", "invalid_json"),
        ("/v1/search", b"q=space", "invalid_json"),
        ("/v1/search", b'{"vector": [NaN]}', "invalid_json"),
        ("/v1/search", b'{"vector": [1e999]}', "invalid_json"),
        ("/v1/search", b'{"q": "\\ud800"}', "invalid_json"),
        ("/v1/search", b'{"q": "\xff"}', "invalid_json"),
        ("/v1/search", b"[" * 100_000, "invalid_json"),
        ("/v1/search", b"[]", "invalid_request"),
        ("/v1/search?k=1", b'{"q": "space"}', "invalid_request"),
        (
            "/v1/items",
            b'{"items": [{"id": "X", "tags": %b}]}' % (b"[" * 400 + b"]" * 400),
            "invalid_input",
        ),
        ("/v1/batch", b'{"queries": [{}]}', "invalid_request"),
        ("/v1/batch", {"queries": [{"recommend": {}, "search": {"q": "a"}}]}, "invalid_request"),
        ("/v1/batch", {"queries": [{"recommend": {}}] * (limits.BATCH_QUERIES + 1)}, "over_limit"),
        ("/v1/recommend", {"likes": ["A"] * (limits.HISTORY + 1)}, "over_limit"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_body(server, path, body, code):
    answer = server.post(path, body)
    assert (answer.status, answer.json["code"]) == (400, code)


def test_a_typo_inside_a_batch_is_located(server):
    detail = server.post("/v1/batch", {"queries": [{"recommend": {"filtr": ""}}]}).json["detail"]
    assert "queries[0].recommend" in detail
    assert "Did you mean 'filter'?" in detail


def sent_raw(server, request):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(request)
        with HTTPResponse(connection) as response:
            response.begin()
            return response.status, json.load(response)


def test_a_large_body_is_refused_before_it_is_sent(server):
    head = b"POST /v1/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    status, problem = sent_raw(server, head % (limits.BODY_BYTES + 1))
    assert (status, problem["code"]) == (413, "over_limit")


def test_a_client_that_stalls_does_not_keep_the_worker(server):
    with ExitStack() as still_open:
        for _ in range(3):  # one more than there are workers
            connection = still_open.enter_context(
                socket.create_connection(("127.0.0.1", server.port), timeout=60)
            )
            connection.sendall(
                b"POST /v1/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
            )
            assert connection.recv(12) == b"HTTP/1.1 408"


@pytest.mark.parametrize(
    "header", ["User-Agent", "X-Request-Id", "Authorization", "Origin", "Host"]
)
def test_a_header_that_is_not_ascii(server, header):
    assert server.request("GET", "/v1/status", headers={header: b"caf\xe9"}).status in (
        200,
        401,
        403,
    )


def test_an_address_that_is_too_long(server):
    answer = server.get("/v1/search", q="a" * 70_000)
    assert (answer.status, answer.body) == (414, b"")


def test_a_path_that_is_not_utf8(server):
    assert server.request("GET", "/%FF%00").json["code"] == "no_such_route"


@pytest.mark.parametrize("text", ["café", "日本"])
def test_utf8_that_is_not_percent_encoded(server, text):
    _, problem = sent_raw(
        server, f"GET /v1/similar?item={text} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    )
    assert repr(text) in problem["detail"]


@pytest.mark.parametrize(("padding", "status"), [(100_000, 200), (limits.BODY_BYTES - 12, 413)])
def test_a_chunked_body(server, padding, status):
    connection = HTTPConnection("127.0.0.1", server.port)
    connection.request("POST", "/v1/similar", iter([b'{"item": ', b" " * padding, b'"A"}']))
    assert connection.getresponse().status == status
    connection.close()
