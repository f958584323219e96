"""Dask, S3 and PostgreSQL at once, behind two real replicas."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest

import suchlike
from scale_out.servers import PASSWORD, dask, free_ports
from serving import eventually, serving
from storage.traffic import TAGS, Traffic
from suchlike.cli import main
from suchlike_engine.index import Engine
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_indexer.embedding import encode as embedding
from suchlike_indexer.embedding.models import DEFAULT_MODEL, prepare_model
from suchlike_schemas.errors import ModelUnavailable

ITEMS = 300


@pytest.fixture(scope="module")
def model():
    try:
        return str(prepare_model(DEFAULT_MODEL))
    except ModelUnavailable as problem:
        pytest.skip(str(problem))


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and each worker's process by its name."""
    distributed = pytest.importorskip("distributed")
    (port,) = free_ports(1)
    address, options = f"tcp://127.0.0.1:{port}", ["--no-nanny", "--nthreads", "1"]
    with ExitStack() as stack:
        stack.enter_context(dask(tmp_path / "scheduler", "scheduler", "--port", port))
        workers = {
            name: stack.enter_context(
                dask(tmp_path / name, "worker", address, "--name", name, *options)
            )
            for name in ("doomed", "spared")
        }
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


@pytest.fixture
def files(tmp_path):
    rng = random.Random(0)
    items = [
        f"i{n},A story about {' and '.join(rng.sample(TAGS, 3))} in part {n},{n}"
        for n in range(ITEMS)
    ]
    events = [
        f"u{user},i{(user + rng.randrange(9)) % ITEMS}" for user in range(200) for _ in range(5)
    ]
    (tmp_path / "catalog.csv").write_text("\n".join(["id,title,price", *items]))
    (tmp_path / "log.csv").write_text("\n".join(["user_id,item_id", *events]))
    return tmp_path / "catalog.csv", tmp_path / "log.csv"


def kill_at_work(worker):
    """It unpacks the model as its first task begins."""
    eventually(lambda: list(worker.folder.glob("shared/*")))
    worker.stop()


def test_a_shop_loses_a_worker_and_its_database_and_nothing_else(
    model, cluster, files, place, database, postgres, tmp_path, monkeypatch, capsys
):
    address, workers = cluster
    monkeypatch.setattr(embedding, "_TASK_TEXTS", 20)
    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(kill_at_work, workers["doomed"])
        built = suchlike.build(*files, out=place, model=model, store=database, cluster=address)
        killed.result()
    with built, suchlike.build(*files, model=model) as local:
        np.testing.assert_allclose(built.vectors(), local.vectors(), atol=1e-5)
        for user in ("u1", "u2", "u3"):
            assert [hit.id for hit in built.recommend(user)] == [
                hit.id for hit in local.recommend(user)
            ]

    main(["keys", "add", place])
    key, traffic = capsys.readouterr().out.strip(), Traffic(title="A new story")

    def replica(name):
        return serving(
            place, "--store", database, workers=1, env={"SUCHLIKE_CACHE": str(tmp_path / name)}
        )

    with replica("one") as one, replica("two") as two:
        assert two.get("/v1/similar", item="i0").status == 401
        one.key = two.key = key
        assert (
            one.post("/v1/items", {"items": [{"id": "fresh", "title": "Zebra crossing"}]}).status
            == 200
        )
        assert one.get("/v1/search", q="zebra").ids[0] == "fresh"
        eventually(lambda: two.get("/v1/search", q="zebra").ids == ["fresh"])

        with traffic.on(one, two, pause=0.1):
            eventually(lambda: traffic.writes[200] > 10)
            postgres.stop()
            try:
                reads = traffic.reads[200]
                eventually(lambda: traffic.writes[503] > 10 and traffic.reads[200] > reads + 10)
            finally:
                postgres.start()
            writes = traffic.writes[200]
            eventually(lambda: traffic.writes[200] > writes + 10)
            suchlike.rebuild(place, store=database).close()
            newest = open_folder(place).current()
            eventually(
                lambda: all(
                    server.get("/v1/status").json["generation"] == newest for server in (one, two)
                )
            )
        assert PASSWORD not in one.log + two.log

    assert set(traffic.reads) == {200} and set(traffic.writes) == {200, 503}
    monkeypatch.setenv("SUCHLIKE_CACHE", str(tmp_path / "a machine that has seen nothing"))
    with closing(Engine(place, database)) as index:
        traffic.check(index)
        assert PASSWORD not in (index.folder.load().path / "manifest.json").read_text()
