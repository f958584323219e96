import pytest

from suchlike_indexer.reading import read
from suchlike_schemas.settings import Settings


@pytest.fixture
def save(tmp_path):
    def save(content, name="items.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def load(save):
    """Reads a catalog, and perhaps a log, from their contents."""

    def load(catalog, log=None, name="items.csv", log_name="log.csv", **settings):
        catalog = save(catalog, name) if isinstance(catalog, str | bytes) else catalog
        return read(
            catalog,
            save(log, log_name) if isinstance(log, str | bytes) else log,
            Settings(**settings),
        )

    return load
