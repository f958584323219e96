"""The commands that look after an index: generations, rollback, backup, migrate and move-store."""

import json
from contextlib import closing
from typing import Any

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import folder_argument, store_option
from suchlike_indexer.text_tables import format_table
from suchlike_schemas.errors import DamagedIndex, FormatTooNew


@click.command(cls=Subcommand)
@folder_argument
@click.option("--json", "as_json", is_flag=True, help="print JSON")
def generations(folder: str, as_json: bool) -> None:
    """List the builds that an index keeps."""
    from suchlike_engine.storage.generations.opening import open_folder

    index_folder = open_folder(folder)
    current = index_folder.current()
    listed = []
    for name in index_folder.names():
        facts: dict[str, Any] = {"generation": name, "current": name == current}
        try:
            manifest = index_folder.manifest(name)
        except (DamagedIndex, FormatTooNew) as problem:
            facts["problem"] = str(problem)
        else:
            for field in ("built", "items", "users", "events"):
                facts[field] = getattr(manifest, field)
        listed.append(facts)
    if as_json:
        print(json.dumps(listed))
        return
    lines = format_table([_generation_cells(facts) for facts in listed]).splitlines()
    for facts, line in zip(listed, lines, strict=True):
        print("*" if facts["current"] else " ", line)


def _generation_cells(facts: dict[str, Any]) -> list[str]:
    """Return a generation's row: its name, and its date and size or else its fault."""
    if "problem" in facts:
        return [facts["generation"], "", "", "", facts["problem"]]
    counts = [f"{facts[noun]:,} {noun}" for noun in ("items", "users", "events")]
    return [facts["generation"], facts["built"], *counts]


@click.command(cls=Subcommand)
@folder_argument
@click.argument("generation", required=False)
def rollback(folder: str, generation: str | None) -> None:
    """Serve an earlier build; live writes are kept.

    GENERATION is a name or a number. By default it is the one before the current one.
    """
    from suchlike_indexer import maintenance
    from suchlike_indexer.progress import logger

    manifest = maintenance.rollback(folder, generation)
    logger.info(
        f"Generation {manifest.generation}, built {manifest.built}, is current. Running servers move to it."
    )


@click.command(cls=Subcommand)
@folder_argument
@click.argument("to")
@store_option
def backup(folder: str, to: str, store: str | None) -> None:
    """Copy an index, running or not.

    TO is a new or empty folder. The copy can be served as it is.
    """
    from suchlike_indexer import maintenance
    from suchlike_indexer.progress import logger

    maintenance.backup(folder, to, store)
    logger.info(f"Backed up to {to}. To restore it, run `suchlike serve {to}`.")


@click.command(cls=Subcommand)
@folder_argument
@store_option
def migrate(folder: str, store: str | None) -> None:
    """Update an index that an older version made.

    Opening or serving the index does the same.
    """
    from suchlike_indexer.migration.run import migrate as migrate_index
    from suchlike_indexer.progress import logger

    generation = migrate_index(folder, store)
    logger.info(f"{folder} is up to date, at generation {generation}.")


@click.command("move-store", cls=Subcommand)
@folder_argument
@click.argument("url")
def move_store(folder: str, url: str) -> None:
    """Move the live store from the index folder to PostgreSQL.

    URL is the postgresql:// address of an empty database.
    """
    from suchlike_engine.storage.generations.opening import open_folder
    from suchlike_engine.storage.live.postgres_store import PostgresStore
    from suchlike_indexer.progress import logger

    with closing(open_folder(folder).own_store()) as source, closing(PostgresStore(url)) as target:
        offsets = target.take_over(source)
    logger.info(
        f"Moved {offsets.events:,} events, {offsets.items:,} item changes and {offsets.forgotten:,} forgotten users. "
        "Restart the server with --store, and pass it to every build from now on."
    )
