"""Which items an export marks as not for sale."""

from suchlike_indexer.reading.rows import Values
from suchlike_schemas.columns import Column


def published_filter(columns: list[Column], values: Values) -> str | None:
    """A filter that every item passes but the drafts, or None if no column marks any."""
    flags = [column.name for column in columns if column.role == "flag" and column.name.casefold() == "published"]
    return f"NOT `{flags[0]}` = false" if flags else None
