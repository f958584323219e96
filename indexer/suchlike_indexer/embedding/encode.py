"""Make the meaning block: choose the model, and encode the texts that the last generation lacks."""

from functools import lru_cache
from itertools import repeat
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.storage.generations.generation import Generation
from suchlike_engine.stored import DENSE_VECTORS
from suchlike_indexer.catalog.packing import items_of
from suchlike_indexer.embedding.models import DEFAULT_MODEL, MULTILINGUAL_MODEL, prepare_model
from suchlike_indexer.progress import bar, logger
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.workers.opening import open_pool
from suchlike_schemas.errors import ModelUnavailable
from suchlike_schemas.settings import Settings

# The stored name of `GenerationArrays.text_keys` in every format.
_TEXT_KEYS = "text_keys"

# A cluster's worker is sent this many texts at a time.
_TASK_TEXTS = 512
# Vectors are copied this many at a time, or one fancy index would hold a third copy of them all.
_COPIED_ROWS = 500


class PreparedModel:
    """A prepared text model. A build encodes with it, and then checks its work with it."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name  # as the user gave it, or the default's
        self.folder = folder
        self.text_model = TextModel(folder, serves=False)


def choose_model(
    settings: Settings, language: str, previous: Generation | None
) -> PreparedModel | None:
    """Return the model for a catalog, or None if it needs the multilingual one and can't get it."""
    if settings.model or language == "english":
        return _fetch(settings.model or DEFAULT_MODEL, previous)
    logger.info(
        f"The catalog is in {language.title()}, so it gets the multilingual model, {MULTILINGUAL_MODEL}."
    )
    try:
        return _fetch(MULTILINGUAL_MODEL, previous)
    except ModelUnavailable as problem:
        if settings.encoder == "sbert":
            raise
        logger.info(f"{problem} Until then, the index is built on words and tags.")
        return None


def _fetch(name: str, previous: Generation | None) -> PreparedModel:
    """Prepare a model, or take the last generation's copy so that a rebuild needs no download.

    A model in a folder is always read again, as it may have been trained further.
    """
    is_same_model = previous and previous.manifest.model == name and not Path(name).is_dir()
    if previous and previous.model_folder and is_same_model:
        return PreparedModel(name, previous.model_folder)
    return PreparedModel(name, prepare_model(name))


def embed(
    catalog: ParsedCatalog,
    config: EncoderConfig,
    prepared: PreparedModel,
    previous: Generation | None,
    cluster: str | None,
) -> tuple[Floats, Array]:
    """Return the items' embeddings, (items, dimension), and their text keys, (items,) uint64."""
    model = prepared.text_model
    columns = {column.name: column for column in catalog.columns}
    texts = [config.meaning_text(item, columns) for item in items_of(catalog)]
    keys = _text_keys(texts, model.fingerprint)
    vectors = np.zeros((len(texts), model.dimension), np.float32)
    missing = np.flatnonzero(~_reuse(vectors, keys, previous))
    if not len(missing):
        return vectors, keys

    # A text that several items have is encoded once.
    _, firsts, places = np.unique(keys[missing], return_index=True, return_inverse=True)
    new_texts = [texts[row] for row in missing[firsts]]
    reused = len(texts) - len(missing)
    kept = f", and keeping {reused:,} from the last build" if reused else ""
    logger.info(f"Encoding {len(new_texts):,} texts{kept}.")
    if cluster:
        new_vectors = _encode_on_cluster(cluster, prepared.folder, new_texts)
    else:
        with bar("Encoding", len(new_texts)) as progress:
            new_vectors = model.encode(new_texts, progress.update)
    _copy_rows(vectors, missing, new_vectors, places)
    return vectors, keys


def _text_keys(texts: list[str], fingerprint: str) -> Array:
    seed = xxh3_64_intdigest(fingerprint.encode())
    hashes = (xxh3_64_intdigest(text.encode(), seed) for text in texts)
    return np.fromiter(hashes, np.uint64, len(texts))


def _encode_on_cluster(cluster: str, folder: Path, texts: list[str]) -> Floats:
    vectors = np.empty((len(texts), TextModel(folder).dimension), np.float32)
    starts = range(0, len(texts), _TASK_TEXTS)
    chunks = (texts[start : start + _TASK_TEXTS] for start in starts)
    with open_pool(cluster) as pool, bar("Encoding", len(texts)) as progress:
        results = pool.map(_encode_chunk, repeat(pool.share_folder(folder)), chunks)
        for start, encoded in zip(starts, results, strict=True):
            vectors[start : start + len(encoded)] = encoded
            progress.update(len(encoded))
    return vectors


def _encode_chunk(folder: Path, texts: list[str]) -> Floats:
    return _worker_model(folder).encode(texts)


@lru_cache(maxsize=1)
def _worker_model(folder: Path) -> TextModel:
    """Load the model once in a worker. A shared folder's name changes with its contents.

    It gets one thread, since a Dask worker already runs a task on each of its own.
    """
    return TextModel(folder, threads=1, serves=False)


def _reuse(vectors: Floats, keys: Array, previous: Generation | None) -> Mask:
    """Fill in the vectors of the texts that the last generation has, and return which they are."""
    if previous is None or _TEXT_KEYS not in previous.arrays:
        return np.zeros(len(keys), bool)
    old_keys = previous.arrays[_TEXT_KEYS]
    order = np.argsort(old_keys)
    old_rows = order.take(np.searchsorted(old_keys, keys, sorter=order), mode="clip")
    is_found: Mask = old_keys[old_rows] == keys
    _copy_rows(
        vectors, np.flatnonzero(is_found), previous.arrays[DENSE_VECTORS], old_rows[is_found]
    )
    return is_found


def _copy_rows(target: Floats, rows: Rows, source: Floats, source_rows: Rows) -> None:
    """Set target[rows] to source[source_rows], a few at a time."""
    for start in range(0, len(rows), _COPIED_ROWS):
        step = slice(start, start + _COPIED_ROWS)
        target[rows[step]] = source[source_rows[step]]
