"""Keys, the keyless local mode and CORS."""

import pytest

from suchlike_schemas import limits
from suchlike_service import keys

SECRET = "secret-0123456789abcdefghij"
PUBLIC = "public-0123456789abcdefghij"
SHOP = "https://shop.example"
SIMILAR = "/v1/similar?item=A"
OPEN = {"/healthz", "/readyz", "/", "/v1/suchlike.js", "/static/<path:name>"}
FOR_PUBLIC_KEYS = {
    "/v1/similar",
    "/v1/together",
    "/v1/recommend",
    "/v1/search",
    "/v1/batch",
    "/v1/suggest",
    "/v1/fields",
}
FOR_PUBLIC_KEYS |= {"/v1/profile", "/openapi.json"}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def routes(client):
    rules = client.application.url_map.iter_rules()
    return [
        (method, rule.rule) for rule in rules for method in rule.methods if rule.rule not in OPEN
    ]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        (
            {
                "Host": "localhost:8000",
                "Origin": "http://localhost:8000",
                "Sec-Fetch-Site": "same-origin",
            },
            200,
        ),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "rebound.example:8000"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": SHOP}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"X-Forwarded-For": "127.0.0.1"}, 401),
        ({"Forwarded": "for=127.0.0.1"}, 401),
        ({"Via": "1.1 proxy"}, 401),
        ({"X-Forwarded-For": "café, 192.0.2.1"}, 401),
        ({"Origin": "https://café.example"}, 403),
        (bearer(SECRET), 401),
    ],
    ids=str,
)
def test_without_keys_only_this_machine_reads_or_writes(server, headers, status):
    assert server.request("GET", SIMILAR, headers=headers).status == status
    assert server.request("POST", "/v1/events", {"events": []}, headers).status == status


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"secret_keys": [SECRET]}, {"public_keys": [PUBLIC]}]
)
def test_only_health_and_static_files_need_no_key(client, settings):
    guarded = client(**settings)
    for method, path in [*routes(guarded), ("GET", "/nowhere")]:
        answer = guarded.open(path, method=method)
        assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer"), (
            method,
            path,
        )
    assert "suchlike keys add" in guarded.get(SIMILAR).json["detail"]
    for path in ("/healthz", "/readyz", "/", "/static/js/main.js"):
        with guarded.get(path) as answer:
            assert answer.status_code == 200


def test_a_caller_from_elsewhere_needs_a_key_whatever_the_settings_say(client):
    assert client().get(SIMILAR, environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 401


def test_keys_take_effect_at_once_and_revoking_never_opens(client, folder):
    app = client()
    assert app.get(SIMILAR).status_code == 200
    _, token = keys.add(folder, name="backend")
    assert token not in (folder / "keys.json").read_text()
    assert app.get(SIMILAR).json["code"] == "key_required"
    assert (
        app.get(
            SIMILAR, headers=bearer(token) | {"Host": "shop.example", "Via": "1.1 proxy"}
        ).status_code
        == 200
    )
    assert app.get(SIMILAR, headers=bearer(token[:-1])).json["code"] == "invalid_key"
    keys.revoke(folder, "backend")
    assert app.get(SIMILAR, headers=bearer(token)).json["code"] == "invalid_key"
    assert app.get(SIMILAR).json["code"] == "key_required"


@pytest.mark.parametrize("damage", [b"", b"{}", b'[{"name": "a"}]', b"\xff"])
def test_a_damaged_keys_file_fails_closed(client, folder, damage):
    app, (_, token) = client(), keys.add(folder)
    whole = (folder / "keys.json").read_bytes()
    assert app.get(SIMILAR, headers=bearer(token)).status_code == 200
    (folder / "keys.json").write_bytes(damage)
    assert app.get(SIMILAR).status_code == 401
    assert [app.get(SIMILAR, headers=bearer(token)).json["code"] for _ in range(2)] == [
        "damaged_keys"
    ] * 2
    (folder / "keys.json").write_bytes(whole)
    assert app.get(SIMILAR, headers=bearer(token)).status_code == 200


@pytest.mark.parametrize(
    ("setting", "more"), [("public_keys", set()), ("browser_keys", {"/v1/tokens", "/v1/events"})]
)
def test_a_public_key_reaches_only_its_routes(client, setting, more):
    app = client(**{setting: [PUBLIC]})
    for method, path in routes(app):
        reads_an_item = path == "/v1/items" and method in ("GET", "HEAD")
        allowed = path in FOR_PUBLIC_KEYS | more or reads_an_item
        assert (
            app.open(path, method=method, headers=bearer(PUBLIC)).status_code != 403
        ) == allowed, (method, path)


@pytest.mark.parametrize("setting", ["public_keys", "browser_keys"])
def test_a_public_key_cannot_name_a_user(client, setting):
    app = client(**{setting: [PUBLIC]})
    targets = ["/v1/recommend?", "/v1/profile?", "/v1/similar?item=A&", "/v1/search?q=alpha&"]
    for target in [*targets, "/v1/together?items=A&"]:
        assert app.get(f"{target}user=u", headers=bearer(PUBLIC)).status_code == 403
    batch = app.post(
        "/v1/batch", json={"queries": [{"recommend": {"user": "u"}}]}, headers=bearer(PUBLIC)
    )
    assert batch.json["answers"][0]["code"] == "forbidden"


def test_a_public_key_learns_nothing_of_other_fields(client):
    app = client(public_keys=[PUBLIC])
    reads = [SIMILAR, "/v1/recommend?likes=A", "/v1/search?q=alpha", "/v1/items?id=A", "/v1/fields"]
    reads += ["/v1/profile?likes=A", "/v1/search?q=hushco"]
    refused = [
        f"{SIMILAR}&{option}"
        for option in ("filter=suplier=x", "fields=suplier", "distinct=suplier")
    ]
    for target in reads + refused:
        answer = app.get(target, headers=bearer(PUBLIC))
        assert answer.status_code == (200 if target in reads else 400)
        assert not any(
            word in answer.text for word in ("supplier", "Hushco", "price", "robot", 'tags":[')
        ), target
    assert app.get("/v1/search?q=robot", headers=bearer(PUBLIC)).json["results"] == []
    assert (
        app.get(f"{SIMILAR}&filter=price>20", headers=bearer(PUBLIC)).json["code"]
        == "unknown_field"
    )


def test_public_fields_come_from_the_key_then_the_server_then_the_title(client, folder):
    _, own = keys.add(folder, "public", fields=("price",))
    _, inheriting = keys.add(folder, "public")

    def seen(app, token):
        return set(app.get("/v1/items?id=A", headers=bearer(token)).json)

    assert seen(client(public_fields=["tags"]), own) == {"id", "price"}
    assert seen(client(public_fields=["tags"]), inheriting) == {"id", "tags"}
    assert seen(client(), inheriting) == {"id", "title"}


def test_a_public_key_has_a_smaller_body_limit(client):
    app, body = (
        client(public_keys=[PUBLIC], secret_keys=[SECRET]),
        b"{}" + b" " * limits.PUBLIC_BODY_BYTES,
    )
    statuses = [
        app.post("/v1/recommend", data=body, headers=bearer(key)).status_code
        for key in (PUBLIC, SECRET)
    ]
    assert statuses == [413, 200]


@pytest.mark.parametrize(
    ("listed", "allowed"), [([], None), (["https://b.example"], None), ([SHOP], SHOP), (["*"], "*")]
)
def test_cors_is_for_listed_origins(client, listed, allowed):
    app, origin = client(public_keys=[PUBLIC], cors_origins=listed), {"Origin": SHOP}
    preflight = app.options("/v1/search", headers=origin)
    assert preflight.status_code == 204
    assert ("Authorization" in preflight.headers.get("Access-Control-Allow-Headers", "")) == bool(
        allowed
    )
    for answer in (
        preflight,
        app.get(SIMILAR, headers=origin | bearer(PUBLIC)),
        app.get(SIMILAR, headers=origin),
    ):
        assert answer.headers.get("Access-Control-Allow-Origin") == allowed


def test_a_star_does_not_open_a_keyless_server_to_every_site(client):
    assert client(cors_origins=[SHOP]).get(SIMILAR, headers={"Origin": SHOP}).status_code == 200
    for origin in (SHOP, "*"):
        assert (
            client(cors_origins=["*"]).get(SIMILAR, headers={"Origin": origin}).status_code == 403
        )
