"""suchlike build, suchlike rebuild"""

import argparse
from typing import Any

from suchlike.commands.flags import (
    add_index_arguments,
    add_settings_flags,
    add_store_flag,
    settings_from,
)

_FORCE = "build although the catalog or the log has shrunk by over half"
_PREFER_FILE = "drop the values that upserts have laid over the file's"


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "build",
        help="turn a catalog, and perhaps a log, into an index",
        description="Turn a catalog, and perhaps a log, into an index. A server on that folder moves over by itself.",
        epilog="example: suchlike build films.csv --events views.csv --out films.idx",
        usage="%(prog)s CATALOG [--events LOG] --out DIR [options]",
    )
    parser.add_argument(
        "catalog", metavar="CATALOG", help="a table, a feed, order lines or a folder of posts"
    )
    parser.add_argument(
        "--events",
        metavar="LOG",
        action="append",
        help="who viewed, bought or rated what; repeat it for more files",
    )
    parser.add_argument(
        "--out", metavar="DIR", required=True, help="the index folder, or an s3:// address"
    )
    parser.add_argument(
        "--vectors",
        metavar="FILE.npy",
        help="your own embeddings, one row an item, in place of SBERT",
    )
    parser.add_argument("--force", action="store_true", help=_FORCE)
    parser.add_argument("--prefer-file", action="store_true", help=_PREFER_FILE)
    add_store_flag(parser)
    add_settings_flags(parser)
    parser.set_defaults(run=run_build)

    summary = "build again, from the files and settings of last time"
    parser = commands.add_parser("rebuild", help=summary, description=summary)
    add_index_arguments(parser)
    parser.add_argument("--force", action="store_true", help=_FORCE)
    parser.add_argument("--prefer-file", action="store_true", help=_PREFER_FILE)
    parser.set_defaults(run=run_rebuild)


def run_build(arguments: argparse.Namespace) -> None:
    import shlex

    from suchlike_indexer.build import Inputs, build
    from suchlike_indexer.progress import logger

    inputs = Inputs(arguments.catalog, arguments.events, arguments.vectors)
    build(
        inputs,
        settings_from(arguments),
        arguments.out,
        arguments.store,
        arguments.force,
        arguments.prefer_file,
    )
    logger.info(f"Next: suchlike serve {shlex.quote(arguments.out)}")


def run_rebuild(arguments: argparse.Namespace) -> None:
    from suchlike_indexer.build import rebuild

    rebuild(arguments.index, arguments.store, arguments.force, arguments.prefer_file)
