"""Run a build, from files to a published generation."""

import math
import os
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from suchlike_engine.arrays import save
from suchlike_engine.content.config import cell_text
from suchlike_engine.experiments.expiry import expire
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.storage.generations.layout import number
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.storage.live.store import check_built_from
from suchlike_engine.stored import SourceArrays
from suchlike_indexer import checks
from suchlike_indexer.assembly import embed_items, with_content, with_models
from suchlike_indexer.catalog.packing import catalog_arrays
from suchlike_indexer.catalog.standing_edits import Past, apply_edits
from suchlike_indexer.content.blocks import text_columns
from suchlike_indexer.content.language import detect_language, load_identifier
from suchlike_indexer.content.own_vectors import read_vectors
from suchlike_indexer.embedding.encode import PreparedModel, choose_model
from suchlike_indexer.events.histories import user_arrays
from suchlike_indexer.events.merging import merge_events
from suchlike_indexer.migration.run import migrated
from suchlike_indexer.progress import logger
from suchlike_indexer.publish import building, publish
from suchlike_indexer.reading import Dataset, ParsedCatalog, describe, read
from suchlike_indexer.source_digest import source_digest
from suchlike_indexer.workers.background import in_background
from suchlike_schemas.errors import BuildRefused, DamagedIndex, FormatTooNew, NotAnIndex
from suchlike_schemas.manifest import FORMAT, Manifest, Offsets, Sources
from suchlike_schemas.settings import Settings

# The language is told from the texts of about this many items.
_LANGUAGE_SAMPLE = 2_000
_DAY = 86_400


class Inputs(NamedTuple):
    """What a build reads: paths, or else DataFrames and an array.

    `events` may be a list of them.
    """

    catalog: Any
    events: Any = None
    vectors: Any = None

    def logs(self) -> list[Any]:
        """Return the logs as a list."""
        if self.events is None:
            return []
        return list(self.events) if isinstance(self.events, list | tuple) else [self.events]

    def sources(self) -> Sources:
        """Return where a rebuild finds the inputs, and which of them it cannot find."""
        given = {"catalog": [self.catalog], "events": self.logs(), "vectors": [self.vectors]}
        in_memory = [name for name, sources in given.items() if any(map(_is_in_memory, sources))]
        logs = [path for path in map(_path, self.logs()) if path]
        return Sources(_path(self.catalog), logs, _path(self.vectors), in_memory)


def _path(source: object) -> str | None:
    if isinstance(source, str | os.PathLike):
        return str(Path(source).expanduser().absolute())
    return None


def _is_in_memory(source: object) -> bool:
    return source is not None and _path(source) is None


def build(
    inputs: Inputs,
    settings: Settings,
    out: Path | str,
    store_url: str | None = None,
    force: bool = False,
    prefer_file: bool = False,
) -> Manifest:
    """Read the inputs, add the live writes, encode, learn, and publish the result in `out`."""
    started = time.monotonic()
    checks.check_settings(settings, inputs.vectors is not None)
    sources = inputs.sources()
    # Before reading, so that a file that changes meanwhile counts as changed.
    sources.digest = source_digest(sources)
    identifier = in_background(load_identifier)
    dataset = read(inputs.catalog, inputs.logs() or None, settings)
    logger.info(describe(dataset).to_text())
    checks.check_standing_filter(dataset, settings)
    vectors = None if inputs.vectors is None else read_vectors(inputs.vectors, dataset.catalog)
    expiry = time.time() - settings.expire_events * _DAY if settings.expire_events else -math.inf

    with building(out) as folder, closing(folder.open_store(store_url)) as store:
        previous = _previous(folder)
        store.catch_up()
        if previous and not force:
            checks.check_against(previous, dataset, settings)
            check_built_from(store, previous.manifest.offsets)

        # The generation takes in the live writes up to here. Later ones are laid over it.
        offsets = store.offsets()
        past = Past(previous, _rolled_back(folder, previous))
        catalog, vectors, edits = apply_edits(
            dataset.catalog, vectors, past, store, offsets, prefer_file
        )
        packed = catalog_arrays(catalog)  # while the language identifier is still loading
        identifier.result()  # or the next step would load it a second time
        manifest = _manifest(sources, dataset, catalog, offsets)
        events = merge_events(dataset, store, offsets.events, expiry)
        users = user_arrays(events, catalog.ids, manifest)
        manifest.users = len(users.histories.users)
        manifest.events = len(users.histories.events.rows)
        del dataset, events, past  # each later step needs the memory of those before it

        model = _model(catalog, manifest, previous) if vectors is None else None
        source = SourceArrays(catalog=packed, users=users, edits=edits)
        embeddings = embed_items(manifest, catalog, model, vectors, previous)
        arrays = with_content(manifest, source, embeddings)
        del catalog, embeddings, previous

        arrays = with_models(manifest, arrays)
        model_folder = model.folder if model else None
        check = partial(checks.check_answers, model=model.text_model if model else None)
        manifest = publish(folder, manifest, save(arrays), model_folder, check)

        expired = 0
        if settings.expire_events:
            expired = expire(Snapshot(manifest, arrays, store=store), expiry)
    if expired:
        logger.info(
            f"Erased {expired:,} live events that were over {settings.expire_events:g} days old."
        )
    seconds = time.monotonic() - started
    logger.info(
        f"Published generation {manifest.generation}, {manifest.items:,} items, in {seconds:.1f} s."
    )
    return manifest


def rebuild(
    path: Path | str, store_url: str | None = None, force: bool = False, prefer_file: bool = False
) -> Manifest:
    """Build again, from the files and settings of the generation that is being served."""
    manifest = open_folder(path).load_servable().manifest
    sources = manifest.sources
    if sources.in_memory:
        raise BuildRefused(
            f"The last build's {' and '.join(sources.in_memory)} came from memory, not from a file. "
            "Call suchlike.build again, with the same `out`."
        )
    inputs = Inputs(sources.catalog, sources.events, sources.vectors)
    return build(inputs, manifest.settings, path, store_url, force, prefer_file)


def _previous(folder: IndexFolder) -> Generation | None:
    """Return the served generation, migrated so that a build has only one format to know."""
    try:
        return migrated(folder, folder.load_servable())
    except NotAnIndex:
        return None
    except DamagedIndex:
        logger.info("No earlier generation is intact, so everything is encoded again.")
        return None


def _rolled_back(folder: IndexFolder, previous: Generation | None) -> list[Generation]:
    """Return the intact generations that are newer than the one being served."""
    generations = []
    for name in folder.names():
        if previous and number(name) > number(previous.manifest.generation):
            with suppress(DamagedIndex, FormatTooNew):
                generations.append(folder.load(name))
    return [generation for generation in generations if generation.manifest.format == FORMAT]


def _manifest(
    sources: Sources, dataset: Dataset, catalog: ParsedCatalog, offsets: Offsets
) -> Manifest:
    """Start the manifest, which later steps fill in. `catalog` has the live changes."""
    return Manifest(
        settings=dataset.settings,
        sources=sources,
        columns=catalog.columns,
        items=len(catalog.ids),
        file_items=len(dataset.catalog.ids),
        file_events=0 if dataset.log is None else len(dataset.log),
        language=_language(catalog),
        rating_scale=dataset.rating_scale,
        published=catalog.published,
        offsets=offsets,
    )


def _language(catalog: ParsedCatalog) -> str:
    """Return the language of the prose, or else of the titles, or else of the tags.

    A film's title is often not in the language of its synopsis.
    """
    step = max(1, len(catalog.ids) // _LANGUAGE_SAMPLE)
    for role in ("text", "title", "tags"):
        texts = []
        for column in catalog.columns:
            if column.role == role and column.encoded:
                texts += [cell_text(column, value) for value in catalog.values[column.name][::step]]
        if any(texts):
            return detect_language([text for text in texts if text])
    return "english"


def _model(
    catalog: ParsedCatalog, manifest: Manifest, previous: Generation | None
) -> PreparedModel | None:
    """Prepare the text model, if the encoder and the catalog call for one, and record its name."""
    settings = manifest.settings
    if settings.encoder not in ("auto", "sbert") or not text_columns(catalog, settings):
        return None
    model = choose_model(settings, manifest.language, previous)
    manifest.model = model.name if model else None
    return model
