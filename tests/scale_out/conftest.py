import secrets
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from scale_out.servers import Postgres, Seaweed
from suchlike_engine.storage.generations import bucket_folder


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
        patch.setattr(bucket_folder, "POLL_SECONDS", 0.5)
        with server:
            yield server


@pytest.fixture
def start_server():
    """Starts a server that lasts for one test, in a folder that any user can be given."""
    with ExitStack() as stack:

        def start(kind, *arguments):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            return stack.enter_context(kind(folder, *arguments))

        yield start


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
