"""`suchlike synonyms`."""

import csv
import sys
from collections.abc import Iterable
from contextlib import closing
from typing import BinaryIO

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import folder_argument, store_option
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidRequest, OverLimit, shown


@click.command(cls=Subcommand, epilog='Example: suchlike synonyms shop.idx --add "sofa, couch"')
@folder_argument
@click.option("--add", "added", metavar="WORD,WORD", multiple=True, help="add a group; repeat it")
@click.option(
    "--remove", "removed", metavar="WORD", multiple=True, help="remove the groups that have it"
)
@click.option(
    "--file",
    type=click.File("rb"),
    help="replace all groups with a file's, one to a line as they are printed",
)
@store_option
def synonyms(
    folder: str,
    added: tuple[str, ...],
    removed: tuple[str, ...],
    file: BinaryIO | None,
    store: str | None,
) -> None:
    """List or change the groups of words that a search takes to mean the same.

    A running server follows at once.
    """
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger

    with closing(open_index(folder, store)) as index:
        groups = index.synonyms() if file is None else _groups(_lines(file))
        for word in removed:
            groups = _without(groups, word)
        groups += [group for group in _groups(added) if group not in groups]
        if added or removed or file is not None:
            index.set_synonyms(groups)
        saved = index.synonyms()
    if not saved:
        logger.info(f'No synonyms. Add some with: suchlike synonyms {folder} --add "sofa, couch"')
    csv.writer(sys.stdout, lineterminator="\n").writerows(saved)


def _lines(file: BinaryIO) -> list[str]:
    """Read a file's lines, in whatever encoding it was saved."""
    from suchlike_indexer.reading.formats.decoding import to_utf8
    from suchlike_indexer.reading.table import FileOptions

    data = file.read(limits.BODY_BYTES + 1)
    if len(data) > limits.BODY_BYTES:
        raise OverLimit(f"{file.name} is over {limits.BODY_BYTES:,} bytes, which is the limit.")
    return to_utf8(data, file.name, FileOptions(notes=[])).decode().splitlines()


def _groups(lines: Iterable[str]) -> list[list[str]]:
    """Read a group from each line of CSV. A spreadsheet pads short rows with empty cells."""
    try:
        rows = list(csv.reader(lines, skipinitialspace=True, strict=True))
    except csv.Error as problem:
        raise InvalidRequest(f"The synonyms are not CSV: {problem}. Check their quotes.") from None
    groups = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    return [group for group in groups if group]


def _without(groups: list[list[str]], word: str) -> list[list[str]]:
    kept = [group for group in groups if word.strip().casefold() not in map(str.casefold, group)]
    if len(kept) == len(groups):
        raise InvalidRequest(f"No group has {shown(word)}. Run it with no options to list them.")
    return kept
