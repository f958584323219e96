"""Replace an old generation with one of today's format, made from its items and histories.

Nothing of the old ranking is kept: items are encoded and the blend is trained again, as in a build.
So a change to how either is done needs only a new format number. A change to `SourceArrays` also
needs a reader of the last released format, in `_READERS`.
"""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import msgspec

from suchlike_engine.arrays import save
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.storage.generations.layout import new_name, number
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.stored import SourceArrays
from suchlike_indexer import checks
from suchlike_indexer.assembly import embed_items, with_content, with_models
from suchlike_indexer.catalog.packing import catalog_arrays
from suchlike_indexer.embedding.encode import PreparedModel
from suchlike_indexer.migration import format_1
from suchlike_indexer.migration.stored import Kept, read_kept
from suchlike_indexer.progress import logger
from suchlike_indexer.publish import building, switch_to
from suchlike_schemas.errors import BuildRefused, FolderBusy, FormatTooOld, StoreUnavailable
from suchlike_schemas.manifest import FORMAT

# The released formats that store their source otherwise than today's does.
_READERS: dict[int, Callable[[Generation], Kept]] = {1: format_1.read}

# How long to wait before trying again, while another process holds the folder.
_RETRY_SECONDS = 0.5


def migrate(path: Path | str, store: str | None = None) -> str:
    """Bring the live store and the served generation up to date, and return the latter's name."""
    with closing(open_folder(path)) as folder:
        folder.current()  # so that a mistyped path is not made into an index
        folder.open_store(store).close()
    while True:
        try:
            with building(path) as folder:
                return migrated(folder, folder.load_servable()).manifest.generation
        except FolderBusy:
            # A build or another migration has it, and either leaves nothing to do.
            time.sleep(_RETRY_SECONDS)
        except (BuildRefused, StoreUnavailable) as problem:
            raise FormatTooOld(
                f"{path} was made by an older version of suchlike, and could not be migrated. "
                f"{problem} Then run `suchlike migrate {path}` as a user who can write to it."
            ) from None


def migrated(folder: IndexFolder, old: Generation) -> Generation:
    """Return the generation itself, or else its replacement, which is then the current one.

    The caller holds the folder. The old generation is removed last, so a kill at any moment leaves
    one of the two whole and current.
    """
    if old.manifest.format == FORMAT:
        return old
    name = old.manifest.generation
    logger.info(
        f"Generation {name} of {folder.location} has format {old.manifest.format}. "
        f"Migrating it to {FORMAT}."
    )
    kept = _READERS.get(old.manifest.format, read_kept)(old)

    # It runs wherever the index is opened, from where a build's cluster may be out of reach.
    settings = kept.manifest.settings
    manifest = msgspec.structs.replace(
        kept.manifest,
        format=FORMAT,
        generation=new_name(number(name)),
        settings=msgspec.structs.replace(settings, cluster=None),
    )
    model = None
    if manifest.model and old.model_folder:
        model = PreparedModel(manifest.model, old.model_folder)
    source = SourceArrays(catalog=catalog_arrays(kept.catalog), users=kept.users, edits=kept.edits)
    embeddings = embed_items(manifest, kept.catalog, model, kept.own_vectors, old)
    arrays = with_content(manifest, source, embeddings)
    del kept, embeddings  # training needs the memory
    arrays = with_models(manifest, arrays)
    manifest.settings = settings

    switch_to(folder, manifest, save(arrays), old.model_folder, checks.check_answers)
    others = [other for other in folder.names() if number(other) != number(name)]
    folder.prune(kept=[*others, manifest.generation])
    return folder.load(manifest.generation)
