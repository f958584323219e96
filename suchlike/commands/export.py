"""suchlike export"""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

from suchlike.commands.flags import add_index_arguments
from suchlike.commands.query import add_query_flags, query_values
from suchlike_schemas.parsing import parse
from suchlike_schemas.queries import Query


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "write similar items for every item, or recommendations for every user, to a file"
    parser = commands.add_parser("export", help=summary, description=summary)
    add_index_arguments(parser)
    parser.add_argument("kind", choices=("similar", "recommend"))
    parser.add_argument(
        "--out", metavar="FILE", type=Path, required=True, help="ending in .csv, .jsonl or .parquet"
    )
    parser.add_argument(
        "--users",
        metavar="FILE",
        help="recommend for the users in this file, not for all known ones",
    )
    add_query_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from suchlike.exporting import export
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger
    from suchlike_indexer.reading.user_lists import read_users

    options = parse(Query, query_values(arguments, Query))
    users = None if arguments.users is None else read_users(arguments.users)
    with closing(open_index(arguments.index, arguments.store)) as index:
        rows = export(index.snapshot(), arguments.kind, options, arguments.out, users)
    logger.info(f"Wrote {rows:,} rows to {arguments.out}.")
