import shutil

import pytest

import suchlike
from behaviour.planted import build, walks
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_indexer import assembly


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
    """A copy that a test may write to."""
    with suchlike.open(shutil.copytree(folder, tmp_path / "index")) as opened:
        yield opened


@pytest.fixture
def fixed_point_folder(tmp_path, monkeypatch):
    """The same index, built as a very large catalog's would be."""
    monkeypatch.setattr(assembly, "FIXED_POINT_ABOVE", 0)
    build(walks(), out=tmp_path / "fixed").close()
    return tmp_path / "fixed"


@pytest.fixture
def configure(monkeypatch):
    """Return a function that overrides one number for every model, including those now open."""

    def override(stage, name, value):
        monkeypatch.setattr(type(getattr(BehaviourConfig(), stage)), name, value)

    return override
