"""What every way of preparing a text model shares."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import xxhash

from suchlike_engine.embedding.model_card import TOKENIZER_FILE, ModelCard

# No model reads more than this, since the memory of attention grows with the square of the length.
MAX_TOKENS = 2048

# The e5 models were trained with prefixes, which their files do not mention.
_E5_NAME = re.compile(r"(?<![a-z0-9])e5[-_](small|base|large)(?!.*instruct)", re.IGNORECASE)

_HASHED_BYTES = 1 << 20  # how much of a file is read at a time


def choose_prompts(
    source: Path | str, prompts: Mapping[str, str | None], default: str | None
) -> tuple[str, str]:
    """Return what goes before a query, and what goes before an item's text.

    `prompts` is the model's own by name, and `default` names the one that it uses for any text.
    """
    query = prompts.get("query") or ""
    document = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
    if query or document:
        return query, document
    default_prompt = prompts.get(default or "")
    if default_prompt:
        return default_prompt, default_prompt
    path = Path(source)
    # In the hub's cache, a model's folder is NAME/snapshots/COMMIT.
    name = "/".join(path.parts[-3:]) if "snapshots" in path.parts else path.name
    if _E5_NAME.search(name):
        return "query: ", "passage: "
    return "", ""


def write_beside_network(folder: Path, tokenizer: bytes, card: ModelCard) -> None:
    """Write the card, and the tokenizer set to cut at the card's length and never to pad."""
    card.max_tokens = min(card.max_tokens, MAX_TOKENS)
    # A tokenizer's file has lengths of its own, often not the model's.
    settings: dict[str, Any] = msgspec.json.decode(tokenizer)
    settings["padding"] = None
    settings["truncation"] = {
        "max_length": card.max_tokens,
        "direction": "Right",
        "strategy": "LongestFirst",
        "stride": 0,
    }
    (folder / TOKENIZER_FILE).write_bytes(msgspec.json.encode(settings))
    card.write(folder)


def fingerprint(folder: Path) -> str:
    """Hash the contents of a model's files."""
    digest = xxhash.xxh3_128()
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            while block := file.read(_HASHED_BYTES):
                digest.update(block)
    return digest.hexdigest()
