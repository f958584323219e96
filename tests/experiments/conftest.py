import shutil

import pytest

import suchlike
from experiments.shop import VARIANTS, build_shop


@pytest.fixture(scope="package")
def built(tmp_path_factory):
    with build_shop(tmp_path_factory.mktemp("shop")) as index:
        index.set_scenario("page", k=3, variants=VARIANTS)
        return index.path


@pytest.fixture
def index(built, tmp_path):
    shutil.copytree(built, tmp_path / "index")
    with suchlike.open(tmp_path / "index") as index:
        yield index
