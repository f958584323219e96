import pytest

import suchlike
from search.samples import FILMS, build_shop, table


@pytest.fixture(scope="session")
def films():
    """With the real model. Shared, so not to be written to."""
    return suchlike.build(table(FILMS), tags="cast", text="description")


@pytest.fixture(scope="session")
def hardware():
    """With no model. Shared, so not to be written to."""
    return build_shop()
