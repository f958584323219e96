import pytest

import suchlike
from catalogs import build_five
from suchlike.commands.demo import FILES


@pytest.fixture(scope="session")
def shop():
    """Shared, so not to be written to."""
    return build_five()


@pytest.fixture(scope="session")
def cinema():
    """The demo films with the real model and no log. Shared, so not to be written to."""
    return suchlike.build(FILES / "films.csv")


@pytest.fixture
def build(tmp_path):
    """Builds the index of a catalog that is given as CSV text, each time into the same folder."""

    def build(text, **settings):
        (tmp_path / "catalog.csv").write_text(text)
        return suchlike.build(
            tmp_path / "catalog.csv", out=tmp_path / "index", encoder="tfidf", **settings
        )

    return build
