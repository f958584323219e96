"""suchlike keys"""

import argparse
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from suchlike_engine.folder import IndexFolder


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    description = "Make, list and revoke API keys. A running server follows at once."
    parser = commands.add_parser("keys", help="make, list and revoke API keys", description=description)
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(name: str, run: object, help: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=help, description=help)
        added.add_argument("folder", metavar="DIR", help="the index folder")
        added.set_defaults(run=run)
        return added

    adding = action("add", add, "make a key and print it, once")
    adding.add_argument("--name", help="what to call it in the list")
    adding.add_argument("--public", action="store_true", help="for a browser: no users, no writes, public fields only")
    adding.add_argument("--fields", metavar="A,B", default="", help="the fields that this public key may use")
    action("list", show, "list the keys by name")
    action("revoke", revoke, "stop a key from working").add_argument("name", help="its name, as listed")


def add(arguments: argparse.Namespace) -> None:
    from suchlike_service import keys

    fields = tuple(name.strip() for name in arguments.fields.split(",") if name.strip())
    _check_fields(fields, _column_names(arguments.folder), arguments.public)
    with _index(arguments.folder).editing_keys() as folder:
        key, token = keys.add(folder, "public" if arguments.public else "secret", arguments.name, fields)
    print(
        f"Made the {key.kind} key {key.name!r}. It is shown only now. Every request now needs a key.", file=sys.stderr
    )
    print(token)


def show(arguments: argparse.Namespace) -> None:
    from suchlike_service import keys

    listed = keys.list_keys(_index(arguments.folder).path)
    if not listed:
        print(f"No keys. Make one with: suchlike keys add {arguments.folder}", file=sys.stderr)
    width = max((len(key.name) for key in listed), default=0)
    for key in listed:
        print(f"{key.name:{width}}  {key.kind}  {key.created}  {','.join(key.fields)}".rstrip())


def revoke(arguments: argparse.Namespace) -> None:
    from suchlike_service import keys

    with _index(arguments.folder).editing_keys() as folder:
        keys.revoke(folder, arguments.name)
        left = keys.list_keys(folder)
    print(f"Revoked {arguments.name!r}.", file=sys.stderr)
    if not left:
        print(f"Requests still need a key. To do without, delete keys.json in {arguments.folder}.", file=sys.stderr)


def _index(folder: str) -> "IndexFolder":
    """Raises if the folder is not an index."""
    from suchlike_engine.folder import IndexFolder

    index_folder = IndexFolder(folder)
    index_folder.current()
    return index_folder


def _column_names(folder: str) -> list[str]:
    return [column.name for manifest in _index(folder).generations() for column in manifest.columns]


def _check_fields(fields: tuple[str, ...], known: list[str], public: bool) -> None:
    from suchlike_schemas.errors import InvalidInput, shown, suggest

    if fields and not public:
        raise InvalidInput("--fields limits a public key, and a secret key sees everything. Add --public.")
    for name in fields:
        if name not in known:
            raise InvalidInput(f"The catalog has no field {shown(name)}. {suggest(name, known)}")
