"""Read a file that lists users, such as the recipients of a mailing."""

from pathlib import Path

from suchlike_indexer.reading.formats.files import read_table
from suchlike_indexer.reading.inference.ids import id_cells
from suchlike_indexer.reading.names import hint, is_known, mentions, vocabulary
from suchlike_indexer.reading.table import Cells, FileOptions
from suchlike_schemas.errors import InvalidInput, shown

_USER_WORDS = vocabulary("user customer member client account")


def read_users(path: str) -> list[str]:
    """Return the ids in a file with one on each line, or in a table's column of users."""
    table = read_table(Path(path), "The list of users", FileOptions([]))
    names = list(table.columns)
    if len(names) > 1:
        names = [
            name for name in names if mentions(name, _USER_WORDS) and hint(name) in ("id", "user")
        ]
    if not names:
        raise InvalidInput(
            f"Cannot tell which column of {shown(table.name)} holds the users. Call it user_id."
        )
    name = names[0]
    users = [user for user in id_cells(Cells.of(table.columns[name])).texts if user]
    is_header = (is_known(name) or name.casefold() == "email") and not any(map(str.isdigit, name))
    if table.named and len(table.columns) == 1 and not is_header:
        # The first id of a bare list was taken for its header.
        return [name, *users]
    return users
