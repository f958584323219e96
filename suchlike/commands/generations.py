"""Look after an index folder: list its generations, roll back, back it up, migrate it and move its live store."""

import argparse
import json
from contextlib import closing
from typing import Any

from suchlike.commands.flags import add_store_flag
from suchlike_schemas.errors import DamagedIndex, FormatTooNew


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    def add(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = commands.add_parser(
            name, help=summary, description=summary
        )
        parser.add_argument("index", metavar="DIR", help="the index folder")
        parser.set_defaults(run=run)
        return parser

    parser = add("generations", list_generations, "list the builds that an index keeps")
    parser.add_argument("--json", action="store_true", help="print JSON")

    parser = add("rollback", roll_back, "serve an earlier build; live writes are kept")
    parser.add_argument(
        "name", nargs="?", metavar="GENERATION", help="its name or number (default: the one before)"
    )

    parser = add(
        "backup", back_up, "copy an index, running or not, into a new folder that can be served"
    )
    parser.add_argument("to", metavar="TO", help="a new or empty folder")
    add_store_flag(parser)

    parser = add(
        "migrate",
        run_migration,
        "bring an index that an older version made up to date, as opening it does",
    )
    add_store_flag(parser)

    parser = add(
        "move-store", move_store, "move the live store from the index folder to PostgreSQL"
    )
    parser.add_argument("url", metavar="URL", help="the postgresql:// address of an empty database")


def list_generations(arguments: argparse.Namespace) -> None:
    from suchlike_engine.storage.generations.folder import IndexFolder

    folder = IndexFolder(arguments.index)
    current = folder.current()
    rows = []
    for name in folder.names():
        try:
            manifest = folder.manifest(name)
            facts = {
                field: getattr(manifest, field) for field in ("built", "items", "users", "events")
            }
        except (DamagedIndex, FormatTooNew) as problem:
            facts = {"problem": str(problem)}
        rows.append({"generation": name, "current": name == current, **facts})
    print(json.dumps(rows) if arguments.json else "\n".join(map(_line, rows)))


def roll_back(arguments: argparse.Namespace) -> None:
    from suchlike_indexer.maintenance import rollback
    from suchlike_indexer.progress import logger

    manifest = rollback(arguments.index, arguments.name)
    logger.info(
        f"Generation {manifest.generation}, built {manifest.built}, is current. Running servers move to it."
    )


def back_up(arguments: argparse.Namespace) -> None:
    from suchlike_indexer.maintenance import backup
    from suchlike_indexer.progress import logger

    backup(arguments.index, arguments.to, arguments.store)
    logger.info(f"Backed up to {arguments.to}. To restore it, run `suchlike serve {arguments.to}`.")


def run_migration(arguments: argparse.Namespace) -> None:
    from suchlike_indexer.migration.run import migrate
    from suchlike_indexer.progress import logger

    logger.info(
        f"{arguments.index} is up to date, at generation {migrate(arguments.index, arguments.store)}."
    )


def move_store(arguments: argparse.Namespace) -> None:
    from suchlike_engine.storage.generations.folder import IndexFolder
    from suchlike_engine.storage.live.postgres_store import PostgresStore
    from suchlike_indexer.progress import logger

    with (
        closing(IndexFolder(arguments.index).own_store()) as source,
        closing(PostgresStore(arguments.url)) as target,
    ):
        offsets = target.take_over(source)
    logger.info(
        f"Moved {offsets.events:,} events, {offsets.items:,} item changes and {offsets.forgotten:,} forgotten users. "
        "Restart the server with --store, and pass it to every build from now on."
    )


def _line(row: dict[str, object]) -> str:
    facts = row.get(
        "problem"
    ) or "{built}  {items:,} items  {users:,} users  {events:,} events".format(**row)
    return f"{'*' if row['current'] else ' '} {row['generation']}  {facts}"
