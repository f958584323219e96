"""Open the pool that a build's settings name."""

from collections.abc import Iterator
from contextlib import contextmanager

from suchlike_indexer.workers.pool import Pool


@contextmanager
def open_pool(cluster: str | None) -> Iterator[Pool]:
    """Open a pool on the Dask scheduler at this address, or in this process if there is none."""
    if cluster:
        from suchlike_indexer.workers.cluster import connect

        with connect(cluster) as pool:
            yield pool
    else:
        yield Pool()
