"""`suchlike keys add`, `suchlike keys list` and `suchlike keys revoke`."""

from typing import TYPE_CHECKING

import click

from suchlike.commands.base import CommandGroup
from suchlike.commands.flags import folder_argument
from suchlike.settings import split_commas
from suchlike_indexer.text_tables import format_table
from suchlike_schemas.errors import InvalidInput, shown, suggest

if TYPE_CHECKING:
    from suchlike_engine.storage.generations.folder import IndexFolder


@click.group(cls=CommandGroup, no_args_is_help=False)
def keys() -> None:
    """Make, list and revoke API keys.

    A running server follows at once.
    """


@keys.command()
@folder_argument
@click.option("--name", metavar="NAME", help="what to call it in the list")
@click.option(
    "--public", is_flag=True, help="safe to publish: no users, no writes, public fields only"
)
@click.option(
    "--events",
    is_flag=True,
    help="with --public, a browser key: a page may send its own visitor's views, clicks and carts",
)
@click.option("--fields", metavar="A,B", default="", help="the fields that this public key may use")
def add(folder: str, name: str | None, public: bool, events: bool, fields: str) -> None:
    """Make a key and print it, once."""
    from suchlike_indexer.progress import logger
    from suchlike_service import keys as stored_keys

    if events and not public:
        raise InvalidInput(
            "--events makes a browser key, and a secret key must never be in a page. Add --public."
        )
    kind: stored_keys.Kind = "secret"
    if public:
        kind = "browser" if events else "public"
    index_folder = _open(folder)
    field_names = tuple(split_commas(fields))
    if field_names:
        if not public:
            raise InvalidInput(
                "--fields limits a public key, and a secret key sees everything. Add --public."
            )
        _check_fields(index_folder, field_names)
    with index_folder.editing_keys() as path:
        key, token = stored_keys.add(path, kind, name, field_names)
    logger.info(
        f"Made the {key.kind} key {key.name!r}. It is shown only now. Requests need a key from now."
    )
    print(token)


@keys.command("list")
@folder_argument
def list_keys(folder: str) -> None:
    """List the keys by name."""
    from suchlike_indexer.progress import logger
    from suchlike_service import keys as stored_keys

    listed = stored_keys.list_keys(_open(folder).path)
    if not listed:
        logger.info(f"No keys. Make one with: suchlike keys add {folder}")
        return
    print(format_table([[key.name, key.kind, key.created, ",".join(key.fields)] for key in listed]))


@keys.command()
@folder_argument
@click.argument("name")
def revoke(folder: str, name: str) -> None:
    """Stop a key from working.

    NAME is its name, as `suchlike keys list` shows it.
    """
    from suchlike_indexer.progress import logger
    from suchlike_service import keys as stored_keys

    index_folder = _open(folder)
    with index_folder.editing_keys() as path:
        stored_keys.revoke(path, name)
    logger.info(f"Revoked {name!r}.")
    if not stored_keys.list_keys(index_folder.path):
        logger.info(
            f"Requests still need a key. To do without, delete keys.json in {index_folder.location}."
        )


def _open(location: str) -> "IndexFolder":
    """Return the index folder at a location, or raise if there is no index."""
    from suchlike_engine.storage.generations.opening import open_folder

    folder = open_folder(location)
    folder.current()
    return folder


def _check_fields(folder: "IndexFolder", names: tuple[str, ...]) -> None:
    """Raise unless the current catalog has all of these fields."""
    known = [column.name for column in folder.manifest(folder.current()).columns]
    for name in names:
        if name not in known:
            raise InvalidInput(f"The catalog has no field {shown(name)}. {suggest(name, known)}")
