"""Prepare a plain model that comes with an ONNX file. This needs no torch."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from suchlike_engine.embedding.model_card import (
    NETWORK_FILE,
    TOKENIZER_FILE,
    ModelCard,
    Pooling,
    Prompt,
)
from suchlike_indexer.embedding.model_files import choose_prompts, write_beside_network
from suchlike_schemas.errors import ModelUnavailable

# The files of a sentence-transformers repository.
MODULES = "modules.json"
CONFIG = "config.json"
TRANSFORMER = "sentence_bert_config.json"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
NETWORK = f"onnx/{NETWORK_FILE}"  # big weights lie beside it, under the same name and a suffix

# A plain model has only these steps, and one of these poolings. The engine can do them itself.
PLAIN_MODULES = (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
POOLINGS: dict[tuple[str, ...], Pooling] = {
    ("pooling_mode_mean_tokens",): "mean",
    ("pooling_mode_cls_token",): "cls",
}

_MAX_REASON_LENGTH = 200


def copy_ready_model(
    source: Path | str, onnx_source: Path | str, revisions: Mapping[str, str], folder: Path
) -> bool:
    """Copy a model's ONNX file and tokenizer to a folder, and write its card.

    Return False if it has no ONNX file, or has steps that only an export would capture.
    """
    files = _fetch(
        source, revisions, [MODULES, TRANSFORMER, POOLING, PROMPTS, TOKENIZER_FILE, CONFIG]
    )
    if not any((files / name).is_file() for name in (MODULES, CONFIG)):
        raise ModelUnavailable(
            f"{source} holds no sentence-transformers model: it has no {MODULES}. Check --model."
        )
    card = _plain_card(source, files)
    if card is None or not (files / TOKENIZER_FILE).is_file():
        return False
    # The hub's client warns when nothing matches, hence the second pattern.
    onnx_files = _fetch(onnx_source, revisions, [f"{NETWORK}*", CONFIG])
    networks = list(onnx_files.glob(f"{NETWORK}*"))
    if not networks:
        return False
    for network in networks:
        shutil.copyfile(network, folder / network.name)
    write_beside_network(folder, (files / TOKENIZER_FILE).read_bytes(), card)
    return True


def _plain_card(source: Path | str, files: Path) -> ModelCard | None:
    """Return the card of a transformer with mean or first-token pooling, or None for any other."""

    def read(name: str) -> Any:
        return msgspec.json.decode((files / name).read_bytes())

    try:
        modules = [module["type"].rpartition(".")[2] for module in read(MODULES)]
        transformer = read(TRANSFORMER)
        pooling = read(POOLING)
        if (
            modules not in PLAIN_MODULES
            or transformer.get("do_lower_case")
            or not pooling.get("include_prompt", True)
        ):
            return None
        prompts = read(PROMPTS) if (files / PROMPTS).is_file() else {}
        query, document = choose_prompts(
            source, prompts.get("prompts") or {}, prompts.get("default_prompt_name")
        )
        modes = tuple(
            key for key, is_on in pooling.items() if key.startswith("pooling_mode") and is_on
        )
        return ModelCard(
            dimension=int(pooling["word_embedding_dimension"]),
            max_tokens=int(transformer["max_seq_length"]),
            pooling=POOLINGS[modes],
            query=Prompt(query),
            document=Prompt(document),
        )
    except (FileNotFoundError, KeyError, TypeError, AttributeError, msgspec.DecodeError):
        return None  # a layout not known here: sentence-transformers will read it


def _fetch(source: Path | str, revisions: Mapping[str, str], patterns: list[str]) -> Path:
    """Return a folder with the source's files that match, downloading them if it is on the hub."""
    if isinstance(source, Path):
        return source
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(source, revision=revisions.get(source), allow_patterns=patterns)
        )
    except Exception as error:  # the hub's, its HTTP client's and the disk's share no base
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:_MAX_REASON_LENGTH]
        raise ModelUnavailable(
            f"The model {source} could not be fetched from the Hugging Face hub ({reason}). Check its name and the "
            "connection, or give --model a folder. --encoder tfidf needs no model."
        ) from error
