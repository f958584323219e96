"""Known answers, through real workers."""

import pytest

import suchlike

# Each request has a new connection, and so goes to either worker.
ON_EVERY_WORKER = range(12)


@pytest.fixture
def restored(server):
    original = server.get("/v1/items", id="B").json
    yield
    server.post("/v1/items", {"items": [original]})


def test_exclude_still_gives_k(server):
    assert server.get("/v1/recommend", likes="A", exclude="B", k=2).ids == ["C", "D"]


def test_among_is_not_padded(server):
    assert server.get("/v1/recommend", likes="A", among=["C", "D"]).ids == ["C", "D"]


def test_among_nothing_gives_nothing(server):
    assert server.get("/v1/recommend", likes="A", among="").ids == []


def test_a_user_who_has_seen_everything(server):
    server.post("/v1/events", {"events": [{"user_id": "all", "item_id": item} for item in "ABCDE"]})
    assert server.get("/v1/recommend", user="all").ids == []


def test_a_pair_scores_the_same_everywhere(server, pristine):
    query = {"item": "B", "k": 2}
    answers = [
        server.get("/v1/similar", **query).json,
        server.post("/v1/similar", query).json,
        server.post("/v1/batch", {"queries": [{"similar": query}]}).json["answers"][0],
    ]
    for answer in answers:
        assert [(hit["id"], hit["score"]) for hit in answer["results"]] == [("A", 1.0), ("C", 0.5)]
    with suchlike.open(pristine) as index:
        assert [hit.score for hit in index.similar("B", k=2)] == [1.0, 0.5]


def test_the_cursor(server):
    first = server.get("/v1/recommend", likes="A", k=2)
    second = server.get("/v1/recommend", likes="A", k=2, cursor=first.json["next"])
    assert (first.ids, second.ids, second.json["next"]) == (["B", "C"], ["D", "E"], None)


def test_a_filter_does_not_apply_to_the_seed(server):
    assert server.get("/v1/similar", item="A", filter="category = book").ids == ["C", "D"]


@pytest.mark.parametrize(
    ("typo", "meant"), [({"filter": "categry = book"}, "category"), ({"filtr": "x"}, "filter")]
)
def test_a_typo_suggests_the_name(server, typo, meant):
    answer = server.get("/v1/similar", item="A", **typo)
    assert answer.status == 400
    assert f"Did you mean {meant!r}?" in answer.json["detail"]


def test_unknown_ids(server):
    answer = server.get("/v1/recommend", likes=["A", "ghost"])
    assert (answer.ids, answer.json["unknown"]) == (
        server.get("/v1/recommend", likes="A").ids,
        ["ghost"],
    )
    missing = server.get("/v1/similar", item="ghost")
    assert (missing.status, missing.json["code"]) == (404, "unknown_item")


def test_an_event_counts_at_once_and_only_once(server):
    server.post("/v1/events", {"events": [{"user_id": "u", "item_id": "A", "type": "like"}]})
    assert server.get("/v1/recommend", user="u").ids[0] == "B"
    viewed = {"events": [{"user_id": "u", "item_id": "B", "type": "view", "event_id": "e1"}]}
    assert [server.post("/v1/events", viewed).json["accepted"] for _ in range(2)] == [1, 0]
    assert all("B" not in server.get("/v1/recommend", user="u").ids for _ in ON_EVERY_WORKER)


def test_a_bad_event_fails_its_whole_batch(server):
    events = [
        {"user_id": "half", "item_id": "A"},
        {"user_id": "half", "item_id": "B", "timestamp": "soon"},
    ]
    assert server.post("/v1/events", {"events": events}).status == 400
    assert server.get("/v1/profile", user="half").json["likes"] == []


@pytest.mark.parametrize(("a", "d", "first"), [(5, 1, "B"), (1, 5, "E")])
def test_ratings(server, a, d, first):
    events = [
        {"user_id": f"r{a}", "item_id": item, "rating": rating}
        for item, rating in (("A", a), ("D", d))
    ]
    server.post("/v1/events", {"events": events})
    assert server.get("/v1/recommend", user=f"r{a}").ids[0] == first


def test_forgetting(server):
    server.post("/v1/events", {"events": [{"user_id": 7, "item_id": "D"}]})
    assert server.get("/v1/profile", user=7).json["likes"] == [{"id": "D", "title": "Delta"}]
    assert server.delete("/v1/users", id=7).status == 200
    assert all(server.get("/v1/recommend", user=7).json["fallback"] for _ in ON_EVERY_WORKER)


def test_a_deleted_item_is_not_popular(server, restored):
    server.post(
        "/v1/events", {"events": [{"user_id": f"fan{n}", "item_id": "B"} for n in range(20)]}
    )
    assert server.get("/v1/recommend", user="stranger").ids[0] == "B"
    assert server.delete("/v1/items", id=["B", "ghost"]).json == {
        "accepted": 1,
        "unknown": ["ghost"],
    }
    assert all("B" not in server.get("/v1/recommend", user="stranger").ids for _ in ON_EVERY_WORKER)


def test_an_upsert_changes_filters_and_neighbours(server, restored):
    server.post(
        "/v1/items", {"items": [{"id": "B", "category": "book", "tags": ["cook", "baking"]}]}
    )
    for _ in ON_EVERY_WORKER:
        assert server.get("/v1/similar", item="A", filter="category = film").ids == ["E"]
        hits = server.get("/v1/similar", item="D").json["results"]
        assert [hit["score"] for hit in hits if hit["id"] == "B"] == [1.0]


def test_a_batch_answers_each_query_in_turn(server):
    queries = [
        {"search": {"q": "delta", "k": 1}},
        {"similar": {"item": "ghost"}},
        {"recommend": {"likes": ["D"]}},
    ]
    found, missing, liked = server.post("/v1/batch", {"queries": queries}).json["answers"]
    assert (found["results"][0]["id"], missing["code"], liked["results"][0]["id"]) == (
        "D",
        "unknown_item",
        "E",
    )


def test_browsing(server):
    query = {"q": "cha", "filter": "category = book", "fields": ["price"]}
    for answer in (server.get("/v1/suggest", **query), server.post("/v1/suggest", query)):
        assert answer.json["suggestions"] == [
            {"id": "C", "title": "Charlie", "item": {"price": 30}}
        ]
    assert server.get("/v1/suggest", q="cha", filter="category = film").json["suggestions"] == []
    fields = {field["name"]: field for field in server.get("/v1/fields").json["fields"]}
    assert (fields["price"]["low"], fields["price"]["high"]) == (10, 50)
    assert server.get("/v1/status").json["items"] == 5
