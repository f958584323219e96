"""`suchlike serve`."""

import os
import sys
from contextlib import closing, suppress
from typing import Any

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import folder_argument
from suchlike.settings import service_settings
from suchlike_schemas.errors import Error

# -P keeps the working folder off the path, where a file of the user's could shadow a library.
_SUCHLIKE_COMMAND = [sys.executable, "-P", "-m", "suchlike"]


# No option has a default here, since a default would beat the environment and the file.
@click.command(
    cls=Subcommand,
    epilog="Keys come from `suchlike keys`, or from SUCHLIKE_SECRET_KEYS and SUCHLIKE_PUBLIC_KEYS.",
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


def serve_folder(folder: str, flags: dict[str, object], config: str | None = None) -> None:
    """Serve an index until the process is told to stop, after migrating it if need be."""
    from suchlike_service import server

    def announce(address: str) -> None:
        # Scripts wait for this line, so it is printed whatever the logging's level and format.
        print(f"Serving {folder} at {address} (Ctrl-C stops it)", file=sys.stderr, flush=True)

    settings = service_settings(flags, config)
    if _is_outdated(folder):
        _migrate(folder, settings.store)
    server.serve(folder, settings, announce, [*_SUCHLIKE_COMMAND, "evaluate"])


def _is_outdated(location: str) -> bool:
    """Tell whether an index has an older format. The workers report any other fault in it."""
    from suchlike_engine.storage.generations.opening import open_folder
    from suchlike_schemas.manifest import FORMAT

    with suppress(Error), closing(open_folder(location)) as folder:
        return folder.manifest(folder.current()).format < FORMAT
    return False


def _migrate(folder: str, store: str | None) -> None:
    """Migrate in another process, whose memory and threads the workers then do not inherit."""
    import subprocess

    # As a flag, the store's password would show in `ps`.
    environment = os.environ | {"SUCHLIKE_STORE": store or ""}
    migration = subprocess.run([*_SUCHLIKE_COMMAND, "migrate", "--", folder], env=environment)
    if migration.returncode:
        raise click.exceptions.Exit(migration.returncode)
