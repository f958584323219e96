"""Replace an old generation with one of today's format, made from the items and histories that it stores.

Nothing of the old ranking is kept: items are encoded and the blend is trained again, as in a build. So a change to
how either is done needs a new format number, and a step here only if it also needs something new to be stored.
"""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import msgspec

from suchlike_engine.arrays import from_json_array
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.storage.generations.layout import new_name, number
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_indexer import checks
from suchlike_indexer.assembly import item_arrays, ranking_arrays
from suchlike_indexer.catalog.records import EDITS
from suchlike_indexer.embedding.encode import Model
from suchlike_indexer.migration import format_1
from suchlike_indexer.migration.stored import Stored, stored_catalog
from suchlike_indexer.progress import logger
from suchlike_indexer.publish import building, switch_to
from suchlike_schemas.errors import BuildRefused, FolderBusy, FormatTooOld, StoreUnavailable
from suchlike_schemas.manifest import FORMAT

# From a released format to the next, where what is stored has changed.
_STEPS: dict[int, Callable[[Stored], Stored]] = {1: format_1.upgrade}

_RETRY_SECONDS = 0.5  # while another process holds the folder

# Besides the items, these cannot be worked out again.
_KEPT_PARTS = ("histories.", "strays.", "visitors.", EDITS)


def migrate(path: Path | str, store: str | None = None) -> str:
    """Bring the live store and the served generation up to date, and return the name of that generation."""
    with closing(open_folder(path)) as folder:
        folder.current()  # so that a mistyped path is not made into an index
        folder.open_store(store).close()
    while True:
        try:
            with building(path) as folder:
                return migrated(folder, folder.load_servable()).manifest.generation
        except (
            FolderBusy
        ):  # with a build or another migration, after either of which there is nothing left to do
            time.sleep(_RETRY_SECONDS)
        except (BuildRefused, StoreUnavailable) as problem:
            raise FormatTooOld(
                f"{path} was made by an older version of suchlike, and could not be migrated. {problem} "
                f"Then run `suchlike migrate {path}` as a user who can write to it."
            ) from None


def migrated(folder: IndexFolder, old: Generation) -> Generation:
    """The generation itself, or else its replacement, which then is the current one. The caller holds the folder.

    The old one is removed only after that, so a kill at any moment leaves one of the two whole and current.
    """
    if old.manifest.format == FORMAT:
        return old
    name = old.manifest.generation
    logger.info(
        f"Generation {name} of {folder.location} has format {old.manifest.format}. Migrating it to {FORMAT}."
    )
    stored = _read(old)
    for older in range(old.manifest.format, FORMAT):
        if older in _STEPS:
            stored = _STEPS[older](stored)

    # It runs wherever the index is opened, from where a build's cluster may be out of reach.
    settings = stored.manifest.settings
    manifest = msgspec.structs.replace(
        stored.manifest,
        format=FORMAT,
        generation=new_name(number(name)),
        settings=msgspec.structs.replace(settings, cluster=None),
    )
    model = Model(manifest.model, old.model_folder) if manifest.model and old.model_folder else None
    arrays = {name: part for name, part in stored.arrays.items() if name.startswith(_KEPT_PARTS)}
    arrays |= item_arrays(manifest, stored.catalog, arrays, model, stored.vectors, old)
    del stored
    arrays |= ranking_arrays(manifest, arrays)
    manifest.settings = settings

    switch_to(folder, manifest, arrays, old.model_folder, checks.check_answers)
    others = [other for other in folder.names() if number(other) != number(name)]
    folder.prune(kept=[*others, manifest.generation])
    return folder.load(manifest.generation)


def _read(old: Generation) -> Stored:
    own_vectors = from_json_array(old.arrays["content.recipe.json"], EncoderConfig).own_vectors
    vectors = old.arrays["content.index.vectors"] if own_vectors else None
    return Stored(
        msgspec.structs.replace(old.manifest),
        stored_catalog(old.manifest, old.arrays),
        vectors,
        old.arrays,
    )
