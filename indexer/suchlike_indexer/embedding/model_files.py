"""What every way of preparing a text model shares."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import xxhash

from suchlike_engine.embedding.model_card import TOKENIZER_FILE, ModelCard

# The memory of attention grows with the square of the length.
MOST_TOKENS = 2048

# The e5 models were trained with prefixes, which their files do not mention.
E5_NAME = re.compile(r"(?<![a-z0-9])e5[-_](small|base|large)(?!.*instruct)", re.IGNORECASE)


def choose_prompts(
    source: Path | str, prompts: Mapping[str, str | None], default: str | None
) -> tuple[str, str]:
    """What goes before a query, and what goes before an item's text."""
    query = prompts.get("query") or ""
    document = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
    if query or document:
        return query, document
    if both := prompts.get(default or ""):
        return both, both
    name = (
        "/".join(Path(source).parts[-3:])
        if "snapshots" in Path(source).parts
        else Path(source).name
    )
    return ("query: ", "passage: ") if E5_NAME.search(name) else ("", "")


def write_beside_network(folder: Path, tokenizer: bytes, card: ModelCard) -> None:
    card.max_tokens = min(card.max_tokens, MOST_TOKENS)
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
    digest = xxhash.xxh3_128()
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
