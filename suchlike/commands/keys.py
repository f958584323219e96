"""suchlike keys"""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from suchlike_schemas.errors import InvalidInput, shown, suggest

if TYPE_CHECKING:
    from suchlike_engine.storage.generations.folder import IndexFolder


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    description = "Make, list and revoke API keys. A running server follows at once."
    parser = commands.add_parser(
        "keys", help="make, list and revoke API keys", description=description
    )
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        added: argparse.ArgumentParser = actions.add_parser(name, help=summary, description=summary)
        added.add_argument("index", metavar="DIR", help="the index folder")
        added.set_defaults(run=run)
        return added

    adding = action("add", add, "make a key and print it, once")
    adding.add_argument("--name", help="what to call it in the list")
    adding.add_argument(
        "--public",
        action="store_true",
        help="for a browser: no users, no writes, public fields only",
    )
    adding.add_argument(
        "--fields", metavar="A,B", default="", help="the fields that this public key may use"
    )
    action("list", show, "list the keys by name")
    action("revoke", revoke, "stop a key from working").add_argument(
        "name", help="its name, as listed"
    )


def add(arguments: argparse.Namespace) -> None:
    from suchlike_service import keys

    folder = _open(arguments.index)
    fields = tuple(name.strip() for name in arguments.fields.split(",") if name.strip())
    if fields and not arguments.public:
        raise InvalidInput(
            "--fields limits a public key, and a secret key sees everything. Add --public."
        )
    known = [column.name for column in folder.manifest(folder.current()).columns] if fields else []
    if unknown := [name for name in fields if name not in known]:
        raise InvalidInput(
            f"The catalog has no field {shown(unknown[0])}. {suggest(unknown[0], known)}"
        )
    with folder.editing_keys() as place:
        key, token = keys.add(
            place, "public" if arguments.public else "secret", arguments.name, fields
        )
    print(
        f"Made the {key.kind} key {key.name!r}. It is shown only now. Requests need a key from now.",
        file=sys.stderr,
    )
    print(token)


def show(arguments: argparse.Namespace) -> None:
    from suchlike_service import keys

    listed = keys.list_keys(_open(arguments.index).path)
    if not listed:
        print(f"No keys. Make one with: suchlike keys add {arguments.index}", file=sys.stderr)
    width = max((len(key.name) for key in listed), default=0)
    for key in listed:
        print(f"{key.name:{width}}  {key.kind}  {key.created}  {','.join(key.fields)}".rstrip())


def revoke(arguments: argparse.Namespace) -> None:
    from suchlike_service import keys

    folder = _open(arguments.index)
    with folder.editing_keys() as place:
        keys.revoke(place, arguments.name)
    print(f"Revoked {arguments.name!r}.", file=sys.stderr)
    if not keys.list_keys(folder.path):
        print(
            f"Requests still need a key. To do without, delete keys.json in {folder.location}.",
            file=sys.stderr,
        )


def _open(location: str) -> "IndexFolder":
    from suchlike_engine.storage.generations.folder import IndexFolder

    folder = IndexFolder(location)
    folder.current()  # raises if it is no index
    return folder
