"""Open an index folder, after migrating it if an older release made it."""

from suchlike_engine.index import Engine
from suchlike_schemas.errors import FormatTooOld


def open_index(path: str, store: str | None = None) -> Engine:
    try:
        return Engine(path, store)
    except FormatTooOld:
        from suchlike_indexer.migration.run import migrate  # the indexer is slow to import

    migrate(path, store)
    return Engine(path, store)
