"""`suchlike suggest`."""

import sys
from contextlib import closing
from typing import Any

import click
import msgspec

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import comma_list, folder_argument, given_flags, store_option
from suchlike_indexer.text_tables import format_table
from suchlike_schemas.parsing import parse
from suchlike_schemas.queries import Suggest


@click.command(cls=Subcommand, epilog="Example: suchlike suggest films.idx incep")
@folder_argument
@click.argument("q", metavar="TEXT")
@click.option("-k", metavar="N", help="how many items; 10 by default")
@click.option("--filter", metavar="EXPR", help="such as: in_stock = true")
@click.option("--fields", metavar="COL,COL", type=comma_list, help="the fields to show")
@click.option("--json", "as_json", is_flag=True, help="print the HTTP body")
@store_option
def suggest(folder: str, store: str | None, as_json: bool, **flags: Any) -> None:
    """Complete what someone has begun to type."""
    from suchlike.opening import open_index

    query = parse(Suggest, given_flags(flags))
    with closing(open_index(folder, store)) as index:
        found = index.suggest(query)
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(found) + b"\n")
        return
    items = [[item.id, item.title, *item.item.values()] for item in found.suggestions]
    values = [[value.field, value.value, f"{value.count:,}"] for value in found.values]
    tables = [format_table(rows) for rows in (items, values) if rows]
    if tables:
        print("\n\n".join(tables))
    else:
        print("No suggestions.", file=sys.stderr)
