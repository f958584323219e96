"""Open an index folder, after migrating it if an older release made it."""

from suchlike_engine.index import Engine
from suchlike_schemas.errors import FormatTooOld


def open_index(path: str, store: str | None = None) -> Engine:
    """Return the engine for an index folder, with its live store in `store` if that is given."""
    try:
        return Engine(path, store)
    except FormatTooOld:
        # The indexer is slow to import, so only an old index pays for it.
        from suchlike_indexer.migration.run import migrate

    migrate(path, store)
    return Engine(path, store)
