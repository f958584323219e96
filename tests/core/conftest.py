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
