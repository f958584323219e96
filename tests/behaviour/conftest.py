import shutil

import pytest

import suchlike
from behaviour.planted import build, walks


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "index"
    build(walks(), out=path).close()
    return path


@pytest.fixture(scope="session")
def index(folder):
    """Shared, so not to be written to."""
    with suchlike.open(folder) as opened:
        yield opened


@pytest.fixture
def own(folder, tmp_path):
    with suchlike.open(shutil.copytree(folder, tmp_path / "index")) as opened:
        yield opened
