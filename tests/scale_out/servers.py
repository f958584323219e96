"""Real servers on 127.0.0.1, each in a folder of its own.

A test that needs a missing program is skipped.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from serving import eventually

INSTALLED = Path(__file__).parents[2] / ".venv-services" / "bin"
PASSWORD = "dummy-s3cret"


def program(name):
    folders = [
        os.environ["PATH"],
        INSTALLED,
        "/usr/sbin",
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
    ]
    return shutil.which(name, path=os.pathsep.join(map(str, folders))) or pytest.skip(
        f"{name} is not installed; .ci/services installs it"
    )


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in range(count)
        ]


def unprivileged(folder):
    """Return the options to run a program in `folder`. PostgreSQL and PgBouncer refuse root."""
    if os.getuid() != 0:
        return {}
    shutil.chown(folder, "nobody")
    return {"user": "nobody"}


class Server:
    stop_signal = signal.SIGKILL

    def __init__(self, folder, command, **options):
        self.folder, self.command, self.options = folder, list(map(str, command)), options
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, stdout=log, stderr=log, **self.options
            )
        eventually(self._is_up, 120)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def probe(self):
        """Raises until the server is ready."""

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(Exception):
            self.probe()
            return True


class Postgres(Server):
    # No checkpoint and no goodbye: the next start recovers as from a crash.
    stop_signal = signal.SIGQUIT

    def __init__(self, folder, primary=None):
        """With a `primary`, it is a standby that streams from it."""
        self.psycopg = pytest.importorskip("psycopg")
        (self.port,) = free_ports(1)
        options = unprivileged(folder)
        (folder / "password").write_text(PASSWORD)
        create = [program("initdb"), "-U", "shop", "-A", "password", "--pwfile", "password"]
        if primary:
            create = [
                program("pg_basebackup"),
                "-d",
                primary.url("postgres"),
                "-R",
                "--checkpoint",
                "fast",
            ]
        subprocess.run(
            [*create, "-D", "data", "--no-sync"],
            cwd=folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **options,
        )
        command = [
            program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            self.port,
            "-k",
            "",
            "-F",
        ]
        super().__init__(folder, command, **options)

    def url(self, database):
        return f"postgresql://shop:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def execute(self, sql, database="postgres"):
        with self.psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.description and cursor.fetchall()

    def probe(self):
        self.execute("SELECT 1")


class PgBouncer(Postgres):
    """One server connection for all its clients, who take turns by the transaction."""

    stop_signal = signal.SIGKILL

    def __init__(self, folder, postgres, ignored):
        """`ignored` is its ignore_startup_parameters."""
        self.psycopg = postgres.psycopg
        (self.port,) = free_ports(1)
        (folder / "users").write_text(f'"shop" "{PASSWORD}"')
        settings = f"""[databases]
            * = host=127.0.0.1 port={postgres.port}
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = {self.port}
            unix_socket_dir =
            auth_type = plain
            auth_file = users
            pool_mode = transaction
            default_pool_size = 1
            ignore_startup_parameters = {ignored}
            """
        (folder / "pgbouncer.ini").write_text(settings)
        Server.__init__(
            self, folder, [program("pgbouncer"), "pgbouncer.ini"], **unprivileged(folder)
        )


class Seaweed(Server):
    def __init__(self, folder):
        self.s3fs = pytest.importorskip("s3fs")
        self.ports = free_ports(8)
        ports = iter(self.ports)
        identity = {"name": "shop", "credentials": [{"accessKey": "dummy", "secretKey": PASSWORD}]}
        (folder / "s3.json").write_text(
            json.dumps({"identities": [identity | {"actions": ["Admin"]}]})
        )
        command = [
            program("weed"),
            "server",
            "-dir=.",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
        ]
        command += [
            "-master.volumeSizeLimitMB=64",
            "-volume.max=40",
            "-volume.minFreeSpace=0",
            "-master.raftHashicorp",
        ]
        command += ["-s3", "-s3.ip.bind=127.0.0.1", "-s3.config=s3.json", "-s3.port.iceberg=0"]
        for service in ("master", "volume", "filer", "s3"):
            port = next(ports)
            command += [f"-{service}.port={port}", f"-{service}.port.grpc={next(ports)}"]
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
        }
        self.port = port
        super().__init__(folder, command)

    def stop(self):
        super().stop()
        for port in self.ports:  # SeaweedFS has no setting for where these go
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    @property
    def files(self):
        endpoint = self.environment["AWS_ENDPOINT_URL"]
        return self.s3fs.S3FileSystem(
            endpoint_url=endpoint, key="dummy", secret=PASSWORD, use_listings_cache=False
        )

    def probe(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        with suppress(FileExistsError):
            self.files.mkdir("shop")
        self.files.pipe_file("shop/probe", b"up")
        assert self.files.cat_file("shop/probe") == b"up"


def dask(folder, *arguments):
    """Each process has a cache and a folder of its own, as it would on another machine."""
    folder.mkdir()
    environment = os.environ | {
        "SUCHLIKE_CACHE": str(folder),
        "TMPDIR": str(folder),
        "HF_HUB_OFFLINE": "1",
    }
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    return Server(folder, [sys.executable, "-m", "dask", *arguments, *local], env=environment)
