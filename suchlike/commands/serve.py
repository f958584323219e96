"""`suchlike serve`."""

import os
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import folder_argument
from suchlike.settings import service_settings
from suchlike_schemas.errors import Error, InvalidInput
from suchlike_schemas.manifest import FORMAT, Manifest

# -P keeps the working folder off the path, where a file of the user's could shadow a library.
_SUCHLIKE_COMMAND = [sys.executable, "-P", "-m", "suchlike"]
_REBUILD_COMMAND = [sys.executable, "-P", "-m", "suchlike.scheduled_rebuild"]


# No option has a default here, since a default would beat the environment and the file.
@click.command(
    cls=Subcommand,
    epilog="Keys come from `suchlike keys`, or from the variables "
    "SUCHLIKE_SECRET_KEYS, SUCHLIKE_PUBLIC_KEYS and SUCHLIKE_BROWSER_KEYS.",
)
@folder_argument
@click.option(
    "--host",
    metavar="H",
    help="the address to listen on; any but 127.0.0.1, the default, needs a key",
)
@click.option("--port", metavar="N", help="8000 by default; 0 takes any free port")
@click.option(
    "--workers", metavar="N", help="worker processes; by default one for each core, up to 4"
)
@click.option(
    "--store", metavar="URL", help="the live store, if it is not the SQLite file in the folder"
)
@click.option(
    "--cors-origins",
    metavar="A,B",
    help="sites whose pages may call the API, such as https://shop.example",
)
@click.option(
    "--public-fields",
    metavar="A,B",
    help="the fields that a public key may use; the title by default",
)
@click.option(
    "--browser-events-per-day",
    metavar="N",
    help="how many events one browser key may send in a day; 100000 by default",
)
@click.option(
    "--trusted-proxies",
    metavar="A,B",
    help="public address ranges whose X-Forwarded-For is believed, such as a CDN's",
)
@click.option(
    "--rebuild-every",
    metavar="TIME",
    help="such as 6h: rebuild this often, if the files or the live writes have changed",
)
@click.option(
    "--access-log/--no-access-log", default=None, help="log every request, not only failures"
)
@click.option(
    "--body-seconds",
    metavar="S",
    help="how long a request's body may take to arrive; 10 by default",
)
@click.option(
    "--shutdown-seconds",
    metavar="S",
    help="how long requests get to finish on shutdown; 25 by default",
)
@click.option("--config", metavar="FILE.toml", help="a file of these settings")
def serve(folder: str, config: str | None, **flags: Any) -> None:
    """Serve the HTTP API and the explorer.

    A flag beats its SUCHLIKE_* variable, which beats the file.
    """
    serve_folder(folder, flags, config)


def serve_folder(
    folder: str,
    flags: dict[str, object],
    config: str | None = None,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """Serve an index until the process is told to stop, after migrating it if need be.

    `on_ready` is given the address once the server answers.
    """
    from suchlike_service import server

    def announce(address: str) -> None:
        # Scripts wait for this line, so it is printed whatever the logging's level and format.
        print(f"Serving {folder} at {address} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        if on_ready:
            on_ready(address)

    settings = service_settings(flags, config)
    manifest = _served_manifest(folder)
    if manifest and settings.rebuild_every and manifest.sources.in_memory:
        raise InvalidInput(
            f"--rebuild-every cannot work: this index's {' and '.join(manifest.sources.in_memory)} came from "
            "memory, not from a file. Build it from files, or call suchlike.build again on your own schedule."
        )
    if manifest and manifest.format < FORMAT:
        _migrate(folder, settings.store)
    server.serve(folder, settings, announce, [*_SUCHLIKE_COMMAND, "evaluate"], _REBUILD_COMMAND)


def _served_manifest(location: str) -> Manifest | None:
    """Return the current generation's manifest, or None for a fault that the workers report."""
    from suchlike_engine.storage.generations.opening import open_folder

    with suppress(Error), closing(open_folder(location)) as folder:
        return folder.manifest(folder.current())
    return None


def _migrate(folder: str, store: str | None) -> None:
    """Migrate in another process, whose memory and threads the workers then do not inherit."""
    import subprocess

    # As a flag, the store's password would show in `ps`.
    environment = os.environ | {"SUCHLIKE_STORE": store or ""}
    migration = subprocess.run([*_SUCHLIKE_COMMAND, "migrate", "--", folder], env=environment)
    if migration.returncode:
        raise click.exceptions.Exit(migration.returncode)
