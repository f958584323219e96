"""Open an index folder, after migrating it if an older release made it."""

import time
from contextlib import closing

from suchlike_engine.index import Index
from suchlike_engine.storage.folder import IndexFolder
from suchlike_schemas.errors import BuildRefused, FolderBusy, FormatTooOld, StoreUnavailable

_RETRY_SECONDS = 0.5


def open_index(path: str, store: str | None = None) -> Index:
    while True:
        try:
            return Index(path, store)
        except FormatTooOld:
            migrate(path, store)


def migrate(path: str, store: str | None = None) -> str:
    """Bring the live store and the served generation up to date, and return the name of that generation."""
    from suchlike_indexer.migration.run import migrated
    from suchlike_indexer.publishing import building

    with closing(IndexFolder(path)) as folder:
        folder.current()  # so that a mistyped path is not made into an index
        folder.open_store(store).close()
    while True:
        try:
            with building(path) as folder:
                return migrated(folder, folder.load_servable()).manifest.generation
        except FolderBusy:  # with a build or another migration, after either of which there is nothing left to do
            time.sleep(_RETRY_SECONDS)
        except (BuildRefused, StoreUnavailable) as problem:
            raise FormatTooOld(
                f"{path} was made by an older version of suchlike, and could not be migrated. {problem} "
                f"Then run `suchlike migrate {path}` as a user who can write to it."
            ) from None
