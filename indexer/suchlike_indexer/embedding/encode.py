"""The meaning block: choose the model, and encode only the text that the last generation has not."""

from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.embedding.text_model import TextModel
from suchlike_engine.storage.generations.folder import Generation
from suchlike_indexer.catalog.packing import items_of
from suchlike_indexer.embedding.models import DEFAULT_MODEL, MULTILINGUAL_MODEL, prepare_model
from suchlike_indexer.progress import bar, logger
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.workers.pool import executor
from suchlike_schemas.errors import ModelUnavailable
from suchlike_schemas.settings import Settings

TEXT_KEYS = "text_keys"  # the part that says which text each vector was made from
_TASK_TEXTS = 512


class Model(NamedTuple):
    name: str
    folder: Path


def choose_model(settings: Settings, language: str, previous: Generation | None) -> Model | None:
    """None where the catalog needs the multilingual model and it cannot be had."""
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


def _fetch(name: str, previous: Generation | None) -> Model:
    """A rebuild needs no download. A model in a folder is read again, as it may have been trained further."""
    if (
        previous
        and previous.model_folder
        and previous.manifest.model == name
        and not Path(name).is_dir()
    ):
        return Model(name, previous.model_folder)
    return Model(name, prepare_model(name))


def embed(
    catalog: ParsedCatalog,
    config: EncoderConfig,
    folder: Path,
    previous: Generation | None,
    cluster: str | None,
) -> tuple[Floats, Array]:
    """The unit vectors, and the key of each one's text."""
    model, columns = TextModel(folder), {column.name: column for column in catalog.columns}
    texts = [config.meaning_text(item, columns) for item in items_of(catalog)]
    seed = xxh3_64_intdigest(model.fingerprint.encode())
    keys = np.fromiter(
        (xxh3_64_intdigest(text.encode(), seed) for text in texts), np.uint64, len(texts)
    )
    vectors = np.zeros((len(texts), model.dimension), np.float32)
    missing = np.flatnonzero(~_reuse(vectors, keys, previous))
    _, firsts, places = np.unique(keys[missing], return_index=True, return_inverse=True)
    if len(missing):
        kept = f", and keeping {len(texts) - len(missing):,} from the last build" * (
            len(missing) < len(texts)
        )
        logger.info(f"Encoding {len(firsts):,} texts{kept}.")
        new = [texts[row] for row in missing[firsts]]
        _copy_rows(
            vectors,
            missing,
            _encode_on(cluster, folder, new) if cluster else _encode(model, new),
            places,
        )
    return vectors, keys


def _encode(model: TextModel, texts: list[str]) -> Floats:
    with bar("Encoding", len(texts)) as progress:
        return model.encode(texts, progress.update)


def _encode_on(cluster: str, folder: Path, texts: list[str]) -> Floats:
    vectors, starts = (
        np.empty((len(texts), TextModel(folder).dimension), np.float32),
        range(0, len(texts), _TASK_TEXTS),
    )
    with executor(cluster) as pool, bar("Encoding", len(texts)) as progress:
        chunks = (texts[start : start + _TASK_TEXTS] for start in starts)
        for start, done in zip(
            starts, pool.map(_encode_chunk, repeat(pool.share_folder(folder)), chunks), strict=True
        ):
            vectors[start : start + len(done)] = done
            progress.update(len(done))
    return vectors


def _encode_chunk(folder: Path, texts: list[str]) -> Floats:
    return _worker_model(folder).encode(texts)


@lru_cache(maxsize=1)
def _worker_model(folder: Path) -> TextModel:
    """One thread, as a Dask worker runs a task on each of its own. A shared folder is named by its contents."""
    return TextModel(folder, threads=1)


def _reuse(vectors: Floats, keys: Array, previous: Generation | None) -> Array:
    """Fill in the vectors of texts that the last generation has, and mark them."""
    if previous is None or TEXT_KEYS not in previous.arrays:
        return np.zeros(len(keys), bool)
    old_keys = previous.arrays[TEXT_KEYS]
    order = np.argsort(old_keys)
    old_rows = order.take(np.searchsorted(old_keys, keys, sorter=order), mode="clip")
    found: Array = old_keys[old_rows] == keys
    _copy_rows(
        vectors, np.flatnonzero(found), previous.arrays["content.index.vectors"], old_rows[found]
    )
    return found


def _copy_rows(target: Floats, rows: Array, source: Floats, source_rows: Array) -> None:
    """In steps, as one fancy index would hold a third copy of all the vectors."""
    for start in range(0, len(rows), 20_000):
        target[rows[start : start + 20_000]] = source[source_rows[start : start + 20_000]]
