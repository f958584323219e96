"""`suchlike inspect`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import events_option, settings_flags
from suchlike.settings import build_settings
from suchlike_schemas.errors import InvalidInput, shown


@click.command(cls=Subcommand)
@click.argument("catalog")
@events_option
@click.option("--json", "as_json", is_flag=True, help="print the report as JSON")
@click.option(
    "--toml", metavar="FILE", type=Path, help="write the roles to a new file, to edit for --config"
)
@settings_flags
def inspect(
    catalog: str,
    events: tuple[str, ...],
    as_json: bool,
    toml: Path | None,
    config: str | None,
    **flags: Any,
) -> None:
    """Show how a catalog and a log will be read.

    CATALOG is a file of items or of order lines, a folder of posts, or a MovieLens folder. Nothing
    is built.
    """
    from suchlike_indexer.progress import logger
    from suchlike_indexer.reading import describe, read

    inspection = describe(read(catalog, list(events) or None, build_settings(flags, config)))
    if toml:
        _write_settings(toml, inspection.to_toml())
        logger.info(f"Wrote {toml}. Edit it, then build with --config {toml}")
    if as_json:
        print(msgspec.json.encode(inspection).decode())
    else:
        print(inspection.to_text())


def _write_settings(path: Path, toml: str) -> None:
    """Write a new file. One that exists may hold someone's edits, and is left alone."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(toml)
    except OSError as problem:
        raise InvalidInput(
            f"Cannot write {shown(str(path))}: {problem.strerror}. Give --toml a new file."
        ) from None
