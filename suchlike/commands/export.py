"""`suchlike export`."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import folder_argument, given_flags, query_flags, store_option
from suchlike_schemas.parsing import parse
from suchlike_schemas.queries import Query


@click.command(cls=Subcommand, short_help="Write results for every item or every user to a file.")
@folder_argument
@click.argument("kind", type=click.Choice(["similar", "recommend"]))
@click.option(
    "--out", metavar="FILE", type=Path, required=True, help="ending in .csv, .jsonl or .parquet"
)
@click.option(
    "--users", metavar="FILE", help="recommend for the users in this file, not for all known ones"
)
@query_flags
@store_option
def export(
    folder: str, kind: str, out: Path, users: str | None, store: str | None, **flags: Any
) -> None:
    """Write similar items for every item, or recommendations for every user, to a file."""
    from suchlike import exporting
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger
    from suchlike_indexer.reading.user_lists import read_users

    options = parse(Query, given_flags(flags))
    user_ids = None if users is None else read_users(users)
    with closing(open_index(folder, store)) as index:
        rows = exporting.export(index.snapshot(), kind, options, out, user_ids)
    logger.info(f"Wrote {rows:,} rows to {out}.")
