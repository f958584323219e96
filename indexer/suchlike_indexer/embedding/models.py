"""Prepare a text model, once, as a folder in the user's cache that the engine can run."""

import re
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import xxhash
from filelock import FileLock

from suchlike_engine.embedding.model_card import CARD_FILE, NETWORK_FILE, TOKENIZER_FILE, ModelCard
from suchlike_engine.storage.disk import cache_folder
from suchlike_indexer.embedding.model_files import fingerprint
from suchlike_indexer.embedding.ready_onnx import copy_ready_model
from suchlike_indexer.progress import logger
from suchlike_schemas.errors import ModelUnavailable, shown

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# Repositories that hold a model's ONNX file. Any other model's is looked for in its own.
ONNX_REPOSITORIES = {DEFAULT_MODEL: "Xenova/all-MiniLM-L6-v2"}
# The commit of each repository that suchlike chooses, so that every machine gets the weights that
# were measured. Any other model is taken from its main branch. A change must raise CACHE_VERSION.
REVISIONS = {
    DEFAULT_MODEL: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ONNX_REPOSITORIES[DEFAULT_MODEL]: "751bff37182d3f1213fa05d7196b954e230abad9",
}
# Measured to keep 99% of their top-10 neighbours in bfloat16. Not every model does.
BFLOAT16_MODELS = {DEFAULT_MODEL, MULTILINGUAL_MODEL}
# Part of every cache key: raise it when a model prepared earlier would no longer be right.
CACHE_VERSION = 1

_HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_MAX_FOLDER_NAME_LENGTH = 60
_MAX_REASON_LENGTH = 400


def prepare_model(name_or_folder: str) -> Path:
    """Return a flat folder with all that the model needs. Once it is cached, no network is used."""
    source = _source(name_or_folder)
    if isinstance(source, Path) and _is_prepared(source):
        return source
    folder = cache_folder() / "models" / _cache_key(source)
    try:
        if not _is_prepared(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not _is_prepared(folder):  # another build may have held the lock
                    _prepare(source, folder)
    except OSError as error:
        raise ModelUnavailable(
            f"Cannot prepare the model {shown(name_or_folder)} in {folder.parent}: {error}. "
            "Set SUCHLIKE_CACHE to a folder that can be written to and has room."
        ) from error
    return folder


def _source(name_or_folder: str) -> Path | str:
    """Return the model's folder, or else its full name on the hub."""
    with suppress(OSError, RuntimeError):  # too long for a path, or ~name of an unknown user
        folder = Path(name_or_folder).expanduser()
        if name_or_folder and folder.is_dir():
            return folder.resolve()
    if not _HUB_NAME.fullmatch(name_or_folder):
        raise ModelUnavailable(
            f"The model {shown(name_or_folder)} is neither a folder nor a name on the Hugging Face hub. "
            f"Give a folder, or a name such as {DEFAULT_MODEL}."
        )
    return name_or_folder if "/" in name_or_folder else f"sentence-transformers/{name_or_folder}"


def _cache_key(source: Path | str) -> str:
    """Return the name of a model's folder in the cache.

    It changes with a source folder's files, so that a model trained again is prepared again.
    """
    files = sorted(filter(Path.is_file, source.rglob("*"))) if isinstance(source, Path) else []
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    digest = xxhash.xxh3_64_hexdigest(ascii((CACHE_VERSION, str(source), stamps)).encode())
    return f"{Path(source).name[:_MAX_FOLDER_NAME_LENGTH]}-{digest}"


def _is_prepared(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (CARD_FILE, NETWORK_FILE, TOKENIZER_FILE))


def _prepare(source: Path | str, folder: Path) -> None:
    """Copy or export a model to a staging folder, and rename that once it is complete."""
    logger.info(f"Preparing the text model {source}. This happens once.")
    staging = folder.with_name(f"{folder.name}.partial")
    for leftover in (staging, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    staging.mkdir()
    try:
        onnx_source = ONNX_REPOSITORIES.get(str(source), source)
        if not copy_ready_model(source, onnx_source, REVISIONS, staging):
            _export(source, staging)
        card = ModelCard.read(staging)
        card.fingerprint = fingerprint(staging)
        card.bfloat16 = source in BFLOAT16_MODELS
        card.write(staging)
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _export(source: Path | str, folder: Path) -> None:
    """Export a model to ONNX in a process of its own.

    Torch and FAISS clash over OpenMP, and torch never gives its memory back.
    """
    if not all(map(find_spec, ("sentence_transformers", "onnx", "onnxscript"))):
        raise ModelUnavailable(
            f"The model {source} has no ready ONNX file, so it must be exported once. "
            "Install the sbert extra (pip install 'suchlike[sbert]'), or choose another model with --model."
        )
    command = [
        sys.executable,
        "-P",
        "-m",
        "suchlike_indexer.embedding.export",
        str(source),
        str(folder),
    ]
    revision = REVISIONS.get(str(source))
    if revision:
        command.append(revision)
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        reason = lines[-1] if lines else f"exit code {done.returncode}"
        raise ModelUnavailable(
            f"The model {source} could not be exported ({reason[:_MAX_REASON_LENGTH]}). "
            "Choose another with --model, or encode the items yourself and pass --vectors."
        )
