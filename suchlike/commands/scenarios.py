"""`suchlike scenarios list`, `show`, `set` and `delete`."""

import json
from contextlib import closing
from typing import BinaryIO

import click
import msgspec

from suchlike.commands.base import CommandGroup
from suchlike.commands.flags import folder_argument, store_option
from suchlike_indexer.text_tables import format_table, printable, shortened
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidRequest, OverLimit
from suchlike_schemas.parsing import parse
from suchlike_schemas.scenarios import Scenario

# The list cuts a scenario's options to this many characters.
_OPTIONS_LENGTH = 70
_EXAMPLE = """'{"filter": "in_stock = true", "k": 6}'"""


@click.group(cls=CommandGroup, no_args_is_help=False)
def scenarios() -> None:
    """Save query options under a name, with variants to compare.

    A running server follows at once.
    """


@scenarios.command("list")
@folder_argument
@store_option
def list_scenarios(folder: str, store: str | None) -> None:
    """List the scenarios."""
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger

    with closing(open_index(folder, store)) as index:
        saved = index.scenarios()
    if not saved:
        logger.info(f"No scenarios. Make one with: suchlike scenarios set {folder} NAME {_EXAMPLE}")
        return
    table: list[list[object]] = [["scenario", "variants", "options"]]
    for name, scenario in saved.items():
        shared = msgspec.json.encode(msgspec.structs.replace(scenario, variants={})).decode()
        table.append([name, list(scenario.variants), shortened(printable(shared), _OPTIONS_LENGTH)])
    print(format_table(table))


@scenarios.command()
@folder_argument
@click.argument("name")
@store_option
def show(folder: str, name: str, store: str | None) -> None:
    """Print a scenario's options, as `set` takes them."""
    from suchlike.opening import open_index

    with closing(open_index(folder, store)) as index:
        click.echo(msgspec.json.format(msgspec.json.encode(index.scenario(name))))


@scenarios.command("set", epilog=f"Example: suchlike scenarios set shop.idx home {_EXAMPLE}")
@folder_argument
@click.argument("name")
@click.argument("options", metavar="[JSON]", required=False)
@click.option("--file", type=click.File("rb"), help="read the JSON from a file, or from -")
@store_option
def set_scenario(
    folder: str, name: str, options: str | None, file: BinaryIO | None, store: str | None
) -> None:
    """Create a scenario, or replace all of its options."""
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger

    if file is not None and options is None:
        scenario = _parsed(file.read(limits.BODY_BYTES + 1))
    elif file is None and options is not None:
        scenario = _parsed(options)
    else:
        raise InvalidRequest(f"Give the options either as JSON, such as {_EXAMPLE}, or by --file.")
    with closing(open_index(folder, store)) as index:
        before = index.scenarios().get(name)
        index.set_scenario(name, scenario)
    logger.info(f"Saved the scenario {name!r}.")
    if before is not None and before.variants != scenario.variants:
        logger.info("Its variants have changed, so their results start afresh.")


@scenarios.command()
@folder_argument
@click.argument("name")
@store_option
def delete(folder: str, name: str, store: str | None) -> None:
    """Delete a scenario, with its results."""
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger

    with closing(open_index(folder, store)) as index:
        index.delete_scenario(name)
    logger.info(f"Deleted the scenario {name!r}.")


def _parsed(text: str | bytes) -> Scenario:
    if len(text) > limits.BODY_BYTES:
        raise OverLimit(f"The options are over {limits.BODY_BYTES:,} bytes, which is the limit.")
    try:
        # Unlike msgspec, it reads the byte order marks and the UTF-16 that Windows tools write.
        options = json.loads(text)
    except (ValueError, RecursionError) as problem:
        raise InvalidRequest(f"The options are not JSON, such as {_EXAMPLE}: {problem}.") from None
    return parse(Scenario, options)
