import secrets
import tempfile
from pathlib import Path

import pytest

from scale_out.servers import Postgres, Seaweed


@pytest.fixture(scope="package")
def postgres():
    # Not under pytest's own folder, which is closed to the user that PostgreSQL runs as.
    with tempfile.TemporaryDirectory() as folder, Postgres(Path(folder)) as server:
        yield server


@pytest.fixture(scope="package")
def s3(tmp_path_factory):
    server = Seaweed(tmp_path_factory.mktemp("s3"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        with server:
            yield server


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """What is opened after `machine(name)` has that machine's cache and no other."""

    def move_to(name):
        monkeypatch.setenv("SUCHLIKE_CACHE", str(tmp_path / name))
        return tmp_path / name

    move_to("first")
    return move_to


@pytest.fixture
def database(postgres):
    name = f"shop_{secrets.token_hex(4)}"
    postgres.execute(f"CREATE DATABASE {name}")
    return postgres.url(name)


@pytest.fixture
def place(s3, machine):
    return f"s3://shop/índice-{secrets.token_hex(4)}"
