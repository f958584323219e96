"""`suchlike inspect`: how the files will be read."""

import argparse
from pathlib import Path
from typing import Any

from suchlike.commands.flags import add_settings_flags, settings_from
from suchlike_schemas.errors import InvalidInput, shown


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "show how a catalog and a log will be read, without building anything"
    parser = commands.add_parser("inspect", help=summary, description=summary.capitalize() + ".")
    parser.add_argument(
        "catalog",
        help="a file of items or of order lines, a folder of posts, or a MovieLens folder",
    )
    parser.add_argument(
        "--events",
        metavar="LOG",
        action="append",
        help="a log of who did what with which item; repeat it for several",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument(
        "--toml",
        metavar="FILE",
        type=Path,
        help="write the roles to a new file, to edit for --config",
    )
    add_settings_flags(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    import msgspec

    from suchlike_indexer.progress import logger
    from suchlike_indexer.reading import describe, read

    inspection = describe(read(args.catalog, args.events, settings_from(args)))
    if args.toml:
        _write_settings(args.toml, inspection.to_toml())
        logger.info(f"Wrote {args.toml}. Edit it, then build with --config {args.toml}")
    print(msgspec.json.encode(inspection).decode() if args.json else inspection.to_text())


def _write_settings(path: Path, toml: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:  # an existing file may hold someone's edits
            file.write(toml)
    except OSError as problem:
        raise InvalidInput(
            f"Cannot write {shown(str(path))}: {problem.strerror}. Give --toml a new file."
        ) from None
