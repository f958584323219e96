import shutil

import pytest

import suchlike
from serving import serving

CATALOG = """id,title,category,price,tags,supplier
A,Alpha,film,10,space|robot,Hushco
B,Bravo,film,20,space|robot,Hushco
C,Charlie,book,30,space|war,Mumco
D,Delta,book,40,cook|baking,Mumco
E,Echo,film,50,cook|vegan,Hushco
"""


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    home = tmp_path_factory.mktemp("shop")
    (home / "items.csv").write_text(CATALOG)
    roles = {"title": "title", "tags": ["tags", "category", "supplier"]}
    suchlike.build(
        home / "items.csv", out=home / "shop.idx", encoder="onehot", use=["tags"], **roles
    ).close()
    return home / "shop.idx"


@pytest.fixture
def folder(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "shop.idx")


@pytest.fixture(scope="session")
def server(pristine, tmp_path_factory):
    """Keyless, with two workers. A test that changes an item puts it back."""
    copy = shutil.copytree(pristine, tmp_path_factory.mktemp("served") / "shop.idx")
    with serving(copy, "--access-log", "--body-seconds", 1) as running:
        yield running


@pytest.fixture
def client(folder):
    """Makes Flask's test client for some settings, on a folder of the test's own."""
    from suchlike_engine.index import Engine
    from suchlike_service import create_app
    from suchlike_service.settings import ServiceSettings

    index = Engine(folder)
    yield lambda **settings: create_app(index, ServiceSettings(**settings)).test_client()
    index.close()
