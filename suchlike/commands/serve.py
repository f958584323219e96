"""suchlike serve"""

import argparse
import os
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from suchlike_schemas.errors import Error

_SUCHLIKE = [sys.executable, "-P", "-m", "suchlike"]


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "serve",
        help="serve the HTTP API and the explorer",
        description="Serve the HTTP API and the explorer. A flag beats its SUCHLIKE_* variable, which beats the file.",
        epilog="Keys come from `suchlike keys`, or from SUCHLIKE_SECRET_KEYS and SUCHLIKE_PUBLIC_KEYS.",
    )
    add = parser.add_argument
    add("folder", metavar="DIR", help="the index folder")
    add(
        "--host",
        metavar="H",
        help="the address to listen on; any but 127.0.0.1, the default, needs a key",
    )
    add("--port", metavar="N", help="8000 by default; 0 takes any free port")
    add("--workers", metavar="N", help="worker processes; by default one for each core, up to 4")
    add("--store", metavar="URL", help="the live store, if it is not the SQLite file in the folder")
    add(
        "--cors-origins",
        metavar="A,B",
        help="sites whose pages may call the API, such as https://shop.example",
    )
    add(
        "--public-fields",
        metavar="A,B",
        help="the fields that a public key may use; the title by default",
    )
    add(
        "--access-log",
        action=argparse.BooleanOptionalAction,
        help="log every request, not only failures",
    )
    add(
        "--body-seconds",
        metavar="S",
        help="how long a request's body may take to arrive; 10 by default",
    )
    add(
        "--shutdown-seconds",
        metavar="S",
        help="how long requests get to finish on shutdown; 25 by default",
    )
    add("--config", metavar="FILE.toml", type=Path, help="a file of these settings")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from suchlike_service.settings import ServiceSettings

    flags = {name: getattr(arguments, name, None) for name in ServiceSettings.__struct_fields__}
    serve_folder(arguments.folder, flags, arguments.config)


def serve_folder(folder: str, flags: dict[str, object], config: Path | None = None) -> None:
    from suchlike_service.server import serve
    from suchlike_service.settings import load_settings

    def announce(address: str) -> None:
        print(f"Serving {folder} at {address} (Ctrl-C stops it)", file=sys.stderr, flush=True)

    settings = load_settings(flags, config)
    if _is_outdated(folder):
        _migrate(folder, settings.store)
    serve(folder, settings, announce, [*_SUCHLIKE, "evaluate"])


def _is_outdated(location: str) -> bool:
    from suchlike_engine.storage.generations.folder import IndexFolder
    from suchlike_schemas.manifest import FORMAT

    with (
        suppress(Error),
        closing(IndexFolder(location)) as folder,
    ):  # the workers say what else is wrong with it
        return folder.manifest(folder.current()).format < FORMAT
    return False


def _migrate(folder: str, store: str | None) -> None:
    """In a process of its own, whose memory and OpenMP threads the workers then do not inherit."""
    import subprocess

    environment = os.environ | {
        "SUCHLIKE_STORE": store or ""
    }  # not a flag, as `ps` would show its password
    if status := subprocess.run([*_SUCHLIKE, "migrate", "--", folder], env=environment).returncode:
        raise SystemExit(status)
