"""Searches that arrive together share a run of the text model, which changes no answer."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace
from urllib.parse import urlencode

import pandas as pd
import pytest

import suchlike
from query_runs import watch_runs
from serving import serving
from suchlike_engine.index import Engine
from suchlike_schemas.queries import Search, Similar
from suchlike_service import create_app
from suchlike_service.gateway import Gateway
from suchlike_service.settings import ServiceSettings

THINGS = ["kettle", "teapot", "saucepan", "blanket", "lantern", "backpack", "umbrella", "hammock"]
KINDS = ["steel", "green", "small", "folding", "waterproof"]
TEXTS = [f"{kind} {thing}" for kind in KINDS for thing in THINGS]
# Each of these is encoded as another text than was typed, in a run of its own, or not at all.
UNUSUAL = ["waterprof backpack", '"green kettle" -small', "small steel " * 9, "zzqxv", "😀", " "]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("batches") / "shop.idx"
    about = [f"A {text} that will last for years, at home or on a trip." for text in TEXTS]
    catalog = pd.DataFrame({"id": range(len(TEXTS)), "title": TEXTS, "description": about})
    suchlike.build(catalog, out=path, title="title", text=["description"]).close()
    return path


def test_searches_at_once_are_answered_as_they_are_one_by_one(shop):
    texts = [text for pair in zip(TEXTS, UNUSUAL * 7, strict=False) for text in pair] + TEXTS * 3
    with serving(shop, "--workers", 1) as server, ThreadPoolExecutor(8) as pool:
        one_by_one = [server.get("/v1/search", q=text).body for text in texts]
        by_get = pool.map(lambda text: server.get("/v1/search", q=text).body, texts)
        by_post = pool.map(lambda text: server.post("/v1/search", {"q": text}).body, texts)
        assert list(by_get) == list(by_post) == one_by_one
    assert json.loads(one_by_one[0])["results"][0]["why"]["signals"]["meaning"] > 0


async def search(gateway, method, parameters, headers):
    """Hand the gateway a request as granian does, and return the status of its answer."""
    statuses = []

    async def read():
        return json.dumps(parameters).encode(), True

    scope = SimpleNamespace(
        method=method,
        path="/v1/search",
        query_string=urlencode(parameters) if method == "GET" else "",
        client="127.0.0.1:1",
        headers={"host": "localhost", "content-type": "application/json"} | headers,
    )
    protocol = SimpleNamespace(
        reader=lambda: SimpleNamespace(read=read),
        write_bytes=lambda status, headers, body: statuses.append(status),
    )
    await gateway(scope, protocol)
    return statuses[0]


@contextmanager
def watched_gateway(shop, monkeypatch):
    """Yield a worker's gateway, and the list of how many texts each run of its model has."""
    with closing(Engine(shop, serving=True)) as engine:
        engine.warm_up()
        gateway = Gateway(create_app(engine, ServiceSettings()), 1, on_stop=lambda: None)
        yield gateway, watch_runs(engine.snapshot().model, monkeypatch)


def test_only_searches_that_will_be_answered_join_a_batch(shop, monkeypatch):
    requests = [
        ("GET", {"q": "steel kettle"}, {}),
        ("GET", {"q": "green teapot"}, {"authorization": "Bearer wrong"}),
        ("GET", {"q": "small lantern", "k": "many"}, {}),
        ("POST", {"q": " Folding  HAMMOCK"}, {}),
        ("GET", {"q": "green umbrella"}, {}),
        ("GET", {"q": "small blanket"}, {}),
        ("GET", {"q": "steel lantern"}, {}),
    ]

    async def at_once(gateway):
        return await asyncio.gather(*(search(gateway, *request) for request in requests))

    with watched_gateway(shop, monkeypatch) as (gateway, runs):
        assert asyncio.run(at_once(gateway)) == [200, 401, 400, 200, 200, 200, 200]
    assert runs == [4, 1]


def test_a_search_that_is_left_over_shares_a_run_with_those_that_came_meanwhile(shop, monkeypatch):
    async def shopper(gateway, texts):
        for text in texts:
            assert await search(gateway, "GET", {"q": text}, {}) == 200
            await asyncio.sleep(0)  # the next request comes in through the event loop

    async def five_shoppers(gateway):
        await asyncio.gather(*(shopper(gateway, TEXTS[first:8:5]) for first in range(5)))

    with watched_gateway(shop, monkeypatch) as (gateway, runs):
        asyncio.run(five_shoppers(gateway))
    assert runs == [4, 4]


def test_the_searches_of_one_request_share_runs_and_keep_their_answers(shop, monkeypatch):
    queries = [Search(q=text) for text in TEXTS[:6]]
    queries.insert(1, Similar(item="0"))
    with closing(Engine(shop, serving=True)) as engine:
        engine.warm_up()
        one_by_one = [engine.ask_json(query) for query in queries]
        runs = watch_runs(engine.snapshot().model, monkeypatch)
        assert engine.ask_batch_json(queries) == one_by_one
    assert runs == [4, 2]
