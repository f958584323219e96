"""`suchlike build` and `suchlike rebuild`."""

import atexit
import gc
import shlex
import sys
from typing import Any

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import events_option, folder_argument, settings_flags, store_option
from suchlike.settings import build_settings

# A build makes many objects and few cycles, so it looks for cycles only after this many new ones.
_GC_THRESHOLD = 100_000
# A thread that runs native code beside one that runs Python waits this long for the GIL after each call.
_SWITCH_SECONDS = 0.0001

_force_option = click.option(
    "--force", is_flag=True, help="build although the catalog or the log has shrunk by over half"
)
_prefer_file_option = click.option(
    "--prefer-file", is_flag=True, help="drop the values that upserts have laid over the file's"
)


@click.command(
    cls=Subcommand, epilog="Example: suchlike build films.csv --events views.csv --out films.idx"
)
@click.argument("catalog")
@events_option
@click.option("--out", metavar="DIR", required=True, help="the index folder, or an s3:// address")
@click.option(
    "--vectors", metavar="FILE.npy", help="your own embeddings, one row an item, in place of SBERT"
)
@_force_option
@_prefer_file_option
@store_option
@settings_flags
def build(
    catalog: str,
    events: tuple[str, ...],
    out: str,
    vectors: str | None,
    force: bool,
    prefer_file: bool,
    store: str | None,
    config: str | None,
    **flags: Any,
) -> None:
    """Turn a catalog, and perhaps a log, into an index.

    CATALOG is a table, a feed, order lines or a folder of posts. A server on the index folder
    moves to the new build by itself.
    """
    _tune_interpreter()
    from suchlike_indexer.build import Inputs
    from suchlike_indexer.build import build as build_index
    from suchlike_indexer.progress import logger

    inputs = Inputs(catalog, list(events) or None, vectors)
    build_index(inputs, build_settings(flags, config), out, store, force, prefer_file)
    logger.info(f"Next: suchlike serve {shlex.quote(out)}")


@click.command(cls=Subcommand)
@folder_argument
@_force_option
@_prefer_file_option
@store_option
def rebuild(folder: str, force: bool, prefer_file: bool, store: str | None) -> None:
    """Build again, from the files and settings of last time."""
    _tune_interpreter()
    from suchlike_indexer.build import rebuild as rebuild_index

    rebuild_index(folder, store, force, prefer_file)


def _tune_interpreter() -> None:
    """Set Python up for a process that only builds. A program that calls the API keeps its own ways."""
    gc.set_threshold(_GC_THRESHOLD)
    sys.setswitchinterval(_SWITCH_SECONDS)
    atexit.register(gc.freeze)  # or the exit would look for cycles among all that was imported
