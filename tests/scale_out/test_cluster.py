import os

import pytest

from scale_out.servers import dask, free_ports
from suchlike_indexer.workers import cluster
from suchlike_indexer.workers.opening import open_pool
from suchlike_schemas.errors import BuildRefused, InvalidInput

pytest.importorskip("distributed")


def test_a_missing_scheduler_and_a_cluster_without_workers_are_named(tmp_path, monkeypatch):
    (port,) = free_ports(1)
    address = f"tcp://127.0.0.1:{port}"
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with (
        pytest.raises(InvalidInput, match=f"No Dask scheduler answers at '{address}'"),
        open_pool(address),
    ):
        pass
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 120)
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    scheduler = dask(tmp_path / "scheduler", "scheduler", "--port", port)
    with scheduler, pytest.raises(BuildRefused, match=f"dask worker {address}"), open_pool(address):
        pass


def test_a_build_ends_when_the_last_worker_dies(tmp_path, monkeypatch):
    (port,) = free_ports(1)
    address = f"tcp://127.0.0.1:{port}"
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 120)
    with (
        dask(tmp_path / "scheduler", "scheduler", "--port", port),
        dask(tmp_path / "worker", "worker", address, "--nthreads", 1, "--no-nanny"),
        open_pool(address) as pool,
    ):
        assert list(pool.map(abs, [-1])) == [1]
        monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
        with pytest.raises(BuildRefused, match="has had no workers"):
            list(pool.map(os._exit, [1] * 5))
