import shutil

import pytest

import suchlike
from behaviour.planted import build, walks
from suchlike_engine.behaviour.config import BehaviourConfig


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
def configure(monkeypatch):
    """Return a function that overrides one number for every model, including those now open."""

    def override(stage, name, value):
        monkeypatch.setattr(type(getattr(BehaviourConfig(), stage)), name, value)

    return override
