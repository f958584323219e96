"""The files of a prepared text model, and what it says about itself."""

from pathlib import Path
from typing import Self

import msgspec

CARD_FILE = "model.json"
NETWORK_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"


class ModelCard(msgspec.Struct, kw_only=True):
    dimension: int
    max_tokens: int
    query_prompt: str = ""
    document_prompt: str = ""
    fingerprint: str = ""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return msgspec.json.decode((folder / CARD_FILE).read_bytes(), type=cls)

    def write(self, folder: Path) -> None:
        (folder / CARD_FILE).write_bytes(msgspec.json.encode(self))
