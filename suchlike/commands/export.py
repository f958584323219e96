"""`suchlike export`."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import (
    folder_argument,
    given_flags,
    history_option,
    query_flags,
    store_option,
)


@click.command(cls=Subcommand, short_help="Write results for every item or every user to a file.")
@folder_argument
@click.argument("kind", type=click.Choice(["similar", "together", "recommend"]))
@click.option(
    "--out", metavar="FILE", type=Path, required=True, help="ending in .csv, .jsonl or .parquet"
)
@click.option(
    "--users", metavar="FILE", help="recommend for the users in this file, not for all known ones"
)
@query_flags
@history_option
@store_option
def export(
    folder: str, kind: str, out: Path, users: str | None, store: str | None, **flags: Any
) -> None:
    """Write what is like or goes with every item, or what to show every user, to a file."""
    from suchlike import exporting
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger
    from suchlike_indexer.reading.user_lists import read_users

    user_ids = None if users is None else read_users(users)
    with closing(open_index(folder, store)) as index:
        rows = exporting.export(index.snapshot(), kind, given_flags(flags), out, user_ids)
    logger.info(f"Wrote {rows:,} rows to {out}.")
