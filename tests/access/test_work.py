"""A public request has a budget of work. scripts/public_work.py measures what the budget allows."""

import numpy as np
import pandas as pd
import pytest

import suchlike
from access.shop import public_client
from suchlike_engine.pipeline.cursor import next_cursor
from suchlike_engine.pipeline.rankers.similar import SimilarRanker
from suchlike_schemas import limits

SIZE, BRAND = 1_200, 60
FIELDS = ["title", "brand", "price", "manual"]
SIMILAR = {"item": "0"}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Items of one brand are nearest each other."""
    rng = np.random.default_rng(0)
    rows = np.arange(SIZE)
    vectors = rng.normal(size=(SIZE // BRAND, 16))[rows // BRAND] + 0.05 * rng.normal(
        size=(SIZE, 16)
    )
    items = pd.DataFrame(
        {
            "id": rows,
            "title": "Wool Cap",
            "brand": [f"b{row // BRAND}" for row in rows],
            "price": rows,
        }
    )
    items["manual"] = "short"
    items.loc[1:10, "manual"] = "x" * 900_000
    folder = tmp_path_factory.mktemp("work") / "index"
    with suchlike.build(items, out=folder, vectors=vectors, tags="brand") as built:
        yield built


@pytest.fixture(scope="module")
def client(index):
    with public_client(index.path, FIELDS) as opened:
        yield opened


def batch(client, kind, query, times=1):
    return client.post(
        "/v1/batch", json={"queries": [{kind: {"fields": ["title"]} | query}] * times}
    )


@pytest.mark.parametrize(
    ("kind", "query", "times", "named"),
    [
        ("similar", SIMILAR | {"k": 1_000, "diversity": 0.9}, 100, "`diversity`"),
        ("similar", SIMILAR | {"k": 1_000}, 4, "`k`"),
        ("similar", SIMILAR, 100, "the number of queries"),
        (
            "similar",
            SIMILAR | {"k": 1_000, "diversity": 0.9, "distinct": "brand"},
            1,
            "`diversity`",
        ),
        ("similar", SIMILAR | {"distinct": "brand"}, 10, "`distinct`"),
        ("similar", SIMILAR | {"min_score": 0}, 10, "`min_score`"),
        ("similar", SIMILAR | {"among": [1] * 50_000}, 1, "`among`"),
        ("similar", SIMILAR | {"exclude": [1] * 5_000}, 10, "`exclude`"),
        (
            "similar",
            SIMILAR | {"cursor": next_cursor([], [str(row) for row in range(999)])},
            30,
            "`cursor`",
        ),
        ("similar", SIMILAR | {"filter": " OR ".join(["price>1"] * 100)}, 1, "`filter`"),
        ("similar", SIMILAR | {"filter": "(" * 20_000}, 1, "`filter`"),
        (
            "similar",
            SIMILAR | {"filter": " OR ".join([f"price IN {list(range(60))}"] * 8)},
            1,
            "`filter`",
        ),
        ("similar", SIMILAR | {"fields": ["title"] * 5_000}, 1, "`fields`"),
        ("recommend", {"likes": list(range(100)), "dislikes": list(range(100))}, 10, "`likes`"),
        ("search", {"q": "wool " * 400}, 1, "`q`"),
        ("search", {"q": "\ufdfa" * 100}, 1, "`q`"),  # one character that stands for four words
    ],
    ids=lambda value: str(value)[:20],
)
def test_too_much_work_is_refused_before_any_is_done(
    client, monkeypatch, kind, query, times, named
):
    monkeypatch.setattr(
        "suchlike_engine.index.answer", lambda *_: pytest.fail("A query was answered")
    )
    problem = batch(client, kind, query, times).json
    assert (problem["status"], problem["code"]) == (400, "over_limit")
    assert f"the limit with a public key is {limits.PUBLIC_WORK}" in problem["detail"]
    assert named in problem["detail"]


def test_a_single_query_has_the_same_limit_and_a_secret_key_has_none(client, index):
    assert client.post("/v1/search", json={"q": "wool " * 400}).json["code"] == "over_limit"
    assert (
        len(index.search("wool " * 400, k=1_000, diversity=0.9, distinct="price", fields=[]))
        == 1_000
    )


@pytest.mark.parametrize(
    ("kind", "query", "times"),
    [
        ("similar", SIMILAR | {"k": 4}, 48),
        ("similar", SIMILAR | {"k": 1_000, "diversity": 0.5}, 1),
        (
            "recommend",
            {
                "likes": list(range(30)),
                "k": 20,
                "diversity": 0.3,
                "filter": "price > 3 AND brand != b7",
            },
            10,
        ),
        ("recommend", {"likes": list(range(20)), "k": 12, "distinct": "brand"}, 6),
        (
            "search",
            {"q": "a warm wool cap for a child " * 10, "k": 100, "exclude": list(range(1_000))},
            2,
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_real_pages_are_within_the_limit(client, kind, query, times):
    answers = batch(client, kind, query, times).json["answers"]
    assert [len(answer["results"]) for answer in answers] == [query["k"]] * times


def test_a_bad_filter_is_still_its_own_querys_problem(client):
    queries = [
        {"search": {"q": "cap", "filter": "price >"}},
        {"search": {"q": "cap", "fields": []}},
    ]
    bad, good = client.post("/v1/batch", json={"queries": queries}).json["answers"]
    assert (bad["code"], len(good["results"])) == ("invalid_filter", 10)


def test_large_items_are_bounded(client, index):
    query = SIMILAR | {"among": list(range(1, 11))}
    problem = client.post("/v1/similar", json=query).json
    assert problem["code"] == "over_limit"
    assert f"{limits.PUBLIC_ANSWER_BYTES:,} bytes" in problem["detail"]
    five = query | {"k": 5, "fields": ["manual"]}
    assert client.post("/v1/similar", json=five).status_code == 200
    assert [answer["code"] for answer in batch(client, "similar", five, 2).json["answers"]] == [
        "over_limit"
    ] * 2
    assert len(index.similar(**query)) == 10


def test_a_public_distinct_page_takes_two_rounds_and_is_the_same_page(client, index, monkeypatch):
    expected = [hit.id for hit in index.similar("0", distinct="brand", k=15, fields=[])]
    rounds = []
    top = SimilarRanker.retrieve
    monkeypatch.setattr(
        SimilarRanker, "retrieve", lambda *arguments: rounds.append(1) or top(*arguments)
    )
    found = client.get("/v1/similar?item=0&distinct=brand&k=15&fields=").json["results"]
    assert [hit["id"] for hit in found] == expected
    assert (len(expected), len(rounds)) == (15, 2)


@pytest.mark.parametrize("diversity", [0.3, 0.8])
def test_diversity_is_maximal_marginal_relevance(diversity):
    rng = np.random.default_rng(0)
    items = pd.DataFrame(
        {"id": range(60), "tags": [rng.choice(list("abcdefgh"), 3).tolist() for _ in range(60)]}
    )
    with suchlike.build(items, vectors=rng.normal(size=(60, 6)), tags="tags", use="tags") as index:
        cosines = {
            item: {hit.id: hit.score for hit in index.similar(item, k=60)} for item in index.ids()
        }
        first = index.similar("0", k=6, diversity=diversity)
        second = index.similar("0", k=6, diversity=diversity, cursor=first.next)
    picks = []
    for _ in range(2):
        left = {item: score for item, score in cosines["0"].items() if item not in picks}
        highest = max(map(abs, left.values()))
        for _ in range(6):
            values = {
                item: (1 - diversity) * score / highest
                - diversity * max([0, *(cosines[item][pick] for pick in picks)])
                for item, score in left.items()
                if item not in picks
            }
            picks.append(max(values, key=values.get))
    assert [hit.id for hit in (*first, *second)] == picks


def test_a_deep_diverse_page_is_priced_by_the_results_that_it_picks(client):
    query = {"offset": 900, "k": 5}
    assert batch(client, "search", query, 4).status_code == 200
    assert batch(client, "search", query | {"diversity": 0.5}, 4).json["code"] == "over_limit"


def test_the_searches_of_a_public_request_share_a_limit_on_the_words_they_read(
    client, index, monkeypatch
):
    monkeypatch.setattr(limits, "PUBLIC_WORD_PLACES", 8 * SIZE)
    query = {"q": "wool cap"}
    answers = batch(client, "search", query, 8).json["answers"]
    assert len(answers[0]["results"]) == 10
    assert answers[-1]["code"] == "over_limit"
    assert f"{8 * SIZE:,} times in the catalog" in answers[-1]["detail"]
    # The next request starts afresh, and a secret key has no such limit.
    assert "results" in batch(client, "search", query).json["answers"][0]
    monkeypatch.setattr(limits, "PUBLIC_WORD_PLACES", 1)
    assert client.get("/v1/search?q=wool+cap").json["code"] == "over_limit"
    assert len(index.search("wool cap")) == 10
