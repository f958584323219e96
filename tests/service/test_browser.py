"""Browser keys and tokens, on a real server with two workers."""

import shutil
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

import suchlike
from serving import serving
from suchlike_engine.index import Engine
from suchlike_service import keys, tokens

CATALOG = """id,title,tags,status
A,Alpha,space|robot,published
B,Bravo,space|robot,published
D,Delta,cook|baking,published
E,Echo,cook|baking,published
X,Xray,cook|space,draft
"""
PAGE = {"Origin": "https://shop.example", "Sec-Fetch-Site": "cross-site"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The server as each kind of key sees it, and the index behind it."""
    home = tmp_path_factory.mktemp("browser")
    (home / "items.csv").write_text(CATALOG)
    folder = home / "shop.idx"
    suchlike.build(home / "items.csv", out=folder, encoder="onehot", tags=["tags"]).close()
    made = {kind: keys.add(folder, kind)[1] for kind in ("secret", "public", "browser")}
    index = Engine(folder)
    with serving(folder) as server:
        callers = {kind: replace(server, key=key) for kind, key in made.items()}
        yield SimpleNamespace(**callers, folder=folder, index=index)
    index.close()


def visit(server):
    return server.post("/v1/tokens", {}).json


def send(server, token, headers=None, copies=1, **event):
    events = [{"token": token, "item_id": "A"} | event] * copies
    return server.request("POST", "/v1/events", {"events": events}, headers)


def stored(shop, user):
    return shop.index.store.user_events(user, 0)


def with_new_key(shop, name):
    return replace(shop.browser, key=keys.add(shop.folder, "browser", name)[1])


def test_a_page_sends_its_visitors_events_and_gets_their_recommendations(shop):
    before = shop.index.store.offsets()
    one, other = visit(shop.browser), visit(shop.browser)
    assert shop.index.store.offsets() == before
    assert send(shop.browser, one["token"], type="click").json == {"accepted": 1, "unknown": []}
    send(shop.browser, other["token"], item_id="D", type=" Add_To_Cart", quantity=2)
    assert shop.browser.get("/v1/recommend", token=one["token"]).ids[0] == "B"
    assert shop.browser.post("/v1/recommend", {"token": other["token"]}).ids[0] == "E"
    assert shop.browser.get("/v1/profile", token=one["token"]).json["likes"][0]["id"] == "A"
    assert shop.secret.get("/v1/recommend", user=other["user_id"]).ids[0] == "E"

    asked = [{"user": other["user_id"]}, {"token": one["token"]}, {"token": "forged"}]
    batch = {"queries": [{"recommend": query} for query in asked]}
    named, own, forged = shop.browser.post("/v1/batch", batch).json["answers"]
    assert (named["code"], forged["code"]) == ("forbidden", "invalid_token")
    assert own["results"][0]["id"] == "B"


@pytest.mark.parametrize(
    "event",
    [
        {"user_id": "ada"},
        {"user_id": "ada", "token": None},
        {"token": None},
        *({"type": name} for name in ("purchase", "Order Completed", "buy", "refund", "like")),
        {"order_id": "1"},
        {"type": "view", "order_id": 0},
        {"quantity": 1},
        {"type": "cart", "quantity": 101},
        {"type": "cart", "quantity": -1},
        {"rating": 5},
        {"rating": False},
        {"value": 0},
        {"timestamp": 1},
    ],
    ids=str,
)
def test_what_a_page_may_not_send_refuses_its_whole_batch(shop, event):
    honest = {"token": visit(shop.browser)["token"], "item_id": "A"}
    before = shop.index.store.offsets()
    answer = shop.browser.post("/v1/events", {"events": [honest, honest | event]})
    assert (answer.status, answer.json["code"]) == (403, "forbidden")
    assert shop.index.store.offsets() == before


def test_a_page_sends_few_and_small_events(shop):
    token = visit(shop.browser)["token"]
    assert send(shop.browser, token, copies=21).json["code"] == "over_limit"
    assert send(shop.browser, token, list_id="é" * 101).json["code"] == "over_limit"


def test_a_pages_ids_cannot_be_those_of_anyone_else(shop):
    ids = {"event_id": "order-7", "session_id": "s"}
    one, other = visit(shop.browser), visit(shop.browser)
    accepted = [
        send(shop.browser, who["token"], **ids).json["accepted"] for who in (one, one, other)
    ]
    assert accepted == [1, 0, 1]
    assert send(shop.secret, None, user_id="bo", type="purchase", **ids).json["accepted"] == 1
    sessions = {stored(shop, user)[0].session for user in (one["user_id"], other["user_id"], "bo")}
    assert len(sessions) == 3


def test_a_draft_is_like_an_absent_item_and_neither_is_stored(shop):
    visitor = visit(shop.browser)
    for item in ("X", "Y"):
        answer = send(shop.browser, visitor["token"], item_id=item)
        assert answer.json == {"accepted": 0, "unknown": [item]}
    assert stored(shop, visitor["user_id"]) == []


def test_only_the_backend_gets_a_users_token_and_a_plain_public_key_stays_read_only(shop):
    assert shop.browser.post("/v1/tokens", {"user_id": "cy"}).status == 403
    token = shop.secret.post("/v1/tokens", {"user_id": "cy"}).json["token"]
    send(shop.browser, token)
    send(shop.secret, token, type="purchase", value=9)
    assert [event.type for event in stored(shop, "cy")] == ["view", "purchase"]
    assert shop.secret.get("/v1/recommend", token=token, user="di").status == 400
    assert shop.public.post("/v1/tokens", {}).status == 403
    assert send(shop.public, token).status == 403
    assert shop.public.get("/v1/recommend", token=token).status == 403


def test_a_token_that_is_changed_or_from_another_index_is_refused(shop, client):
    one, other = (visit(shop.browser)["token"].split(".") for _ in range(2))
    foreign = client().post("/v1/tokens", json={}).json["token"]
    for token in (f"{one[0]}.{other[1]}", one[0], f"{one[0]}.", "", ".", "é.é", foreign):
        answer = shop.browser.post("/v1/recommend", {"token": token})
        assert (answer.status, answer.json["code"]) == (401, "invalid_token"), token


@pytest.mark.parametrize(
    ("kind", "days", "status"),
    [("visitor", 364, 200), ("visitor", 366, 401), ("user", 0.9, 200), ("user", 1.1, 401)],
)
def test_tokens_expire(shop, kind, days, status):
    token = tokens.sign(shop.index, tokens.Claims(kind, "ed", time.time() - days * 86_400))
    assert shop.browser.get("/v1/recommend", token=token).status == status


def test_a_merge_ends_the_visitors_token_and_a_forget_ends_the_customers(shop):
    visitor = visit(shop.browser)["token"]
    send(shop.browser, visitor)
    for _ in range(2):
        assert shop.secret.post("/v1/users/merge", {"token": visitor, "to": "flo"}).json["merged"]
    customer = shop.secret.post("/v1/tokens", {"user_id": "flo"}).json["token"]
    assert shop.browser.get("/v1/recommend", token=customer).ids[0] == "B"

    # Whoever uses the computer next can neither read, write nor take over that history.
    assert shop.browser.get("/v1/recommend", token=visitor).status == 401
    assert send(shop.browser, visitor).status == 401
    assert not shop.secret.post("/v1/users/merge", {"token": visitor, "to": "gus"}).json["merged"]
    assert shop.secret.post("/v1/users/merge", {"token": customer, "to": "gus"}).status == 400
    assert shop.secret.get("/v1/profile", user="gus").json["likes"] == []

    shop.secret.delete("/v1/users", id="flo")
    assert [send(shop.browser, token).status for token in (visitor, customer)] == [401, 401]
    again = shop.secret.post("/v1/tokens", {"user_id": "flo"}).json["token"]
    assert shop.browser.get("/v1/profile", token=again).json["likes"] == []


def test_a_merge_by_id_and_its_likely_mistakes(shop):
    visitor = visit(shop.browser)
    send(shop.browser, visitor["token"], item_id="D")
    for body, says in [
        ({"from": "hal", "to": visitor["user_id"]}, "Swap"),
        ({"from": visitor["token"], "to": "hal"}, "Send it as `token`"),
        ({"to": "hal"}, "exactly one"),
    ]:
        assert says in shop.secret.post("/v1/users/merge", body).json["detail"]
    merge = {"from": visitor["user_id"], "to": "hal"}
    assert shop.browser.post("/v1/users/merge", merge).status == 403
    assert shop.secret.post("/v1/users/merge", merge).status == 200
    assert shop.secret.get("/v1/recommend", user="hal").ids[0] == "E"


def test_a_token_outlives_the_key_that_got_it(shop):
    old = with_new_key(shop, "old")
    token = visit(old)["token"]
    keys.revoke(shop.folder, "old")
    assert send(old, token).json["code"] == "invalid_key"
    assert send(shop.browser, token).status == 200


def test_a_flood_from_one_token_is_refused_by_all_workers_together(shop):
    flooder = visit(shop.browser)
    started = time.monotonic()
    answers = [send(shop.browser, flooder["token"], PAGE, copies=20) for _ in range(20)]
    refilled = 2 * (time.monotonic() - started)
    assert 100 <= len(stored(shop, flooder["user_id"])) <= 120 + refilled
    refusal = next(answer for answer in answers if answer.status == 429)
    assert "120 events a minute" in refusal.json["detail"]
    assert 1 <= int(refusal.headers["Retry-After"]) <= 10
    assert "Retry-After" in refusal.headers["Access-Control-Expose-Headers"]
    assert shop.browser.get("/v1/recommend", token=flooder["token"]).status == 200
    assert send(shop.browser, visit(shop.browser)["token"]).status == 200


def test_a_flood_with_many_tokens_stops_only_its_own_address(shop):
    # These addresses are only text in a header.
    def send_from(forwarded):
        headers = {"X-Forwarded-For": forwarded}
        return send(shop.browser, visit(shop.browser)["token"], headers, copies=20)

    # The flooder writes what it likes, and the proxy adds the true address.
    answers = (send_from(f"1.0.0.{number}, 2.0.0.1") for number in range(200))
    assert (
        "One address" in next(answer for answer in answers if answer.status == 429).json["detail"]
    )
    assert send_from("2.0.0.2").status == 200


def test_a_keys_day_is_bounded_and_part_of_it_is_kept_for_customers(client):
    secret, browser = "s" * 20, "b" * 20
    app = client(secret_keys=[secret], browser_keys=[browser], browser_events_per_day=100)

    def accepted(people):
        total = 0
        for person in people:
            made = app.post(
                "/v1/tokens", json=person, headers={"Authorization": f"Bearer {secret}"}
            )
            events = {"events": [{"token": made.json["token"], "item_id": "A"}] * 10}
            answer = app.post(
                "/v1/events", json=events, headers={"Authorization": f"Bearer {browser}"}
            )
            total += answer.json.get("accepted", 0)
        return total

    assert accepted([{}] * 12) == 80
    new_visitor = app.post("/v1/tokens", json={}, headers={"Authorization": f"Bearer {browser}"})
    assert new_visitor.status_code == 429
    assert accepted([{"user_id": number} for number in range(12)]) == 20


def test_browsers_leave_room_on_the_disk(client, monkeypatch):
    app = client(secret_keys=["s" * 20], browser_keys=["b" * 20])
    browser, secret = ({"Authorization": f"Bearer {letter * 20}"} for letter in "bs")
    token = app.post("/v1/tokens", json={}, headers=browser).json["token"]
    events = {"events": [{"token": token, "item_id": "A"}]}
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**11, free=10**9))
    assert app.post("/v1/events", json=events, headers=browser).json["code"] == "store_unavailable"
    assert app.post("/v1/events", json=events, headers=secret).json["accepted"] == 1


def test_a_page_is_not_told_where_the_store_is(client, folder):
    app = client(secret_keys=["s" * 20], browser_keys=["b" * 20])
    browser, secret = ({"Authorization": f"Bearer {letter * 20}"} for letter in "bs")
    token = app.post("/v1/tokens", json={}, headers=browser).json["token"]
    (folder / "live.sqlite").unlink()
    events = {"events": [{"token": token, "item_id": "A"}]}
    told = [app.post("/v1/events", json=events, headers=key).json for key in (browser, secret)]
    assert [problem["code"] for problem in told] == ["store_unavailable"] * 2
    assert [str(folder) in problem["detail"] for problem in told] == [False, True]


def test_a_browser_key_works_from_any_origin_and_no_other_key_does(shop):
    def allowed(server, method="GET", target="/v1/similar?item=A"):
        return server.request(method, target, headers=PAGE).headers["Access-Control-Allow-Origin"]

    assert allowed(replace(shop.browser, key=None), "OPTIONS", "/v1/events") == "*"
    assert allowed(shop.browser) == "*"
    assert allowed(replace(shop.browser, key="revoked")) == "*"
    assert (allowed(shop.public), allowed(shop.secret)) == (None, None)


def test_listed_origins_confine_a_browser_key_too(client):
    app = client(browser_keys=["b" * 20], cors_origins=["https://other.example"])
    assert "Access-Control-Allow-Origin" not in app.options("/v1/events", headers=PAGE).headers


def test_the_script_needs_no_key_and_is_cached(shop):
    anyone = replace(shop.browser, key=None)
    script = anyone.request("GET", "/v1/suchlike.js", headers=PAGE)
    assert b"customElements" in script.body
    assert script.headers["Content-Type"] == "text/javascript; charset=utf-8"
    assert script.headers.get_all("Access-Control-Allow-Origin") == ["*"]
    assert "max-age=3600" in script.headers["Cache-Control"]
    tag = script.headers["ETag"]
    for sent, status in [(tag, 304), (f'"other", W/{tag}', 304), ('"other"', 200)]:
        answer = anyone.request("GET", "/v1/suchlike.js", headers={"If-None-Match": sent})
        assert (answer.status, bool(answer.body)) == (status, status == 200)
